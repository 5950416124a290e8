// This puts the edit on screen in the outbox, as a draft or as a finished review.

import { clamp } from "../dom.js";
import { find, flush, put } from "../outbox.js";
import { ROUTES, visiting } from "./routes.js";

const PAUSE_MS = 400;
const LONGEST_LOOK_MS = 60_000;

export const slotOf = (key) => `${location.pathname} ${key}`;

/** Return the task, with any later draft that the service has not taken yet. */
export function withUnsent(task) {
  const entry = find(slotOf(task.key));
  return entry ? { ...task, draft: entry.body } : task;
}

/**
 * On a visit from a question, only what the person changed is saved, as answers, and the rest of
 * the image stays open. Ratings, "unusable" and another start are about the whole image, and make a
 * review.
 */
export function savesAsAnswers({ task, now }) {
  const rated = Object.entries(now.ratings).some(([name, n]) => n !== (task.ratings[name] ?? null));
  const whole = now.unusable || rated || ["annotator", "blank"].includes(now.basis);
  return visiting && Boolean(task.takes_answers) && !whole;
}

/**
 * Say why the edit cannot be saved yet, or return null. An answer is about all of one object's
 * boxes.
 */
export function obstacleTo(edit) {
  if (!savesAsAnswers(edit)) return edit.obstacle;
  const begun = new Set(edit.now.items.flatMap((x) => (x.state === "open" ? [] : x.object)));
  const rest = edit.open.find((item) => begun.has(item.object));
  if (!rest) return null;
  return `A ${rest.box.label} is half decided. Keep or drop its dashed boxes too, with Y and X.`;
}

export class Saver {
  /** It is true if anything that the person did since the image came on screen is in a draft. */
  edited = false;
  #edit;
  #first;
  #saved;
  #draftIsOwnWork;
  #seconds;
  #lastActive = performance.now();
  #timer = null;

  constructor(edit) {
    this.#edit = edit;
    this.#first = this.#saved = edit.now;
    this.#draftIsOwnWork = Boolean(edit.task.draft);
    this.#seconds = edit.task.draft?.seconds ?? 0;
  }

  /**
   * Say whether the screen shows someone else's boxes, while the person's own stay in the draft.
   */
  get isOnlyLooking() {
    return this.#draftIsOwnWork && this.#edit.isBorrowed;
  }

  get isUntouched() {
    return this.#edit.now === this.#first;
  }

  /** Call this on every action. A longer pause than a long look is a break, and is not counted. */
  touch() {
    const now = performance.now();
    this.#seconds += clamp(now - this.#lastActive, 0, LONGEST_LOOK_MS) / 1000;
    this.#lastActive = now;
    if (this.#edit.now === this.#saved) return;
    this.#saved = this.#edit.now;
    if (this.isOnlyLooking) return;
    this.edited = !this.isUntouched;
    const needed = this.edited || Boolean(this.#edit.task.draft);
    this.#draftIsOwnWork = needed && !this.#edit.isBorrowed;
    this.#stash(ROUTES.draft, needed ? this.#body() : null);
    this.#timer = setTimeout(flush, PAUSE_MS);
  }

  /** Queue the finished edit, which goes out before the next request. */
  complete() {
    this.touch();
    this.#stash(savesAsAnswers(this.#edit) ? ROUTES.correct : ROUTES.complete, this.#body());
  }

  #body() {
    const seconds = Math.min(Math.round(this.#seconds * 10) / 10, 86_400);
    return { ...this.#edit.toJSON(), seconds };
  }

  #stash(route, body) {
    clearTimeout(this.#timer);
    const [{ key }, draft] = [this.#edit.task, route === ROUTES.draft];
    put({ route, key, body, draft, page: location.pathname }, slotOf(key));
  }
}
