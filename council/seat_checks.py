"""A release and its card state what was checked of the seats whose ballots made its gold."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import product
from typing import Self

from typing_extensions import TypedDict

from council.cast import CastBallot, Seat
from council.model_names import same_model


class SeatCheck(TypedDict):
    """This describes one seat, without its address. Seats are numbered from 0, in list order."""

    model: str
    ballots: int
    sight_check: dict[str, int]
    """This counts its ballots by sight check: `passed`, `failed`, `skipped` or `unrecorded`."""
    same_model_as: list[int]
    """These other seats have this model's name, or their answers named the same model."""
    shared_server: bool
    """Another seat had the same address, so the two names may be one model."""


_NOT_PASSED = {
    "failed": "after it failed the sight check",
    "skipped": "with no sight check",
    "unrecorded": "with no record of a sight check",
}


class SeatChecks:
    """It gathers what ballots say of their seats. `add` each ballot, and then take the `result`."""

    def __init__(self, seats: Iterable[Seat] = (), *, by_spelling: bool = False) -> None:
        """`seats` gives the order of the list. Any other seat with a ballot follows them.

        `by_spelling` compares names as releases of format 2 did, so that those still verify.
        """
        self._same_model = _same_spelling if by_spelling else same_model
        self._seats = [(seat.model, seat.provider) for seat in seats]
        self._ballots: Counter[tuple[tuple[str, str], str, str, bool]] = Counter()
        """This counts ballots by seat, sight check, what cast them, and sharing of a server."""

    def add(self, cast: CastBallot) -> None:
        seat, sight = (cast.seat.model, cast.seat.provider), cast.sight_check or "unrecorded"
        self._ballots[seat, sight, cast.cast_by, cast.shared_server] += 1

    def merge(self, other: Self) -> None:
        """Add the ballots that `other` has gathered."""
        self._ballots.update(other._ballots)

    def result(self) -> list[SeatCheck]:
        seats = list(dict.fromkeys([*self._seats, *(seat for seat, *_ in self._ballots)]))
        names, sights = [{model} for model, _ in seats], [Counter[str]() for _ in seats]
        shared = set()
        for (seat, sight, cast_by, shared_server), ballots in self._ballots.items():
            n = seats.index(seat)
            sights[n][sight] += ballots
            names[n] |= {cast_by} - {"scripted"}
            if shared_server:
                shared.add(n)

        def share_a_model(n: int, m: int) -> bool:
            return n != m and any(self._same_model(*pair) for pair in product(names[n], names[m]))

        return [
            SeatCheck(
                model=model,
                ballots=sights[n].total(),
                sight_check=dict(sorted(sights[n].items())),
                same_model_as=[m for m in range(len(seats)) if share_a_model(n, m)],
                shared_server=n in shared,
            )
            for n, (model, _) in enumerate(seats)
        ]


def _same_spelling(*models: str) -> bool:
    return len({re.sub(r"^.*/|(\.gguf|:latest|@main)$", "", m.casefold()) for m in models}) == 1


def caveats(checks: list[SeatCheck]) -> list[str]:
    """Return a sentence for each reason to doubt that these seats are independent and can see."""
    sentences = []
    for n, check in enumerate(checks):
        who = f"Seat {n} ({check['model']})"
        for standing, count in check["sight_check"].items():
            if how := _NOT_PASSED.get(standing):
                sentences.append(f"{who} cast {count:,} of its {check['ballots']:,} ballots {how}.")
        if earlier := [m for m in check["same_model_as"] if m < n]:
            sentences.append(f"{who} is the same model as seat {earlier[0]}, so they err together.")
    if shared := [str(n) for n, check in enumerate(checks) if check["shared_server"]]:
        sentences.append(
            f"One server answered under several names (seat {', '.join(shared)}), and nothing "
            "checked that they are different models."
        )
    return sentences
