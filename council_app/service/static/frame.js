// Every page shows its progress in the header, and a message when it has no picture to show.

import { call, me } from "./api.js";
import { $, el, fill } from "./dom.js";

function duration(seconds) {
  const minutes = Math.ceil(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${(minutes / 60).toFixed(1)} h`;
}

export function showBar(left, done, word, secondsLeft) {
  Object.assign($("#bar"), { max: left + done || 1, value: done });
  fill(
    $("#progress"),
    el("b", {}, `${left.toLocaleString("en")} left`),
    el("span", {}, ` · ${done.toLocaleString("en")} ${word}`),
    secondsLeft ? el("span", {}, ` · about ${duration(secondsLeft)} to go`) : null,
  );
}

/** Link to an open audit in place of the report, and resolve to all the audits. */
export async function showAuditLink() {
  const audits = await call("GET", "audits");
  const open = audits.some((audit) => audit.open);
  $("#to-audit").hidden = !open;
  $("#to-report").hidden = open;
  return audits;
}

export function say(title, text, ...buttons) {
  fill($("#empty"), el("h1", {}, title), el("p", {}, text), el("p", {}, buttons));
  $("#empty").hidden = false;
}

export const code = (text) => el("code", {}, text);

export const allDone = () => [
  "Nothing left to review",
  me.owner ? ["Seal the gold with ", code("council release"), "."] : "Thank you.",
];
