// An Edit is a reviewer's work on one image, with undo. It knows nothing of screen or network.
//
// Each of the task's proposals is an item that is "in", "out" or still "open". A proposal never
// changes: moving or relabelling one puts it out, and puts in a copy that is the reviewer's `own`.
// Items that are not `offered` (own ones, a rater's, the gold's) exist only while they are in.

import { likeness, signature } from "./shapes.js";

const LEAST_LIKENESS = 0.2;

export class Edit {
  /** This is the last proposal that was selected, from which stepping goes on. */
  place = null;
  /** This is the box that was just drawn, until the person selects a box themselves. */
  justDrawn = null;
  #selected = null;
  #past = [];
  #future = [];
  #gesture = null;
  #added = 0;

  constructor(task) {
    this.task = task;
    this.now = this.#fresh();
    // Undo leads from "unusable" back to the boxes, and from a draft back to what it would replace.
    if (task.starts_from_standing) {
      if (task.standing.unusable) this.#past.push([this.now, null]);
      this.now = this.#resumed(task.standing);
    }
    if (task.draft) {
      this.#past.push([{ ...this.now, borrowed: true }, null]);
      this.now = { ...this.#resumed(task.draft), mayBeEmpty: task.draft.basis !== "blank" };
    }
    this.selected = this.open[0]?.id ?? null;
  }

  get selected() {
    return this.#selected;
  }

  set selected(id) {
    if (id !== this.#selected) this.#gesture = null;
    [this.#selected, this.justDrawn] = [id, null];
    if (this.selection?.offered) this.place = id;
  }

  get selection() {
    return this.now.items.find((item) => item.id === this.#selected);
  }

  get kept() {
    return this.now.items.filter((item) => item.state === "in");
  }

  /** List the items to draw. A settled object shows only the boxes that stand for it. */
  get visible() {
    const standing = new Set(this.kept.map((item) => item.object));
    return this.now.items.filter(
      (item) => item.state !== "out" || !item.settled_by || !standing.has(item.object),
    );
  }

  /** List the proposals that were left to a person, in the task's order. */
  get disputed() {
    return this.now.items.filter(
      (item) => item.offered && (!item.settled_by || item.state === "open"),
    );
  }

  get open() {
    return this.disputed.filter((item) => item.state === "open");
  }

  /**
   * Say whether the boxes are someone else's as they stand, which the person may only be looking
   * at.
   */
  get isBorrowed() {
    return Boolean(this.now.borrowed);
  }

  /** Say why the edit cannot be completed yet, or return null. */
  get obstacle() {
    const { basis, unusable, mayBeEmpty } = this.now;
    if (unusable) return null;
    if (this.open.length) return "Keep or drop the dashed boxes first, with Y and X.";
    if (!basis && this.task.raters?.length) return "Choose where to start first.";
    if (!this.kept.length && !mayBeEmpty)
      return "Draw a box, or press 0 if there is nothing to mark.";
    return null;
  }

  toJSON() {
    const [basis, { rater, ratings, unusable }] = [this.#basis, this.now];
    const boxes = this.kept.map((item) => item.box);
    const undecided = this.open.map((item) => item.id);
    const offered = new Map((this.task.proposals ?? []).map(({ id, state }) => [id, state]));
    const decided = this.now.items
      .filter(({ id, state }) => offered.has(id) && offered.get(id) !== state)
      .map((item) => item.id);
    const { version } = this.task;
    return { version, basis, rater, boxes, ratings, unusable, undecided, decided };
  }

  takeRater(rater) {
    const { unusable, ratings, boxes } = this.task.raters[rater - 1];
    this.#start(this.#resumed({ basis: "annotator", rater, boxes, ratings, unusable }));
  }

  takeStanding() {
    this.#start(this.#resumed(this.task.standing));
  }

  takeUnion() {
    this.takeProposals("union", (p) => (p.in_union ? "in" : "out"));
  }

  takeBlank({ mayBeEmpty }) {
    this.takeProposals("blank", () => "out", mayBeEmpty);
    this.now.borrowed = false;
  }

  /**
   * Start again, with each proposal as `stateOf` says. Ratings stay, unless they were a rater's.
   */
  takeProposals(basis, stateOf, mayBeEmpty = true) {
    const fresh = this.#fresh(stateOf);
    const ratings = this.now.rater ? fresh.ratings : this.now.ratings;
    this.#start({ ...fresh, basis, mayBeEmpty, ratings });
  }

  /**
   * List the other forms of a box: a proposal's moved copies, or the proposals behind such a copy.
   */
  formsOf(item) {
    return this.now.items.filter(
      (other) => item.object && other.object === item.object && item.offered !== other.offered,
    );
  }

  rivalsOf(item) {
    return [...this.now.items.filter(({ id }) => item.rivals.includes(id)), ...this.formsOf(item)];
  }

  /** Keep a box, and drop the items that it is `insteadOf`. */
  keep(item, insteadOf) {
    const states = new Map(insteadOf.map(({ id }) => [id, "out"]));
    this.#change({ items: this.#with(states.set(item.id, "in")), unusable: false });
  }

  /** Keep every open box that has no kept rival. Of two rivals, the union's stays. */
  keepOpen() {
    const states = new Map(this.kept.map((item) => [item.id, "in"]));
    for (const item of this.open.sort((a, b) => b.in_union - a.in_union)) {
      const beaten = this.rivalsOf(item).some(({ id }) => states.get(id) === "in");
      states.set(item.id, beaten ? "out" : "in");
    }
    this.#change({ items: this.#with(states), unusable: false });
  }

  drop(items) {
    const states = new Map(items.map((item) => [item.id, "out"]));
    this.#change({ items: this.#with(states), mayBeEmpty: true });
  }

  add(box) {
    const item = this.#item(box, { own: true });
    this.#change({ items: [...this.now.items, item], unusable: false });
    this.selected = item.id;
    this.justDrawn = item.id;
  }

  /** Put `box` in place of the selected one. Changes of one `gesture` are undone together. */
  alter(box, gesture) {
    const item = this.selection;
    if (signature(box) === signature(item.box)) return;
    const copy = this.#item({ ...box, score: null }, { own: true, object: item.object });
    const replaced = [item, ...this.open.filter(({ id }) => item.rivals.includes(id))];
    const items = [...this.#with(new Map(replaced.map(({ id }) => [id, "out"]))), copy];
    this.#change({ items, unusable: false }, gesture);
    this.#selected = copy.id;
  }

  rate(scale, value) {
    this.#change({ ratings: { ...this.now.ratings, [scale]: value } });
  }

  toggleUnusable() {
    this.#change({ unusable: !this.now.unusable });
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push([this.now, this.selected]);
    [this.now, this.selected] = from.pop();
    this.#gesture = null;
  }

  #change(fields, gesture = null) {
    if (!gesture || gesture !== this.#gesture) this.#past.push([this.now, this.selected]);
    this.#gesture = gesture;
    this.#future = [];
    this.now = { ...this.now, basis: this.#basis, borrowed: false, ...fields };
  }

  /** To work on the boxes as they were first shown is to start from the union. */
  get #basis() {
    return this.now.basis ?? (this.task.proposals?.length ? "union" : "blank");
  }

  #start(now) {
    this.#change({ ...now, borrowed: true });
    [this.selected, this.place] = [null, null];
  }

  #fresh(stateOf = (proposal) => proposal.state) {
    const items = (this.task.proposals ?? []).map((p) => ({
      ...p,
      offered: true,
      state: stateOf(p),
    }));
    const ratings = this.#onScales(this.task.ratings);
    return { basis: null, rater: null, unusable: false, mayBeEmpty: false, ratings, items };
  }

  /** Build the state for a draft, a revision or a rater, whose boxes are matched by value. */
  #resumed({ basis, rater, boxes, ratings, unusable, undecided }) {
    if (unusable && !boxes.length && !undecided?.length)
      return { ...this.#fresh(), unusable, ...(rater && { basis, rater }) };
    const open = new Set(undecided);
    const { items } = this.#fresh((p) => (open.has(p.id) ? "open" : "out"));
    const offered = Map.groupBy(items, (item) => signature(item.box));
    const elsewhere = this.#origins();
    for (const box of boxes) {
      const free = offered.get(signature(box))?.filter((item) => item.state === "out") ?? [];
      const same = free.find((item) => item.raters.includes(rater)) ?? free[0];
      if (same) Object.assign(same, { state: "in", box });
      else items.push(this.#item(box, elsewhere.get(signature(box)) ?? { own: true }));
    }
    findOriginals(items);
    return {
      basis,
      rater,
      unusable,
      items,
      mayBeEmpty: true,
      ratings: this.#onScales(ratings ?? this.task.ratings),
    };
  }

  /** Map the boxes that are no proposals to where they come from: the gold, or a rater. */
  #origins() {
    const { standing, raters } = this.task;
    const gold = raters && standing ? standing.boxes.map((box) => [signature(box), {}]) : [];
    const drawn = (raters ?? []).flatMap(({ boxes, objects }, n) =>
      boxes.map((box, i) => [signature(box), { raters: [n + 1], object: objects[i] }]),
    );
    return new Map([...gold, ...drawn]);
  }

  #item(box, fields) {
    const id = `added${++this.#added}`;
    return { id, box, state: "in", offered: false, raters: [], rivals: [], ...fields };
  }

  #with(states) {
    return this.now.items
      .map((item) => ({ ...item, state: states.get(item.id) ?? item.state }))
      .filter((item) => item.offered || item.state === "in");
  }

  #onScales(ratings) {
    const scales = Object.keys(this.task.scales ?? {});
    return Object.fromEntries(scales.map((name) => [name, ratings?.[name] ?? null]));
  }
}

/**
 * A stored box does not say which proposal it was made from. Give each the likeliest dropped one.
 */
function findOriginals(items) {
  const dropped = items.filter((item) => item.offered && item.state === "out");
  const pairs = items
    .filter((item) => !item.offered && !item.object)
    .flatMap((copy) => dropped.map((from) => [likeness(copy.box, from.box), copy, from]))
    .filter(([alike]) => alike >= LEAST_LIKENESS);
  const standing = new Set(items.flatMap((item) => (item.state === "in" ? item.object : [])));
  for (const [, copy, { object }] of pairs.sort(([a], [b]) => b - a)) {
    if (!copy.object && !standing.has(object)) standing.add((copy.object = object));
  }
}
