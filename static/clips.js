// Play buttons. A clip is fetched whole, so that it never stalls and a slow network cannot colour a rating.

const LOAD_TIMEOUT_MS = 120000;
const loaded = new Map(); // URL to the promise of its blob URL
let sounding = null;

export const fromTemplate = (id) => document.getElementById(id).content.cloneNode(true);

function load(url) {
  if (!loaded.has(url)) {
    const loading = fetch(url, { signal: AbortSignal.timeout(LOAD_TIMEOUT_MS) }).then(async (response) => {
      if (!response.ok) throw new Error(response.statusText);
      return URL.createObjectURL(await response.blob());
    });
    loading.catch(() => loaded.delete(url));
    loaded.set(url, loading);
  }
  return loaded.get(url);
}

function unload(url) {
  loaded.get(url)?.then(URL.revokeObjectURL, () => {});
  loaded.delete(url);
}

/** Loads `now`, then `next`, and frees everything else. */
export async function keepLoaded(now, next) {
  for (const url of [...loaded.keys()]) if (!now.includes(url) && !next.includes(url)) unload(url);
  await Promise.allSettled(now.map(load));
  await Promise.allSettled(next.map(load));
}

export function stopSound() {
  sounding?.audio.pause();
  sounding = null;
}

export class Clip {
  plays = 0;
  heard = false;

  /** `onChange` is called when it starts, and when it has been heard to the end. */
  constructor(holder, { label, url }, onChange) {
    Object.assign(this, { holder, url });
    this.name = label === "Play" ? label : `Play ${label}`;
    this.button = fromTemplate("clip").firstElementChild;
    this.audio = this.button.querySelector("audio");
    this.button.querySelector("span").textContent = label;
    this.button.setAttribute("aria-label", this.name);
    this.button.addEventListener("click", () => this.play());
    const on = (event, handle) => this.audio.addEventListener(event, handle);
    on("play", () => this.button.classList.add("playing"));
    on("pause", () => this.button.classList.remove("playing"));
    on("timeupdate", () => this.showPosition());
    on("pause", () => this.showPosition());
    on("error", () => this.fail());
    on("ended", () => {
      this.heard = true;
      this.button.classList.add("heard");
      this.button.setAttribute("aria-label", `${this.name} again`);
      onChange();
    });
    this.onChange = onChange;
    holder.append(this.button);
    this.prepare();
  }

  showPosition() {
    const share = this.audio.paused ? 0 : this.audio.currentTime / this.audio.duration;
    this.button.style.setProperty("--played", `${100 * share}%`);
  }

  prepare() {
    this.failed = false;
    this.button.setAttribute("aria-busy", "true");
    this.loading = load(this.url)
      .then((blobUrl) => (this.audio.src = blobUrl), () => this.fail())
      .finally(() => this.button.removeAttribute("aria-busy"));
  }

  fail() {
    this.failed = true;
    unload(this.url);
    this.holder.addEventListener("retry", () => this.prepare(), { once: true });
    if (this.holder.nextElementSibling?.matches(".notice")) return;
    const notice = fromTemplate("clip-failed").firstElementChild;
    notice.querySelector("button").addEventListener("click", () => this.retry());
    this.holder.after(notice);
  }

  /** Every failed clip of the trial, under their one notice. */
  retry() {
    this.holder.nextElementSibling?.closest(".notice")?.remove();
    this.holder.dispatchEvent(new Event("retry"));
    this.button.focus();
  }

  async play() {
    stopSound();
    sounding = this;
    if (this.failed) this.retry();
    // Awaited only when needed: Safari lets sound start only within the click itself.
    if (this.button.hasAttribute("aria-busy")) await this.loading;
    if (sounding !== this || this.failed) return;
    this.audio.currentTime = 0;
    try {
      await this.audio.play();
    } catch {
      return; // cut off by another clip, or the browser wants a fresh click
    }
    this.plays += 1;
    this.onChange();
  }
}
