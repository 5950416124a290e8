// What the reviewer has chosen, what is on screen, and what comes next.

import { unsent } from "../outbox.js";

const remembered = JSON.parse(sessionStorage.getItem("questions")) ?? {};

export const state = {
  project: null,
  progress: null,
  label: "", // Only questions about this label.
  sheets: false,
  tileSize: 0, // An index into the sheet's sizes.
  group: null, // The `{label, lean}` that sheets are being drawn from.
  ...remembered,
  heldToo: false, // Also ask what is open in other tabs.
  screen: null, // Null between two screens, so that no key answers what is not yet shown.
  first: [], // To be asked one at a time before anything else.
  ahead: [],
  skipped: [],
  history: [], // What Z takes back: see undo.js.
  conflicts: 0, // Pictures that some raters call unusable.
  kept: new Map(), // For each question answered here, its boxes, which its neighbours then show.
  status: "",
};

/** Change a choice that outlasts a reload, and a visit to the editor. */
export function choose(choices) {
  const { label, sheets, tileSize, group } = Object.assign(state, choices);
  sessionStorage.setItem("questions", JSON.stringify({ label, sheets, tileSize, group }));
}

export const nameOf = ({ key, id }) => `${id} ${key}`;

export const referenceTo = ({ key, id }) => ({ key, id });

export const among = (questions) => {
  const names = new Set(questions.map(nameOf));
  return (question) => names.has(nameOf(question));
};

/** How many boxes at the start of each option are those of a settled object, which always stays. */
export const settledIn = ({ repeats, options }) => (repeats ? options[0].length : 0);

export const unsentAnswers = () => unsent().flatMap(({ items = [] }) => items);

/** The other boxes around a question, as `{box, open}`, with this page's own answers applied. */
export const nearbyOf = ({ key, nearby }) =>
  nearby.flatMap(({ id, boxes, open }) => {
    const kept = state.kept.get(nameOf({ key, id }));
    return (kept ?? boxes).map((box) => ({ box, open: open && !kept }));
  });
