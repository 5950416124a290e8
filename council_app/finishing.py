"""`finish` lets every open question between raters take its suggestion."""

import logging
from collections import Counter
from itertools import compress
from math import fsum
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from council.errors import CouncilError
from council_app.settling import failed_judges, refresh, spot_checks, suggesting
from council_app.settling.change_lock import one_at_a_time
from council_app.settling.run_lock import is_running
from council_app.workspace import Workspace
from gold.store import audits, holds, questions, verdicts
from gold.store.questions import Accepted, Name

Busy = Literal["audit", "editor", "judges"]
"""An image is passed over if it is in an audit, in someone's editor, or before a judge now."""
WhyOpen = Literal["tie", "unsure", "for_a_person", "passed_over", "undone"]
_Offers = dict[Name, Accepted | WhyOpen]

log = logging.getLogger("council")


class FinishResult(TypedDict):
    dry_run: bool
    accepted: int
    """This many questions took their suggestion. Of those, `kept` keep a box and `dropped` none."""
    kept: int
    dropped: int
    expected_wrong: float | None
    """The model itself expects this many of them to be wrong. It is None before enough answers."""
    worse_than_judges: bool
    """This is true if that rate of error is above the one for which the judges stopped deciding."""
    answers_needed: int
    left_open: int
    """This many questions between raters have no suggestion in force."""
    why_open: dict[WhyOpen, int]
    accepted_before: int
    """An earlier `finish` had settled this many of the unanswered questions."""
    reopened: int
    """This many of them are open again."""
    passed_over: dict[Busy, int]
    """This counts, by reason, the images that were left exactly as they were."""
    open_doubts: int
    """This counts a detector's doubts, which `finish` never touches."""
    spot_checks: int
    """This many spot checks of the accepted suggestions now wait for an answer."""


def finish(
    project: Workspace,
    *,
    dry_run: bool = False,
    min_chance: float | None = None,
    undo: bool = False,
) -> FinishResult:
    """Let every open question between raters take its suggestion, so that its image becomes gold.

    A question that is less sure than `min_chance` stays open. `undo` opens them all again. The
    questions can still be answered afterwards, and finishing again takes the newer suggestions.
    """
    if min_chance is not None and not 0 <= min_chance <= 1:
        raise CouncilError(f"the least chance is a number from 0 to 1, and not {min_chance}")
    if min_chance is not None and undo:
        raise CouncilError("an undo opens every question again, so it takes no least chance")
    store = project.store
    with one_at_a_time(project):
        refresh(project)
        model = suggesting.snapshot(project)
        # A suggestion yields to whatever was answered or voted since, so the fit needs no lock.
        offers = _offers(model, min_chance or 0, undo)
        with store.reading() if dry_run else store.writing():
            plan = _plan(project, model, offers, undo)
            changed = not dry_run and questions.change_accepted(store, plan.before, plan.after)
            if changed and plan.taken:
                spot_checks.start_finish(store)
        refresh(project)
    return _result(project, model, offers, plan, dry_run)


class _Plan(NamedTuple):
    before: dict[Name, Accepted]
    after: dict[Name, Accepted]
    """These two hold every stored suggestion, and `taken` those that this finish accepts."""
    taken: dict[Name, Accepted]
    busy: dict[str, Busy]


def _plan(project: Workspace, model: suggesting.Snapshot, offers: _Offers, undo: bool) -> _Plan:
    before, busy = questions.all_accepted(project.store), _busy_images(project)
    # An answered question keeps its suggestion, which a spot check may be counting.
    answered = set() if undo else set(compress(model.names, model.forecast.is_answered))
    staying = {name: row for name, row in before.items() if name[0] in busy or name in answered}
    taken = {
        name: offer
        for name, offer in offers.items()
        if isinstance(offer, Accepted) and name[0] not in busy
    }
    return _Plan(before, staying | taken, taken, busy)


def _result(
    project: Workspace, model: suggesting.Snapshot, offers: _Offers, plan: _Plan, dry_run: bool
) -> FinishResult:
    forecast, (before, after, taken, busy) = model.forecast, plan
    kept, left = sum(bool(offer.kept) for offer in taken.values()), offers.keys() - after.keys()
    why_open = Counter[WhyOpen](
        why if isinstance(why := offers[name], str) and name[0] not in busy else "passed_over"
        for name in sorted(left)
    )
    wrong = round(fsum(1 - offer.chance for offer in taken.values()), 1)
    is_worse = forecast.is_fitted and _warn_if_worse_than_judges(project, wrong, len(taken))
    checks = [] if dry_run else spot_checks.waiting(project)
    passed_over = sorted(busy[key] for key in busy.keys() & {key for key, _ in offers})
    return FinishResult(
        dry_run=dry_run,
        accepted=len(taken),
        kept=kept,
        dropped=len(taken) - kept,
        expected_wrong=wrong if forecast.is_fitted else None,
        worse_than_judges=is_worse,
        answers_needed=forecast.lacking,
        left_open=len(left),
        why_open=dict(why_open),
        accepted_before=len(offers.keys() & before.keys()),
        reopened=len(left & before.keys()),
        passed_over=dict(Counter(passed_over)),
        open_doubts=int(forecast.open_doubts.sum()),
        spot_checks=sum(check.kind == "suggestion" for check in checks),
    )


def _warn_if_worse_than_judges(project: Workspace, expected_wrong: float, accepted: int) -> bool:
    failed = failed_judges.standing(project)
    if not failed or failed["overridden"] or expected_wrong <= failed["rate"] * accepted:
        return False
    log.warning(
        "These suggestions are expected to be wrong more often (%s) than the judges were who "
        "failed their spot checks (%s). Answer more questions first, or let the judges decide with "
        "`trust_judges = true` in council.toml.",
        f"{expected_wrong / accepted:.0%}",
        f"{failed['rate']:.0%}",
    )
    return True


def _offers(model: suggesting.Snapshot, min_chance: float, undo: bool) -> _Offers:
    """Return each open question between raters, with its suggestion or the reason for having none."""
    forecast, offers = model.forecast, _Offers()
    options, chances = forecast.suggestions
    columns = forecast.is_tie, forecast.is_for_a_person, options, chances.round(4)
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    for n in (forecast.is_open & ~forecast.is_doubt).nonzero()[0].tolist():
        (is_tie, for_a_person, option, chance), name = rows[n], model.names[n]
        if undo:
            offers[name] = "undone"
        elif for_a_person or is_tie:
            offers[name] = "for_a_person" if for_a_person else "tie"
        elif chance < min_chance:
            offers[name] = "unsure"
        else:
            kept = " ".join(map(str, forecast.kept(n, option)))
            offers[name] = Accepted(model.among[n], kept, chance)
    return offers


def _busy_images(project: Workspace) -> dict[str, Busy]:
    store, busy = project.store, dict[str, Busy]()
    if is_running(project):
        busy |= dict.fromkeys(verdicts.awaiting_ballots(store), "judges")
    busy |= dict.fromkeys(holds.in_editors(store), "editor")
    busy |= dict.fromkeys(audits.withheld(store), "audit")
    return busy
