// Runs what a button or a form asks for, and shows a failure beside it.

import { Refused } from "./api.js";

/** Runs `action`, and shows its failure beside `element`. True if it worked. */
export async function attempt(element, action) {
  const alert = element.closest("section, form").querySelector("[role=alert]");
  alert.hidden = true;
  try {
    await action();
    return true;
  } catch (error) {
    alert.textContent = error instanceof Refused ? error.message : "The server did not answer. Try again.";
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
