"""A judge that knows the true boxes, and errs at a set rate. It stands for no real model."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from council import Box, Case, Docket, Policy, Verdict, resolve
from council.ballots import Ballots
from council.docket import Group
from council.geometry import covers, iou

MATCH = 0.5

Ballot = dict[str, Any]


def resolve_by_vote(case: Case, vote: Callable[[Docket], Ballots], policy: Policy) -> Verdict:
    """Resolve an image with the ballots that `vote` casts on its docket, if it has one."""
    verdict = resolve(case, policy=policy)
    return resolve(case, vote(verdict.docket), policy) if verdict.docket else verdict


def keep_everything(docket: Docket) -> list[Ballot]:
    entries = {
        g.name: {"presence": "present", "proposals": {box: {"vote": "keep"} for box in g.contested}}
        for g in docket.groups
    }
    return [{"labels": entries}] * 3


@dataclass
class Judge:
    truth: Sequence[Box]
    wrong: float
    """The chance, for each vote by itself, that it is turned round."""
    unsure: float = 0.0
    together: bool = False
    """Whether the judges of a council err, and are unsure, on the same boxes."""
    cannot_tell: float = 0.0
    """Each judge picks by chance among boxes whose fits differ by less than this IoU."""

    def council(self, rng: random.Random) -> Callable[[Docket], list[Ballot]]:
        def ballots(docket: Docket) -> list[Ballot]:
            seed = rng.random()
            return [
                self.vote(docket, rng, random.Random(seed) if self.together else rng)
                for _ in range(3)
            ]

        return ballots

    def vote(
        self, docket: Docket, rng: random.Random, errors: random.Random | None = None
    ) -> Ballot:
        entries = {g.name: self._entry(docket, g, rng, errors or rng) for g in docket.groups}
        return {"labels": entries}

    def _entry(
        self, docket: Docket, group: Group, rng: random.Random, errors: random.Random
    ) -> dict[str, Any]:
        """A wrong vote rejects a box that should stay, or keeps one that should go."""
        votes = {}
        for box, (vote, instead) in self._right_votes(docket, group, rng).items():
            if errors.random() < self.wrong:
                vote, instead = "reject_absent" if vote == "keep" else "keep", []
            if errors.random() < self.unsure:
                vote, instead = "uncertain", []
            votes[box] = {"vote": vote, "replaced_by": instead}
        # Presence follows from the votes, so that no ballot contradicts itself.
        absent = not group.locked and all(v["vote"] == "reject_absent" for v in votes.values())
        return {"presence": "absent" if absent else "present", "proposals": votes}

    def _right_votes(
        self, docket: Docket, group: Group, rng: random.Random
    ) -> dict[str, tuple[str, list[str]]]:
        """Keep the best box of each true object. Call its rivals redundant or inadequate."""
        boxes = {name: docket.proposals[name].xyxy for name in (*group.locked, *group.contested)}
        objects = [box.xyxy for box in self.truth if box.label in group.labels]
        fits = {
            (name, n): iou(boxes[name], true) for name in boxes for n, true in enumerate(objects)
        }
        seen = {pair: fit + rng.uniform(0, self.cannot_tell) for pair, fit in fits.items()}
        holder: dict[int, str] = {}
        for name, n in sorted(fits, key=lambda pair: (pair[0] not in group.locked, -seen[pair])):
            if fits[name, n] >= MATCH and n not in holder and name not in holder.values():
                holder[n] = name
        votes = {}
        for name in group.contested:
            nearest = max(range(len(objects)), key=lambda n: fits[name, n], default=None)
            if name in holder.values():
                votes[name] = "keep", []
            elif nearest is None or not covers(boxes[name], objects[nearest]):
                votes[name] = "reject_absent", []
            else:
                vote = "redundant" if fits[name, nearest] >= MATCH else "inadequate"
                votes[name] = vote, [holder[nearest]] if nearest in holder else []
        return votes
