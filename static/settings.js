// Reads the settings form. An empty field is null, which restores the default.

const filled = (holder) =>
  Object.fromEntries(
    [...holder.querySelectorAll("[data-key]")].filter((input) => input.value.trim()).map((input) => [input.dataset.key, input.value]),
  );

function valueOf(field) {
  const input = field.querySelector("input, select, textarea");
  switch (field.dataset.kind) {
    case "boolean":
      return input.checked;
    case "list":
      return [...field.querySelectorAll("input")].map((one) => one.value);
    case "per-system":
      return filled(field);
    case "records": {
      const records = [...field.querySelectorAll("[data-record]")].map(filled).filter((one) => Object.keys(one).length);
      return records.length ? records : null;
    }
    default:
      return input.value.trim() || null;
  }
}

export function readSettings(form) {
  const fields = [...form.querySelectorAll("[data-setting]:enabled")];
  return Object.fromEntries(fields.map((field) => [field.dataset.setting, valueOf(field)]));
}

export function addRecord(button) {
  const row = button.previousElementSibling.cloneNode(true);
  for (const input of row.querySelectorAll("input")) input.value = "";
  button.before(row);
  row.querySelector("input").focus();
}
