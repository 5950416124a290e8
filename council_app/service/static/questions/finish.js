// The header says what stopping now would leave wrong, and lets the owner stop.

import { call, me } from "../api.js";
import { chooseOne } from "../dialogs.js";
import { $, counted, el, fill } from "../dom.js";
import { notice, trouble } from "../notices.js";
import { flush } from "../outbox.js";
import * as flow from "./flow.js";
import { showProgress } from "./screen.js";
import { unsentAnswers } from "./state.js";

const REFIT_MS = 1500;
const BUSY = { audit: "in an audit", editor: "in an editor", judges: "before the judges" };
const [FINISH, UNDO] = ["Accept the suggestions", "Undo the last finish"];

const rounded = (number) => Math.round(number).toLocaleString("en");

const roomy = (text) => el("span.roomy", {}, text);

const estimate = el("span", { id: "estimate" });
const button = el("button", { id: "finish", onclick: () => finish().catch(trouble) }, "Finish…");
let askingAgain, checksBefore;

/**
 * Return the header's `[text, tooltip]`. The figure comes first, since a narrow header cuts the
 * end.
 */
function outlookInWords({ expected_wrong, answers_needed, checks_first }) {
  const more = counted(answers_needed, "more answer");
  if (checks_first)
    return [
      [counted(checks_first, "check"), roomy(" of the gold first")],
      "The suggestions were accepted. These spot checks measure how wrong the gold is.",
    ];
  if (expected_wrong === null)
    return [
      roomy(`${more} for an estimate`),
      `It takes ${more} to estimate how many decisions would be wrong if you stopped. ` +
        "Some questions are spot checks, which do not count.",
    ];
  return [
    [`~${rounded(expected_wrong)} wrong`, roomy(" if you stop (model's estimate)")],
    "So many decisions would be wrong if every question left took its suggestion. " +
      "This is the model's own estimate, and spot checks measure the real number.",
  ];
}

function showOutlook({ detail: progress }) {
  const { left, expected_wrong, checks_first, refitting } = progress;
  const [text, title] = outlookInWords(progress);
  Object.assign(fill(estimate, text), { title, hidden: expected_wrong === 0 && !checks_first });
  // Someone else may have finished. What this page fetched ahead would keep the checks waiting.
  if (checks_first && checksBefore === 0) flow.continueWithSingles();
  checksBefore = checks_first;
  fill($("#outlook"), left > 0 && [estimate, me.owner && button]);
  clearTimeout(askingAgain);
  // No answer waits for the model, so the figure that follows from it is fetched a moment later.
  const askAgain = () => call("GET", "questions/progress").then(showProgress, () => {});
  if (refitting) askingAgain = setTimeout(askAgain, REFIT_MS);
}

function inWords(result) {
  const { dry_run, accepted, kept, dropped, expected_wrong, why_open, passed_over } = result;
  const more = counted(result.answers_needed, "more answer");
  const stay = dry_run ? "would stay open" : "stayed open";
  const busy = Object.entries(passed_over).map(([at, n]) => `${counted(n, "image")} ${BUSY[at]}`);
  const sentences = [
    accepted > 0 &&
      `${counted(accepted, "question")} ${dry_run ? "would take" : "took"} a suggestion: ` +
        `${rounded(kept)} to keep and ${rounded(dropped)} to drop.`,
    accepted > 0 &&
      (expected_wrong === null
        ? `They follow the raters' majority, and it takes ${more} to estimate how many are wrong.`
        : `The model's own estimate is that about ${rounded(expected_wrong)} are wrong.`),
    why_open.tie &&
      `${counted(why_open.tie, "tie")} between two raters ${stay}: breaking a tie takes ${more}.`,
    why_open.for_a_person &&
      `${counted(why_open.for_a_person, "question")} that only a person may answer ${stay}.`,
    busy.length > 0 && `Passed over: ${busy.join(", ")}.`,
    result.open_doubts > 0 && "A detector's doubts leave the labels as drawn, and need no finish.",
    result.worse_than_judges &&
      "That is more than the judges got wrong, who failed their spot checks.",
  ];
  return sentences.filter(Boolean).join(" ") || "No question between raters is open.";
}

async function finish() {
  button.disabled = true;
  try {
    await flush();
    if (unsentAnswers().length) return notice("finish", "Your answers must be saved first.");
    const plan = await call("POST", "finish", { dry_run: true });
    const choices = [plan.accepted_before > 0 && UNDO, plan.accepted > 0 && FINISH].filter(Boolean);
    const after = plan.accepted ? " Each is marked as a suggestion, and can still be answered." : "";
    const chosen = await chooseOne("Stop here?", inWords(plan) + after, choices);
    if (chosen) await carryOut(chosen === UNDO);
  } finally {
    button.disabled = false;
  }
}

async function carryOut(undo) {
  const done = await call("POST", "finish", { undo });
  const next = done.spot_checks
    ? `Next: the first ${counted(done.spot_checks, "question")} here measure how many are wrong.`
    : "";
  const reopened = `Opened ${counted(done.reopened, "question")} again.`;
  notice("finish", undo ? reopened : `${inWords(done)} ${next}`);
  showProgress(await call("GET", "questions/progress"));
  // Spot checks are never on a sheet, and a filter would hide some of them.
  await flow.restart({ sheets: false, label: "" });
}

document.addEventListener("progress", showOutlook);
