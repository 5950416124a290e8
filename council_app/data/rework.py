"""Images that need another rater, as tasks for Label Studio or CVAT.

Tasks carry no boxes: someone who starts from another's tends to keep them, and is no second opinion.
"""

import json
import re
from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO

import msgspec
from typing_extensions import TypedDict

from council.errors import CouncilError
from council_app import outputs
from council_app.data import export_files
from council_app.data.exports import picture_finder
from council_app.privacy import privacy_filter
from council_app.settling.snapshot import settled_snapshot
from council_app.workspace import Workspace
from gold.formats import names
from gold.formats.writers import cvat, format_named, label_studio
from gold.formats.writers.base import ExportImage, Folder, GoldSet, safe_name
from gold.records import decode
from gold.store import labels as stored_labels
from gold.store import outgoing

LOCAL_FILES = "/data/local-files/?d={name}"
"""How Label Studio names a file below its LOCAL_FILES_DOCUMENT_ROOT."""

_MARKS: dict[str, tuple[outputs.Mark, ...]] = {
    # Label Studio's own export of the finished tasks repeats `meta`, and must not be replaced.
    "label-studio": (re.compile(rb'\A\[\n{"data":.*"meta":{"council":"rework"}},?\n'),),
    "cvat": (b"<meta><task><name>rework</name>",),
}


class Rework(TypedDict):
    files: list[str]
    """None are written when no image needs rework."""
    format: str
    images: int
    pictures_missing: int


def export_rework(
    project: Workspace,
    path: str | PathLike[str] | None = None,
    *,
    format: str = "label-studio",
    min_raters: int | None = None,
    with_pictures: bool = True,
    image_url: str = LOCAL_FILES,
) -> Rework:
    """Write the unresolved images as tasks; with `min_raters`, those that have fewer raters.

    Label Studio gets a file of tasks, with its labelling interface beside it. CVAT gets a zip or
    a folder with the pictures, which a CVAT project imports as a data set; or one .xml.
    """
    if (format := format_named(format)) not in _MARKS:
        raise CouncilError("rework is for --format label-studio or --format cvat")
    target = Path(path or ("rework.zip" if format == "cvat" else "rework.json"))
    as_folder = format == "cvat" and target.suffix.lower() != ".xml"
    export_files.check_target(project, target, _MARKS[format], as_folder)
    tasks = _tasks(project, min_raters, image_url)
    if not (images := len(list(tasks.images()))):
        return Rework(files=[], format=format, images=0, pictures_missing=0)
    files = [target]
    if as_folder:
        if with_pictures and not project.settings.redact:
            tasks.picture = picture_finder(project, {})
        export_files.write_folder(target, partial(_write_data_set, tasks))
    elif format == "cvat":
        with outputs.writing(project, target, *_MARKS[format]) as partial_file:
            export_files.write_text(partial_file, partial(_write_xml, tasks))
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
        files=list(map(str, files)), format=format, images=images, pictures_missing=missing
    )


def _tasks(project: Workspace, min_raters: int | None, image_url: str) -> GoldSet:
    images, shapes, rated = [], set[str](), set[str]()
    with settled_snapshot(project):
        privacy, policy = privacy_filter(project), project.policy
        for case in map(decode, outgoing.for_rework(project.store, min_raters)):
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
    cvat.write(tasks, stream, "rework")


def _write_data_set(tasks: GoldSet, path: Path) -> None:
    """Each picture goes under its image's name, by which the answers join it again."""
    folder = Folder(path)
    for image in tasks.images():
        name = "/".join(map(safe_name, names.tidy(image.name).split("/")))
        base, suffix = names.split(name)
        suffix = (
            tasks.copy_picture(image.key, folder, f"images/{base}", name[len(base) :]) or suffix
        )
        image.image = base + suffix
    export_files.write_text(path / "annotations.xml", partial(_write_xml, tasks))
    labels = [{"name": label, "type": "any", "attributes": []} for label in tasks.labels]
    folder.write("labels.json", json.dumps(labels, indent=2, ensure_ascii=False))
