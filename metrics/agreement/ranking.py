"""Each rater is scored against the gold or against the other raters, and ranked weakest first."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from council.cases import Box, Case
from council.identity import identity
from council.objects.model import ImageObject
from council.policy import Policy
from metrics.agreement.comparisons import Findings
from metrics.agreement.consensus import OthersBoxes, of_the_others
from metrics.agreement.totals import Scored, Totals


class RaterWork(NamedTuple):
    """This is one rater's usable work on one image."""

    name: str
    boxes: Sequence[Box]
    ratings: Mapping[str, int | None]
    excluded: bool


class RankedRater(Scored):
    """The figures rest on the `images` that have a reference: gold, or another rater."""

    name: str
    pseudonym: str
    excluded: bool
    """They are scored, but have no part in the consensus for anyone else."""
    images_alone: int
    boxes: int
    decided_images: int
    decided_f1: float | None
    """This covers only the images whose gold was imported, or decided by judges or a person."""


def work_on(case: Case, excluded: Collection[str] = ()) -> list[RaterWork]:
    """List the usable work on an image, with that of excluded raters last.

    Raters with no name are called `unnamed-1`, … by their place on the image.
    """
    work = [
        RaterWork(r.annotator or f"unnamed-{n}", r.boxes, r.ratings, r.annotator in excluded)
        for n, r in enumerate(case.raters, 1)
        if r.report == "usable"
    ]
    return sorted(work, key=lambda drawn: drawn.excluded) if excluded else work


FindingsHook = Callable[[Sequence[tuple[str, str]], Findings], None]
"""It is shown each batch of findings, with the rater and the image's key of each comparison."""


class RankingTally:
    """Add each image, in one of two ways, and then take the `rows`."""

    def __init__(self, policy: Policy, on_findings: FindingsHook | None = None) -> None:
        self._policy, self._on_findings = policy, on_findings
        self._totals: Totals[tuple[str, bool]] = Totals(policy, self._show_findings)
        """The sums are kept by rater, and by whether the reference was the gold."""
        self._compared: list[tuple[str, str]] = []
        self._images: Counter[str] = Counter()
        self._boxes: Counter[str] = Counter()

    def add_against_gold(
        self,
        key: str,
        work: Sequence[RaterWork],
        gold: Sequence[Box],
        only: Collection[str] | None = None,
    ) -> None:
        """Score an image's raters, or `only` some of them, against its gold.

        A box that is gold merely because nobody has checked it counts on neither side.
        """
        totals, unchecked = self._totals, {box.xyxy for box in gold if box.unchecked}
        reference = totals.hold([box for box in gold if not box.unchecked])
        for drawn in work:
            if self._count(drawn, only):
                boxes = [box for box in drawn.boxes if box.xyxy not in unchecked]
                totals.compare((drawn.name, True), reference, totals.hold(boxes))
                self._compared.append((drawn.name, key))
        totals.end_image()

    def add_against_others(
        self,
        key: str,
        work: Sequence[RaterWork],
        decided: Sequence[ImageObject] = (),
        only: Collection[str] | None = None,
    ) -> None:
        """Score an image's raters, or `only` some of them, each against the consensus of the rest.

        For the objects that a person or the judges have `decided`, that decision is the reference.
        """
        totals, kept = self._totals, [box for obj in decided for box in obj.kept]
        for drawn, others in zip(work, self._consensus(work, decided), strict=True):
            if self._count(drawn, only) and others:
                reference = totals.hold([*kept, *others.boxes, *others.undecided])
                rows = totals.hold(drawn.boxes)
                totals.compare((drawn.name, False), reference, rows, len(others.undecided))
                self._compared.append((drawn.name, key))
        totals.end_image()

    def _consensus(
        self, work: Sequence[RaterWork], decided: Sequence[ImageObject]
    ) -> Sequence[OthersBoxes | None]:
        """Return what the others drew of the undecided objects, for each rater who has others."""
        voters = len([drawn for drawn in work if not drawn.excluded])
        by_rater: Sequence[Sequence[Box]] = [drawn.boxes for drawn in work]
        if self._policy.renames:
            by_rater = list(map(self._policy.renamed, by_rater))
        if decided:
            gone = {identity(box) for obj in decided for _, box in obj.members}
            by_rater = [[b for b in boxes if identity(b) not in gone] for boxes in by_rater]
        if voters == len(work) == 2:
            return [OthersBoxes(by_rater[1], ()), OthersBoxes(by_rater[0], ())]
        if voters > 1:
            return of_the_others(by_rater, voters, self._policy)
        return [OthersBoxes(by_rater[0], ()) if n and voters else None for n in range(len(work))]

    def _count(self, drawn: RaterWork, only: Collection[str] | None) -> bool:
        """Count a rater's image and boxes if they are to be scored, and say whether they are."""
        if only is not None and drawn.name not in only:
            return False
        self._images[drawn.name] += 1
        self._boxes[drawn.name] += len(drawn.boxes)
        return True

    def _show_findings(self, _: object, findings: Findings) -> None:
        compared, self._compared = self._compared, []
        if self._on_findings:
            self._on_findings(compared, findings)

    def rows(self, pseudonyms: Mapping[str, str], excluded: Collection[str]) -> list[RankedRater]:
        """Return the raters, weakest first. Those with nothing to measure come last."""
        self._totals.finish()
        rows = []
        for name, images in self._images.items():
            scored = self._totals.scored((name, False), (name, True))
            decided = self._totals.accuracy((name, True))
            rows.append(
                RankedRater(
                    name=name,
                    pseudonym=pseudonyms.get(name, name),
                    **scored,
                    excluded=name in excluded,
                    images_alone=images - scored["images"],
                    boxes=self._boxes[name],
                    decided_images=decided["images"],
                    decided_f1=decided["f1"],
                )
            )
        return sorted(
            rows, key=lambda r: (*weakest_first(r["f1"], r["decided_f1"]), r["pseudonym"])
        )


def weakest_first(*figures: float | None) -> list[float]:
    """Return a sort key that puts low figures first, and a missing figure last."""
    return [2.0 if figure is None else figure for figure in figures]
