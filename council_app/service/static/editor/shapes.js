// These functions outline a box's polygon, rotated box or mask, and move it as a whole.

export const hasShape = (box) => Boolean(box.polygon || box.rotated || box.mask);

const shifted = (rings, dx, dy) =>
  rings.map((ring) => ring.map(([x, y]) => [rounded(x + dx), rounded(y + dy)]));

/** Round away the noise that adding fractions leaves. */
export const rounded = (value) => Math.round(value * 1e6) / 1e6;

const rectangle = ([x1, y1, x2, y2]) => [
  [x1, y1],
  [x2, y1],
  [x2, y2],
  [x1, y2],
];

/**
 * Return a box's outline as rings of points. `masks` has each mask's outline, measured from its top
 * left corner.
 */
export function ringsOf({ xyxy, polygon, rotated, mask }, masks) {
  if (polygon) return polygon;
  if (mask && masks?.[mask.counts]) return shifted(masks[mask.counts], xyxy[0], xyxy[1]);
  if (!rotated) return [rectangle(xyxy)];
  const [x, y, width, height, degrees] = rotated;
  const turn = new DOMMatrix().translate(x, y).rotate(degrees);
  const corners = rectangle([-width / 2, -height / 2, width / 2, height / 2]);
  return [corners.map(([x, y]) => turn.transformPoint({ x, y })).map(({ x, y }) => [x, y])];
}

/**
 * Return the box moved to `xyxy`. Its shape goes along; a mask's pixels are moved by the service.
 */
export function placed(box, xyxy) {
  const [dx, dy] = [xyxy[0] - box.xyxy[0], xyxy[1] - box.xyxy[1]];
  const [x, y, ...rest] = box.rotated ?? [];
  return {
    ...box,
    xyxy,
    area: hasShape(box) ? box.area : null,
    polygon: box.polygon && shifted(box.polygon, dx, dy),
    rotated: box.rotated && [rounded(x + dx), rounded(y + dy), ...rest],
  };
}

const areaOf = ([x1, y1, x2, y2]) => Math.max(x2 - x1, 0) * Math.max(y2 - y1, 0);

/**
 * Score how surely one box is the other after an edit: their IoU, plus 1 if they are of one size.
 */
export function likeness({ xyxy: a }, { xyxy: b }) {
  const shared = areaOf(a.map((side, n) => (n < 2 ? Math.max : Math.min)(side, b[n])));
  const oneSize = [0, 1].every((n) => rounded(a[n + 2] - a[n]) === rounded(b[n + 2] - b[n]));
  return shared / (areaOf(a) + areaOf(b) - shared) + oneSize;
}

/** Return a text that is equal for two boxes that were drawn the same. */
export const signature = ({ label, xyxy, crowd, polygon, rotated, mask }) =>
  JSON.stringify([label, xyxy, Boolean(crowd), polygon, rotated, mask?.counts]);
