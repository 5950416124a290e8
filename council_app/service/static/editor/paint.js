// This draws the picture and its boxes. Colour is never the only cue: dashes and tags say the same.

import { visiting } from "./routes.js";
import { hasShape, ringsOf } from "./shapes.js";
import { ratersByName } from "./wording.js";

// This is Okabe and Ito's palette, which people with any common colour blindness can tell apart.
const RATERS = ["#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#0072b2"];
const MORE_RATERS = ["#b39dff", "#a8d96c", "#ff9d9d"];
const OWN = "#f0e442";
const SETTLED = "#ffffff";
const SEVERAL = "#7ee0c3";
const DASHES = { in: [], open: [8, 5], out: [2, 4] };
const CROWDED = 16;
const MOST_TAGS = 300;
const TAG = 18;
const SMALL = 64;

/**
 * Choose a colour by the rater's place among the image's names, so that no two on it look alike.
 */
export function raterColour(task, number) {
  const colours = [...RATERS, ...MORE_RATERS];
  return colours[ratersByName(task).findIndex((rater) => rater.number === number) % colours.length];
}

/** Say whether an item is gold, or was settled before the reviewer came. */
export const isSettled = (item) =>
  (item.settled_by && item.state !== "open") || !(item.own || item.offered || item.raters.length);

/**
 * On a visit from the questions, who drew a box would tell a spot check from the other questions.
 */
const isAnonymous = (item) =>
  visiting && item.offered && !item.settled_by && item.raters.length > 0;

export function colourOf(task, item) {
  if (item.own) return OWN;
  if (isAnonymous(item)) return SEVERAL;
  if (isSettled(item)) return SETTLED;
  return item.raters.length === 1 ? raterColour(task, item.raters[0]) : SEVERAL;
}

/** Say who drew a box in a few letters: the number in a rater's name, or how many raters. */
export function markOf(task, item) {
  if (item.own || isSettled(item)) return "";
  if (isAnonymous(item)) return "?";
  if (item.raters.length > 1) return `×${item.raters.length}`;
  if (!item.raters.length) return item.box.source === "machine" ? "model" : "gold";
  return task.raters[item.raters[0] - 1].name.replace(/^(rater|unnamed)-/, "");
}

export function paint(canvas, { picture, view, edit, sketch, focused, bare }) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
    Math.round(side * devicePixelRatio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.reset();
  if (!view) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const frame = [view.x, view.y, view.width * view.scale, view.height * view.scale];
  pen.imageSmoothingEnabled = view.scale < 6;
  pen.imageSmoothingQuality = view.scale < 1 ? "medium" : "low";
  pen.fillStyle = "#262b33";
  if (picture) pen.drawImage(picture, ...frame);
  else pen.fillRect(...frame);
  if (!edit) return;
  if (!bare) paintItems(pen, view, edit, focused && frame);
  pen.globalAlpha = 1;
  if (sketch) stroke(pen, view.path(ringsOf({ xyxy: sketch })), OWN, 2.5, []);
}

function paintItems(pen, view, edit, dimmed) {
  const { task, selection: selected } = edit;
  if (dimmed && selected) spotlight(pen, dimmed, view.toScreen(selected.box.xyxy));
  const inFocus = (item) => item === selected || selected?.rivals.includes(item.id);
  const weight = (item) =>
    item === selected ? 3 : item.state === "out" ? 0 : isSettled(item) ? 1 : 2;
  const items = edit.visible.sort((a, b) => weight(a) - weight(b));
  const opacity = (item) =>
    edit.now.unusable ? 0.25 : item.state === "out" && !inFocus(item) ? 0.6 : 1;
  for (const item of items) {
    pen.globalAlpha = opacity(item);
    const path = view.path(ringsOf(item.box, task.masks));
    const width = [1.25, 1.75, 2.5, 3.5][weight(item)] * (hasShape(item.box) ? 0.7 : 1);
    stroke(pen, path, colourOf(task, item), width, DASHES[item.state], item.state === "out");
  }
  if (selected && !hasShape(selected.box)) handles(pen, view.toScreen(selected.box.xyxy));

  const crowded = items.filter((item) => item.state !== "out").length > CROWDED;
  const byLabel = [...Map.groupBy(items, (item) => item.box.label)];
  const [usual] = byLabel.sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
  const small = ([x1, y1, x2, y2]) => Math.min(x2 - x1, y2 - y1) < SMALL;
  const taken = items.map((item) => view.toScreen(item.box.xyxy)).filter(small);
  for (const item of items.reverse().slice(0, MOST_TAGS)) {
    // In a crowd, the commonest label goes without saying.
    const unsaid = crowded && item.box.label === usual;
    if (!inFocus(item) && (item.state === "out" || unsaid)) continue;
    pen.globalAlpha = opacity(item);
    const text = [markOf(task, item), item.box.label].filter(Boolean).join(" · ");
    tag(pen, view.toScreen(item.box.xyxy), text, colourOf(task, item), taken);
  }
}

function spotlight(pen, frame, [x1, y1, x2, y2]) {
  pen.fillStyle = "#00000048";
  pen.beginPath();
  pen.rect(...frame);
  pen.rect(x1, y1, x2 - x1, y2 - y1);
  pen.fill("evenodd");
}

/** Stroke a path over a black line, so that it shows on pale pictures as well as on dark ones. */
function stroke(pen, path, colour, width, dashes, faint = false) {
  pen.setLineDash(faint ? dashes : []);
  Object.assign(pen, {
    strokeStyle: "black",
    lineWidth: width + (faint ? 1.5 : 3),
    lineJoin: "round",
  });
  pen.stroke(path);
  pen.setLineDash(dashes);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.stroke(path);
}

function handles(pen, [x1, y1, x2, y2]) {
  pen.setLineDash([]);
  Object.assign(pen, { fillStyle: "white", strokeStyle: "black", lineWidth: 1 });
  for (const x of [x1, x2]) {
    for (const y of [y1, y2]) {
      pen.fillRect(x - 4, y - 4, 8, 8);
      pen.strokeRect(x - 4, y - 4, 8, 8);
    }
  }
}

/** Draw a tag outside the box, at the first corner where it hides no other tag and no small box. */
function tag(pen, [x1, y1, x2, y2], text, colour, taken) {
  pen.font = "600 12px system-ui, sans-serif";
  const width = Math.min(pen.measureText(text).width, 240) + 10;
  const spots = [x1 - 1, x2 - width + 1].flatMap((x) => [
    [x, y1 - TAG - 4],
    [x, y2 + 4],
  ]);
  const { clientWidth, clientHeight } = pen.canvas;
  if (x2 < 0 || y2 < 0 || x1 > clientWidth || y1 > clientHeight) return;
  const shown = spots.filter(
    ([x, y]) => x >= 0 && y >= 0 && x + width <= clientWidth && y + TAG <= clientHeight,
  );
  const free = ([x, y]) =>
    !taken.some(
      ([left, top, right, bottom]) => x < right && left < x + width && y < bottom && top < y + TAG,
    );
  const [x, y] = shown.find(free) ?? shown[0] ?? [Math.max(x1, 0) + 4, Math.max(y1, 0) + 4];
  taken.push([x, y, x + width, y + TAG]);
  pen.fillStyle = colour === SETTLED ? "#000000b0" : colour;
  pen.beginPath();
  pen.roundRect(x, y, width, TAG, 3);
  pen.fill();
  pen.fillStyle = colour === SETTLED ? "white" : "black";
  pen.fillText(text, x + 5, y + 13, 240);
}
