// Two ways to sound a clip. Both tell their button of its `position` (a share, or null), of being `heard`, and `fail`.

import { setup } from "./setup.js";

const FADE_SECONDS = 0.005; // out, then in: a crossfade would mix two systems
const LEAD_SECONDS = 0.03; // what is scheduled for "now" starts late, in the middle of its fade
const SHORTEST_REST_SECONDS = 0.1;
const TICK_MS = 50;
let output = null;

/** From its start, and heard at its end. */
export class WholeSound {
  constructor(button) {
    const audio = (this.audio = button.element.appendChild(new Audio()));
    for (const event of ["play", "pause", "timeupdate"]) {
      audio.addEventListener(event, () => button.position(audio.paused ? null : audio.currentTime / audio.duration));
    }
    audio.addEventListener("error", () => button.fail());
    audio.addEventListener("ended", () => button.markHeard());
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
    output ??= new AudioContext();
  }

  async take({ blob }) {
    this.buffer = await output.decodeAudioData(await blob.arrayBuffer());
  }

  /** `place` is what `stop` gave. A clip that is over by then starts anew. */
  start(place) {
    const resumed = output.resume();
    const { duration } = this.buffer;
    const from = place?.seconds < duration - SHORTEST_REST_SECONDS ? place.seconds : 0;
    const at = Math.max(place?.at ?? 0, output.currentTime + LEAD_SECONDS);
    const [source, fader] = [new AudioBufferSourceNode(output, { buffer: this.buffer }), new GainNode(output, { gain: 0 })];
    fader.gain.setValueAtTime(0, at).linearRampToValueAtTime(1, at + FADE_SECONDS);
    source.connect(fader).connect(output.destination);
    source.start(at, from);
    const voice = (this.#voice = { source, fader, at, from, timer: setInterval(() => this.#tick(), TICK_MS) });
    source.onended = () => {
      if (this.#voice !== voice) return;
      this.stop();
      if (from && !this.button.heard) this.start(); // it came in too late to be judged
    };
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
    const seconds = from + silent - at;
    return seconds < this.buffer.duration ? { seconds, at: silent } : null;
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
