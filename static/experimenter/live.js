// Parts of a page that keep themselves up to date.

import { reload } from "./unsaved.js";

const POLL_MS = 2000;
const LEAST_REST_MS = 15_000;
const REST_PER_WORK = 10; // so an open page keeps the process of reports busy for a tenth of the time at most

const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** Replaces only the nodes that differ, so that the focus and scrolled tables stay where they are. */
function update(holder, wanted) {
  const [present, children] = [[...holder.childNodes], [...wanted.childNodes]];
  for (const surplus of present.slice(children.length)) surplus.remove();
  for (const [at, child] of children.entries()) {
    if (!present[at]) holder.append(child);
    else if (present[at].cloneNode().isEqualNode(child.cloneNode())) update(present[at], child);
    else present[at].replaceWith(child);
  }
}

/** False if there was no answer. */
async function load(holder, url) {
  const response = await fetch(url).catch(() => null);
  const html = response?.ok && !response.redirected ? await response.text().catch(() => null) : null;
  if (html !== null) update(holder, Object.assign(document.createElement("template"), { innerHTML: html }).content);
  return html !== null;
}

export async function watch(section) {
  const alert = section.previousElementSibling;
  const ended = () => section.querySelector("[data-ended]")?.dataset.ended;
  const endedAtFirst = ended();
  for (let wasLive = true; ; ) {
    await pause(POLL_MS);
    if (document.hidden) continue;
    const live = await load(section, section.dataset.url);
    if (!live) alert.textContent = "These figures are not up to date: the server does not answer, or you were signed out.";
    // The section's buttons show their failures there too, and those must stay.
    if (!(live && wasLive)) alert.hidden = live;
    wasLive = live;
    if (ended() !== endedAtFirst) return reload(); // the test has changed its own state, and so the next step
  }
}

/** Loads parts that are slow to make, and again only after the stamp in `progress` has changed. `button` skips the wait. */
export async function follow(progress, parts, button) {
  const stamp = () => progress.querySelector("[data-stamp]").dataset.stamp;
  let [shown, due] = [null, 0];
  button.addEventListener("click", () => {
    [due, button.disabled] = [0, true];
  });
  for (; ; await pause(POLL_MS / 4)) {
    if (stamp() !== shown && !document.hidden && performance.now() >= due) {
      const [wanted, start] = [stamp(), performance.now()];
      let loaded = true;
      for (const part of parts) loaded &&= await load(part, part.dataset.slow);
      if (loaded) shown = wanted;
      due = performance.now() + Math.max(LEAST_REST_MS, REST_PER_WORK * (performance.now() - start));
      button.textContent = loaded ? "There is more: update now" : "The results did not load: try again";
      button.disabled = false;
    }
    button.hidden = stamp() === shown;
  }
}
