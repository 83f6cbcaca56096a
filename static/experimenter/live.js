// A part of a page that keeps itself up to date.

const POLL_MS = 2000;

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

export async function watch(section) {
  const alert = section.previousElementSibling;
  for (let wasLive = true; ; ) {
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    if (document.hidden) continue;
    const response = await fetch(section.dataset.url).catch(() => null);
    const html = response?.ok && !response.redirected ? await response.text().catch(() => null) : null;
    const live = html !== null;
    if (live) update(section, Object.assign(document.createElement("template"), { innerHTML: html }).content);
    else alert.textContent = "These figures are not up to date: the server does not answer, or you were signed out.";
    // The section's buttons show their failures there too, and those must stay.
    if (!(live && wasLive)) alert.hidden = live;
    wasLive = live;
  }
}
