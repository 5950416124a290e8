// The second half of a double click must not act on whatever the first half uncovered.

import { hint } from "./notices.js";

const DOUBLED_MS = 300; // A slower click is meant, even if the browser counts it into a double one.
const LONGEST_GAP_MS = 500;
const NEAR = 8;
const VANISHING = "dialog, .notice, #empty";

let last = { at: -Infinity, doubled: false, cover: null };

/** Say whether the click under way came too soon after the one before to be meant. */
export const isDoubled = () => last.doubled;

export const sayDoubled = () => hint("A double click counts once.");

function fellThrough(event) {
  if (!last.cover || last.target.checkVisibility()) return false;
  if (event.type !== "pointerdown") return event.detail > 1;
  // Only mouse events count their clicks.
  const near = Math.hypot(event.clientX - last.x, event.clientY - last.y) < NEAR;
  return near && performance.now() - last.at < LONGEST_GAP_MS;
}

function watch(event) {
  if (fellThrough(event)) return event.stopImmediatePropagation();
  if (event.type !== "mousedown") return;
  const [{ target, detail, clientX: x, clientY: y }, at] = [event, performance.now()];
  const doubled = detail > 1 && at - last.at < DOUBLED_MS;
  last = { target, x, y, at, doubled, cover: target.closest(VANISHING) };
}

for (const type of ["pointerdown", "mousedown", "click", "dblclick"]) {
  addEventListener(type, watch, { capture: true });
}
