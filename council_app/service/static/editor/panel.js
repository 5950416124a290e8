// The panel beside the picture says why the image is here, and lists its starts, boxes and ratings.

import { $, el, fill, kbd, keyButton } from "../dom.js";
import { select } from "./actions.js";
import { colourOf, isSettled, markOf, raterColour } from "./paint.js";
import { auditing } from "./routes.js";
import { changed, state } from "./state.js";
import { judgesSection, votesOn } from "./votes.js";
import { SETTLED_BY, contents, heldNote, ratersByName } from "./wording.js";

const STATES = { in: "kept", out: "dropped", open: "undecided" };
const MOST_ROWS = 200;

export function showPanel() {
  const { edit } = state;
  if (!edit) return;
  const scrolled = $("#boxes ul")?.scrollTop ?? 0;
  const sections = [about, starts, boxes, ratings, definitions, judgesSection, revisions];
  fill(
    $("#panel"),
    sections.map((section) => section(edit)),
  );
  const [list, row] = [$("#boxes ul"), $("#boxes [aria-selected=true]")];
  const lowest = row ? row.offsetTop + row.offsetHeight - list.clientHeight : 0;
  list.scrollTop = Math.min(Math.max(scrolled, lowest), row?.offsetTop ?? Infinity);
}

function coloured(node, colour) {
  node.style.setProperty("--colour", colour);
  return node;
}

const warning = (text) => el("p.warning", {}, text);
const chip = (text) => el("span.chip", {}, text);
const action = (key, name) => keyButton("", key, kbd(key), name);

function about({ task }) {
  return el(
    "section",
    { id: "about" },
    el("h1", {}, task.key),
    auditing ? aboutAudit(task) : aboutReview(task),
    task.problem && warning(`The picture cannot be shown: ${task.problem}.`),
    task.held_by && warning(heldNote(task.held_by, "this image")),
    task.stale_draft && warning(`This is your draft. Since you began it, ${task.changed}.`),
    el(
      "div.actions",
      {},
      task.settled && action("O", "Reopen"),
      task.draft && action("⇧D", "Discard my draft"),
    ),
  );
}

const aboutAudit = ({ standing }) => [
  chip("blind audit"),
  standing && chip(`Your answer: ${contents(standing.boxes.length, standing.unusable)}`),
  el(
    "p",
    {},
    "Box everything that you see, from scratch. All else about this image is withheld, and your answer never changes gold.",
  ),
];

const aboutReview = ({ population, settled, method, reasons, draft, stale_draft }) => [
  population !== "ordinary" && chip(population),
  settled && chip(method),
  Object.values(reasons).map((text) => el("p", {}, text)),
  settled && el("p", {}, "It is settled. Saving overrules that; reopening sends it to the queue."),
  settled && draft && !stale_draft && warning("This is your draft, and not its gold."),
];

function starts({ task, now, kept }) {
  const option = (key, chosen, name, note) =>
    keyButton(
      `.start.${chosen ? "chosen" : ""}`,
      key,
      kbd(key),
      el("b", {}, name),
      note && el("span", {}, note),
    );
  const usable = !now.unusable;
  const blank = usable && now.basis === "blank";
  const nothing = blank && !kept.length && now.mayBeEmpty;
  const rater = ({ name, number, unusable, boxes }, n) => {
    const note = unusable ? "unusable" : String(boxes.length);
    return coloured(
      option(String(n + 1), now.rater === number, name, note),
      raterColour(task, number),
    );
  };
  const inUnion = task.proposals?.filter((p) => p.in_union).length;
  return el(
    "section",
    { id: "starts" },
    el(
      "h2",
      {},
      auditing ? "Or say" : "Start from",
      !auditing && el("small", {}, "with the number of boxes"),
    ),
    el(
      "div",
      {},
      !auditing && [
        ...ratersByName(task).map(rater),
        task.raters.length > 1 && option("U", false, "Union", String(inUnion)),
        task.has_votes && state.project.agreement === "images" && option("J", false, "Judges"),
        option("B", false, "Blank"),
        task.standing && option("G", false, task.settled ? "Its gold" : "Old gold"),
      ],
      option("0", nothing, auditing ? "Nothing is here" : "Nothing"),
      option("!", now.unusable, "Unusable"),
    ),
  );
}

function boxes(edit) {
  const { task, visible, open, selected } = edit;
  const row = (item) =>
    el(
      `li.${item.state}`,
      {
        role: "option",
        ariaSelected: item.id === selected,
        onclick: () => (select(item), changed()),
      },
      coloured(el("i", {}, markOf(task, item) || (item.own ? "+" : "=")), colourOf(task, item)),
      el("b", {}, item.box.label),
      item.box.crowd && el("span.quiet", {}, "crowd"),
      item.flagged &&
        el("span.flag", { title: "The judges could not settle this box" }, "no verdict"),
      item.settled_by && el("span.quiet", {}, SETTLED_BY[item.settled_by]),
      el("span.votes", {}, votesOn(item)),
      el("span.state", {}, STATES[item.state]),
    );
  const settled = visible.filter(isSettled);
  const rows = [...visible.filter((item) => !isSettled(item)), ...settled];
  const from = Math.max(rows.findIndex((item) => item.id === selected) - MOST_ROWS + 1, 0);
  const standing = settled.filter((item) => item.state === "in").length;
  const summary = [open.length && `${open.length} undecided`, standing && `${standing} settled`];
  return el(
    "section",
    { id: "boxes" },
    el("h2", {}, "Boxes", el("small", {}, summary.filter(Boolean).join(" · "))),
    el("ul", { role: "listbox", ariaLabel: "Boxes" }, rows.slice(from, from + MOST_ROWS).map(row)),
  );
}

/**
 * Define the selected box's label first, and then the others in dispute. An auditor gets them all.
 */
function definitions(edit) {
  const { labels } = state.project;
  const items = [edit.selection, ...edit.disputed, ...edit.visible];
  const names = new Set([
    ...items.map((item) => item?.box.label),
    ...(auditing ? Object.keys(labels) : []),
  ]);
  const defined = [...names]
    .filter((name) => Object.hasOwn(labels, name) && labels[name])
    .slice(0, 12);
  const entry = (name) => el("p.definition", {}, el("b", {}, name), " ", labels[name]);
  return (
    defined.length > 0 &&
    el(
      "section",
      { id: "definitions" },
      el("h2", {}, "Definitions"),
      el("div", {}, defined.map(entry)),
    )
  );
}

function ratings(edit) {
  const rate = (name, value) => (edit.rate(name, value), changed());
  const scale = ([name, [low, high]]) => {
    const now = edit.now.ratings[name];
    const step = (value) =>
      el(
        "button",
        {
          ariaPressed: value === now,
          onclick: ({ detail }) => detail < 2 && rate(name, value === now ? null : value),
        },
        String(value),
        el(
          "span",
          {},
          edit.task.raters.map(
            ({ name: title, ratings }, n) =>
              ratings[name] === value &&
              coloured(el("i", { title }), raterColour(edit.task, n + 1)),
          ),
        ),
      );
    const slider = { type: "range", min: low, max: high, value: now ?? low, ariaLabel: name };
    return el(
      `div.scale.${state.rating?.scale === name ? "active" : ""}`,
      {},
      el("span", {}, name),
      high - low < 10
        ? Array.from({ length: high - low + 1 }, (_, n) => step(low + n))
        : [
            el("input", { ...slider, onchange: (event) => rate(name, event.target.valueAsNumber) }),
            String(now ?? "–"),
          ],
    );
  };
  const scales = Object.entries(edit.task.scales ?? {});
  const title = el("h2", {}, "Ratings", el("small", {}, kbd("R"), " then a number"));
  return scales.length > 0 && el("section", { id: "ratings" }, title, scales.map(scale));
}

function revisions({ task }) {
  const line = ({ revision, state: what, reviewer, at, note }) =>
    el(
      "p.quiet",
      {},
      `${revision}. ${what} ${reviewer ? `by ${reviewer}` : `because ${note}`}, ${new Date(at).toLocaleString()}`,
    );
  return (
    task.revisions?.length > 0 &&
    el("section", {}, el("h2", {}, "Revisions"), task.revisions.map(line))
  );
}
