"""This module sums up the judges' votes: agreement, abstentions, dissent and each seat's use.

A vote takes a *side*: to keep the box, or to remove it. `uncertain` takes none.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from typing_extensions import TypedDict

from council.cases import Box, boxes_digest
from council.cast import Seat, voters
from council.methods import Method
from council.policy import majority
from council.record.fields import LabelDecisions, Proceedings
from council.sweep import overlaps
from council.verdict import Verdict
from metrics.agreement.reliability import alpha, share
from metrics.census import SeatCost

_SIDES = {"keep": 1, "reject_absent": 0, "redundant": 0, "inadequate": 0}
_WON = {"retain": 1, "remove": 0}


class Without(TypedDict):
    """This counts what would become of the council's settled images, had one seat abstained.

    None of them could get different gold.
    """

    still_settled: int
    to_review: int
    to_ask: int
    """These would wait for a seat that was never asked."""


class SeatFigures(TypedDict):
    model: str
    provider: str
    advises: bool
    cast_by: dict[str, int]
    ballots: int
    refusals: int
    questions: int
    """A ballot is asked one question for each contested label."""
    abstentions: int
    abstention_rate: float | None
    votes: int
    uncertain_rate: float | None
    keep_rate: float | None
    dissents: int
    dissent_rate: float | None
    """This is the share that lost, among its votes for a side on boxes that the council decided."""
    calls: int
    usd: float | None
    """It is None if no call had a price."""
    median_seconds: float | None
    p95_seconds: float | None
    without: Without


class SeatPair(TypedDict):
    seats: list[int]
    boxes: int
    agreement: float | None


class Overruled(TypedDict):
    """This counts how often a person saw what the council had decided, and changed it."""

    answers: int
    by_answer: int
    """These two count objects, and the next two whole images."""
    reviews: int
    by_review: int


class CouncilFigures(TypedDict):
    images: int
    """This counts the images that have at least one ballot."""
    settled: int
    alpha: float | None
    seats: list[SeatFigures]
    pairs: list[SeatPair]
    replaced: list[SeatCost]
    """These judges were paid, but no longer have a seat."""
    overruled: Overruled


class CouncilTally:
    """Call `add` with the proceedings of each image that has ballots, and then `figures`."""

    def __init__(self, seats: Sequence[Seat]) -> None:
        self.seats = seats
        self.counts: list[Counter[str]] = [Counter() for _ in seats]
        self.cast_by: list[Counter[str]] = [Counter() for _ in seats]
        self.images = self.settled = 0
        self.overruled = Overruled(answers=0, by_answer=0, reviews=0, by_review=0)
        self.patterns: Counter[tuple[tuple[str | None, ...], int | None]] = Counter()
        """This counts the boxes by each seat's vote on them, and by the side that won."""

    def add(self, vote: Proceedings) -> None:
        judges = vote.get("judges", [])
        asked = [seat for seat, judge in enumerate(judges) if judge["status"] != "not_asked"]
        if not asked:
            return
        self.images += 1
        groups = list(vote["label_decisions"].values())
        for seat in asked:
            self.cast_by[seat][judges[seat]["cast_by"]] += 1
            self.counts[seat]["refusals"] += judges[seat]["status"] == "refused"
            self.counts[seat]["questions"] += len(groups)
        for group in groups:
            self._add_label(group)
        outcomes = {d["outcome"] for group in groups for d in group["decisions"]}
        if outcomes and "review" not in outcomes:
            self.settled += 1
            voting = len(voters(self.seats))
            needed = _needed_seats(vote, voting)
            for seat, counts in enumerate(self.counts):
                all_others_asked = all(n in asked or n == seat for n in range(voting))
                without = "to_review" if all_others_asked else "to_ask"
                counts[without if seat in needed else "still_settled"] += 1

    def _add_label(self, group: LabelDecisions) -> None:
        won = {
            box: _WON.get(d["outcome"]) for d in group["decisions"][::-1] for box in d["proposals"]
        }
        votes = [ballot.get("proposals") for ballot in group["ballots"]]
        for box in next(filter(None, votes), ()):
            self.patterns[tuple([v[box]["vote"] if v else None for v in votes]), won.get(box)] += 1
        for ballot in group["ballots"]:
            if ballot["status"] == "abstained":
                self.counts[ballot["judge"]]["abstentions"] += 1

    def add_answers(self, verdict: Verdict) -> None:
        for obj in verdict.objects:
            if obj.answer and obj.decided_by == "judges":
                decided = [obj.candidates[n] for n in obj.decided]
                self.overruled["answers"] += 1
                self.overruled["by_answer"] += boxes_digest(decided) != boxes_digest(obj.kept)

    def add_review(self, unreviewed: Verdict, gold: Sequence[Box] | None) -> None:
        """Count an image that a person reviewed whole. `gold` is None if they called it
        unusable."""
        if unreviewed.method_id == Method.COUNCIL and unreviewed.decisions:
            self.overruled["reviews"] += 1
            same = gold is not None and boxes_digest(gold) == boxes_digest(unreviewed.boxes)
            self.overruled["by_review"] += not same

    def figures(
        self, costs: Sequence[SeatCost], seconds: Sequence[Sequence[float]]
    ) -> CouncilFigures:
        """Return the figures. `seconds` has, for each seat, the time that each of its
        calls took."""
        units: Counter[tuple[int, ...]] = Counter()
        for (votes, _), boxes in self.patterns.items():
            units[tuple(_SIDES[vote] for vote in votes if vote in _SIDES)] += boxes
        seated = {(seat.model, seat.provider) for seat in self.seats}
        return CouncilFigures(
            images=self.images,
            settled=self.settled,
            alpha=alpha(units),
            seats=[self._seat(n, costs, seconds[n]) for n in range(len(self.seats))],
            pairs=[self._pair(a, b) for a, b in combinations(range(len(self.seats)), 2)],
            replaced=[c.copy() for c in costs if (c["model"], c["provider"]) not in seated],
            overruled=self.overruled,
        )

    def _pair(self, a: int, b: int) -> SeatPair:
        alike: Counter[bool] = Counter()
        for (votes, _), boxes in self.patterns.items():
            ours, theirs = _SIDES.get(votes[a] or ""), _SIDES.get(votes[b] or "")
            if ours is not None and theirs is not None:
                alike[ours == theirs] += boxes
        return SeatPair(
            seats=[a, b], boxes=alike.total(), agreement=share(alike[True], alike.total())
        )

    def _seat(self, n: int, costs: Sequence[SeatCost], seconds: Sequence[float]) -> SeatFigures:
        seat, cast_by, counts = self.seats[n], self.cast_by[n], self.counts[n]
        given: Counter[str] = Counter()
        lost: Counter[bool] = Counter()
        for (votes, won), boxes in self.patterns.items():
            if vote := votes[n]:
                given[vote] += boxes
                if vote in _SIDES and won is not None:
                    lost[_SIDES[vote] != won] += boxes
        own = [c for c in costs if (c["model"], c["provider"]) == (seat.model, seat.provider)]
        priced = [cost["usd"] for cost in own if cost["calls"] > cost["unpriced_calls"]]
        median, p95 = np.percentile(seconds, [50, 95]).tolist() if seconds else [None] * 2
        return SeatFigures(
            model=seat.model,
            provider=seat.provider,
            advises=seat.advises,
            cast_by=dict(cast_by.most_common()),
            ballots=cast_by.total(),
            refusals=counts["refusals"],
            questions=counts["questions"],
            abstentions=counts["abstentions"],
            abstention_rate=share(counts["abstentions"], counts["questions"]),
            votes=given.total(),
            uncertain_rate=share(given["uncertain"], given.total()),
            keep_rate=share(given["keep"], given.total()),
            dissents=lost[True],
            dissent_rate=share(lost[True], lost.total()),
            calls=sum(cost["calls"] for cost in own),
            usd=sum(priced) if priced else None,
            median_seconds=median,
            p95_seconds=p95,
            without=Without(
                still_settled=counts["still_settled"],
                to_review=counts["to_review"],
                to_ask=counts["to_ask"],
            ),
        )


def _needed_seats(vote: Proceedings, voting: int) -> set[int]:
    """Return the seats without any one of which this image would not have been settled.

    They are the members of each quorum that the verdict rests on and that has no vote to spare.
    """
    quorums: list[list[int]] = []
    kept: dict[str, list[int]] = {}
    for group in vote["label_decisions"].values():
        present = [b["judge"] for b in group["ballots"][:voting] if b.get("presence") == "present"]
        quorums += [present, *(decision["judges"] for decision in group["decisions"])]
        kept |= {d["proposals"][0]: d["judges"] for d in group["decisions"] if d["step"] == "C"}
    shown = [p for p in vote["source_proposals"] if p["id"] in kept] if len(kept) > 1 else []
    for ours, near in zip(shown, overlaps([p["xyxy"] for p in shown]), strict=True):
        # Overlapping boxes of one label stand only if one quorum keeps both.
        rivals = [shown[n]["id"] for n in near if shown[n]["group"] == ours["group"]]
        quorums += [[seat for seat in kept[ours["id"]] if seat in kept[box]] for box in rivals]
    return {seat for seats in quorums if len(seats) == majority(voting) for seat in seats}
