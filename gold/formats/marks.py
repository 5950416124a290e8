"""A gold box that nobody has confirmed carries marks, which exports write and imports read back."""

from collections.abc import Callable
from dataclasses import replace

from council.cases import Box
from gold.formats.shapes import BoxExtras

MARKS = ("settled_by", "chance", "unchecked")


def marks_of(box: Box) -> dict[str, object]:
    """Return the fields that mark a box as a guess, or as unchecked. Any other box has none."""
    marks: dict[str, object] = {}
    if box.settled_by == "suggestion":
        marks |= {"settled_by": box.settled_by, "chance": box.chance}
    return marks | {"unchecked": True} if box.unchecked else marks


def marks_as_text(box: Box) -> dict[str, str]:
    """Return a box's marks for a format that has only text."""
    return {name: str(value).lower() for name, value in marks_of(box).items()}


def read_marks(field: Callable[[str], object]) -> BoxExtras:
    """Return the marks among a box's fields, which `field` gives by name. Raises ValueError."""
    extras = BoxExtras()
    if str(field("unchecked")).lower() in ("true", "1", "1.0"):
        extras["unchecked"] = True
    if field("settled_by") == "suggestion":
        extras["settled_by"], extras["chance"] = "suggestion", _chance(field("chance"))
    return extras


def without_marks(boxes: tuple[Box, ...]) -> tuple[Box, ...]:
    """Return boxes as a rater's own. Whoever hands in an export as their work has confirmed it."""
    if not any(box.settled_by or box.unchecked for box in boxes):
        return boxes
    return tuple(replace(box, settled_by=None, chance=None, unchecked=False) for box in boxes)


def _chance(value: object) -> float:
    try:
        if 0 <= (chance := float(str(value).replace(",", "."))) <= 1:
            return chance
    except ValueError:
        pass
    raise ValueError(f"a box that a suggestion settled needs a chance from 0 to 1, not {value!r}")
