"""`compare` scores the gold and each rater against reference labels, which it does not store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from os import PathLike

from typing_extensions import TypedDict

from council.cases import Box, Case, boxes_digest
from council.errors import CouncilError
from council.policy import Policy
from council_app import quality
from council_app.data.imports import read_reference
from council_app.settling import refresh
from council_app.workspace import Workspace
from gold import workers
from gold.store import cases, outgoing
from metrics.agreement.ranking import weakest_first, work_on
from metrics.agreement.totals import Scored, Totals

AnyPath = str | PathLike[str]


class ComparedRater(Scored):
    name: str
    excluded: bool


class Comparison(TypedDict):
    images: int
    """Only the images that are both in the reference and in the project count."""
    gold: Scored
    """The gold is scored on those of the images that have gold."""
    methods: dict[str, Scored]
    raters: list[ComparedRater]
    """Each rater is scored on those of the images that they labelled. The weakest comes first."""
    unknown_images: list[str]
    labels_not_in_reference: list[str]
    withheld: int
    """This many images were left out because they are in an open audit."""


@dataclass
class _Tally:
    """This holds the comparisons and the counts of some images."""

    totals: Totals[tuple[str, str]]
    named: int = 0
    """The reference has an annotation of this many, be it usable or not."""
    images: int = 0
    withheld: int = 0
    reference_labels: set[str] = field(default_factory=set)
    drawn_labels: set[str] = field(default_factory=set)

    def merge(self, other: "_Tally") -> None:
        self.totals.merge(other.totals)
        self.named += other.named
        self.images += other.images
        self.withheld += other.withheld
        self.reference_labels |= other.reference_labels
        self.drawn_labels |= other.drawn_labels


def compare(
    project: Workspace,
    paths: AnyPath | Sequence[AnyPath],
    *,
    images: AnyPath | None = None,
    format: str | None = None,
    record: bool = False,
) -> Comparison:
    """Score the gold, by method, and each rater against a reference, at IoU 0.5 and 0.75.

    The reference may be in any format that can be imported. With `record`, the gold's summary is
    kept for the statement of quality.
    """
    reference = read_reference(project, paths, images=images, format=format)
    refresh(project, pixels=True)
    store, policy = project.store, project.policy
    tally, size = _Tally(Totals(policy)), workers.BATCH
    with store.reading():
        excluded, checksum = cases.excluded(store), quality.gold_checksum(store)
        pairs = (
            (row, body) for row in outgoing.rows(store) if (body := reference.cases.get(row[0]))
        )
        batches = iter(lambda: list(islice(pairs, size)), [])
        expected = len(reference.cases) // size
        with workers.in_order(partial(_compare, policy), batches, expected) as results:
            for _, part in results:
                tally.merge(part)
    if not tally.named:
        example = f", such as {reference.unknown[0]!r}," if reference.unknown else ""
        raise CouncilError(f"none of the reference's images{example} is in the project")
    totals = tally.totals
    compared = totals.finish()
    methods = sorted(who for who in compared if who[0] == "method")
    raters = [
        ComparedRater(name=name, **totals.scored((kind, name)), excluded=name in excluded)
        for kind, name in compared
        if kind == "rater"
    ]
    if record:
        quality.record_reference(store, totals.accuracy(*methods), checksum)
    return Comparison(
        images=tally.images,
        gold=totals.scored(*methods),
        methods={who[1]: totals.scored(who) for who in methods},
        raters=sorted(raters, key=lambda row: (weakest_first(row["f1"]), row["name"])),
        unknown_images=list(reference.unknown),
        labels_not_in_reference=_not_in_reference(
            tally.drawn_labels, tally.reference_labels, policy
        ),
        withheld=tally.withheld,
    )


def _compare(policy: Policy, batch: Sequence[tuple[outgoing.Row, bytes]]) -> _Tally:
    """Compare a batch of images, each with its case in the reference. A worker may run this."""
    tally = _Tally(totals := Totals[tuple[str, str]](policy))
    for row, body in batch:
        image, case = outgoing.parse(row), Case.model_validate_json(body)
        if not (case.annotations or case.gold):
            continue
        tally.named += 1
        tally.withheld += image.withheld
        if image.withheld or (truth := _one_opinion(case)) is None:
            continue
        sides = {("rater", drawn.name): drawn.boxes for drawn in work_on(image.case)}
        if (gold := image.gold()) is not None:
            sides["method", image.method_id] = gold
        tally.images += 1
        tally.reference_labels.update([box.label for box in truth])
        rows = totals.hold(truth)
        for who, boxes in sides.items():
            tally.drawn_labels.update([box.label for box in boxes])
            totals.compare(who, rows, totals.hold(boxes))
        totals.end_image()
    totals.finish()
    return tally


def _not_in_reference(drawn: set[str], reference: set[str], policy: Policy) -> list[str]:
    """Return the drawn labels that the reference has neither by name nor as an accepted pair."""
    known = set(map(policy.present, reference))
    known |= {alias for label in known for alias in policy.aliases.get(label, ())}
    return sorted(set(map(policy.present, drawn)) - known)


def _one_opinion(case: Case) -> Sequence[Box] | None:
    """Return the reference's boxes for an image, or None if it has no usable annotation of it."""
    if case.gold is not None:
        return case.gold.boxes
    usable = [annotation for annotation in case.annotations if annotation.report == "usable"]
    if usable[1:] and len({boxes_digest(annotation.boxes) for annotation in usable}) > 1:
        raise CouncilError(
            f"the reference has {len(usable)} annotations of {case.key!r} that differ, and needs "
            "one for each image. Give one person's labels, or gold that was made from several"
        )
    return usable[0].boxes if usable else None
