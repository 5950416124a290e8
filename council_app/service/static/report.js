// This keeps the reader's place in the served report while they visit the review page.

const STORED = "place in the report";
const folds = [...document.querySelectorAll("details")];

function remember() {
  const overlay = document.querySelector(":popover-open");
  const open = folds.map((fold) => fold.open);
  const place = { open, scrollY, overlay: overlay?.id, within: overlay?.scrollTop };
  sessionStorage.setItem(STORED, JSON.stringify(place));
}

function restore() {
  const place = JSON.parse(sessionStorage.getItem(STORED));
  if (!place) return;
  folds.forEach((fold, n) => (fold.open = place.open[n] ?? fold.open));
  scrollTo(0, place.scrollY);
  const overlay = document.getElementById(place.overlay);
  overlay?.showPopover();
  overlay?.scrollTo(0, place.within);
}

// The browser would restore the scroll before the folds are open again, and so land elsewhere.
history.scrollRestoration = "manual";
addEventListener("pageshow", restore);
addEventListener("pagehide", remember);
