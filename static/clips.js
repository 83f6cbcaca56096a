// Play buttons. Starting one stops the other.

import { load, unload } from "./loading.js";
import { fromTemplate, say } from "./setup.js";
import { SwitchedSound, WholeSound } from "./sounds.js";

let sounding = null;

/** Gives the place where it stopped, if another can go on from there. */
export function stopSound() {
  const place = sounding?.sound.stop();
  sounding = null;
  return place;
}

export class Clip {
  plays = 0;
  heard = false;
  began = null;

  /** `onChange` is called when it starts, and when it has been heard. */
  constructor(holder, { label, url }, { onChange = () => {}, switched = false, number = "" } = {}) {
    Object.assign(this, { holder, url, onChange });
    this.name = (label === say("Play") ? `${label} ${number}` : say("Play {clip}", { clip: label })).trim();
    this.element = fromTemplate("clip").firstElementChild;
    this.element.querySelector("span").textContent = label;
    this.element.setAttribute("aria-label", this.name);
    this.element.addEventListener("click", () => this.play());
    this.sound = new (switched ? SwitchedSound : WholeSound)(this);
    holder.append(this.element);
    this.prepare();
  }

  position(share) {
    this.element.classList.toggle("playing", share !== null);
    this.element.style.setProperty("--played", `${100 * (share || 0)}%`);
  }

  markHeard() {
    if (this.heard) return;
    this.heard = true;
    this.element.classList.add("heard");
    this.element.setAttribute("aria-label", say("{play} again", { play: this.name }));
    this.onChange();
  }

  prepare() {
    this.failed = false;
    this.element.setAttribute("aria-busy", "true");
    this.loading = load(this.url)
      .then((audio) => this.sound.take(audio))
      .catch(() => this.fail())
      .finally(() => this.element.removeAttribute("aria-busy"));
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
    this.element.focus();
  }

  async play() {
    const again = sounding === this;
    const place = stopSound();
    sounding = this;
    if (this.failed) this.retry();
    // Awaited only when needed: Safari lets sound start only within the click itself.
    if (this.element.hasAttribute("aria-busy")) await this.loading;
    if (sounding !== this || this.failed) return;
    this.sound.stop(); // two clicks while it loaded
    try {
      await this.sound.start(again && place ? { ...place, seconds: 0 } : place);
    } catch {
      return; // cut off by another clip, or the browser wants a fresh click
    }
    this.plays += 1;
    this.began ??= performance.now();
    this.onChange();
  }
}
