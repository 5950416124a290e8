"""A reader takes a `ReadContext`, and gives entries with the file's own names and units."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from posixpath import dirname, join, normpath
from typing import Any, NamedTuple, TypedDict

import msgspec
from pydantic import ValidationError

from council.errors import InputError, describe
from gold.formats.file_head import FileHead
from gold.formats.finder import Finder
from gold.formats.ledger import Ledger
from gold.formats.settings import ImportSettings
from gold.formats.shapes import Shape, Size
from gold.formats.sources import File, Source


class Place(NamedTuple):
    """A place is a file and a position in it, for messages."""

    file: str
    place: str | None = None

    def __str__(self) -> str:
        return f"{self.file}, {self.place}" if self.place else self.file

    def error(self, cause: str) -> InputError:
        return InputError(self.file, self.place, cause)

    @contextmanager
    def locate_errors(self) -> Iterator[None]:
        """Turn a ValueError raised in the block into an InputError at this place."""
        try:
            yield
        except ValidationError as error:
            raise self.error(describe(error)) from error
        except (ValueError, OverflowError, RecursionError) as error:
            raise self.error(str(error)) from error


class Work(msgspec.Struct, gc=False):
    """A work is one person's annotation of one image.

    With no shapes, they looked and saw nothing.
    """

    shapes: list[Shape] = []
    annotator: str | None = None
    id: str | None = None
    token: str | None = None
    """The token identifies the annotation, for tools whose annotator names vary between exports."""
    ratings: dict[str, int | None] = {}
    unusable: bool = False
    gold: bool = False
    other_marks: list[str] = []
    """These are the labels of points and lines.

    A work that has only these did not "see nothing".
    """
    is_incomplete: bool = False
    """The rater marked an object that could not be read, so the shapes are not all they saw."""
    bare_labels: list[str] = []
    """These labels came with no coordinates, as "No finding" does."""
    says_nothing: bool = False
    """The rater stated that they saw nothing, with such a label or a placeholder."""


class CaseFields(TypedDict, total=False):
    population: Any
    split: str
    sequence: str | None
    frame: int


class ImageEntry(msgspec.Struct, gc=False):
    """An entry is one image as one file describes it. With no works, nobody looked at it."""

    name: str
    at: Place
    works: list[Work]
    size: Size | None = None
    full: float | None = None
    """Where shapes are not in pixels, this is the coordinate of the far edges: 1 or 100."""
    picture: str | None = None
    """This is the picture's path, where the format's layout gives it."""
    fields: CaseFields = msgspec.field(default_factory=CaseFields)
    coco_id: str | None = None
    origin: str = ""
    """This tells the image from another of the same name, as its ID in the tool does."""
    name_in_tool: str = ""
    """Its name before it gained a folder. The importer sets this where `origin` is to be stored."""
    is_namesake: bool = False
    """Its name has gained a folder to keep it apart, so the name without one is another image."""

    def set_size(self, size: Size | None) -> None:
        """Take the size that a further row gives. Raises ValueError if it differs."""
        if size and self.size not in (None, size):
            raise ValueError(f"{self.name!r} has another size at {self.at.place}")
        self.size = self.size or size


class AssumedLayout(NamedTuple):
    """This records that four numbers were taken for a place and a size, but may be two corners."""

    as_corners: str
    as_assumed: str
    """These two are the settings with which the user can say either."""
    is_centred: bool = False


@dataclass
class ReadContext:
    """This holds one imported PATH's files and settings, and what has been read from them."""

    source: Source
    format: str
    files: list[File]
    """These files of the source are in this format."""
    finders: Sequence[Finder]
    settings: ImportSettings
    scales: Mapping[str, tuple[int, int]]
    ledger: Ledger
    project_labels: Collection[str] = ()
    """The project had these labels before this import."""
    entries: list[ImageEntry] = field(default_factory=list)
    labels: dict[str, str | None] = field(default_factory=dict)
    """The files declare these labels, in this order, with any definitions."""
    category_ids: list[tuple[str, str]] = field(default_factory=list)
    file_per_image: bool = False
    """This says whether each image has a file of its own, so that a picture may lack one."""
    is_rework: bool = False
    """This says whether the files show that they began as our own tasks for another rater."""
    label_controls: set[str] = field(default_factory=set)
    """These answers about a region were taken for its label, since it had none of its own."""
    layouts: dict[str, AssumedLayout] = field(default_factory=dict)
    """This gives each file's assumed layout, or one under "" if each image has its own file."""

    @property
    def at(self) -> Place:
        """Return the place of the PATH as a whole, for errors that concern no single file."""
        return Place(str(self.source.path))

    def head(self, file: File) -> FileHead:
        return FileHead(file, self.settings.csv)

    @property
    def has_images_folder(self) -> bool:
        """Say whether --images was given. That folder is searched before the annotations' own."""
        return bool(self.finders) and self.finders[0].root != self.source.root

    def find(self, name: str, at: Place) -> str | None:
        """Return the path of the picture with this tidy name, if it is on disk."""
        for finder in self.finders:
            if path := finder.find(name, *at):
                return path
        return None

    def find_upload(self, name: str, at: Place) -> str | None:
        """Find a picture as `find` does, though a tool may have replaced its spaces and punctuation."""
        similar = (finder.find_ignoring_punctuation(name) for finder in self.finders)
        return self.find(name, at) or next(filter(None, similar), None)

    def beside(self, file: File, *names: str) -> str | None:
        """Return the first picture that is at one of these paths, from the folder of `file`."""
        own = (finder for finder in self.finders if finder.root == self.source.root)
        finder, folder = next(own, None), dirname(file.name)
        for name in names:
            if finder and (path := finder.as_named(normpath(join(folder, name)))):
                return path
        return None

    def no_box(self, work: Work, kind: str, at: Place, label: str = "") -> None:
        """Record a mark that has no area, such as a point or a line."""
        work.other_marks.append(label)
        self.ledger.leave_out("other", f"shapes that give no box: {kind}", str(at))

    def unread(self, work: Work, kind: str, at: Place) -> None:
        """Record a mark that outlines an object, in a form that cannot be read."""
        work.is_incomplete = True
        self.ledger.leave_out("other", f"shapes that cannot be read: {kind}", str(at))


def size_of(width: object, height: object) -> Size | None:
    """Return an image's size in whole pixels, or None for 0 or nothing, which mean "unknown"."""
    if not width or not height:
        return None
    try:
        size = float(width), float(height)  # type: ignore[arg-type]
        if not all(0 <= side < 1e9 for side in size):
            raise ValueError
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"the image's size must be in pixels, not {width} by {height}") from None
    whole = round(size[0]), round(size[1])
    return whole if all(whole) else None
