"""This module reads a PATH with its format's reader, and then applies what holds for every format."""

from gold.formats import namesakes, placeholders, splits
from gold.formats.readers.base import ReadContext
from gold.formats.registry import formats
from gold.formats.shapes import Shape

LEAST_FLAGGED = 3
"""Fewer boxes than this may all be crowds by chance."""


def read_entries(context: ReadContext) -> None:
    """Fill `context.entries`."""
    format_ = formats()[context.format]
    assert format_.read, "JSON Lines is streamed by gold.formats.readers.native"
    context.file_per_image = format_.file_per_image
    context.entries.extend(format_.read(context))
    placeholders.remove(context)
    namesakes.keep_apart(context)
    splits.assign(context)
    _account_for_outlines(context)
    _account_for_other_marks(context)
    _check_crowd_flags(context)


def _account_for_outlines(context: ReadContext) -> None:
    for entry in context.entries:
        for shape in (shape for work in entry.works for shape in work.shapes):
            if shape.oval:
                context.ledger.note("ellipses, kept as polygons", str(entry.at))
            elif shape.rings and min(map(len, shape.rings)) < 6:
                shape.rings = [ring for ring in shape.rings if len(ring) >= 6]
                cause = "outlines of fewer than three points, of which only the bounds count"
                context.ledger.note(cause, str(entry.at))


def _account_for_other_marks(context: ReadContext) -> None:
    """Mark as incomplete each work in which an object has no label, or only a point or a line.

    A point is an object of its own if its label has boxes elsewhere, but none in this work.
    Otherwise it is a keypoint.
    """
    works = [work for entry in context.entries for work in entry.works]
    boxed = {shape.label for work in works for shape in work.shapes}
    for work in works:
        if work.other_marks or "" in boxed:
            own = {shape.label for shape in work.shapes}
            unboxed = boxed.intersection(work.other_marks) - own - {""}
            work.is_incomplete |= "" in own or bool(unboxed)


def _check_crowd_flags(context: ReadContext) -> None:
    """Stop if every box is flagged to be ignored, which is a tool's habit more often than a fact."""
    setting = context.settings.crowd_flags
    shapes = [s for entry in context.entries for work in entry.works for s in work.shapes]
    if setting == "clear":
        for shape in filter(_is_flagged, shapes):
            extras = (shape.extras or {}).copy()
            extras.pop("crowd", None)
            others = {k: v for k, v in extras.pop("attributes", {}).items() if k != "difficult"}
            shape.extras = extras | {"attributes": others} if others else extras
            context.ledger.note("flags cleared, as [import] crowd_flags says", str(context.at))
    elif not setting and len(shapes) >= LEAST_FLAGGED and all(map(_is_flagged, shapes)):
        raise context.at.error(
            f"all {len(shapes):,} of its boxes are flagged as crowds or as difficult, so no "
            "detector could be scored on them. If they are ordinary objects, say crowd_flags = "
            '"clear" under [import] in council.toml; if the flags are right, say "keep"'
        )


def _is_flagged(shape: Shape) -> bool:
    extras = shape.extras or {}
    return bool(extras.get("crowd")) or extras.get("attributes", {}).get("difficult") is True
