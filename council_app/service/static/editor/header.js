// The header shows the filters and the progress.

import { call } from "../api.js";
import { pick } from "../dialogs.js";
import { $, el, fill } from "../dom.js";
import { showAuditLink, showBar } from "../frame.js";
import { auditing } from "./routes.js";
import { state } from "./state.js";

const FILTERS = { reason: "Reason", label: "Label", population: "Kind of image" };

export const filters = Object.fromEntries(
  [...new URLSearchParams(location.search)].filter(([name]) => Object.hasOwn(FILTERS, name)),
);

/** Map the words of a filter's choices to their values. Only what the project has is offered. */
async function choicesOf(name) {
  const { labels, populations, reasons } = state.project;
  if (name === "label") return new Map(Object.keys(labels).map((label) => [label, label]));
  if (name === "population") return new Map(populations.map((kind) => [kind, kind]));
  const present = Object.keys((await call("GET", "queue/progress")).reasons);
  return new Map(present.map((reason) => [reasons[reason] ?? reason, reason]));
}

export function showFilters(onChange) {
  const { labels, populations, reasons } = state.project;
  const offered = {
    reason: true,
    label: Object.keys(labels).length > 1,
    population: populations.length > 1,
  };
  const button = ([name, title]) => {
    const value = name === "reason" ? (reasons[filters[name]] ?? filters[name]) : filters[name];
    const onclick = async () => {
      if (value) delete filters[name];
      else {
        const choices = await choicesOf(name);
        const chosen = await pick(
          title,
          [...choices.keys()].map((value) => ({ value })),
        );
        if (chosen === null) return;
        filters[name] = choices.get(chosen);
      }
      showFilters(onChange);
      onChange();
    };
    const about = value ? `Clear this filter: ${value}` : `Filter by ${title.toLowerCase()}`;
    const properties = {
      onclick: (event) => event.detail < 2 && onclick(),
      title: about,
      ariaLabel: about,
    };
    return (
      (offered[name] || value) &&
      el(
        value ? "button.chosen" : "button",
        properties,
        el("span", {}, value ?? title),
        value ? "✕" : "▾",
      )
    );
  };
  fill($("#filters"), Object.entries(FILTERS).map(button));
}

/** Sum up the progress of the open audits, or else that of the latest. */
function auditProgress(audits) {
  const open = audits.filter((audit) => audit.open);
  const sum = (field) => (open.length ? open : audits.slice(-1)).reduce((n, a) => n + a[field], 0);
  return { left: open.length && sum("images") - sum("labelled"), reviewed: sum("labelled") };
}

/** Show the progress, and resolve to it, with the `audits`. */
export async function showProgress() {
  const [audits, queue] = await Promise.all([
    showAuditLink(),
    auditing || call("GET", "queue/progress", filters),
  ]);
  const progress = auditing ? auditProgress(audits) : queue;
  showBar(progress.left, progress.reviewed, "done", progress.seconds_left);
  return { ...progress, audits };
}
