"""This module writes the gold as LabelMe, with a JSON file beside each picture."""

import json
from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from PIL import Image

from council.cases import Box
from gold.formats.marks import marks_of
from gold.formats.writers import outlines
from gold.formats.writers.base import (
    AS_MASK,
    AS_POLYGON,
    Folder,
    GoldSet,
    split_folder,
)


def write(gold: GoldSet, path: Path) -> None:
    folder = Folder(path)
    for image, base, suffix in gold.with_files():
        if len(gold.splits) > 1:
            base = f"{split_folder(image.split)}/{base}"
        suffix = gold.copy_picture(image.key, folder, base, suffix) or suffix
        page: dict[str, object] = {
            "version": "5.5.0",
            "exported_by": "council",
            "method_id": image.method_id,
            "flags": {},
            "shapes": [s for n, box in enumerate(image.boxes, 1) for s in _shapes(gold, box, n)],
            "imagePath": base.rpartition("/")[2] + suffix,
            "imageData": None,
            "imageHeight": image.height,
            "imageWidth": image.width,
        }
        folder.write(f"{base}.json", json.dumps(page, ensure_ascii=False) + "\n")


def _shapes(gold: GoldSet, box: Box, group: int) -> Iterator[dict[str, object]]:
    """Convert a box to LabelMe's shapes. The parts of one polygon share a group."""
    given = (box.attributes or {}) | ({"iscrowd": True} if box.crowd else {})
    flags = {name: value for name, value in given.items() if isinstance(value, bool)}
    changed = gold.losses.changed
    changed["boxes' attributes other than true or false, left out"] += len(flags) < len(given)
    changed[AS_POLYGON] += box.rotated is not None
    common: dict[str, object] = {
        "label": box.label,
        "group_id": None,
        "description": "",
        "flags": flags,
    }
    common |= marks_of(box)
    if not box.has_shape:
        yield common | {"shape_type": "rectangle", "points": [box.xyxy[:2], box.xyxy[2:]]}
    elif outlines.needs_mask(box):
        changed[AS_MASK] += box.mask is None
        left, top, inside = outlines.cropped(box)
        Image.fromarray(inside.astype("uint8")).save(png := BytesIO(), "PNG")
        # Its second point is the last pixel, not the edge beyond it.
        points = [(left, top), (left + inside.shape[1] - 1, top + inside.shape[0] - 1)]
        mask = b64encode(png.getvalue()).decode()
        yield common | {"shape_type": "mask", "points": points, "mask": mask}
    else:
        parts = outlines.parts(box)
        for ring in parts:
            grouped = group if len(parts) > 1 else None
            yield common | {"shape_type": "polygon", "points": ring, "group_id": grouped}
