"""A COCO data set has this layout, both for importing it and for scoring against it."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from council.errors import InputError
from council.shapes import Mask
from gold.formats.json import Id, decode, id_text, name_text
from gold.formats.sources import File


class CocoImage(msgspec.Struct, gc=False):
    id: Id
    file_name: str | int | None = None
    coco_url: str | None = None
    width: Any = None
    height: Any = None
    split: Any = None
    rater_list: list[Id | None] | None = None


class CocoCategory(msgspec.Struct):
    id: Id
    name: str | int | None = None
    definition: Any = None
    description: Any = None
    lvis_definition: Any = msgspec.field(default=None, name="def")


class CocoAnnotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id | None = None
    bbox: list[float | None] | None = None
    segmentation: msgspec.Raw = msgspec.Raw(b"null")
    keypoints: msgspec.Raw = msgspec.Raw()
    rotated: tuple[float, float, float, float, float] | bool | None = None
    """Our export writes a rotated box here, beside its corners in `segmentation`."""
    is_box: Any = False
    """Our export sets this where `segmentation` only repeats the corners of a plain box."""
    area: float | None = None
    iscrowd: bool | float | None = False
    ignore: bool | float | None = False
    difficult: bool | float | None = False
    score: float | None = None
    attributes: Any = None
    settled_by: Any = None
    chance: Any = None
    unchecked: Any = None
    """Our export marks a box that nobody has confirmed with these three."""


class RunLengths(msgspec.Struct):
    """This is a `segmentation` that is a mask."""

    size: tuple[int, int] = (0, 0)
    counts: str | list[int] = ""

    def mask(self) -> Mask:
        counts = self.counts
        return (
            Mask(self.size, counts) if isinstance(counts, str) else Mask.of_runs(self.size, counts)
        )


class CocoFile(msgspec.Struct):
    images: list[CocoImage]
    annotations: list[CocoAnnotation]
    categories: list[CocoCategory] = []

    def image_names(self, file: File) -> dict[str, str]:
        """Return each image's file name by its ID. A name is empty where the file gives none."""
        return _by_id(file, "image", ((i.id, i.file_name or i.coco_url) for i in self.images))

    def labels(self, file: File) -> dict[str, str]:
        """Return each category's name by its ID. A name is empty where the file gives none."""
        return _by_id(file, "category", ((c.id, c.name) for c in self.categories))


def read_data_set(file: File, extra: Sequence[str] = (), data: bytes | None = None) -> CocoFile:
    """Decode a COCO file.

    Each field named in `extra` is kept on images and annotations, as `extra0`, `extra1` and so on.
    """
    own = [(f"extra{n}", Any, msgspec.field(default=None, name=f)) for n, f in enumerate(extra)]
    shape: Any = CocoFile
    if own:
        image: Any = msgspec.defstruct("Image", own, bases=(CocoImage,))
        annotation: Any = msgspec.defstruct("Annotation", own, bases=(CocoAnnotation,))
        lists = [("images", list[image]), ("annotations", list[annotation])]
        shape = msgspec.defstruct("Coco", lists, bases=(CocoFile,))
    coco: CocoFile = decode(file, shape, data)
    return coco


def _by_id(file: File, kind: str, given: Iterable[tuple[Id, object]]) -> dict[str, str]:
    names: dict[str, str] = {}
    for number, stated in given:
        id_, name = id_text(number), name_text(stated)
        if names.setdefault(id_, name) != name:
            cause = f"this id is given to both {names[id_]!r} and {name!r}"
            raise InputError(file.shown, f"{kind} id {id_}", cause)
    return names
