"""This module lists a project's seats, and stores their route, sight checks and adjustments."""

from collections.abc import Collection, Sequence
from math import inf
from typing import cast, get_args

from council.cast import SightCheck
from council.errors import CouncilError
from council.policy import majority
from council_app.running.results import SeatInfo
from council_app.workspace import Workspace
from judges.faults import Adjustment
from judges.presets import RouteName
from judges.seating import Seated, seat_all

_SIGHT: dict[str | None, SightCheck] = {"yes": "passed", "no": "failed"}


def route_of(project: Workspace) -> RouteName | None:
    """Return the route by which a preset first answered, or the one last asked for by name."""
    return cast(RouteName | None, project.store.get("route"))


def seated(
    project: Workspace, route: RouteName | None = None, concurrency: int | None = None
) -> list[Seated]:
    return seat_all(project.settings.judges, project.seats, route or route_of(project), concurrency)


def sight_check_of(project: Workspace, judge: Seated) -> SightCheck:
    """Return how a seat's last sight check ended, if its address and request are unchanged."""
    return _SIGHT.get(project.store.get(f"sees {judge.identity}"), "skipped")


def adjustments_of(project: Workspace, judge: Seated) -> set[Adjustment]:
    adjustments = {
        name for name in get_args(Adjustment) if project.store.get(f"{name} {judge.identity}")
    }
    if judge.settings.one_sheet:
        adjustments.add("one sheet")
    return adjustments


def save_state(
    project: Workspace, judge: Seated, sight_check: SightCheck, adjustments: Collection[Adjustment]
) -> None:
    if sight_check != sight_check_of(project, judge):
        stored = {check: word for word, check in _SIGHT.items()}
        project.store.set(f"sees {judge.identity}", stored.get(sight_check) or "")
    for name in set(adjustments) - adjustments_of(project, judge):
        project.store.set(f"{name} {judge.identity}", "yes")


def turns(seats: Sequence[Seated], *, early_stop: bool) -> list[int]:
    """Return for each seat how many others must have had their turn on an image before it is asked.

    With early stop the cheapest quorum goes first, then the others one by one, the unpriced last.
    Advisers never wait, since they are no part of the quorum.
    """
    prices = [judge.settings.prices or (inf, 0) for judge in seats if not judge.seat.advises]
    # A call has about twenty tokens in for each one out.
    order = sorted(range(len(prices)), key=lambda n: 20 * prices[n][0] + prices[n][1])
    later = order[majority(len(prices)) :] if early_stop else []
    at_once = len(seats) - len(later)
    return [at_once + later.index(n) if n in later else 0 for n in range(len(seats))]


def require_judges(project: Workspace) -> None:
    if not project.settings.judges:
        raise CouncilError("the project has no judges: `council judges add` seats one")


def lacks_every_key(project: Workspace) -> bool:
    """Say whether each seat is a hosted one whose key is not set, as in a new project."""
    seats = seated(project)
    return bool(seats) and all(judge.key_variable and not judge.key for judge in seats)


def list_judges(project: Workspace) -> list[SeatInfo]:
    """Describe the seats as a run would call them, without making a call."""
    return [
        SeatInfo(
            model=judge.seat.model,
            provider=judge.seat.provider,
            route=judge.route,
            base_url=judge.base_url,
            plugin=judge.settings.plugin,
            api_key_env=judge.key_variable,
            input_price=prices[0] if (prices := judge.settings.prices) else None,
            output_price=prices[1] if prices else None,
            concurrency=judge.concurrency,
            advises=judge.seat.advises,
            sight_checked=(sight_check := sight_check_of(project, judge)) == "passed",
            sight_check=sight_check,
            problem=judge.problem,
        )
        for judge in seated(project)
    ]
