// This draws what questions and sheets share, the progress, and the screen with nothing to ask.

import { call } from "../api.js";
import { $, counted, el, fill, kbd, keyButton } from "../dom.js";
import { remindOfDrafts } from "../drafts.js";
import { allDone, code, say, showAuditLink, showBar } from "../frame.js";
import { state } from "./state.js";

export const GAP = 4; // This lies between the stage's cells, as in questions.css.

export const isPhone = () => matchMedia("(width < 600px), (height < 500px)").matches;

/**
 * Return the number of columns, up to `most`, in which `count` things of this aspect are largest.
 */
export function bestColumns(count, aspect, across, down, most = count) {
  const height = (columns) =>
    Math.min(across / columns / aspect, down / Math.ceil(count / columns));
  const choices = Array.from({ length: Math.min(count, most) }, (_, n) => n + 1).reverse();
  return choices.reduce((best, next) => (height(next) > 1.1 * height(best) ? next : best));
}

export function layOut({ columns, rows, across, down }, cells) {
  const sizes = { columns, rows, across: `${across}px`, down: `${down}px` };
  for (const [name, value] of Object.entries(sizes)) {
    $("#stage").style.setProperty(`--${name}`, value);
  }
  fill($("#stage"), cells);
}

export const definitions = (labels) =>
  labels
    .filter((label) => state.project.labels[label])
    .map((label) => el("p", {}, labels.length > 1 && `${label}: `, state.project.labels[label]));

export function showActions(answers, others) {
  const status = el("span", { id: "status", role: "status" }, state.status);
  fill($("#actions"), answers, status, keyButton("", "Z", "Undo", kbd("Z")), others);
}

export function showStatus(text) {
  state.status = text;
  if ($("#status")) fill($("#status"), text);
}

export function detectorTally() {
  const { asked, errors } = state.progress?.detector ?? {};
  if (!asked) return null;
  return `Real errors among the detector's last ${counted(asked, "question")}: ${errors}.`;
}

export function showProgress(progress) {
  const { left, answered, seconds_left } = (state.progress = progress);
  showBar(left + state.conflicts, answered, "answered", seconds_left);
  if ($("#tally")) fill($("#tally"), detectorTally());
  showLabel();
  document.dispatchEvent(new CustomEvent("progress", { detail: progress }));
}

export function showLabel() {
  const { label, progress } = state;
  const about = label ? `Clear this filter: ${label}` : "Filter by label";
  fill($("#label"), el("span", {}, label || "Label"), label ? "✕" : "▾");
  Object.assign($("#label"), { title: about, ariaLabel: about, className: label && "chosen" });
  $("#label").hidden = Object.keys(progress.labels).length < 2 && !label;
}

export function showMessage(...message) {
  for (const part of ["#prompt", "#stage", "#side", "#actions"]) fill($(part));
  say(...message);
}

/** Say why nothing is asked, and where work is left, as `[title, text, button]`. */
export async function ending() {
  const [progress, images, audits, drafts] = await Promise.all([
    call("GET", "questions/progress"),
    call("GET", "queue/progress"),
    showAuditLink(),
    remindOfDrafts(),
  ]);
  showProgress(progress);
  const { left, no_picture, labels } = progress;
  const go = (href, text) => el("button.primary", { onclick: () => location.assign(href) }, text);
  if (state.skipped.length) {
    const again = keyButton(".primary", "R", "Ask them again", kbd("R"));
    return [`You skipped ${counted(state.skipped.length, "question")}`, "No other is free.", again];
  }
  if (state.label && !labels[state.label] && left) {
    const all = keyButton(".primary", "R", "Ask about every label", kbd("R"));
    return [`No question is left about ${state.label}`, `Other labels have ${left}.`, all];
  }
  if (left > no_picture) {
    const why = "They are open in other tabs. Any that comes free will appear here.";
    const anyway = keyButton("", "A", "Ask me too: the first answer counts", kbd("A"));
    return [`${counted(left - no_picture, "question")} left`, why, anyway];
  }
  if (left) {
    const how = ["Import again with ", code("--images DIR"), ", and they will appear here."];
    return [`No picture for ${counted(left, "question")}`, how, go("/editor", "Open the editor")];
  }
  if (images.left) {
    const need = images.left === 1 ? "needs" : "need";
    const why = `${counted(images.left, "image")} ${need} a review of the whole image.`;
    return ["No question is left", why, go("/editor", "Review in the editor")];
  }
  if (audits.some((audit) => audit.open))
    return ["No question is left", "An audit is open.", go("/audit", "Go to the audit")];
  if (drafts.length)
    return [
      "No question is left",
      `Save or discard your ${counted(drafts.length, "draft")}.`,
      null,
    ];
  return allDone();
}
