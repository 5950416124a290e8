"""A detector's output, from a file or from records, is read in each way that it can be."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, TypedDict

from council.errors import CouncilError, InputError
from gold.formats.json import BOM, decode
from gold.formats.readers.yolo_classes import Classes, class_list, is_class_list
from gold.formats.settings import CsvSettings
from gold.formats.sources import File, Source, open_source
from gold.predictions import coco, records, rows, yolo
from gold.predictions.raw import RawPredictions
from gold.predictions.truth import TruthImage

log = logging.getLogger("council.scoring")

FORMATS = ("coco", "jsonl", "csv", "yolo")
_BY_SUFFIX = {
    ".json": "coco",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": "yolo",
}

Predictions = str | PathLike[str] | Iterable[Mapping[str, Any]]


class FileOptions(TypedDict, total=False):
    format: str | None
    gold: str | PathLike[str] | None
    """The results use the IDs of this COCO file."""
    image_ids: Literal["coco", "names"] | None
    """This says whether the results' image IDs are a COCO file's, or come from pictures' names."""
    classes: str | PathLike[str] | None
    """This file lists the classes, where they are given by number."""
    box: Literal["cxcywh", "xywh", "xyxy", "polygon"] | None
    """This says what the numbers in a row of text, or in a `bbox`, are."""
    score_second: bool
    """This says whether the score in a row of text follows the class."""


@dataclass(frozen=True)
class Reader:
    images: Mapping[str, TruthImage]
    coco_ids: coco.CocoIds
    yolo_classes: Sequence[str] = ()
    """This order of classes is assumed when nothing else gives one."""
    csv: CsvSettings | None = None

    def read(self, given: Predictions, options: FileOptions) -> list[RawPredictions]:
        if unknown := options.keys() - FileOptions.__optional_keys__:
            raise CouncilError(f"there is no option {min(unknown)!r} for reading predictions")
        if options.get("box") not in (None, *yolo.LAYOUTS):
            raise CouncilError(f"box is one of {', '.join(yolo.LAYOUTS)}")
        if not isinstance(given, str | PathLike):
            return self._records(records.listed(given), options)
        with TemporaryDirectory() as folder:
            source = open_source(Path(given), Path(folder))
            format = _format_of(source, options.get("format"))
            if format == "yolo":
                classes = self._classes(source, options.get("classes"))
                return yolo.read(
                    source, classes, options.get("box"), bool(options.get("score_second"))
                )
            if not source.is_one_file:
                raise InputError(source.path, None, f"{format} predictions are one file")
            return self._file(source.files[0], format, options)

    def _records(self, listed: list[records.Record], options: FileOptions) -> list[RawPredictions]:
        if file := records.as_json(listed):
            return self._file(file, _BY_SUFFIX[file.suffix], options)
        return [_with_class_names(records.read_table(listed, self.csv or CsvSettings()), options)]

    def _file(self, file: File, format: str, options: FileOptions) -> list[RawPredictions]:
        if format == "coco":
            readings = self._coco(file, options)
        else:
            named = rows.jsonl(file) if format == "jsonl" else rows.csv(file, self.csv)
            readings = [_with_class_names(named, options)]
        return [layout for reading in readings for layout in reading.in_layouts(options.get("box"))]

    def _coco(self, file: File, options: FileOptions) -> list[RawPredictions]:
        with file.open() as stream:
            head = stream.read(4096).lstrip(BOM + b" \t\r\n")
        if head.startswith(b"{"):
            return [coco.scored_data_set(file)]
        if b'"category_id"' not in head and re.search(rb'"(boxes|xyxy|xmin)"', head):
            return self._records(decode(file, list[dict[str, Any]]), options)
        ids, classes = self.coco_ids, self.yolo_classes
        if gold := options.get("gold"):
            ids, classes = coco.data_set(one_file(Path(gold)))[1], ()
        if listed := options.get("classes"):
            names = _read_classes(Path(listed)).names
            ids = replace(ids, categories={}, raters_categories={}, hint=f" in {listed}")
            classes = [names.get(n, "") for n in range(max(names, default=-1) + 1)]
        return coco.results(file, ids, self.images, classes, options.get("image_ids"))

    def _classes(self, source: Source, listed: str | PathLike[str] | None) -> Classes:
        if listed:
            return _read_classes(Path(listed))
        if classes := next(
            filter(None, map(class_list, filter(is_class_list, source.files))), None
        ):
            return classes
        if order := ", ".join(f"{n} {name}" for n, name in enumerate(self.yolo_classes[:5])):
            log.warning(
                "classes are as in this project's YOLO export (%s…); --classes names others", order
            )
        return Classes(dict(enumerate(self.yolo_classes)))


def _with_class_names(named: RawPredictions, options: FileOptions) -> RawPredictions:
    """Replace labels that are numbers with the names in the list of classes, if one is given."""
    if not (listed := options.get("classes")):
        return named
    names = {str(n): name for n, name in _read_classes(Path(listed)).names.items()}
    labels = [names.get(label, label) for label in named.boxes.labels]
    return named._replace(boxes=named.boxes.renamed(labels))


def _read_classes(path: Path) -> Classes:
    if (classes := class_list(one_file(path))) is None:
        raise InputError(path, None, "it lists no class names")
    return classes


def _format_of(source: Source, named: str | None) -> str:
    suffix = source.files[0].suffix if source.is_one_file else ".txt"
    if (format := named.lower() if named else _BY_SUFFIX.get(suffix)) not in FORMATS:
        cause = f"there is no format {named!r}" if named else "its name does not show its format"
        raise InputError(source.path, None, f"{cause}. Give --format: {', '.join(FORMATS)}")
    return str(format)


def one_file(path: Path) -> File:
    if not path.is_file():
        raise InputError(path, None, "there is no such file")
    return File(str(path), path.name, str(path))
