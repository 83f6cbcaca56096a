// The pages of scores and models: uploads of labels, contours, EMA, corpora and models, and the scoring settings.

import { onSubmit, press } from "./actions.js";
import { call, interpret } from "../api.js";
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

for (const form of document.querySelectorAll("[data-upload]")) {
  const [remark, status] = [`earmark:${form.id}`, form.querySelector("[role=status]")];
  status.textContent = sessionStorage.getItem(remark);
  sessionStorage.removeItem(remark);
  onSubmit(form, async () => {
    status.textContent = "Uploading…";
    const { added, name, ignored = [] } = await upload(form).finally(() => (status.textContent = ""));
    sessionStorage.setItem(remark, `Added ${added ?? name}.${leftOut(ignored, "of another kind or matching no stimulus")}`);
    location.reload();
  });
}

for (const form of document.querySelectorAll("[data-settings]")) {
  onSubmit(form, async () => {
    const fields = [...form.querySelectorAll("[name]")];
    const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value || null);
    await call("PATCH", form.dataset.url, Object.fromEntries(fields.map((field) => [field.name, valueOf(field)])));
    location.reload();
  });
}

const metrics = document.querySelector("#metrics");
async function chooseMetrics(names) {
  await call("PATCH", metrics.dataset.url, { metrics: names });
  location.reload();
}
onSubmit(metrics, () => chooseMetrics([...metrics.querySelectorAll(":checked")].map((box) => box.value)));
const defaults = document.querySelector("#default-metrics");
defaults?.addEventListener("click", () => press(defaults, () => chooseMetrics(null)));
