// The ways to answer. Each takes the trial and `give`, and shows the answer's state.

import { readNumber } from "./numbers.js";
import { fromTemplate, say } from "./setup.js";

const THUMB_PX = 24; // as in listen.css
const DRAG_PX = 10;

/** An optional choice is taken back by pressing it again. */
class Buttons {
  constructor(view, { give }) {
    this.choices = view.choices;
    this.element = fromTemplate("buttons").firstElementChild;
    this.control = this.element;
    this.element.classList.toggle("numbered", typeof view.choices[0] === "number");
    const signed = view.choices[0] < 0;
    this.buttons = view.choices.map((choice, at) => {
      const button = fromTemplate("choice").firstElementChild;
      if (typeof choice === "string") button.querySelector("strong").remove();
      else button.querySelector("strong").textContent = signed && choice > 0 ? `+${choice}` : `${choice}`.replace("-", "−");
      button.querySelector("span").textContent = view.labels[at];
      button.addEventListener("click", () => give(view.optional && choice === this.chosen ? "" : choice));
      return this.element.appendChild(button);
    });
  }

  show({ unlocked, saved, wanted }) {
    this.chosen = wanted ?? saved;
    this.buttons.forEach((button, at) => {
      button.disabled = !unlocked;
      button.setAttribute("aria-pressed", wanted === null && this.choices[at] === saved);
      button.classList.toggle("unsaved", this.choices[at] === wanted);
    });
  }
}

/** It has no thumb and no value until it is touched. */
class Slider {
  constructor(view, { give }) {
    this.view = view;
    this.element = fromTemplate("slider").firstElementChild;
    const range = (this.control = this.element.querySelector("input"));
    const last = (range.max = view.choices.length - 1);
    range.value = view.rating === null ? last / 2 : view.choices.indexOf(view.rating);
    this.touched = view.rating !== null;
    view.labels.forEach((label, at) => {
      if (!label) return;
      const mark = Object.assign(document.createElement("span"), { textContent: label, dir: "auto" });
      this.element.querySelector(".marks").append(mark);
    });
    this.element.classList.toggle("ends", Boolean(view.labels[0])); // else the labels name bands
    const commit = () => give(view.choices[range.value]);
    range.addEventListener("input", () => this.#set(range.value));
    range.addEventListener("change", commit);
    this.#followPointer(this.element.querySelector(".track"), commit);
    this.#describe();
  }

  /** A browser's own slider jumps under a finger that scrolls, and on iOS only its thumb can be dragged. */
  #followPointer(track, commit) {
    const range = this.control;
    let press = null;
    let dragged = false;
    const moveTo = ({ clientX }) => {
      const { left, width } = track.getBoundingClientRect();
      this.#set(Math.round((range.max * (clientX - left - THUMB_PX / 2)) / (width - THUMB_PX)));
      range.focus({ preventScroll: true });
    };
    track.addEventListener("pointerdown", (event) => {
      if (range.disabled || event.button || press) return;
      press = { event, value: range.value, touched: this.touched };
      dragged = false;
      track.setPointerCapture(event.pointerId);
    });
    track.addEventListener("pointermove", (event) => {
      if (press?.event.pointerId !== event.pointerId) return;
      const [across, down] = ["clientX", "clientY"].map((axis) => Math.abs(event[axis] - press.event[axis]));
      dragged ||= event.pointerType === "mouse" ? across > 0 : across > Math.max(DRAG_PX, down);
      if (dragged) moveTo(event);
    });
    track.addEventListener("pointerup", () => {
      if (press && dragged) commit();
      press = null;
    });
    // The browser has taken it for scrolling.
    track.addEventListener("pointercancel", () => {
      if (press) this.#set(press.value, press.touched);
      press = null;
    });
    // Not at pointerup: a touch that only halts the scrolling makes no click.
    track.addEventListener("click", (event) => {
      if (range.disabled || dragged || event.target !== track) return;
      moveTo(event);
      commit();
    });
  }

  #set(at, touched = true) {
    this.control.value = at;
    this.touched = touched;
    this.#describe();
  }

  #describe() {
    const at = Number(this.control.value);
    const marked = this.view.labels.map((label, place) => [Math.abs(place - at), label]).filter(([, label]) => label);
    const nearest = marked.sort((a, b) => a[0] - b[0])[0]?.[1] ?? "";
    this.element.classList.toggle("untouched", !this.touched);
    this.element.querySelector(".value").textContent = this.touched ? this.view.choices[at] : "–";
    this.control.setAttribute("aria-valuetext", this.touched ? `${this.view.choices[at]} ${nearest}` : say("No answer yet"));
  }

  show({ unlocked, wanted }) {
    this.control.disabled = !unlocked;
    this.element.classList.toggle("unsaved", wanted !== null);
  }
}

/** A transcript is saved only on going on: half of one would count as errors. */
class Typed {
  constructor(view, { give, onChange, notes }) {
    const transcript = view.audio.length > 0;
    const note = `typed ${view.id}`;
    this.view = view;
    this.element = fromTemplate(view.input === "number" ? "number" : transcript ? "transcript" : "text").firstElementChild;
    this.control = this.element.querySelector("input, textarea");
    this.nothing = this.element.querySelector("[type=checkbox]");
    this.control.value = notes.get(note) ?? view.rating ?? "";
    if (this.nothing) this.nothing.checked = view.rating === "" && !this.control.value;
    this.element.addEventListener("input", ({ target }) => {
      if (target === this.nothing) this.#putWordsAside();
      else if (this.nothing) this.nothing.checked = false;
      notes.set(note, this.control.value);
      onChange();
    });
    if (!transcript) this.control.addEventListener("change", () => this.draft !== null && give(this.draft));
  }

  /** What going on would save; null if that is no answer yet. */
  get draft() {
    const { value } = this.control;
    if (this.nothing?.checked) return "";
    if (!value.trim()) return this.view.optional && !this.nothing ? "" : null;
    if (this.view.input !== "number") return value;
    return value === `${this.view.rating}` ? this.view.rating : readNumber(value).number;
  }

  /** The field shows what will be stored. Taking the tick away brings the words back. */
  #putWordsAside() {
    if (this.nothing.checked) [this.aside, this.control.value] = [this.control.value, ""];
    else this.control.value = this.aside ?? "";
  }

  show({ unlocked }) {
    for (const field of this.element.querySelectorAll("input, textarea")) field.disabled = !unlocked;
    if (this.view.input !== "number") return;
    const wrong = this.draft === null && this.control.value.trim() !== "";
    this.control.setAttribute("aria-invalid", wrong);
    this.element.querySelector(".problem").textContent = wrong ? readNumber(this.control.value).problem : "";
  }
}

export const INPUTS = { buttons: Buttons, slider: Slider, text: Typed, number: Typed };
