"""The gold is written as a folder that `datasets.load_dataset` opens, with the card as README."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import yaml

from council.cases import Box
from council.overlap import area
from gold.formats.writers import outlines
from gold.formats.writers.base import JOINED, TRACED, ExportImage, Folder, GoldSet, to_json, xywh

_INTRO = """# Gold annotations, exported by council

Each row is an image. In `objects`, `bbox` is x, y, width and height in pixels, and `category` is
the label's number. The card below describes the gold as a release holds it. The files that it names
are in the release, which `council release` seals.

"""


def write(gold: GoldSet, path: Path) -> None:
    """Write a folder of images for each split, or only tables if some split has no pictures."""
    if find := gold.picture:
        missing = [image.split for image in gold.images() if not find(image.key)]
        if Counter(missing).items() & Counter(image.split for image in gold.images()).items():
            gold.losses.no_picture, gold.picture = len(missing), None
    folder = Folder(path)
    rows: dict[str, list[tuple[bool, dict[str, object]]]] = defaultdict(list)
    for image, base, suffix in gold.with_files():
        split = _split_name(image.split)
        copied = gold.copy_picture(image.key, folder, f"{split}/{base}", suffix)
        name = {"file_name": copied and base + copied} if gold.picture else {"image": image.name}
        rows[split].append((bool(image.boxes), {**name, **_row(gold, image)}))
    files = [{"split": s, "path": f"{s}/**" if gold.picture else _table(gold, s)} for s in rows]
    config: dict[str, object] = {
        "config_name": "default",
        "data_files": files,
        "features": _features(gold),
    }
    for split, listed in rows.items():
        # `datasets` learns a folder's types from its first rows, and wants the same in each split.
        # So a row with boxes leads; where there is none, one that it is told to filter out.
        listed.sort(key=lambda row: not row[0])
        if gold.picture and not listed[0][0]:
            example = ExportImage("", boxes=[Box("", (0.0, 0.0, 1.0, 1.0))])
            listed.insert(0, (True, {"file_name": "", **_row(gold, example)}))
            config["filters"] = [[["key", "!=", ""]]]
        folder.write(_table(gold, split), "".join(f"{to_json(row)}\n" for _, row in listed))
    about = {"task_categories": ["object-detection"], "configs": [config]}
    header = yaml.safe_dump(about, allow_unicode=True, sort_keys=False)
    folder.write("README.md", f"---\n{header}---\n{_INTRO}{gold.card}")


def _split_name(split: str) -> str:
    name = re.sub(r"\W", "_", split, flags=re.ASCII)
    return f"{name}_" if name == "all" else name


def _table(gold: GoldSet, split: str) -> str:
    return f"{split}/metadata.jsonl" if gold.picture else f"{split}.jsonl"


def _row(gold: GoldSet, image: ExportImage) -> dict[str, object]:
    boxes = image.boxes
    objects: dict[str, object] = {
        "bbox": [xywh(box) for box in boxes],
        "category": [gold.labels.get(box.label, 0) for box in boxes],
        "area": [area(box) if box.area is None else box.area for box in boxes],
        "iscrowd": [box.crowd for box in boxes],
    }
    if gold.has_suggestions:
        # With no null, the types that `datasets` learns from the first rows hold for them all.
        objects["settled_by"] = [box.settled_by or "" for box in boxes]
        objects["chance"] = [-1.0 if box.chance is None else box.chance for box in boxes]
    if gold.has_unchecked:
        objects["unchecked"] = [box.unchecked for box in boxes]
    if gold.shapes:
        objects["segmentation"] = [_polygons(gold, box) for box in boxes]
    return {
        "key": image.key,
        "width": image.width or 0,
        "height": image.height or 0,
        "method_id": image.method_id,
        "objects": objects,
    }


def _polygons(gold: GoldSet, box: Box) -> list[list[float]]:
    """Return a box's polygons as COCO has them: x, y, x, y, … for each part."""
    if not box.has_shape:
        x1, y1, x2, y2 = box.xyxy
        return [[x1, y1, x2, y1, x2, y2, x1, y2]]
    joined = outlines.needs_mask(box)
    gold.losses.changed[TRACED if box.mask else JOINED] += joined
    rings = [outlines.one_ring(box)] if joined else outlines.parts(box)
    return [[value for point in ring for value in point] for ring in rings]


def _features(gold: GoldSet) -> list[dict[str, object]]:
    names = {str(number): label for label, number in gold.labels.items()}
    objects = [
        {"name": "bbox", "list": {"list": "float64"}},
        {"name": "category", "list": {"class_label": {"names": names}}},
        {"name": "area", "list": "float64"},
        {"name": "iscrowd", "list": "bool"},
    ]
    if gold.has_suggestions:
        objects += [{"name": "settled_by", "list": "string"}, {"name": "chance", "list": "float64"}]
    if gold.has_unchecked:
        objects.append({"name": "unchecked", "list": "bool"})
    if gold.shapes:
        objects.append({"name": "segmentation", "list": {"list": {"list": "float64"}}})
    columns = {"image": "image" if gold.picture else "string", "key": "string"}
    columns |= {"width": "int64", "height": "int64", "method_id": "string"}
    plain: list[dict[str, object]] = [{"name": n, "dtype": kind} for n, kind in columns.items()]
    return [*plain, {"name": "objects", "struct": objects}]
