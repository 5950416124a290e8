// These helpers build elements. Strings become text, and nothing is ever parsed as HTML.

export const $ = (selector) => document.querySelector(selector);

/**
 * Build an element, as in `el("p.quiet", {title: "…"}, "text", child)`. Children that are false or
 * null are left out.
 */
export function el(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes.filter(Boolean));
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const kbd = (key) => el("kbd", {}, key);

/** Build a button that does what a key does. */
export function keyButton(selector, key, ...children) {
  const button = el(`button${selector}`, {}, ...children);
  button.dataset.press = key;
  return button;
}

export const counted = (n, one, many = `${one}s`) =>
  `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

export const boxCount = (n) => counted(n, "box", "boxes");

export const words = (name) => name.replaceAll("_", " ");

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
