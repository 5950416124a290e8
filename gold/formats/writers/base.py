"""Every writer is given the gold, image by image, under names that are safe to write."""

import csv
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import msgspec

from council.cases import Box, Ratings
from gold.formats import names

JOINED = "polygons with several parts or holes, joined into one outline"
AS_MASK = "polygons with holes, written as masks"
TRACED = "masks, written as polygons"
AS_POLYGON = "rotated boxes, written as polygons"

_FORMULA = re.compile(r"['\s]*[=+\-@]|'*[\t\r]")
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)$)', re.I)


class ExportImage(msgspec.Struct, gc=False):
    """This is an image as writers see it.

    One that is sent for rework has no boxes and no method.
    """

    key: str
    image: str | None = None
    width: int | None = None
    height: int | None = None
    population: str = "ordinary"
    split: str = "validation"
    boxes: list[Box] = []
    ratings: Ratings = {}
    method_id: str = ""
    sequence: str | None = None
    frame: int | None = None

    @property
    def name(self) -> str:
        return self.image or self.key


@dataclass
class Losses:
    """This counts what a writer could not write as it was."""

    changed: Counter[str] = field(default_factory=Counter)
    no_picture: int = 0


@dataclass
class GoldSet:
    images: Callable[[], Iterable[ExportImage]]
    """This gives the images in key order. It may be called again."""
    labels: Mapping[str, int]
    """This maps the labels, in order, to their COCO IDs, or else to their places from 0."""
    picture: Callable[[str], Path | None] | None = None
    """This finds an image's file by its key. It is None if no pictures are to be copied."""
    splits: Sequence[str] = ()
    shapes: frozenset[str] = frozenset()
    """This says which of `polygon`, `mask` and `rotated` occur."""
    has_suggestions: bool = False
    """This says whether a suggestion settled any box. A table then has columns to say which."""
    has_unchecked: bool = False
    """This says the same of boxes that are `unchecked`."""
    definitions: Mapping[str, str] = field(default_factory=dict)
    scales: Mapping[str, str] = field(default_factory=dict)
    """This maps each rating scale to the name of its control in Label Studio."""
    image_ids: Mapping[str, int] = field(default_factory=dict)
    """This maps each image's key to its ID in a COCO export."""
    image_url: str = "{name}"
    """A picture's address in a Label Studio task follows this pattern."""
    voc_offset: int = 0
    card: str = ""
    """A Hugging Face export has this text as its README."""
    losses: Losses = field(default_factory=Losses)

    def with_files(self) -> Iterator[tuple[ExportImage, str, str]]:
        """Yield each image with a path for its files, and its suffix.

        The path stays inside the export's folder, and is unique even on a disk that ignores case.
        """
        shared = names.shared_folder(names.tidy(image.name) for image in self.images())
        taken = set()
        for image in self.images():
            base, suffix = names.split(name := names.tidy(image.name).lstrip("/"))
            suffix = name[len(base) :]
            *parents, last = base.removeprefix(shared).split("/")
            # Trainers find a label by swapping the last `images` in its picture's path.
            parts = [*(p for p in parents if p and p not in ("images", "labels")), last]
            path = wanted = "/".join(safe_name(part) for part in parts)
            copies = 1
            while path.casefold() in taken:
                path = f"{wanted}~{(copies := copies + 1)}"
            taken.add(path.casefold())
            yield image, path, suffix

    def copy_picture(self, key: str, folder: "Folder", base: str, suffix: str) -> str | None:
        """Copy an image's picture and return the copy's suffix, or None if nothing was copied."""
        if self.picture is None:
            return None
        if (source := self.picture(key)) is None:
            self.losses.no_picture += 1
            return None
        suffix = suffix or source.suffix
        shutil.copyfile(source, folder.path(base + suffix))
        return suffix


def safe_name(part: str) -> str:
    """Return a name that is fit to be one part of a path, on any system."""
    return (
        _UNSAFE.sub("_", re.sub(r"[/\\]", "_", part)).encode()[:200].decode(errors="ignore") or "_"
    )


class Folder:
    """This makes the folders that a file needs, once each."""

    def __init__(self, root: Path) -> None:
        self.root, self._made = root, {""}
        root.mkdir(exist_ok=True)

    def path(self, name: str) -> str:
        if (parent := name.rpartition("/")[0]) not in self._made:
            (self.root / parent).mkdir(parents=True, exist_ok=True)
            self._made.add(parent)
        return f"{self.root}/{name}"

    def write(self, name: str, text: str) -> None:
        with open(self.path(name), "wb") as file:  # noqa: PTH123 - a Path for each costs a fifth
            file.write(text.encode())


def split_folder(split: str) -> str:
    return {"validation": "val", "valid": "val", "training": "train"}.get(split) or safe_name(split)


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def xywh(box: Box) -> tuple[float, float, float, float]:
    x1, y1, x2, y2 = box.xyxy
    return x1, y1, round((x2 - x1) * 1e9) / 1e9, round((y2 - y1) * 1e9) / 1e9


def is_flagged(box: Box, flag: str) -> bool:
    return bool(box.attributes and box.attributes.get(flag) is True)


def number(value: float) -> str:
    """Format a number with no trailing zeros, since many readers of VOC take only whole numbers."""
    return f"{value:.6f}".rstrip("0").rstrip(".")


def cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def uncell(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text, 1) else text


def write_rows(stream: IO[str], rows: Iterable[Sequence[object]]) -> None:
    csv.writer(stream).writerows(rows)
