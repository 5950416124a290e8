"""This module shares spot checks among the strata, and estimates the gold's errors from the answers.

A stratum holds the decisions of one kind that came in one wave, on images that were or were not
gold at that time. Nothing here reads the store, so the benchmark can try it on many draws.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from council.quality import KINDS, Kind, KindRate, Wrong, WrongRate
from gold.store.spot_checks import StratumName, Tally
from metrics.stratified import Claim, Stratum, remaining_errors, share_out

DOUBT: dict[Kind, float] = {
    "unanimous": 0.04,
    "narrow": 0.12,
    "judges": 0.15,
    "suggestion": 0.2,
    "one_annotator": 0.08,
}
"""Each kind is expected to be wrong this often. That shares out the checks, and enters no figure."""
AFTER_FINISH = 30
"""Suggestions get this many checks, on top of the number in council.toml."""
LEAST_FOR_A_KIND = 4
JUDGES_SHARE = 1 / 3
"""The judges get at least this share of the checks, so that bad ones can fail."""

_NOT_SAMPLED = {
    "unchecked": "unchecked",
    "imported": "imported",
    "imported_suggestion": "imported",
    "whole_image_raters": "whole_image",
    "whole_image_judges": "whole_image",
}


class Answered(NamedTuple):
    """This counts a stratum's answered checks on gold images."""

    checked: int
    errors: int


def quotas(size: int, tallies: Sequence[Tally]) -> dict[StratumName, int]:
    """Share `size` checks among the kinds by size and doubt, and then among each kind's strata."""
    members: dict[str, Counter[StratumName]] = {kind: Counter() for kind in KINDS}
    for tally in tallies:
        if tally.members:
            members[tally.kind][tally.stratum] += tally.members
    kinds = [kind for kind in KINDS if kind != "suggestion"]
    least = dict.fromkeys(kinds, LEAST_FOR_A_KIND)
    least["judges"] = max(int(size * JUDGES_SHARE), LEAST_FOR_A_KIND)
    claims = [Claim(members[kind].total(), DOUBT[kind], least[kind]) for kind in kinds]
    shares: dict[Kind, int] = dict(zip(kinds, share_out(size, claims), strict=True))
    shares["suggestion"] = AFTER_FINISH if size else 0
    result: dict[StratumName, int] = {}
    for kind, share in shares.items():
        # A later wave waits until it is large enough to earn a check, or a trickle would never end.
        claims = [Claim(n, DOUBT[kind], int(not name.wave)) for name, n in members[kind].items()]
        result |= zip(members[kind], share_out(share, claims), strict=True)
    return result


def unsampled(tallies: Sequence[Tally], answered: Mapping[StratumName, Answered]) -> list[Kind]:
    """List the kinds that have unseen decisions in the gold, and no answered check among them."""
    present = [tally for tally in tallies if tally.gold and tally.members > tally.seen]
    waiting = {tally.kind for tally in present} - {name.kind for name in answered}
    return [kind for kind in KINDS if kind in waiting]


def wrong_rate(tallies: Sequence[Tally], answered: Mapping[StratumName, Answered]) -> Wrong | None:
    """Estimate the wrong decisions that remain for each gold box, or None if that is unknown."""
    strata: dict[str, list[Stratum]] = defaultdict(list)
    not_covered: Counter[str] = Counter()
    boxes = drops = 0
    for tally in tallies:
        if not tally.gold:
            continue
        if tally.kind in _NOT_SAMPLED:
            not_covered[_NOT_SAMPLED[tally.kind]] += tally.boxes
        elif sample := answered.get(tally.stratum):
            mended = tally.seen - sample.checked, tally.errors - sample.errors
            strata[tally.kind].append(Stratum(tally.members, *sample, *mended))
            boxes += tally.boxes
        elif tally.kind == "reviewer":
            boxes += tally.boxes
        else:
            not_covered["later"] += tally.boxes
            drops += tally.drops
    # Without any sample, a rate of 0 would speak for a person's few boxes among many others.
    if not boxes or unsampled(tallies, answered) or (not strata and not_covered.total() + drops):
        return None
    return Wrong(
        **_rate([stratum for of_kind in strata.values() for stratum in of_kind], boxes),
        by_kind={kind: _of_kind(strata[kind], boxes) for kind in KINDS if kind in strata},
        not_covered=dict(+not_covered),
        drops_not_covered=drops,
    )


def _of_kind(strata: Sequence[Stratum], boxes: int) -> KindRate:
    return KindRate(
        **_rate(strata, boxes),
        errors=sum(stratum.errors for stratum in strata),
        decisions=sum(stratum.remaining for stratum in strata),
    )


def _rate(strata: Sequence[Stratum], boxes: int) -> WrongRate:
    errors, low, high = remaining_errors(strata)
    low, high = rounded_outward(low / boxes, high / boxes)
    checked = sum(stratum.checked for stratum in strata)
    return WrongRate(rate=round(errors / boxes, 4), low=low, high=high, checked=checked)


def rounded_outward(low: float, high: float) -> tuple[float, float]:
    """Round an interval to four places, so that it holds the exact one."""
    return math.floor(round(low * 1e4, 6)) / 1e4, math.ceil(round(high * 1e4, 6)) / 1e4
