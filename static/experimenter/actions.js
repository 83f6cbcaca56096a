// Runs what a button or a form asks for, and shows a failure beside it.

import { API, Refused, interpret } from "../api.js";

export const explain = (error) => (error instanceof Refused ? error.message : "The server did not answer. Try again.");

/** Runs `action`, and shows its failure beside `element`. True if it worked. */
export async function attempt(element, action) {
  const alert = element.closest("section, form").querySelector("[role=alert]");
  alert.hidden = true;
  try {
    await action();
    return true;
  } catch (error) {
    alert.textContent = explain(error);
    alert.hidden = false;
    alert.scrollIntoView({ block: "nearest" });
    return false;
  }
}

export async function press(button, action) {
  button.disabled = true; // a double click must not create two
  await attempt(button, action);
  button.disabled = false;
}

export function onSubmit(form, action) {
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    press(event.submitter, () => action(form));
  });
}

/** Posts a form's files, with no time limit, and gives the reply's JSON. */
export async function sendFiles(form, path, body = new FormData(form)) {
  const status = form.querySelector("[role=status]");
  for (const input of form.querySelectorAll("[type=file]")) if (!input.files.length) body.delete(input.name);
  status.textContent = "Reading the files…";
  try {
    const response = await fetch(`${API}${path}`, { method: "POST", body });
    return interpret(response.status, await response.text());
  } finally {
    status.textContent = "";
  }
}
