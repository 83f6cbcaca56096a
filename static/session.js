// Where a listener's pages come from and their answers go: the server, or nowhere in a preview.

import { API, Refused, call } from "./api.js";
import { say } from "./setup.js";

const LONGEST_WAIT_MS = 5000;
const banner = document.getElementById("network");
const failing = new Set();

function showNetwork(busy) {
  if (!failing.size) return banner.replaceChildren();
  const notice = Object.assign(document.createElement("p"), { className: "notice bad" });
  notice.textContent = busy
    ? say("Many people are starting just now. Keep this page open: it is trying again.")
    : say("No connection to the server. Keep this page open: it is trying again.");
  if (!banner.firstChild) banner.append(notice);
}

/** Tries until the server answers. */
async function insist(attempt) {
  try {
    for (let wait = 500; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
      try {
        return await attempt();
      } catch (error) {
        if (error instanceof Refused) throw error;
        failing.add(attempt);
        showNetwork(error.status === 429);
        await new Promise((resume) => setTimeout(resume, wait));
      }
    }
  } finally {
    failing.delete(attempt);
    showNetwork();
  }
}

/** With storage blocked the test still runs; it only cannot resume. */
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export class LiveSession {
  constructor(code, participant) {
    this.code = code;
    this.key = `earmark:${code}:${participant ?? ""}`;
    this.token = stored((storage) => storage.getItem(this.key));
  }

  get started() {
    return Boolean(this.token);
  }

  async start() {
    this.token = stored((storage) => storage.getItem(this.key)); // another tab may have begun
    this.token ??= (await insist(() => call("POST", `${API}/listen/${this.code}${location.search}`))).token;
    stored((storage) => storage.setItem(this.key, this.token));
  }

  forget() {
    this.token = null;
    stored((storage) => storage.removeItem(this.key));
  }

  page() {
    return insist(() => call("GET", `${API}/listeners/${this.token}/page`));
  }

  save(trialId, answer) {
    return insist(() => call("PUT", `${API}/listeners/${this.token}/ratings/${trialId}`, answer));
  }
}

export class PreviewSession {
  started = false;

  constructor(experimentId) {
    this.url = `${API}/experiments/${experimentId}/preview`;
  }

  async start() {
    this.pages = await insist(() => call("GET", this.url));
  }

  forget() {}

  async page() {
    return this.pages.shift();
  }

  async save() {}
}
