// What the browser keeps of a run, so that a reload loses nothing that the server does not have yet.

/** With storage blocked the test still runs; it only cannot resume. */
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export const recall = (key) => stored((storage) => storage.getItem(key));

/** Null removes it. */
export function keep(key, text) {
  stored((storage) => (text === null ? storage.removeItem(key) : storage.setItem(key, text)));
}

/** Without a key they last until the next reload. */
export class Notes {
  constructor(key = null) {
    this.key = key;
    this.values = key ? JSON.parse(recall(key) ?? "{}") : {};
  }

  get(name) {
    return this.values[name] ?? null;
  }

  set(name, value) {
    this.replace({ ...this.values, [name]: value });
  }

  replace(values) {
    this.values = values;
    if (this.key) keep(this.key, Object.keys(values).length ? JSON.stringify(values) : null);
  }
}
