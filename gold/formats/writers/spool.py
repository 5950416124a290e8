"""This module keeps the images of one export in memory and, past a point, in a temporary file.

So the store is read once, in one short snapshot, and writers may go over the images again and again.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import BinaryIO

import msgspec

from gold.formats.writers import ExportFormat
from gold.formats.writers.base import ExportImage

BOXES_IN_MEMORY = 200_000
"""These take about 100 MB. Going through the file makes an export a quarter slower."""

_SHAPES = ("polygon", "mask", "rotated")
_NO_PLACE = {
    "shape": "shapes, written as the boxes around them",
    "crowd": "crowds, written as plain boxes",
    "attributes": "boxes' attributes, left out",
    "track_id": "boxes' track IDs, left out",
}

_UNMARKED = "boxes that a suggestion settled, written like any other"
_UNMARKED_UNCHECKED = "unchecked boxes, written like any other"

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(ExportImage).decode


class Spool:
    def __init__(
        self, file: BinaryIO, export: ExportFormat, part_of: Callable[[ExportImage], str]
    ) -> None:
        """Start an empty spool. `part_of` says which of the export's files an image belongs in."""
        self._file, self._export, self._part_of = file, export, part_of
        self._places: list[ExportImage | tuple[int, int]] = []
        self._parts: dict[str, list[int]] = defaultdict(list)
        self.keys: list[str] = []
        self.splits: Counter[str] = Counter()
        self.labels: set[str] = set()
        self.shapes: set[str] = set()
        self.changed: Counter[str] = Counter()
        """This counts what the format has no place for."""
        self.boxes = self.no_size = self.suggested = self.unchecked = 0

    def add(self, image: ExportImage) -> None:
        """Add an image. If the format needs a size that the image lacks, it is only counted."""
        if self._export.needs_size and image.boxes and not (image.width and image.height):
            self.no_size += 1
            return
        self._parts[self._part_of(image)].append(len(self._places))
        if self.boxes + len(self.keys) < BOXES_IN_MEMORY:
            self._places.append(image)
        else:
            self._places.append((self._file.tell(), self._file.write(_encode(image))))
        self.keys.append(image.key)
        self.splits[image.split] += 1
        self.boxes += len(image.boxes)
        for box in image.boxes:
            self.labels.add(box.label)
            if box.chance is not None:
                self.suggested += 1
                self.changed[_UNMARKED] += not self._export.marks_suggestions
            if box.unchecked:
                self.unchecked += 1
                self.changed[_UNMARKED_UNCHECKED] += not self._export.marks_suggestions
            shaped = box.has_shape
            if shaped:
                self.shapes.update(shape for shape in _SHAPES if getattr(box, shape))
            if shaped or box.crowd or box.attributes or box.track_id:
                for part, loss in _NO_PLACE.items():
                    has = shaped if part == "shape" else getattr(box, part)
                    self.changed[loss] += bool(has) and part not in self._export.holds

    @property
    def parts(self) -> list[str]:
        """Return the names of the export's parts, or an empty list if there is only one."""
        return sorted(self._parts) if len(self._parts) > 1 else []

    def images(self, part: str | None = None) -> Iterator[ExportImage]:
        places = self._places if part is None else [self._places[n] for n in self._parts[part]]
        for place in places:
            if isinstance(place, ExportImage):
                yield place
            else:
                self._file.seek(place[0])
                yield _decode(self._file.read(place[1]))
