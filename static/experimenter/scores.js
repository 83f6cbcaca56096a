// The pages of scores and models: their uploads, and the scoring settings.

import { onSubmit, press } from "./actions.js";
import { call, interpret } from "../api.js";
import { SavedForm, reload } from "./unsaved.js";
import { isZip, leftOut } from "./upload.js";
import { zip } from "./zip.js";

async function upload(form) {
  const files = [...form.querySelector("[type=file]").files].map((file) => ({ path: file.name, file }));
  const body = new FormData(form);
  if (isZip(files) || form.dataset.upload === "as-is") body.append("file", files[0].file);
  else body.append("file", await zip(files, () => {}), "the upload");
  const response = await fetch(form.dataset.url, { method: "POST", body });
  return interpret(response.status, await response.text());
}

function filesAdded({ added, name, ignored = [] }) {
  return `Added ${added ?? name}.${leftOut(ignored, "of another kind or matching no stimulus")}`;
}

function scoresAdded({ rows, matched, unmatched, columns, ignored }) {
  const others = unmatched.length ? ` The others, such as ${unmatched.slice(0, 3).join(", ")}, name no stimulus.` : "";
  return `Added ${columns.join(", ")}. ${matched} of ${rows} rows matched.${others}${leftOut(ignored, "not being new scores")}`;
}

for (const form of document.querySelectorAll("[data-upload]")) {
  const [remark, status] = [`earmark:${form.id}`, form.querySelector("[role=status]")];
  status.textContent = sessionStorage.getItem(remark);
  sessionStorage.removeItem(remark);
  onSubmit(form, async () => {
    status.textContent = "Uploading…";
    const reply = await upload(form).finally(() => (status.textContent = ""));
    sessionStorage.setItem(remark, "matched" in reply ? scoresAdded(reply) : filesAdded(reply));
    await reload();
  });
}

function namedValues(form) {
  const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value || null);
  return Object.fromEntries([...form.querySelectorAll("[name]")].map((field) => [field.name, valueOf(field)]));
}

for (const form of document.querySelectorAll("[data-settings]")) new SavedForm(form, namedValues);

const metrics = document.querySelector("#metrics");
if (metrics) new SavedForm(metrics, (form) => ({ metrics: [...form.querySelectorAll(":checked")].map((box) => box.value) }));
const defaults = document.querySelector("#default-metrics");
defaults?.addEventListener("click", () =>
  press(defaults, async () => {
    await call("PATCH", metrics.dataset.url, { metrics: null });
    metrics.reset();
    await reload();
  }),
);
