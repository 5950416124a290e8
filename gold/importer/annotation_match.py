"""Which stored annotation a new one takes the place of, and what of the stored one is kept.

The same boxes in another order, or under other IDs, must leave a case as it was: under
`agreement = "images"` both decide the gold and the docket.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from council.cases import Annotation, Box, Case
from council.identity import identity

GOLD = ""
"""The owner of an image's existing gold."""


def owner(annotation: Annotation) -> str:
    """Return what identifies an annotation on its image: its annotator, or else its ID."""
    return annotation.annotator or f"id {annotation.id}"


def owners(case: Case) -> list[str]:
    return [owner(a) for a in case.annotations] + ([GOLD] if case.gold else [])


def own_id(annotation: Annotation) -> str:
    """Return the ID as its file gave it, without the suffix that `with_distinct_ids` adds."""
    return annotation.id.removesuffix(f":{annotation.annotator}")


def in_stored_order(
    new: tuple[Box, ...], stored: tuple[Box, ...], renames: Mapping[str, str]
) -> tuple[Box, ...] | None:
    """Return the stored boxes with the new ones' other data, or None if they are not drawn alike."""
    if new == stored:
        return stored
    if len(new) != len(stored):
        return None

    waiting, ordered = defaultdict(list), []
    for box in new:
        waiting[identity(box, renames)].append(box)
    for old in stored:
        if not (alike := waiting[identity(old, renames)]):
            return None
        box = alike.pop(alike.index(old) if old in alike else 0)
        ordered.append(
            replace(box, label=old.label, xyxy=old.xyxy, polygon=old.polygon, rotated=old.rotated)
        )
    return tuple(ordered)


def pair(
    stored: Sequence[Annotation],
    new: Sequence[Annotation],
    renames: Mapping[str, str],
    *,
    renumbered: Sequence[Annotation],
) -> list[Annotation | None]:
    """Find for each new annotation the stored one by the same person.

    They go by name, or by ID where either has none. Those in `renumbered` may have been given other
    IDs, so an unsigned annotation with the same boxes is taken for one of them first.
    """

    def same_work(old: Annotation, one: Annotation) -> bool:
        return (
            not one.annotator
            and old in renumbered
            and old.report == one.report
            and in_stored_order(one.boxes, old.boxes, renames) is not None
        )

    ids = {one.id for one in new}
    tests = (
        lambda old, one: one.annotator and old.annotator == one.annotator,
        lambda old, one: old.id == one.id and same_work(old, one),
        same_work,
        lambda old, one: not (old.annotator and one.annotator) and own_id(old) == one.id,
        # Its ID has gone to an annotation that was recognised by its boxes.
        lambda old, one: not one.annotator and old in renumbered and old.id in ids,
    )
    free = list(stored)
    found: list[Annotation | None] = [None] * len(new)
    for test in tests:
        for n, one in enumerate(new):
            if not found[n] and (match := next((old for old in free if test(old, one)), None)):
                found[n] = match
                free.remove(match)
    return found


def with_distinct_ids(annotations: Sequence[Annotation]) -> tuple[Annotation, ...]:
    """Add the annotator's name to each ID that occurs twice, as when two files count from 1."""
    ids = [own_id(annotation) for annotation in annotations]
    if len(set(ids)) == len(ids):
        return tuple(annotations)
    return tuple(
        replace(a, id=f"{own}:{a.annotator}") if a.annotator and ids.count(own) > 1 else a
        for a, own in zip(annotations, ids, strict=True)
    )
