// One question about a stimulus, and saving its answer.

import { INPUTS } from "./inputs.js";
import { fromTemplate, say } from "./setup.js";

const TYPING_MS = 500; // a comment is not sent letter by letter

export class Answer {
  #wanted = null; // given, and not yet acknowledged
  #sending = null;
  #typing = false;

  constructor(view, { clips, heading, name, session, onChange, onRefused }) {
    const { notes } = session;
    const unsent = notes.get(`answer ${view.id}`);
    const early = view.rating === null ? notes.get(`comment ${view.id}`) : null;
    Object.assign(this, { view, clips, session, onChange, onRefused, unsent, saved: view.rating });
    this.comment = unsent?.comment ?? early ?? view.comment ?? "";
    view.plays?.forEach((plays, at) => clips[at].countFrom(plays, view.seconds));
    this.element = fromTemplate("answer").firstElementChild;
    const question = this.element.querySelector(".question");
    const optional = view.optional && !clips.length ? ` ${say("(optional)")}` : "";
    question.textContent = view.question + optional;
    question.hidden = view.question === heading;
    const shown = { ...view, rating: unsent?.rating ?? view.rating };
    this.input = new INPUTS[view.input](shown, { give: (rating) => this.give(rating), onChange, notes });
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

  give(rating) {
    const played = this.clips.filter((clip, at) => !this.view.audio[at].shared && clip.began !== null);
    const measured = played.length > 0 && {
      seconds: Math.max(0, Date.now() - Math.min(...played.map((clip) => clip.began))) / 1000,
      plays: this.clips.map((clip) => clip.plays),
    };
    this.#want({ rating, comment: this.comment, sequence: this.session.nextSequence(), ...measured });
  }

  /** Sends what was given before a reload, and may not have arrived. */
  resume() {
    if (this.unsent) this.#want(this.unsent);
  }

  /** Before there is a rating to store it with, it is only noted. */
  setComment(comment) {
    const rating = this.#wanted?.rating ?? this.saved;
    this.comment = comment;
    this.session.notes.set(`comment ${this.view.id}`, comment);
    if (rating === null) return;
    this.#typing = true;
    this.give(rating);
  }

  /** Resolves once all of it is stored or refused. */
  finish() {
    if (this.#draft !== null && this.#draft !== (this.#wanted?.rating ?? this.saved)) this.give(this.#draft);
    return this.#sending;
  }

  saveInParting() {
    if (this.saving) this.session.saveInParting(this.view.id, this.#wanted);
  }

  #want(answer) {
    this.#wanted = answer;
    this.session.notes.set(`answer ${this.view.id}`, answer);
    this.#sending ??= this.#send();
    this.onChange();
  }

  /** One request at a time. */
  async #send() {
    for (let sent = null; sent !== this.#wanted; ) {
      if (this.#typing) await new Promise((resume) => setTimeout(resume, TYPING_MS));
      this.#typing = false;
      try {
        await this.session.save(this.view.id, () => (sent = this.#wanted));
        this.saved = sent.rating;
      } catch (refusal) {
        if (sent === this.#wanted) this.onRefused(refusal);
      }
    }
    this.#wanted = this.#sending = null;
    this.session.notes.set(`answer ${this.view.id}`, null);
    this.onChange();
  }

  show(leaving) {
    this.input.show({ unlocked: this.unlocked && !leaving, saved: this.saved, wanted: this.#wanted?.rating ?? null });
  }
}
