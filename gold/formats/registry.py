"""This module holds the table of formats that are read.

A plugin adds one through the entry points `council.formats`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points

from council.errors import CouncilError
from gold.formats.delimited import plain
from gold.formats.file_head import FileHead
from gold.formats.readers import (
    coco,
    createml,
    csv,
    cvat,
    dota,
    label_studio,
    labelbox,
    labelme,
    mturk,
    native,
    sagemaker,
    toloka,
    via,
    voc,
    yolo,
    zooniverse,
)
from gold.formats.readers.base import ImageEntry, ReadContext

ENTRY_POINTS = "council.formats"


@dataclass(frozen=True)
class Format:
    name: str
    """`--format` takes this name."""
    suffixes: tuple[str, ...]
    """Files with these suffixes are looked at in a folder."""
    recognises: Callable[[FileHead], bool]
    read: Callable[[ReadContext], Iterable[ImageEntry]] | None
    """This is None for our own JSON Lines, which holds whole cases and is streamed."""
    file_per_image: bool = False


_JSON, _LINES, _TABLE = (".json",), (".jsonl", ".ndjson"), (".csv", ".tsv")
BUILT_IN = (
    Format("jsonl", _LINES, native.recognises, None),
    Format("coco", _JSON, coco.recognises, coco.read),
    Format("cvat", (".xml",), cvat.recognises, cvat.read),
    Format("voc", (".xml",), voc.recognises, voc.read, file_per_image=True),
    Format("yolo", (".txt",), yolo.recognises, yolo.read, file_per_image=True),
    Format("dota", (".txt",), dota.recognises, dota.read, file_per_image=True),
    Format("labelme", _JSON, labelme.recognises, labelme.read, file_per_image=True),
    Format("createml", _JSON, createml.recognises, createml.read),
    Format("labelbox", _LINES + _JSON, labelbox.recognises, labelbox.read),
    Format("sagemaker", (".manifest", *_LINES, *_JSON), sagemaker.recognises, sagemaker.read),
    Format("mturk", _TABLE, mturk.recognises, mturk.read),
    Format("toloka", _TABLE, toloka.recognises, toloka.read),
    Format("zooniverse", _TABLE, zooniverse.recognises, zooniverse.read),
    Format("via", _JSON + _TABLE, via.recognises, via.read),
    Format("csv", _TABLE, csv.recognises, csv.read),
    Format("label-studio", _JSON + _TABLE, label_studio.recognises, label_studio.read),
)
"""The first format that recognises a file reads it."""
_ALSO_CALLED = {"native": "jsonl", "pascalvoc": "voc", "groundtruth": "sagemaker", "tsv": "csv"}


@cache
def formats() -> dict[str, Format]:
    """Return the formats by name.

    Plugins come first, so that one can claim a dialect of COCO or CSV.
    """
    plugins: dict[str, Format] = {}
    for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name):
        plugin = f"the format plugin {point.name} ({point.value})"
        try:
            format_ = point.load()
        except Exception as error:
            raise CouncilError(f"{plugin} cannot be loaded: {error!r}") from error
        if not isinstance(format_, Format) or format_.read is None:
            raise CouncilError(f"{plugin} is not a gold.formats.registry.Format with a reader")
        if format_.name in (*plugins, *(own.name for own in BUILT_IN)):
            raise CouncilError(f"{plugin} takes the name {format_.name!r}, which is in use")
        plugins[format_.name] = format_
    return plugins | {own.name: own for own in BUILT_IN}


def format_named(name: str) -> Format:
    """Return the format of this name, in any spelling such as `COCO` or `label_studio`."""
    wanted = _ALSO_CALLED.get(plain(name), plain(name))
    for format_ in formats().values():
        if plain(format_.name) == wanted:
            return format_
    raise CouncilError(f"there is no format {name!r}. Choose from {', '.join(formats())}")
