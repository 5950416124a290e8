// These tables define each key once, for the keyboard, the buttons and the help.

import { sayDoubled } from "../clicks.js";
import { pick, showHelp } from "../dialogs.js";
import { $, clamp } from "../dom.js";
import { commandIn, onPress } from "../keyboard.js";
import { hint, trouble } from "../notices.js";
import { boundsOf } from "./crops.js";
import * as flow from "./flow.js";
import { answerTo, markTile, swapKeepAndDrop } from "./marks.js";
import { showLabel } from "./screen.js";
import * as sheet from "./sheet.js";
import { choose, state } from "./state.js";
import { undo } from "./undo.js";
import { isAboutUse } from "./usable.js";

const ZOOM = 1.6;
const CLOSEST = 1.1;
const DOUBLED_MS = 300;

const question = () => state.screen.questions[0];
const toggleBoxes = () => document.body.classList.toggle("bare");

const keep = (option) => flow.answer([{ question: question(), option, label: state.screen.label }]);

function keepOption(key) {
  const { length } = question().options;
  if (key === "Y" && length > 1) return hint(`Choose one by its number, 1 to ${length}.`);
  const number = key === "Y" ? 1 : Number(key);
  return number <= length && keep(number);
}

async function relabel() {
  const { screen } = state;
  const labels = Object.entries(state.project.labels).map(([value, note]) => ({ value, note }));
  const label = await pick("Keep it under which label?", labels);
  if (label === null || screen !== state.screen) return;
  screen.label = label;
  if (question().options.length === 1) return keep(1);
  flow.draw();
  hint("Now choose the outline.");
}

function zoomOut(steps) {
  const [{ context }, { width, height }] = [state.screen, question()];
  const [x1, y1, x2, y2] = boundsOf(question());
  const whole = Math.max(width, height) / Math.max(x2 - x1, y2 - y1, 1);
  state.screen.context = clamp(context * ZOOM ** steps, CLOSEST, Math.max(whole, CLOSEST));
  flow.draw();
}

const openSheet = () => flow.restart({ sheets: true }, flow.sheetGroupOf(question()));

async function filterByLabel({ detail }) {
  if (detail > 1) return;
  const choices = Object.entries(state.progress.labels).map(([value, note]) => ({ value, note }));
  const label = state.label ? "" : await pick("Ask only about which label?", choices);
  if (label === null) return;
  flow.restart({ label });
  showLabel();
}

function mark(key) {
  const { screen } = state;
  const [tile, at, last] = [sheet.questionAt(screen, key), performance.now(), screen.lastMark];
  if (!tile) return;
  // The key that opened this sheet may be doubled too.
  if (at - (last?.tile === tile ? last.at : screen.since) < DOUBLED_MS)
    return hint("That came too soon, so it was taken as a doubled key.");
  screen.lastMark = { tile, at };
  markTile(screen, tile);
  flow.draw();
}

function answerSheet() {
  const { screen } = state;
  const isUnsure = (tile) => answerTo(screen, tile) === "unsure";
  const decisions = screen.questions
    .filter((tile) => !isUnsure(tile))
    .map((tile) => ({ question: tile, option: answerTo(screen, tile) === "keep" ? 1 : 0 }));
  return flow.answer(decisions, screen.questions.filter(isUnsure));
}

function swapRest() {
  swapKeepAndDrop(state.screen);
  flow.draw();
}

function resizeTiles(key) {
  const tileSize = state.tileSize + (key === "-" ? -1 : 1);
  choose({ tileSize: clamp(tileSize, 0, sheet.SMALLEST_TILES.length - 1) });
  return flow.reflow();
}

function askAgain() {
  const label = state.skipped.length ? state.label : "";
  state.skipped = [];
  return flow.restart({ label });
}

const ZOOM_KEYS = { keys: ["+", "=", "-"], shown: ["+", "−"], repeats: true };

const SINGLE = [
  { keys: ["Y"], does: "keep it", run: keepOption },
  {
    keys: /^[1-9]\d*$/,
    shown: ["1", "…", "9"],
    does: "keep that one of the rivals",
    run: keepOption,
  },
  { keys: ["X", "N"], does: "drop it, or all the rivals", run: () => keep(0) },
  { keys: ["L"], does: "keep it under another label", run: relabel },
  { keys: ["S", "ArrowRight"], shown: ["S"], does: "skip it for now", run: flow.skip },
  { keys: ["E"], does: "add or move a box, in the editor", run: flow.openInEditor },
  { keys: ["G"], does: "a sheet of many such questions", run: openSheet },
  {
    ...ZOOM_KEYS,
    does: "closer, wider (or the wheel)",
    run: (key) => zoomOut(key === "-" ? 1 : -1),
  },
  { keys: ["H", "Space"], shown: ["H"], does: "hide or show the boxes", run: toggleBoxes },
];

const SHEET = [
  {
    keys: [...sheet.KEYS.join("")],
    shown: ["1", "Q", "A", "…"],
    does: "mark that tile as an exception (or click it); once more, to be asked about it alone",
    run: mark,
  },
  { keys: ["Enter"], does: "answer all that is on the sheet", run: answerSheet },
  { keys: ["0"], does: "swap keep and drop, on every tile", run: swapRest },
  { keys: ["ArrowRight"], shown: ["→"], does: "skip the sheet for now", run: flow.skip },
  {
    keys: ["Escape"],
    shown: ["Esc"],
    does: "one question at a time",
    run: () => flow.restart({ sheets: false }),
  },
  { ...ZOOM_KEYS, does: "larger, smaller tiles", run: resizeTiles },
  { keys: ["Space"], does: "hide or show the boxes", run: toggleBoxes },
];

const WHOLE_PICTURE = [
  { keys: ["Y", "E"], run: flow.openInEditor },
  { keys: ["!"], run: flow.callUnusable },
  { keys: ["X", "N"], run: () => hint("Press ! if the whole picture is unusable.") },
  { keys: ["S", "ArrowRight"], run: flow.skip },
];

const ALWAYS = [
  {
    keys: ["Z", "Backspace"],
    shown: ["Z"],
    does: "undo a mark, a skip, an answer or a sheet",
    run: undo,
  },
  { keys: ["?"], does: "this help", run: help },
];

const NOTHING_TO_ASK = [
  { keys: ["R"], run: askAgain },
  { keys: ["A"], run: () => flow.restart({ heldToo: true }) },
];

function help() {
  return showHelp({ "A question": SINGLE, "A sheet": SHEET, Both: ALWAYS });
}

function commandFor(key) {
  const offered = ({ keys }) => $(`#empty:not([hidden]) [data-press="${keys[0]}"]`);
  if (!state.screen) return commandIn([...ALWAYS, ...NOTHING_TO_ASK.filter(offered)], key);
  const here = state.screen.sheet ? SHEET : isAboutUse(question()) ? WHOLE_PICTURE : SINGLE;
  return commandIn([...ALWAYS, ...here], key);
}

function press(name, { repeat, clicked, altKey }) {
  const key = name.replace("⇧", "");
  const command = !altKey && commandFor(key);
  if (command && (command.repeats || !repeat)) Promise.resolve(command.run(key)).catch(trouble);
  else if (clicked) sayDoubled();
  return Boolean(command);
}

export function followKeys() {
  onPress(press);
  $("#label").onclick = filterByLabel;
  $("#stage").onwheel = ({ deltaY }) => {
    if (state.screen && !state.screen.sheet) zoomOut(deltaY / 200);
  };
}
