"""A region of a Label Studio annotation is the results that share an ID. It becomes a shape."""

from typing import Any

import msgspec

from gold.formats import masks
from gold.formats.delimited import plain
from gold.formats.marks import read_marks
from gold.formats.readers.base import Place, ReadContext, Work, size_of
from gold.formats.readers.label_studio_tasks import StudioResult
from gold.formats.shapes import Shape, ellipse, masked, polygon, rectangle, with_attributes

_SOURCES = {"manual": "drawn", "prediction": "machine", "prediction-changed": "machine"}
LABEL_CONTROLS = ("label", "labels", "class", "classes", "category", "species")


def add_region(context: ReadContext, work: Work, region: list[StudioResult], at: Place) -> None:
    """Add a region to a work, as one shape for each of its labels. Raises ValueError."""
    kinds = {result.type.removesuffix("labels") for result in region}
    labels = [label for result in region for label in result.value.all_labels]
    if (shape := _shape(region[0], kinds)) is None:
        if "keypoint" in kinds:
            context.no_box(work, "keypoint", at, labels[0].strip() if labels else "")
        else:
            context.unread(work, max(kinds) or "unknown", at)
        return
    answers = {r.from_name or r.type: r for r in region if r.value.answer is not None}
    labels = labels or _take_labels_from(context, region, answers, at)
    shape.extras = with_attributes({name: result.value.answer for name, result in answers.items()})
    if notes := _notes(region[0]):
        shape.extras |= read_marks(notes.get)
    if source := _SOURCES.get(region[0].origin or ""):
        shape.extras["source"] = source
    if len(labels := list(dict.fromkeys(labels))) > 1:
        context.ledger.note("regions with several labels: a box for each", str(at))
    for label in labels or [""]:
        work.shapes.append(msgspec.structs.replace(shape, label=label.strip()))


def _notes(result: StudioResult) -> dict[str, str]:
    """Return a region's notes of the form `name: value`, in which our export marks a box."""
    lines = result.meta.get("text") if isinstance(result.meta, dict) else None
    return dict(str(line).partition(": ")[::2] for line in lines) if isinstance(lines, list) else {}


def _take_labels_from(
    context: ReadContext, region: list[StudioResult], answers: dict[str, StudioResult], at: Place
) -> list[str]:
    """Remove from `answers` the one that gives an unlabelled region its labels, and return those."""
    if control := _label_control(context, region, answers):
        context.label_controls.add(control)
        return _chosen(answers.pop(control).value.answer)
    if answers:
        cause = "unlabelled regions with answers that may be their label (see [import] label_field)"
        context.ledger.note(cause, f"{at} ({', '.join(answers)})")
    return []


def _shape(result: StudioResult, kinds: set[str]) -> Shape | None:
    value = result.value
    x, y, rotation = value.x or 0.0, value.y or 0.0, value.rotation or 0.0
    if "polygon" in kinds and value.points:
        return polygon("", [side for point in value.points for side in point[:2]])
    if value.radiusX is not None and value.radiusY is not None:
        return ellipse("", x, y, value.radiusX, value.radiusY, rotation)
    if None not in (value.x, value.y) and value.width is not None and value.height is not None:
        shape = rectangle("", x, y, value.width, value.height)
        shape.rotation, shape.about_corner = rotation, True
        return shape
    if "rectangle" in kinds:
        raise ValueError("a rectangle needs x, y, width and height")
    if value.rle and (size := size_of(result.original_width, result.original_height)):
        shape = masked("", masks.from_brush(value.rle, size))
        (x1, y1, x2, y2), (sx, sy) = shape.xyxy, (100 / side for side in size)
        shape.xyxy = x1 * sx, y1 * sy, x2 * sx, y2 * sy
        return shape
    return None


def _label_control(
    context: ReadContext, region: list[StudioResult], answers: dict[str, StudioResult]
) -> str | None:
    """Return the control whose answer labels a bare `<Rectangle>`: a taxonomy, or a choice."""
    if chosen := context.settings.label_field:
        return chosen if chosen in answers else None
    if any(result.type.endswith("labels") for result in region):
        return None
    named = [name for name in answers if plain(name) in LABEL_CONTROLS]
    fitting = named or [name for name, result in answers.items() if result.value.taxonomy]
    return fitting[0] if len(fitting) == 1 else None


def _chosen(answer: Any) -> list[str]:
    """Return the labels in an answer. A taxonomy gives the path to each, of which the end counts."""
    choices = answer if isinstance(answer, list) else [answer]
    return [str(c[-1] if isinstance(c, list) else c) for c in choices if c not in ([], "")]
