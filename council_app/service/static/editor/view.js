// A View zooms and pans. It is the one mapping between the picture's pixels and the canvas's.

import { clamp } from "../dom.js";
import { rounded } from "./shapes.js";

const MARGIN = 20;
const SLACK = 80;

export class View {
  scale = 1;
  x = 0;
  y = 0;
  #fittedBefore = 0;

  constructor(canvas, width, height) {
    Object.assign(this, { canvas, width, height });
    this.fit();
  }

  get #room() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  get #fitted() {
    const [across, down] = this.#room;
    return Math.min((across - 2 * MARGIN) / this.width, (down - 2 * MARGIN) / this.height);
  }

  /** Return the middle of what is on screen, in the picture's pixels. */
  get middle() {
    return this.toPicture(...this.#room.map((side) => side / 2));
  }

  toScreen(xyxy) {
    return xyxy.map((value, i) => value * this.scale + (i % 2 ? this.y : this.x));
  }

  /** Turn rings of the picture's points into a path on the canvas. */
  path(rings) {
    const path = new Path2D();
    for (const ring of rings) {
      ring.forEach((point, n) => path[n ? "lineTo" : "moveTo"](...this.toScreen(point)));
      path.closePath();
    }
    return path;
  }

  toPicture(x, y) {
    return [(x - this.x) / this.scale, (y - this.y) / this.scale];
  }

  /**
   * Return the box between two points, clipped to the picture and rounded to a hundredth of a
   * pixel. Return null if nothing is left of it.
   */
  box(xa, ya, xb, yb) {
    const span = (a, b, side) =>
      [Math.min(a, b), Math.max(a, b)].map(
        (value) => Math.round(clamp(value, 0, side) * 100) / 100,
      );
    const [[x1, x2], [y1, y2]] = [span(xa, xb, this.width), span(ya, yb, this.height)];
    return x2 - x1 >= 1 && y2 - y1 >= 1 ? [x1, y1, x2, y2] : null;
  }

  /** Return the box moved as far as the picture allows, at the same size. */
  moved(xyxy, dx, dy) {
    const by = [dx, dy].map((step, n) => {
      const room = [this.width, this.height][n] - xyxy[n + 2];
      return clamp(Math.round(step * 100) / 100, -xyxy[n], room);
    });
    return xyxy.map((value, i) => rounded(value + by[i % 2]));
  }

  fit() {
    this.#centre(this.#fitted, this.width / 2, this.height / 2);
  }

  /** Follow the canvas to another size. A view that was zoomed in stays so. */
  resize() {
    if (this.scale <= Math.max(this.#fittedBefore, this.#fitted)) this.fit();
    else this.pan(0, 0);
  }

  pan(dx, dy) {
    const [across, down] = this.#room;
    this.#fittedBefore = this.#fitted;
    const within = (at, room, side) =>
      side + 2 * MARGIN <= room + 1 ? (room - side) / 2 : clamp(at, room - SLACK - side, SLACK);
    this.x = within(this.x + dx, across, this.width * this.scale);
    this.y = within(this.y + dy, down, this.height * this.scale);
  }

  /** Zoom so that the point of the picture at `x`, `y` on the canvas stays there. */
  zoom(factor, x = this.#room[0] / 2, y = this.#room[1] / 2) {
    const [px, py] = this.toPicture(x, y);
    this.scale = clamp(this.scale * factor, this.#fitted, Math.max(this.#fitted, 40));
    [this.x, this.y] = [x - px * this.scale, y - py * this.scale];
    this.pan(0, 0);
  }

  /** Show a box large enough to judge. The view holds still if it already does. */
  reveal(xyxy) {
    const [across, down] = this.#room;
    const [x1, y1, x2, y2] = this.toScreen(xyxy);
    const side = Math.max(x2 - x1, y2 - y1);
    if (side >= 64 && x1 >= 0 && y1 >= 0 && x2 <= across && y2 <= down) return;
    const wanted = (this.scale * Math.min(across, down)) / 4 / side;
    const scale = Math.max(Math.min(wanted, 12), this.#fitted);
    this.#centre(scale, (xyxy[0] + xyxy[2]) / 2, (xyxy[1] + xyxy[3]) / 2);
  }

  #centre(scale, x, y) {
    const [across, down] = this.#room;
    [this.scale, this.x, this.y] = [scale, across / 2 - x * scale, down / 2 - y * scale];
    this.pan(0, 0);
  }
}
