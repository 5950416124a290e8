// The state holds what the reviewer has chosen, what is on screen, and what comes next.

import { unsent } from "../outbox.js";

const remembered = JSON.parse(sessionStorage.getItem("questions")) ?? {};

export const state = {
  project: null,
  progress: null,
  label: "", // If set, only this label is asked about.
  sheets: false,
  tileSize: 0, // This is an index into the sheet's sizes.
  group: null, // Sheets are being drawn from this `{label, lean}`.
  ...remembered,
  heldToo: false, // Also ask what is open in other tabs.
  screen: null, // It is null between two screens, so that no key answers what is not yet shown.
  first: [], // These are asked one at a time before anything else.
  ahead: [],
  skipped: [],
  history: [], // Z takes back these steps: see undo.js.
  conflicts: 0, // This counts the pictures that only some raters call unusable.
  kept: new Map(), // It has the boxes of each answer given here, for its neighbours to show.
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

/**
 * Count the boxes at the start of each option that belong to a settled object, which always stays.
 */
export const settledIn = ({ repeats, options }) => (repeats ? options[0].length : 0);

export const unsentAnswers = () => unsent().flatMap(({ items = [] }) => items);

/**
 * List the other boxes around a question, as `{box, open}`, with this page's own answers applied.
 */
export const nearbyOf = ({ key, nearby }) =>
  nearby.flatMap(({ id, boxes, open }) => {
    const kept = state.kept.get(nameOf({ key, id }));
    return (kept ?? boxes).map((box) => ({ box, open: open && !kept }));
  });
