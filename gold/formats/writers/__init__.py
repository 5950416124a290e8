"""This module holds the export formats. Each has a module here, whose `write` takes a `GoldSet`."""

import re
from importlib import import_module
from types import ModuleType
from typing import Literal, NamedTuple

from council.errors import CouncilError


class ExportFormat(NamedTuple):
    name: str
    suffix: str
    """An export as one file has this suffix. A format that is a folder is then a zip."""
    mark: bytes
    """This regular expression tells such an export from other files, so that it may be replaced.

    It must not match the export after another tool has saved it, with someone's work added.
    """
    holds: tuple[str, ...]
    """The format has a place for these of a box's `shape`, `crowd`, `attributes` and `track_id`."""
    needs_size: bool = False
    numbers: Literal["names", "classes", "ids"] = "names"
    """Labels are numbered by name, in the order that the project met them, or by lasting COCO IDs."""
    file_for_each: Literal["split", "video"] | None = None
    inner_name: tuple[str, str] = ("{}", "annotations")
    """This is a file's name in a zip or a folder, with the word to use if there are no parts."""
    is_records: bool = False
    """This is true if the export is the gold records themselves, which need no writer."""
    has_card: bool = False
    """This is true if the export holds a release's card, so that the gold must be sealed first."""
    marks_suggestions: bool = True
    """This is true if the format can say of a box that it is a suggestion, or unchecked."""
    needs_splits: bool = False
    """This is true if a trainer reads it, and fails without images to train and to validate on."""

    @property
    def writer(self) -> ModuleType:
        """Load its module now, so that an export pays only for the libraries that it needs."""
        return import_module(f"{__name__}.{self.name.replace('-', '_')}")

    @property
    def marks(self) -> tuple[re.Pattern[bytes]]:
        return (re.compile(self.mark),)

    @property
    def is_folder(self) -> bool:
        return self.suffix == ".zip"


_ALL = ("shape", "crowd", "attributes", "track_id")
_TABLE = (
    ExportFormat(
        "jsonl",
        ".jsonl",
        rb'\A{"key":((?!"gold":{).)*},"agreement_at_gold":',
        _ALL,
        is_records=True,
    ),
    ExportFormat("csv", ".csv", rb"\A.*,key,population,split,method_id", ("crowd",)),
    ExportFormat(
        "coco",
        ".json",
        rb'\A{"info":{"description":"Gold annotations, exported by council"',
        _ALL,
        numbers="ids",
        file_for_each="split",
        inner_name=("annotations/instances_{}", "default"),  # CVAT and Datumaro look there.
    ),
    ExportFormat(
        "cvat", ".xml", rb"<meta><task><name>gold</name><size>", _ALL[:3], file_for_each="video"
    ),
    ExportFormat("voc", ".zip", rb"<database>council</database>", _ALL[1:]),
    ExportFormat(
        "yolo",
        ".zip",
        rb"\Afile,key,method_id",
        ("shape",),
        needs_size=True,
        numbers="classes",
        marks_suggestions=False,
        needs_splits=True,
    ),
    ExportFormat(
        "label-studio",
        ".json",
        rb'\A\[\n(\]\n\Z|{"data":.*"annotations":\[{"ground_truth":true)',
        ("shape",),
        needs_size=True,
    ),
    ExportFormat("labelme", ".zip", rb'"exported_by": "council"', _ALL[:3]),
    ExportFormat(
        "huggingface",
        ".zip",
        rb"# Gold annotations, exported by council",
        _ALL[:2],
        numbers="classes",
        has_card=True,
    ),
)
EXPORTS = {export.name: export for export in _TABLE}
FORMATS = tuple(EXPORTS)
SUFFIXES = {name: export.suffix for name, export in EXPORTS.items()}

_SPELLINGS = {name.replace("-", ""): name for name in FORMATS}
_SPELLINGS |= {"native": "jsonl", "pascalvoc": "voc", "hf": "huggingface"}


def format_named(name: str) -> str:
    """Return our name for a format, given in any spelling such as `COCO` or `label_studio`."""
    if ours := _SPELLINGS.get("".join(filter(str.isalpha, name.lower()))):
        return ours
    raise CouncilError(f"there is no format {name!r} to write. Choose from {', '.join(FORMATS)}")
