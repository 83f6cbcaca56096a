// The settings form. An empty field is null, which restores the default.

import { press } from "./actions.js";
import { Refused } from "../api.js";
import { confirmRestart } from "./restart.js";
import { SavedForm, reload } from "./unsaved.js";
import { send } from "./upload.js";

const OPEN = `earmark:sections:${location.pathname}`;
const all = (holder, selector) => [...holder.querySelectorAll(selector)];

function filled(holder) {
  const parts = all(holder, "[data-key]").map((part) => [part.dataset.key, valueOf(part)]);
  return Object.fromEntries(parts.filter(([, value]) => value !== null));
}

/** Without the rows that were left blank. */
const records = (field) => all(field, "[data-record]").map(filled).filter((record) => Object.values(record).some(Boolean));

function valueOf(field) {
  const input = field.querySelector("input, select, textarea");
  const lines = () => input.value.split("\n").map((line) => line.trim()).filter(Boolean);
  const orDefault = (list) => (list.length || "mayBeEmpty" in field.dataset ? list : null);
  switch (field.dataset.kind) {
    case "boolean":
      return input.checked;
    case "list":
      return orDefault(lines());
    case "one-or-list":
      return lines().length > 1 ? lines() : (lines()[0] ?? null);
    case "per-system":
      return filled(field);
    case "records":
      return orDefault(records(field));
    case "pairs":
      return Object.fromEntries(records(field).map(({ key = "", value = "" }) => [key, value]));
    default:
      return input.value.trim() || null;
  }
}

export function everySetting(form) {
  const fields = all(form, "[data-setting]:enabled:not([data-kind=texts])");
  return Object.fromEntries(fields.map((field) => [field.dataset.setting, valueOf(field)]));
}

async function check(form, changes) {
  for (const field of all(form, "[data-kind=pairs]")) {
    const keys = records(field).map(({ key }) => key);
    const twice = keys.find((key, at) => keys.indexOf(key) < at);
    if (twice) throw new Refused(422, `${field.dataset.setting}: “${twice}” is there twice`);
  }
  if (all(form, "[data-changes-trials][data-setting]").some((field) => field.dataset.setting in changes)) await confirmRestart();
}

function addRecord(button) {
  const blank = button.parentElement.querySelector("template");
  const row = blank.content.firstElementChild.cloneNode(true);
  blank.before(row);
  row.querySelector("input, select, textarea").focus();
}

function removeRecord(button) {
  button.closest("[data-setting]").querySelector("[data-add-record]").focus();
  button.closest("[data-record]").remove();
}

export function setUpSettings(form) {
  const [url, picker, sections] = [`${form.dataset.url}/texts`, form.querySelector("#pick-texts"), all(form, "details")];
  const saved = new SavedForm(form, everySetting, (changes) => check(form, changes));
  const showState = () => (form.querySelector(".saving [role=status]").textContent = saved.changed ? "Not saved yet." : "");

  const open = JSON.parse(sessionStorage.getItem(OPEN));
  for (const section of sections) {
    if (open) section.open = open.includes(section.dataset.section);
    section.addEventListener("toggle", () =>
      sessionStorage.setItem(OPEN, JSON.stringify(sections.filter((part) => part.open).map((part) => part.dataset.section))),
    );
  }
  // The browser cannot point at a field in a closed section.
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  form.addEventListener("input", showState);
  form.addEventListener("click", ({ target }) => {
    if (target.matches("[data-add-record]")) addRecord(target);
    if (target.matches("[data-remove-record]")) removeRecord(target);
    if (target.matches("[data-pick-texts]")) picker.click();
    showState();
  });
  // A part of a study has no texts of its own.
  picker?.addEventListener("change", () => {
    const [file] = picker.files;
    if (file) press(form.querySelector("[data-pick-texts]"), () => send("POST", url, file).then(reload));
    picker.value = "";
  });
}
