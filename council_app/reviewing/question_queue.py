"""The queue puts the waiting questions in order, and hands them out."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice, takewhile
from statistics import fmean
from typing import Literal

from typing_extensions import TypedDict

from council.cases import Model
from council.outlook import Outlook
from council_app.reviewing import answer_streak
from council_app.reviewing.question_view import ImageQuestions, Question
from council_app.settling import Deriver, spot_checks, suggesting
from council_app.settling.run_lock import refresh_unless_running
from council_app.workspace import Workspace
from gold.store import answers, audits, holds, pictures, questions
from gold.store.questions import QuestionGroup, QuestionRow, Stage
from gold.store.spot_checks import Check

SPOT_CHECK_SHARE = 0.25
"""At least this share of what is asked is a spot check, while any such are left."""
GOLDEN_RATIO = 0.6180339887
"""Its multiples spread evenly between 0 and 1, with no period that a reviewer could learn."""
PACE_OVER = 100
TALLY_OVER = 20


class QuestionName(Model):
    key: str
    id: str


class QuestionPage(TypedDict):
    items: list[Question]
    next: int | None


class DetectorTally(TypedDict):
    asked: int
    errors: int


class QuestionProgress(Outlook):
    left: int
    """This includes spot checks, and leaves out the images of open audits."""
    refitting: bool
    """The model is yet to take in the latest answers, so `expected_wrong` is about to change."""
    labels: dict[str, int]
    before_judges: int
    second_looks: int
    """They are among those `left`, and come after every open question."""
    checks_first: int
    """After a `finish`, this many spot checks are asked before any other question."""
    no_picture: int
    answered: int
    seconds_left: int | None
    """This assumes the recent pace, and shares the work among the people who are reviewing now."""
    detector: DetectorTally
    """This counts the real errors among the latest questions that a detector raised."""


class _Queue:
    """This reads the index of questions as last ranked, without the images of open audits."""

    def __init__(self, project: Workspace, *, exactly: bool = False, settle: bool = True) -> None:
        if settle:
            refresh_unless_running(project)
        suggesting.refit_if_due(project, exactly=exactly)
        self.store, self.policy = project.store, project.policy
        self.withheld = audits.withheld(self.store)
        self.checks = [c for c in spot_checks.waiting(project) if c.key not in self.withheld]
        self.counts = questions.counts(self.store)
        self.checked = {(check.key, check.id) for check in self.checks}
        derive = Deriver(project)
        self.image = lru_cache(256)(partial(ImageQuestions, derive, spot_checks=self.checked))

    def sizes(self) -> Counter[QuestionGroup]:
        """Count what waits. A check of a suggestion is in the index already."""
        sizes = Counter(_as_row(check).group for check in self.checks if check.kind != "suggestion")
        for (group, _), number in self.counts.items():
            sizes[group] += number
        return sizes

    def rows(
        self,
        label: str | None,
        wanted: Callable[[QuestionRow], bool] = lambda row: True,
        in_hand: int = 0,
        *,
        with_picture: bool = False,
    ) -> Iterator[QuestionRow]:
        """Yield questions and spot checks in order, for a reviewer who has so many `in_hand`.

        After `finish` the checks come first, led by those of its suggestions. Until then they are
        spread among the questions.
        """
        groups, present = self.of_label(label) if label else None, self.policy.present
        checks = [c for c in self.checks if not label or present(c.label) == present(label)]
        first, spread = [], list(map(_as_row, checks))
        if questions.any_accepted(self.store):
            first, spread = (
                [_as_row(c) for c in sorted(checks, key=lambda c: c.kind != "suggestion")],
                [],
            )
        left = sum(n for group, n in self.sizes().items() if groups is None or group in groups)
        yield from filter(wanted, first)
        yield from _mixed(
            self.indexed(groups, wanted, with_picture),
            filter(wanted, spread),
            share=max(len(spread) / max(left, 1), SPOT_CHECK_SHARE),
            start=answers.count(self.store) + in_hand,
        )

    def indexed(
        self,
        groups: Collection[QuestionGroup] | None,
        wanted: Callable[[QuestionRow], bool],
        with_picture: bool,
    ) -> Iterator[QuestionRow]:
        """Yield the questions of these groups in order, without any that is a spot check."""
        asked = questions.in_order(self.store)
        if groups is not None:
            asked = heapq.merge(*(questions.in_order(self.store, group) for group in groups))
        if with_picture:
            asked = takewhile(lambda row: row.stage < Stage.NO_PICTURE, asked)
        for row in asked:
            is_check = (row.key, row.id) in self.checked
            if not is_check and row.key not in self.withheld and wanted(row):
                yield row

    def of_label(self, label: str | None) -> list[QuestionGroup]:
        """List a label's groups, or all groups, largest first.

        The index may hold a label under a name that it has since lost.
        """
        present = self.policy.present
        ranked = [group for group, _ in self.sizes().most_common()]
        return [g for g in ranked if label is None or present(g.label) == present(label)]

    def shown(self, rows: Iterable[QuestionRow]) -> Iterator[Question]:
        for row in rows:
            image = self.image(row.key)
            if (obj := image.objects.get(row.id)) and image.is_asked(obj):
                yield image.question(obj)


def _as_row(check: Check) -> QuestionRow:
    return QuestionRow(Stage.READY, 0, check.key, check.id, check.label, "", check.yes_or_no)


def _mixed(
    asked: Iterator[QuestionRow], checks: Iterator[QuestionRow], share: float, start: int
) -> Iterator[QuestionRow]:
    """Spread the checks among the questions, so that they make up this `share`.

    Both keep their own order. Counting from `start` keeps the share from one call to the next.
    """
    place = start
    for row in asked:
        while place * GOLDEN_RATIO % 1 > 1 - share and (check := next(checks, None)):
            place += 1
            yield check
        place += 1
        yield row
    yield from checks


def open_questions(project: Workspace, *, label: str | None = None) -> Iterator[Question]:
    """Yield every waiting question and spot check in the order of asking, and hold none.

    They may be answered while this is read.
    """
    queue = _Queue(project, exactly=True)
    return queue.shown(list(queue.rows(label)))


def question_page(
    project: Workspace, *, label: str | None = None, after: int = 0, limit: int = 100
) -> QuestionPage:
    queue = _Queue(project, exactly=True)
    rows = list(islice(queue.rows(label), after, after + limit + 1))
    following = after + limit if rows[limit:] else None
    return QuestionPage(items=list(queue.shown(rows[:limit])), next=following)


def next_questions(
    project: Workspace,
    reviewer: str,
    *,
    count: int = 1,
    label: str | None = None,
    sheet: bool = False,
    lean: Literal["keep", "drop"] | None = None,
    with_picture: bool = False,
    held_too: bool = False,
    hold: bool = True,
    skip: Sequence[QuestionName] = (),
    keep: Sequence[str] = (),
    tab: str = "",
) -> list[Question]:
    """Hand out the next questions on images that nobody else holds, except those in `skip`.

    The reviewer then holds their images and those in `keep`, and lets go of all others. If `hold`
    is false, this only looks ahead, and no hold changes.

    The questions of a `sheet` take yes or no, and share one label and one lean. That is `lean` if
    any question has it, and otherwise the commonest. A spot check is never on a sheet, where it
    would be given a default.
    """
    queue, store, holder = _Queue(project), project.store, holds.Holder(reviewer, tab)
    skipped = {(name.key, name.id) for name in skip}
    groups = [group for group in queue.of_label(label) if group.yes_or_no] if sheet else []
    groups.sort(key=lambda group: bool(lean) and group.lean != lean)
    with store.writing():
        taken, handed = holds.held_by_others(store, holder), list[Question]()

        def wanted(row: QuestionRow) -> bool:
            return (held_too or row.key not in taken) and (row.key, row.id) not in skipped

        streams = [queue.indexed([group], wanted, with_picture) for group in groups]
        if not sheet:
            streams = [queue.rows(label, wanted, len(skip), with_picture=with_picture)]
        for rows in streams:
            showable = (q for q in queue.shown(rows) if q["picture"] or not with_picture)
            if handed := list(islice(showable, count)):
                break
        if hold:
            holds.hold_for_questions(
                store, holder, {*keep, *(question["key"] for question in handed)}
            )
    return handed


def question_progress(project: Workspace) -> QuestionProgress:
    return _progress(project, settle=True)


def progress_after_answer(project: Workspace) -> QuestionProgress:
    """Count what is left, without settling an image that is in a run of answers."""
    return _progress(project, settle=not answer_streak.is_going(project))


def _progress(project: Workspace, *, settle: bool) -> QuestionProgress:
    queue, store = _Queue(project, settle=settle), project.store
    labels: Counter[str] = Counter()
    for group, number in queue.sizes().items():
        labels[queue.policy.present(group.label)] += number
    stages: Counter[Stage] = Counter()
    for (_, stage), number in queue.counts.items():
        stages[stage] += number
    stages[Stage.NO_PICTURE] += sum(
        bool(pictures.current(store, c.key).problem) for c in queue.checks if c.kind != "suggestion"
    )
    times, findings = (
        answers.recent_seconds(store, PACE_OVER),
        answers.recent_findings(store, TALLY_OVER),
    )
    people = max(holds.people_at_work(store), 1)
    return QuestionProgress(
        **suggesting.outlook(project),
        left=labels.total(),
        refitting=not settle or suggesting.is_refitting(project),
        labels=dict(sorted(labels.items())),
        before_judges=stages[Stage.BEFORE_JUDGES],
        second_looks=stages[Stage.SECOND_LOOK],
        checks_first=len(queue.checks) if questions.any_accepted(store) else 0,
        no_picture=stages[Stage.NO_PICTURE],
        answered=answers.count(store),
        seconds_left=round(labels.total() * fmean(times) / people) if times else None,
        detector=DetectorTally(asked=len(findings), errors=sum(findings)),
    )
