"""This module writes the gold as YOLO, in the layout that Ultralytics trains on."""

from pathlib import Path

import yaml

from council.cases import Box
from council.shapes import Ring
from gold.formats.writers.base import (
    AS_POLYGON,
    JOINED,
    TRACED,
    Folder,
    GoldSet,
    cell,
    split_folder,
    write_rows,
)


def write(gold: GoldSet, path: Path) -> None:
    """Write the folder.

    Trainers take one kind of row, so if any box has a shape, all rows are outlines.
    """
    task = "segment" if gold.shapes - {"rotated"} else "obb" if gold.shapes else "detect"
    folder, methods = Folder(path), [("file", "key", "method_id")]
    for image, base, suffix in gold.with_files():
        split = split_folder(image.split)
        gold.copy_picture(image.key, folder, f"images/{split}/{base}", suffix)
        width, height, rows = image.width or 1, image.height or 1, []
        for box in image.boxes:
            if task == "detect":
                place = _box(box, width, height)
            else:
                place = _points(_ring(gold, box, task, width, height), width, height)
            rows.append(f"{gold.labels[box.label]} {place}\n")
        folder.write(name := f"labels/{split}/{base}.txt", "".join(rows))
        methods.append((name, cell(image.key), image.method_id))
    splits = sorted({"train", "val", *map(split_folder, gold.splits)})
    for split in splits:
        folder.path(f"images/{split}/")
        folder.path(f"labels/{split}/")
    about: dict[str, object] = {split: f"images/{split}" for split in splits}
    about |= {"task": task, "nc": len(gold.labels), "names": dict(enumerate(gold.labels))}
    folder.write("data.yaml", yaml.safe_dump(about, allow_unicode=True, sort_keys=False))
    with (path / "methods.csv").open("w", encoding="utf-8", newline="") as stream:
        write_rows(stream, methods)


def _box(box: Box, width: int, height: int) -> str:
    x1, y1, x2, y2 = box.xyxy
    return (
        f"{(x1 + x2) / 2 / width:.8f} {(y1 + y2) / 2 / height:.8f} "
        f"{(x2 - x1) / width:.8f} {(y2 - y1) / height:.8f}"
    )


def _ring(gold: GoldSet, box: Box, task: str, width: int, height: int) -> Ring:
    if not box.has_shape:
        x1, y1, x2, y2 = box.xyxy
        return (x1, y1), (x2, y1), (x2, y2), (x1, y2)
    from gold.formats.writers import outlines

    changed = gold.losses.changed
    changed[TRACED] += box.mask is not None
    changed[JOINED] += box.polygon is not None and len(outlines.parts(box)) > 1
    changed[AS_POLYGON] += box.rotated is not None and task == "segment"
    ring = outlines.one_ring(box)
    if all(0 <= x <= width and 0 <= y <= height for x, y in ring):
        return ring
    changed["outlines that left the picture, pulled to its edge"] += 1
    # An oriented box must keep its four corners.
    return outlines.ring_inside(box, width, height) if task == "segment" else ring


def _points(ring: Ring, width: int, height: int) -> str:
    """Format a ring as fractions from 0 to 1, since trainers skip an image with a point outside it."""
    fractions = [value for x, y in ring for value in (x / width, y / height)]
    return " ".join([f"{min(max(value, 0.0), 1.0):.8f}" for value in fractions])
