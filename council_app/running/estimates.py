"""The price and the time of a run, worked out with no call."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean
from typing import NamedTuple

from council_app.running.panel_cache import size_of
from council_app.running.replays import paid_before
from council_app.running.results import Estimate, Price, SeatEstimate
from council_app.running.seats import adjustments_of, turns
from council_app.settling import Deriver
from council_app.settling.status import status
from council_app.workspace import Workspace
from gold.store.ballots import MissingBallots, latest_ballots
from judges.calls import costs
from judges.panels import plan
from judges.prompt import for_docket
from judges.seating import Seated

UNSETTLED_SHARE = 0.25
"""The share of images that early stop is supposed to pass on to each further seat."""
USUAL_SECONDS = 5.0
"""The time assumed for one answer, until the project has some of that seat's answers."""


def spread(keys: Sequence[str], most: int) -> list[str]:
    """Up to `most` of the keys, evenly spaced."""
    count = min(most, len(keys))
    return [keys[n * len(keys) // count] for n in range(count)]


class MeanTokens(NamedTuple):
    """One seat's mean tokens for an image."""

    likely: costs.Tokens
    worst: costs.Tokens


class Sample(NamedTuple):
    seats: list[MeanTokens]
    undefined_labels: set[str]


def sample_of(project: Workspace, seats: Sequence[Seated], keys: Sequence[str]) -> Sample:
    """What the requests about these images would hold."""
    derive, undefined = Deriver(project), set[str]()
    sheets = ["one sheet" in adjustments_of(project, one) for one in seats]
    likely: list[list[costs.Tokens]] = [[] for _ in seats]
    worst: list[list[costs.Tokens]] = [[] for _ in seats]
    for outcome in map(derive, keys):
        if outcome.picture and (docket := outcome.verdict.docket) and not docket.too_large:
            planned = plan(docket, size_of(outcome.evidence.case, outcome.picture))
            prompt = for_docket(docket)
            labels = {label for group in docket.groups for label in group.labels}
            undefined.update(map(derive.policy.present, labels - docket.definitions.keys()))
            for n, one in enumerate(seats):
                if one.abilities.takes_picture:
                    continue
                sizes = planned.sizes(one_sheet=sheets[n])
                likely[n].append(costs.likely(one, prompt, sizes))
                worst[n].append(costs.worst(one, prompt, sizes))
    means = [MeanTokens(_mean(a), _mean(b)) for a, b in zip(likely, worst, strict=True)]
    return Sample(means, undefined)


def _mean(calls: Sequence[costs.Tokens]) -> costs.Tokens:
    if not calls:
        return costs.Tokens(0, 0)
    inputs, outputs = zip(*calls, strict=True)
    return costs.Tokens(ceil(fmean(inputs)), ceil(fmean(outputs)))


def price(
    project: Workspace, seats: Sequence[Seated], missing: MissingBallots, *, sample: int
) -> Estimate:
    keys, later = spread(missing.keys, sample), turns(seats, early_stop=True)
    sampled, rows = sample_of(project, seats, keys), []
    for one, wanted, turn, usual in zip(seats, missing.wanted, later, sampled.seats, strict=True):
        calls, earlier = sum(wanted), latest_ballots(project.store, one.seat, 200)
        seconds = fmean([cast.latency for cast in earlier if cast.latency] or [USUAL_SECONDS])
        # A reasoning model writes more than the ballot, and only its earlier answers show how much.
        written = ceil(fmean([cast.usage.output_tokens for cast in earlier] or [0]))
        likely, worst = (costs.Tokens(each.input, max(each.output, written)) for each in usual)
        share = UNSETTLED_SHARE ** (turn - later.count(0) + 1) if turn else 1
        rows.append(
            SeatEstimate(
                model=one.seat.model,
                provider=one.seat.provider,
                all_seats=_price_of(one, calls, likely, seconds),
                early_stop=_price_of(one, ceil(calls * share), likely, seconds),
                most_usd=_price_of(one, calls, worst, seconds)["usd"],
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
        paid_before=paid_before(project, missing),
        undefined_labels=sorted(sampled.undefined_labels),
        preview=None,
    )


def _price_of(one: Seated, calls: int, each: costs.Tokens, seconds: float) -> Price:
    usd = costs.usd(one.settings, (calls * each.input, calls * each.output)) if calls else 0.0
    return Price(
        calls=calls,
        input_tokens=calls * each.input,
        output_tokens=calls * each.output,
        usd=None if usd is None else round(usd, 6),
        seconds=round(ceil(calls / one.concurrency) * seconds, 1),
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
