"""Each imported PATH gets an annotator's name, and a copy of another rater's work is refused."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from council.cases import Annotation, Box
from council.errors import InputError
from gold.formats.names import person, stem
from gold.formats.readers.base import ReadContext
from gold.formats.sources import Source
from gold.importer.coordinates import FitCheck
from gold.importer.detector_check import Scores
from gold.importer.other_images import OtherImagesCheck
from gold.store import Store, sources

_ARCHIVE_SUFFIX = re.compile(r"(\.(zip|tar|tgz|gz|bz2|xz))+$", re.IGNORECASE)
_TEXT = (".json", ".jsonl", ".ndjson", ".manifest", ".xml", ".csv", ".tsv", ".txt")
_GENERIC_NAME = re.compile(
    r"_?(annotations?(\.coco)?|labels?|boxes|instances(_\w+)?|export|results?|output|data(set)?"
    r"|manifests|default|train|val|valid|test|obj_\w+_data)",
    re.IGNORECASE,
)
_VERSION = re.compile(
    r"( ?\(\d+\)|[ _.-]+(copy( \d+)?|v\d+|final|fixed|corrected|updated|new|old|backup"
    r"|20\d\d[_.-]?[01]\d[_.-]?[0-3]\d))+$"
)
SAME_PLACE = 0.5
"""Boxes whose sides are this many pixels apart at most are identical, but for a format's rounding."""
COPIED_IMAGES, COPIED_BOXES, COPIED_SHARE = 5, 20, 0.2
"""Work is a copy if this many images or boxes are identical, on this share of common images."""


def name_paths(store: Store, contexts: Sequence[ReadContext]) -> list[str]:
    """Return the annotator that each path stands for: the one it stood for before, or else its name."""
    choices: list[tuple[str, ...]] = []
    for context in contexts:
        path = context.source.path
        if _is_named_for_its_image(context) and not sources.find(store, path):
            path = path.parent
        real = path.resolve()
        base = _ARCHIVE_SUFFIX.sub("", real.name)
        bare = Path(base).stem if real.is_file() and base.lower().endswith(_TEXT) else base
        above = [parent.name for parent in real.parents if parent.name]
        specific = next((n for n in (bare, *above) if not _GENERIC_NAME.fullmatch(n)), bare)
        longer = ["/".join([*reversed(above[:n]), base]) for n in range(1, len(above) + 1)]
        known = sources.find(store, path)
        choices.append(
            (known.annotator,) if known and known.annotator else (specific, bare, base, *longer)
        )
    # An archive and the folder that it unpacks to have the same choices, and so one name.
    claims = Counter(name for options in set(choices) for name in set(options))
    return [next((n for n in options if claims[n] == 1), options[-1]) for options in choices]


def _is_named_for_its_image(context: ReadContext) -> bool:
    """Say whether the PATH is one image's file, such as `ada/0001.xml`. Its folder names the rater."""
    if not (context.file_per_image and context.source.is_one_file and context.entries):
        return False
    return stem(context.entries[0].name) == stem(context.files[0].base)


class Spellings(dict[str, str]):
    """This maps each spelling of an annotator's name to the first spelling that was met."""

    def __init__(self, known: Sequence[str]) -> None:
        super().__init__({name: name for name in known})
        self._folded = {person(name): name for name in known}

    def __missing__(self, name: str) -> str:
        return self.setdefault(name, self._folded.setdefault(person(name), name))


@dataclass(slots=True)
class _Similarity:
    shared: int = 0
    identical: int = 0
    boxes: int = 0


class Author:
    """An author is one imported PATH, with the name it stands for and the checks on its work."""

    def __init__(self, store: Store, source: Source, name: str, *, is_given: bool) -> None:
        self.path, self.name = source.path, name
        self.is_given = is_given
        """This is true if the user gave the name in this import, with --annotator."""
        self.stored = sources.stored_path(store, self.path)
        self.before = sources.find(store, self.path)
        self.is_confirmed = is_given or self.before == (name, True)
        """This is true if the user gave the name, now or in an earlier import."""
        self.is_annotator = False
        """This becomes true once an annotation has been given the name."""
        self.suffixes = {"." + file.name.rpartition(".")[2].lower() for file in source.files}
        self.scores, self.fit, self.other_images = Scores(), FitCheck(), OtherImagesCheck()
        self.overlaps: dict[str, set[str]] = defaultdict(set)
        """This maps each earlier path to the owners whose annotations this PATH has replaced."""
        self._similarity: dict[str, _Similarity] = defaultdict(_Similarity)

    def has_same_files(self, stored_path: str) -> bool:
        """Say whether an earlier import's path is this one, a folder around it, or a file in it."""
        outer, inner = sorted((self.stored, stored_path), key=len)
        return outer == inner or (bool(outer) and inner.startswith(f"{outer}/"))

    def compare(self, own: Annotation, other: Annotation, other_name: str) -> None:
        """Count whether an annotation that is new to an image mostly repeats someone else's."""
        similarity = self._similarity[other_name]
        if own.boxes and other.boxes:
            similarity.shared += 1
            repeated = _repeated(own.boxes, other.boxes)
            if 2 * repeated > min(len(own.boxes), len(other.boxes)):
                similarity.identical += 1
                similarity.boxes += repeated

    def refuse_copy(self) -> None:
        for other in sorted(self._similarity):
            if why := self._evidence_of_copy(other):
                if self.is_annotator:
                    same = f"say `--annotator {other}`"
                else:
                    same = "put it in the place of that file, and import it from there"
                fix = "rename the file" if self.is_given else "name them with --annotator"
                raise InputError(
                    self.path,
                    None,
                    f"this looks like the work of {other!r} again ({why}), who would then agree "
                    f"with themselves. If it is, {same}; if it is someone else's, {fix}",
                )

    def _evidence_of_copy(self, other: str) -> str | None:
        similarity = self._similarity[other]
        alike = (
            f"the boxes are identical on {similarity.identical:,} of {similarity.shared:,} images"
        )
        often = (
            similarity.identical > 0 and similarity.identical >= COPIED_SHARE * similarity.shared
        )
        if self.is_confirmed:
            return alike if often and self.before and self.before.annotator == other else None
        short, long = sorted((self.name.casefold(), other.casefold()), key=len)
        if self.is_annotator and _VERSION.sub("", short) == _VERSION.sub("", long):
            return "only a date or a version mark tells the names apart"
        if long.startswith(short) and not long[len(short) : len(short) + 1].isalnum():
            return alike if often else None
        many = similarity.identical >= COPIED_IMAGES or similarity.boxes >= COPIED_BOXES
        return alike if often and many else None


def same_places(ours: Sequence[Box], theirs: Sequence[Box]) -> bool:
    """Say whether two lists have boxes in the same places, in any order and with any labels."""
    return len(ours) == len(theirs) == _repeated(ours, theirs) == _repeated(theirs, ours)


def _repeated(ours: Sequence[Box], theirs: Sequence[Box]) -> int:
    """Count our boxes that are in the same place as one of theirs."""
    places = sorted(box.xyxy for box in theirs)
    lefts, count = [place[0] for place in places], 0
    for box in ours:
        left = box.xyxy[0]
        near = places[
            bisect_left(lefts, left - SAME_PLACE) : bisect_right(lefts, left + SAME_PLACE)
        ]
        for place in near:
            if all(abs(a - b) <= SAME_PLACE for a, b in zip(box.xyxy, place, strict=True)):
                count += 1
                break
    return count
