"""The rows of COCO results or annotations are read as arrays that still go by the file's IDs."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from math import nan
from typing import Any

import msgspec
import numpy as np

from council.arrays import Floats, Ints
from council.columns import Boxes, numbering, positions
from council.errors import InputError
from council.geometry import FAR
from gold.formats.coco_file import CocoAnnotation
from gold.formats.json import Id, decode, id_text
from gold.formats.readers.base import Place
from gold.formats.sources import File
from gold.predictions import plain_results, segmentations

BLOCK = 2000
"""This many results are decoded at once. All of them would nearly double `score`'s memory."""
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,99}")


class _Result(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: tuple[float, ...] | None = None
    score: float | None = None
    segmentation: msgspec.Raw = msgspec.Raw(segmentations.NONE)
    file_name: str | None = None
    category_name: str | None = None
    poly: list[float] | None = None
    """Ultralytics writes the four corners of an oriented box here, in place of `bbox`."""

    def __post_init__(self) -> None:
        if self.poly and len(self.segmentation) <= len(segmentations.NONE):
            self.segmentation = msgspec.Raw(msgspec.json.encode([self.poly]))


_decode_results = msgspec.json.Decoder(list[_Result], strict=False).decode


def read_results(file: File) -> tuple[Boxes, list[str] | None, list[str] | None]:
    """Return the boxes, and the name beside each image ID and category ID, if all have one."""
    if (plain := plain_results.read(file)) is not None:
        return plain, None, None
    file_names, label_names = dict[str, str | None](), dict[str, str | None]()

    def blocks() -> Iterator[list[_Result]]:
        undecoded: list[msgspec.Raw] = decode(file, list[msgspec.Raw])
        for start in range(0, len(undecoded) or 1, BLOCK):
            try:
                rows = _decode_results(msgspec.json.encode(undecoded[start : start + BLOCK]))
            except ValueError:
                # This raises an error that names the place in the whole file.
                decode(file, list[_Result])
                raise
            if rows and rows[0].file_name:
                file_names.update((id_text(row.image_id), row.file_name) for row in rows)
            if rows and rows[0].category_name:
                label_names.update((id_text(row.category_id), row.category_name) for row in rows)
            yield rows

    def given(ids: Sequence[str], by_id: Mapping[str, str | None]) -> list[str] | None:
        stated = [by_id.get(id_) or "" for id_ in ids]
        return stated if stated and all(stated) else None

    boxes = with_all_scores(file, as_boxes(file, "", blocks()))
    boxes = boxes.on(sorted(boxes.keys, key=id_order))
    return boxes, given(boxes.keys, file_names), given(boxes.labels, label_names)


def as_boxes(
    file: File, path: str, blocks: Iterable[Sequence[_Result] | Sequence[CocoAnnotation]]
) -> Boxes:
    """Convert blocks of rows to boxes, whose keys and labels are the file's IDs as text."""
    image_ids, label_ids = numbering(), numbering()
    parts, shapes, shape_areas, start = [], dict[int, bytes](), dict[int, float](), 0
    for rows in blocks:
        given: list[Any] = [row.bbox for row in rows]
        outlines = [row.segmentation for row in rows]
        if max(map(len, outlines), default=0) > len(segmentations.NONE):
            shapes.update(enumerate(map(bytes, outlines), start))
        for n in [] if all(given) else [n for n, bbox in enumerate(given, start) if not bbox]:
            with Place(file.shown, f"{path}[{n}]").locate_errors():
                given[n - start], shape_areas[n] = segmentations.extent(bytes(outlines[n - start]))
        parts.append(
            (
                np.fromiter([image_ids[row.image_id] for row in rows], np.int32),
                np.fromiter([label_ids[row.category_id] for row in rows], np.int32),
                _checked(file, path, given, start),
                np.fromiter([nan if row.score is None else row.score for row in rows], float),
            )
        )
        start += len(rows)
    image, label, box, score = map(np.concatenate, zip(*parts, strict=True))
    area, mask_area, shape = box[:, 2] * box[:, 3], None, None
    box[:, 2:] += box[:, :2]
    if shape_areas:
        mask_area = np.array([shape_areas.get(n, nan) for n in range(len(box))])
        mask_area = np.where(np.isnan(mask_area), area, mask_area)
    if shapes:
        shape = np.array([shapes.get(n, segmentations.NONE) for n in range(len(box))], object)
    (keys, key_of), (labels, label_of) = _as_text(image_ids), _as_text(label_ids)
    return Boxes(
        keys=keys,
        labels=labels,
        image=key_of[image],
        label=label_of[label],
        xyxy=box,
        score=score,
        given_area=area,
        mask_area=mask_area,
        shape=shape,
    )


def _as_text(ids: Collection[object]) -> tuple[list[str], Ints]:
    """Return the distinct IDs, and where each of `ids` stands among them. 7, 7.0 and "7" are one ID."""
    texts = list(dict.fromkeys(map(id_text, ids)))
    return texts, positions(map(id_text, ids), texts)


def _checked(file: File, path: str, given: list[Any], start: int) -> Floats:
    """Return the rows' boxes as an array, after checking that each is a corner and a size in pixels."""
    wrong = np.fromiter(map(len, given), int, len(given)) != 4
    if not wrong.any():
        box = np.fromiter(chain.from_iterable(given), float, 4 * len(given)).reshape(-1, 4)
        if not (wrong := ~(abs(box) < FAR).all(axis=1) | (box[:, 2:] < 0).any(axis=1)).any():
            return box
    cause = f"bbox must be pixels [x, y, width, height], not {list(given[wrong.argmax()])}"
    raise InputError(file.shown, f"{path}[{start + wrong.argmax()}]", cause)


def with_all_scores(file: File, boxes: Boxes) -> Boxes:
    if boxes.score is None or (given := np.isfinite(boxes.score)).all():
        return boxes
    if given.any():
        raise InputError(file.shown, f"[{given.argmin()}]", "it has no score, though others have")
    return replace(boxes, score=None)


def id_order(id_: str) -> tuple[bool, int, str]:
    """Return the sort key of an image ID. COCO breaks a tie of scores between images in this order."""
    return (False, int(id_), "") if _WHOLE.fullmatch(id_) else (True, 0, id_)
