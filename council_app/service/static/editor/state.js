// The state holds what is on screen. Whoever changes it calls `changed`, or `redraw` if only the
// view moved.

export const state = {
  project: null,
  edit: null, // It is null between two images, so that no key acts on an unseen picture.
  picture: null,
  view: null,
  votes: null,
  sketch: null, // These are the corners of a box that is being drawn, or waits for its label.
  label: null, // Every new box gets this label. If it is null, the editor asks each time.
  lastLabel: null,
  rating: null, // It is {scale, typed} while the digits set a rating.
  focused: false, // The reviewer is stepping from box to box, and the rest are dimmed.
  bare: false, // The boxes are hidden.
};

export const events = new EventTarget();
export const changed = () => events.dispatchEvent(new Event("changed"));
export const redraw = () => events.dispatchEvent(new Event("redraw"));
