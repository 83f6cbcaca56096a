// One question about a stimulus, and saving its answer.

import { INPUTS } from "./inputs.js";
import { fromTemplate, say } from "./setup.js";

export class Answer {
  #wanted = null; // given, and not yet acknowledged
  #sending = null;

  constructor(view, { clips, heading, name, save, onChange }) {
    Object.assign(this, { view, clips, save, onChange, saved: view.rating, comment: view.comment ?? "" });
    this.element = fromTemplate("answer").firstElementChild;
    const question = this.element.querySelector(".question");
    const optional = view.optional && !clips.length ? ` ${say("(optional)")}` : "";
    question.textContent = view.question + optional;
    question.hidden = view.question === heading;
    this.input = new INPUTS[view.input](view, (rating) => this.give(rating), onChange);
    this.input.control.setAttribute("aria-label", `${name} ${question.textContent}`.trim());
    this.element.append(this.input.element);
  }

  get unlocked() {
    return this.saved !== null || this.clips.every((clip) => clip.heard);
  }

  get saving() {
    return this.#wanted !== null;
  }

  /** What is typed, or may be skipped, waits for the listener to go on. */
  get #draft() {
    if (this.input.draft !== undefined) return this.input.draft;
    return this.view.optional && this.saved === null && !this.saving ? "" : null;
  }

  get complete() {
    if (this.input.draft !== undefined || this.#draft !== null) return this.#draft !== null;
    return this.saved !== null && (this.#wanted?.rating ?? this.saved) === this.saved;
  }

  get settled() {
    return this.saved !== null && !this.saving && (this.#draft ?? this.saved) === this.saved;
  }

  /** One request at a time, so that the last choice is the one that stays. */
  give(rating) {
    const own = this.clips.filter((clip, at) => !this.view.audio[at].shared && clip.began !== null);
    const measured = own.length > 0 && {
      seconds: (performance.now() - Math.min(...own.map((clip) => clip.began))) / 1000,
      plays: this.clips.map((clip) => clip.plays),
    };
    this.#wanted = { rating, comment: this.comment, ...measured };
    this.#sending ??= this.#send();
    this.onChange();
  }

  setComment(comment) {
    this.comment = comment;
    const rating = this.#wanted?.rating ?? this.saved;
    if (rating !== null) this.give(rating);
  }

  /** True once all of it is stored. */
  async finish() {
    if (this.#draft !== null && this.#draft !== (this.#wanted?.rating ?? this.saved)) this.give(this.#draft);
    return (await this.#sending) ?? true;
  }

  async #send() {
    let sent, stored;
    do {
      sent = this.#wanted;
      stored = await this.save(this.view.id, sent);
      if (stored) this.saved = sent.rating;
    } while (stored && sent !== this.#wanted);
    this.#wanted = this.#sending = null;
    this.onChange();
    return stored;
  }

  show() {
    this.input.show({ unlocked: this.unlocked, saved: this.saved, wanted: this.#wanted?.rating ?? null });
  }
}
