// One question is about a whole picture. It asks whether raters are right to call it unusable.

import { call, me } from "../api.js";
import { $, el, fill, kbd, keyButton } from "../dom.js";
import { afterSaving, flush, put } from "../outbox.js";
import { showActions, showProgress } from "./screen.js";
import { showOptions } from "./single.js";
import { among, state } from "./state.js";

const REASON = "report_conflict";

export const isAboutUse = (question) => question.kind === "usable";

const asQuestion = (task) => ({ ...task, id: "usable", kind: "usable", options: [], nearby: [] });

export async function countConflicts() {
  state.conflicts = (await call("GET", "queue/progress", { reason: REASON })).left;
}

/** Resolve to the next such question that is free and was not skipped, or to null. */
export async function nextConflict() {
  if (!state.conflicts || state.label) return null;
  const after = state.skipped.findLast(isAboutUse)?.key;
  const [task] = await afterSaving(() => call("POST", "queue/next", { reason: REASON, after }));
  await countConflicts();
  showProgress(state.progress);
  if (!task?.picture) return null;
  const question = asQuestion(task);
  return among(state.skipped)(question) ? null : question;
}

export function saveAsUnusable({ key, version }, seconds) {
  const body = { version, basis: "blank", unusable: true, seconds };
  put({ route: "review/complete", key, body, page: "/editor" }, `/editor ${key}`);
  flush();
}

/**
 * Reopen a picture that this person called unusable, and resolve to its question. The promise gives
 * null if that call no longer stands, because it was refused or someone has changed it since.
 */
export const takeBackUnusable = (key) =>
  afterSaving(async () => {
    const task = await call("GET", "review", { key });
    if (!task.settled || !task.standing.unusable || task.revisions.at(-1)?.reviewer !== me.name)
      return null;
    const { version } = await call("POST", "review/reopen", { key }, { version: task.version });
    return asQuestion({ ...task, version });
  });

export function show(screen) {
  const [{ key }] = screen.questions;
  fill(
    $("#prompt"),
    el("h1", {}, "Is this picture ", el("b", {}, "usable"), "?"),
    el("p", {}, "Some raters call it unusable, and others labelled it."),
  );
  fill($("#side"), el("p", { id: "image" }, key));
  showActions(
    [
      keyButton(".answer.primary", "Y", "Usable: check its boxes", kbd("Y")),
      keyButton(".answer.drop", "!", "Unusable", kbd("!")),
    ],
    keyButton("", "S", "Skip", kbd("S")),
  );
  showOptions(screen);
}
