// The drop zone: a folder, several system folders, or a zip.

import { Refused, interpret } from "./api.js";
import { zip } from "./zip.js";

const PROMPT_FILE = /(^|\/)(texts|prompts)\.[^/]+$/i;

const REMARK = "earmark:upload";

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

/** fetch cannot report an upload's progress. */
function send(url, file, name, onProgress) {
  return new Promise((resolve, reject) => {
    const [request, form] = [new XMLHttpRequest(), new FormData()];
    form.append("file", file, name);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = () => resolve(request);
    request.onerror = reject;
    request.open("POST", url);
    request.send(form);
  }).then((request) => interpret(request.status, request.responseText));
}

export function setUpUpload(zone, attempt) {
  const { url, maxBytes, maxFiles, suffixes } = zone.dataset;
  const [progress, status] = [zone.querySelector("progress"), zone.querySelector("[role=status]")];
  const isAudio = (path) => suffixes.split(" ").some((suffix) => path.toLowerCase().endsWith(suffix));
  const report = (doing) => (share) => {
    progress.value = share;
    status.textContent = share < 1 ? doing : "Checking the audio…";
  };

  async function upload(found) {
    const zipped = isZip(found);
    // Other files go by name only: the server lists them, and needs none of their bytes.
    const files = zipped ? found : found.map(({ path, file }) => ({ path, file: isAudio(path) || PROMPT_FILE.test(path) ? file : new Blob() }));
    const bytes = files.reduce((total, { file }) => total + file.size, 0);
    if (bytes > maxBytes) throw new Refused(413, `this is more than the limit of ${maxBytes / 2 ** 20} MB`);
    if (files.filter(({ path }) => isAudio(path)).length > maxFiles) {
      throw new Refused(413, `this is more than the limit of ${maxFiles} files`);
    }
    if (!zipped && (bytes > 4e9 || files.length > 65535)) throw new Refused(413, "upload a folder this large as a zip");
    const packed = zipped ? files[0].file : await zip(files, report("Reading the files…"));
    const { added, ignored } = await send(url, packed, zipped ? files[0].path : "the upload", report("Uploading…"));
    sessionStorage.setItem(REMARK, `Added ${added} clips.${leftOut(ignored, "not being audio")}`);
    location.reload();
  }

  async function start(finding) {
    if (!progress.hidden) return;
    progress.hidden = false;
    if (!(await attempt(zone, async () => upload(await finding)))) {
      progress.hidden = true;
      status.textContent = "";
    }
  }

  status.textContent = sessionStorage.getItem(REMARK);
  sessionStorage.removeItem(REMARK);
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
