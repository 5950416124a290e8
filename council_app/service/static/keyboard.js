// Keys and their buttons run commands. Each page has a table of them: `{keys, shown, does, run}`.

import { isDoubled } from "./clicks.js";
import { $ } from "./dom.js";

/** Name a key as those tables do: "Y", "⇧Y", "Space", "Enter", "/". */
function keyName({ key, shiftKey }) {
  if (/^[a-z]$/i.test(key)) return (shiftKey ? "⇧" : "") + key.toUpperCase();
  return key === " " ? "Space" : key;
}

/** Find the command for a key. A command's `keys` are a list or a pattern. */
export const commandIn = (commands, key) =>
  commands.find(({ keys }) => keys.test?.(key) ?? keys.includes(key));

/**
 * Call `press(key, event)` for each key, and for each click on a `keyButton`. It says whether the
 * key meant anything. The event has `repeat` for a held key and the later clicks of a double click.
 */
export function onPress(press) {
  addEventListener("keydown", (event) => {
    const { target, ctrlKey, metaKey, altKey } = event;
    const key = keyName(event);
    if (event.defaultPrevented || $("dialog[open]")) return;
    if (target.matches("button, a") && ["Enter", "Space"].includes(key)) return;
    const forBrowser = ctrlKey || metaKey || (altKey && !key.startsWith("Arrow"));
    if (forBrowser && !key.endsWith("Z")) return;
    if (press(key, event)) event.preventDefault();
  });
  addEventListener("click", ({ target, detail }) => {
    const key = target.closest("[data-press]")?.dataset.press;
    if (key) press(key, { repeat: detail > 1 && isDoubled(), clicked: true });
  });
  // A clicked button would otherwise keep the focus, and take the next Enter for itself.
  addEventListener("mousedown", (event) => {
    if (event.target.closest("button")) event.preventDefault();
  });
}
