// Several parts of the page share these words for raters, images and answers.

import { me } from "../api.js";
import { boxCount } from "../dom.js";
import { state } from "./state.js";

export const contents = (boxes, unusable) =>
  unusable ? "unusable" : boxes ? boxCount(boxes) : "nothing to mark";

export const answerNote = ({ boxes, unusable, unsent }) =>
  contents(boxes, unusable) + (unsent ? " · a change is not sent" : "");

export const heldNote = (name, image) =>
  `${name} is working on ${image}${name === me.name ? " in another tab" : ""}.`;

export const imageNote = ({ method_id, reasons }) =>
  reasons.map((reason) => state.project.reasons[reason]).join(" ") ||
  state.project.methods[method_id];

/** List the task's raters in the order of their names, so that key 2 is usually rater-2. */
export const ratersByName = ({ raters }) =>
  raters
    .map((rater, n) => ({ ...rater, number: n + 1 }))
    .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));

export const SETTLED_BY = {
  raters: "raters",
  judges: "judges",
  reviewer: "answered",
  suggestion: "a guess",
};
