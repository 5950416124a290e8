"""Keeping stored verdicts true to the evidence. Whatever reads them calls `refresh` first."""

import logging
import time

from council import record
from council.cases import digest
from council.methods import Method
from council.rules import CURRENT
from council_app.settling import question_index, upgrade
from council_app.settling.cassette_index import index_cassettes
from council_app.settling.derive import Deriver, Outcome, picture_problem
from council_app.settling.set_aside import in_words, notice_changed_pictures
from council_app.workspace import Workspace
from gold.records import encode
from gold.store import cases, pictures, verdicts

__all__ = ["Deriver", "Outcome", "picture_problem", "refresh"]

BATCH = 250
"""Images in one transaction: few enough that a reviewer's save never waits long behind it."""
TELL_EVERY = 10.0
"""Seconds between lines of progress."""

log = logging.getLogger("council")


def refresh(project: Workspace, *, pixels: bool = False) -> None:
    """Settle every image whose evidence has changed; with nothing changed it takes no time.

    `pixels` also looks for changed picture files, at the cost of a `stat` for each that matters.
    """
    store, settings = project.store, project.settings
    index_cassettes(project)
    # Renames and imported definitions are left out: they unsettle only the images that they touch.
    policy = settings.policy(project.agreement).model_dump()
    seats = [(str(seat), seat.advises) for seat in project.seats]
    rules = digest([CURRENT.model_dump(), policy, seats, settings.redact])
    before = None
    if store.get("rules") != rules:
        with store.writing():
            before = verdicts.evidence_in_use(store)
            verdicts.unsettle_all(store)
            store.set("rules", rules)
        if project.agreement == "objects" and not settings.same_objects:
            log.warning('`same_objects = false` has no effect beside `agreement = "objects"`.')
    if pixels:
        notice_changed_pictures(store)

    def edited_meanwhile() -> bool:
        return store.get("rules") != rules or project.settings != settings

    pseudonyms, settled, told = cases.Pseudonyms(store), 0, time.monotonic()
    while verdicts.stale(store, 1):
        with store.writing():
            if edited_meanwhile():
                break
            # A new Deriver for each batch, since a label may have been renamed between two.
            settled += _settle_batch(Deriver(project), pseudonyms)
        if time.monotonic() - told >= TELL_EVERY:
            told, total = time.monotonic(), settled + verdicts.count_stale(store)
            log.info("Applied the rules to %s of %s images.", f"{settled:,}", f"{total:,}")
    if edited_meanwhile():
        refresh(project)
    elif before is not None:
        _say_what_was_set_aside(before, verdicts.evidence_in_use(store))
        upgrade.tell_once(project)


def _settle_batch(derive: Deriver, pseudonyms: cases.Pseudonyms) -> int:
    outcomes = [_checked(derive, key) for key in verdicts.stale(derive.store, BATCH)]
    gold = [
        (case.key, encode(record.build(o.evidence, o.verdict, derive.policy, pseudonyms)))
        for o in outcomes
        if o.verdict.is_gold and (case := o.evidence.case).population != "control"
    ]
    verdicts.save(derive.store, [_row(outcome, derive) for outcome in outcomes], gold)
    question_index.update(derive, outcomes)
    return len(outcomes)


def _say_what_was_set_aside(before: verdicts.InUse, after: verdicts.InUse) -> None:
    ballots, answers = (max(was - now, 0) for was, now in zip(before, after, strict=True))
    if lost := in_words({"reviews": 0, "answers": answers, "ballots": ballots}):
        log.warning("The change to council.toml sets aside %s, until you undo it.", lost)


def _checked(derive: Deriver, key: str) -> Outcome:
    """Derive an outcome, and see that an image which no judge has yet seen can be shown."""
    outcome = derive(key)
    unseen = None if any(outcome.evidence.ballots) else outcome.picture
    if unseen and (problem := picture_problem(outcome.evidence.case, unseen)):
        pictures.mark_unreadable(derive.store, key, problem)
        return derive(key)
    return outcome


def _row(outcome: Outcome, derive: Deriver) -> verdicts.Row:
    evidence, verdict, shown = outcome.evidence, outcome.verdict, outcome.shown
    case, questions = evidence.case, verdict.questions
    drawn = (*case.annotations, case.gold, evidence.review, *evidence.answers, verdict)
    labels = {box.label for source in drawn if source for box in source.boxes}
    if verdict.challenge:
        labels.update([box.label for box in verdict.challenge.detections])
    raters, needed = len(case.annotations), derive.policy.objects.needed(len(case.annotations) + 1)
    one_short = verdict.method_id == Method.UNRESOLVED and (
        raters == 1
        or (bool(questions) and all(len(q.supporters[0]) + 1 >= needed for q in questions))
    )
    return verdicts.Row(
        key=case.key,
        method_id=verdict.method_id,
        population=case.population,
        positive=bool(verdict.boxes),
        reasons=",".join(verdict.reasons),
        labels=encode(sorted(labels)).decode(),
        fingerprint=shown.fingerprint if shown else None,
        shown=shown.model_dump_json() if shown else None,
        unanswered=len(evidence.ballots) - outcome.ballots_counted,
        awaits_ballots=verdict.awaits_ballots,
        raters=raters,
        one_short=one_short,
        questions=len(questions),
        ballots=outcome.ballots_counted,
        answers=outcome.answers_counted,
    )
