// Buttons stand above the picture and under the panel. Each keeps its place and meaning, and is
// only greyed when it does not apply, so a repeated click never lands on another action.

import { $, el, fill, kbd, keyButton } from "../dom.js";
import { find } from "../outbox.js";
import { hasDraft, isOnlyLooking } from "./flow.js";
import { auditing, visiting } from "./routes.js";
import { obstacleTo, savesAsAnswers, slotOf } from "./saving.js";
import { state } from "./state.js";
import { contents } from "./wording.js";

const buttons = [];

/** Build a button. Its `name` is a text, or a function of the edit. */
function button(key, name, applies = () => true, style = "") {
  const [text, shown] = [el("span"), { Enter: "↵", "-": "−" }[key] ?? key];
  const node = keyButton(style, key, kbd(shown), name !== "" && text);
  buttons.push((edit) => {
    const words = typeof name === "function" ? name(edit) : name;
    if (text.textContent !== words) text.textContent = words;
    node.classList.toggle("idle", !applies(edit));
  });
  return node;
}

const selected = (edit) => edit.selection;
const anyOpen = (edit) => edit.open.length;
const row = (...children) => el("div", {}, children);

function saveName(edit) {
  const { now, kept, obstacle, open } = edit;
  if (savesAsAnswers(edit)) return "Save my changes";
  if (open.length && !now.unusable) return `${open.length} undecided`;
  return obstacle
    ? "Save"
    : `Save: ${kept.length || now.unusable ? contents(kept.length, now.unusable) : "nothing"}`;
}

function build() {
  const pinned = () => (state.label === null ? "New boxes: ask" : `New boxes: ${state.label}`);
  const severalLabels = Object.keys(state.project.labels).length > 1;
  fill(
    $("#tools"),
    row(
      button("D", "Draw"),
      severalLabels && [button("L", "Label", selected), button("⇧L", pinned)],
    ),
    row(
      button("Z", "Undo", (edit) => edit.canUndo),
      button("⇧Z", "Redo", (edit) => edit.canRedo),
    ),
    row(
      button("H", () => (state.bare ? "Show" : "Hide")),
      !auditing && button("V", "Votes", (edit) => edit.task.has_votes),
      button("F", "Fit"),
      Object.assign(button("-", ""), { title: "Zoom out", ariaLabel: "Zoom out" }),
      Object.assign(button("+", ""), { title: "Zoom in", ariaLabel: "Zoom in" }),
    ),
  );
  const drop = button("X", auditing ? "Delete the box" : "Drop", selected);
  const mayJoin = (edit) => edit.selection?.state !== "in" && edit.selection?.rivals.length;
  fill(
    $("#finish"),
    auditing
      ? row(drop)
      : [
          row(button("Y", "Keep", selected), drop, button("P", "Prev"), button("N", "Next")),
          row(
            button("⇧Y", "Keep all", anyOpen),
            button("⇧X", "Drop all", anyOpen),
            button("K", "Keep too", mayJoin),
          ),
        ],
    row(
      button("A", visiting ? "Questions" : "Back"),
      !visiting && button("S", "Skip"),
      button("Enter", saveName, (edit) => !obstacleTo(edit), ".wide.primary"),
    ),
  );
}

function draftStatus({ task }) {
  if (!hasDraft()) return "";
  if (isOnlyLooking()) return "Your draft is kept until you change or save this. Z returns to it";
  if (auditing && task.standing) return "Change not sent";
  return find(slotOf(task.key)) ? "Draft in this browser" : "Draft saved";
}

export function showTools() {
  if (!state.edit) return void ($("#draft").textContent = "");
  if (!buttons.length) build();
  for (const update of buttons) update(state.edit);
  $("#draft").textContent = draftStatus(state.edit);
}
