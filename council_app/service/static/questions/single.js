// A single question fills the screen with its object in context, and each rival beside it.

import { $, counted, el, fill, kbd, keyButton } from "../dom.js";
import { isLarge, pieceOf } from "../pictures.js";
import { boundsOf, crop, cutOut, regionOf } from "./crops.js";
import {
  bestColumns,
  definitions,
  detectorTally,
  GAP,
  isPhone,
  layOut,
  showActions,
} from "./screen.js";
import { nearbyOf, settledIn, state } from "./state.js";

const CONTEXT = { alone: 2.6, rivals: 1.6 };
const ON_A_PHONE = { alone: 1.7, rivals: 1.25 };
const MOST_BUTTONS = 5; // If there are more options, their pictures are the buttons.
const LEAST_SHOWN = 120; // Even a tiny object is shown among this many of the picture's pixels.
const CAPTION = 32; // This is a caption's height, as in questions.css.
const SLACK = 0.12;
const WHOLE = [240, 180];
const OVERVIEW = 640; // A copy this many pixels wide lies beneath a large picture's crops.
const MARGIN = 0.1; // A crop fetched ahead has this margin, in case the stage changes shape.
const BLURRED = 0.7; // A crop with less than this share of the pixels that it needs is fetched again.

const prepared = new WeakMap();
let stage = null; // The stage had this size when it last showed a single question.

const labelsOf = (boxes) => [...new Set(boxes.map((box) => box.label))];

/** Resolve to the question's screen, with the `pieces` of its picture that it shows. */
export async function prepare(question) {
  const [x1, y1, x2, y2] = boundsOf(question);
  const usual = (isPhone() ? ON_A_PHONE : CONTEXT)[
    question.options.length > 1 ? "rivals" : "alone"
  ];
  const least = isPhone() ? LEAST_SHOWN / 2 : LEAST_SHOWN;
  const context = Math.max(usual, least / Math.max(x2 - x1, y2 - y1, 1));
  const screen = { questions: [question], context };
  if (!prepared.has(question)) prepared.set(question, await firstPieces(screen));
  return { ...screen, pieces: prepared.get(question) };
}

/** Call this when a question leaves the screen, since the history would keep its bitmaps alive. */
export const release = (question) => prepared.delete(question);

async function firstPieces(screen) {
  const [question] = screen.questions;
  const close = isLarge(question) ? [await closePiece(screen)] : [];
  return [await pieceOf(question, [0, 0, question.width, question.height], OVERVIEW), ...close];
}

function closePiece(screen) {
  const { region, across } = layoutOf(screen);
  const [[x, y, width, height], grown] = [region, 1 + 2 * MARGIN];
  const wanted = [x - MARGIN * width, y - MARGIN * height, width * grown, height * grown];
  return pieceOf(screen.questions[0], wanted, across * devicePixelRatio * grown);
}

function isSharp(screen) {
  const [question] = screen.questions;
  const { region, across } = layoutOf(screen);
  const { bitmap, region: has } = screen.pieces.at(-1);
  const covers = (n, side) =>
    has[n] <= Math.max(region[n], 0) &&
    has[n] + has[n + 2] >= Math.min(region[n] + region[n + 2], side);
  const needed = Math.min((across * devicePixelRatio) / region[2], 1);
  const sharp = bitmap.width / has[2] >= BLURRED * needed;
  return sharp && covers(0, question.width) && covers(1, question.height);
}

/** After a zoom or a resize, fetch a crop that suits. Resolve to whether to draw again. */
export async function sharpen(screen) {
  const wanted = JSON.stringify(layoutOf(screen));
  if (screen.fetching || screen.fetched === wanted || isSharp(screen)) return false;
  Object.assign(screen, { fetching: true, fetched: wanted });
  try {
    screen.pieces = [screen.pieces[0], await closePiece(screen)];
  } finally {
    screen.fetching = false;
  }
  return true;
}

function title({ kind, options, repeats }) {
  const label = el("b", {}, labelsOf(options.flat()).join(" or "));
  if (repeats) return ["Is this one ", label, ", or two?"];
  if (kind === "difficult") return ["Is this ", label, " difficult?"];
  if (kind === "object" || kind === "label") return ["Is this ", label, "?"];
  if (kind === "flag") return ["Is this one ", label, ", or a crowd?"];
  if (kind === "split") return ["Is this one ", label, ", or several?"];
  return ["Which outline of ", label, " is right?"];
}

/** Say why it is asked, where the picture does not show that. */
function noteOn({ from_detector, options, repeats, second_look }) {
  if (second_look) {
    const { reviewer, kept, of_review } = second_look;
    const did = kept.length ? "decided this" : of_review ? "left this out" : "dropped this";
    return `A second look: ${reviewer ?? "a reviewer"} ${did}, and raters who came later disagree.`;
  }
  if (repeats) return "The blue box is settled, and stays. Is the yellow one on another object?";
  if (from_detector && !options.flat().some((box) => box.machine))
    return "A person drew this box, and the detector saw nothing here.";
  return null;
}

/** Return the words under the option at `place`, counted from 0. */
function caption(question, place, relabelled) {
  const boxes = panelsOf(question)[place];
  if (question.repeats && !place) return "One: the settled box alone";
  return [
    relabelled ?? labelsOf(boxes).join(" and "),
    boxes.length > 1 && `, as ${boxes.length} objects`,
    question.kind === "difficult" && (boxes[0].difficult ? ", difficult" : ", not difficult"),
    question.second_look?.option === place + 1 && " · as it stands",
    boxes.some((box) => box.crowd) && " (a crowd)",
    boxes.some((box) => box.machine) && el("i", {}, " · says the detector"),
  ];
}

/** A question about the whole picture has no option, and one bare panel. */
const panelsOf = ({ options }) => (options.length ? options : [[]]);

/**
 * Return the grid of the options' panels, and the `region` of the picture that each of them shows.
 */
function layoutOf({ questions: [question], context }) {
  const options = panelsOf(question);
  const { clientWidth, clientHeight } = stage ?? $("main");
  const [x1, y1, x2, y2] = boundsOf(question);
  const columns = bestColumns(options.length, (x2 - x1) / (y2 - y1), clientWidth, clientHeight);
  const rows = Math.ceil(options.length / columns);
  const across = Math.max((clientWidth + GAP) / columns - GAP, 1);
  const down = Math.max((clientHeight + GAP) / rows - GAP, 1);
  const captioned = options.length > 1 || options[0].some((box) => box.crowd || box.machine);
  const aspect = across / Math.max(down - (captioned ? CAPTION : 0), 1);
  const region = regionOf(question, aspect, context, SLACK);
  return { columns, rows, across, down, captioned, region };
}

export function showOptions(screen) {
  const { clientWidth, clientHeight } = $("#stage");
  stage = { clientWidth, clientHeight };
  const [{ questions, pieces, label }, layout] = [screen, layoutOf(screen)];
  const [[question], { across, captioned, region }] = [questions, layout];
  const options = panelsOf(question);
  const panel = (boxes, n) => {
    const shown = crop(
      cutOut(pieces, region, across),
      boxes,
      nearbyOf(question),
      settledIn(question),
    );
    const words = caption(question, n, label);
    return options.length === 1
      ? el("div.option", {}, shown, captioned && el("span.caption", {}, words))
      : keyButton(".option", `${n + 1}`, shown, el("span.caption", {}, kbd(n + 1), words));
  };
  layOut(layout, options.map(panel));
}

function showSide({ questions: [question], pieces }) {
  const boxes = question.options.flat();
  const nearby = nearbyOf(question);
  const region = regionOf(question, WHOLE[0] / WHOLE[1], Infinity);
  const legend = (role, text) => el(`p.legend.${role}`, {}, text);
  const awaiting = state.project.has_judges && state.progress?.before_judges;
  fill(
    $("#side"),
    el("div.whole", {}, crop(cutOut(pieces, region, WHOLE[0]), boxes)),
    el("p", { id: "image" }, question.key),
    el(
      "div.buttons",
      {},
      keyButton("", "+", "Closer", kbd("+")),
      keyButton("", "-", "Wider", kbd("−")),
      keyButton(
        "",
        "H",
        el("span", {}, "Hide", el("span.roomy", {}, " or show the boxes")),
        kbd("H"),
      ),
      keyButton("", "E", el("span", {}, "Add or move", el("span.roomy", {}, " a box")), kbd("E")),
    ),
    el(
      "div.legends",
      {},
      boxes.some((box) => !box.machine) && legend("asked", "In question"),
      boxes.some((box) => box.machine) && legend("machine", "Proposed by a detector"),
      (question.repeats || nearby.some(({ open }) => !open)) && legend("settled", "Settled"),
      nearby.some(({ open }) => open) && legend("open", "Another question"),
    ),
    el("p", { id: "tally" }, detectorTally()),
    awaiting > 0 &&
      el(
        "p.quiet",
        {},
        `The judges have not seen ${counted(awaiting, "question")}. `,
        "You can answer without them.",
      ),
  );
}

export function show(screen) {
  const [question] = screen.questions;
  const { options } = question;
  const [rivals, note] = [options.length > 1, noteOn(question)];
  const nameOf = (n) => (!question.repeats ? "Keep" : n ? "Two" : "One");
  fill(
    $("#prompt"),
    el("h1", {}, title(question)),
    note && el("p.note", {}, note),
    definitions(labelsOf(options.flat())),
  );
  showSide(screen);
  showActions(
    [
      !rivals && keyButton(".answer.primary", "Y", "Keep", kbd("Y")),
      rivals &&
        options.length <= MOST_BUTTONS &&
        options.map((_, n) => keyButton(".primary", `${n + 1}`, nameOf(n), kbd(n + 1))),
      !question.repeats &&
        keyButton(".answer.drop", "X", rivals ? "None of these" : "Drop", kbd("X")),
      Object.keys(state.project.labels).length > 1 && keyButton("", "L", "Another label", kbd("L")),
    ],
    [keyButton("", "S", "Skip", kbd("S")), keyButton("", "G", "Sheet", kbd("G"))],
  );
  showOptions(screen);
}
