"""Under rule 3, each attribute takes the value that most raters in the majority gave it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from council.cases import Box
from council.person_fields import names_a_person

DIFFICULT = "difficult"


class Dissent(NamedTuple):
    """These raters gave an attribute another value than the gold box has."""

    attribute: str
    raters: list[int]
    tied: bool
    """Another value was as common, so the most central box decided."""


def is_difficult(box: Box) -> bool:
    """Say whether a box is marked `difficult`, which takes it out of scoring."""
    return bool(box.attributes and box.attributes.get(DIFFICULT) is True)


def marked(attributes: dict[str, Any] | None, *, difficult: bool) -> dict[str, Any] | None:
    """Return a copy of these attributes with the `difficult` mark set or taken off."""
    others = {name: value for name, value in (attributes or {}).items() if name != DIFFICULT}
    return others | {DIFFICULT: True} if difficult else others or None


def vote(drawn: Sequence[tuple[int, Box]]) -> tuple[dict[str, Any] | None, list[Dissent]]:
    """Vote on the attributes of one object's boxes, given with their raters, most central first.

    Leaving an attribute out is a vote too, and means the same as false.
    """
    given = [box.attributes or {} for _, box in drawn]
    chosen, dissent = {}, []
    for name in dict.fromkeys(name for attributes in given for name in attributes):
        winner = 0
        if not names_a_person(name):
            by_value = defaultdict(list)
            for n, attributes in enumerate(given):
                by_value[_ballot(name, attributes.get(name))].append(n)
            won, *lost = sorted(by_value.values(), key=len, reverse=True)
            winner = won[0]
            if lost:
                raters = sorted(drawn[n][0] for side in lost for n in side)
                dissent.append(Dissent(name, raters, len(lost[0]) == len(won)))
        if name in given[winner]:
            chosen[name] = given[winner][name]
    return chosen or None, sorted(dissent)


def _ballot(name: str, value: object) -> str:
    """Spell a value so that equal ones compare equal, whatever tool wrote them."""
    if value is None or value is False or (name == DIFFICULT and value is not True):
        return ""
    if isinstance(value, list):  # Ticked boxes come in the order in which they were ticked.
        return json.dumps(sorted(_ballot(name, item) for item in value))
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, sort_keys=True, default=str)
