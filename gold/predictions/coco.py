"""COCO results, and COCO gold for scoring with no project, as arrays."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from council.columns import Boxes
from council.errors import InputError
from gold.formats import names
from gold.formats.coco_file import read_data_set
from gold.formats.json import id_text
from gold.formats.readers.base import size_of
from gold.formats.sources import File
from gold.predictions.coco_rows import as_boxes, id_order, read_results, with_all_scores
from gold.predictions.raw import RawPredictions
from gold.predictions.truth import Truth, TruthImage, is_ignored

_BY_NAME = "image_id as made of the file's name (--image-ids names)"


@dataclass(frozen=True)
class CocoIds:
    """What each ID, as text, stands for. It is several things only if two files used it."""

    images: Mapping[str, Sequence[str]]
    categories: Mapping[str, Sequence[str]]
    hint: str = ""
    raters_images: Mapping[str, Sequence[str]] = field(default_factory=dict)
    raters_categories: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """These two are the IDs of COCO files that were imported as annotations."""


def data_set(file: File) -> tuple[Truth, CocoIds]:
    """An image's key is its file's name, or its ID where that will not do."""
    coco = read_data_set(file)
    keys, labels = _unique_names(coco.image_names(file)), _unique_names(coco.labels(file))
    ids = CocoIds({n: [key] for n, key in keys.items()}, {n: [x] for n, x in labels.items()})
    rows = coco.annotations
    boxes = as_boxes(file, "annotations", [rows])
    boxes = replace(
        boxes,
        keys=_looked_up(file, "annotations", "image", boxes, ids),
        labels=_looked_up(file, "annotations", "category", boxes, ids),
    ).on([keys[n] for n in sorted(keys, key=id_order)], sorted(labels.values()))
    area = np.array([row.area for row in rows], float)
    crowd = [
        r.iscrowd or r.ignore or (r.attributes and is_ignored(None, r.attributes)) for r in rows
    ]
    area = np.where(np.isnan(area), boxes.coco_area, area)
    boxes = replace(boxes, crowd=np.fromiter(map(bool, crowd), bool), mask_area=area)
    sizes = {}
    for image in coco.images:
        try:
            sizes[keys[id_text(image.id)]] = size_of(image.width, image.height) or (None, None)
        except ValueError as error:
            raise InputError(file.shown, f"image id {image.id}", str(error)) from error
    images = [TruthImage(key, None, *sizes[key]) for key in boxes.keys]
    _refuse_corners(file, boxes, images)
    return Truth(None, boxes, images), ids


def _refuse_corners(file: File, boxes: Boxes, images: Sequence[TruthImage]) -> None:
    """Stop if most boxes leave their image, while every one would fit as two corners."""
    corner, size = boxes.xyxy[:, :2], boxes.xyxy[:, 2:] - boxes.xyxy[:, :2]
    if len(boxes) < 5 or (size <= corner).any():
        return
    sides = np.array([(i.width or np.inf, i.height or np.inf) for i in images])[boxes.image]
    leaving = int((corner + 0.9 * size > sides).any(axis=1).sum())
    if 2 * leaving > len(boxes) and (size <= sides + 1).all():
        cause = (
            f"{leaving:,} of {len(boxes):,} boxes leave the image, and each bbox looks like two "
            'corners. Import the file with --as-gold, and coco_bbox = "xyxy" under [import] in '
            "council.toml"
        )
        raise InputError(file.shown, "annotations", cause)


def scored_data_set(file: File) -> RawPredictions:
    """A whole COCO file with scores, which is joined by name."""
    boxes = with_all_scores(file, replace(data_set(file)[0].boxes, crowd=None, mask_area=None))
    return RawPredictions(
        file.shown, boxes, lambda _: (file.shown, "images"), names_every_image=True
    )


def results(
    file: File,
    ids: CocoIds,
    images: Mapping[str, TruthImage],
    classes: Sequence[str],
    image_ids: str | None = None,
) -> list[RawPredictions]:
    """Each way to read the IDs of a list of results, with the usual way first.

    A detector that was run on a folder of pictures has no COCO file to take IDs from. It makes
    them of the files' names, and numbers the labels by their place in `classes`.
    """
    boxes, file_names, label_names = read_results(file)
    all_keys = _distinct_readings(_image_readings(file, boxes, ids, images, file_names, image_ids))
    by_name = file_names is not None or any(_BY_NAME in how for _, how in all_keys)
    from_a_folder = by_name or not ids.categories
    all_labels = _distinct_readings(
        _label_readings(file, boxes, ids, classes, label_names, from_a_folder)
    )

    def place(image: int) -> tuple[str, str]:
        return file.shown, f"[{np.argmax(boxes.image == image)}]"

    return [
        RawPredictions(
            file.shown,
            replace(boxes, keys=keys, labels=labels),
            place,
            in_id_order=True,
            gives_sizes=boxes.mask_area is None and boxes.given_area is not None,
            reading=how + what,
        )
        for keys, how in all_keys
        for labels, what in all_labels
    ]


_Readings = Iterator[tuple[list[str], tuple[str, ...]]]
"""The names that the IDs may stand for, each with what to tell the user if it is taken."""


def _distinct_readings(readings: _Readings) -> list[tuple[list[str], tuple[str, ...]]]:
    distinct: dict[tuple[str, ...], tuple[str, ...]] = {}
    for found, how in readings:
        distinct.setdefault(tuple(found), how)
    return [(list(found), how) for found, how in distinct.items()]


def _image_readings(
    file: File,
    boxes: Boxes,
    ids: CocoIds,
    images: Mapping[str, TruthImage],
    file_names: list[str] | None,
    wanted: str | None,
) -> _Readings:
    @cache
    def stem(key: str) -> str:
        return names.stem(names.tidy((key in images and images[key].image) or key))

    def from_names(number: Callable[[str], str]) -> list[str] | None:
        owners: dict[str, list[str]] = {}
        for key in images:
            owners.setdefault(number(stem(key)).lstrip("0"), []).append(key)
        return _sole([id_.lstrip("0") for id_ in boxes.keys], owners)

    by_raters_id = _sole(boxes.keys, ids.raters_images)
    by_id = _sole(boxes.keys, ids.images) or by_raters_id
    if file_names and wanted != "coco":
        stems = [names.stem(names.tidy(name)) for name in file_names]
        yield by_id if by_id and list(map(stem, by_id)) == stems else file_names, ()
        return
    whole_stem = from_names(str) if wanted != "coco" else None
    if wanted != "coco" and not (by_id or whole_stem) and _are_words(boxes.keys):
        yield list(boxes.keys), ()
        return
    if wanted != "names" and (by_id or not whole_stem):
        yield by_id or _looked_up(file, "", "image", boxes, ids), ()
        if by_raters_id:
            yield by_raters_id, ("image_id as in the imported COCO file (--gold FILE)",)
    if wanted != "coco":
        last_number = from_names(lambda name: "".join(re.findall(r"\d+", name)[-1:]) or name)
        if not (found := whole_stem or last_number) and wanted == "names":
            raise InputError(file.shown, None, "not every image_id is the name of one image's file")
        yield from [(found, (_BY_NAME,))] if found else ()


def _label_readings(
    file: File,
    boxes: Boxes,
    ids: CocoIds,
    classes: Sequence[str],
    label_names: list[str] | None,
    from_a_folder: bool,
) -> _Readings:
    if label_names:
        yield label_names, ()
        return
    by_place = [
        (found, (f"category_id as a place in the YOLO classes, from {first} (--classes FILE)",))
        for first in (1, 0)
        if (found := _sole(boxes.labels, {str(n): [x] for n, x in enumerate(classes, first)}))
    ]
    by_raters_id = _sole(boxes.labels, ids.raters_categories)
    by_id = _sole(boxes.labels, ids.categories) or by_raters_id
    if not by_id and _are_words(boxes.labels):
        yield list(boxes.labels), ()
    elif by_id or not (by_place and from_a_folder):
        yield by_id or _looked_up(file, "", "category", boxes, ids), ()
    if by_raters_id:
        yield by_raters_id, ("category_id as in the imported COCO file (--gold FILE)",)
    yield from by_place


def _are_words(ids: Sequence[str]) -> bool:
    """Then they are the names of files or labels, given in place of IDs."""
    return bool(ids) and not any(id_.lstrip("-").isdecimal() for id_ in ids)


def _sole(ids: Sequence[str], owners: Mapping[str, Sequence[str]]) -> list[str] | None:
    """None unless each ID has one owner."""
    found = [owners.get(id_, ()) for id_ in ids]
    return [own[0] for own in found] if all(len(own) == 1 for own in found) else None


def _looked_up(file: File, path: str, kind: str, boxes: Boxes, ids: CocoIds) -> list[str]:
    """The owner of each ID that the boxes use, or an error at the first box whose ID has none."""
    used, column, owners = (
        (boxes.keys, boxes.image, ids.images)
        if kind == "image"
        else (boxes.labels, boxes.label, ids.categories)
    )
    if (found := _sole(used, owners)) is not None:
        return found
    row = int(np.argmax(np.array([len(owners.get(id_, ())) != 1 for id_ in used])[column]))
    cause = f"no {kind} has the id {(id_ := used[column[row]])}{ids.hint}"
    if own := owners.get(id_):
        cause = f"{kind} id {id_} is given to both {own[0]!r} and {own[1]!r}"
    raise InputError(file.shown, f"{path}[{row}]", cause)


def _unique_names(by_id: Mapping[str, str]) -> dict[str, str]:
    """A name of its own for each ID."""
    times = Counter((found := {id_: name or id_ for id_, name in by_id.items()}).values())
    return {id_: name if times[name] == 1 else f"{name}#{id_}" for id_, name in found.items()}
