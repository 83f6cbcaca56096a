// Play buttons. Starting one stops the other, and a second press stops it.

import { Refused } from "../api.js";
import { hurry, load, unload } from "./loading.js";
import { Notes } from "./notes.js";
import { fromTemplate, say } from "./setup.js";
import { SwitchedSound, WholeSound } from "./sounds.js";

let sounding = null;

/** Gives the place where it stopped, if another can go on from there. */
export function stopSound() {
  const place = sounding?.sound.stop();
  sounding = null;
  return place;
}

/** What to tell the listener while any of these is loading. */
export function loadingAdvice(clips) {
  return clips.some((clip) => clip.busy) ? say("Loading the audio…") : null;
}

export class Clip {
  plays = 0;
  heard = false;
  began = null; // the time of the first play

  /** `onChange` is called when it has loaded, when it starts, and when it has been heard. */
  constructor(holder, { label, url }, { onChange, switched = false, number = "", notes = new Notes() }) {
    Object.assign(this, { holder, url, onChange, notes }, notes.get(url));
    this.name = (label === say("Play") ? `${label} ${number}` : say("Play {clip}", { clip: label })).trim();
    this.element = fromTemplate("clip").firstElementChild;
    this.element.querySelector("span").textContent = label;
    this.element.addEventListener("click", () => (this.sound.playing ? stopSound() : this.play()));
    this.sound = new (switched ? SwitchedSound : WholeSound)(this);
    holder.append(this.element);
    this.position(null);
    this.prepare();
  }

  get busy() {
    return this.element.hasAttribute("aria-busy");
  }

  /** Counts on from what the server has, which another device may have sent. */
  countFrom(plays, seconds) {
    this.plays = Math.max(this.plays, plays);
    this.began ??= Date.now() - 1000 * seconds;
  }

  position(share) {
    this.element.classList.toggle("playing", share !== null);
    this.element.style.setProperty("--played", `${100 * (share || 0)}%`);
    this.#describe();
  }

  markHeard() {
    if (this.heard) return;
    this.heard = true;
    this.#changed();
  }

  prepare() {
    const showProgress = (share) => (this.element.querySelector(".loaded").textContent = `${Math.floor(100 * share)}%`);
    this.failed = false;
    this.element.setAttribute("aria-busy", "true");
    this.loading = load(this.url, showProgress)
      .then(
        (audio) => Promise.resolve(this.sound.take(audio)).catch(() => this.fail()),
        (error) => {
          this.#offerRetry();
          if (error instanceof Refused) this.element.dispatchEvent(new Event("refused", { bubbles: true }));
        },
      )
      .finally(() => {
        this.element.removeAttribute("aria-busy");
        this.onChange();
      });
  }

  /** What arrived cannot be played. */
  fail() {
    unload(this.url);
    this.#offerRetry();
  }

  #offerRetry() {
    this.failed = true;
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
    this.onChange();
  }

  async play() {
    const place = stopSound();
    sounding = this;
    if (this.failed) this.retry();
    // Awaited only when needed: Safari lets sound start only within the click itself.
    if (this.busy) {
      hurry(this.url);
      await this.loading;
    }
    if (sounding !== this || this.failed || this.sound.playing) return; // it may be pressed twice while it loads
    try {
      await this.sound.start(place);
    } catch {
      return; // cut off by another clip, or the browser wants a fresh click
    }
    this.plays += 1;
    this.began ??= Date.now();
    this.#changed();
  }

  #changed() {
    this.notes.set(this.url, { plays: this.plays, heard: this.heard, began: this.began });
    this.#describe();
    this.onChange();
  }

  #describe() {
    const idle = this.heard ? say("{play} again", { play: this.name }) : this.name;
    this.element.classList.toggle("heard", this.heard);
    this.element.setAttribute("aria-label", this.element.classList.contains("playing") ? say("Stop") : idle);
  }
}
