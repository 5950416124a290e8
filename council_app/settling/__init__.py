"""Settling keeps the stored verdicts true to the evidence. Their readers call `refresh` first."""

import logging

from council.cases import digest
from council.outcome import Outcome
from council.rules import CURRENT
from council_app.settling import batches, spot_checks, upgrade
from council_app.settling.cassette_index import index_cassettes
from council_app.settling.derive import Deriver
from council_app.settling.judge_picture import picture_problem
from council_app.settling.set_aside import in_words, notice_changed_pictures
from council_app.workspace import Workspace
from gold.store import verdicts

__all__ = ["Deriver", "Outcome", "picture_problem", "refresh"]

log = logging.getLogger("council")


def refresh(project: Workspace, *, pixels: bool = False) -> None:
    """Settle every image whose evidence has changed; with nothing changed it takes no time.

    `pixels` also looks for changed picture files, at the cost of a `stat` for each that matters.
    """
    store, settings = project.store, project.settings
    index_cassettes(project)
    upgrade.place_old_answers(project)
    # Renames and imported definitions are left out: they unsettle only the images that they touch.
    policy = settings.policy(project.agreement).model_dump()
    seats = [(str(seat), seat.advises) for seat in project.seats]
    rules_digest = digest([CURRENT.model_dump(), policy, seats, settings.redact])
    in_use_before = None
    if store.get("rules") != rules_digest:
        with store.writing():
            in_use_before = verdicts.evidence_in_use(store)
            verdicts.unsettle_all(store)
            store.set("rules", rules_digest)
        if project.agreement == "objects" and not settings.same_objects:
            log.warning('`same_objects = false` has no effect beside `agreement = "objects"`.')
    if pixels:
        notice_changed_pictures(store)

    def edited_meanwhile() -> bool:
        return store.get("rules") != rules_digest or project.settings != settings

    batches.settle_stale(project, edited_meanwhile)
    if edited_meanwhile():
        refresh(project)
        return
    upgraded = upgrade.tell_of_new_rules(project)
    if in_use_before is not None and not upgraded:
        _say_what_was_set_aside(in_use_before, verdicts.evidence_in_use(store))
    if spot_checks.draw(project):
        refresh(project)
    if in_use_before is not None:
        upgrade.tell_of_objects(project)


def _say_what_was_set_aside(before: verdicts.InUse, after: verdicts.InUse) -> None:
    ballots, answers = (max(was - now, 0) for was, now in zip(before, after, strict=True))
    if lost := in_words({"reviews": 0, "answers": answers, "ballots": ballots}):
        log.warning("The change to council.toml sets aside %s, until you undo it.", lost)
