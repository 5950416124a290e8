// Z takes back the last thing that the reviewer did, and says truly what that was.
//
// Each step in `state.history` is one of these:
//   {before}                      marks on a sheet, with the marks as they were
//   {questions, marks}            a skipped question, or with `marks` a skipped sheet
//   {questions, marks, replies}   the same, answered. A refused reply leaves `replies`
//   {unusable}                    the key of a picture that was called unusable
// Beyond those, as after a reload, the service knows the reviewer's last answers.

import { call, inTurn } from "../api.js";
import { counted } from "../dom.js";
import { hint, notice, sentence } from "../notices.js";
import { flush, unsentWork } from "../outbox.js";
import * as flow from "./flow.js";
import { marksFor, setMarks } from "./marks.js";
import { showProgress, showStatus } from "./screen.js";
import { among, nameOf, referenceTo, state } from "./state.js";
import { takeBackUnusable } from "./usable.js";

let underWay = Promise.resolve();

/** Take back the last step. Each Z waits for the one before it. */
export function undo() {
  const done = underWay.then(undoLastStep);
  underWay = done.catch(() => {});
  return done;
}

/** Forget replies that the service refused, since there is nothing of them to take back. */
export function noteRefused(replies) {
  for (const reply of replies) {
    const step = state.history.findLast((step) => step.replies?.some(among([reply])));
    if (step) step.replies = step.replies.filter((other) => nameOf(other) !== nameOf(reply));
    if (step) step.refused = true;
    state.kept.delete(nameOf(reply));
  }
}

async function undoLastStep() {
  const step = state.history.at(-1);
  if (step?.before) {
    setMarks(state.history.pop().before);
    showStatus("Took back a mark.");
    return flow.draw();
  }
  if (step?.unusable) return flow.showAgain(() => undoUnusable(step.unusable));
  if (step && !step.replies) {
    showStatus("Took back the skip.");
    return flow.showAgain(async () => state.history.pop());
  }
  return flow.showAgain(() => undoAnswers(step));
}

async function undoUnusable(key) {
  const question = await takeBackUnusable(key);
  state.history.pop();
  if (!question) return hint(`Your answer on ${key} does not stand, so it cannot be taken back.`);
  state.conflicts += 1;
  showProgress(state.progress);
  showStatus("Took back “unusable”.");
  return { questions: [question] };
}

/**
 * Take back a step's answers, and resolve to the `{questions, marks}` to show again, or to null.
 */
async function undoAnswers(step) {
  await flush(); // Only then is it known which of the answers were refused.
  if (step?.refused && !step.replies.length) {
    state.history.pop();
    return hint("That answer was not saved, so there is nothing to take back.");
  }
  if (!step) return undoAtTheService();
  state.history.pop();
  if (step.replies.length) flow.send("undo", step.replies.map(referenceTo));
  tookBack(step.replies);
  const questions = step.refused ? step.questions.filter(among(step.replies)) : step.questions;
  return { questions, marks: step.marks };
}

function tookBack(answers) {
  for (const answer of answers) state.kept.delete(nameOf(answer));
  showStatus(`Took back ${counted(answers.length, "answer")}.`);
}

async function undoAtTheService() {
  if (unsentWork().length) return hint("Nothing can be taken back until your work is saved.");
  const reply = await inTurn(() => call("POST", "questions/undo")).catch((error) => {
    if (error.status !== 409) throw error;
    notice("undo", sentence(`Nothing was taken back: ${error.message}`));
  });
  if (!reply) return null;
  const { answers, questions, progress } = reply;
  showProgress(progress);
  if (!answers.length) return hint("You have no answer to take back.");
  tookBack(answers);
  const given = new Map(answers.map((answer) => [nameOf(answer), answer.kept ? "keep" : "drop"]));
  const fits = ({ options, label }) => options.length === 1 && label === questions[0].label;
  const wasSheet = questions.length > 1 && questions.every(fits);
  const marks =
    wasSheet &&
    marksFor(
      questions,
      questions.map((tile) => given.get(nameOf(tile))),
    );
  return { questions, marks };
}
