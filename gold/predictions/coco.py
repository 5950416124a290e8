"""This module reads COCO results, and COCO gold for scoring with no project, as arrays."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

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
    """This maps each ID, as text, to the names that it stands for.

    It has several only if two files used it.
    """

    images: Mapping[str, Sequence[str]]
    categories: Mapping[str, Sequence[str]]
    hint: str = ""
    raters_images: Mapping[str, Sequence[str]] = field(default_factory=dict)
    raters_categories: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """These two fields hold the IDs of COCO files that were imported as annotations."""


def data_set(file: File) -> tuple[Truth, CocoIds]:
    """Read a COCO file as gold. An image's key is its file's name, or its ID if it has no name."""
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
    """Read a whole COCO file whose annotations have scores. Its images and labels go by name."""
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
    """Return each way to read the IDs of a list of results, with the usual way first.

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
"""Each reading gives the names that the IDs may stand for, and what to tell the user if taken."""


def _distinct_readings(readings: _Readings) -> list[tuple[list[str], tuple[str, ...]]]:
    distinct: dict[tuple[str, ...], tuple[str, ...]] = {}
    for meanings, how in readings:
        distinct.setdefault(tuple(meanings), how)
    return [(list(meanings), how) for meanings, how in distinct.items()]


def _image_readings(
    file: File,
    boxes: Boxes,
    ids: CocoIds,
    images: Mapping[str, TruthImage],
    file_names: list[str] | None,
    wanted: str | None,
) -> _Readings:
    by_raters_id = _sole(boxes.keys, ids.raters_images)
    by_id = _sole(boxes.keys, ids.images) or by_raters_id
    stems = {} if wanted == "coco" else {key: _stem(i.image or key) for key, i in images.items()}
    if file_names and stems:
        yield _confirmed(by_id or [], file_names, stems), ()
        return
    whole_stem = _by_number(boxes.keys, stems)
    if stems and not (by_id or whole_stem) and _are_words(boxes.keys):
        yield list(boxes.keys), ()
        return
    if wanted != "names" and (by_id or not whole_stem):
        yield by_id or _looked_up(file, "", "image", boxes, ids), ()
        if by_raters_id:
            yield by_raters_id, ("image_id as in the imported COCO file (--gold FILE)",)
    if by_name := whole_stem or _by_number(boxes.keys, _last_numbers(stems)):
        yield by_name, (_BY_NAME,)
    elif wanted == "names":
        raise InputError(file.shown, None, "not every image_id is the name of one image's file")


def _confirmed(keys: list[str], file_names: list[str], stems: Mapping[str, str]) -> list[str]:
    """Return the keys that the IDs gave if the files' names bear them out, and otherwise the names."""
    agree = [stems.get(key) or _stem(key) for key in keys] == list(map(_stem, file_names))
    return keys if agree else file_names


def _stem(name: str) -> str:
    return names.stem(names.tidy(name))


def _last_numbers(stems: Mapping[str, str]) -> dict[str, str]:
    return {key: "".join(re.findall(r"\d+", stem)[-1:]) or stem for key, stem in stems.items()}


def _by_number(image_ids: Sequence[str], numbers: Mapping[str, str]) -> list[str] | None:
    """Return the key that has each ID as its number, but for leading zeros, if each has just one."""
    owners: dict[str, list[str]] = {}
    for key, number in numbers.items():
        owners.setdefault(number.lstrip("0"), []).append(key)
    return _sole([id_.lstrip("0") for id_ in image_ids], owners)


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
        (labels, (f"category_id as a place in the YOLO classes, from {first} (--classes FILE)",))
        for first in (1, 0)
        if (labels := _sole(boxes.labels, {str(n): [x] for n, x in enumerate(classes, first)}))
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
    """Say whether no ID is a number, in which case they are the names of files or labels."""
    return bool(ids) and not any(id_.lstrip("-").isdecimal() for id_ in ids)


def _sole(ids: Sequence[str], owners: Mapping[str, Sequence[str]]) -> list[str] | None:
    """Return the owner of each ID, or None unless each has exactly one."""
    candidates = [owners.get(id_, ()) for id_ in ids]
    return [own[0] for own in candidates] if all(len(own) == 1 for own in candidates) else None


def _looked_up(file: File, path: str, kind: str, boxes: Boxes, ids: CocoIds) -> list[str]:
    """Return the owner of each ID that the boxes use, or raise at the first box whose ID has none."""
    used, column, owners = (
        (boxes.keys, boxes.image, ids.images)
        if kind == "image"
        else (boxes.labels, boxes.label, ids.categories)
    )
    if (meanings := _sole(used, owners)) is not None:
        return meanings
    row = int(np.argmax(np.array([len(owners.get(id_, ())) != 1 for id_ in used])[column]))
    cause = f"no {kind} has the id {(id_ := used[column[row]])}{ids.hint}"
    if own := owners.get(id_):
        cause = f"{kind} id {id_} is given to both {own[0]!r} and {own[1]!r}"
    raise InputError(file.shown, f"{path}[{row}]", cause)


def _unique_names(by_id: Mapping[str, str]) -> dict[str, str]:
    """Return a distinct name for each ID. A name that several share gains the ID."""
    times = Counter((stated := {id_: name or id_ for id_, name in by_id.items()}).values())
    return {id_: name if times[name] == 1 else f"{name}#{id_}" for id_, name in stated.items()}
