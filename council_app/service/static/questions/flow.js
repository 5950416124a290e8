// This moves from one screen to the next. It fetches ahead, so that the reviewer never waits.

import { call, inTurn } from "../api.js";
import { $, kbd, keyButton } from "../dom.js";
import { hint, notice, sentence, trouble } from "../notices.js";
import { flush, put, unsentWork } from "../outbox.js";
import { isLarge } from "../pictures.js";
import { lookAgain, nextTurn } from "../turns.js";
import { leaveMarks, marksOf, setMarks } from "./marks.js";
import { ending, showMessage, showProgress, showStatus } from "./screen.js";
import * as sheet from "./sheet.js";
import * as single from "./single.js";
import { among, choose, nameOf, referenceTo, settledIn, state, unsentAnswers } from "./state.js";
import * as usable from "./usable.js";

const AHEAD = 3;
const REMEMBERED = 30; // Z remembers this many steps. The service can undo further back.
const SLOW_MS = 300;
// Nobody has judged a screen so soon after answering the one before: the key was doubled.
const TOO_SOON_MS = { single: 250, sheet: 600 };
const LONGEST_SECONDS = 300; // A longer time on one screen was a break.

const inHand = () => [...(state.screen?.questions ?? []), ...state.first, ...state.ahead];

const fitsOnSheet = (first) => (other) =>
  other.options.length === 1 && other.label === first.label && other.lean === first.lean;

export const groupOf = ({ label, lean }) => ({ label, lean });

export const keysInUse = () => [...new Set(inHand().map(({ key }) => key))];

const singleQuery = () => ({
  label: state.label || null,
  with_picture: true,
  held_too: state.heldToo,
});

const sheetQuery = (group) => ({ ...singleQuery(), sheet: true, ...group });

/**
 * Return the group that G opens from this question, or null to have the service take the largest.
 */
export const sheetGroupOf = (question) =>
  question.options.length === 1 ? groupOf(question) : null;

/** Top up `state.ahead`. Sheets keep to one group for as long as it lasts. */
function fetchAhead() {
  return inTurn(async () => {
    const { ahead, sheets, group } = state;
    const count = Math.max((sheets ? sheet.grid().size : AHEAD) - ahead.length, 0);
    const known = () => [...inHand(), ...state.skipped, ...unsentAnswers()];
    const body = { skip: known().map(referenceTo), keep: keysInUse() };
    const query = { ...(sheets ? sheetQuery(group) : singleQuery()), count };
    const handed = await call("POST", "questions/next", query, body);
    if (ahead !== state.ahead) return; // The reviewer has since chosen otherwise.
    const names = new Set(known().map(nameOf));
    // The service moves on to another lean when this one runs out, and a sheet has only one.
    const fits = sheets && ahead.length ? fitsOnSheet(ahead[0]) : () => true;
    ahead.push(...handed.filter((question) => !names.has(nameOf(question)) && fits(question)));
    if (sheets && ahead.length) choose({ group: groupOf(ahead[0]) });
  });
}

async function preload() {
  const [shown] = state.screen.questions;
  if (usable.isAboutUse(shown)) return;
  await fetchAhead();
  if (state.sheets) return sheet.cutTiles(state.ahead.slice(0, sheet.grid().size));
  for (const question of state.ahead.slice(0, AHEAD)) await single.prepare(question);
  if (isLarge(shown) && shown === state.screen?.questions[0]) await preloadSheet(shown);
}

/** A sheet of large photos takes seconds to cut, so the one that G would open is cut beforehand. */
async function preloadSheet(shown) {
  const query = { ...sheetQuery(sheetGroupOf(shown)), count: sheet.grid().size, hold: false };
  const body = { skip: [...state.skipped, ...unsentAnswers()].map(referenceTo) };
  for (const question of await call("POST", "questions/next", query, body)) {
    if (shown !== state.screen?.questions[0]) return; // The next question's own crops go first.
    await sheet.fetchTile(question);
  }
}

/** Take questions out of every list that waits. */
function take(questions) {
  const isTaken = among(questions);
  for (const list of [state.first, state.ahead, state.skipped]) {
    list.splice(0, list.length, ...list.filter((question) => !isTaken(question)));
  }
}

/** Put what is on screen back at the front of the list that it came from. */
function putBack() {
  const { screen, sheets, first, ahead } = state;
  if (!screen || usable.isAboutUse(screen.questions[0])) return;
  (sheets && !screen.sheet ? first : ahead).unshift(...screen.questions);
}

function passOver({ question, error }) {
  if (error.offline) throw error;
  notice("picture", sentence(`Skipped a question of ${question.key}: ${error.message}`));
  take([question]);
  state.skipped.push(question);
}

/** Resolve to the next screen, with its pictures ready, or to null if there is nothing to ask. */
async function nextScreen(isCurrent, most) {
  while (isCurrent()) {
    if (!state.first.length && !state.ahead.length) await fetchAhead();
    if (state.sheets && !state.first.length && state.ahead.length) {
      const questions = state.ahead.slice(0, Math.min(sheet.grid().size, most));
      const failures = await sheet.cutTiles(questions);
      if (!failures.length) return sheet.screenOf(questions);
      failures.forEach(passOver);
    } else if (state.first.length || state.ahead.length) {
      const question = state.first[0] ?? state.ahead[0];
      const screen = await single.prepare(question).catch((error) => passOver({ question, error }));
      if (screen) return screen;
    } else if (!isCurrent()) break;
    else if (!state.sheets) {
      const conflict = await usable.nextConflict();
      if (!conflict || !isCurrent()) break;
      state.first.push(conflict);
    } else if (state.group) choose({ group: null });
    else {
      choose({ sheets: false });
      hint("No more questions fit on a sheet.");
    }
  }
  return null;
}

export function draw() {
  if (!state.screen) return;
  $("#empty").hidden = true;
  document.body.classList.toggle("sheet", Boolean(state.screen.sheet));
  const whole = usable.isAboutUse(state.screen.questions[0]);
  (state.screen.sheet ? sheet : whole ? usable : single).show(state.screen);
  if (!state.screen.sheet)
    single.sharpen(state.screen).then(
      (more) => more && draw(),
      () => {},
    );
}

function present(screen, answered) {
  const wait = screen.sheet ? TOO_SOON_MS.sheet : answered ? TOO_SOON_MS.single : 0;
  const [before, now] = [state.history.at(-1)?.questions?.[0], screen.questions[0]];
  if (answered && screen.sheet && before?.label !== now.label) hint(`Another label: ${now.label}`);
  nextTurn();
  take(screen.questions);
  state.screen = { ...screen, since: performance.now(), wait };
  document.body.classList.remove("bare");
  draw();
  preload().catch(() => {}); // It is tried again, and reported, when it is needed.
}

/** Show whatever comes next. If there is nothing, look again every few seconds. */
export async function advance({ answered = false, most = Infinity } = {}) {
  const isCurrent = nextTurn();
  state.screen = null;
  setTimeout(() => isCurrent() && $("#empty").hidden && showMessage("Loading…"), SLOW_MS);
  const undo = state.history.length > 0 && keyButton("", "Z", "Undo", kbd("Z"));
  try {
    const screen = await nextScreen(isCurrent, most);
    if (!isCurrent()) return;
    if (screen) return present(screen, answered);
    await flush();
    const message = unsentWork().length ? waiting() : await ending();
    if (isCurrent()) showMessage(...message, undo);
  } catch (error) {
    if (isCurrent()) showMessage(...waiting(!error.offline && `${sentence(error.message)} `), undo);
  }
  lookAgain(isCurrent, advance);
}

const waiting = (why) => [
  "Waiting for the service",
  [why, unsentAnswers().length > 0 && "Your answers are kept, and will be sent."],
];

/** Start afresh under other choices. Nothing that was in hand is answered. */
export function restart(choices, group = null) {
  choose({ ...choices, group });
  Object.assign(state, { first: [], ahead: [], status: "" });
  leaveMarks();
  hint("");
  return advance();
}

/**
 * Leave what is on screen alone, and go on with single questions as the service now orders them.
 */
export function continueWithSingles() {
  choose({ sheets: false, group: null });
  state.ahead = [];
}

/** Lay out the sheet again, for another size of window or tile. */
export function reflow() {
  if (!state.screen?.sheet) return draw();
  putBack();
  return advance();
}

/** Leave the screen, as a step that Z can take back. Its hint goes with it. */
function leave(step, answered) {
  const { screen } = state;
  const marks = screen.sheet && marksOf(screen);
  leaveMarks(answered);
  single.release(screen.questions[0]);
  state.history.push({ questions: screen.questions, marks, ...step });
  if (state.history.length > REMEMBERED) state.history.shift();
  hint("");
}

export function skip() {
  state.skipped.push(...state.screen.questions);
  leave();
  showStatus("Skipped.");
  return advance();
}

export function send(route, items, seconds) {
  put({ route: `questions/${route}`, items, seconds });
  flush();
}

/**
 * Return the seconds that the reviewer took over this screen, or null if nobody could be so quick.
 */
function secondsTaken() {
  const elapsed = performance.now() - state.screen.since;
  if (elapsed >= state.screen.wait) return Math.min(elapsed / 1000, LONGEST_SECONDS);
  hint("That came too soon, so it was taken as a doubled key.");
  return null;
}

export function callUnusable() {
  const [[question], seconds] = [state.screen.questions, secondsTaken()];
  if (seconds === null) return;
  usable.saveAsUnusable(question, seconds);
  leave({ unusable: question.key });
  showStatus(`${question.key} is unusable.`);
  return advance({ answered: true });
}

/**
 * Send the `decisions`, each `{question, option, label}`, and move on. Options count from 1, and 0
 * drops the object. The questions in `later` are then asked alone.
 */
export function answer(decisions, later = []) {
  const [{ screen }, seconds] = [state, secondsTaken()];
  if (seconds === null) return;
  const replies = decisions.map(({ question, option, label }) => {
    state.kept.set(
      nameOf(question),
      question.options[option - 1]?.slice(settledIn(question)) ?? [],
    );
    const by_default = Boolean(screen.sheet);
    return { ...referenceTo(question), version: question.version, option, label, by_default };
  });
  if (replies.length) send("answer", replies, seconds);
  leave({ replies }, replies);
  state.first.push(...later);
  const kept = replies.filter(({ option }) => option).length;
  if (screen.sheet) showStatus(`Kept ${kept}, dropped ${replies.length - kept}.`);
  else if (screen.questions[0].repeats && replies[0].option < 2) showStatus("One object.");
  else showStatus(kept ? `Kept${replies[0].label ? ` as ${replies[0].label}` : ""}.` : "Dropped.");
  return advance({ answered: true });
}

/**
 * Show the `{questions, marks}` that `takeBack` resolves to: as a sheet if they have marks. No key
 * answers meanwhile. If it gives none, what was on screen stays.
 */
export async function showAgain(takeBack) {
  const most = state.screen?.questions.length;
  putBack();
  state.screen = null;
  nextTurn();
  hint("");
  const step = await takeBack().catch((error) => void trouble(error));
  if (!step?.questions.length) return advance({ most });
  const { questions, marks } = step;
  take(questions);
  if (!marks) {
    state.first.unshift(...questions);
    return advance();
  }
  setMarks(marks);
  choose({ sheets: true, group: groupOf(questions[0]) });
  const ahead = [...questions, ...state.ahead.filter(fitsOnSheet(questions[0]))];
  Object.assign(state, { first: [], ahead });
  return advance({ most: questions.length });
}

/** Give up the images that went to another tab while this one slept. `lost` is `{key: name}`. */
export function giveUp(lost) {
  const isLost = ({ key }) => Object.hasOwn(lost, key);
  if (state.heldToo) return;
  take(state.ahead.filter(isLost));
  const question = state.screen?.questions.find(isLost);
  if (question)
    notice("held", `${lost[question.key]} is also on ${question.key}. The first answer counts.`);
}

export async function openInEditor() {
  const [{ key, id }] = state.screen.questions;
  await flush();
  location.assign(`/editor?${new URLSearchParams({ image: key, question: id, back: 1 })}`);
}
