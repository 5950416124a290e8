// This table defines each key once, for the keyboard, the buttons and the help.

import { sayDoubled } from "../clicks.js";
import { showHelp } from "../dialogs.js";
import { commandIn, onPress } from "../keyboard.js";
import { hint, trouble } from "../notices.js";
import * as act from "./actions.js";
import * as flow from "./flow.js";
import { auditing } from "./routes.js";
import { changed, state } from "./state.js";
import { takeJudges, toggleVotes } from "./votes.js";
import { ratersByName } from "./wording.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const nudge = (key, event) => act.nudge(...ARROWS[key], event);

function start(take) {
  take(state.edit);
  act.select(null);
}

function takeRater(key) {
  const rater = ratersByName(state.edit.task)[key - 1];
  if (!rater) return hint("This image has fewer raters than that.");
  start((edit) => edit.takeRater(rater.number));
}

function takeStanding() {
  if (!state.edit.task.standing) return hint("This image has no gold and no earlier review.");
  start((edit) => edit.takeStanding());
}

// A `review` command is not for an auditor. An `always` command works with no image on screen.
// The key of a command that `repeats` may be held down.
const GROUPS = {
  "Start from": [
    { keys: /^[1-9]\d*$/, shown: ["1", "…", "9"], does: "one rater", run: takeRater, review: true },
    {
      keys: ["U"],
      does: "one box for each object",
      run: () => start((edit) => edit.takeUnion()),
      review: true,
    },
    {
      keys: ["B"],
      does: "blank",
      run: () => start((edit) => edit.takeBlank({ mayBeEmpty: false })),
    },
    { keys: ["G"], does: "its gold, or its last review", run: takeStanding, review: true },
    { keys: ["J"], does: "what raters and judges settled", run: takeJudges, review: true },
    {
      keys: ["0"],
      does: "nothing: no object is here",
      run: () => start((edit) => edit.takeBlank({ mayBeEmpty: true })),
    },
    { keys: ["!"], does: "unusable", run: () => state.edit.toggleUnusable() },
  ],
  Decide: [
    {
      keys: ["N", "P"],
      does: "next, previous undecided box",
      run: (key) => act.stepDisputed(key === "N" ? 1 : -1),
      repeats: true,
      review: true,
    },
    {
      keys: [".", ","],
      does: "next, previous of all boxes",
      run: (key) => act.stepAny(key === "." ? 1 : -1),
      repeats: true,
    },
    {
      keys: ["Y"],
      does: "keep it, in place of its rivals",
      run: () => act.keep(true),
      review: true,
    },
    { keys: ["K"], does: "keep it, beside its rivals", run: () => act.keep(false), review: true },
    { keys: ["X", "Delete", "Backspace"], shown: ["X"], does: "drop it", run: act.drop },
    { keys: ["Space"], does: "toggle it (or double-click)", run: act.toggle, review: true },
    {
      keys: ["⇧Y", "⇧X"],
      does: "keep, drop all undecided",
      run: (key) => act.decideRest(key === "⇧Y"),
      review: true,
    },
    { keys: ["R"], does: "rate: then type each number", run: act.nextRating, review: true },
    { keys: ["V"], does: "show or hide the votes", run: toggleVotes, review: true },
  ],
  Edit: [
    { keys: ["D"], does: "draw a box (or drag)", run: act.addBox },
    {
      keys: Object.keys(ARROWS),
      shown: ["←↑↓→"],
      does: "move it; with Alt, by one pixel",
      run: nudge,
      repeats: true,
    },
    { keys: [], shown: ["⇧", "←↑↓→"], does: "resize it (or drag an edge)" },
    { keys: ["L"], does: "relabel it", run: act.relabel },
    { keys: ["⇧L"], does: "one label for all new boxes", run: act.pinLabel },
    {
      keys: ["Z", "⇧Z"],
      does: "undo, redo",
      run: (key) => state.edit[key === "Z" ? "undo" : "redo"](),
      repeats: true,
    },
    {
      keys: ["Escape"],
      shown: ["Esc"],
      does: "select nothing",
      run: () => (state.edit.selected = null),
    },
  ],
  Look: [
    {
      keys: ["+", "=", "-"],
      shown: ["+", "−"],
      does: "zoom (or the wheel)",
      run: (key) => act.zoom(key === "-" ? 1 / 1.5 : 1.5),
      repeats: true,
    },
    { keys: [], shown: ["←↑↓→"], does: "pan, with no kept box selected" },
    { keys: [], shown: ["⇧", "drag"], does: "pan (or drag with the right button)" },
    {
      keys: ["F"],
      does: "fit the picture",
      run: () => ((state.focused = false), state.view.fit()),
    },
    { keys: ["H"], does: "hide or show all boxes", run: () => (state.bare = !state.bare) },
  ],
  "Move on": [
    { keys: ["Enter"], does: "save, and go to the next", run: () => flow.complete() },
    { keys: ["S"], does: "skip; the draft is kept", run: flow.skip, always: true },
    { keys: ["⇧D"], does: "discard your draft", run: flow.discardDraft },
    { keys: ["A"], does: "back to the image before", run: flow.back, always: true },
    { keys: ["O"], does: "reopen: take it out of gold", run: flow.reopen, review: true },
    {
      keys: ["/"],
      does: auditing ? "open one of your answers" : "open any image",
      run: flow.browse,
      always: true,
    },
    { keys: ["?"], does: "this help", run: help, always: true },
  ],
};

const offered = (commands) => commands.filter((command) => !(auditing && command.review));
const COMMANDS = offered(Object.values(GROUPS).flat());

/** Run a key's command, and say whether the key meant anything. */
function press(key, event) {
  if (event.clicked) state.rating = null;
  const rated = state.edit && state.rating && act.typeRating(key);
  const command = !rated && commandIn(COMMANDS, key);
  if (command && (state.edit || command.always) && (command.repeats || !event.repeat)) {
    Promise.resolve(command.run(key, event)).catch(trouble);
  } else if (command && state.edit && event.clicked) sayDoubled();
  if (rated || command) changed();
  return Boolean(rated || command);
}

function help() {
  const unrated = !Object.keys(state.edit?.task.scales ?? {}).length;
  const useful = ({ run }) => !(unrated && run === act.nextRating);
  const rows = (commands) => offered(commands).filter(useful);
  showHelp(Object.fromEntries(Object.entries(GROUPS).map(([title, all]) => [title, rows(all)])));
}

export const followKeys = () => onPress(press);
