"""Holds the export formats. Each has a module here, whose `write` takes a `GoldSet`."""

import re
from typing import NamedTuple

from council.errors import CouncilError


class ExportFormat(NamedTuple):
    suffix: str
    """The suffix of an export as one file. A format that is a folder is then a zip."""
    mark: bytes
    """A regular expression that tells such an export from other files, so that it may be replaced.

    It must not match the export after another tool has saved it, with someone's work added.
    """
    holds: tuple[str, ...]
    """Which of a box's `shape`, `crowd`, `attributes` and `track_id` it has a place for."""
    needs_size: bool = False

    @property
    def marks(self) -> tuple[re.Pattern[bytes]]:
        return (re.compile(self.mark),)

    @property
    def is_folder(self) -> bool:
        return self.suffix == ".zip"


_ALL = ("shape", "crowd", "attributes", "track_id")
EXPORTS = {
    "jsonl": ExportFormat(".jsonl", rb'\A{"key":((?!"gold":{).)*},"agreement_at_gold":', _ALL),
    "csv": ExportFormat(".csv", rb"\A.*,key,population,split,method_id", ("crowd",)),
    "coco": ExportFormat(
        ".json", rb'\A{"info":{"description":"Gold annotations, exported by council"', _ALL
    ),
    "cvat": ExportFormat(".xml", rb"<meta><task><name>gold</name><size>", _ALL[:3]),
    "voc": ExportFormat(".zip", rb"<database>council</database>", _ALL[1:]),
    "yolo": ExportFormat(".zip", rb"\Afile,key,method_id", ("shape",), needs_size=True),
    "label-studio": ExportFormat(
        ".json",
        rb'\A\[\n(\]\n\Z|{"data":.*"annotations":\[{"ground_truth":true)',
        ("shape",),
        needs_size=True,
    ),
    "labelme": ExportFormat(".zip", rb'"exported_by": "council"', _ALL[:3]),
    "huggingface": ExportFormat(".zip", rb"# Gold annotations, exported by council", _ALL[:2]),
}
FORMATS = tuple(EXPORTS)
SUFFIXES = {name: export.suffix for name, export in EXPORTS.items()}

_SPELLINGS = {name.replace("-", ""): name for name in FORMATS}
_SPELLINGS |= {"native": "jsonl", "pascalvoc": "voc", "hf": "huggingface"}


def format_named(name: str) -> str:
    """Return our name for a format, given in any spelling such as `COCO` or `label_studio`."""
    if ours := _SPELLINGS.get("".join(filter(str.isalpha, name.lower()))):
        return ours
    raise CouncilError(f"there is no format {name!r} to write. Choose from {', '.join(FORMATS)}")
