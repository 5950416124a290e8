"""A trial takes an object that the raters agree on and plants a fault, so its answer is known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from council.cases import Annotation, Box, Case
from council.geometry import XYXY, clip, intersection, iou
from council.objects.questions import find_objects
from council.policy import Policy
from council.routes import resolve

FAULTS = ("untouched", "on_nothing", "wrong_label", "shifted", "duplicate")
SHIFT = 0.45
"""A shifted box moves by this share of its side, to an IoU of 0.38 with the same object."""
NUDGE = 0.04
"""A duplicate moves by this share of its side. At an IoU of 0.92, it fits as well as the
original."""
SAME_OBJECT = 0.3
"""A shifted box with this IoU with another object might be a fair box of that one."""

KEEP, REJECT = ("keep",), ("reject_absent",)
REPLACE = ("redundant", "inadequate")

RightVotes = dict[Box, tuple[str, ...]]
"""It maps each contested box to the votes that are right for it."""


@dataclass(frozen=True, slots=True)
class Trial:
    case: Case
    """The case is in the control population, so that it can never become gold."""
    source: str
    """This is the key of the image that the trial was made from."""
    fault: str
    label: str
    answers: list[RightVotes]
    """Any one of these is right. A duplicate has two, since either box may stay."""


class Scene(NamedTuple):
    """This holds the boxes that a planted box must avoid, and the labels that it may take."""

    size: tuple[int, int]
    drawn: Sequence[Box]
    """These are the boxes of all the raters."""
    labels: Sequence[str]
    policy: Policy


def plant(
    case: Case,
    size: tuple[int, int],
    fault: str,
    label: str,
    *,
    labels: Sequence[str],
    policy: Policy,
    seed: int = 0,
) -> Trial | None:
    """Make a trial about an agreed object of this label, or None if there is none or no room.

    The image's other settled objects stay settled, and what the raters dispute is left out.
    """
    rules = trial_policy(policy)
    rng = Random(repr((seed, case.key, fault, label)))
    drawn = [policy.renamed(rater.boxes) for rater in case.annotations]
    objects = [obj for obj in find_objects(drawn, rules) if obj.decided]
    agreed = [plain(obj.candidates[0]) for obj in objects]
    sure = [
        plain(obj.candidates[0]) for obj in objects if not (obj.narrow or obj.candidates[0].crowd)
    ]
    scene = Scene(size, [box for boxes in drawn for box in boxes], labels, rules)
    for true in rng.sample(sure, len(sure)):
        answers = _answers(fault, true, scene, rng) if true.label == label else None
        if not answers:
            continue
        settled = [box for box in agreed if box not in answers[0]]
        for raters in _disputes(settled, list(answers[0]), rng):
            planted = Case(
                key=f"{case.key}/{label}/{fault}",
                width=size[0],
                height=size[1],
                population="control",
                annotations=tuple(Annotation(str(n), boxes) for n, boxes in enumerate(raters, 1)),
            )
            if _contested(planted, rules) == answers[0].keys():
                return Trial(planted, case.key, fault, label, answers)
    return None


def plain(box: Box) -> Box:
    """Strip a box to its label and bounds, by which a trial recognises it."""
    return Box(box.label, box.xyxy)


def _answers(fault: str, true: Box, scene: Scene, rng: Random) -> list[RightVotes]:
    if fault == "untouched":
        return [{true: KEEP}]
    if fault == "on_nothing":
        spot = next(_empty_spots(true.xyxy, scene, rng), None)
        return [{Box(true.label, spot): REJECT}] if spot else []
    if fault == "wrong_label":
        there = {box.label for box in scene.drawn if intersection(box.xyxy, true.xyxy)}
        there.update(*[scene.policy.aliases.get(label, ()) for label in there])
        wrong = [label for label in scene.labels if label not in there]
        return [{true: KEEP, Box(rng.choice(wrong), true.xyxy): REJECT}] if wrong else []
    others = [box.xyxy for box in scene.drawn if iou(box.xyxy, true.xyxy) < 0.5]
    for xyxy in _moved(true.xyxy, SHIFT if fault == "shifted" else NUDGE, scene, rng):
        moved = Box(true.label, xyxy)
        if fault == "duplicate":
            return [{true: KEEP, moved: REPLACE}, {true: REPLACE, moved: KEEP}]
        if all(iou(xyxy, other) < SAME_OBJECT for other in others):
            return [{true: KEEP, moved: REPLACE + REJECT}]
    return []


def _empty_spots(like: XYXY, scene: Scene, rng: Random) -> Iterator[XYXY]:
    """Yield random places for a box of this size that touch nothing that anybody drew."""
    width, height = like[2] - like[0], like[3] - like[1]
    for _ in range(50):
        x, y = rng.random() * (scene.size[0] - width), rng.random() * (scene.size[1] - height)
        spot = _rounded(x, y, x + width, y + height)
        if not any(intersection(spot, box.xyxy) for box in scene.drawn):
            yield spot


def _moved(box: XYXY, share: float, scene: Scene, rng: Random) -> Iterator[XYXY]:
    """Yield the box moved by a share of its side, in each direction that stays in the picture."""
    x1, y1, x2, y2 = box
    across, down = share * (x2 - x1), share * (y2 - y1)
    for dx, dy in rng.sample([(across, 0), (-across, 0), (0, down), (0, -down)], 4):
        moved = _rounded(x1 + dx, y1 + dy, x2 + dx, y2 + dy)
        if moved != box and clip(moved, *scene.size) == moved:
            yield moved


def _rounded(x1: float, y1: float, x2: float, y2: float) -> XYXY:
    return round(x1, 2), round(y1, 2), round(x2, 2), round(y2, 2)


def _disputes(
    settled: list[Box], contested: list[Box], rng: Random
) -> Iterator[list[tuple[Box, ...]]]:
    """Yield the ways of dealing the boxes to two raters so that they disagree.

    First each rater gets one rival. In case the rules settle that, one rater then gets both.
    Everything is shuffled, so that a box's number does not give the answer away.
    """
    rng.shuffle(contested)
    for ours, theirs in (contested[:1], contested[1:]), (contested, []):
        raters = [settled + ours, settled + theirs]
        yield [tuple(rng.sample(boxes, len(boxes))) for boxes in rng.sample(raters, 2)]


def trial_policy(policy: Policy) -> Policy:
    """Return the project's policy without its quorum and renames.

    Neither applies to trials, which have two raters and use the labels' present names.
    """
    return Policy(
        labels={policy.present(label): policy.definition(label) or "" for label in policy.labels},
        pairs=tuple((policy.present(a), policy.present(b)) for a, b in policy.pairs),
        agreement=policy.agreement,
    )


def _contested(case: Case, policy: Policy) -> set[Box]:
    verdict = resolve(case, policy=policy)
    if not (verdict.docket and verdict.awaits_ballots):
        return set()
    return {plain(p.box) for p in verdict.docket.proposals.values() if p.status == "contested"}
