"""What was checked of the seats whose ballots made some gold, for a release and its card."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import product
from typing import Self

from typing_extensions import TypedDict

from council.cast import CastBallot, Seat
from council.model_names import same_model


class SeatCheck(TypedDict):
    """One seat, with no address in it. Seats are numbered from 0, in the order of the list."""

    model: str
    ballots: int
    sight_check: dict[str, int]
    """Its ballots by the result of its sight check: `passed`, `failed`, `skipped` or `unrecorded`."""
    same_model_as: list[int]
    """The other seats that have this model's name, or whose answers named the same model."""
    shared_server: bool
    """Another seat had the same address, so the two names may be one model."""


_NOT_PASSED = {
    "failed": "after it failed the sight check",
    "skipped": "with no sight check",
    "unrecorded": "with no record of a sight check",
}


class SeatChecks:
    """Gathers what the ballots say of their seats: `add` each ballot, then take the `result`."""

    def __init__(self, seats: Iterable[Seat] = (), *, by_spelling: bool = False) -> None:
        """`seats` gives the order of the list. Any other seat with a ballot follows them.

        `by_spelling` compares names as releases of format 2 did, so that those still verify.
        """
        self._same_model = _same_spelling if by_spelling else same_model
        self._sight: dict[Seat, Counter[str]] = {seat: Counter() for seat in seats}
        self._answered_as: dict[Seat, set[str]] = {}
        self._shared: set[Seat] = set()

    def add(self, cast: CastBallot) -> None:
        self._sight.setdefault(cast.seat, Counter())[cast.sight_check or "unrecorded"] += 1
        if cast.cast_by != "scripted":
            self._answered_as.setdefault(cast.seat, set()).add(cast.cast_by)
        if cast.shared_server:
            self._shared.add(cast.seat)

    def merge(self, other: Self) -> None:
        """Add the ballots that `other` has gathered."""
        for seat, sight in other._sight.items():
            self._sight.setdefault(seat, Counter()).update(sight)
        for seat, names in other._answered_as.items():
            self._answered_as.setdefault(seat, set()).update(names)
        self._shared |= other._shared

    def result(self) -> list[SeatCheck]:
        seats = list(self._sight)
        names = [{seat.model, *self._answered_as.get(seat, ())} for seat in seats]

        def share_a_model(n: int, m: int) -> bool:
            return n != m and any(self._same_model(*pair) for pair in product(names[n], names[m]))

        return [
            SeatCheck(
                model=seat.model,
                ballots=self._sight[seat].total(),
                sight_check=dict(sorted(self._sight[seat].items())),
                same_model_as=[m for m in range(len(seats)) if share_a_model(n, m)],
                shared_server=seat in self._shared,
            )
            for n, seat in enumerate(seats)
        ]


def _same_spelling(*models: str) -> bool:
    return len({re.sub(r"^.*/|(\.gguf|:latest|@main)$", "", m.casefold()) for m in models}) == 1


def caveats(checks: list[SeatCheck]) -> list[str]:
    """One sentence for each reason to doubt that these seats are independent and can see."""
    said = []
    for n, check in enumerate(checks):
        who = f"Seat {n} ({check['model']})"
        for standing, count in check["sight_check"].items():
            if how := _NOT_PASSED.get(standing):
                said.append(f"{who} cast {count:,} of its {check['ballots']:,} ballots {how}.")
        if earlier := [m for m in check["same_model_as"] if m < n]:
            said.append(f"{who} is the same model as seat {earlier[0]}, so they err together.")
    if shared := [str(n) for n, check in enumerate(checks) if check["shared_server"]]:
        said.append(
            f"One server answered under several names (seat {', '.join(shared)}), and nothing "
            "checked that they are different models."
        )
    return said
