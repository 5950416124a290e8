// A click selects, a drag draws, moves or resizes, and the wheel zooms.
// On a touch screen, two fingers zoom and pan.

import { hint } from "../notices.js";
import { finishSketch, place, toggle } from "./actions.js";
import { hasShape, ringsOf } from "./shapes.js";
import { changed, redraw, state } from "./state.js";

const REACH = 7;
// A click may slip this many screen pixels, and a drawn box has at least these sides on screen.
const SLIP = 8;
const [SHORT_SIDE, LONG_SIDE] = [4, 12];
const CURSORS = {
  "1,1": "nwse",
  "-1,-1": "nwse",
  "1,-1": "nesw",
  "-1,1": "nesw",
  "1,0": "ew",
  "-1,0": "ew",
};

export function followPointer(canvas) {
  let drag = null;
  const fingers = new Map();
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onwheel = (event) => {
    event.preventDefault();
    const notches = event.deltaY / (event.deltaMode ? 3 : 100);
    state.view?.zoom(1.25 ** -notches, event.offsetX, event.offsetY);
    redraw();
  };
  canvas.onpointerdown = (event) => {
    if (!state.edit) return;
    canvas.setPointerCapture(event.pointerId);
    const at = [event.offsetX, event.offsetY];
    if (event.isPrimary) fingers.clear();
    fingers.set(event.pointerId, at);
    if (fingers.size > 1) return void ([drag, state.sketch] = [null, null]);
    const pans = event.button !== 0 || event.shiftKey;
    const { edit, view } = state;
    drag = {
      edit,
      at,
      pans,
      from: view.toPicture(...at),
      grip: grip(...at),
      xyxy: edit.selection?.box.xyxy,
    };
  };
  canvas.onpointermove = (event) => {
    const at = [event.offsetX, event.offsetY];
    if (fingers.size === 2) return pinch(fingers, event.pointerId, at);
    if (fingers.has(event.pointerId)) fingers.set(event.pointerId, at);
    if (drag?.edit !== state.edit) drag = null;
    if (!drag) return (canvas.style.cursor = cursor(grip(...at)));
    drag.moved ||= Math.hypot(at[0] - drag.at[0], at[1] - drag.at[1]) > SLIP;
    if (drag.moved) continueDrag(drag, at);
  };
  canvas.onpointerup = (event) => {
    fingers.delete(event.pointerId);
    if (drag?.edit === state.edit && !drag.moved && !drag.pans) {
      state.edit.selected = itemAt(event.offsetX, event.offsetY)?.id ?? null;
      state.focused = false;
      changed();
    }
    if (drag?.edit === state.edit && state.sketch && isSliver(state.sketch)) {
      hint("That was too small to be a box. Zoom in to draw a small one.");
      state.sketch = null;
      redraw();
    }
    if (drag?.edit === state.edit) finishSketch();
    drag = null;
  };
  canvas.onpointercancel = () => {
    fingers.clear();
    [drag, state.sketch] = [null, null];
    redraw();
  };
  canvas.ondblclick = () => state.edit?.selection && (toggle(), changed());
}

function isSliver(xyxy) {
  const [x1, y1, x2, y2] = state.view.toScreen(xyxy);
  return Math.min(x2 - x1, y2 - y1) < SHORT_SIDE || Math.max(x2 - x1, y2 - y1) < LONG_SIDE;
}

/** One of two fingers has moved to `at`. The picture follows both. */
function pinch(fingers, id, at) {
  const [before, [, still]] = [fingers.get(id), [...fingers].find(([other]) => other !== id)];
  const apart = ([x, y]) => Math.max(Math.hypot(x - still[0], y - still[1]), 1);
  fingers.set(id, at);
  state.view?.zoom(apart(at) / apart(before), (at[0] + still[0]) / 2, (at[1] + still[1]) / 2);
  state.view?.pan((at[0] - before[0]) / 2, (at[1] - before[1]) / 2);
  redraw();
}

function continueDrag(drag, at) {
  const { edit, view } = state;
  if (drag.pans) {
    view.pan(at[0] - drag.at[0], at[1] - drag.at[1]);
    drag.at = at;
    return redraw();
  }
  const to = view.toPicture(...at);
  if (!drag.grip) state.sketch = view.box(...drag.from, ...to);
  else if (edit.selection) place(gripped(drag, to[0] - drag.from[0], to[1] - drag.from[1]), drag);
  state.focused = false;
  changed();
}

function gripped({ grip: [across, down], xyxy }, dx, dy) {
  if (!across && !down) return state.view.moved(xyxy, dx, dy);
  const pulled = [across < 0 && dx, down < 0 && dy, across > 0 && dx, down > 0 && dy];
  return state.view.box(...xyxy.map((value, i) => value + pulled[i]));
}

/**
 * Return which edges of the selected box are under the pointer, as -1, 0 or 1 for each axis. Return
 * null if the pointer is off the box.
 */
function grip(x, y) {
  const item = state.edit?.selection;
  if (!item || state.bare) return null;
  const [x1, y1, x2, y2] = state.view.toScreen(item.box.xyxy);
  if (x < x1 - REACH || x > x2 + REACH || y < y1 - REACH || y > y2 + REACH) return null;
  const edge = (at, low, high) => {
    const reach = Math.min(REACH, (high - low) / 4);
    return at < low + reach ? -1 : at > high - reach ? 1 : 0;
  };
  const edges = [edge(x, x1, x2), edge(y, y1, y2)];
  // The next box often begins inside the last, so only its corners hold until it is clicked.
  if (item.id === state.edit.justDrawn) return edges.every(Boolean) ? edges : null;
  if (hasShape(item.box)) return item.state === "in" ? [0, 0] : null;
  return item.state === "in" || edges.some(Boolean) ? edges : null;
}

const cursor = (edges) =>
  !edges ? "" : edges.some(Boolean) ? `${CURSORS[edges] ?? "ns"}-resize` : "move";

/** Return the box whose edge is under the pointer, or else the smallest around it. */
function itemAt(x, y) {
  const { edit, view } = state;
  const pen = view.canvas.getContext("2d");
  pen.save();
  pen.resetTransform();
  pen.setLineDash([]);
  const touches = (path, reach) =>
    Object.assign(pen, { lineWidth: 2 * reach }).isPointInStroke(path, x, y);
  const ranked = edit.visible.flatMap((item) => {
    const path = view.path(ringsOf(item.box, edit.task.masks));
    const [x1, y1, x2, y2] = view.toScreen(item.box.xyxy);
    const distance = [2, 4, REACH].find((reach) => touches(path, reach));
    if (!distance && !pen.isPointInPath(path, x, y, "evenodd")) return [];
    return { item, rank: distance ?? REACH + (x2 - x1) * (y2 - y1) };
  });
  pen.restore();
  return ranked.sort((a, b) => a.rank - b.rank)[0]?.item;
}
