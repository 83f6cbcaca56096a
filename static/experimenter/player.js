// The buttons that play a clip. One plays at a time, and its button shows that.

import { attempt } from "./actions.js";
import { Refused } from "../api.js";

const player = new Audio();
let playing = null;

function mark(button) {
  playing?.setAttribute("aria-pressed", "false");
  playing = button;
  playing?.setAttribute("aria-pressed", "true");
}

async function play(button) {
  player.src = button.dataset.hear;
  try {
    await player.play();
  } catch (error) {
    if (error.name === "AbortError") return; // it was stopped, or another clip took its place
    mark(null);
    throw new Refused(0, "This clip could not be loaded. Reload the page, and try again.");
  }
}

export function playOrStop(button) {
  player.pause();
  mark(button === playing ? null : button);
  if (playing) attempt(button, () => play(button));
}

// Also at a clip's end, and for a headset's button. The event comes late: another clip may be playing by then.
player.addEventListener("pause", () => player.paused && mark(null));
