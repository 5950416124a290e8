"""The project's raters are ranked, weakest first, against the best reference that each image has."""

from collections.abc import Collection

from typing_extensions import TypedDict

from council.methods import Method
from council_app.settling import Deriver, refresh
from council_app.workspace import Workspace
from gold.store import cases, outgoing, overview
from metrics.agreement.ranking import FindingsHook, RankedRater, RankingTally, RaterWork, work_on

_DECIDED = (Method.COUNCIL, Method.REVIEWED, Method.ANSWERED)
"""Gold by these methods is more than an echo of the raters, and so can tell between them."""


class Ranking(TypedDict):
    raters: list[RankedRater]


class Ranker:
    """It scores raters image by image, for `raters list`, the feedback pages and the report."""

    def __init__(self, project: Workspace, on_findings: FindingsHook | None = None) -> None:
        self.excluded = cases.excluded(project.store)
        self._derive = Deriver(project)
        self._tally = RankingTally(self._derive.policy, on_findings)

    def add(
        self, image: overview.SettledImage, only: Collection[str] | None = None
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
        decided = [one for one in objects if one.settled_by in ("reviewer", "judges")]
        self._tally.add_against_others(case.key, work, decided, only)
        return work

    def rows(self) -> list[RankedRater]:
        return self._tally.rows(outgoing.pseudonyms(self._derive.store), self.excluded)


def list_raters(project: Workspace) -> Ranking:
    """Rank the raters, weakest first.

    A rater is scored against imported gold, a person's answer or the judges' decision wherever
    there is one, and elsewhere against the consensus of the image's other raters.
    """
    refresh(project)
    with project.store.reading():
        ranker = Ranker(project)
        for image in overview.images(project.store):
            if not image.withheld:
                ranker.add(image)
        return Ranking(raters=ranker.rows())
