"""This module writes the gold as Pascal VOC."""

import json
from collections import defaultdict
from pathlib import Path

from council.cases import Box
from gold.formats.marks import marks_as_text
from gold.formats.writers import markup
from gold.formats.writers.base import (
    Folder,
    GoldSet,
    is_flagged,
    number,
    split_folder,
)

_FLAGS = ("truncated", "occluded", "difficult")


def write(gold: GoldSet, path: Path) -> None:
    folder, splits = Folder(path), defaultdict(list)
    for image, base, suffix in gold.with_files():
        suffix = gold.copy_picture(image.key, folder, f"JPEGImages/{base}", suffix) or suffix
        splits[split_folder(image.split)].append(f"{base}\n")
        objects = "".join([_object(box, gold.voc_offset) for box in image.boxes])
        folder.write(
            f"Annotations/{base}.xml",
            f"<annotation>\n  <filename>{markup.text(base + suffix)}</filename>\n  <source>"
            f"<database>council</database><annotation>{image.method_id}</annotation></source>\n"
            f"  <size><width>{image.width or 0}</width><height>{image.height or 0}</height>"
            f"<depth>3</depth></size>\n  <segmented>0</segmented>\n{objects}</annotation>\n",
        )
    for split, lines in splits.items():
        folder.write(f"ImageSets/Main/{split}.txt", "".join(lines))
    # Without this list, Datumaro and CVAT expect the twenty classes of the VOC challenge.
    folder.write("dataset_meta.json", json.dumps({"labels": list(gold.labels)}, indent=2))


def _object(box: Box, offset: int) -> str:
    x1, y1, x2, y2 = box.xyxy
    # VOC has no crowds. Its scorers ignore a difficult box, as COCO's do a crowd.
    difficult = box.crowd or is_flagged(box, "difficult")
    marks = "".join(f"    <{tag}>{value}</{tag}>\n" for tag, value in marks_as_text(box).items())
    return (
        f"  <object>\n    <name>{markup.text(box.label)}</name>\n"
        f"    <truncated>{is_flagged(box, 'truncated'):d}</truncated>"
        f"<occluded>{is_flagged(box, 'occluded'):d}</occluded><difficult>{difficult:d}</difficult>\n"
        f"    <bndbox><xmin>{number(x1 + offset)}</xmin><ymin>{number(y1 + offset)}</ymin>"
        f"<xmax>{number(x2)}</xmax><ymax>{number(y2)}</ymax></bndbox>\n"
        f"{_more(box)}{marks}  </object>\n"
    )


def _more(box: Box) -> str:
    """Return all that VOC has no element for, in the form that CVAT uses."""
    given = (box.attributes or {}).items()
    more = {name: v for name, v in given if not (name in _FLAGS and isinstance(v, bool))}
    more |= {"iscrowd": True} if box.crowd else {}
    more |= {"track_id": box.track_id} if box.track_id else {}
    listed = "".join(
        f"<attribute><name>{markup.text(name)}</name><value>{markup.value_text(value)}</value>"
        "</attribute>"
        for name, value in more.items()
    )
    return f"    <attributes>{listed}</attributes>\n" if listed else ""
