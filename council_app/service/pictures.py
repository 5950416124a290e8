"""This turns a picture file, or a part of it, into bytes that any browser shows upright."""

import io
from functools import lru_cache
from math import ceil
from pathlib import Path
from threading import Lock

from PIL import ExifTags, Image

from council.errors import CouncilError
from gold import images

LOSSLESS_PIXELS = 2_000_000
"""A larger picture goes out as a fine JPEG, because PNG would keep the reviewer waiting."""
REDUCTIONS = (8, 4, 2, 1)
"""A JPEG can be decoded at these fractions of its size, which takes less time and memory."""
DECODED_PICTURES = 3
_TURNS = [Lock() for _ in range(16)]
"""Crops of one picture wait for each other, so that it is decoded once for all of them."""


def for_a_browser(path: Path) -> tuple[bytes, str]:
    """Return the bytes of the whole picture, and whether they are `jpeg` or `png`."""
    with images.opened(path) as stored:
        is_jpeg = stored.format == "JPEG"
        if is_jpeg and _is_plain(stored):
            return path.read_bytes(), "jpeg"
    upright, data = images.load(path), io.BytesIO()
    upright.info.clear()
    if is_jpeg or upright.width * upright.height > LOSSLESS_PIXELS:
        upright.save(data, kind := "jpeg", quality=95, subsampling=0)
    else:
        upright.save(data, kind := "png", compress_level=1)
    return data.getvalue(), kind


def crop(path: Path, sha256: str, corners: tuple[int, int, int, int], longest: int) -> bytes:
    """Return a part of the upright picture as a JPEG, with no side over `longest` pixels."""
    (x1, y1, x2, y2), (width, height) = corners, images.upright_size(path)
    if not (0 <= x1 < x2 <= width and 0 <= y1 < y2 <= height):
        raise CouncilError(f"{list(corners)} is no part of a picture of {width}×{height}")
    side = max(x2 - x1, y2 - y1)
    longest = min(longest, side)
    with _TURNS[hash(sha256) % len(_TURNS)]:
        decoded = _decoded(path, sha256, next(n for n in REDUCTIONS if n * longest <= side))
    size = ceil((x2 - x1) * longest / side), ceil((y2 - y1) * longest / side)
    left, right = (x * decoded.width / width for x in (x1, x2))
    top, bottom = (y * decoded.height / height for y in (y1, y2))
    part = decoded.resize(size, box=(left, top, right, bottom), reducing_gap=2)
    data = io.BytesIO()
    part.save(data, "jpeg", quality=92, subsampling=0)
    return data.getvalue()


@lru_cache(DECODED_PICTURES)
def _decoded(path: Path, sha256: str, reduction: int) -> Image.Image:
    """Decode a picture. The hash is an argument so that a changed file is decoded again."""
    return images.load(path, 1 / reduction)


def _is_plain(jpeg: Image.Image) -> bool:
    """Say whether it is upright, in a browser's colours, and free of notes that may hold labels."""
    upright = jpeg.getexif().get(ExifTags.Base.Orientation, 1) == 1
    return upright and jpeg.mode in ("RGB", "L") and not jpeg.info.keys() & {"xmp", "comment"}
