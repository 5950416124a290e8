"""Each rater gets a page of their own faults, which names nobody else."""

import os
import re
import sys
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from typing_extensions import TypedDict

from council.cases import Box
from council.errors import CouncilError, InputError
from council.methods import Method
from council_app import outputs
from council_app.data.exclusions import rater_named
from council_app.raters.ranking import Ranker
from council_app.report.html import render
from council_app.report.pictures import Painter
from council_app.settling import refresh
from council_app.workspace import Workspace
from gold import clock, files
from gold.store import cases, outgoing
from judges.panels.marks import Mark
from metrics.agreement.comparisons import Finding, Findings
from metrics.agreement.ranking import RankedRater

MOST_CROPS, MOST_IMAGES = 60, 30
"""A page shows this many crops of each kind of fault, so that it fits in an e-mail."""
CROP_PIXELS = 240
REFERENCE_COLOUR, OWN_COLOUR = "#5cff5c", "#ff7af5"


class FeedbackPage(RankedRater):
    path: str


class Feedback(TypedDict):
    pages: list[FeedbackPage]


class _Fault(NamedTuple):
    key: str
    label: str
    reference: Box | None
    drawn: Box | None
    is_disputed: bool
    """A fault is disputed while its image is not gold."""


class _Section(NamedTuple):
    kind: str
    labels: Counter[str]
    cropped: list[tuple[_Fault, str]]
    images: Counter[str]


@dataclass
class _FaultsOfKind:
    """One rater's faults of one kind are counted here, and a few of each label are kept."""

    labels: Counter[str] = field(default_factory=Counter)
    images: Counter[str] = field(default_factory=Counter)
    disputed: int = 0
    _kept: dict[str, list[tuple[int, int, _Fault]]] = field(default_factory=dict)

    def add(self, fault: _Fault) -> None:
        self.labels[fault.label] += 1
        self.images[fault.key] += 1
        self.disputed += fault.is_disputed
        kept = self._kept.setdefault(fault.label, [])
        # Every image gives one example before any gives a second, in an order as good as random.
        entry = self.images[fault.key], crc32(fault.key.encode()), fault
        insort(kept, entry, key=itemgetter(0, 1))
        del kept[MOST_CROPS:]

    def examples(self) -> list[_Fault]:
        """Take the labels in turn, the commonest first."""
        by_label = [self._kept[label] for label, _ in self.labels.most_common()]
        return [entry[-1] for turn in zip_longest(*by_label) for entry in turn if entry]


class _Faults:
    """This gathers the faults that the ranking finds, by rater and by kind."""

    def __init__(self) -> None:
        self.by_rater: dict[str, dict[Finding, _FaultsOfKind]] = defaultdict(
            lambda: defaultdict(_FaultsOfKind)
        )
        self.disputed_images: set[str] = set()
        self.withheld: Counter[str | None] = Counter()

    def note(self, compared: Sequence[tuple[str, str]], findings: Findings) -> None:
        boxes: list[Box | None] = [*findings.boxes, None]  # The position -1 stands for no box.
        for n in np.flatnonzero(findings.kind != Finding.MATCHED).tolist():
            name, key = compared[findings.comparison[n]]
            reference, drawn = boxes[findings.reference[n]], boxes[findings.drawn[n]]
            label = (reference or findings.boxes[findings.drawn[n]]).label
            fault = _Fault(key, label, reference, drawn, key in self.disputed_images)
            self.by_rater[name][Finding(findings.kind[n])].add(fault)


def write_feedback(
    project: Workspace, folder: str | PathLike[str] | None = None, *, raters: Sequence[str] = ()
) -> Feedback:
    """Write an HTML page for each rater, or for those named, by default into `feedback`.

    A page has the same counts as that rater's row in `list_raters`.
    """
    refresh(project, pixels=True)
    store = project.store
    folder = project.folder / "feedback" if folder is None else Path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(folder, None, "this is a file. Name a folder for the pages")
    file_names = dict(_file_names(cases.raters(store)))
    given = [raters] if isinstance(raters, str) else raters
    wanted = dict.fromkeys([rater_named(store, name) for name in given] or file_names)
    rows, faults = _score(project, wanted)
    targets = {
        name: outputs.check_file(project, folder / file_names[name], outputs.FEEDBACK)
        for name in wanted
        if name in rows
    }
    if not targets:
        raise CouncilError(
            "there is nothing to compare these raters with: outside an open audit, none of their "
            "images has gold or a second rater"
        )
    painter, pages = Painter(project), []
    for name, target in targets.items():
        with files.atomic_write(target) as partial:
            partial.write_bytes(_page(project, rows[name], faults, painter).encode())
        pages.append(FeedbackPage(**rows[name], path=str(target)))
    return Feedback(pages=pages)


def _score(project: Workspace, names: Collection[str]) -> tuple[dict[str, RankedRater], _Faults]:
    """Return the row of each of these raters who has anything to be compared with, and the faults."""
    faults = _Faults()
    with project.store.reading():
        ranker = Ranker(project, faults.note)
        for image in outgoing.settled_images(project.store):
            if image.withheld:
                faults.withheld.update(rater.annotator for rater in image.case.annotations)
                continue
            if image.method_id == Method.UNRESOLVED:
                faults.disputed_images.add(image.case.key)
            ranker.add(image, names)
        return {row["name"]: row for row in ranker.rows() if row["images"]}, faults


def _file_names(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Give each rater a file name of their own that is safe on any file system."""
    taken = set()
    for number, name in enumerate(names, 1):
        writable = os.fsdecode(name.encode(sys.getfilesystemencoding(), "replace"))
        stem = re.sub(r"[^\w@.-]+", "_", writable).strip("._")[:50] or "rater"
        if stem.casefold() in taken:
            stem += f"+{number}"
        taken.add(stem.casefold())
        yield name, f"{stem}.html"


def _section(kind: Finding, faults: _FaultsOfKind, painter: Painter) -> _Section:
    def crop(fault: _Fault) -> str | None:
        pair = (fault.reference, REFERENCE_COLOUR), (fault.drawn, OWN_COLOUR)
        marks = [Mark.of(box, "", colour) for box, colour in pair if box]
        return painter.crop(fault.key, marks, CROP_PIXELS)

    cropped = ((fault, picture) for fault in faults.examples() if (picture := crop(fault)))
    shown = list(islice(cropped, MOST_CROPS))
    return _Section(kind.name.lower(), faults.labels, shown, faults.images)


def _page(project: Workspace, rater: RankedRater, faults: _Faults, painter: Painter) -> str:
    own = faults.by_rater[rater["name"]]
    kinds = sorted(own, key=lambda kind: (-own[kind].labels.total(), kind))
    return render(
        "feedback.html.j2",
        rater=rater,
        project=project.folder.name,
        written_at=clock.now(),
        sections=[_section(kind, own[kind], painter) for kind in kinds],
        disputed=sum(of_kind.disputed for of_kind in own.values()),
        withheld=faults.withheld[rater["name"]],
        definition=project.policy.definition,
        REFERENCE_COLOUR=REFERENCE_COLOUR,
        OWN_COLOUR=OWN_COLOUR,
        MOST_IMAGES=MOST_IMAGES,
    )
