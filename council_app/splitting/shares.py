"""Groups of images are dealt out to the splits, so that each label gets near its share."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from hashlib import sha256

from council.errors import CouncilError
from gold.store.splits import SplitRow

DEFAULT_SHARES = {"train": 0.8, "validation": 0.1, "test": 0.1}

_GOLD = "gold"


def completed(*given: float | None) -> dict[str, float]:
    """Return the shares of train, val and test. Those not given divide the rest as the defaults do."""
    stated = {
        name: fraction
        for name, fraction in zip(DEFAULT_SHARES, given, strict=True)
        if fraction is not None
    }
    rest, unstated = 1 - sum(stated.values()), DEFAULT_SHARES.keys() - stated.keys()
    # Thirds may be written 0.33.
    if (
        not all(0 <= fraction <= 1 for fraction in stated.values())
        or rest < -0.011
        or (rest > 0.011 and not unstated)
    ):
        raise CouncilError(
            "the shares of train, val and test must lie from 0 to 1, and add up to 1"
        )
    weight = sum(DEFAULT_SHARES[name] for name in unstated)
    shares = {
        n: stated[n] if n in stated else rest * fraction / weight
        for n, fraction in DEFAULT_SHARES.items()
    }
    return {name: share for name, share in shares.items() if share > 1e-9}


def _strata(rows: Iterable[SplitRow]) -> dict[Hashable, int]:
    """Count what each split should have its share of. Gold counts apart, as only it is exported."""
    strata: dict[Hashable, int] = {}
    for row in rows:
        state = _GOLD if row.is_gold else "not gold"
        for stratum in (state, *[(state, label) for label in row.labels or [""]]):
            strata[stratum] = strata.get(stratum, 0) + 1
    return strata


def deal(
    groups: Sequence[Sequence[SplitRow]],
    placed: Mapping[str, Sequence[SplitRow]],
    shares: Mapping[str, float],
    seed: int,
) -> dict[str, str]:
    """Choose a split for each group, beside the `placed` images, and return the splits by key.

    Each group goes where it adds least to the chi-square distance from the shares. Large groups and
    rare labels go first, while there is still room to balance them (iterative stratification:
    Sechidis, Tsoumakas and Vlahavas, 2011).
    """
    have: dict[str, Counter[Hashable]] = defaultdict(Counter)
    have.update({name: Counter(_strata(rows)) for name, rows in placed.items()})
    total = sum(have.values(), Counter(_strata(row for group in groups for row in group)))
    # The number of images weighs as much as all the labels, or rare ones would fill `train`.
    weights = Counter[Hashable](stratum[0] for stratum in total if isinstance(stratum, tuple))

    def cost(strata: Mapping[Hashable, int], name: str) -> float:
        there = have[name]
        added = [weights.get(s, 1) * n * (2 * there[s] + n) / total[s] for s, n in strata.items()]
        return sum(added) / shares[name]

    waiting, chosen = [], dict[str, str]()
    for group in groups:
        strata, draw = _strata(group), sha256(f"{seed} {group[0].key}".encode()).digest()
        waiting.append(((-len(group), min([total[s] for s in strata]), draw), group, strata))
    gold_left = sum(_GOLD in strata for _, _, strata in waiting)
    for _, group, strata in sorted(waiting, key=lambda entry: entry[0]):
        among = list(shares)
        if _GOLD in strata:
            # However little gold there is, a trainer needs some in each split.
            empty = [name for name in shares if not have[name][_GOLD]]
            among, gold_left = empty if gold_left <= len(empty) else among, gold_left - 1
        name = min(among, key=lambda name: cost(strata, name))
        have[name].update(strata)
        chosen.update({row.key: name for row in group})
    return chosen
