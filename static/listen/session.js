// Where a listener's pages come from and their answers go: the server, or nowhere in a preview.

import { API, Refused, call } from "../api.js";
import { beforeAudio } from "./loading.js";
import { Notes, keep, recall } from "./notes.js";
import { say } from "./setup.js";

const LONGEST_WAIT_MS = 5000;
const banner = document.getElementById("network");
// What sticks to the top of the screen must stay below the banner.
new ResizeObserver(() => document.body.style.setProperty("--banner", `${banner.offsetHeight}px`)).observe(banner);
const failing = new Set();

export const offline = () => failing.size > 0;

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
        return await beforeAudio(attempt());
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

function randomKey() {
  return Array.from(crypto.getRandomValues(new Uint32Array(5)), (word) => word.toString(16).padStart(8, "0")).join("");
}

export class LiveSession {
  #setAside = null; // the token of whoever was here before
  #serverAhead = 0; // of this page's own clock, in milliseconds
  #sequence = 0;
  #linked; // the participant id in the link

  constructor(code, participant) {
    this.code = code;
    this.#linked = participant;
    this.lastKey = `earmark:${code}`;
    this.#findRun();
  }

  /** A link that has lost its participant id goes on with this browser's run. */
  #findRun() {
    this.participant = this.#linked ?? (recall(`${this.lastKey}:`) ? null : recall(this.lastKey));
    this.key = `${this.lastKey}:${this.participant ?? ""}`;
    this.joinKey = `joining:${this.key}`;
    this.notes = new Notes(`notes:${this.key}`);
    const token = recall(this.key);
    this.token = token === this.#setAside ? null : token;
    if (this.token) keep(this.lastKey, this.participant);
  }

  get started() {
    return Boolean(this.token);
  }

  /** They asked to join, and no reply has come. */
  get joining() {
    return recall(this.joinKey) !== null;
  }

  async start() {
    this.#findRun(); // another tab may have begun
    if (this.token) return;
    // The same for every attempt, also after a reload, so that a lost reply makes no second listener.
    const headers = { "idempotency-key": recall(this.joinKey) ?? randomKey() };
    keep(this.joinKey, headers["idempotency-key"]);
    const url = `${API}/listen/${this.code}${location.search}`;
    try {
      this.token = (await insist(() => call("POST", url, undefined, { headers }))).token;
    } finally {
      keep(this.joinKey, null);
    }
    this.notes.replace({});
    keep(this.key, this.token);
    keep(this.lastKey, this.participant);
  }

  /** Until the next person has begun, a reload brings the run back. */
  setAside() {
    [this.#setAside, this.token] = [this.token, null];
  }

  forget() {
    this.token = null;
    this.notes.replace({});
    keep(this.key, null);
    if (recall(this.lastKey) === this.participant) keep(this.lastKey, null);
  }

  async page() {
    const page = await insist(() => call("GET", `${API}/listeners/${this.token}/page?left=${this.notes.get("left") ?? 0}`));
    this.#serverAhead = page.sequence - performance.now();
    return page;
  }

  /** Rejects if the run cannot go on. */
  async check() {
    await this.page();
  }

  leave(page) {
    this.notes.replace({ left: page.number });
  }

  /** The server's time, which puts answers in order across reloads and devices. */
  nextSequence() {
    this.#sequence = Math.max(this.#sequence + 1, Math.floor(this.#serverAhead + performance.now()));
    return this.#sequence;
  }

  /** Each attempt sends what is `latest()` by then. */
  save(trialId, latest) {
    const url = this.#ratingUrl(trialId);
    return insist(() => call("PUT", url, latest()));
  }

  /** One attempt, as the page goes away. If it fails, the notes have the answer for the next visit. */
  saveInParting(trialId, answer) {
    call("PUT", this.#ratingUrl(trialId), answer, { keepalive: true }).catch(() => {});
  }

  #ratingUrl(trialId) {
    return `${API}/listeners/${this.token}/ratings/${trialId}`;
  }
}

export class PreviewSession {
  started = false;
  notes = new Notes();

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

  async check() {}

  leave() {
    this.notes.replace({});
  }

  nextSequence() {}

  async save(trialId, latest) {
    latest();
  }

  saveInParting() {}
}
