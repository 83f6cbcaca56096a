// A clip is fetched whole, so that it never stalls and a slow network cannot colour a rating.
// One is fetched at a time, so that the first is ready soonest, and it gives way to the page's other calls.

import { interpret } from "../api.js";

const STALLED_MS = 30000; // without a single byte
const GIVE_WAY_MS = 200; // a call that is quicker was not held back
const downloads = new Map(); // by URL
let queue = [];
let running = null;
let slowCalls = 0;

class Download {
  onProgress = () => {};
  #chunks = [];
  #received = 0;
  #size = null;

  constructor(url) {
    this.url = url;
  }

  get share() {
    return this.#size ? this.#received / this.#size : 0;
  }

  /** The promise of {blob, blobUrl}. After a failure it goes on from where it was. */
  want() {
    if (!this.result) {
      this.result = new Promise((resolve, reject) => Object.assign(this, { resolve, reject }));
      this.result.catch(() => {}); // nobody waits for what is loaded ahead
      queue.push(this);
    }
    return this.result;
  }

  /** Until it is whole, fails, or is paused. */
  async run() {
    const before = this.#received;
    this.paused = false;
    this.request = new AbortController();
    try {
      if (this.share < 1) await this.#fetchRest();
      const blob = new Blob(this.#chunks, { type: this.type });
      this.#chunks = [];
      this.resolve({ blob, blobUrl: URL.createObjectURL(blob) });
    } catch (error) {
      if (this.paused || this.#received > before) return;
      this.result = null;
      this.reject(error);
    } finally {
      clearTimeout(this.watchdog);
    }
    queue = queue.filter((other) => other !== this);
  }

  pause() {
    this.paused = true;
    this.request.abort();
  }

  async #fetchRest() {
    this.#expectBytes();
    const headers = this.#received ? { range: `bytes=${this.#received}-` } : {};
    const response = await fetch(this.url, { headers, signal: this.request.signal });
    this.type = response.headers.get("content-type");
    if (!response.ok) interpret(response.status, await response.text());
    if (!this.type?.startsWith("audio/")) throw new Error("a login page, or the like, came in place of the clip");
    if (response.status !== 206) {
      [this.#chunks, this.#received] = [[], 0];
      this.#size = response.headers.has("content-encoding") ? null : Number(response.headers.get("content-length"));
    }
    const reader = response.body.getReader();
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      this.#chunks.push(read.value);
      this.#received += read.value.length;
      this.#expectBytes();
      this.onProgress(this.share);
    }
    if (this.#received < this.#size) throw new Error("the clip was cut short");
  }

  #expectBytes() {
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => this.request.abort(), STALLED_MS);
  }
}

async function advance() {
  const next = slowCalls ? null : queue[0];
  if (running && running !== next) running.pause();
  if (running || !next) return;
  running = next;
  await next.run();
  running = null;
  advance();
}

function downloadOf(url) {
  if (!downloads.has(url)) downloads.set(url, new Download(url));
  return downloads.get(url);
}

/** `onProgress` is told the share that has arrived. */
export function load(url, onProgress) {
  const download = Object.assign(downloadOf(url), { onProgress });
  onProgress(download.share);
  queueMicrotask(advance);
  return download.want();
}

/** Puts it before all others. */
export function hurry(url) {
  queue.sort((a, b) => Number(b.url === url) - Number(a.url === url));
  advance();
}

export function unload(url) {
  downloads.get(url)?.result?.then(({ blobUrl }) => URL.revokeObjectURL(blobUrl), () => {});
  downloads.delete(url);
  queue = queue.filter((download) => download.url !== url);
}

/** Loads these in their order, and frees everything else. */
export function keepLoaded(urls) {
  for (const url of [...downloads.keys()]) if (!urls.includes(url)) unload(url);
  for (const url of urls) downloadOf(url).want();
  queue.sort((a, b) => urls.indexOf(a.url) - urls.indexOf(b.url));
  advance();
}

/** The result of a call that is under way. If it is slow in coming, it gets the line to itself. */
export async function beforeAudio(reply) {
  let slow = false;
  const timer = setTimeout(() => {
    slow = true;
    slowCalls += 1;
    advance();
  }, GIVE_WAY_MS);
  try {
    return await reply;
  } finally {
    clearTimeout(timer);
    if (slow) slowCalls -= 1;
    advance();
  }
}
