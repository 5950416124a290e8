"""This module leads a paid run, from taking the lock to recording the last answer."""

import logging
from collections import Counter
from collections.abc import Callable
from threading import Event

from council.errors import CouncilError
from council_app.running import estimates, examples, redaction, replays
from council_app.running.options import REASK_SINCE, RunOptions
from council_app.running.results import CallSummary, Estimate, RunProgress, no_calls
from council_app.running.scheduler import Scheduler
from council_app.running.seats import seated
from council_app.running.session import RunSession
from council_app.settling import refresh
from council_app.settling.run_lock import only_paid_run
from council_app.workspace import Workspace
from judges.seating import Seated

log = logging.getLogger("council")


def ask_judges(
    project: Workspace,
    options: RunOptions,
    confirm: Callable[[Estimate], bool] | None,
    watch: Callable[[RunProgress], object] | None,
    stop: Event | None,
) -> CallSummary:
    """Ask the judges for every missing ballot, unless `confirm` declines the estimate."""
    with only_paid_run(project):
        refresh(project, pixels=True)
        store, seats = project.store, seated(project, options.route, options.concurrency)
        if options.budget is not None:
            _require_prices(seats)
        if project.settings.redact:
            redaction.prepare(project, limit=options.limit)
        source = options.learn_from or project
        lessons = examples.gather(source, seats)
        missing, summary = options.missing_ballots(project, seats, lessons.digest), no_calls()
        wanted = zip(seats, missing.wanted, strict=True)
        will_call = any(any(images) and not judge.problem for judge, images in wanted)
        if will_call:
            if warning := replays.repeat_warning(replays.paid_before(project, missing)):
                log.warning("%s", warning)
            _warn_of_one_model_twice(seats)
            if confirm and not confirm(estimates.price(project, seats, missing, sample=200)):
                return no_calls("declined")
            if options.route:
                store.set("route", options.route)
            if since := options.reask_since(project):
                store.set(REASK_SINCE, since)
        if missing.keys:
            keys = estimates.spread(missing.keys, 0 if options.budget is None else 50)
            worst = [seat.worst for seat in estimates.sample_of(project, seats, keys).seats]
            session = RunSession(
                project,
                seats,
                budget=options.budget,
                preferred=options.reask,
                stop=stop,
                home=source.folder,
            )
            needed = [any(images) for images in missing.wanted]
            session.prepare_plugins(needed, lessons, watch)
            scheduler = Scheduler(session, missing, worst, options)
            summary = session.run(scheduler.run, lambda: watch and watch(scheduler.progress()))
        if options.reask and summary["finished"]:
            store.set(REASK_SINCE, "")
    return summary


def _warn_of_one_model_twice(seats: list[Seated]) -> None:
    models = Counter(judge.seat.model for judge in seats if judge.shares_server)
    for model, count in models.items():
        if count > 1:
            log.warning(
                "%s sits twice on one server, so it will agree with its own mistakes.", model
            )


def _require_prices(seats: list[Seated]) -> None:
    if unpriced := [
        str(judge.seat) for judge in seats if not judge.only_replays and not judge.settings.prices
    ]:
        raise CouncilError(
            f"a budget cannot be kept without prices for {', '.join(unpriced)}. Give input_price "
            "and output_price in council.toml: 0 for a model that costs nothing"
        )
