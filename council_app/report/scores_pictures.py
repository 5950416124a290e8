"""The report marks gold and predictions on a picture in these colours and with these tags."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from council.geometry import XYXY
from judges.panels.marks import Mark

BoxKind = Literal["gold", "missed", "right", "wrong"]
COLOURS = {"gold": "#ffffff", "missed": "#ffe119", "right": "#00e5ff", "wrong": "#ff7af5"}
MOST_TAGS = 12


class DrawnBox(TypedDict):
    kind: BoxKind
    label: str
    xyxy: XYXY
    score: float | None


def marks(boxes: Sequence[DrawnBox]) -> list[Mark]:
    return [Mark(box["xyxy"], "", COLOURS[box["kind"]]) for box in boxes]


def tagged_marks(boxes: Sequence[DrawnBox]) -> list[Mark]:
    """Return marks with the errors on top. The errors are tagged if they are few."""
    errors = [box for box in boxes if box["kind"] in ("missed", "wrong")]
    return [Mark(b["xyxy"], "", COLOURS[b["kind"]], 1) for b in boxes if b not in errors] + [
        Mark(box["xyxy"], _tag(box) if len(errors) <= MOST_TAGS else "", COLOURS[box["kind"]])
        for box in errors
    ]


def _tag(box: DrawnBox) -> str:
    """Return a box's label and score. A label outside ASCII is left out, as the font may
    lack it."""
    label = box["label"][:24] if box["label"].isascii() else ""
    return label if box["score"] is None else f"{label} {box['score']:.2f}".strip()
