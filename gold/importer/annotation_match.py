"""A new annotation is matched with the stored one that it replaces, and keeps that one's order.

The same boxes in another order, or under other IDs, must leave a case as it was: under
`agreement = "images"` both decide the gold and the docket.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from council.cases import Annotation, Box, Case
from council.identity import identity

GOLD = ""
"""This stands in for an annotator's name as the owner of an image's existing gold."""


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
    """Put the new boxes in the stored order, with the stored labels and shapes.

    Return None if the two lists differ in a label or a shape. Other data, such as attributes, is
    taken from the new boxes.
    """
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

    Annotations are matched by annotator, or by ID where either has no annotator. Those in
    `renumbered` may have been given other IDs, so an unsigned annotation with the same boxes is
    taken for one of them first.
    """

    def same_work(old: Annotation, incoming: Annotation) -> bool:
        return (
            not incoming.annotator
            and old in renumbered
            and old.report == incoming.report
            and in_stored_order(incoming.boxes, old.boxes, renames) is not None
        )

    ids = {incoming.id for incoming in new}
    tests = (
        lambda old, incoming: incoming.annotator and old.annotator == incoming.annotator,
        lambda old, incoming: old.id == incoming.id and same_work(old, incoming),
        same_work,
        lambda old, incoming: (
            not (old.annotator and incoming.annotator) and own_id(old) == incoming.id
        ),
        # The old annotation's ID has gone to another, which was recognised by its boxes.
        lambda old, incoming: not incoming.annotator and old in renumbered and old.id in ids,
    )
    free = list(stored)
    matches: list[Annotation | None] = [None] * len(new)
    for test in tests:
        for n, incoming in enumerate(new):
            if not matches[n] and (
                match := next((old for old in free if test(old, incoming)), None)
            ):
                matches[n] = match
                free.remove(match)
    return matches


def with_distinct_ids(annotations: Sequence[Annotation]) -> tuple[Annotation, ...]:
    """Add the annotator's name to each ID that occurs twice, as when two files count from 1."""
    ids = [own_id(annotation) for annotation in annotations]
    if len(set(ids)) == len(ids):
        return tuple(annotations)
    return tuple(
        replace(a, id=f"{own}:{a.annotator}") if a.annotator and ids.count(own) > 1 else a
        for a, own in zip(annotations, ids, strict=True)
    )
