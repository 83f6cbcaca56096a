// Two ways to sound a clip. Both tell their button of its `position` (a share, or null), of being `heard`, and `fail`.

import { setup } from "./setup.js";

const FADE_SECONDS = 0.005; // out, then in: a crossfade would mix two systems
const LEAD_SECONDS = 0.03; // what is scheduled for "now" starts late, in the middle of its fade
const MAY_MISS_SHARE = 0.1; // browsers differ in where they say that playing began and ended
const MAY_MISS_SECONDS = 0.25;
const END_SECONDS = 0.1; // a switch in the last moment takes effect just after the end
const TICK_MS = 50;
let output = null;
let outputTrusted = false;
let switchedOn = null; // the sound that was started last

/** After a call or a lock, iOS may keep a context silent for good. One made within a click sounds. */
function renewOutput() {
  output?.close();
  const made = (output = new AudioContext());
  outputTrusted = true;
  made.addEventListener("statechange", () => made === output && made.state === "interrupted" && distrustOutput());
}

function distrustOutput() {
  outputTrusted = false;
  switchedOn?.stop();
}

document.addEventListener("visibilitychange", () => document.hidden && distrustOutput());

/** From its start, and heard once all of it has played: media keys and a lock screen can seek. */
export class WholeSound {
  constructor(button) {
    const audio = (this.audio = button.element.appendChild(new Audio()));
    for (const event of ["play", "pause", "timeupdate"]) {
      audio.addEventListener(event, () => button.position(audio.paused ? null : audio.currentTime / audio.duration));
    }
    audio.addEventListener("error", () => button.fail());
    audio.addEventListener("ended", () => this.#playedWhole && button.markHeard());
  }

  get playing() {
    return !this.audio.paused && !this.audio.ended;
  }

  get #playedWhole() {
    const { played, duration } = this.audio;
    let missed = duration;
    for (let at = 0; at < played.length; at++) missed -= played.end(at) - played.start(at);
    return missed <= Math.min(MAY_MISS_SECONDS, MAY_MISS_SHARE * duration);
  }

  take({ blobUrl }) {
    this.audio.src = blobUrl;
  }

  start() {
    this.audio.currentTime = 0;
    return this.audio.play();
  }

  stop() {
    this.audio.pause();
  }
}

/** Goes on from where another was stopped. */
export class SwitchedSound {
  #voice = null;
  #sounded = 0;

  constructor(button) {
    this.button = button;
    if (navigator.audioSession) navigator.audioSession.type = "playback"; // or an iPhone's silent switch mutes it
    if (!output) renewOutput();
  }

  get playing() {
    return this.#voice !== null;
  }

  async take({ blob }) {
    this.buffer = await output.decodeAudioData(await blob.arrayBuffer());
  }

  /** `place` is what `stop` gave. A clip that is well over by then, being shorter, starts anew. */
  start(place) {
    if (!outputTrusted || output.state === "interrupted") {
      renewOutput();
      place &&= { seconds: place.seconds }; // its moment was on the old one's clock
    }
    switchedOn = this;
    const resumed = output.resume();
    const { duration } = this.buffer;
    const from = place?.seconds < duration + END_SECONDS ? Math.min(place.seconds, duration - FADE_SECONDS) : 0;
    const at = Math.max(place?.at ?? 0, output.currentTime + LEAD_SECONDS);
    const [source, fader] = [new AudioBufferSourceNode(output, { buffer: this.buffer }), new GainNode(output, { gain: 0 })];
    fader.gain.setValueAtTime(0, at).linearRampToValueAtTime(1, at + FADE_SECONDS);
    source.connect(fader).connect(output.destination);
    source.start(at, from);
    const voice = (this.#voice = { source, fader, at, from, timer: setInterval(() => this.#tick(), TICK_MS) });
    source.onended = () => this.#voice === voice && this.stop();
    this.#tick();
    return resumed;
  }

  stop() {
    if (!this.#voice) return null;
    const { source, fader, at, from, timer } = this.#voice;
    const fade = Math.max(output.currentTime + LEAD_SECONDS, at + FADE_SECONDS);
    const silent = fade + FADE_SECONDS;
    fader.gain.setValueAtTime(1, fade).linearRampToValueAtTime(0, silent);
    source.stop(silent);
    this.#sounded += this.#tick();
    clearInterval(timer);
    this.#voice = null;
    this.button.position(null);
    return { seconds: from + silent - at, at: silent };
  }

  /** The seconds that this voice has sounded. */
  #tick() {
    const [{ at, from }, { duration }] = [this.#voice, this.buffer];
    const seconds = Math.min(Math.max(0, output.currentTime - at), duration - from);
    this.button.position((from + seconds) / duration);
    if (this.#sounded + seconds >= setup.switchedShare * duration) this.button.markHeard();
    return seconds;
  }
}
