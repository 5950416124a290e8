// These functions crop a picture, and draw outlines on top.

import { clamp, el } from "../dom.js";

const SMALLEST_VIEW = 40; // Fewer of the picture's pixels than this would be a blur.
const TAG = 12; // A label's text is this many pixels high on screen.
const SVG = "http://www.w3.org/2000/svg";

/** Return the corners around all the boxes in question. */
export function boundsOf({ options, width, height }) {
  if (!options.length) return [0, 0, width, height];
  const side = (n) => (n < 2 ? Math.min : Math.max)(...options.flat().map(({ xyxy }) => xyxy[n]));
  return [0, 1, 2, 3].map(side);
}

/**
 * Return the `[x, y, width, height]` to show in a frame of this `aspect`: the question's boxes, and
 * `context` times their size around them. To show more of the picture near its edge, they may lie
 * off centre by `slack`, as a share of the frame.
 */
export function regionOf(question, aspect, context, slack = 0) {
  const [x1, y1, x2, y2] = boundsOf(question);
  const wanted = Math.max(Math.max((x2 - x1) / aspect, y2 - y1) * context, SMALLEST_VIEW);
  const height = Math.min(wanted, Math.max(question.width / aspect, question.height));
  const width = height * aspect;
  const start = (middle, size, side) => {
    if (size >= side) return (side - size) / 2;
    const centred = middle - size / 2;
    return clamp(clamp(centred, 0, side - size), centred - slack * size, centred + slack * size);
  };
  const x = start((x1 + x2) / 2, width, question.width);
  return [x, start((y1 + y2) / 2, height, question.height), width, height];
}

/** Draw a region on a canvas of its own, `across` screen pixels wide. Later `pieces` lie on top. */
export function cutOut(pieces, region, across) {
  const width = Math.max(Math.round(across * devicePixelRatio), 1);
  const canvas = el("canvas", { width, height: Math.ceil((width * region[3]) / region[2]) });
  const pen = canvas.getContext("2d");
  pen.imageSmoothingQuality = width < region[2] ? "medium" : "low";
  pen.scale(canvas.width / region[2], canvas.height / region[3]);
  pen.translate(-region[0], -region[1]);
  for (const piece of pieces) pen.drawImage(piece.bitmap, ...piece.region);
  return { canvas, region };
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function drawn(box, role) {
  const [x1, y1, x2, y2] = box.xyxy;
  const d = box.outline.length
    ? box.outline.map((ring) => `M${ring.join(" ")}Z`).join("")
    : `M${x1} ${y1}H${x2}V${y2}H${x1}Z`;
  const paths = ["halo", "line"].map((layer) => svg("path", { d, class: layer }));
  return svg("g", { class: role }, ...paths);
}

function tag({ label, xyxy: [x, y] }, size) {
  return svg(
    "text",
    { x: x + size / 3, y: y + size, "font-size": size, "stroke-width": size / 4 },
    label,
  );
}

/**
 * Draw the boxes in question on a cut-out, over the `nearby` ones, each `{box, open}`. Of those,
 * the ones under another label say so. The first `settled` of `boxes` are not in question.
 */
export function crop({ canvas, region }, boxes, nearby = [], settled = 0) {
  const others = nearby.map(({ box }) => box).filter(({ label }) => label !== boxes[0]?.label);
  const tagSize = (TAG * devicePixelRatio * region[2]) / canvas.width;
  const outlines = svg(
    "svg",
    { viewBox: region.join(" "), preserveAspectRatio: "none" },
    ...nearby.map(({ box, open }) => drawn(box, open ? "open" : "settled")),
    ...others.map((box) => tag(box, tagSize)),
    ...boxes.map((box, n) =>
      drawn(box, n < settled ? "repeated" : box.machine ? "machine" : "asked"),
    ),
  );
  return el("span.crop", {}, canvas, outlines);
}
