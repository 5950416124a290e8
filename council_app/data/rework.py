"""Images that need another rater are written as tasks for Label Studio or CVAT, or as a table.

Tasks carry no boxes: someone who starts from another's tends to keep them, and is no second opinion.
"""

import json
import re
from collections.abc import Mapping
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import IO

import msgspec
from typing_extensions import TypedDict

from council.errors import CouncilError
from council_app import outputs
from council_app.data import export_files
from council_app.data.exclusions import rater_named
from council_app.data.exports import picture_finder
from council_app.privacy import privacy_filter
from council_app.settling.snapshot import settled_snapshot
from council_app.workspace import Workspace
from gold.formats import names
from gold.formats.placeholders import NOTHING_HERE
from gold.formats.writers import cvat, format_named, label_studio
from gold.formats.writers.base import ExportImage, Folder, GoldSet, cell, safe_name, write_rows
from gold.records import decode
from gold.store import labels as stored_labels
from gold.store import outgoing

LOCAL_FILES = "/data/local-files/?d={name}"
"""Label Studio names a file below its LOCAL_FILES_DOCUMENT_ROOT in this way."""

_COLUMNS = ("image", "width", "height", "annotator", "label", "xmin", "ymin", "xmax", "ymax")
_MARKS: dict[str, tuple[outputs.Mark, ...]] = {
    # Label Studio's own export of the finished tasks repeats `meta`, and must not be replaced.
    "label-studio": (re.compile(rb'\A\[\n{"data":.*"meta":{"council":"rework"}},?\n'),),
    "cvat": (
        re.compile(rb"(?s)\A(?!.*<(box|polygon|mask|tag) ).*<meta><task><name>rework</name>"),
    ),
    # A table is ours to replace only for as long as nobody has filled in a row.
    "csv": (re.compile(f"\\A\ufeff{','.join(_COLUMNS)}\r\n(.*,,,,,,\r\n)*\\Z".encode()),),
}
_SUFFIXES = {"label-studio": ".json", "cvat": ".zip", "csv": ".csv"}


class Rework(TypedDict):
    files: list[str]
    """No file is written when no image needs rework."""
    format: str
    images: int
    pictures_missing: int


def export_rework(
    project: Workspace,
    path: str | PathLike[str] | None = None,
    *,
    format: str = "label-studio",
    min_raters: int | None = None,
    rater: str | None = None,
    with_pictures: bool = True,
    image_url: str = LOCAL_FILES,
) -> Rework:
    """Write the unresolved images as tasks, or those with under `min_raters`, or those of `rater`.

    Label Studio gets a file of tasks, with its labelling interface beside it. CVAT gets a zip or
    a folder with the pictures, which a CVAT project imports as a data set; or one .xml. A CSV has
    a row for each image, to be filled in.
    """
    if (format := format_named(format)) not in _MARKS:
        raise CouncilError("rework is for --format label-studio, cvat or csv")
    target = Path(path or f"rework{_SUFFIXES[format]}")
    as_folder = format == "cvat" and target.suffix.lower() != ".xml"
    export_files.check_target(project, target, _MARKS[format], as_folder)
    rater = None if rater is None else rater_named(project.store, rater)
    tasks = _tasks(project, min_raters, rater, image_url)
    if not (keys := [image.key for image in tasks.images()]):
        return Rework(files=[], format=format, images=0, pictures_missing=0)
    outgoing.note_sent_for_rework(project.store, keys)
    files = [target]
    if as_folder:
        if with_pictures and not project.settings.redact:
            tasks.picture = picture_finder(project, {})
        export_files.write_folder(target, partial(_write_data_set, tasks))
    elif format != "label-studio":
        write = _write_xml if format == "cvat" else _write_table
        with outputs.writing(project, target, *_MARKS[format]) as partial_file:
            export_files.write_text(partial_file, partial(write, tasks))
    else:
        files.append(beside := target.with_name(f"{target.stem}-interface.xml"))
        with (
            outputs.writing(project, beside, b"<!-- Written by council -->") as interface,
            outputs.writing(project, target, *_MARKS[format]) as partial_file,
        ):
            interface.write_bytes(label_studio.interface(tasks).encode())
            export_files.write_text(partial_file, partial(label_studio.write, tasks))
    missing = tasks.losses.no_picture
    return Rework(
        files=list(map(str, files)), format=format, images=len(keys), pictures_missing=missing
    )


def _tasks(
    project: Workspace, min_raters: int | None, rater: str | None, image_url: str
) -> GoldSet:
    images, shapes, rated = [], set[str](), set[str]()
    with settled_snapshot(project):
        privacy, policy = privacy_filter(project), project.policy
        for case in map(decode, outgoing.for_rework(project.store, min_raters, rater)):
            privacy.image(case)
            images.append(msgspec.convert(case, ExportImage))
            for annotation in case["annotations"]:
                rated.update(annotation.get("ratings", ()))
                shapes.update(*({"polygon", "mask"} & box.keys() for box in annotation["boxes"]))
        labels = sorted(
            set(map(policy.present, stored_labels.present(project.store) | policy.labels))
        )
    controls: Mapping[str, str] = project.settings.imports.label_studio.ratings
    return GoldSet(
        images=lambda: images,
        labels={label: n for n, label in enumerate(labels)},
        shapes=frozenset(shapes),
        definitions={label: text for label in labels if (text := policy.definition(label))},
        scales={scale: controls.get(scale, scale) for scale in policy.ratings if scale in rated},
        image_url=image_url,
    )


def _write_xml(tasks: GoldSet, stream: IO[str]) -> None:
    cvat.write(tasks, stream, "rework", tags=[NOTHING_HERE])


def _write_table(tasks: GoldSet, stream: IO[str]) -> None:
    """Write a row for each image. One whose `annotator` is still empty imports as "did not look"."""
    stream.write("\ufeff")  # Without it, Excel reads UTF-8 as its local code page.
    rows = ([cell(image.name), image.width, image.height, *[None] * 6] for image in tasks.images())
    write_rows(stream, chain([_COLUMNS], rows))


def _write_data_set(tasks: GoldSet, path: Path) -> None:
    """Write the tasks with their pictures, each under the name by which the answers join it."""
    folder = Folder(path)
    for image in tasks.images():
        name = "/".join(map(safe_name, names.tidy(image.name).split("/")))
        base, suffix = names.split(name)
        suffix = (
            tasks.copy_picture(image.key, folder, f"images/{base}", name[len(base) :]) or suffix
        )
        image.image = base + suffix
    export_files.write_text(path / "annotations.xml", partial(_write_xml, tasks))
    kinds = dict.fromkeys(tasks.labels, "any") | {NOTHING_HERE: "tag"}
    labels = [{"name": label, "type": kind, "attributes": []} for label, kind in kinds.items()]
    folder.write("labels.json", json.dumps(labels, indent=2, ensure_ascii=False))
