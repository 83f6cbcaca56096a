// The arrow keys go from button to button. They pass sliders and fields by, where they would change the answer.

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

export function moveFocus(event, screen) {
  const { key, target } = event;
  if (!(key in STEPS) || event.altKey || event.ctrlKey || event.metaKey || target.matches("input, textarea")) return;
  const sideways = key === "ArrowLeft" || key === "ArrowRight";
  if (!sideways && !target.matches("button")) return; // up and down scroll a long text
  const step = sideways && document.dir === "rtl" ? -STEPS[key] : STEPS[key];
  const buttons = [...screen.querySelectorAll("button:enabled")];
  const next = buttons[buttons.indexOf(target) + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
}
