"""An explanation's picture has the raters' boxes on the left, and the result on the right."""

from collections.abc import Iterable, Iterator, Sequence
from colorsys import hls_to_rgb
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from council.errors import InputError
from council.methods import GOLD_METHODS
from council.record import BoxFields, Proceedings, as_box
from council_app.explaining.facts import ExplainedObject, Explanation
from council_app.explaining.phrases import is_a_machines, rater_names
from gold import images
from judges.panels.marks import COLOURS, SETTLED, TAG_HEIGHT, Mark, draw_marks, tag_picture

SIDE = 800
"""The longer side of each half has this many pixels."""
GAP = 8
MOST_LABELS = 20
"""With more boxes than this, their tags would hide the picture, and are cut to their numbers."""
_MARGIN = 6
_RESULTS = {
    "gold": "#8fb4ff",
    "settled": "#8fb4ff",
    "by the raters": "#8fb4ff",
    "by the judges": "#5cff5c",
    "by a person": "#ff7af5",
    "by a suggestion": "#ffffff",
    "a machine's": "#00e5ff",
    "unchecked": "#ffe119",
    "undecided": "#ff9f1a",
    "dropped": "#c4c8d0",
}
_SETTLERS = {
    "raters": "by the raters",
    "judges": "by the judges",
    "reviewer": "by a person",
    "suggestion": "by a suggestion",
}


class _Drawn(NamedTuple):
    box: BoxFields
    number: str
    entry: str
    """This names the legend's entry, which gives the box its colour."""


def draw(explanation: Explanation, path: Path | None) -> Image.Image:
    """Draw an explanation on the photo at `path`, or on grey if that is missing."""
    photo, zoom = _photo(explanation, path)
    names, numbers = rater_names(explanation), count(1)
    numbered = bool(explanation["council"] and not explanation["objects"])
    work = [
        _Drawn(box, f"p{next(numbers)}" if numbered else "", name)
        for name, rater in zip(names, explanation["raters"], strict=True)
        for box in rater["boxes"]
    ]
    result = list(_result(explanation))
    used = {drawn.entry for drawn in result}
    legend = {explanation["method"]: SETTLED} | {k: c for k, c in _RESULTS.items() if k in used}
    halves = [(work, dict(zip(names, distinct_colours(len(names)), strict=True))), (result, legend)]
    width = max(photo.width, SIDE // 2)
    legends = [_legend(colours, width) for _, colours in halves]
    top = max(legend.height for legend in legends)
    sheet = Image.new("RGB", (2 * width + GAP, photo.height + top), "#20242c")
    for left, (boxes, colours), key in zip((0, width + GAP), halves, legends, strict=True):
        sheet.paste(key, (left, 0))
        sheet.paste(draw_marks(photo, _marks(boxes, colours), zoom), (left, top))
    return sheet


def distinct_colours(n: int) -> Sequence[str]:
    """Return `n` different colours, all light enough for black text."""
    if n <= len(COLOURS):
        return COLOURS[:n]
    wheel = (hls_to_rgb(k / n, (0.6, 0.8)[k % 2], 1) for k in range(n))
    return ["#" + "".join(f"{round(part * 255):02x}" for part in rgb) for rgb in wheel]


def _marks(boxes: Sequence[_Drawn], colours: dict[str, str]) -> list[Mark]:
    marks, labels = [], {drawn.box["label"] for drawn in boxes}
    named = len(boxes) <= (MOST_LABELS if len(labels) > 1 else MOST_LABELS // 4)
    for box, number, entry in boxes:
        # The built-in font has little but ASCII.
        label = box["label"][:24] if named and box["label"].isascii() else ""
        tag, width = f"{number} {label}".strip(), 1 if entry == "dropped" else 2
        marks.append(Mark.of(as_box(box), tag, colours[entry], width))
    return marks


def _legend(colours: dict[str, str], width: int) -> Image.Image:
    """Draw a legend of this width, in as many rows as it needs."""
    placed, left, top = [], _MARGIN, _MARGIN
    for text, colour in colours.items():
        tag = tag_picture(text, colour)
        if left > _MARGIN and left + tag.width > width:
            left, top = _MARGIN, top + TAG_HEIGHT + _MARGIN
        placed.append((tag, (left, top)))
        left += tag.width + _MARGIN
    legend = Image.new("RGB", (width, top + TAG_HEIGHT + _MARGIN), "#20242c")
    for tag, corner in placed:
        legend.paste(tag, corner)
    return legend


def _result(explanation: Explanation) -> Iterable[_Drawn]:
    """Return the boxes of the right half, which shows what became of the raters' work."""
    is_gold = explanation["method_id"] in GOLD_METHODS
    if explanation["objects"] and not (explanation["review"] and is_gold):
        return _by_object(explanation["objects"])
    if is_gold:
        return [_Drawn(box, "", _special(box) or "gold") for box in explanation["boxes"]]
    if council := explanation["council"]:
        return _by_proposal(
            council, [box for rater in explanation["raters"] for box in rater["boxes"]]
        )
    return []


def _by_object(objects: Sequence[ExplainedObject]) -> Iterator[_Drawn]:
    """Yield each object's kept boxes or, if it has none, all of its candidates."""
    for number, obj in enumerate(objects, 1):
        entry = _SETTLERS.get(obj["settled_by"] or "")
        if entry and obj["kept"]:
            yield from (_Drawn(box, str(number), _special(box) or entry) for box in obj["kept"])
        else:
            state = "dropped" if entry else "undecided"
            yield from (_Drawn(c["box"], str(number), state) for c in obj["candidates"])


def _by_proposal(council: Proceedings, boxes: Sequence[BoxFields]) -> Iterator[_Drawn]:
    """Yield those of the raters' `boxes` that still stand after a vote on the whole image."""
    outcomes = {p["id"]: p["status"] for p in council["source_proposals"]}
    for group in council["label_decisions"].values():
        for decision in group["decisions"]:
            outcomes |= dict.fromkeys(decision["proposals"], decision["outcome"])
    for box, (proposal, outcome) in zip(boxes, outcomes.items(), strict=True):
        if outcome not in ("remove", "partner"):
            entry = "settled" if outcome in ("locked", "retain") else "undecided"
            yield _Drawn(box, proposal, entry)


def _special(box: BoxFields) -> str | None:
    return "a machine's" if is_a_machines(box) else "unchecked" if box.get("unchecked") else None


def _photo(explanation: Explanation, path: Path | None) -> tuple[Image.Image, float]:
    """Return the photo at the size of one half, and the factor that scales coordinates to it."""
    if path:
        with suppress(InputError):
            size, zoom = _fitted(*images.upright_size(path))
            return images.load(path, zoom).resize(size), zoom
    drawn = [explanation["boxes"], *(rater["boxes"] for rater in explanation["raters"])]
    right, bottom = (max([99, *(b["xyxy"][n] * 1.05 for d in drawn for b in d)]) for n in (2, 3))
    size, zoom = _fitted(explanation["width"] or right, explanation["height"] or bottom)
    return Image.new("RGB", size, "#707684"), zoom


def _fitted(width: float, height: float) -> tuple[tuple[int, int], float]:
    zoom = SIDE / max(width, height)
    return (max(round(width * zoom), 1), max(round(height * zoom), 1)), zoom
