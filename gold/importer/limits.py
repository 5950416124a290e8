"""Every imported case is checked for boxes outside the picture, bad ratings and excess size."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from council.cases import Box, Case
from council.errors import CouncilError
from council.geometry import MOST_OVERLAPS, SLIVER, clip
from council.sweep import overlaps
from gold.formats import names
from gold.formats.ledger import Ledger
from gold.formats.readers.base import Place

MOST_BOXES = 20_000
"""One image may have this many boxes, from all of its annotators together."""
MOST_NESTING = 32
"""Free-form data, such as a box's attributes, may be nested this deep."""


def box_lists(case: Case) -> list[tuple[Box, ...]]:
    return [a.boxes for a in case.annotations] + ([case.gold.boxes] if case.gold else [])


def clipped(case: Case, ledger: Ledger, at: Place, *, earlier: bool = False) -> Case:
    """Cut a case's boxes to the picture. A shape stays as it was drawn, and its bounds are cut.

    `earlier` is for boxes that were counted by an earlier import.
    """
    width, height = case.width or float("inf"), case.height or float("inf")

    def inside(boxes: Sequence[Box]) -> bool:
        for box in boxes:
            x1, y1, x2, y2 = box.xyxy
            if not (
                0 <= x1 < x2 - SLIVER and 0 <= y1 < y2 - SLIVER and x2 <= width and y2 <= height
            ):
                return False
        return True

    def cut(boxes: Sequence[Box]) -> tuple[Box, ...]:
        left = []
        for box in boxes:
            xyxy = clip(box.xyxy, case.width, case.height)
            if xyxy is None and earlier:
                ledger.note("earlier boxes dropped: outside the image", str(at))
            elif xyxy is None:
                ledger.leave_out("boxes", "no area inside the image", str(at))
            elif xyxy == box.xyxy:
                left.append(box)
            else:
                beyond = max(abs(a - b) for a, b in zip(xyxy, box.xyxy, strict=True))
                ledger.note("boxes clipped to the image", str(at), beyond > 0.005)
                left.append(replace(box, xyxy=xyxy))
        return tuple(left)

    if not all(inside(a.boxes) for a in case.annotations):
        annotations = tuple(replace(a, boxes=cut(a.boxes)) for a in case.annotations)
        case = case.model_copy(update={"annotations": annotations})
    if case.gold and not inside(case.gold.boxes):
        gold = case.gold.model_copy(update={"boxes": cut(case.gold.boxes)})
        case = case.model_copy(update={"gold": gold})
    return case


def check_size(case: Case, at: Place) -> None:
    """Refuse an image with too many boxes or overlaps, over all annotations, or too long a name."""
    if (boxes := sum(map(len, box_lists(case)))) > MOST_BOXES:
        raise at.error(f"{case.key!r} has {boxes:,} boxes, past the limit of {MOST_BOXES:,}")
    if boxes * boxes / 2 > MOST_OVERLAPS:
        try:
            overlaps([box.xyxy for own in box_lists(case) for box in own])
        except CouncilError as error:
            raise at.error(f"{case.key!r}: {error}") from error
    if len(case.key) > names.LONGEST or len(case.image or "") > names.LONGEST:
        raise at.error(f"the image's name is past the limit of {names.LONGEST:,} characters")


def check_ratings(
    case: Case, scales: Mapping[str, tuple[int, int]], ledger: Ledger, at: Place
) -> None:
    for annotation in case.annotations:
        for scale, value in annotation.ratings.items():
            if (span := scales.get(scale)) is None:
                ledger.note(f"ratings of {scale!r} go unused: no such scale is set", str(at))
            elif value is not None and not span[0] <= value <= span[1]:
                raise at.error(
                    f"the rating {scale} is {value}, outside its scale of {span[0]} to "
                    f"{span[1]}. Scales are set under [ratings] in council.toml"
                )


def check_data(case: Case, at: Place) -> None:
    """Check the sizes of a case's masks, and the depth of its free-form data."""
    free_form: list[object] = [case.camera]
    if case.gold:
        free_form += case.gold.edit_summary, case.gold.agreement_at_gold
    for boxes in box_lists(case):
        for box in boxes:
            if box.attributes:
                free_form.append(box.attributes)
            if box.mask and case.width and box.mask.size != (case.height, case.width):
                height, width = box.mask.size
                raise at.error(
                    f"a mask is {width}×{height}, but {case.key!r} is {case.width}×{case.height}"
                )
    for data in free_form:
        if data and _too_deep(data, MOST_NESTING):
            raise at.error(f"data is nested past the limit of {MOST_NESTING} levels")


def _too_deep(data: object, levels: int) -> bool:
    if levels < 0:
        return True
    if type(data) is dict:
        data = list(data.values())
    for item in data if type(data) is list else ():
        if type(item) in (dict, list) and _too_deep(item, levels - 1):
            return True
    return False
