// Choosing a password, and making API tokens.

import { onSubmit } from "./actions.js";
import { API, call } from "../api.js";

const byId = (id) => document.getElementById(id);
const valuesOf = (form) => Object.fromEntries(new FormData(form));

const repeated = document.querySelector("[data-repeats]");
repeated.form.addEventListener("input", () => {
  const same = repeated.value === repeated.form.elements[repeated.dataset.repeats].value;
  repeated.setCustomValidity(same ? "" : "The two passwords differ.");
});

onSubmit(byId("password"), async (form) => {
  const status = form.querySelector("[role=status]");
  status.textContent = "";
  await call("PUT", `${API}/account/password`, valuesOf(form));
  form.reset();
  form.elements.current.closest("label").hidden = false;
  status.textContent = "Saved.";
});

onSubmit(byId("new-token"), async (form) => {
  byId("secret").value = (await call("POST", `${API}/account/tokens`, valuesOf(form))).token;
  form.reset();
  byId("made").hidden = false;
  byId("made").querySelector("button").textContent = "Copy";
  byId("secret").select();
  // A reload would lose the token, so only the list is fetched again.
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  byId("tokens").replaceWith(page.getElementById("tokens"));
});
