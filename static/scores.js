// The scores page: uploads of labels and contours, and the scoring settings.

import { onSubmit } from "./actions.js";
import { call, interpret } from "./api.js";
import { isZip, leftOut } from "./upload.js";
import { zip } from "./zip.js";

for (const form of document.querySelectorAll("#labels, #contours")) {
  const remark = `earmark:${form.id}`;
  form.querySelector("[role=status]").textContent = sessionStorage.getItem(remark);
  sessionStorage.removeItem(remark);
  onSubmit(form, async () => {
    const files = [...form.querySelector("[type=file]").files].map((file) => ({ path: file.name, file }));
    const body = new FormData(form);
    body.append("file", isZip(files) ? files[0].file : await zip(files, () => {}), isZip(files) ? files[0].path : "the upload");
    const response = await fetch(form.dataset.url, { method: "POST", body });
    const { added, ignored } = interpret(response.status, await response.text());
    sessionStorage.setItem(remark, `Added ${added}.${leftOut(ignored, "of another kind or matching no stimulus")}`);
    location.reload();
  });
}

onSubmit(document.getElementById("scoring-settings"), async (form) => {
  const fields = [...form.querySelectorAll("[name]")];
  const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value || null);
  await call("PATCH", form.dataset.url, Object.fromEntries(fields.map((field) => [field.name, valueOf(field)])));
  location.reload();
});
