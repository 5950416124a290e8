"""The ledger accounts for an import. Whatever was read is kept, or left out for a named cause."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal
from unicodedata import normalize

from typing_extensions import TypedDict

Unit = Literal["annotations", "boxes", "files", "other"]


class Note(TypedDict):
    cause: str
    count: int
    example: str


class LeftOut(Note):
    what: Unit


class SourceRead(TypedDict):
    path: str
    format: str


class SetAside(TypedDict):
    """This counts work that a change sets aside. It is kept, and counts again if that is undone."""

    reviews: int
    answers: int
    ballots: int


class Imported(TypedDict):
    sources: list[SourceRead]
    images: int
    new: int
    changed: int
    unchanged: int
    annotators: int
    annotator_names: list[str]
    annotations: int
    """This and `boxes` count what was kept. Existing gold counts as one annotation."""
    saw_nothing: int
    gold: int
    boxes: int
    read: dict[str, int]
    """This counts the annotations and boxes in the input, whether kept or left out."""
    left_out: list[LeftOut]
    notes: list[Note]
    similar_labels: list[list[str]]
    withdrawn: int
    """This many annotations of earlier imports are no longer in their files."""
    single: int
    """This many images are left with one rater's work at most, and no gold."""
    set_aside: SetAside
    dry_run: bool


class Ledger:
    def __init__(self) -> None:
        self.sources: list[SourceRead] = []
        self.annotators: set[str] = set()
        self.annotations = self.saw_nothing = self.gold = self.boxes = self.withdrawn = 0
        self.single = 0
        self._left_out: dict[tuple[Unit, str], LeftOut] = {}
        self._notes: dict[str, Note] = {}

    def leave_out(self, what: Unit, cause: str, example: str, count: int = 1) -> None:
        if count:
            first = LeftOut(what=what, cause=cause, count=0, example=example)
            self._left_out.setdefault((what, cause), first)["count"] += count

    def leave_out_annotation(self, cause: str, example: str, boxes: int) -> None:
        self.leave_out("annotations", cause, example)
        self.leave_out("boxes", cause, example, boxes)

    def note(self, cause: str, example: str, count: int = 1) -> None:
        """Record something that was kept, but that the user should know of."""
        if cause in self._notes:
            self._notes[cause]["count"] += count
        elif count:
            self._notes[cause] = Note(cause=cause, count=count, example=example)

    def summary(
        self,
        outcomes: tuple[int, int, int],
        project_labels: Iterable[str],
        set_aside: SetAside,
        *,
        dry_run: bool,
    ) -> Imported:
        new, changed, unchanged = outcomes
        read = {"annotations": self.annotations, "boxes": self.boxes}
        for entry in self._left_out.values():
            if entry["what"] in read:
                read[entry["what"]] += entry["count"]
        return Imported(
            sources=self.sources,
            images=sum(outcomes),
            new=new,
            changed=changed,
            unchanged=unchanged,
            annotators=len(self.annotators),
            annotator_names=sorted(self.annotators),
            annotations=self.annotations,
            saw_nothing=self.saw_nothing,
            gold=self.gold,
            boxes=self.boxes,
            read=read,
            left_out=list(self._left_out.values()),
            notes=list(self._notes.values()),
            similar_labels=similar(project_labels),
            withdrawn=self.withdrawn,
            single=self.single,
            set_aside=set_aside,
            dry_run=dry_run,
        )


def squeeze(text: str) -> str:
    """Remove case and spacing, so that "Traffic light" equals "traffic_light"."""
    return re.sub(r"[\s_-]+", "", normalize("NFKC", text)).casefold()


def similar(labels: Iterable[str]) -> list[list[str]]:
    """Return groups of labels that differ only in case or spacing."""
    groups = defaultdict(list)
    for label in sorted(labels):
        groups[squeeze(label)].append(label)
    return [group for group in groups.values() if len(group) > 1]
