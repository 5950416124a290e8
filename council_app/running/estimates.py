"""This module works out the price and the time of a run, without calling a judge."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from statistics import fmean
from typing import NamedTuple

from council.cast import CastBallot
from council.evidence import Evidence
from council.policy import Policy
from council_app.running.panel_cache import size_of
from council_app.running.replays import paid_before
from council_app.running.results import Estimate, Price, SeatEstimate
from council_app.running.seats import adjustments_of, turns
from council_app.settling import Deriver
from council_app.status import status
from council_app.workspace import Workspace
from gold.store import verdicts
from gold.store.ballots import MissingBallots, latest_ballots
from judges.builtin import BUILTIN
from judges.calls import costs
from judges.panels import plan
from judges.prompt import for_docket
from judges.seating import Seated

UNSETTLED_SHARE = 0.25
"""Until there are ballots, each further seat is assumed to get this share of the images."""
USUAL_SECONDS, USUAL_SECONDS_IN_PROCESS = 5.0, 1.0
"""An answer is assumed to take this long, until the project has some from that seat."""


def spread(keys: Sequence[str], most: int) -> list[str]:
    """Return up to `most` of the keys, evenly spaced."""
    count = min(most, len(keys))
    return [keys[n * len(keys) // count] for n in range(count)]


class MeanTokens(NamedTuple):
    """One seat uses this many tokens for an image, on average."""

    likely: costs.Tokens
    worst: costs.Tokens


class Sample(NamedTuple):
    seats: list[MeanTokens]
    undefined_labels: set[str]


def sample_of(project: Workspace, seats: Sequence[Seated], keys: Sequence[str]) -> Sample:
    """Count the tokens of the requests about these images, and list their undefined labels."""
    derive, undefined = Deriver(project), set[str]()
    sheets = ["one sheet" in adjustments_of(project, judge) for judge in seats]
    likely: list[list[costs.Tokens]] = [[] for _ in seats]
    worst: list[list[costs.Tokens]] = [[] for _ in seats]
    for outcome in map(derive, keys):
        if outcome.picture and (docket := outcome.verdict.docket) and not docket.too_large:
            planned = plan(docket, size_of(outcome.evidence.case, outcome.picture))
            prompt = for_docket(docket)
            labels = {label for group in docket.groups for label in group.labels}
            undefined.update(map(derive.policy.present, labels - docket.definitions.keys()))
            for n, judge in enumerate(seats):
                if judge.abilities.takes_picture:
                    continue
                sizes = planned.sizes(one_sheet=sheets[n])
                likely[n].append(costs.likely(judge, prompt, sizes))
                worst[n].append(costs.worst(judge, prompt, sizes))
    means = [MeanTokens(_mean(a), _mean(b)) for a, b in zip(likely, worst, strict=True)]
    return Sample(means, undefined)


def _mean(calls: Sequence[costs.Tokens]) -> costs.Tokens:
    if not calls:
        return costs.Tokens(0, 0)
    inputs, outputs = zip(*calls, strict=True)
    return costs.Tokens(ceil(fmean(inputs)), ceil(fmean(outputs)))


def settles_without_the_rest(
    evidence: Evidence, in_hand: Sequence[CastBallot | None], policy: Policy
) -> bool:
    """Say whether these ballots resolve a whole image, so that no other can change its gold."""
    verdict = replace(evidence, ballots=in_hand, suggestions=()).resolve(policy)
    return verdict.is_gold and not verdict.awaits_ballots


def _shares_asked(project: Workspace, turn_of: Sequence[int], most: int) -> tuple[list[float], int]:
    """Return the share of images that early stop puts to each seat, and how many images showed it.

    It is measured on the images that the first quorum has voted on. One more image, which needed
    every seat, is added to those, so that a small pilot errs towards the higher price.
    """
    derive, at_once = Deriver(project), turn_of.count(0)
    first = [n for n, seat in enumerate(derive.seats) if not (turn_of[n] or seat.advises)]
    later, measured = sorted(filter(None, turn_of)), 0
    asked = Counter[int]()
    for key in spread(verdicts.voted_on(project.store), most) if later else ():
        evidence = replace(derive(key).evidence, answers=())
        if evidence.ballots and all(evidence.ballots[n] for n in first):
            measured += 1
            for turn in later:
                casts = zip(evidence.ballots, turn_of, strict=True)
                in_hand = [cast if seat_turn < turn else None for cast, seat_turn in casts]
                if settles_without_the_rest(evidence, in_hand, derive.policy):
                    break
                asked[turn] += 1

    def share(turn: int) -> float:
        return (
            (asked[turn] + 1) / (measured + 1)
            if measured
            else UNSETTLED_SHARE ** (turn - at_once + 1)
        )

    return [share(turn) if turn else 1 for turn in turn_of], measured


def price(
    project: Workspace, seats: Sequence[Seated], missing: MissingBallots, *, sample: int
) -> Estimate:
    """Estimate the cost and time of the missing ballots, counting tokens on `sample` images."""
    keys = spread(missing.keys, sample)
    shares, measured = _shares_asked(project, turns(seats, early_stop=True), min(sample, 500))
    sampled, rows = sample_of(project, seats, keys), []
    for judge, wanted, share, mean_tokens in zip(
        seats, missing.wanted, shares, sampled.seats, strict=True
    ):
        calls, earlier = sum(wanted), latest_ballots(project.store, judge.seat, 200)
        assumed = USUAL_SECONDS_IN_PROCESS if judge.settings.plugin in BUILTIN else USUAL_SECONDS
        seconds = fmean([cast.latency for cast in earlier if cast.latency] or [assumed])
        # A reasoning model writes more than the ballot, and only its earlier answers show how much.
        written = ceil(fmean([cast.usage.output_tokens for cast in earlier] or [0]))
        likely, worst = (
            costs.Tokens(each.input, max(each.output, written)) for each in mean_tokens
        )
        rows.append(
            SeatEstimate(
                model=judge.seat.model,
                provider=judge.seat.provider,
                all_seats=_price_of(judge, calls, likely, seconds),
                early_stop=_price_of(judge, ceil(calls * share), likely, seconds),
                most_usd=_price_of(judge, calls, worst, seconds)["usd"],
            )
        )
    census = status(project)
    return Estimate(
        methods=census["methods"],
        reasons=census["reasons"],
        images=len(missing.keys),
        sampled=len(keys),
        seats=rows,
        all_seats=_total([row["all_seats"] for row in rows]),
        early_stop=_total([row["early_stop"] for row in rows]),
        early_stop_sample=measured,
        paid_before=paid_before(project, missing),
        undefined_labels=sorted(sampled.undefined_labels),
        preview=None,
    )


def _price_of(judge: Seated, calls: int, each: costs.Tokens, seconds: float) -> Price:
    usd = costs.usd(judge.settings, (calls * each.input, calls * each.output)) if calls else 0.0
    return Price(
        calls=calls,
        input_tokens=calls * each.input,
        output_tokens=calls * each.output,
        usd=None if usd is None else round(usd, 6),
        seconds=round(ceil(calls / judge.concurrency) * seconds, 1),
    )


def _total(prices: Sequence[Price]) -> Price:
    known = [usd for price in prices if (usd := price["usd"]) is not None]
    return Price(
        calls=sum(price["calls"] for price in prices),
        input_tokens=sum(price["input_tokens"] for price in prices),
        output_tokens=sum(price["output_tokens"] for price in prices),
        usd=round(sum(known), 6) if len(known) == len(prices) else None,
        seconds=max((price["seconds"] for price in prices), default=0.0),
    )
