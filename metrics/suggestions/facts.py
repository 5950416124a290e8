"""What one image tells the model, as tables of numbers that can be stored and joined end to end.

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
"""A NumPy array with named columns. Settling needs no NumPy, so only `join` imports it."""

OPEN, BY_JUDGES = -1, -2
"""What stands for the answer of a question that no person has answered."""

COLUMNS = {
    # How each rater did on the image: boxes drawn, objects settled, and those that they drew alike.
    "raters": ("rater", "drawn", "settled", "agreed"),
    # Sums over the settled boxes of each label, of the logarithms of their size and shape.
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
    """The tables of many images."""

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
    raters = [] if is_challenged else [code(one.annotator or "") for one in case.raters]
    _add_records(tables, objects, raters)
    if questions := [one for one in objects if one.decided_by != "raters"]:
        kept = reviewed or [() if x.settled_by == "suggestion" else x.kept for x in objects]
        around = iter(_surroundings(objects, kept, questions, policy))
        drawn = sum(bool(one.members) and one.reason != FAINT for one in objects)
        for one, boxes in zip(objects, kept, strict=True):
            if one.decided_by != "raters":
                persons = boxes if reviewed or one.answer else None
                _add_question(tables, case.key, one, persons, len(raters), drawn)
                for n in range(len(one.candidates)):
                    _add_candidate(tables, one, n, raters, next(around))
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
    for one in objects:
        for rater, _ in one.members if raters else ():
            drawn[rater] += 1
        if one.decided_by == "raters" and one.decided:
            settled += 1
            for rater in one.supporters[0] if raters else ():
                agreed[rater] += 1
            box = one.candidates[0]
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
    boxes = [(one, box) for one in questions for box in one.candidates]
    count = len(boxes)
    boxes += [(one, box) for one, own in zip(objects, kept, strict=True) for box in own]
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
    one: ImageObject,
    persons: Sequence[Box] | None,
    raters: int,
    neighbours: int,
) -> None:
    choices = [(), *filter(None, one.options)]
    answer = BY_JUDGES if one.decided_by == "judges" else OPEN
    if persons is not None:
        answer = _nearest(one, choices, persons)
    tables["questions"] += (
        len(one.candidates),
        len(choices),
        answer,
        raters,
        len({rater for rater, _ in one.members}),
        neighbours,
        code(f"{key} {one.id}") / 2**48,
        0 if one.likelihood is None else max(one.likelihood, 1e-6),
        -1 if one.score is None else one.score,
        one.reason not in (BEYOND_LIMIT, FAINT),
        one.reason == FAINT,
        one.reason in PERSON_ONLY,
    )
    for choice in choices:
        tables["options"] += len(choice), any(a in choice and b in choice for a, b in one.rivals)
        tables["kept"] += choice


def _nearest(one: ImageObject, choices: Sequence[Choice], kept: Sequence[Box]) -> int:
    """Return the option that is nearest to what the person kept, under whatever label."""

    def fit(choice: Choice) -> float:
        chosen = [one.candidates[n] for n in choice]
        alike = sum(
            max((geometry.iou(a.xyxy, b.xyxy) + (a.label == b.label) / 4 for b in kept), default=0)
            for a in chosen
        )
        return alike - 2 * abs(len(chosen) - len(kept))

    fits = list(map(fit, choices))
    return fits.index(max(fits))


def _add_candidate(
    tables: dict[str, list[float]],
    one: ImageObject,
    n: int,
    raters: Sequence[int],
    around: _Surroundings,
) -> None:
    box, supporters = one.candidates[n], one.supporters[n]
    stances = [-1] * len(raters)
    fits = [0.0] * len(raters)
    for rater, drawn in one.members if raters else ():
        stances[rater] = 0
        fits[rater] = max(fits[rater], geometry.iou(drawn.xyxy, box.xyxy))
    for rater in supporters if raters else ():
        stances[rater] = 1
    for name, stance in zip(raters, stances, strict=True):
        tables["backers"] += name, stance
    # Between raters, it is how well their boxes fit. Of a doubt, it is how well the two rivals do.
    rivals = one.candidates[0].xyxy, one.candidates[-1].xyxy
    tightness = sum(sorted(fits)) / len(raters) if raters else geometry.iou(*rivals)
    scores = one.scores or [None] * len(one.votes)
    for seat, (choice, score) in enumerate(zip(one.votes, scores, strict=True)):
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
        len(one.votes),
        len(around.clashes),
    )
