"""This module reads predictions that name their images: JSON Lines, CSV, and a callable's answers."""

import logging
from array import array
from collections.abc import Collection, Sequence
from math import isfinite
from typing import Any

import msgspec
import numpy as np

from council.cases import Box
from council.columns import Boxes, numbering
from council.errors import InputError
from council.geometry import XYXY, check_xyxy
from council.shapes import Mask, Polygon, Rotated
from gold.formats.json import BOM
from gold.formats.readers.base import Place
from gold.formats.settings import CsvSettings
from gold.formats.sources import File
from gold.formats.tables import Table
from gold.predictions import segmentations
from gold.predictions.raw import RawPredictions

log = logging.getLogger("council.scoring")


class Detection(msgspec.Struct, gc=False):
    label: str | int
    xyxy: XYXY | None = None
    """The box may be left out if there is a shape."""
    score: float | None = None
    track_id: str | int | None = None
    polygon: Polygon | None = None
    rotated: Rotated | None = None
    mask: Mask | None = None
    segmentation: Any = None
    """This is the shape as COCO writes it.

    A polygon, a rotated box or a mask is converted to it.
    """

    def __post_init__(self) -> None:
        if self.polygon or self.rotated or self.mask:
            box = Box(str(self.label), polygon=self.polygon, rotated=self.rotated, mask=self.mask)
            self.xyxy = self.xyxy or box.xyxy
            self.segmentation = msgspec.Raw(segmentations.segmentation_of(box, None, None))
        if self.xyxy is None:
            raise ValueError("xyxy is missing")
        check_xyxy(self.xyxy)
        if self.label == "":
            raise ValueError("the label is missing")
        if not isfinite(self.score or 0):
            raise ValueError(f"the score is {self.score}")


class _Line(msgspec.Struct, gc=False):
    key: str | int
    boxes: list[Detection]


class Collector:
    """This keeps detections as columns, with the place where each image was first named."""

    def __init__(self, file: str) -> None:
        self.file, self.places = file, list[Place]()
        self.keys, self.labels, self.tracks = numbering(), numbering(), numbering()
        self._image, self._label, self._track = array("i"), array("i"), array("i")
        self._xyxy, self._score = array("d"), array("d")
        self._shapes: list[bytes] = []

    def add(self, name: str, at: Place, boxes: Sequence[Detection]) -> None:
        if (image := self.keys[name]) == len(self.places):
            self.places.append(at)
        for box in boxes:
            self._image.append(image)
            self._label.append(self.labels[str(box.label)])
            self._track.append(-1 if box.track_id is None else self.tracks[str(box.track_id)])
            self._xyxy.extend(box.xyxy or ())
            shape = box.segmentation
            self._shapes.append(msgspec.json.encode(shape) if shape else segmentations.NONE)
            if box.score is not None:
                self._score.append(box.score)
        if 0 < len(self._score) < len(self._image):
            raise at.error("some boxes have a score and others have none")

    def named(self) -> RawPredictions:
        boxes = Boxes(
            list(self.keys),
            list(self.labels),
            np.asarray(self._image),
            np.asarray(self._label),
            np.asarray(self._xyxy).reshape(-1, 4),
            np.asarray(self._score) if self._score or not self._image else None,
            np.asarray(self._track) if self.tracks else None,
            shape=segmentations.column_of(self._shapes),
        )
        return RawPredictions(self.file, boxes, self.places.__getitem__)


def plain(value: object) -> Any:
    """Return a value with lists and numbers in place of its arrays and tensors."""
    return msgspec.to_builtins(value, enc_hook=lambda array: array.tolist())


def jsonl(file: File) -> RawPredictions:
    collector, decode = Collector(file.shown), msgspec.json.Decoder(_Line, strict=False).decode
    with file.open() as stream:
        for number, text in enumerate(stream, 1):
            if not (text := text.removeprefix(BOM).strip()):
                continue
            at = Place(file.shown, f"line {number}")
            try:
                line = decode(text)
            except (ValueError, RecursionError) as error:
                shape = '{"key": …, "boxes": [{"label": …, "xyxy": […], "score": …}]}'
                raise at.error(f"{error}. Each line is {shape}, in UTF-8") from error
            if (key := str(line.key)) in collector.keys:
                raise at.error(f"{key!r} is also on {collector.places[collector.keys[key]].place}")
            collector.add(key, at, line.boxes)
    if not collector.keys:
        raise InputError(file.shown, None, "it is empty")
    return collector.named()._replace(names_every_image=True)


def csv(file: File, settings: CsvSettings | None) -> RawPredictions:
    settings = settings or CsvSettings()
    table, collector = Table(file, settings), Collector(file.shown)
    if "label" not in table.columns:
        raise InputError(file.shown, f"line {table.header_line}", "no column is named label")
    warn_of_no_score(table.columns, table.unused)
    for line, row in table.rows():
        at, boxes = Place(file.shown, f"line {line}"), []
        try:
            if box := table.box(row):
                score = table.number(row["score"], "score") if row.get("score") else None
                boxes.append(Detection(row["label"], box, score, row.get("track_id") or None))
            elif row["label"]:
                raise ValueError("the label has no coordinates")
        except ValueError as error:
            raise at.error(str(error)) from error
        collector.add(row["image"], at, boxes)
    gives_sizes = table.assumed_layout(settings) is not None
    return with_units(collector.named(), settings)._replace(gives_sizes=gives_sizes)


def warn_of_no_score(columns: Collection[str], unused: Sequence[str]) -> None:
    if "score" not in columns and unused:
        log.warning("no column is named score, and these are not used: %s", ", ".join(unused))


def with_units(table: RawPredictions, settings: CsvSettings) -> RawPredictions:
    """Mark a table's boxes as fractions, if the settings say so and its numbers allow it."""
    are_small = table.boxes.xyxy.max(initial=0) <= 1.5
    return table._replace(fractions=bool(are_small and settings.units == "fractions"))
