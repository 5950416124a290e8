"""This module updates the suggestions and the order of the questions as people answer.

Settling stores each image's facts. A refit reads them all, fits the model, and writes each
question's rank and lean into the index. The service does that on a thread of its own.
"""

import json
import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from council.errors import CouncilError
from council.outlook import ENOUGH, Outlook
from council_app.workspace import Workspace
from gold.store import answers, questions, verdicts

if TYPE_CHECKING:
    from metrics.suggestions.forecast import Forecast

BATCH = 1_000
"""One transaction stores this many ranks, so a reviewer's answer never waits long behind it."""
SMALL = 1_000
"""Up to this many questions are ranked in less time than a reviewer would notice."""
REST = 19
"""The service's thread rests this many times as long as its last refit took."""

_LAST_FIT = "last fit"
_wakers: dict[Workspace, threading.Event] = {}
"""Each project that is refitted on a thread has an event here, which wakes that thread."""

log = logging.getLogger("council")


class Snapshot(NamedTuple):
    """A snapshot is the model as fitted to the project now.

    Its lists have a row for each question.
    """

    forecast: "Forecast"
    names: list[questions.Name]
    among: list[str]
    """These are the digests of the candidates among which each suggestion chooses."""
    changed: int
    """The store had counted this many changes to the facts when the snapshot was taken."""


class _LastFit(NamedTuple):
    changed: int = 0
    expected_wrong: float | None = None
    answers_needed: int = ENOUGH


def snapshot(project: Workspace) -> Snapshot:
    """Fit the model to the project as it was last settled. Nothing is stored."""
    from metrics.suggestions.facts import join
    from metrics.suggestions.forecast import Forecast

    store, names, among, tables = project.store, [], [], []
    with store.reading():
        changed, renames = questions.facts_changed(store), project.policy.renames
        for key, text, image_tables in questions.all_facts(store):
            tables.append(image_tables)
            if words := text.split():
                names += [(key, question) for question in words[::2]]
                among += words[1::2]
    return Snapshot(Forecast(join(tables), renames), names, among, changed)


def fit(project: Workspace) -> None:
    """Rank the questions again if anything has changed since they last were."""
    if not _changes(project):
        return
    store, (forecast, names, _, changed) = project.store, snapshot(project)
    columns = forecast.is_open, forecast.asked(), forecast.ranks(), forecast.leans()
    ranked = [
        questions.Ranking(key, question, is_asked, rank, questions.LEANS[lean])
        for (key, question), is_open, is_asked, rank, lean in zip(
            names, *(column.tolist() for column in columns), strict=True
        )
        if is_open
    ]
    stage = questions.commonest_stage(store)
    store.write_in_batches(ranked, lambda batch: questions.rank(store, batch, stage), BATCH)
    store.set(_LAST_FIT, json.dumps([changed, forecast.expected_wrong, forecast.answers_needed]))


def refit_if_due(project: Workspace, *, exactly: bool = False) -> None:
    """Refit if that is due, for a caller who is about to read the order of the questions.

    A large project waits for several answers, unless it is wanted `exactly`. In the service, the
    caller waits only for the first ranking of a small project.
    """
    store = project.store
    if not (changes := _changes(project)) or not (size := questions.size(store)):
        return
    if (waker := _wakers.get(project)) and (size > SMALL or store.get(_LAST_FIT)):
        waker.set()
    elif exactly or changes >= min(size // 200, max(25, answers.count(store) // 4)):
        fit(project)


def outlook(project: Workspace) -> Outlook:
    """Return what stopping now would leave, by the last fit."""
    last, is_open = _last_fit(project), questions.size(project.store) > 0
    return Outlook(
        expected_wrong=last.expected_wrong if is_open else 0.0,
        answers_needed=last.answers_needed * is_open,
    )


def update_outlook(project: Workspace) -> None:
    """Bring `outlook` up to date. Before anybody has answered, that needs no fit."""
    if verdicts.has_reviewers_work(project.store):
        refit_if_due(project, exactly=True)


def is_refitting(project: Workspace) -> bool:
    """Say whether the service's thread is yet to take in the latest changes."""
    return project in _wakers and _changes(project) > 0 and questions.size(project.store) > 0


@contextmanager
def in_background(project: Workspace) -> Iterator[None]:
    """Within this block, refits run on a thread, and no reader of the questions waits for one."""
    refit_if_due(project, exactly=True)
    waker, stop = threading.Event(), threading.Event()
    thread = threading.Thread(target=_refit_until, args=(project, waker, stop), daemon=True)
    _wakers[project] = waker
    thread.start()
    try:
        yield
    finally:
        _wakers.pop(project, None)
        stop.set()
        waker.set()
        thread.join()


def _refit_until(project: Workspace, waker: threading.Event, stop: threading.Event) -> None:
    while waker.wait() and not stop.is_set():
        waker.clear()
        start = time.thread_time()
        try:
            fit(project)
        except (CouncilError, OSError, sqlite3.OperationalError) as error:
            log.warning("The questions keep their order for now: %s", error)
        if stop.wait(REST * (time.thread_time() - start)):
            break
    project.close()


def _last_fit(project: Workspace) -> _LastFit:
    return _LastFit(*json.loads(project.store.get(_LAST_FIT) or "[]"))


def _changes(project: Workspace) -> int:
    return questions.facts_changed(project.store) - _last_fit(project).changed
