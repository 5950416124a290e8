"""Judges who fail their spot checks stop deciding.

The failure is stored under their seats, and `Workspace.seats` then makes each of them an adviser.
"""

import logging
from collections.abc import Sequence

from council.quality import FailedJudges, judges_notice
from council.spot_checks import TOLERATED
from council_app.settling.sampling import rounded_outward
from council_app.workspace import Workspace
from gold.store import spot_checks
from gold.store.spot_checks import Check, Failure
from metrics.intervals import clopper_pearson

ENOUGH_CHECKS = 10
"""While more checks wait, fewer answers than this fail nobody: the first few would by chance."""

log = logging.getLogger("council")


def standing(project: Workspace) -> FailedJudges | None:
    """Return the failure of the judges who sit now, if they have one."""
    if (failure := spot_checks.failure(project.store, project.appointed_seats)) is None:
        return None
    low, high = rounded_outward(*clopper_pearson(failure.errors, failure.checked))
    return FailedJudges(
        checked=failure.checked,
        errors=failure.errors,
        rate=round(failure.errors / failure.checked, 4),
        low=low,
        high=high,
        overridden=project.settings.trust_judges,
    )


def review(project: Workspace, checks: Sequence[Check]) -> bool:
    """Hold the judges to their live checks, and return whether that changed who decides.

    Once they only advise they have no live checks, and the failure stands. It is reviewed afresh if
    an answer behind it is undone, since that may have been a slip. Call inside `store.writing()`.
    """
    store, seats, trusted = project.store, project.appointed_seats, project.settings.trust_judges
    before = spot_checks.failure(store, seats)
    if before and not trusted:
        if lifted := spot_checks.undone_answers(store, "judges") > before.undone:
            spot_checks.set_failure(store, seats, None)
        return lifted
    wrong = [check.wrong for check in checks if check.wrong is not None]
    enough = len(wrong) >= min(ENOUGH_CHECKS, len(checks))
    failure = None
    if any(wrong) and enough and clopper_pearson(sum(wrong), len(wrong))[0] > TOLERATED:
        failure = Failure(len(wrong), sum(wrong), spot_checks.undone_answers(store, "judges"))
    if failure != before:
        spot_checks.set_failure(store, seats, failure)
    if failure and not trusted and (failed := standing(project)):
        log.warning("%s", judges_notice(failed))
        return True
    return False
