// A page of trials: each stimulus with its clips and questions, and what they share.

import { Answer } from "./answer.js";
import { Clip, loadingAdvice } from "./clips.js";
import { fromTemplate, say, setup } from "./setup.js";

const IME_KEY = 229; // all that tells Safari's Enter at the end of composing a word from another

export class TrialPage {
  answers = [];
  #screen;
  #clips = new Map(); // by URL
  #order = []; // a clip, and one that must be heard before it

  constructor(screen, page, { session, onChange, onRefused }) {
    this.#screen = screen;
    const rated = ["practice", "test"].includes(page.stage);
    const test = setup.tests[page.part?.test ?? 0];
    this.layout = screen.dataset.layout = rated ? test.layout : page.stage === "headphones" ? "single" : "survey";
    const [shared, list, common] = [".shared", ".trials", ".said"].map((selector) => screen.querySelector(selector));
    const oneText = page.trials.every((view) => view.text === page.trials[0].text);
    showText(common, oneText && page.trials[0].text);
    let row, number;
    for (const view of page.trials) {
      if (!view.part) {
        number = list.children.length + 1 + (this.layout === "switched" ? 0 : page.before);
        row = list.appendChild(newRow(number, !oneText && view.text));
      }
      const listed = ["rows", "switched"].includes(this.layout);
      const options = { onChange, switched: this.layout === "switched", number: listed ? number : "", notes: session.notes };
      const clips = view.audio.map((audio) => this.#clip(audio.shared ? shared : row.querySelector(".clips"), audio, options));
      if (view.audio[0]?.first) this.#order.push(...clips.slice(1).map((clip) => [clip, clips[0]]));
      const name = listed ? `${number}.` : "";
      const answer = new Answer(view, { clips, heading: page.heading, name, session, onChange, onRefused });
      row.querySelector(".answers").append(answer.element);
      this.answers.push(answer);
      if (rated && test.comments && !view.part) offerComment(row, answer, listed);
    }
    if (this.layout === "rows" && page.trials[0].input === "buttons") showKey(screen.querySelector(".key"), page.trials[0]);
    screen.querySelector(".trials").addEventListener("keydown", ({ key, keyCode, isComposing, target }) => {
      const composing = isComposing || keyCode === IME_KEY;
      if (key === "Enter" && !composing && target.matches(".transcript [type=text]")) screen.querySelector("[data-next]").click();
    });
  }

  get saving() {
    return this.answers.some((answer) => answer.saving);
  }

  get complete() {
    return this.answers.every((answer) => answer.complete);
  }

  get shareSaved() {
    return this.answers.filter((answer) => answer.saved !== null).length / this.answers.length;
  }

  get advice() {
    if (this.saving) return say("Saving…");
    const open = this.answers.filter((answer) => !answer.complete);
    if (!open.length) {
      if (!this.answers.every((answer) => answer.settled)) return "";
      return setup.previewOf ? "Not saved: this is a preview." : say("Saved.");
    }
    if (open.some((answer) => answer.unlocked)) return say("Give your answer.");
    return loadingAdvice(open[0].clips) ?? this.#howToUnlock(open[0].clips);
  }

  #howToUnlock(clips) {
    if (this.layout !== "switched") {
      return clips.length > 1 ? say("Listen to each clip to its end.") : say("Listen to the end to answer.");
    }
    if (clips.some((clip) => !clip.heard && clip.holder.matches(".shared"))) {
      return say("Listen to the Reference, and to at least half of each clip, to unlock the sliders.");
    }
    return say("Listen to at least half of each clip to unlock its slider.");
  }

  /** `leaving`: the answers are final. */
  show(leaving) {
    for (const answer of this.answers) answer.show(leaving);
    for (const field of this.#screen.querySelectorAll(".comment textarea")) field.readOnly = leaving;
    for (const [clip, first] of this.#order) clip.element.disabled = !first.heard;
  }

  /** Resolves once everything is stored or refused. */
  finish() {
    return Promise.all(this.answers.map((answer) => answer.finish()));
  }

  saveInParting() {
    for (const answer of this.answers) answer.saveInParting();
  }

  #clip(holder, audio, options) {
    if (!this.#clips.has(audio.url)) this.#clips.set(audio.url, new Clip(holder, audio, options));
    return this.#clips.get(audio.url);
  }
}

/** It is stored with the trial's first answer. In a list it stays folded until it is wanted. */
function offerComment(row, answer, folded) {
  const comment = row.appendChild(fromTemplate(folded ? "folded-comment" : "comment").firstElementChild);
  const field = comment.querySelector("textarea");
  field.value = answer.comment;
  if (folded) comment.open = Boolean(answer.comment);
  field.addEventListener("input", () => answer.setComment(field.value));
}

function newRow(number, text) {
  const row = fromTemplate("trial").firstElementChild;
  row.setAttribute("aria-label", say("Trial {number}", { number }));
  row.querySelector(".ordinal").textContent = number;
  showText(row.querySelector(".said"), text);
  return row;
}

function showText(element, text) {
  Object.assign(element, { hidden: !text, textContent: text || "" });
}

/** In rows the buttons have room for their numbers only. */
export function showKey(key, view) {
  key.hidden = false;
  view.labels.forEach((label, at) => {
    if (!label) return;
    const entry = key.appendChild(document.createElement("span"));
    entry.append(Object.assign(document.createElement("strong"), { textContent: view.choices[at] }), ` ${label}`);
  });
}
