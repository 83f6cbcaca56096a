// The experimenter's pages: buttons and forms that call the REST API.

import { onSubmit, press, sendFiles } from "./actions.js";
import { API, ROOT, Refused, call } from "../api.js";
import { follow, watch } from "./live.js";
import { playOrStop } from "./player.js";
import { confirmRestart } from "./restart.js";
import { setUpSettings } from "./settings.js";
import { dropChanges, goTo, reload, saveAll } from "./unsaved.js";
import { setUpDropZone, setUpGrid, setUpTable } from "./upload.js";

const byId = (id) => document.getElementById(id);
const goToTab = (experiment, tab = "") => goTo(`${ROOT}/experiments/${experiment.id}${tab}`);
const AFTERWARDS = {
  copied: (experiment) => goToTab(experiment, "/setup"),
  home: () => {
    dropChanges();
    return goTo(`${ROOT}/`);
  },
  reload,
};

async function copyFrom(field, button) {
  field.select();
  // The clipboard API exists on HTTPS and loopback only.
  await (navigator.clipboard?.writeText(field.value) ?? document.execCommand("copy"));
  button.textContent = "Copied";
}

async function showPlan(form) {
  const response = await fetch(`${form.dataset.url}?${new URLSearchParams(new FormData(form))}`);
  if (response.redirected) throw new Refused(401, "signed out");
  if (!response.ok) throw new Error(response.statusText);
  byId("planned").innerHTML = await response.text();
}

async function createFromFile(form) {
  const made = form.querySelector(".made");
  made.hidden = true;
  const experiment = await sendFiles(form, "/experiment-files");
  if (!experiment.notes.length) return goToTab(experiment);
  const items = experiment.notes.map((note) => Object.assign(document.createElement("li"), { textContent: note }));
  made.querySelector("ul").replaceChildren(...items);
  made.querySelector("a").href = `${ROOT}/experiments/${experiment.id}`;
  form.reset();
  made.hidden = false;
  made.focus();
}

async function addPart(form) {
  if (!(await saveAll())) return;
  await confirmRestart();
  await goToTab(await call("POST", form.dataset.url, Object.fromEntries(new FormData(form))), "/setup");
}

async function callFrom(button) {
  const { post, delete: remove, then = "reload" } = button.dataset;
  if ("savesFirst" in button.dataset && !(await saveAll())) return;
  if ("changesTrials" in button.dataset) await confirmRestart();
  await AFTERWARDS[then](await call(post ? "POST" : "DELETE", post ?? remove));
}

addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const { post, delete: remove, confirm: question, hear, copy } = button.dataset;
  if (hear) playOrStop(button);
  if (copy) copyFrom(byId(copy), button);
  if ((post || remove) && (!question || confirm(question))) press(button, () => callFrom(button));
});

onSubmit(byId("create"), async (form) =>
  goToTab(await call("POST", `${API}/experiments`, Object.fromEntries(new FormData(form))), "/audio"),
);
onSubmit(byId("from-file"), createFromFile);
onSubmit(byId("from-export"), async (form) => goToTab(await sendFiles(form, "/experiments/import")));
onSubmit(byId("share"), async (form) => {
  await call("PUT", `${form.dataset.url}/${encodeURIComponent(form.elements.colleague.value)}`);
  await reload();
});
onSubmit(byId("add-part"), addPart);
onSubmit(byId("plan"), showPlan);
if (byId("plan")) showPlan(byId("plan")).catch(() => {}); // its button is there to try again
if (byId("settings")) setUpSettings(byId("settings"));
if (byId("drop")) setUpDropZone(byId("drop"));
if (byId("grid")) setUpGrid(byId("grid"));
if (byId("utterances")) setUpTable(byId("utterances"));
if (byId("progress")) watch(byId("progress"));
if (byId("results")) follow(byId("progress"), document.querySelectorAll("[data-slow]"), byId("update"));
