// A hint fades by itself. A notice stays, and never takes the keyboard from the image on screen.

import { $, el } from "./dom.js";

const [hints, notices] = [el("p", { id: "hint", role: "status" }), el("div", { id: "notices" })];
notices.role = "alert";
($("main") ?? document.body).append(hints, notices);

let fading;

export function hint(text) {
  hints.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => hint(""), 3500);
}

const shown = new Map();

/** Show a notice, in place of any other on this `topic`. `action` is `[text, function]`. */
export function notice(topic, text, action) {
  withdraw(topic);
  const button = (name, act) => el("button", { onclick: () => (withdraw(topic), act?.()) }, name);
  const node = el(
    "div.notice",
    {},
    el("span", {}, text),
    action && button(...action),
    button("Dismiss"),
  );
  shown.set(topic, node);
  notices.append(node);
}

export function withdraw(topic) {
  shown.get(topic)?.remove();
  shown.delete(topic);
}

export const sentence = (text) => text.replace(/\.?$/, ".");

/** Show an error, unless it is an outage, which has its own notice. */
export const trouble = (error) => error.offline || notice("trouble", sentence(error.message));
