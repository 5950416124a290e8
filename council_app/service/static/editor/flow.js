// This moves from one image to the next. The next two are always fetched and decoded ahead.

import { call, connection } from "../api.js";
import { chooseOne, confirm, pick } from "../dialogs.js";
import { $, fill } from "../dom.js";
import { remindOfDrafts } from "../drafts.js";
import { keepHolding } from "../holds.js";
import { hint, notice, trouble, withdraw } from "../notices.js";
import { afterSaving, forget, openAction, outbox, unsentWork } from "../outbox.js";
import { pictureOf } from "../pictures.js";
import { lookAgain, nextTurn, thisTurn } from "../turns.js";
import { selectAsked } from "./actions.js";
import { Edit } from "./edit.js";
import { showEnding, showMessage } from "./endings.js";
import { filters, showProgress } from "./header.js";
import { ROUTES, auditing, visiting } from "./routes.js";
import { Saver, obstacleTo, slotOf, withUnsent } from "./saving.js";
import { changed, events, state } from "./state.js";
import { View } from "./view.js";
import { answerNote, heldNote, imageNote } from "./wording.js";

const AHEAD = visiting ? 0 : 2;
// A second save of an untouched image within this time is a doubled key or click, and no decision.
const SHORTEST_LOOK_MS = 600;

let ahead = [];
let arriving = null; // This task was taken from `ahead`, and may not be on screen yet.
let saver = null;
let onScreen = "";
let completedAt = -Infinity;

const VISITED = `visited ${location.pathname}`;
const visited = JSON.parse(sessionStorage.getItem(VISITED)) ?? [];
addEventListener("pagehide", () =>
  sessionStorage.setItem(VISITED, JSON.stringify(visited.slice(-200))),
);

/** Say whether the image on screen differs from what was last completed. */
export const hasDraft = () => Boolean(state.edit?.task.draft || saver?.edited);

export const isOnlyLooking = () => saver.isOnlyLooking;

/**
 * Show the linked image, with the object of a `question` selected. If none is linked, show the
 * first.
 */
export async function start(linked, question) {
  events.addEventListener("changed", () => state.edit && saver.touch());
  outbox.addEventListener("open", ({ detail }) => open(detail));
  connection.addEventListener("back", () => (onScreen ? lookAhead() : restart()).catch(trouble));
  keepHolding(() => [onScreen, ...inUse()].filter(Boolean), noteHolders);
  await (linked === null ? restart() : go(() => linkedTask(linked)));
  if (question && state.edit) (selectAsked(question), changed());
}

/** Fetch a linked task, or the next if someone holds it, as after copying a link or a tab. */
async function linkedTask(key) {
  const task = await fetchTask(key);
  if (!task.held_by || visiting) return task;
  notice(key, heldNote(task.held_by, key), ["Open it anyway", () => open(key)]);
  return following();
}

function noteHolders(holders) {
  ahead = ahead.filter((task) => !Object.hasOwn(holders, task.key));
  const heldBy = Object.hasOwn(holders, onScreen) ? holders[onScreen] : null;
  if (!state.edit || state.edit.task.held_by === heldBy) return;
  state.edit.task.held_by = heldBy;
  changed();
}

/** Leave the image on screen for the task that `find` gives. On a failure it stays, if it may. */
async function go(find, { forward = true, mayStay = true } = {}) {
  const [isCurrent, before, left] = [nextTurn(), state.edit, onScreen];
  const correcting = auditing && mayStay && before?.task.standing && hasDraft();
  state.edit = null;
  let task, picture, failure;
  try {
    task = await find();
    picture = task && (await pictureOrProblem(task));
  } catch (error) {
    [task, failure] = [null, error];
  }
  if (!isCurrent()) return;
  if (failure && before && mayStay) return void ((state.edit = before), trouble(failure));
  if (left && left !== task?.key) {
    if (forward) visited.push(left);
    if (correcting) afterSaving(() => warnOfUnsent(left)).catch(trouble);
  }
  show(task, picture);
  if (failure) showMessage(failure);
  else lookAhead().catch(() => {}); // The next key asks again, and reports what goes wrong.
}

const warnOfUnsent = (key) =>
  notice(
    key,
    `Your change to ${key} is not sent. The earlier answer still counts.`,
    openAction(key),
  );

async function pictureOrProblem(task) {
  try {
    return task.picture && (await pictureOf(task));
  } catch (error) {
    if (error.offline) throw error;
    task.problem = error.message;
  }
}

function show(task, picture) {
  [onScreen, arriving] = [task?.key ?? "", null];
  const query = { ...filters, ...(task && { image: task.key }), ...(visiting && { back: 1 }) };
  history.replaceState(null, "", `?${new URLSearchParams(query)}`);
  $("aside").hidden = $("#tools").hidden = !task;
  $("#empty").hidden = Boolean(task);
  if (task) fill($("#empty"));
  $("#panel").scrollTop = 0;
  hint("");
  withdraw("trouble");
  withdraw("drafts");
  Object.assign(state, { picture, view: null, votes: null, rating: null, sketch: null });
  Object.assign(state, { focused: false, bare: false });
  if (task) {
    const boxes = [...(task.proposals ?? []).map((p) => p.box), ...(task.standing?.boxes ?? [])];
    const extent = (side) => boxes.reduce((most, box) => Math.max(most, box.xyxy[side]), 100);
    const width = task.width ?? picture?.width ?? extent(2);
    state.view = new View($("#picture"), width, task.height ?? picture?.height ?? extent(3));
    state.edit = new Edit(withUnsent(task));
    saver = new Saver(state.edit);
  }
  changed();
}

/**
 * List the keys to hold: those that the next key may move to, and the reviews that are not yet
 * sent.
 */
const inUse = () =>
  [arriving, ...ahead, ...unsentWork()].flatMap((task) => task?.key ?? []).slice(0, 20);

const handOut = (count = AHEAD) =>
  afterSaving(() =>
    call("POST", ROUTES.next, { ...filters, after: onScreen, count, keep: inUse() }),
  );

async function lookAhead() {
  const isCurrent = thisTurn();
  const tasks = await handOut(onScreen ? AHEAD : 0);
  if (!isCurrent()) return;
  ahead = tasks;
  ahead.filter((task) => task.picture).forEach(pictureOf);
  const progress = await showProgress();
  if (onScreen || !isCurrent()) return;
  await showEnding(progress, open);
  if (!auditing) await remindOfDrafts();
  if (progress.left) lookAgain(isCurrent, restart);
}

async function following() {
  if (!ahead.length) ahead = await handOut();
  return (arriving = ahead.shift());
}

const fetchTask = (key) => afterSaving(() => call("GET", ROUTES.open, { key, unmarked: visiting }));

export function open(key, options) {
  [ahead, completedAt] = [[], -Infinity];
  withdraw(key);
  return go(() => fetchTask(key), options);
}

/** Start from the top of the queue, as after a change of filter. */
export function restart() {
  if (visiting) return toQuestions();
  if (onScreen) visited.push(onScreen);
  [ahead, onScreen] = [[], ""];
  return go(following, { mayStay: false });
}

/** End a visit from the questions. Changes are saved or discarded, as the person says. */
export async function leaveFor(address) {
  if (state.edit && hasDraft() && !isOnlyLooking()) {
    const why = `Your changes to ${onScreen} are not in the gold until you save them.`;
    const choice = await chooseOne("Save your changes?", why, ["Discard", "Save"]);
    if (choice === null) return;
    if (choice === "Save") return complete(address);
    await forgetDraft(onScreen);
  }
  await afterSaving((taken) => taken && location.assign(address));
}

const toQuestions = () => leaveFor("/");

/** Go to this address once the review is saved. If it is refused, resolve to its task again. */
async function leaveIfSaved(address) {
  const key = onScreen;
  if (!(await afterSaving())) return fetchTask(key);
  location.assign(address);
  return new Promise(() => {});
}

export async function skip() {
  const key = onScreen;
  if (!key || visiting) return restart();
  const stays = !auditing || !state.edit?.task.standing;
  await go(async () => (await following()) ?? (stays ? fetchTask(key) : null));
  if (onScreen === key) hint("No other image is free.");
}

/** Find the auditor's answer before the one on screen, whenever they gave it. */
async function earlierAnswer() {
  const keys = (await myAnswers()).map(({ key }) => key);
  return keys[(keys.includes(onScreen) ? keys.indexOf(onScreen) : keys.length) - 1];
}

const myAnswers = () => afterSaving(() => call("GET", "audits/answers"));

export async function back() {
  if (visiting) return toQuestions();
  const key = auditing ? await earlierAnswer() : visited.pop();
  if (key === undefined)
    return hint(auditing ? "You have no earlier answer." : "This is the first image.");
  await open(key, { forward: false });
}

/** Save the image on screen and go on: to the next one, or after a visit to this `address`. */
export async function complete(address = "/") {
  const obstacle = obstacleTo(state.edit);
  if (saver.isUntouched && Date.now() - completedAt < SHORTEST_LOOK_MS)
    return hint("That came too soon, so it was taken as a doubled key.");
  if (obstacle) return hint(obstacle);
  saver.complete();
  completedAt = Date.now();
  await go(visiting ? () => leaveIfSaved(address) : following, { mayStay: false });
  completedAt = Date.now();
}

export async function reopen() {
  const { key, version, settled } = state.edit.task;
  if (!settled) return hint("It is in the queue already.");
  await go(async () => {
    await afterSaving(() => call("POST", "review/reopen", { key }, { version }));
    return fetchTask(key);
  });
}

export async function discardDraft() {
  const { key } = state.edit.task;
  if (!hasDraft()) return hint("You have no draft of this image.");
  if (!(await confirm("Discard your draft?", `${key} goes back to how it stands.`, "Discard")))
    return;
  await forgetDraft(key);
  // Its boxes leave the screen in any case. The draft may have been all that let an invitee open
  // it.
  const moveOn = (error) => {
    if (error.status !== 403) throw error;
    notice(key, `Your draft of ${key} is discarded, and its gold stands.`);
    return visiting ? leaveIfSaved("/") : following();
  };
  await go(() => fetchTask(key).catch(moveOn), { mayStay: false, forward: false });
}

function forgetDraft(key) {
  forget(slotOf(key));
  withdraw(key);
  return afterSaving(() => call("DELETE", ROUTES.draft, { key }));
}

export async function browse() {
  const search = async (text) =>
    (await call("GET", "queue/search", { text })).map((row) => ({
      value: row.key,
      note: imageNote(row),
    }));
  const answers = async () =>
    (await myAnswers()).map((row) => ({ value: row.key, note: answerNote(row) }));
  const key = await (auditing
    ? pick("One of your answers", await answers())
    : pick("An image's key", search));
  if (key !== null) await open(key);
}
