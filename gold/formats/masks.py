"""Masks as other tools store them are converted to COCO's run lengths over the whole picture."""

import io
import re
from base64 import b64decode
from collections.abc import Sequence
from itertools import pairwise

from PIL import Image

from council.shapes import Mask
from gold.images import EXIF_TURNS, MOST_PIXELS

Size = tuple[int, int]
_INSIDE, _OUTSIDE = b"\xff", b"\0"


def from_patch_runs(runs: Sequence[int], patch: Size, corner: Size, size: Size) -> Mask:
    """Decode CVAT's mask: alternating outside and inside runs, row by row over its rectangle."""
    _check_size(patch)
    return _encoded(_painted(runs, patch), corner, size)


def from_png(text: str, corner: Size, size: Size) -> Mask:
    """Decode LabelMe's mask: a base 64 PNG of its rectangle."""
    try:
        with Image.open(io.BytesIO(b64decode(text)), formats=["PNG"]) as picture:
            _check_size(picture.size)
            patch = picture.convert("L").point(lambda value: 255 * (value > 0))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError("the mask is not a PNG picture in base 64") from error
    return _encoded(patch, corner, size)


def from_brush(packed: Sequence[int], size: Size) -> Mask:
    """Decode Label Studio's brush: a bit stream of RGBA values, in repeated or literal runs."""
    bits = io.StringIO("".join([f"{byte:08b}" for byte in bytes(packed)]))

    def take(count: int) -> int:
        if len(taken := bits.read(count)) < count:
            raise ValueError("the brush mask's rle ends early")
        return int(taken, 2)

    total, word = take(32), take(5) + 1
    length_bits = [take(4) + 1 for _ in range(4)]
    _check_size(size)
    if total != 4 * size[0] * size[1]:
        raise ValueError(f"the brush mask's rle is not of {size[0]}×{size[1]} pixels")
    values = bytearray()
    while len(values) < total:
        equal, length = take(1), take(length_bits[take(2)]) + 1
        values += bytes([take(word)]) * length if equal else bytes(map(take, [word] * length))
    alpha = Image.frombytes("L", size, bytes(values[3:total:4]))
    # A stroke fades at its edge, so half of its strongest value is where it ends.
    half = max(n for n, count in enumerate(alpha.histogram()) if count) // 2
    return _encoded(alpha.point(lambda value: 255 * (value > half)), (0, 0), size)


def refitted(mask: Mask, size: Size, orientation: int = 1) -> Mask:
    """Return the mask after the picture's quarter turn (EXIF 5 to 8), resized to `size`."""
    _check_size(mask.size)
    _check_size(size)
    whole = _painted(mask.runs(), mask.size).transpose(Image.Transpose.TRANSPOSE)
    if orientation in EXIF_TURNS:
        whole = whole.transpose(EXIF_TURNS[orientation])
    return _encoded(whole.resize(size, Image.Resampling.NEAREST), (0, 0), size)


def _check_size(size: Size) -> None:
    if min(size) < 1 or size[0] * size[1] > MOST_PIXELS:
        raise ValueError(f"a mask is empty, or past the limit of {MOST_PIXELS:,} pixels")


def _painted(runs: Sequence[int], size: Size) -> Image.Image:
    pixels = b"".join([(_INSIDE if n % 2 else _OUTSIDE) * run for n, run in enumerate(runs)])
    return Image.frombytes("L", size, pixels)


def _encoded(patch: Image.Image, corner: Size, size: Size) -> Mask:
    """Encode a picture of `size` with `patch` at `corner`. What lies outside the picture is cut off."""
    (width, height), (x, y) = size, corner
    x1, y1, x2, y2 = patch.getbbox() or (0, 0, 0, 0)
    x1, y1, x2, y2 = max(x1, -x), max(y1, -y), min(x2, width - x), min(y2, height - y)
    edges = [0]
    if x1 < x2 and y1 < y2:
        # `crop` would apply Pillow's limit on a picture's pixels, which is lower than ours.
        inside = patch.transform((x2 - x1, y2 - y1), Image.Transform.EXTENT, (x1, y1, x2, y2))
        columns = inside.transpose(Image.Transpose.TRANSPOSE).tobytes()
        for n in range(x2 - x1):
            top = (x + x1 + n) * height + y + y1
            for run in re.finditer(_INSIDE + b"+", columns[n * (y2 - y1) : (n + 1) * (y2 - y1)]):
                if len(edges) > 1 and edges[-1] == top + run.start():
                    edges[-1] = top + run.end()
                else:
                    edges += top + run.start(), top + run.end()
    if edges[-1] < width * height:
        edges.append(width * height)
    return Mask.of_runs((height, width), [b - a for a, b in pairwise(edges)])
