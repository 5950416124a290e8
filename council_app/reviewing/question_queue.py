"""Which questions wait, in which order, and who is handed them."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby, islice, takewhile
from statistics import fmean
from typing import Literal

from typing_extensions import TypedDict

from council.cases import Model
from council_app.reviewing.question_view import ImageQuestions, Question
from council_app.settling import Deriver, spot_checks
from council_app.settling.run_lock import keep_up
from council_app.workspace import Workspace
from gold.store import answers, audits, holds, pictures, questions
from gold.store.questions import QuestionGroup, QuestionRow, Stage

SPOT_CHECK_SHARE = 0.25
"""At least this share of the images asked about have only a spot check, while any such are left."""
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


class QuestionProgress(TypedDict):
    left: int
    """Spot checks included, and images in an open audit left out."""
    labels: dict[str, int]
    before_judges: int
    no_picture: int
    answered: int
    seconds_left: int | None
    """At the recent pace, shared among the people who are reviewing now."""
    detector: DetectorTally
    """How many of the latest questions that a detector raised were real errors."""


class _Queue:
    """The index as last settled, without the images of open audits."""

    def __init__(self, project: Workspace) -> None:
        keep_up(project)
        self.store, self.policy = project.store, project.policy
        self.withheld = audits.withheld(self.store)
        drawn = sorted(spot_checks.sample(project), key=lambda dispute: dispute.draw)
        self.checks = [d.row for d in drawn if not d.wrong and d.row.key not in self.withheld]
        self.counts = questions.counts(self.store)
        names = {(row.key, row.id) for row in self.checks}
        self.image = lru_cache(256)(partial(ImageQuestions, Deriver(project), spot_checks=names))

    def sizes(self) -> Counter[QuestionGroup]:
        sizes = Counter(row.group for row in self.checks)
        for (group, _), number in self.counts.items():
            sizes[group] += number
        return sizes

    def rows(
        self,
        groups: Collection[QuestionGroup] | None,
        wanted: Callable[[QuestionRow], bool] = lambda row: True,
        in_hand: Sequence[QuestionName] = (),
        *,
        with_picture: bool = False,
    ) -> Iterator[QuestionRow]:
        """In the order of asking, for a reviewer who already has some `in_hand`.

        A spot check goes among its image's open questions, or else between two images. In the
        middle of another image's questions it would stand out.
        """
        if groups is None:
            asked, left = questions.in_order(self.store), self.sizes().total()
        else:
            asked = heapq.merge(*(questions.in_order(self.store, group) for group in groups))
            left = sum(number for group, number in self.sizes().items() if group in groups)
        checks = [row for row in self.checks if groups is None or row.group in groups]
        alone = [row for row in checks if not row.rank]
        asked = heapq.merge(asked, sorted(row for row in checks if row.rank))
        if with_picture:
            asked = takewhile(lambda row: row.stage < Stage.NO_PICTURE, asked)
        return _mixed(
            (row for row in asked if row.key not in self.withheld and wanted(row)),
            filter(wanted, alone),
            share=max(len(alone) / max(left, 1), SPOT_CHECK_SHARE),
            start=answers.count(self.store) + len(in_hand),
            begun={name.key for name in in_hand},
        )

    def of_label(self, label: str | None) -> list[QuestionGroup]:
        """Largest first. The index may hold a label under a name that it has since lost."""
        present = self.policy.present
        ranked = [group for group, _ in self.sizes().most_common()]
        return [g for g in ranked if label is None or present(g.label) == present(label)]

    def shown(self, rows: Iterable[QuestionRow]) -> Iterator[Question]:
        for row in rows:
            image = self.image(row.key)
            if (found := image.objects.get(row.id)) and image.is_asked(found):
                yield image.question(found)


def _mixed(
    asked: Iterator[QuestionRow],
    checks: Iterator[QuestionRow],
    share: float,
    start: int,
    begun: set[str],
) -> Iterator[QuestionRow]:
    """Each keeps its own order. Counting from `start` keeps the share from one call to the next."""
    place = start
    for key, rows in groupby(asked, key=lambda row: row.key):
        while key not in begun and place * GOLDEN_RATIO % 1 > 1 - share:
            if (check := next(checks, None)) is None:
                break
            place += 1
            yield check
        for row in rows:
            place += 1
            yield row
    yield from checks


def open_questions(project: Workspace, *, label: str | None = None) -> Iterator[Question]:
    """Every question that waits, spot checks included, in the order of asking. None is held.

    They may be answered while this is read.
    """
    queue = _Queue(project)
    return queue.shown(list(queue.rows(queue.of_label(label) if label else None)))


def question_page(
    project: Workspace, *, label: str | None = None, after: int = 0, limit: int = 100
) -> QuestionPage:
    queue = _Queue(project)
    rows = list(
        islice(queue.rows(queue.of_label(label) if label else None), after, after + limit + 1)
    )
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
    """The next questions on images that nobody else holds, leaving out those in `skip`.

    The reviewer then holds their images and those in `keep`, and lets go of all others. Those of a
    `sheet` take yes or no, and have one label and one lean: `lean` if it has any, or the commonest.
    Without `hold`, this only looks ahead, and no hold changes.
    """
    queue, store, holder = _Queue(project), project.store, holds.Holder(reviewer, tab)
    skipped = {(name.key, name.id) for name in skip}
    choices: list[list[QuestionGroup] | None] = [queue.of_label(label) if label else None]
    if sheet:
        groups = [group for group in queue.of_label(label) if group.yes_or_no]
        choices = [[g] for g in sorted(groups, key=lambda g: bool(lean) and g.lean != lean)]
    with store.writing():
        taken, handed = holds.held_by_others(store, holder), list[Question]()

        def wanted(row: QuestionRow) -> bool:
            return (held_too or row.key not in taken) and (row.key, row.id) not in skipped

        for choice in choices:
            rows = queue.rows(choice, wanted, skip, with_picture=with_picture)
            found = (q for q in queue.shown(rows) if q["picture"] or not with_picture)
            if handed := list(islice(found, count)):
                break
        if hold:
            holds.hold_only(store, holder, {*keep, *(question["key"] for question in handed)})
    return handed


def question_progress(project: Workspace) -> QuestionProgress:
    queue, store = _Queue(project), project.store
    labels: Counter[str] = Counter()
    for group, number in queue.sizes().items():
        labels[queue.policy.present(group.label)] += number
    stages: Counter[Stage] = Counter()
    for (_, stage), number in queue.counts.items():
        stages[stage] += number
    stages[Stage.NO_PICTURE] += sum(
        bool(pictures.current(store, c.key).problem) for c in queue.checks
    )
    times, findings = (
        answers.recent_seconds(store, PACE_OVER),
        answers.recent_findings(store, TALLY_OVER),
    )
    people = max(holds.people_at_work(store), 1)
    return QuestionProgress(
        left=labels.total(),
        labels=dict(sorted(labels.items())),
        before_judges=stages[Stage.BEFORE_JUDGES],
        no_picture=stages[Stage.NO_PICTURE],
        answered=answers.count(store),
        seconds_left=round(labels.total() * fmean(times) / people) if times else None,
        detector=DetectorTally(asked=len(findings), errors=sum(findings)),
    )
