"""The project's raters are ranked, weakest first, against the best reference that each image has."""

from collections.abc import Collection

from typing_extensions import TypedDict

from council.errors import CouncilError, NotFoundError
from council.methods import Method
from council_app.settling import Deriver, refresh
from council_app.workspace import Workspace
from gold.store import cases, history, outgoing, rater_names
from metrics.agreement.ranking import FindingsHook, RankedRater, RankingTally, RaterWork, work_on

_DECIDED = (Method.COUNCIL, Method.REVIEWED, Method.ANSWERED)
"""Gold by these methods is more than an echo of the raters, and so can tell between them."""


class Ranking(TypedDict):
    raters: list[RankedRater]


class Ranker:
    """This scores raters image by image, for `raters list`, the feedback pages and the report."""

    def __init__(self, project: Workspace, on_findings: FindingsHook | None = None) -> None:
        self.excluded = cases.excluded(project.store)
        self._derive = Deriver(project)
        self._tally = RankingTally(self._derive.policy, on_findings)

    def add(
        self, image: outgoing.SettledImage, only: Collection[str] | None = None
    ) -> list[RaterWork]:
        """Score the image's raters, or `only` some of them, and return the work of all."""
        case, work = image.case, work_on(image.case, self.excluded)
        if image.method_id in _DECIDED or case.gold or len(work) == 1:
            gold = image.gold()
            if gold is None and case.gold:  # A control has gold, but no record.
                gold = list(case.gold.boxes)
            if gold is not None:
                self._tally.add_against_gold(case.key, work, gold, only)
                return work
        objects = self._derive(case.key).verdict.objects if image.is_worked_on else ()
        decided = [obj for obj in objects if obj.settled_by in ("reviewer", "judges")]
        self._tally.add_against_others(case.key, work, decided, only)
        return work

    def rows(self) -> list[RankedRater]:
        return self._tally.rows(outgoing.pseudonyms(self._derive.store), self.excluded)


def list_raters(project: Workspace, *, import_number: int | None = None) -> Ranking:
    """Rank the raters, weakest first.

    A rater is scored against imported gold, a person's answer or the judges' decision wherever
    there is one, and elsewhere against the consensus of the image's other raters. With
    `import_number`, which is an import's number in the history, only the work that it brought counts.
    """
    refresh(project)
    with project.store.reading():
        ranker = Ranker(project)
        brought = None if import_number is None else _work_of(project, import_number)
        for image in outgoing.settled_images(project.store):
            if not image.withheld and (brought is None or image.case.key in brought):
                ranker.add(image, brought[image.case.key] if brought else None)
        people = brought and set().union(*brought.values())
        return Ranking(raters=[r for r in ranker.rows() if not people or r["name"] in people])


def _work_of(project: Workspace, number: int) -> dict[str, set[str]]:
    """Return by key the raters whose work on that image came in this import, and still counts."""
    if not any(c.number == number and c.action == "import" for c in history.entries(project.store)):
        raise NotFoundError(f"change {number} is no import; `council history` has their numbers")
    if not (work := rater_names.work_of_import(project.store, number)):
        raise CouncilError(
            f"no rater's work is known to be from import {number}. It has all been replaced since, "
            "or was imported by an earlier release, which kept no such record"
        )
    return work
