// This module fetches and decodes pictures, whole or in part, and keeps the latest.

import { request } from "./api.js";
import { clamp } from "./dom.js";

const MOST_WHOLE = 2_000_000; // A picture with more pixels reaches a question as crops.
const LONGEST_CROP = 4096;

/** Make a cache of the `most` promises that were last asked for, without those that failed. */
function latest(most) {
  const kept = new Map();
  return (name, load) => {
    const loading = kept.get(name) ?? load();
    loading.catch(() => kept.delete(name));
    kept.delete(name);
    kept.set(name, loading);
    if (kept.size > most) kept.delete(kept.keys().next().value);
    return loading;
  };
}

const decoded = latest(6); // A decoded photo can take 100 MB.
const crops = latest(300);

const fetchFile = (route, { key, picture }, query) =>
  request("GET", route, { key, sha256: picture, reviewer: null, tab: null, ...query }).then(
    (response) => response.blob(),
  );

/** Resolve to the whole picture of a task or a question. */
export const pictureOf = (image) =>
  decoded(image.picture, () => fetchFile("picture", image).then(createImageBitmap));

export const isLarge = ({ width, height }) => width * height > MOST_WHOLE;

/**
 * Have the service cut `[x, y, width, height]` out of a picture, and resolve to `{file, region}`.
 */
export async function cropOf(image, [x, y, width, height], pixelsAcross) {
  const span = (start, length, side) => {
    const low = clamp(Math.floor(start), 0, side - 1);
    return [low, clamp(Math.ceil(start + length), low + 1, side)];
  };
  const [[x1, x2], [y1, y2]] = [span(x, width, image.width), span(y, height, image.height)];
  const longest = Math.max(x2 - x1, y2 - y1) * Math.min(pixelsAcross / width, 1);
  const query = { x1, y1, x2, y2, longest: Math.min(Math.ceil(longest), LONGEST_CROP) };
  const name = JSON.stringify([image.picture, query]);
  const file = await crops(name, () => fetchFile("crop", image, query));
  return { file, region: [x1, y1, x2 - x1, y2 - y1] };
}

/** Resolve to a `{bitmap, region}` that covers as much of this region as the picture has. */
export async function pieceOf(image, wanted, pixelsAcross) {
  if (!isLarge(image))
    return { bitmap: await pictureOf(image), region: [0, 0, image.width, image.height] };
  const { file, region } = await cropOf(image, wanted, pixelsAcross);
  return { bitmap: await createImageBitmap(file), region };
}
