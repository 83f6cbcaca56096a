// The listener's way through a test: consent, volume, then each part's instructions, examples and pages, and thanks.

import { Refused } from "../api.js";
import { Clip, loadingAdvice, stopSound } from "./clips.js";
import { moveFocus } from "./keys.js";
import { keepLoaded } from "./loading.js";
import { LiveSession, PreviewSession, offline } from "./session.js";
import { fromTemplate, say, setup } from "./setup.js";
import { TrialPage, showKey } from "./trial.js";

const RETURN_MS = 3000; // time to see that all is saved
const session = setup.previewOf ? new PreviewSession(setup.previewOf) : new LiveSession(setup.code, setup.participant);
const [screen, resumed] = ["screen", "resumed"].map((id) => document.getElementById(id));
const find = (selector) => screen.querySelector(selector);
const urlsOf = (views) => views.flatMap((view) => view.audio.map((audio) => audio.url));
const partName = (part) => say("Part {number} of {total}", part);
let current = null;
let interrupt = () => {}; // ends the wait for a press, with an error

class SomeoneElse extends Error {}

function show(template, layout = "single") {
  stopSound();
  current = null;
  screen.replaceChildren(fromTemplate(template));
  Object.assign(screen.dataset, { showing: template, layout });
  scrollTo(0, 0);
  find("h1").focus({ preventScroll: true });
}

/** Not `disabled`, which would take the focus away. */
function allow(button, allowed) {
  button.setAttribute("aria-disabled", !allowed);
}

function advise(status, advice) {
  if (status.textContent !== advice) status.textContent = advice; // or a screen reader says it again
}

/** Resolves with the button that was pressed. */
function pressed() {
  return new Promise((resume, refuse) => {
    interrupt = refuse;
    for (const button of screen.querySelectorAll("[data-next], [data-decline]")) {
      button.addEventListener("click", () => {
        if (button.getAttribute("aria-disabled") === "true") return;
        allow(button, false);
        resumed.hidden = true;
        resume(button);
      });
    }
  });
}

function showWayBack({ code, url, note }) {
  find(".code").hidden = !code;
  find(".code strong").textContent = code;
  if (note) Object.assign(find(".note"), { hidden: false, textContent: say(note) });
  if (url) Object.assign(find(".return"), { hidden: false, href: url });
}

/** Nothing is stored, here or on the server, before this ends. */
async function consent() {
  for (;;) {
    show("welcome");
    if ((await pressed()).matches("[data-next]")) return;
    show("declined");
    showWayBack(setup.declined);
    await pressed();
  }
}

/** Fills each holder with its clips, and lets the listener go on once all of them are `done`. */
function hearAll(places, done, advice) {
  const [next, status] = [find("[data-next]"), find("[role=status]")];
  const clips = places.map(([holder, audio]) => new Clip(holder, audio, { onChange }));
  function onChange() {
    const open = clips.filter((clip) => !done(clip));
    allow(next, !open.length);
    advise(status, open.length ? (loadingAdvice(open.slice(0, 1)) ?? advice) : "");
  }
  onChange();
  return pressed();
}

function showInstructions(page) {
  find(".words").append(fromTemplate(`instructions-${page.part?.test ?? 0}`));
}

async function introduce(page) {
  const { volume, examples } = page.introduction ?? { volume: [], examples: [] };
  keepLoaded([...volume.map((audio) => audio.url), ...urlsOf(examples), ...urlsOf(page.trials)]);
  if (volume.length) {
    show("volume");
    await hearAll([[find(".clips"), volume[0]]], (clip) => clip.plays > 0, "");
  }
  if (page.part?.begins) {
    show("part");
    find("h1").textContent = partName(page.part);
    showInstructions(page);
    await pressed();
  }
  if (!examples.length) return;
  show("examples", "rows");
  showInstructions(page);
  showKey(find(".key"), examples[0]);
  const places = examples.flatMap((example, at) => {
    const row = find(".trials").appendChild(fromTemplate("example").firstElementChild);
    row.setAttribute("aria-label", say("Example {number}", { number: at + 1 }));
    row.querySelector(".ordinal").textContent = at + 1;
    row.querySelector(".verdict").textContent =
      example.rating === null ? say("Judge this pair for yourself.") : say("This pair would be rated {rating}.", example);
    return example.audio.map((audio) => [row.querySelector(".clips"), audio]);
  });
  await hearAll(places, (clip) => clip.heard, say("Listen to each clip to its end."));
}

function describe(page) {
  const [first, last] = [page.before + 1, page.before + page.count];
  const place = say("{place} of {total}", { place: last > first ? `${first}–${last}` : first, total: page.total });
  const places = {
    headphones: say("Headphone check {place}", { place }),
    practice: say("Practice {place} · not scored", { place }),
    test: place,
  };
  const survey = !(page.stage in places);
  find(".place").textContent = [page.part && partName(page.part), places[page.stage]].filter(Boolean).join(" · ");
  find(".place").hidden = find("progress").hidden = survey;
  find("h1").textContent = page.heading ?? (survey ? say("A few questions") : say("Listen, then answer."));
  if (last === page.total && page.stage === "practice") find("[data-next]").textContent = say("Start the test");
  if (page.last) find("[data-next]").textContent = say("Finish");
}

/** Resolves when the listener moves on and all is stored; rejects if the server refuses an answer. */
async function ask(page) {
  show("page");
  describe(page);
  keepLoaded([...urlsOf(page.trials), ...page.next_audio]);
  const [next, progress, status] = [find("[data-next]"), find("progress"), find("[role=status]")];
  progress.max = page.total;
  let leaving = false;
  let refusal = null;
  const onChange = () => {
    if (current !== trials) return;
    trials.show(leaving);
    progress.value = page.before + page.count * trials.shareSaved;
    allow(next, !leaving && trials.complete);
    advise(status, trials.advice);
  };
  const onRefused = (error) => {
    refusal = Object.assign(error, { lostAnswer: true });
    if (current === trials) interrupt(refusal);
  };
  const trials = (current = new TrialPage(screen, page, { session, onChange, onRefused }));
  for (const answer of trials.answers) answer.resume();
  onChange();
  await pressed();
  next.focus({ preventScroll: true }); // the field that has it is about to be locked
  leaving = true;
  onChange();
  await trials.finish();
  if (refusal) throw refusal;
  session.leave(page);
}

async function end(ending) {
  show(ending.screened_out ? "screened" : "thanks");
  showWayBack(ending);
  const nothingToRead = !ending.screened_out && !find(".words") && resumed.hidden;
  if (ending.url && nothingToRead) setTimeout(() => location.assign(ending.url), RETURN_MS);
  if (ending.code || session.participant || !resumed.hidden) find("[data-next]")?.remove();
  await pressed();
  session.forget();
}

async function takeTest() {
  const mayBeAnother = session.started && !session.participant;
  if (!session.started) {
    // Whoever lost the reply to joining may hold the very place that fills the test.
    if (setup.refusal && !session.joining) throw new Refused(0, setup.refusal);
    if (!setup.returning) await consent();
    await session.start();
  }
  let page = await session.page();
  resumed.hidden = !mayBeAnother;
  for (; !page.done; page = await session.page()) {
    // The parts have changed since this page was loaded.
    if (page.part && page.part.total !== setup.tests.length) await new Promise(() => location.reload());
    if (page.introduction || page.part?.begins) await introduce(page);
    await ask(page);
  }
  await end(page.ending);
}

function reasonFor(refusal, runIsGone) {
  if (runIsGone) return say("The test was changed, or your answers were deleted. To take part, please start again.");
  const reason = say(refusal.detail) === refusal.detail ? refusal.message : say(refusal.detail);
  return refusal.lostAnswer ? `${reason} ${say("Your last answer was not saved; the earlier ones were.")}` : reason;
}

async function explain(refusal) {
  const runIsGone = refusal.status === 404 && session.started;
  if (runIsGone) session.forget();
  keepLoaded([]);
  show("stopped");
  find("[data-reason]").textContent = reasonFor(refusal, runIsGone);
  if (!runIsGone && (!session.started || refusal.status === 410)) showWayBack(setup.turnedAway);
  await pressed();
  // What the server said of the test and of this link may no longer hold.
  if (!session.started) await new Promise(() => location.reload());
}

async function run() {
  for (;;) {
    try {
      await takeTest();
    } catch (error) {
      resumed.hidden = true;
      if (error instanceof SomeoneElse) session.setAside();
      else if (error instanceof Refused) await explain(error);
      else throw error;
    }
  }
}

resumed.querySelector("button").addEventListener("click", () => interrupt(new SomeoneElse()));
screen.addEventListener("refused", () => session.check().catch((refusal) => interrupt(refusal)));
addEventListener("keydown", (event) => (event.key === "Escape" ? stopSound() : moveFocus(event, screen)));
addEventListener("beforeunload", (event) => current?.saving && offline() && event.preventDefault());
// A phone may close a hidden page without another word.
document.addEventListener("visibilitychange", () => document.hidden && current?.saveInParting());
addEventListener("pagehide", () => current?.saveInParting());
run();
