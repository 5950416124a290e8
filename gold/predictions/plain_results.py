"""COCO results with only IDs, a box and a score are read here, in under half the usual time.

Copying numbers out of Python objects one at a time takes longer than decoding them. MessagePack
writes every row of this kind with the same bytes around its numbers, so NumPy can read the encoded
rows as a table. Any other file, and any fault, is left to `coco_rows`.
"""

import struct
from collections.abc import Iterator

import msgspec
import numpy as np

from council.arrays import Floats, Ints
from council.columns import Boxes
from council.geometry import FAR
from gold.formats.json import BOM
from gold.formats.sources import File

BYTES_AT_ONCE = 1 << 16
"""A block is small enough that its objects stay in the processor's cache."""
LARGEST_ID = 2**53
"""Past this, a float cannot hold every whole number."""


class _Row(msgspec.Struct, gc=False, omit_defaults=True):
    image_id: float
    category_id: float
    bbox: tuple[float, float, float, float]
    score: float
    # A row that has any of these fails to decode, since they change how it is read.
    segmentation: None = None
    file_name: None = None
    category_name: None = None
    poly: None = None


_decode = msgspec.json.Decoder(list[_Row]).decode
_SAMPLE = msgspec.msgpack.encode(_Row(1.0, 2.0, (3.0, 4.0, 5.0, 6.0), 7.0))
_IMAGE, _LABEL, _BOX, _SCORE = (_SAMPLE.index(struct.pack(">d", n)) for n in (1, 2, 3, 7))
_NUMBER_BYTES = 9


def read(file: File) -> Boxes | None:
    """Return the boxes with their IDs as keys and labels, or None if the file is of another kind."""
    try:
        image_ids, label_ids, box, score = _columns(file)
    except (ValueError, RecursionError):
        return None
    box = box.reshape(-1, 4)
    x, y, width, height = box.T
    if not len(box) or max(box.max(), -box.min()) >= FAR or min(width.min(), height.min()) < 0:
        return None
    if not ((images := _numbered(image_ids)) and (labels := _numbered(label_ids))):
        return None
    area = width * height
    width += x
    height += y
    return Boxes(images[0], labels[0], images[1], labels[1], box, score, given_area=area)


def _columns(file: File) -> list[Floats]:
    """Return the image IDs, the category IDs, the boxes' numbers and the scores."""
    layout = (_IMAGE, 1), (_LABEL, 1), (_BOX, 4), (_SCORE, 1)
    columns = [bytearray() for _ in layout]  # They grow in place, which spares a copy of each.
    for block in _blocks(file):
        packed = msgspec.msgpack.encode(rows := _decode(block))
        first_row, strides = len(packed) - len(rows) * len(_SAMPLE), (len(_SAMPLE), _NUMBER_BYTES)
        for column, (offset, count) in zip(columns, layout, strict=True):
            numbers = np.ndarray((len(rows), count), ">f8", packed, first_row + offset, strides)
            column += numbers.astype(float).data
    return [np.frombuffer(column) for column in columns]


def _blocks(file: File) -> Iterator[bytes]:
    """Cut a JSON list of objects into shorter lists.

    A cut inside a string or a nested object leaves a list that does not decode, so none goes unseen.
    """
    with file.open() as stream:
        rest = stream.read(BYTES_AT_ONCE).removeprefix(BOM)
        while more := stream.read(BYTES_AT_ONCE):
            if (cut := rest.rfind(b"},")) < 0:
                raise ValueError("these rows are too long to be plain")
            yield b"".join((memoryview(rest)[: cut + 1], b"]"))
            rest = b"".join((b"[", memoryview(rest)[cut + 2 :], more))
        if not rest[1:].strip(b"] \t\r\n"):
            raise ValueError("the list is empty, or ends in a comma")
        yield rest


def _numbered(given: Floats) -> tuple[list[str], Ints] | None:
    """Return the distinct IDs in order, as text, and the place of each ID among them.

    None means that some are not whole numbers from 0 up.
    """
    if (
        given.min() < 0
        or given.max() >= LARGEST_ID
        or ((ids := given.astype(np.intp)) != given).any()
    ):
        return None
    if ids.max() > 4 * len(ids):
        distinct, places = np.unique(ids, return_inverse=True)
        return list(map(str, distinct.tolist())), places.astype(np.int32)
    is_used = np.bincount(ids) > 0
    place_of_id = np.cumsum(is_used, dtype=np.int32) - 1
    return list(map(str, np.flatnonzero(is_used).tolist())), place_of_id[ids]
