"""Two gold records of one image are compared, to tell a real change from a nudged box."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from council import overlap, pairing
from council.cases import Box
from council.geometry import TOLERANCE
from council.identity import identity
from council.record import GoldRecord, as_box

DETAILS = ("image", "width", "height", "population", "split", "sequence", "frame", "camera")
SAME_OUTLINE = 0.5 - TOLERANCE
"""A box that still overlaps its former self by this IoU was only nudged."""
SAME_OBJECT = 0.1
"""Under this IoU, two boxes of one label are of different objects."""


class Effects(NamedTuple):
    """These are the differences between two records, in words."""

    real: list[str]
    nudges: list[str]


def effects(old: GoldRecord, new: GoldRecord) -> Effects:
    """Describe what changed in the boxes, the ratings and the image's details.

    How the gold was reached plays no part: a box that gained a supporter is the same box.
    """
    old_boxes, new_boxes = ([as_box(box) for box in record["boxes"]] for record in (old, new))
    pairs = _pairs(old_boxes, new_boxes)
    real = [
        *_counted("+{} {}", [box.label for n, box in enumerate(new_boxes) if n not in pairs]),
        *_counted(
            "−{} {}", [old_boxes[n].label for n in set(range(len(old_boxes))) - set(pairs.values())]
        ),
    ]
    changes, nudged = list[str](), list[str]()
    for after, before in ((new_boxes[n], old_boxes[m]) for n, m in pairs.items()):
        if of_this_box := list(_of_box(before, after)):
            changes += of_this_box
        elif identity(before) != identity(after):
            nudged.append(after.label)
    real += _counted("{} {}", changes)
    for scale in old["ratings"] | new["ratings"]:
        if (was := old["ratings"].get(scale)) != (now := new["ratings"].get(scale)):
            real.append(f"{scale} {was} became {now}")
    real += [f"its {name}" for name in DETAILS if old.get(name) != new.get(name)]
    return Effects(real, _counted("{} {} nudged", nudged))


def _pairs(old_boxes: Sequence[Box], new_boxes: Sequence[Box]) -> dict[int, int]:
    """Match each new box with the old box of the same object, where there is one."""
    fits = []
    for new, others in enumerate(pairing.fits(new_boxes, old_boxes, SAME_OBJECT)):
        for iou, old in others:
            relabelled = new_boxes[new].label != old_boxes[old].label
            if iou >= SAME_OUTLINE or not relabelled:
                fits.append((iou < SAME_OUTLINE, relabelled, -iou, new, old))
    return pairing.one_to_one((new, old) for *_, new, old in sorted(fits))


def _of_box(before: Box, after: Box) -> Iterator[str]:
    if before.label != after.label:
        yield f"{before.label} relabelled {after.label}"
    if overlap.iou(before, after) < SAME_OUTLINE:
        yield f"{after.label} redrawn"
    if before.crowd != after.crowd:
        yield f"{after.label} {'now' if after.crowd else 'no longer'} a crowd"
    if (before.attributes or {}, before.track_id) != (after.attributes or {}, after.track_id):
        yield f"{after.label} with other attributes"


def _counted(pattern: str, names: Sequence[str]) -> list[str]:
    return [pattern.format(count, name) for name, count in sorted(Counter(names).items())]
