"""Krippendorff's alpha measures agreement beyond chance, for any number of raters and with gaps.

It is 1 − observed disagreement ÷ expected disagreement: 1 is perfect, 0 is what chance gives, and
below 0 is systematic disagreement. See Krippendorff, "Computing Krippendorff's Alpha-Reliability"
(2011).
"""

from collections import Counter
from collections.abc import Mapping
from typing import Literal

import numpy as np

Units = Mapping[tuple[int, ...], int]
"""It maps the values that raters gave to a unit to the number of units that got just those."""


def alpha(units: Units, level: Literal["nominal", "ordinal"] = "nominal") -> float | None:
    """Return Krippendorff's alpha, or None if only one value was ever given.

    For example, `{(0, 0): 1, (1, 1): 1, (0, 1): 1}` gives 0.444.
    """
    pairable = {given: times for given, times in units.items() if len(given) > 1 and times}
    place = {value: n for n, value in enumerate(sorted(set().union(*pairable)))}
    if len(place) < 2:
        return None
    coincidences = np.zeros((len(place), len(place)))
    for given, times in pairable.items():
        counts = Counter(given)
        for a, of_a in counts.items():
            for b, of_b in counts.items():
                pairs = of_a * (of_b - (a == b))
                coincidences[place[a], place[b]] += times * pairs / (len(given) - 1)
    totals = coincidences.sum(axis=0)
    if level == "ordinal":
        midranks = np.cumsum(totals) - totals / 2
        distance = np.subtract.outer(midranks, midranks) ** 2
    else:
        distance = 1 - np.eye(len(place))
    expected = (np.outer(totals, totals) * distance).sum() / (totals.sum() - 1)
    return float(1 - (coincidences * distance).sum() / expected)


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
