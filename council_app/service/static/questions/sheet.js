// A sheet shows many questions of one label. Its tiles lie as their keys do on the keyboard.

import { $, clamp, el, fill, kbd, keyButton } from "../dom.js";
import { cropOf, isLarge, pieceOf } from "../pictures.js";
import { crop, cutOut, regionOf } from "./crops.js";
import { answerTo, opposite, restOf } from "./marks.js";
import {
  bestColumns,
  definitions,
  detectorTally,
  GAP,
  isPhone,
  layOut,
  showActions,
} from "./screen.js";
import { nearbyOf, state } from "./state.js";

export const KEYS = ["123456789", "QWERTYUIO", "ASDFGHJKL", "XCVBNM,./"]; // Z is for undo.
export const SMALLEST_TILES = [130, 175, 260];
const LARGEST_TILE = 420;
const CONTEXT = 1.5;
// The title and the actions take this much room, across and down, as in questions.css.
const BARS = { desk: [20, 102], upright: [8, 140], sideways: [150, 34] };
const FETCHED_SIDES = [256, 512, 1024]; // They are few, so that a crop fetched ahead fits.
const LOADERS = 3;
const MARKS = { keep: "Keep", drop: "Drop", unsure: "Ask alone" };

const cutOuts = new WeakMap();

/** Return the grid of as many tiles as fit without scrolling, none smaller than the chosen size. */
export function grid() {
  const fitting = (room, most) =>
    clamp(Math.floor((room + GAP) / (SMALLEST_TILES[state.tileSize] + GAP)), 1, most);
  const bars = BARS[!isPhone() ? "desk" : innerWidth > innerHeight ? "sideways" : "upright"];
  const [across, down] = [$("main").clientWidth - bars[0], $("main").clientHeight - bars[1]];
  const [columns, rows] = [fitting(across, KEYS[0].length), fitting(down, KEYS.length)];
  return { columns, size: columns * rows, across, down };
}

/** Choose the columns and the side of a tile. A sheet that is not full has larger tiles. */
function layoutFor(count) {
  const { columns: most, across, down } = grid();
  const best = bestColumns(count, 1, across, down, most);
  const columns = Math.max(best, Math.ceil(count / KEYS.length));
  const side = Math.min(across / columns, down / Math.ceil(count / columns), LARGEST_TILE);
  return { columns, side };
}

const tileRegion = (question) => regionOf(question, 1, CONTEXT);

const pixelsFor = (side) =>
  FETCHED_SIDES.find((pixels) => pixels >= side * devicePixelRatio) ?? FETCHED_SIDES.at(-1);

/** Fetch the crop that a large picture's tile needs on a full sheet. */
export const fetchTile = (question) =>
  isLarge(question) &&
  cropOf(question, tileRegion(question), pixelsFor(layoutFor(grid().size).side));

/** Cut out the tiles, a few pictures at a time. Resolve to `{question, error}` for each failure. */
export async function cutTiles(questions) {
  if (!questions.length) return [];
  const { side } = layoutFor(questions.length);
  const waiting = questions.filter((question) => cutOuts.get(question)?.side !== side);
  const failures = [];
  const work = async () => {
    for (let question; (question = waiting.shift());) {
      try {
        const region = tileRegion(question);
        const piece = await pieceOf(question, region, pixelsFor(side));
        cutOuts.set(question, { side, ...cutOut([piece], region, side) });
      } catch (error) {
        failures.push({ question, error });
      }
    }
  };
  await Promise.all(Array.from({ length: LOADERS }, work));
  return failures;
}

export const screenOf = (questions) => ({
  questions,
  sheet: true,
  columns: layoutFor(questions.length).columns,
});

const keyAt = ({ columns }, n) => KEYS[Math.floor(n / columns)][n % columns];

export const questionAt = (screen, key) =>
  screen.questions.find((_, n) => keyAt(screen, n) === key);

/** Say whether two boxes could be one object. Any other open neighbour is clutter on a tile. */
function mayRepeat({ xyxy: a }, { xyxy: b }) {
  const area = ([x1, y1, x2, y2]) => Math.max(x2 - x1, 0) * Math.max(y2 - y1, 0);
  const shared = a.map((side, n) => (n < 2 ? Math.max : Math.min)(side, b[n]));
  return area(shared) >= Math.min(area(a), area(b)) / 2;
}

function tile(screen, question, n) {
  const [key, answer, [boxes]] = [keyAt(screen, n), answerTo(screen, question), question.options];
  const button = keyButton(
    ".tile",
    key,
    crop(
      cutOuts.get(question),
      boxes,
      nearbyOf(question).filter(({ box, open }) => !open || mayRepeat(box, boxes[0])),
    ),
    (answer !== "keep" || restOf(screen) !== "keep") &&
      el(`span.mark.${answer}`, {}, el("b", {}, MARKS[answer])),
    kbd(key),
    question.from_detector && el("i", {}, boxes[0].machine ? "detector" : "detector saw none"),
  );
  return Object.assign(button, { title: question.key, ariaLabel: `${key}: ${MARKS[answer]}` });
}

export function show(screen) {
  const [{ questions, columns }, rest] = [screen, restOf(screen)];
  const [{ label, lean }] = questions;
  const count = (answer) =>
    questions.filter((question) => answerTo(screen, question) === answer).length;
  const verb = rest === "keep" ? "Mark what is not " : "Mark what is truly ";
  const title = el("h1", {}, lean === rest && `Likely ${lean}s. `, verb, el("b", {}, label));
  fill($("#prompt"), title, definitions([label]), el("p", { id: "tally" }, detectorTally()));
  fill($("#side"));
  const other = opposite(rest);
  const summary = [`${MARKS[rest]} ${count(rest)}`, count(other) && `${other} ${count(other)}`];
  const submit = `.answer.${rest === "keep" ? "primary" : "drop"}`;
  showActions(
    [
      keyButton(submit, "Enter", summary.filter(Boolean).join(", "), kbd("Enter")),
      keyButton("", "0", el("span", {}, "Swap", el("span.roomy", {}, " keep and drop")), kbd("0")),
    ],
    [
      keyButton("", "+", "Larger", kbd("+")),
      keyButton("", "-", "Smaller", kbd("−")),
      keyButton("", "Space", "Boxes", kbd("Space")),
      keyButton("", "ArrowRight", "Skip", kbd("→")),
      keyButton("", "Escape", "One by one", kbd("Esc")),
    ],
  );
  const rows = Math.ceil(questions.length / columns);
  const { clientWidth, clientHeight } = $("#stage");
  const side =
    Math.min((clientWidth + GAP) / columns, (clientHeight + GAP) / rows, LARGEST_TILE) - GAP;
  const tiles = questions.map((question, n) => tile(screen, question, n));
  layOut({ columns, rows, across: side, down: side }, tiles);
}
