// Runs what a button or a form asks for, and shows a failure beside it.

import { API, interpret, sentence } from "../api.js";
import { withLabels } from "./options.js";

/** An error has a status if the server answered. */
export function explain(error) {
  if (error.status === 401) return "You are signed out. Sign in again in another tab, and then try again here.";
  return "status" in error ? sentence(error.message) : "The server did not answer. Try again.";
}

/** Runs `action`, and shows its failure beside `element`. True if it worked. */
export async function attempt(element, action) {
  const holder = element.closest("section, form");
  const alert = holder.querySelector("[role=alert]");
  alert.hidden = true;
  try {
    await action();
    return true;
  } catch (error) {
    alert.textContent = withLabels(explain(error), holder);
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
    press(event.submitter, () => action(form, event.submitter));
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
