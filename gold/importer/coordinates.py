"""An import stops if its boxes contradict the way in which their numbers were read."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from council.cases import Box
from gold.formats.readers.base import AssumedLayout, Place, ReadContext
from gold.formats.shapes import Size

INSIDE = 0.9
"""A box leaves the image if less than this share of it is inside."""
LEAST_LEAVING = 5
"""Fewer boxes than this may all leave the image by chance."""
LEAST_WITHOUT_SIZES = 30
"""With no image sizes, it takes this many boxes that all read as corners to raise the question."""


def check_units(context: ReadContext) -> None:
    """Stop at a file whose boxes mostly end before they start, or are undeclared fractions."""
    boxes, backwards = 0, []
    fractions: dict[str | None, Place] = {}
    in_pixels = set()
    for entry in context.entries:
        for work in () if entry.full else entry.works:
            boxes += len(work.shapes)
            for shape in work.shapes:
                x1, y1, x2, y2 = shape.xyxy
                if x2 < x1 or y2 < y1:
                    backwards.append((entry.at, shape.xyxy))
                if x2 > 1.5 or y2 > 1.5:
                    in_pixels.add(work.annotator)
                elif x2 % 1 > 0 or y2 % 1 > 0:
                    fractions.setdefault(work.annotator, entry.at)
    if len(backwards) > boxes / 50:
        at, xyxy = backwards[0]
        raise at.error(
            f"the box {list(xyxy)} ends before it starts, as do {len(backwards):,} of {boxes:,}. "
            f"Are corners and sizes mixed up?{_layout_setting(context)}"
        )
    if backwards:
        context.ledger.note("boxes with swapped corners", str(backwards[0][0]), len(backwards))
    if undeclared := [at for annotator, at in fractions.items() if annotator not in in_pixels]:
        _refuse_fractions(context, undeclared[0])


def _layout_setting(context: ReadContext) -> str:
    if context.format == "coco" and context.settings.coco_bbox:
        return f' council.toml says coco_bbox = "{context.settings.coco_bbox}"'
    if context.format == "csv":
        return (
            " If the last two numbers are sizes, name them under [import.csv] in council.toml: "
            'columns = { box_width = "HEADER", box_height = "HEADER" }'
        )
    return ""


def _refuse_fractions(context: ReadContext, at: Place) -> None:
    cause = "every coordinate is within 0 to 1, so these look like fractions, not pixels"
    if context.format != "csv":
        raise at.error(cause)
    if not context.settings.csv.units:
        raise at.error(f'{cause}. Say units = "fractions" under [import.csv] in council.toml')


@dataclass(slots=True)
class _FileFit:
    first: Place
    layout: AssumedLayout | None
    boxes: int = 0
    with_sizes: int = 0
    leaving: int = 0
    not_corners: int = 0
    """This counts the boxes whose four numbers could not be two corners in the image."""
    example: str = ""

    @property
    def reads_as_corners(self) -> bool:
        if not self.layout or self.not_corners > self.boxes / 50:
            return False
        if not self.with_sizes:
            return self.boxes >= LEAST_WITHOUT_SIZES
        return self.leaving >= max(3, self.with_sizes / 10)

    @property
    def mostly_leaves(self) -> bool:
        return self.leaving >= LEAST_LEAVING and 2 * self.leaving > self.with_sizes


class FitCheck:
    """This check counts how the boxes of one PATH fit their images, before they are clipped."""

    def __init__(self) -> None:
        self._files: dict[str, _FileFit] = {}

    def add(
        self,
        boxes: Sequence[Box],
        size: Size | None,
        at: Place,
        group: str,
        layout: AssumedLayout | None = None,
    ) -> None:
        """Count one annotation. The annotations of a `group`, usually a file, are judged together."""
        fit = self._files.get(group) or self._files.setdefault(group, _FileFit(at, layout))
        width, height = size or (inf, inf)
        fit.boxes += len(boxes)
        fit.with_sizes += len(boxes) if size else 0
        for box in boxes if size else ():
            x1, y1, x2, y2 = box.xyxy
            if x1 >= 0 and y1 >= 0 and x2 <= width and y2 <= height:
                continue
            across, down = min(x2, width) - max(x1, 0), min(y2, height) - max(y1, 0)
            if max(across, 0) * max(down, 0) < INSIDE * (x2 - x1) * (y2 - y1):
                if not fit.leaving:
                    numbers = ", ".join(f"{side:g}" for side in box.xyxy)
                    fit.first, fit.example = at, f"[{numbers}] on {width}×{height}"
                fit.leaving += 1
        # Once a hundred boxes have ruled out corners, the rest need not be looked at.
        if layout and fit.not_corners < 100:
            share = 0.5 if layout.is_centred else 0
            for box in boxes:
                x1, y1, x2, y2 = box.xyxy
                x, y = x1 + share * (x2 - x1), y1 + share * (y2 - y1)
                fit.not_corners += not (x < x2 - x1 <= width + 1 and y < y2 - y1 <= height + 1)
        elif layout:
            fit.not_corners += len(boxes)

    def refuse(self, context: ReadContext) -> None:
        for fit in self._files.values():
            count = f"{fit.leaving:,} of {fit.with_sizes:,}"
            leaving = f"{count} boxes leave the image, as {fit.example} does"
            if fit.layout and fit.reads_as_corners:
                raise fit.first.error(
                    f"the four numbers of a box look like two corners, not a place and a size: "
                    f"{leaving if fit.leaving else 'the last two always exceed the first two'}. "
                    f"Say which they are in council.toml: {fit.layout.as_corners}, or "
                    f"{fit.layout.as_assumed}"
                )
            if fit.mostly_leaves and not context.settings.mostly_outside:
                corners = fit.layout and f"If they are two corners, say {fit.layout.as_corners}. "
                raise fit.first.error(
                    f"{leaving}. Were they drawn at another size, or do their numbers mean "
                    f"something else? {corners or ''}If they are right, say mostly_outside = true "
                    "under [import] in council.toml, and they are clipped"
                )
