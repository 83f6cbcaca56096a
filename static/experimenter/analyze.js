// The page for outside ratings: shows how the files are read, and lets the user change that.
// The form's fields are the only state. A choice here fills them in, as if they had been typed.

import { explain, onSubmit, sendFiles } from "./actions.js";
import { labelOf, withLabels } from "./options.js";

const ROLES = {
  ignore: "Ignored",
  listener: "Listener",
  system: "System",
  utterance: "Sentence",
  rating: "Rating",
  file: "File name or id",
  questions: "Names the question",
  "system[]": "Ratings of this system",
  "questions[]": "Ratings for this question",
  "listener[]": "Ratings by this listener",
  "utterance[]": "Ratings of this sentence",
  system_a: "System A",
  system_b: "System B",
  transcript: "What was typed",
  expected_text: "What was said",
  group: "Group",
};
const FOUND_ONLY = { open: "Not decided", metric: "Metric", stated: "About the test" };
const COLUMN_FIELDS = [...new Set(Object.keys(ROLES).map(fieldOf))];

const form = document.getElementById("analyse");
const panel = document.getElementById("reading");
const names = document.getElementById("names");
const fields = form.elements;
const chosenHere = new Set(); // fields that this page filled in, which do not hold for another file
let latest = 0;

function fieldOf(role) {
  return role.replace("[]", "");
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const namesIn = (field) => fields[field].value.split(",").map((name) => name.trim()).filter(Boolean);

function fill(field, value) {
  if (fields[field].value === value) return;
  fields[field].value = value;
  chosenHere.add(field);
}

function accept(offer) {
  for (const [field, value] of Object.entries(offer.options)) {
    fill(field, field === "ignore" ? [...namesIn(field), value].join(",") : value);
  }
  refresh();
}

/** A trailing comma makes even one column a list. */
function fillList(role, columns) {
  const names = columns.filter((column) => column.role === role).map((column) => column.name);
  fill(fieldOf(role), names.length === 1 ? `${names[0]},` : names.join(","));
}

function changeRole(columns, column, role) {
  const before = column.role;
  column.role = role;
  for (const field of COLUMN_FIELDS) {
    if (field === "ignore") fill(field, namesIn(field).filter((name) => name !== column.name).join(","));
    else if (fields[field].value === column.name) fill(field, "");
  }
  if (before.endsWith("[]") || role.endsWith("[]")) {
    // A table has its ratings in one kind of column, so the other columns of ratings follow.
    const kind = role.endsWith("[]") ? role : before;
    for (const other of columns.filter((other) => other.role.endsWith("[]"))) {
      fill(fieldOf(other.role), "");
      other.role = role === "rating" ? "ignore" : kind;
    }
    if (before.endsWith("[]")) fill(fieldOf(before), "");
    fill("rating", "");
    fillList(kind, columns);
  }
  if (role === "ignore") fill(role, [...namesIn(role), column.name].join(","));
  else if (!role.endsWith("[]")) fill(role, column.name);
  refresh(column.name);
}

function roleChooser(columns, column) {
  const labels = column.role in FOUND_ONLY ? { [column.role]: FOUND_ONLY[column.role], ...ROLES } : ROLES;
  const options = Object.entries(labels).map(([role, label]) => new Option(label, role, false, role === column.role));
  const chooser = element("select", { ariaLabel: `Role of ${column.heading}` }, ...options);
  chooser.dataset.column = column.name;
  chooser.addEventListener("change", (event) => {
    event.stopPropagation();
    changeRole(columns, column, chooser.value);
  });
  return chooser;
}

/** A row for each column, which fits a phone however many there are. */
function columnList(columns) {
  const rows = columns.map((column) =>
    element(
      "li",
      { className: column.role === "ignore" ? "ignored" : "" },
      element("strong", {}, column.heading),
      roleChooser(columns, column),
      element("span", { className: "cells" }, ...column.cells.map((cell) => element("span", { title: cell }, cell))),
    ),
  );
  return element("ul", { className: "roles", ariaLabel: "Columns, with their roles and first rows" }, ...rows);
}

function offerButton(offer) {
  const filled = Object.entries(offer.options).map(([option, value]) => `${labelOf(option, form)}: ${value}`);
  const parts = [element("span", {}, offer.outcome), element("small", {}, filled.join("; "))];
  return element("button", { type: "button", className: "offer", onclick: () => accept(offer) }, ...parts);
}

function show({ reading, doubt, offers = [], columns = [] }) {
  const asking = offers.length ? ". Choose what is right:" : "";
  const said = withLabels(reading ?? doubt + asking, form).split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));
  const look = reading ? { className: "notice good" } : { className: "notice warn", role: "alert" };
  panel.querySelector(".said").replaceChildren(element("p", look, ...said));
  panel.querySelector(".offers").replaceChildren(...offers.map(offerButton));
  panel.querySelector(".table").replaceChildren(...(columns.length ? [columnList(columns)] : []));
  panel.hidden = false;
}

async function refresh(focused) {
  const turn = ++latest;
  if (!fields.ratings.files.length) return void (panel.hidden = true);
  const hadFocus = panel.contains(document.activeElement);
  panel.ariaBusy = "true";
  const body = new FormData(form);
  body.delete("scores");
  body.delete("utterances");
  body.set("output", "reading.json");
  const found = await sendFiles(form, "/analyze", body).catch((error) => ({ doubt: explain(error) }));
  if (turn !== latest) return; // a later choice has overtaken this one
  show(found);
  panel.ariaBusy = "false";
  const again = [...panel.querySelectorAll("select")].find((chooser) => chooser.dataset.column === focused);
  if (hadFocus) (again ?? panel).focus();
  return found;
}

function startAgain() {
  for (const field of chosenHere) fields[field].value = "";
  chosenHere.clear();
}

/** A field for each file of ratings, in the order in which they are sent. */
function askForNames() {
  const files = fields.ratings.files.length > 1 ? [...fields.ratings.files] : [];
  const labels = files.map((file) => element("label", {}, file.name, element("input", { name: "names" })));
  names.querySelector(".fields").replaceChildren(...labels);
  names.hidden = !files.length;
}

// After Back, a browser may load the page anew and restore only the files.
addEventListener("pageshow", () => names.hidden && askForNames());
form.addEventListener("change", ({ target }) => {
  if (target === fields.ratings) {
    startAgain();
    askForNames();
  } else chosenHere.delete(target.name);
  if (target !== fields.scores && target !== fields.utterances) refresh();
});
panel.querySelector(".again").addEventListener("click", () => {
  startAgain();
  refresh();
});
// The files are tried first, so that a mistake shows here, where they are still chosen.
onSubmit(form, async (_, button) => {
  const found = await refresh();
  if (found?.doubt) return panel.focus();
  await sendFiles(form, "/analyze");
  form.action = button.getAttribute("formaction");
  form.submit();
});
