"""A run settles what the rules can, and asks the judges about the rest.

The modules that call judges or draw panels are imported only when they are needed. NumPy, Pillow,
asyncio and the rest would add a third to the time of `run --offline` and `--replay`.
"""

from collections.abc import Callable
from os import PathLike
from threading import Event

from council.errors import CouncilError
from council_app.running import replays
from council_app.running.options import RunOptions
from council_app.running.reseating import add_judge, remove_judge
from council_app.running.results import CallSummary, Estimate, RunProgress, RunResult, no_calls
from council_app.running.seats import list_judges, require_judges, route_of, seated
from council_app.settling import refresh
from council_app.settling.run_lock import only_paid_run
from council_app.status import status
from council_app.workspace import Workspace
from judges.presets import RouteName

__all__ = [
    "Estimate",
    "RunProgress",
    "RunResult",
    "add_judge",
    "check_judges",
    "estimate",
    "list_judges",
    "remove_judge",
    "route_of",
    "run",
]


def run(
    project: Workspace,
    *,
    offline: bool = False,
    replay: str | PathLike[str] | None = None,
    reask: bool = False,
    budget: float | None = None,
    early_stop: bool = False,
    check: bool = True,
    limit: int | None = None,
    concurrency: int | None = None,
    route: RouteName | None = None,
    confirm: Callable[[Estimate], bool] | None = None,
    watch: Callable[[RunProgress], object] | None = None,
    stop: Event | None = None,
    learn_from: Workspace | None = None,
) -> RunResult:
    """Settle every unresolved image. With `offline` or `replay`, no judge is called.

    `confirm` is shown the estimate before anything is paid for. `watch` is called a few times a
    second. Setting `stop`, from any thread, ends the run once the answers in flight have landed.
    Ctrl-C does the same, and is then raised again unless `stop` was given. A seat that learns
    does so from this project, or from `learn_from`.
    """
    options = RunOptions(
        reask=reask,
        limit=limit,
        concurrency=concurrency,
        route=route,
        budget=budget,
        early_stop=early_stop,
        check=check,
        learn_from=learn_from,
    )
    if reask and (offline or replay is not None):
        raise CouncilError("--reask calls the judges, so it cannot go with --offline or --replay")
    calls, replayed = no_calls(), None
    if replay is not None:
        replayed = replays.replay(project, replay)
    elif offline:
        refresh(project, pixels=True)
    else:
        from council_app.running.paid_run import ask_judges

        calls = ask_judges(project, options, confirm, watch, stop)
    census = status(project)
    return RunResult(
        **calls,
        replayed=replayed.used if replayed else 0,
        incompatible=dict(replayed.refused if replayed else replays.unusable_ballots(project)),
        status=census,
    )


def estimate(
    project: Workspace,
    *,
    reask: bool = False,
    limit: int | None = None,
    concurrency: int | None = None,
    route: RouteName | None = None,
    preview: str | PathLike[str] | None = None,
) -> Estimate:
    """Work out what `run` would ask, pay and take, without calling a judge.

    A page that shows some of the requests is written to `preview`, if that is given.
    """
    from council_app.running import estimates, examples
    from council_app.running.preview import write_preview

    options = RunOptions(reask=reask, limit=limit, concurrency=concurrency, route=route)
    refresh(project, pixels=True)
    seats = seated(project, route, concurrency)
    missing = options.missing_ballots(project, seats, examples.gather(project, seats).digest)
    priced = estimates.price(project, seats, missing, sample=2000)
    if preview is not None and (page := write_preview(project, seats, missing, preview)):
        priced["preview"] = str(page)
    return priced


def check_judges(project: Workspace) -> CallSummary:
    """Try each seat's key, provider and sight, with a call or two. A seat that fails is `stopped`."""
    from council_app.running import examples
    from council_app.running.session import RunSession

    require_judges(project)
    with only_paid_run(project):
        refresh(project)
        session = RunSession(project, seated(project))
        wanted = [True] * len(session.callers)
        session.prepare_plugins(wanted, examples.Lessons())
        return session.run(session.check_all_seats)
