// The keys and the buttons do these things to the image on screen.

import { pick } from "../dialogs.js";
import { $, clamp } from "../dom.js";
import { hint } from "../notices.js";
import { hasShape, placed } from "./shapes.js";
import { changed, state } from "./state.js";

const NO_SELECTION = "Select a box first.";

export function select(item) {
  state.edit.selected = item?.id ?? null;
  state.focused = Boolean(item);
  if (item) state.view.reveal(item.box.xyxy);
  else state.view.fit();
}

/** Select what a question asks about: its first option, or else the box that now stands for it. */
export function selectAsked(question) {
  const { now, kept } = state.edit;
  const options = now.items.filter(({ id }) => id.startsWith(`${question}.`));
  const standIn = kept.find(({ object }) => object && object === options[0]?.object);
  select(options.find(isOpen) ?? standIn ?? options[0]);
}

function step(order, from, by, wanted = () => true) {
  const at = order.findIndex((item) => item.id === from);
  const cut = by > 0 ? at + 1 : Math.max(at, 0);
  const round = [...order.slice(cut), ...order.slice(0, cut)];
  select(by > 0 ? round.find(wanted) : round.findLast(wanted));
}

const isOpen = (item) => item.state === "open";

export const stepAny = (by) => step(state.edit.visible, state.edit.selected, by);

/**
 * Step through the undecided boxes. If there are none, step through the disputed ones, or else all.
 */
export function stepDisputed(by) {
  const { edit } = state;
  if (!edit.disputed.length) stepAny(by);
  else if (!state.focused && edit.selection?.state === "open") select(edit.selection);
  else step(edit.disputed, edit.place, by, edit.open.length ? isOpen : undefined);
}

/** Decide the selected box, and go on to the next if it was open. */
function decide(act) {
  const { edit } = state;
  const item = edit.selection;
  if (!item) return hint(NO_SELECTION);
  act(item);
  if (isOpen(item)) step(edit.disputed, item.id, 1, isOpen);
}

const keepInsteadOf = (others) => decide((item) => state.edit.keep(item, others(item)));

export const keep = (alone) => keepInsteadOf((item) => (alone ? state.edit.rivalsOf(item) : []));
export const drop = () => decide((item) => state.edit.drop([item]));
export const toggle = () =>
  state.edit.selection?.state === "in" ? drop() : keepInsteadOf((item) => state.edit.formsOf(item));

export function decideRest(kept) {
  if (!state.edit.open.length) return hint("No box is undecided.");
  if (kept) state.edit.keepOpen();
  else state.edit.drop(state.edit.open);
  select(null);
}

export function addBox() {
  const { view } = state;
  const [[x, y], half] = [view.middle.map(Math.round), Math.ceil(50 / view.scale)];
  state.sketch = view.box(x - half, y - half, x + half, y + half);
  return finishSketch();
}

/** Add the drawn box to the edit, once it has a label that the person chose. */
export async function finishSketch() {
  const { edit, sketch: xyxy } = state;
  if (!xyxy) return;
  const labels = Object.keys(state.project.labels);
  if (!labels.length) hint("The project has no label yet. Add one under [labels] in council.toml.");
  const label = state.label ?? (labels.length > 1 ? await askLabel(xyxy) : labels[0]);
  if (label) edit.add({ label, xyxy, source: "drawn" });
  Object.assign(state, { sketch: null, focused: false });
  changed();
}

/** List the labels, with the last one chosen first, and then those that are on this image. */
function labelChoices() {
  const here = new Set(state.edit?.now.items.map((item) => item.box.label));
  const rank = ({ value }) => 2 * (value === state.lastLabel) + here.has(value);
  return Object.entries(state.project.labels)
    .map(([value, note]) => ({ value, note }))
    .sort((a, b) => rank(b) - rank(a));
}

async function askLabel(xyxy) {
  const { x, y } = state.view.canvas.getBoundingClientRect();
  const beside = xyxy && state.view.toScreen(xyxy).map((value, i) => value + (i % 2 ? y : x));
  const label = await pick("Label", labelChoices(), { beside });
  state.lastLabel = label ?? state.lastLabel;
  return label;
}

export async function relabel() {
  const { edit } = state;
  if (!edit.selection) return hint(NO_SELECTION);
  const label = await askLabel(edit.selection.box.xyxy);
  if (label !== null) edit.alter({ ...edit.selection.box, label });
  changed();
}

/** Give every new box one label, or go back to asking. */
export async function pinLabel() {
  state.label = state.label === null ? await askLabel() : null;
  changed();
}

/** Move the selected box to these corners. A mask moves by whole pixels. */
export function place(xyxy, gesture) {
  const { box } = state.edit.selection;
  if (xyxy) state.edit.alter(placed(box, box.mask ? xyxy.map(Math.round) : xyxy), gesture);
}

/** Move or resize the selected box if it is kept, and otherwise pan. */
export function nudge(dx, dy, { shiftKey, altKey }) {
  const { edit, view } = state;
  if (edit.selection?.state !== "in") return view.pan(-dx * 80, -dy * 80);
  const by = altKey ? 1 : Math.max(Math.round(8 / view.scale), 1);
  const { box } = edit.selection;
  const [x1, y1, x2, y2] = box.xyxy;
  if (!shiftKey) place(view.moved(box.xyxy, dx * by, dy * by), "move");
  else if (hasShape(box)) hint("An outline can be moved, but not resized.");
  else place(view.box(x1, y1, Math.max(x2 + dx * by, x1), Math.max(y2 + dy * by, y1)), "resize");
}

export function zoom(factor) {
  const box = state.edit.selection?.box.xyxy;
  const [x1, y1, x2, y2] = box ? state.view.toScreen(box) : [];
  state.view.zoom(factor, ...(box ? [(x1 + x2) / 2, (y1 + y2) / 2] : []));
}

export function nextRating() {
  const scales = Object.keys(state.edit.task.scales);
  const scale = scales[scales.indexOf(state.rating?.scale) + 1];
  state.rating = scale === undefined ? null : { scale, typed: "" };
  $("#ratings")?.scrollIntoView({ block: "nearest" });
}

/** Handle a key while a rating is being set, and say whether the key was for the rating. */
export function typeRating(key) {
  const { edit, rating } = state;
  const [low, high] = edit.task.scales[rating.scale];
  const by = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[key];
  if (by) {
    const now = edit.now.ratings[rating.scale] ?? low - by;
    edit.rate(rating.scale, clamp(now + by, low, high));
  } else if (/^\d$/.test(key)) {
    const value = Number((rating.typed += key));
    const [fits, last] = [low <= value && value <= high, value * 10 > high || value === 0];
    if (fits) edit.rate(rating.scale, value);
    if (last && fits) nextRating();
    else if (last) rating.typed = "";
  } else if (key === "Backspace") edit.rate(rating.scale, null);
  else if (key === "R") nextRating();
  else {
    state.rating = null;
    return key === "Escape";
  }
  return true;
}
