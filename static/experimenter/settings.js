// The settings form. An empty field is null, which restores the default.

import { press } from "./actions.js";
import { Refused, call } from "../api.js";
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

const page = document.getElementById("settings");
const saved = page && everySetting(page);
const changes = (form) =>
  Object.entries(everySetting(form)).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(saved[name]));

/** Only what was changed here, so that saving undoes nothing that a colleague has set meanwhile. */
export function readSettings(form) {
  for (const field of all(form, "[data-kind=pairs]")) {
    const keys = records(field).map(({ key }) => key);
    const twice = keys.find((key, at) => keys.indexOf(key) < at);
    if (twice) throw new Refused(422, `${field.dataset.setting}: “${twice}” is there twice`);
  }
  return Object.fromEntries(changes(form));
}

export function addRecord(button) {
  const blank = button.parentElement.querySelector("template");
  const row = blank.content.firstElementChild.cloneNode(true);
  blank.before(row);
  row.querySelector("input, select, textarea").focus();
}

function removeRecord(button) {
  button.closest("[data-setting]").querySelector("[data-add-record]").focus();
  button.closest("[data-record]").remove();
}

function setUp(form) {
  const [url, picker, sections] = [`${form.dataset.url}/texts`, form.querySelector("#pick-texts"), all(form, "details")];
  const showState = () => (form.querySelector(".saving [role=status]").textContent = changes(form).length ? "Not saved yet." : "");
  // Saving reloads the page, which then shows the texts, and loses no other change.
  const changeTexts = (button, action) =>
    press(button, async () => {
      await action();
      form.requestSubmit(form.querySelector("[data-save]"));
    });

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
    if (target.matches("[data-remove-record]")) removeRecord(target);
    if (target.matches("[data-pick-texts]")) picker.click();
    if (target.matches("[data-remove-texts]") && confirm("Remove all texts?")) changeTexts(target, () => call("DELETE", url));
    showState();
  });
  picker.addEventListener("change", () => {
    const [file] = picker.files;
    if (file) changeTexts(form.querySelector("[data-pick-texts]"), () => send("POST", url, file));
    picker.value = "";
  });
}

if (page) setUp(page);
