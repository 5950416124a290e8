"""The census counts images by method and population, the reasons for review, and the cost."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from typing_extensions import TypedDict

from council.cases import Population
from council.methods import AWAITING_BALLOTS, GOLD_METHODS, METHODS, Method
from council.outlook import Suggestions
from council.quality import Quality
from council.spot_checks import SpotChecks
from gold.store.ballots import Spending
from gold.store.verdicts import Tally


class GoldCounts(TypedDict):
    images: int
    positives: int
    negatives: int


class SeatCost(TypedDict):
    model: str
    provider: str
    calls: int
    unpriced_calls: int
    input_tokens: int
    output_tokens: int
    usd: float


class Census(TypedDict):
    images: int
    methods: dict[str, int]
    """This counts the images by method, controls included."""
    populations: dict[str, dict[str, int]]
    """This has the same counts for each population."""
    gold: GoldCounts
    """This counts what a release would hold, which is no unusable, unresolved or control image."""
    gold_by_population: dict[str, GoldCounts]
    reasons: dict[str, int]
    """This counts the unresolved images by reason. One image can have several reasons."""
    awaiting_ballots: int
    to_review: int
    second_looks: int
    """On this many objects, later raters contradict a person, whose decision stands meanwhile."""
    questions: int
    """This counts the open questions, without spot checks and those that `finish` settled."""
    held_out: int
    """This counts the images that no export or release has, since they link two splits."""
    suggestions: Suggestions
    one_more_rater: dict[str, int]
    """This counts the images that one more rater could settle, by how many raters they have."""
    spot_checks: SpotChecks
    quality: Quality
    cost_usd: float
    cost_by_seat: list[SeatCost]
    calibration_usd: float
    """`judges calibrate` spent this much. It is included in `cost_usd` and `cost_by_seat`."""


def take_census(
    tallies: Sequence[Tally],
    spending: Iterable[Spending],
    calibration: Sequence[Spending],
    spot_checks: SpotChecks,
    quality: Quality,
    suggestions: Suggestions,
) -> Census:
    methods = dict.fromkeys(METHODS, 0)
    populations: dict[str, dict[str, int]] = {}
    reasons: Counter[str] = Counter()
    one_short: Counter[str] = Counter()
    gold = GoldCounts(images=0, positives=0, negatives=0)
    gold_by_population: dict[str, GoldCounts] = {}
    for tally in sorted(tallies, key=lambda tally: get_args(Population).index(tally.population)):
        method, population, images = tally.method_id, tally.population, tally.images
        methods[method] += images
        populations.setdefault(population, dict.fromkeys(METHODS, 0))[method] += images
        reasons.update(dict.fromkeys(filter(None, tally.reasons.split(",")), images))
        if tally.one_short:
            one_short[str(tally.raters)] += images
        if method in GOLD_METHODS and population != "control":
            own = gold_by_population.setdefault(
                population, GoldCounts(images=0, positives=0, negatives=0)
            )
            for count in (gold, own):
                count["images"] += images
                count["positives" if tally.positive else "negatives"] += images
    seats = _by_seat([*spending, *calibration])
    return Census(
        images=sum(methods.values()),
        methods=methods,
        populations=populations,
        gold=gold,
        gold_by_population=gold_by_population,
        reasons=dict(sorted(reasons.items(), key=lambda item: (-item[1], item[0]))),
        awaiting_ballots=sum(tally.images for tally in tallies if tally.awaits_ballots),
        to_review=methods[Method.UNRESOLVED] - reasons[AWAITING_BALLOTS],
        second_looks=0,
        held_out=0,
        questions=sum(tally.questions for tally in tallies),
        one_more_rater=dict(one_short.most_common()),
        spot_checks=spot_checks,
        quality=quality,
        suggestions=suggestions,
        cost_usd=round(sum(seat["usd"] for seat in seats), 6),
        cost_by_seat=seats,
        calibration_usd=round(sum(row.cost for row in calibration), 6),
    )


def _by_seat(spending: Iterable[Spending]) -> list[SeatCost]:
    rows_of: dict[tuple[str, str], list[Spending]] = {}
    for row in spending:
        rows_of.setdefault((row.model, row.provider), []).append(row)
    return [
        SeatCost(
            model=model,
            provider=provider,
            calls=sum(row.calls for row in rows),
            unpriced_calls=sum(row.unpriced_calls for row in rows),
            input_tokens=sum(row.input_tokens for row in rows),
            output_tokens=sum(row.output_tokens for row in rows),
            usd=round(sum(row.cost for row in rows), 6),
        )
        for (model, provider), rows in sorted(rows_of.items())
    ]


def not_gold(census: Census) -> dict[str, int]:
    """Count the images outside the gold by kind, each once. Kinds with no image are left out."""
    controls = census["populations"].get("control", {})
    left = {
        METHODS[method].title.lower(): census["methods"][method] - controls.get(method, 0)
        for method in (Method.UNRESOLVED, Method.UNUSABLE)
    }
    left["kept aside as control"] = sum(controls.values())
    return {kind: images for kind, images in left.items() if images}
