"""This module chooses the doubts that `challenge` asks first, and keeps earlier work on them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from council.cases import Box, Case
from council.challenge import Challenge, Doubt
from council.columns import Boxes
from council.identity import identity
from council_app.settling import Deriver
from council_app.workspace import Workspace
from gold.store import detectors
from metrics.detection.doubts import Doubts, RankedDoubt

RESERVE = 10
"""For each question of the limit, so many faint detections are kept for the answers to rank."""

_Identity = tuple[str, int | None, str | None]
"""A doubt is the same in two challenges if its kind, drawn box and detection are."""


class EarlierWork(NamedTuple):
    """This is an image's stored challenge, on which answers or ballots rest."""

    challenge: Challenge
    ballots: int
    asked: set[_Identity]
    answered: set[_Identity]

    def survives_in(self, new: Challenge) -> bool:
        return self.asked | self.answered <= _by_identity(new).keys()

    def is_changed_by(self, new: Challenge) -> bool:
        """Say whether the judges would be shown another docket."""
        return self.asked != _asked(new)


def earlier_work(
    project: Workspace, images: Sequence[tuple[Case, Sequence[Box]]]
) -> dict[str, EarlierWork]:
    """Find what rests on the stored challenges of these images, which come with their boxes."""
    worked_on, derive, earlier = detectors.worked_on(project.store), Deriver(project), {}
    for case, drawn in images:
        if case.key in worked_on and (old := (verdict := derive(case.key).verdict).challenge):
            asked = (*verdict.objects, *verdict.faint)
            places = {
                obj.candidates[0].xyxy for obj in asked if obj.answer and obj.likelihood is not None
            }
            answered = {
                identity
                for identity, d in _by_identity(old).items()
                if (old.detections[d.detection or 0] if d.box is None else drawn[d.box]).xyxy
                in places
            }
            earlier[case.key] = EarlierWork(old, worked_on[case.key], _asked(old), answered)
    return earlier


def faint_candidates(
    doubts: Doubts, detections: Boxes, earlier: Mapping[str, EarlierWork], limit: int | None
) -> list[RankedDoubt]:
    """Return the faint detections that may come to be asked, and those that have been."""
    rows, wanted = (
        doubts.faint.detection,
        np.arange(len(doubts.faint.detection)) < RESERVE * (limit or 0),
    )
    worked_on = {
        (key, work.challenge.detections[doubt.detection].xyxy)
        for key, work in earlier.items()
        for identity, doubt in _by_identity(work.challenge).items()
        if doubt.detection is not None and (identity in work.asked or identity in work.answered)
    }
    images = [n for n, key in enumerate(detections.keys) if key in earlier]
    for n in np.flatnonzero(np.isin(detections.image[rows], images)).tolist():
        key, xyxy = detections.keys[detections.image[rows[n]]], detections.xyxy[rows[n]].tolist()
        wanted[n] |= (key, tuple(xyxy)) in worked_on
    doubted = {doubt.drawn for doubt in doubts.ranked}
    return [
        RankedDoubt("outline", box, row, chance)
        if box >= 0
        else RankedDoubt("missed", None, row, chance)
        for row, box, chance in zip(*(c[wanted].tolist() for c in doubts.faint), strict=True)
        if box not in doubted
    ]


def apply(
    made: dict[str, Challenge], earlier: Mapping[str, EarlierWork], limit: int | None
) -> list[tuple[str, Doubt]]:
    """Mark in `made` which doubts are asked, and return them all with the likeliest first.

    What has been worked on stays asked, and counts towards the limit. With no limit, every doubt
    is asked that is not faint.
    """
    doubts = {key: _by_identity(challenge) for key, challenge in made.items()}
    asked = {
        (key, identity)
        for key, work in earlier.items()
        # Marking an answered doubt would change the docket, and so void the image's ballots.
        for identity in (work.asked if work.ballots else work.asked | work.answered)
    }
    ranked = [(key, identity) for key, own in doubts.items() for identity in own]
    ranked.sort(key=lambda at: -doubts[at[0]][at[1]].likelihood)
    others = [at for at in ranked if at not in asked]
    if limit is None:
        asked.update(
            [(key, identity) for key, identity in others if not doubts[key][identity].faint]
        )
    else:
        asked.update(others[: max(limit - len(asked), 0)])
    for key, own in doubts.items():
        changed = {
            identity: doubt.model_copy(update={"asked": not doubt.asked})
            for identity, doubt in own.items()
            if doubt.asked != ((key, identity) in asked)
        }
        if changed:
            own.update(changed)
            made[key] = made[key].model_copy(update={"doubts": tuple(own.values())})
    return [(key, doubts[key][identity]) for key, identity in ranked]


def _by_identity(challenge: Challenge) -> dict[_Identity, Doubt]:
    detected = list(map(identity, challenge.detections))
    return {
        (d.kind, d.box, None if d.detection is None else detected[d.detection]): d
        for d in challenge.doubts
    }


def _asked(challenge: Challenge) -> set[_Identity]:
    return {identity for identity, doubt in _by_identity(challenge).items() if doubt.asked}
