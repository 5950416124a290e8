// Each change of screen is a turn, so that a slow one cannot replace a later one.

const LOOK_AGAIN_MS = 4000;

let turn = 0;

/** Return a function that says whether no change of screen has begun since. */
export function thisTurn() {
  const mine = turn;
  return () => mine === turn;
}

export function nextTurn() {
  turn += 1;
  return thisTurn();
}

/**
 * Call `look` shortly, to see whether work has come free. A hidden tab waits, as it would hold work
 * unseen.
 */
export function lookAgain(isCurrent, look) {
  const mustWait = () => document.hidden || document.querySelector("dialog[open]");
  const later = () => isCurrent() && (mustWait() ? lookAgain(isCurrent, look) : look());
  setTimeout(later, LOOK_AGAIN_MS);
}
