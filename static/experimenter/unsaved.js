// Forms of settings, and the ways off their page. None of those drops a change that is not saved yet.

import { attempt, onSubmit } from "./actions.js";
import { call } from "../api.js";

const tracked = new Set();

/** A form whose values, as `read` gives them, are sent by PATCH to its `data-url`. `check` may refuse a change. */
export class SavedForm {
  #form;
  #read;
  #check;
  #saved;

  constructor(form, read, check = () => {}) {
    // On a slow link, the user may have changed the form before this script ran.
    const asServed = form.cloneNode(true);
    asServed.reset();
    [this.#form, this.#read, this.#check, this.#saved] = [form, read, check, read(asServed)];
    tracked.add(this);
    onSubmit(form, reload);
  }

  /** Only what was changed here, so that saving undoes nothing that a colleague has set meanwhile. */
  get #changes() {
    const differs = ([name, value]) => JSON.stringify(value) !== JSON.stringify(this.#saved[name]);
    return Object.fromEntries(Object.entries(this.#read(this.#form)).filter(differs));
  }

  get changed() {
    return Object.keys(this.#changes).length > 0;
  }

  /** False if it failed. The form then says why. */
  async save() {
    if (!this.changed) return true;
    if (!this.#form.reportValidity()) return false;
    const changes = this.#changes;
    return attempt(this.#form, async () => {
      await this.#check(changes);
      await call("PATCH", this.#form.dataset.url, changes);
      Object.assign(this.#saved, changes);
    });
  }
}

const anyChanged = () => [...tracked].some((form) => form.changed);

export async function saveAll() {
  for (const form of tracked) if (!(await form.save())) return false;
  return true;
}

/** Ends only if the user comes back, so the button that led here stays disabled while the next page loads. */
const departure = () => new Promise((resume) => addEventListener("pageshow", resume, { once: true }));

/** Stays on the page if a change cannot be saved. */
export async function reload() {
  if (!(await saveAll())) return;
  location.reload();
  await departure();
}

export async function goTo(url) {
  location.assign(url);
  await departure();
}

/** For an experiment that is gone. */
export function dropChanges() {
  tracked.clear();
}

addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-saves-first]");
  if (!link || !anyChanged()) return;
  event.preventDefault();
  if (await saveAll()) link.click();
});
addEventListener("beforeunload", (event) => {
  if (anyChanged()) event.preventDefault();
});
