// When there is no image to show, these messages say why, and what to do next.

import { call, me } from "../api.js";
import { confirm } from "../dialogs.js";
import { counted, el, keyButton } from "../dom.js";
import { allDone, code, say } from "../frame.js";
import { sentence, trouble } from "../notices.js";
import { unsent } from "../outbox.js";
import { filters, showProgress } from "./header.js";
import { auditing } from "./routes.js";
import { state } from "./state.js";

const link = (href, text) => el("a.button", { href }, text);
const percent = (share) => `${(100 * share).toFixed(1)}%`;

const browse = () => keyButton("", "/", auditing ? "Check my answers" : "Open an image");

/** Say why an image could not be fetched. */
export function showMessage(error) {
  if (!error.offline)
    return say(
      "That image cannot be opened",
      sentence(error.message),
      keyButton("", "S", "Go to the queue"),
      browse(),
    );
  const waiting = unsent().length;
  say(
    "Waiting for the service",
    waiting > 0 &&
      `Your work on ${counted(waiting, "image")} is kept in this browser, and is sent when the service is back.`,
  );
}

export function showEnding(progress, open) {
  return auditing ? auditEnding(progress, open) : reviewEnding(progress);
}

function reviewEnding({ left, with_judges, audits }) {
  const auditOpen = audits.some((audit) => audit.open);
  if (left) {
    const why =
      with_judges >= left ? "The judges are voting on them." : "Others are working on them.";
    say(`${counted(left, "image")} left`, `${why} One will show here if it comes free.`, browse());
  } else if (Object.keys(filters).length) {
    say(
      "Nothing matches these filters",
      "Clear them to see the rest.",
      link("/editor", "Clear the filters"),
    );
  } else if (auditOpen) {
    say(
      "Nothing to review for now",
      "The images of the open audit are withheld until it ends.",
      link("/audit", "Go to the audit"),
      browse(),
    );
  } else {
    say(...allDone(), state.project.agreement === "objects" && link("/", "Questions"), browse());
  }
}

async function auditEnding({ left, audits }, open) {
  const leave = link("/", "Back to review");
  if (!audits.length)
    return say("No audit is open", ["Start one with ", code("council audit gold"), "."], leave);
  if (!audits.some((audit) => audit.open)) return showResult(audits.at(-1).id, leave);
  const answers = await call("GET", "audits/answers");
  const changed = answers.filter((answer) => answer.unsent);
  if (changed.length) {
    const button = ({ key }) => el("button", { onclick: () => open(key) }, key);
    say(
      `${counted(changed.length, "change is", "changes are")} not sent`,
      "Open each, and save or discard it. Until then the earlier answer counts.",
      changed.slice(0, 8).map(button),
    );
  } else if (left) {
    say(
      `${counted(left, "image")} left`,
      "None is for you just now: others are working on them, or you annotated or reviewed them yourself.",
      answers.length > 0 && browse(),
    );
  } else {
    const button = el("button.primary", { onclick: finish }, "Finish, and show the result");
    say(
      "Every image is labelled",
      "Answers can be corrected until the audit is finished.",
      answers.length > 0 && browse(),
      button,
    );
  }
}

async function finish() {
  if (!(await confirm("Finish the audit?", "After that, no answer can be changed.", "Finish")))
    return;
  try {
    await call("POST", "audits/finish");
    await auditEnding(await showProgress());
  } catch (error) {
    trouble(error);
  }
}

function findings({ gold, recall }) {
  if (recall) {
    const { measured, reason, recall_upper_bound } = recall.overall;
    if (!measured) return `Recall was not measured: ${reason}.`;
    return `With 95% confidence, the detector finds at most ${percent(recall_upper_bound)} of the objects.`;
  }
  if (!gold) return "";
  const { boxes, missing, wrong } = gold.objects;
  const lacking = `The gold lacks ${counted(missing, "object")} that the audit drew`;
  return `${lacking}, and differs on ${wrong} of its ${counted(boxes, "box", "boxes")}.`;
}

async function showResult(id, leave) {
  const result = await call("GET", `audits/${id}`);
  const title = result.state === "finished" ? "The audit is finished" : "The audit was closed";
  const labelled = `${result.labelled} of ${counted(result.images, "image")} labelled.`;
  const more = me.owner && ["All figures: ", code(`council audit show ${id}`)];
  const differing = ({ key }) => link(`/editor?${new URLSearchParams({ image: key })}`, key);
  say(
    title,
    [`${labelled} ${findings(result)} `, more],
    me.owner && result.gold?.disagreements.slice(0, 12).map(differing),
    leave,
  );
}
