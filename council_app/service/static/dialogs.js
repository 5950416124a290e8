// These dialogs ask for a line of text, a button or one choice out of many, or list the keys.
// Esc or a click outside dismisses each of them.

import { el, fill, kbd } from "./dom.js";
import { sentence } from "./notices.js";

const MOST_SHOWN = 200;
const GAP = 12;

/** Show what `build(close)` returns, and resolve to what `close` is called with, or null. */
function modal(id, build, { required = false, beside } = {}) {
  return new Promise((resolve) => {
    const dialog = el("dialog", { id });
    const close = (value) => {
      dialog.onclose = null;
      dialog.close();
      dialog.remove();
      resolve(value);
    };
    const dismiss = () => (required ? dialog.showModal() : close(null));
    dialog.onclose = dismiss;
    dialog.oncancel = (event) => (event.preventDefault(), dismiss());
    // A press outside dismisses it, but no release, since the drag that opened it ends outside.
    // Nor does the second press of a double click on the button that opened it.
    dialog.onmousedown = ({ target, detail }) => {
      if (target === dialog && detail < 2 && !required) close(null);
    };
    document.body.append(fill(dialog, el("div", {}, build(close))));
    dialog.showModal();
    if (beside) placeBeside(dialog, beside);
    dialog.querySelector("input")?.select();
  });
}

function placeBeside(dialog, [left, top, right]) {
  dialog.classList.add("beside");
  const { width, height } = dialog.getBoundingClientRect();
  const x = right + width + 2 * GAP < innerWidth ? right + GAP : left - width - GAP;
  dialog.style.left = `${Math.min(Math.max(x, GAP), innerWidth - width - GAP)}px`;
  dialog.style.top = `${Math.max(Math.min(top, innerHeight - height - GAP), GAP)}px`;
}

const form = (title, why, onSubmit, ...children) =>
  el(
    "form",
    { onsubmit: (event) => (event.preventDefault(), onSubmit()) },
    el("h2", {}, title),
    el("p", {}, why),
    children,
  );

const cancel = (close) => el("button", { type: "button", onclick: () => close(null) }, "Cancel");

/**
 * Ask for a text, and resolve to it, or to null on dismissal. A `required` one cannot be dismissed.
 */
export function ask(title, why, { type = "text", value = "", required = false } = {}) {
  const input = el("input", { type, value, ariaLabel: title, autocomplete: "off" });
  Object.assign(input, { required: true, pattern: ".*\\S.*" });
  if (type === "text") input.maxLength = 100;
  const submit = el("button.primary", {}, "Continue", kbd("Enter"));
  const build = (close) => {
    const buttons = el("footer", {}, !required && cancel(close), submit);
    return form(title, why, () => close(input.value.trim()), input, buttons);
  };
  return modal("ask", build, { required });
}

/**
 * Resolve to the chosen button's text, or to null. Cancel has the focus, so a stray Enter is
 * harmless.
 */
export function chooseOne(title, why, choices) {
  const build = (close) => {
    const button = (text, n) =>
      el(
        n === choices.length - 1 ? "button.primary" : "button",
        { type: "button", onclick: () => close(text) },
        text,
      );
    return form(title, why, () => {}, el("footer", {}, cancel(close), choices.map(button)));
  };
  return modal("confirm", build);
}

export const confirm = async (title, why, yes) => (await chooseOne(title, why, [yes])) === yes;

/** Sort an exact match first, and the others by where the typed text begins in them. */
function matching(choices, typed) {
  const place = ({ value }) =>
    value === typed ? -1 : value.toLowerCase().indexOf(typed.toLowerCase());
  return choices
    .filter((choice) => choice.value === typed || place(choice) >= 0)
    .sort((a, b) => place(a) - place(b))
    .slice(0, MOST_SHOWN);
}

/**
 * Ask for one of `choices`: a list of `{value, note}`, or an async function of the typed text.
 * The dialog leaves the rectangle `beside` in sight. It resolves to a value, or to null.
 */
export function pick(placeholder, choices, { beside } = {}) {
  const build = (close) => {
    const input = el("input", { placeholder, ariaLabel: placeholder, spellcheck: false });
    const list = el("ul", { role: "listbox" });
    let [matches, at, searching] = [[], 0, null];
    const row = ({ value, note }, n) =>
      el(
        "li",
        { role: "option", ariaSelected: n === at, onclick: () => close(value) },
        el("b", {}, value),
        el("span", {}, note),
      );
    const show = (why = "Nothing matches.") => {
      fill(list, matches.length ? matches.map(row) : el("p.quiet", {}, why));
      list.children[at]?.scrollIntoView({ block: "nearest" });
    };
    const take = (offered, failure) => {
      [matches, at, searching] = [matching(offered, input.value.trim()), 0, null];
      show(failure && sentence(`The list cannot be fetched: ${failure.message}`));
    };
    input.oninput = () => {
      if (Array.isArray(choices)) return take(choices);
      const search = choices(input.value.trim()).then(
        (offered) => searching === search && take(offered),
        (error) => searching === search && take([], error),
      );
      searching = search;
    };
    input.onkeydown = async (event) => {
      const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!by && event.key !== "Enter") return;
      event.preventDefault();
      while (searching) await searching; // Never choose from the matches of an earlier text.
      if (!matches.length) return;
      if (!by) return close(matches[at].value);
      at = (at + by + matches.length) % matches.length;
      show();
    };
    input.oninput();
    return [input, list];
  };
  return modal("picker", build, { beside });
}

/** List the keys of `groups`, which is `{title: commands}`. */
export function showHelp(groups) {
  const row = ({ keys, shown = keys, does }) => [
    el("dt", {}, ...shown.map((key) => (key === "…" ? key : kbd(key)))),
    el("dd", {}, does),
  ];
  const group = ([title, rows]) =>
    el("section", {}, el("h2", {}, title), el("dl", {}, rows.map(row)));
  return modal("help", (close) => {
    const onkeydown = (event) => {
      if (event.key !== "?") return;
      event.preventDefault();
      close();
    };
    const button = el("button", { onclick: close, onkeydown }, "Close", kbd("Esc"));
    return [el("footer", {}, button), el("div", {}, Object.entries(groups).map(group))];
  });
}
