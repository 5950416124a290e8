// A mark says how a tile will be answered. A tile keeps it until it is answered, on whichever
// sheet it comes to lie, and through a reload.

import { nameOf, state } from "./state.js";

const stored = JSON.parse(sessionStorage.getItem("marks")) ?? { tiles: [], steps: [] };

/**
 * Each tile of a sheet that was touched has `{answer, rest}`: its own answer, and its sheet's
 * default.
 */
const tiles = new Map(stored.tiles);
state.history.push(...stored.steps);

// The pixels or the boxes of another version are not those that were marked.
const tileName = (question) => `${question.version} ${nameOf(question)}`;

function remember() {
  const steps = state.history.slice(state.history.findLastIndex((step) => !step.before) + 1);
  sessionStorage.setItem("marks", JSON.stringify({ tiles: [...tiles], steps }));
}

export const opposite = (answer) => ({ keep: "drop", drop: "keep" })[answer] ?? answer;

/** Return the sheet's default, which answers each tile that is no exception. */
export const restOf = ({ questions }) =>
  questions.map((question) => tiles.get(tileName(question))).find(Boolean)?.rest ??
  questions[0].lean ??
  "keep";

/** Return "keep", "drop" or "unsure". */
export const answerTo = (screen, question) =>
  tiles.get(tileName(question))?.answer ?? restOf(screen);

const marksOn = (screen, answerOf, rest) =>
  screen.questions.map((question) => [tileName(question), { answer: answerOf(question), rest }]);

export const marksOf = (screen) =>
  marksOn(screen, (question) => answerTo(screen, question), restOf(screen));

/** Return the marks of a sheet that was given these answers, in its order. */
export function marksFor(questions, answers) {
  const kept = answers.filter((answer) => answer === "keep").length;
  const rest = 2 * kept >= answers.length ? "keep" : "drop";
  return marksOn({ questions }, (question) => answers[questions.indexOf(question)], rest);
}

/** Store `marks`, which pair a tile's name with its mark, or with null to remove it. */
export function setMarks(marks) {
  for (const [name, mark] of marks) mark ? tiles.set(name, mark) : tiles.delete(name);
  remember();
}

function change(marks) {
  state.history.push({ before: marks.map(([name]) => [name, tiles.get(name) ?? null]) });
  setMarks(marks);
}

/** A tile goes from the rest's answer to the opposite, to being asked alone, and back. */
export function markTile(screen, tile) {
  const [rest, now] = [restOf(screen), answerTo(screen, tile)];
  const next = now === "unsure" ? rest : now === rest ? opposite(now) : "unsure";
  change(marksOn(screen, (other) => (other === tile ? next : answerTo(screen, other)), rest));
}

/** Swap the answer of every tile, so that the exceptions stay exceptions. */
export function swapKeepAndDrop(screen) {
  change(marksOn(screen, (tile) => opposite(answerTo(screen, tile)), opposite(restOf(screen))));
}

/**
 * Call this on leaving a screen. Its marks can no longer be undone, and those of the `answered` go.
 */
export function leaveMarks(answered = []) {
  state.history = state.history.filter((step) => !step.before);
  setMarks(answered.map((question) => [tileName(question), null]));
}
