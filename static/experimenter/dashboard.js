// The experimenter's pages: buttons and forms that call the REST API.

import { onSubmit, press, sendFiles } from "./actions.js";
import { API, ROOT, call } from "../api.js";
import { addRecord, readSettings } from "./settings.js";
import { setUpDropZone, setUpGrid, setUpTable } from "./upload.js";

const POLL_MS = 2000;
const byId = (id) => document.getElementById(id);
const player = new Audio();
const AFTERWARDS = {
  created: (experiment) => location.assign(`${ROOT}/experiments/${experiment.id}`),
  home: () => location.assign(`${ROOT}/`),
  reload: () => location.reload(),
};

async function copyFrom(field, button) {
  field.select();
  // The clipboard API exists on HTTPS and loopback only.
  await (navigator.clipboard?.writeText(field.value) ?? document.execCommand("copy"));
  button.textContent = "Copied";
}

async function watch(section) {
  for (let previous; ; ) {
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    if (document.hidden || section.contains(document.activeElement)) continue;
    const response = await fetch(section.dataset.url).catch(() => null);
    const live = response?.ok && !response.redirected;
    const alert = section.previousElementSibling;
    alert.textContent = "These figures are not up to date: the server does not answer, or you were signed out.";
    alert.hidden = Boolean(live);
    const html = live && (await response.text().catch(() => null));
    if (html && html !== previous) section.innerHTML = previous = html;
  }
}

async function showPlan(form) {
  const response = await fetch(`${form.dataset.url}?${new URLSearchParams(new FormData(form))}`);
  if (!response.ok || response.redirected) throw new Error(response.statusText);
  byId("planned").innerHTML = await response.text();
}

async function createFromFile(form) {
  const made = form.querySelector(".made");
  made.hidden = true;
  const experiment = await sendFiles(form, "/experiment-files");
  if (!experiment.notes.length) return AFTERWARDS.created(experiment);
  const items = experiment.notes.map((note) => Object.assign(document.createElement("li"), { textContent: note }));
  made.querySelector("ul").replaceChildren(...items);
  made.querySelector("a").href = `${ROOT}/experiments/${experiment.id}`;
  form.reset();
  made.hidden = false;
  made.focus();
}

addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const { post, delete: remove, confirm: question, then = "reload", hear, copy } = button.dataset;
  if (hear) Object.assign(player, { src: hear }).play().catch(() => {});
  if (copy) copyFrom(byId(copy), button);
  if ("addRecord" in button.dataset) addRecord(button);
  if ((post || remove) && (!question || confirm(question))) {
    press(button, async () => AFTERWARDS[then](await call(post ? "POST" : "DELETE", post ?? remove)));
  }
});

onSubmit(byId("create"), async (form) =>
  AFTERWARDS.created(await call("POST", `${API}/experiments`, Object.fromEntries(new FormData(form)))),
);
onSubmit(byId("from-file"), createFromFile);
onSubmit(byId("from-export"), async (form) => AFTERWARDS.created(await sendFiles(form, "/experiments/import")));
onSubmit(byId("settings"), async (form) => AFTERWARDS.reload(await call("PATCH", form.dataset.url, readSettings(form))));
onSubmit(byId("share"), async (form) =>
  AFTERWARDS.reload(await call("PUT", `${form.dataset.url}/${encodeURIComponent(form.elements.colleague.value)}`)),
);
onSubmit(byId("plan"), showPlan);
if (byId("plan")) showPlan(byId("plan")).catch(() => {}); // its button is there to try again
if (byId("drop")) setUpDropZone(byId("drop"));
if (byId("grid")) setUpGrid(byId("grid"));
if (byId("utterances")) setUpTable(byId("utterances"));
if (byId("progress")) watch(byId("progress"));
