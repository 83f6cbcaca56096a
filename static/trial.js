// One trial: its clips, its answer buttons, and saving the answer.

import { Clip, fromTemplate } from "./clips.js";

export class Trial {
  #began = null;
  #wanted = null; // chosen, and not yet acknowledged

  constructor(view, number, { save, onChange }) {
    Object.assign(this, { view, save, onChange, saved: view.rating });
    this.element = fromTemplate("trial").firstElementChild;
    this.element.setAttribute("aria-label", `Trial ${number}`);
    this.element.querySelector(".ordinal").textContent = number;
    const holder = this.element.querySelector(".clips");
    this.clips = view.audio.map((audio) => new Clip(holder, audio, () => this.#played()));
    this.buttons = [...this.element.querySelectorAll(".choice")];
    this.buttons.forEach((button, at) => button.addEventListener("click", () => this.#choose(view.choices[at])));
    this.#show();
  }

  get unlocked() {
    return this.saved !== null || this.clips.every((clip) => clip.heard);
  }

  get saving() {
    return this.#wanted !== null;
  }

  get settled() {
    return this.saved !== null && !this.saving;
  }

  #played() {
    this.#began ??= performance.now();
    this.#show();
    this.onChange();
  }

  /** One request at a time, so that the last choice is the one that stays. */
  async #choose(rating) {
    const busy = this.saving;
    const measured = this.#began !== null && {
      seconds: (performance.now() - this.#began) / 1000,
      plays: this.clips.map((clip) => clip.plays),
    };
    this.#wanted = { rating, ...measured };
    this.#show();
    this.onChange();
    if (busy) return;
    let sent;
    do {
      sent = this.#wanted;
      if (!(await this.save(this.view.id, sent))) break;
      this.saved = sent.rating;
    } while (sent !== this.#wanted);
    this.#wanted = null;
    this.#show();
    this.onChange();
  }

  #show() {
    this.buttons.forEach((button, at) => {
      const choice = this.view.choices[at];
      button.disabled = !this.unlocked;
      button.setAttribute("aria-pressed", this.settled && choice === this.saved);
      button.classList.toggle("unsaved", choice === this.#wanted?.rating);
    });
  }
}
