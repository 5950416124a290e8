// This signs in, and wires together the parts of the page of questions.

import { call, connection } from "../api.js";
import { $, counted } from "../dom.js";
import { hasDraftOf, remindOfDrafts } from "../drafts.js";
import { showAuditLink } from "../frame.js";
import { keepHolding } from "../holds.js";
import { sentence } from "../notices.js";
import { outbox } from "../outbox.js";
import { signIn } from "../session.js";
import "./finish.js";
import * as flow from "./flow.js";
import { followKeys } from "./keys.js";
import { showMessage, showProgress, showStatus } from "./screen.js";
import { state, unsentAnswers } from "./state.js";
import { noteRefused } from "./undo.js";
import { countConflicts } from "./usable.js";

function showDelay() {
  const { length } = unsentAnswers();
  if (length) showStatus(`Not saved yet: ${counted(length, "answer")}.`);
}

function showSaved({ detail: { progress, refused, gold = [] } }) {
  const [[key, ...more], allSent] = [gold, !unsentAnswers().length];
  if (state.status.startsWith("Not saved") && allSent) showStatus("All is saved.");
  if (progress) showProgress(progress);
  noteRefused(refused);
  if (refused.length) return showStatus(`${counted(refused.length, "answer")} not saved.`);
  if (gold.some(hasDraftOf)) return void remindOfDrafts().catch(() => {});
  if (!key || !allSent || state.sheets) return;
  showStatus(
    `${state.status} ${more.length ? `${more.length + 1} images are` : `${key} is`} gold.`,
  );
}

async function main() {
  outbox.addEventListener("delayed", showDelay);
  outbox.addEventListener("answered", showSaved);
  state.project = await signIn();
  const [progress] = await Promise.all([
    call("GET", "questions/progress"),
    showAuditLink(),
    remindOfDrafts(),
    countConflicts(),
  ]);
  showProgress(progress);
  // A project that is settled image by image has only a detector's questions, if any.
  const wholeImages = state.project.agreement === "images" && !state.progress.left;
  if (wholeImages || new URLSearchParams(location.search).has("image")) {
    return location.replace(`/editor${location.search}`);
  }
  followKeys();
  keepHolding(flow.keysInUse, flow.giveUp);
  connection.addEventListener("back", () => state.screen || flow.advance());
  addEventListener("resize", flow.reflow);
  new ResizeObserver(flow.draw).observe($("#notices"));
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  await flow.advance();
}

main().catch((error) => showMessage("The questions cannot be shown", sentence(error.message)));
