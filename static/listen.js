// The listener's way through a test: consent, volume, examples, pages, thanks.

import { Refused } from "./api.js";
import { Clip, stopSound } from "./clips.js";
import { keepLoaded } from "./loading.js";
import { LiveSession, PreviewSession } from "./session.js";
import { fromTemplate, say, setup } from "./setup.js";
import { TrialPage, showKey } from "./trial.js";

const RETURN_MS = 3000; // time to see that all is saved
const session = setup.previewOf ? new PreviewSession(setup.previewOf) : new LiveSession(setup.code, setup.participant);
const screen = document.getElementById("screen");
const find = (selector) => screen.querySelector(selector);
const urlsOf = (views) => views.flatMap((view) => view.audio.map((audio) => audio.url));
let current = null;

function show(template, layout = "single") {
  stopSound();
  current = null;
  screen.replaceChildren(fromTemplate(template));
  Object.assign(screen.dataset, { showing: template, layout });
  scrollTo(0, 0);
  find("h1").focus({ preventScroll: true });
}

function pressed(selector = "[data-next]") {
  return new Promise((resume) => {
    const button = find(selector);
    button?.addEventListener("click", () => {
      button.disabled = true;
      resume(selector);
    });
  });
}

/** Nothing is stored, here or on the server, before this ends. */
async function consent() {
  for (;;) {
    show("welcome");
    if ((await Promise.race([pressed(), pressed("[data-decline]")])) === "[data-next]") return;
    show("declined");
    await pressed();
  }
}

async function introduce({ volume, examples }, firstUrls) {
  keepLoaded(volume.map((audio) => audio.url), [...urlsOf(examples), ...firstUrls]);
  if (volume.length) {
    show("volume");
    const next = find("[data-next]");
    const clip = new Clip(find(".clips"), volume[0], { onChange: () => (next.disabled = !clip.plays) });
    await pressed();
  }
  if (!examples.length) return;
  show("examples", "rows");
  showKey(find(".key"), examples[0]);
  examples.forEach((example, at) => {
    const row = fromTemplate("example").firstElementChild;
    row.setAttribute("aria-label", say("Example {number}", { number: at + 1 }));
    row.querySelector(".ordinal").textContent = at + 1;
    row.querySelector(".verdict").textContent =
      example.rating === null ? say("Judge this pair for yourself.") : say("This pair would be rated {rating}.", example);
    for (const audio of example.audio) new Clip(row.querySelector(".clips"), audio);
    find(".trials").append(row);
  });
  await pressed();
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
  find(".place").textContent = places[page.stage] ?? "";
  find(".place").hidden = find("progress").hidden = survey;
  find("h1").textContent = page.heading ?? (survey ? say("A few questions") : say("Listen, then answer."));
  if (last === page.total && page.stage === "practice") find("[data-next]").textContent = say("Start the test");
  if (page.last) find("[data-next]").textContent = say("Finish");
}

/** Resolves when the listener moves on and all is stored; rejects if the server refuses an answer. */
function ask(page) {
  show("page");
  describe(page);
  const [next, progress, status] = [find("[data-next]"), find("progress"), find("[role=status]")];
  progress.max = page.total;
  return new Promise((resume, refuse) => {
    let leaving = false;
    const onChange = () => {
      if (current !== own) return;
      own.show();
      progress.value = page.before + page.count * own.shareSaved;
      next.disabled = leaving || !own.complete;
      if (status.textContent !== own.advice) status.textContent = own.advice;
    };
    const save = (id, answer) =>
      session.save(id, answer).then(() => true, (error) => Boolean(refuse(Object.assign(error, { lostAnswer: true }))));
    const own = (current = new TrialPage(screen, page, { save, onChange }));
    onChange();
    keepLoaded(urlsOf(page.trials), page.next_audio);
    pressed().then(async () => {
      leaving = true;
      document.activeElement.blur(); // a field that still has the focus reports its change
      find(".trials").inert = find(".comment").inert = true;
      if (await own.finish()) resume();
    });
  });
}

async function end({ screened_out, code, url }) {
  show(screened_out ? "screened" : "thanks");
  const back = find(".return");
  if (code) find(".code").hidden = !(find(".code strong").textContent = code);
  if (url) Object.assign(back, { hidden: false, href: url });
  if (url && !screened_out && !find(".words")) setTimeout(() => location.assign(url), RETURN_MS);
  if (code || setup.participant) find("[data-next]")?.remove();
  await pressed();
  session.forget();
}

async function takeTest() {
  if (setup.refusal) throw new Refused(0, setup.refusal);
  if (!session.started) {
    await consent();
    await session.start();
  }
  let page = await session.page();
  for (; !page.done; page = await session.page()) {
    if (page.introduction) await introduce(page.introduction, urlsOf(page.trials));
    await ask(page);
  }
  await end(page.ending);
}

addEventListener("keydown", (event) => event.key === "Escape" && stopSound());
addEventListener("beforeunload", (event) => current?.saving && event.preventDefault());

for (;;) {
  try {
    await takeTest();
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const reason = say(error.detail) === error.detail ? error.message : say(error.detail);
    const unsaved = error.lostAnswer ? ` ${say("Your last answer was not saved; the earlier ones were.")}` : "";
    if (error.status === 404) session.forget();
    show("stopped");
    find("[data-reason]").textContent = reason + unsaved;
    await pressed();
    if (setup.refusal) await new Promise(() => location.reload());
  }
}
