// Uploads: the drop zone for folders and zips, the utterance table, and single clips in the grid.

import { attempt, press } from "./actions.js";
import { Refused, interpret } from "../api.js";
import { confirmRestart } from "./restart.js";
import { reload } from "./unsaved.js";
import { zip } from "./zip.js";

// The files beside the audio that the server reads.
const TABLE = /(^|\/)((utterances|texts|prompts)\.[^/]+|meta\.lst|wav\.scp)$/i;
const RESULT = "earmark:upload";

export const isZip = (files) => files.length === 1 && /\.zip$/i.test(files[0].path);

export function leftOut(paths, why) {
  const more = paths.length > 10 ? ` and ${paths.length - 10} more` : "";
  return paths.length ? ` Left out, ${why}: ${paths.slice(0, 10).join(", ")}${more}.` : "";
}

async function walk(entry) {
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) }];
  const [reader, found] = [entry.createReader(), []];
  // Each call gives the next hundred entries or so.
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const child of batch) found.push(...(await walk(child)));
  }
  return found;
}

/** Sends a file that changes the experiment's trials. Not by fetch, which cannot report an upload's progress. */
export async function send(method, url, file, name = file.name, onProgress = () => {}, anchors = []) {
  await confirmRestart();
  return new Promise((resolve, reject) => {
    const [request, form] = [new XMLHttpRequest(), new FormData()];
    form.append("file", file, name);
    for (const anchor of anchors) form.append("anchors", anchor);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = () => resolve(request);
    request.onerror = reject;
    request.open(method, url);
    request.send(form);
  }).then((request) => interpret(request.status, request.responseText || "null"));
}

/** Reloads the page. `showResult` then says what was found, in the part of the page that sent it. */
function reloadWith(holder, { added, ignored, notes }) {
  const lines = [added ? `Added ${added} clips.` : "", ...notes, leftOut(ignored, "not being audio").trim()];
  sessionStorage.setItem(`${RESULT}:${holder.id}`, lines.filter(Boolean).join("\n"));
  return reload();
}

function showResult(holder) {
  holder.querySelector("[role=status]").textContent = sessionStorage.getItem(`${RESULT}:${holder.id}`);
  sessionStorage.removeItem(`${RESULT}:${holder.id}`);
}

/** Opens the file chooser, and runs `action` on the file. A failure is shown near `button`. */
function pickFile(picker, button, action) {
  picker.onchange = () => {
    const [file] = picker.files;
    picker.value = "";
    if (file) press(button, () => action(file));
  };
  picker.click();
}

export function setUpTable(section) {
  const button = section.querySelector("[data-pick-table]");
  const upload = async (file) => reloadWith(section, await send("POST", section.dataset.url, file));
  button.addEventListener("click", () => pickFile(document.getElementById("pick-table"), button, upload));
  showResult(section);
}

/** A change reloads the page, so the grid remembers how far it was scrolled. */
export function setUpGrid(grid) {
  const key = `earmark:grid:${location.pathname}`;
  grid.scrollTo(...(JSON.parse(sessionStorage.getItem(key)) ?? [0, 0]));
  addEventListener("pagehide", () => sessionStorage.setItem(key, JSON.stringify([grid.scrollLeft, grid.scrollTop])));
  grid.addEventListener("click", ({ target }) => {
    if (!target.dataset.put) return;
    pickFile(document.getElementById("pick-clip"), target, async (file) => {
      await send("PUT", target.dataset.put, file);
      await reload();
    });
  });
}

/** Asks before a long upload, which the server would refuse without them. */
function chosenAnchors() {
  const boxes = [...document.querySelectorAll("#anchors input")];
  const chosen = boxes.filter((box) => box.checked).map((box) => box.value);
  if (boxes.length && !chosen.length) throw new Refused(409, "first choose the anchors above, and then add the system again");
  return chosen;
}

export function setUpDropZone(zone) {
  const { url, maxBytes, maxFiles, suffixes } = zone.dataset;
  const [progress, status] = [zone.querySelector("progress"), zone.querySelector("[role=status]")];
  const isAudio = (path) => suffixes.split(" ").some((suffix) => path.toLowerCase().endsWith(suffix));
  const report = (doing) => (share) => {
    progress.value = share;
    status.textContent = share < 1 ? doing : "Checking the audio…";
  };

  async function upload(found) {
    const anchors = chosenAnchors();
    const asItIs = isZip(found) || (found.length === 1 && !found[0].path.includes("/") && !isAudio(found[0].path));
    // Other files go by name only: the server lists them, and needs none of their bytes.
    const files = asItIs ? found : found.map(({ path, file }) => ({ path, file: isAudio(path) || TABLE.test(path) ? file : new Blob() }));
    const bytes = files.reduce((total, { file }) => total + file.size, 0);
    if (bytes > maxBytes) throw new Refused(413, `this is more than the limit of ${maxBytes / 2 ** 20} MB`);
    if (files.filter(({ path }) => isAudio(path)).length > maxFiles) {
      throw new Refused(413, `this is more than the limit of ${maxFiles} files`);
    }
    if (!asItIs && (bytes > 4e9 || files.length > 65535)) throw new Refused(413, "upload a folder this large as a zip");
    const packed = asItIs ? files[0].file : await zip(files, report("Reading the files…"));
    await reloadWith(zone, await send("POST", url, packed, asItIs ? files[0].path : "the upload", report("Uploading…"), anchors));
  }

  async function start(finding) {
    if (!progress.hidden) return;
    progress.hidden = false;
    await attempt(zone, async () => upload(await finding));
    progress.hidden = true;
    status.textContent = "";
  }

  showResult(zone);
  for (const button of zone.querySelectorAll("[data-pick]")) {
    const input = document.getElementById(button.dataset.pick);
    button.addEventListener("click", () => input.click());
    const take = () => {
      if (!input.files.length) return;
      start([...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
      input.value = "";
    };
    input.addEventListener("change", take);
    take(); // files may have been chosen before this script ran
  }
  // On the whole window: a near miss would make the browser leave the page for the file.
  addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? walk(entry) : [{ path: file.name, file }];
    });
    if (dropped.length) start(Promise.all(dropped).then((lists) => lists.flat()));
  });
}
