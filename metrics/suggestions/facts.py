"""Each image is described to the model in tables of numbers, which can be stored and joined.

No row points at another by its position. A row says how many rows of the next table are its own,
so the tables of a whole project are the images' bytes, joined. Names appear only as codes.
"""

from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from math import log
from typing import Any, NamedTuple

from council import geometry, sweep
from council.cases import Box, Case
from council.challenge import BEYOND_LIMIT, FAINT
from council.methods import PERSON_ONLY
from council.objects.judging import repeats
from council.objects.model import Choice, ImageObject
from council.policy import Policy

Table = Any
"""A table is a NumPy array with named columns. Only `join` imports NumPy: settling needs none."""

OPEN, BY_JUDGES = -1, -2
"""These stand for the answer of a question that no person has answered."""

COLUMNS = {
    # Each rater's row counts the boxes drawn, the objects settled, and those that they drew alike.
    "raters": ("rater", "drawn", "settled", "agreed"),
    # Each label's row sums the logarithms of the size and shape of its settled boxes, and their
    # squares.
    "labels": ("label", "boxes", "size", "size2", "shape", "shape2"),
    # `answer` is the option that a person chose, where 0 is to drop it. `likelihood` is 0 for a
    # question between raters. `draw` is a number from 0 to 1 that follows from its content.
    "questions": (
        *("candidates", "options", "answer", "raters", "drew", "neighbours"),
        *("draw", "likelihood", "score", "asked", "faint", "person_only"),
    ),
    # `iou` and `inside` are with the boxes that stand on the image, and `crowding` with other open
    # ones. A candidate is `barred` if step K refuses it beside a box that stands.
    "candidates": (
        *("label", "support", "size", "shape", "tightness", "iou", "inside", "crowding"),
        *("barred", "backers", "votes", "clashes"),
    ),
    # One row for each rater of the image. The stance is 1 if they drew the candidate, 0 if they drew
    # the object otherwise, and -1 if they drew nothing there.
    "backers": ("rater", "stance"),
    # One row for each seat that voted. The vote is 1, -1, or 0 if unsure. A score is -1 if absent.
    "votes": ("seat", "vote", "score"),
    # How many rows further on lies a candidate of another question that cannot be kept beside it.
    "clashes": ("offset",),
    # The first option of each question drops it. `rivals` says that it keeps two rivals together.
    "options": ("kept", "rivals"),
    "kept": ("candidate",),
}


class Facts(NamedTuple):
    """This holds the joined tables of many images."""

    raters: Table
    labels: Table
    questions: Table
    candidates: Table
    backers: Table
    votes: Table
    clashes: Table
    options: Table
    kept: Table


def join(images: Iterable[Sequence[bytes]]) -> Facts:
    """Join the tables that `describe` gave for each image."""
    import numpy as np

    parts = list(zip(*images, strict=True)) or [()] * len(COLUMNS)
    return Facts._make(
        np.frombuffer(b"".join(part), [(column, "f8") for column in columns])
        for part, columns in zip(parts, COLUMNS.values(), strict=True)
    )


@lru_cache(4096)
def code(name: str) -> int:
    """Return a number that stands for a name, and that a float holds exactly."""
    return int.from_bytes(blake2b(name.encode(errors="replace"), digest_size=6).digest())


def describe(
    case: Case,
    objects: Sequence[ImageObject],
    policy: Policy,
    reviewed: Sequence[Sequence[Box]] | None = None,
    is_challenged: bool = False,
) -> tuple[list[ImageObject], list[bytes]]:
    """Return the objects that the raters left open, and the tables in the order of `COLUMNS`.

    `reviewed` holds the boxes that a review of the whole image kept of each object.
    """
    tables: dict[str, list[float]] = {name: [] for name in COLUMNS}
    raters = [] if is_challenged else [code(rater.annotator or "") for rater in case.raters]
    _add_records(tables, objects, raters)
    if questions := [obj for obj in objects if obj.decided_by != "raters"]:
        kept = reviewed or [() if obj.settled_by == "suggestion" else obj.kept for obj in objects]
        around = iter(_surroundings(objects, kept, questions, policy))
        drawn = sum(bool(obj.members) and obj.reason != FAINT for obj in objects)
        for obj, boxes in zip(objects, kept, strict=True):
            if obj.decided_by != "raters":
                kept_by_person = boxes if reviewed or obj.answer else None
                _add_question(tables, case.key, obj, kept_by_person, len(raters), drawn)
                for n in range(len(obj.candidates)):
                    _add_candidate(tables, obj, n, raters, next(around))
    return questions, [array("d", table).tobytes() if table else b"" for table in tables.values()]


def _size_and_shape(box: Box) -> tuple[float, float]:
    x1, y1, x2, y2 = box.xyxy
    width, height = log(x2 - x1 + 1), log(y2 - y1 + 1)
    return (width + height) / 2, width - height


def _add_records(
    tables: dict[str, list[float]], objects: Sequence[ImageObject], raters: Sequence[int]
) -> None:
    drawn, agreed, settled = [0] * len(raters), [0] * len(raters), 0
    sums: dict[str, list[float]] = {}
    for obj in objects:
        for rater, _ in obj.members if raters else ():
            drawn[rater] += 1
        if obj.decided_by == "raters" and obj.decided:
            settled += 1
            for rater in obj.supporters[0] if raters else ():
                agreed[rater] += 1
            box = obj.candidates[0]
            size, shape = _size_and_shape(box)
            total = sums.setdefault(box.label, [0.0] * 5)
            total[0] += 1
            total[1] += size
            total[2] += size * size
            total[3] += shape
            total[4] += shape * shape
    for rater, own, alike in zip(raters, drawn, agreed, strict=True):
        tables["raters"] += rater, own, settled, alike
    for label, total in sums.items():
        tables["labels"] += code(label), *total


class _Surroundings(NamedTuple):
    iou: float
    inside: float
    crowding: float
    barred: bool
    clashes: list[int]


def _surroundings(
    objects: Sequence[ImageObject],
    kept: Sequence[Sequence[Box]],
    questions: Sequence[ImageObject],
    policy: Policy,
) -> Iterable[_Surroundings]:
    """Say how each candidate of the questions lies among the boxes of the other objects."""
    boxes = [(obj, box) for obj in questions for box in obj.candidates]
    count = len(boxes)
    boxes += [(obj, box) for obj, own in zip(objects, kept, strict=True) for box in own]
    for i, near in enumerate(sweep.overlaps([box.xyxy for _, box in boxes])[:count]):
        (ours, box), iou, inside, crowding, barred, clashes = boxes[i], 0.0, 0.0, 0.0, False, []
        for j, value in near.items():
            theirs, other = boxes[j]
            if theirs is ours or (FAINT in (ours.reason, theirs.reason) and theirs.id == ours.id):
                continue
            if j >= count:
                shared = geometry.intersection(box.xyxy, other.xyxy)
                iou, inside = max(iou, value), max(inside, shared / geometry.area(box.xyxy))
                barred = barred or repeats(ours, box, theirs, other, policy)
            else:
                crowding = max(crowding, value)
                if ours.likelihood is None and repeats(ours, box, theirs, other, policy):
                    clashes.append(j - i)
        yield _Surroundings(iou, inside, crowding, barred, clashes)


def _add_question(
    tables: dict[str, list[float]],
    key: str,
    obj: ImageObject,
    kept_by_person: Sequence[Box] | None,
    raters: int,
    neighbours: int,
) -> None:
    choices = [(), *filter(None, obj.options)]
    answer = BY_JUDGES if obj.decided_by == "judges" else OPEN
    if kept_by_person is not None:
        answer = _nearest(obj, choices, kept_by_person)
    tables["questions"] += (
        len(obj.candidates),
        len(choices),
        answer,
        raters,
        len({rater for rater, _ in obj.members}),
        neighbours,
        code(f"{key} {obj.id}") / 2**48,
        0 if obj.likelihood is None else max(obj.likelihood, 1e-6),
        -1 if obj.score is None else obj.score,
        obj.reason not in (BEYOND_LIMIT, FAINT),
        obj.reason == FAINT,
        obj.reason in PERSON_ONLY,
    )
    for choice in choices:
        tables["options"] += len(choice), any(a in choice and b in choice for a, b in obj.rivals)
        tables["kept"] += choice


def _nearest(obj: ImageObject, choices: Sequence[Choice], kept: Sequence[Box]) -> int:
    """Return the option that is nearest to what the person kept, under whatever label."""

    def fit(choice: Choice) -> float:
        chosen = [obj.candidates[n] for n in choice]
        alike = sum(
            max((geometry.iou(a.xyxy, b.xyxy) + (a.label == b.label) / 4 for b in kept), default=0)
            for a in chosen
        )
        return alike - 2 * abs(len(chosen) - len(kept))

    fits = list(map(fit, choices))
    return fits.index(max(fits))


def _add_candidate(
    tables: dict[str, list[float]],
    obj: ImageObject,
    n: int,
    raters: Sequence[int],
    around: _Surroundings,
) -> None:
    box, supporters = obj.candidates[n], obj.supporters[n]
    stances = [-1] * len(raters)
    fits = [0.0] * len(raters)
    for rater, drawn in obj.members if raters else ():
        stances[rater] = 0
        fits[rater] = max(fits[rater], geometry.iou(drawn.xyxy, box.xyxy))
    for rater in supporters if raters else ():
        stances[rater] = 1
    for name, stance in zip(raters, stances, strict=True):
        tables["backers"] += name, stance
    # Tightness is how well the raters' boxes fit this one or, in a doubt, the two rivals each
    # other.
    rivals = obj.candidates[0].xyxy, obj.candidates[-1].xyxy
    tightness = sum(sorted(fits)) / len(raters) if raters else geometry.iou(*rivals)
    scores = obj.scores or [None] * len(obj.votes)
    for seat, (choice, score) in enumerate(zip(obj.votes, scores, strict=True)):
        vote = 0 if choice is None else 1 if n in choice else -1
        tables["votes"] += seat, vote, score[n] if score else -1
    tables["clashes"] += around.clashes
    tables["candidates"] += (
        code(box.label),
        box.support or 0,
        *_size_and_shape(box),
        tightness,
        *around[:4],
        len(raters),
        len(obj.votes),
        len(around.clashes),
    )
