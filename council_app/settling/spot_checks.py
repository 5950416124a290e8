"""Spot checks are a stratified random sample of the decisions that no person made.

Each stratum's sample is its decisions with the lowest draws. Answered checks stay in it, and count
towards its quota.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from council.spot_checks import TOLERATED, ErrorRate, SpotChecks
from council_app.settling import decision_index, failed_judges, sampling
from council_app.settling.derive import Deriver
from council_app.workspace import Workspace
from gold.store import Store
from gold.store import spot_checks as stored
from gold.store.spot_checks import Check
from metrics.intervals import clopper_pearson

_Name = tuple[str, str | None, bytes | str]
"""A check is named by its image's key, its kind and its draw."""


def waiting(project: Workspace) -> list[Check]:
    """List the checks that nobody has answered, as last drawn and in random order."""
    return [check for check, _, _ in stored.live(project.store) if check.wrong is None]


def unanswered(project: Workspace, key: str) -> set[str]:
    """Return the IDs of this image's objects that are still to be checked."""
    return {check.id for check in waiting(project) if check.key == key}


def start_finish(store: Store) -> None:
    """Have a new sample drawn from the suggestions that stand after a `finish`."""
    stored.start_over(store, "suggestion")


def draw(project: Workspace) -> bool:
    """Bring the checks up to date with the verdicts. Return whether that changed who decides."""
    store, settings = project.store, project.settings
    terms = f"{settings.spot_checks} {settings.trust_judges}"
    if store.get(stored.DRAWN) == terms:
        return False
    with store.writing():
        _put(project, stored.take_outdated(store))
        _fill_quotas(project, settings.spot_checks)
        store.set(stored.DRAWN, terms)
        of_judges = [check for check, _, _ in stored.live(store) if check.kind == "judges"]
        return failed_judges.review(project, of_judges)


def _fill_quotas(project: Workspace, size: int) -> None:
    """Draw the checks that each stratum lacks, and withdraw the unanswered ones beyond its quota."""
    store, live = project.store, stored.live(project.store)
    done = {check[:3] for check, _, _ in live if check.wrong is not None}
    answered = Counter(stratum for check, stratum, _ in live if check.wrong is not None)
    wanted: set[_Name] = set()
    for stratum, quota in sampling.quotas(size, stored.tallies(store)).items():
        if (lacking := quota - answered[stratum]) > 0:
            lowest = stored.lowest_draws(store, stratum, quota)
            names = [(key, stratum.kind, draw) for draw, key in lowest]
            wanted.update([name for name in names if name not in done][:lacking])
    asked = [check for check, _, _ in live if check.wrong is None]
    stored.withdraw(store, [check for check in asked if check[:3] not in wanted])
    _put(project, wanted - {check[:3] for check in asked})


def _put(project: Workspace, names: Collection[_Name]) -> None:
    """Store these checks as their images stand now, leaving out any whose decision is gone."""
    if names:
        derive = Deriver(project)
        for key in sorted({key for key, _, _ in names}):
            stored.put(project.store, _checks_of(derive, key, names))


def _checks_of(derive: Deriver, key: str, names: Collection[_Name]) -> Iterator[Check]:
    outcome = derive(key)
    unreviewed = derive(key, with_review=False) if outcome.evidence.review else outcome
    for kind, draw, about, persons in decision_index.decisions(outcome, unreviewed):
        if (key, kind, draw) not in names and not (about.answer and (key, None, about.id) in names):
            continue
        wrong, seats = None, {}
        if persons is not None:
            wrong = decision_index.is_wrong(about, about.decided, persons, derive.policy)
            seats = {
                str(seat): decision_index.is_wrong(about, vote, persons, derive.policy)
                for seat, vote in zip(derive.seats, about.votes, strict=False)
                if vote is not None
            }
        shown = about.id, about.candidates[0].label, len(about.options) == 1
        yield Check(key, kind, draw, *shown, wrong, seats)


def figures(project: Workspace, *, blind: bool = True) -> SpotChecks:
    """Count the checks as last drawn, with the error rates of narrow majorities and of judges.

    With `blind`, the images of open audits are left out.
    """
    with project.store.reading():
        live = [check for check, _, _ in stored.live(project.store, blind=blind)]
        by_kind: dict[str, list[Check]] = defaultdict(list)
        for check in live:
            if check.wrong is not None:
                by_kind[check.kind].append(check)
        if (failed := failed_judges.standing(project)) and not failed["overridden"]:
            by_kind["judges"] = stored.answered(project.store, "judges")
    judged = by_kind["judges"]
    rates = [
        _rate("majority", "Raters' majority", [check.wrong for check in by_kind["narrow"]]),
        _rate("council", "Council", [check.wrong for check in judged]),
        *(
            _rate("seat", seat.model, [check.seats.get(str(seat)) for check in judged])
            for seat in project.seats
        ),
    ]
    return SpotChecks(
        answered=sum(map(len, by_kind.values())),
        unanswered=sum(check.wrong is None for check in live),
        rates=[rate for rate in rates if rate],
    )


def _rate(
    of: Literal["majority", "council", "seat"], name: str, wrong: Sequence[bool | None]
) -> ErrorRate | None:
    errors, checked = wrong.count(True), len(wrong) - wrong.count(None)
    if not checked:
        return None
    low, high = clopper_pearson(errors, checked)
    return ErrorRate(
        of=of,
        name=name,
        checked=checked,
        errors=errors,
        rate=round(errors / checked, 4),
        interval=list(sampling.rounded_outward(low, high)),
        too_high=low > TOLERATED,
    )
