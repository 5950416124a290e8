"""Under rule 2, two objects in one place both stand only if a majority drew both."""

from collections.abc import Iterator, Sequence

from council import geometry, pairing, sweep
from council.objects.model import ImageObject

MOST_TOGETHER = 12
"""A question holds at most this many objects that repeat each other."""


def find_twins(objects: Sequence[ImageObject], needed: int) -> list[tuple[int, int]]:
    """List the pairs of objects that nearly coincide, and that under `needed` raters both drew."""
    boxes = [
        (n, box)
        for n, obj in enumerate(objects)
        if obj.decided or not obj.decided_by
        for box in obj.candidates
    ]
    close = {
        (n, boxes[j][0])
        for (n, box), near in zip(boxes, sweep.overlaps([b.xyxy for _, b in boxes]), strict=True)
        for j in near
        if n < boxes[j][0] and pairing.fit(box, boxes[j][1], geometry.MATCH_IOU)
    }
    return [(a, b) for a, b in sorted(close) if _drew_both(objects[a], objects[b]) < needed]


def _drew_both(first: ImageObject, second: ImageObject) -> int:
    return len({rater for rater, _ in first.members} & {rater for rater, _ in second.members})


def to_ask_together(
    objects: Sequence[ImageObject], twins: Sequence[tuple[int, int]]
) -> Iterator[list[int]]:
    """Yield the sets of twins that become one question.

    A settled object stays out of them unless its twin is settled too: one rater's second box does
    not undo what a majority agreed.
    """
    reopened = {n for pair in twins if all(objects[k].decided for k in pair) for n in pair}
    together = {n: [n] for pair in twins for n in pair if n in reopened or not objects[n].decided}
    for a, b in twins:
        if a in together and b in together:
            joined = sorted({*together[a], *together[b]})
            if len(joined) <= MOST_TOGETHER:
                together |= dict.fromkeys(joined, joined)
    return (ns for n, ns in together.items() if n == ns[0] and (len(ns) > 1 or n in reopened))


def ask_as_repeat(question: ImageObject, settled: ImageObject) -> None:
    """Make a question ask whether it is the same object as a settled one, or a second."""
    if not question.repeats:
        question.options = [(), *question.options[:8]]  # There are nine digit keys.
    question.repeats = [*question.repeats, settled]
    if question.kind not in ("flag", "difficult"):
        question.kind = "split"
