// A change to the trials sends those who have begun back to the start, so the experimenter is asked first.

import { Refused, call } from "../api.js";

/** Asks the server, since listeners may have come after this page was loaded. */
export async function confirmRestart() {
  const { locked, listeners } = await call("GET", document.getElementById("experiment").dataset.url);
  const roundCanChange = document.getElementById("unrated-round");
  if ((locked && !roundCanChange) || !listeners.active) return;
  const who = listeners.active === 1 ? "1 listener has" : `${listeners.active} listeners have`;
  if (!confirm(`${who} begun this test, and may have to start again if you change it now. Change it anyway?`)) {
    throw new Refused(409, `This change was not made, as ${who} begun.`);
  }
}
