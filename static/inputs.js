// The ways to answer. Each takes the trial and `give`, and shows the answer's state.

import { fromTemplate, say } from "./setup.js";

class Buttons {
  constructor(view, give) {
    this.choices = view.choices;
    this.element = fromTemplate("buttons").firstElementChild;
    this.control = this.element;
    const signed = view.choices[0] < 0;
    this.buttons = view.choices.map((choice, at) => {
      const button = fromTemplate("choice").firstElementChild;
      if (typeof choice === "string") button.querySelector("strong").remove();
      else button.querySelector("strong").textContent = signed && choice > 0 ? `+${choice}` : `${choice}`.replace("-", "−");
      button.querySelector("span").textContent = view.labels[at];
      button.addEventListener("click", () => give(choice));
      return this.element.appendChild(button);
    });
  }

  show({ unlocked, saved, wanted }) {
    this.buttons.forEach((button, at) => {
      button.disabled = !unlocked;
      button.setAttribute("aria-pressed", wanted === null && this.choices[at] === saved);
      button.classList.toggle("unsaved", this.choices[at] === wanted);
    });
  }
}

/** It has no thumb and no value until it is touched. */
class Slider {
  constructor(view, give) {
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
    const touch = () => {
      this.touched = true;
      this.#describe();
    };
    range.addEventListener("input", touch);
    // A press on the hidden thumb's own place changes nothing, and is an answer all the same.
    for (const event of ["change", "click"]) {
      range.addEventListener(event, () => {
        if (event === "click" && this.touched) return;
        touch();
        give(view.choices[range.value]);
      });
    }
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
  constructor(view, give, onChange) {
    const transcript = view.audio.length > 0;
    this.view = view;
    this.element = fromTemplate(view.input === "number" ? "number" : transcript ? "transcript" : "text").firstElementChild;
    this.control = this.element.querySelector("input, textarea");
    this.nothing = this.element.querySelector("[type=checkbox]");
    this.control.value = view.rating ?? "";
    this.element.addEventListener("input", ({ target }) => {
      if (this.nothing && target === this.control) this.nothing.checked = false;
      onChange();
    });
    if (!transcript) this.control.addEventListener("change", () => this.draft !== null && give(this.draft));
  }

  /** What going on would save; null if that is no answer yet. */
  get draft() {
    const { value, valueAsNumber, validity } = this.control;
    if (this.nothing?.checked) return "";
    if (!validity.valid) return null;
    if (!value.trim()) return this.view.optional && !this.nothing ? "" : null;
    return this.view.input === "number" ? valueAsNumber : value;
  }

  show({ unlocked }) {
    for (const field of this.element.querySelectorAll("input, textarea")) field.disabled = !unlocked;
  }
}

export const INPUTS = { buttons: Buttons, slider: Slider, text: Typed, number: Typed };
