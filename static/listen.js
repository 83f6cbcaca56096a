// The listener's way through a test: consent, volume, examples, pages, thanks.

import { Refused } from "./api.js";
import { Clip, fromTemplate, keepLoaded, stopSound } from "./clips.js";
import { LiveSession, PreviewSession } from "./session.js";
import { Trial } from "./trial.js";

const { code, previewOf } = document.querySelector("main").dataset;
const session = previewOf ? new PreviewSession(previewOf) : new LiveSession(code);
const screen = document.getElementById("screen");
const find = (selector) => screen.querySelector(selector);
const urlsOf = (views) => views.flatMap((view) => view.audio.map((audio) => audio.url));
let trials = [];

function show(template) {
  stopSound();
  trials = [];
  screen.replaceChildren(fromTemplate(template));
  screen.dataset.showing = template;
  scrollTo(0, 0);
  find("h1").focus({ preventScroll: true });
}

function nextPressed() {
  return new Promise((resume) => {
    const next = find("[data-next]");
    next?.addEventListener("click", () => {
      next.disabled = true;
      resume();
    });
  });
}

async function introduce({ volume, examples }, firstUrls) {
  show("volume");
  const next = find("[data-next]");
  new Clip(find(".clips"), volume[0], () => (next.disabled = false));
  keepLoaded([volume[0].url], [...urlsOf(examples), ...firstUrls]);
  await nextPressed();
  if (!examples.length) return;
  show("examples");
  examples.forEach((example, at) => {
    const row = fromTemplate("example").firstElementChild;
    row.setAttribute("aria-label", `Example ${at + 1}`);
    row.querySelector(".ordinal").textContent = at + 1;
    row.querySelector(".verdict").textContent =
      example.rating === null ? "Judge this pair for yourself." : `This pair would be rated ${example.rating}.`;
    for (const audio of example.audio) new Clip(row.querySelector(".clips"), audio, () => {});
    find(".trials").append(row);
  });
  await nextPressed();
}

function advice() {
  if (trials.some((trial) => trial.saving)) return "Saving…";
  const open = trials.filter((trial) => !trial.settled);
  if (!open.length) return previewOf ? "Not saved: this is a preview." : "Saved.";
  if (open.some((trial) => trial.unlocked)) return "Choose your answer.";
  return open[0].clips.length > 1 ? "Listen to each clip to its end." : "Listen to the end to answer.";
}

/** Resolves when the listener moves on; rejects if the server refuses an answer. */
function ask(page) {
  show("page");
  const [first, last] = [page.before + 1, page.before + page.trials.length];
  const place = `${first}${last > first ? `–${last}` : ""} of ${page.total}`;
  const { practice } = page.trials[0];
  find(".place").textContent = practice ? `Practice ${place} · not scored` : place;
  const [next, progress, status] = [find("[data-next]"), find("progress"), find("[role=status]")];
  if (last === page.total) next.textContent = practice ? "Start the test" : "Finish";
  progress.max = page.total;
  return new Promise((resume, refuse) => {
    const onChange = () => {
      progress.value = page.before + own.filter((trial) => trial.saved !== null).length;
      next.disabled = !own.every((trial) => trial.settled);
      if (trials === own && status.textContent !== advice()) status.textContent = advice();
    };
    const save = (id, answer) =>
      session.save(id, answer).then(() => true, (error) => refuse(Object.assign(error, { lostAnswer: true })));
    const own = (trials = page.trials.map((view, at) => new Trial(view, first + at, { save, onChange })));
    find(".trials").append(...own.map((trial) => trial.element));
    onChange();
    keepLoaded(urlsOf(page.trials), page.next_audio);
    nextPressed().then(() => {
      find(".trials").inert = true;
      resume();
    });
  });
}

async function takeTest() {
  if (!session.started) {
    show("welcome");
    await nextPressed();
    await session.start();
  }
  let page = await session.page();
  if (page.introduction) await introduce(page.introduction, urlsOf(page.trials));
  while (!page.done) {
    await ask(page);
    page = await session.page();
  }
  show("thanks");
  await nextPressed();
  session.forget();
}

addEventListener("keydown", (event) => event.key === "Escape" && stopSound());
addEventListener("beforeunload", (event) => trials.some((trial) => trial.saving) && event.preventDefault());

for (;;) {
  try {
    await takeTest();
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const unsaved = error.lostAnswer ? " Your last answer was not saved; the earlier ones were." : "";
    if (error.status === 404) session.forget();
    show("stopped");
    find("[data-reason]").textContent = error.message + unsaved;
    await nextPressed();
  }
}
