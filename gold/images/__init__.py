"""Every picture file is opened here, so that it is upright and in sRGB, as a person sees it."""

import io
import os
import re
import struct
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from filecmp import cmp
from hashlib import sha256
from math import ceil
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image, ImageChops, ImageCms, ImageStat, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from council.errors import InputError

MOST_PIXELS = 250_000_000
MOST_BYTES = 2**30
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "JPEG2000", "PPM")
"""Only these formats are opened, since some of Pillow's other readers start outside programs.

A format is recognised by the file's content.
"""

EXIF_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, struct.error)


_ONE_LARGE_PICTURE = threading.RLock()
_TOO_LARGE = (Image.DecompressionBombError, Image.DecompressionBombWarning)


@contextmanager
def _under_our_limit() -> Iterator[None]:
    """Raise Pillow's limit on pixels during the block only, since the host program shares it."""
    with _ONE_LARGE_PICTURE:
        theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MOST_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = theirs


@contextmanager
def opened(path: Path | str, file: BinaryIO | None = None) -> Iterator[ImageFile]:
    """Open a picture as it is stored, from its `file` if that is open already."""
    try:
        with ExitStack() as stack:
            # A Path for each of a million files is slow.
            file = file or stack.enter_context(open(path, "rb"))  # noqa: PTH123
            if os.fstat(file.fileno()).st_size > MOST_BYTES:
                raise InputError(path, None, "the picture is past the limit of 1 GiB")
            try:
                image = Image.open(file, formats=FORMATS)
            except _TOO_LARGE:
                stack.enter_context(_under_our_limit())
                image = Image.open(file, formats=FORMATS)
            with image:
                if image.width * image.height > MOST_PIXELS:
                    raise Image.DecompressionBombError
                yield image
    except _TOO_LARGE as error:
        cause = f"the picture is past the limit of {MOST_PIXELS:,} pixels"
        raise InputError(path, None, cause) from error
    except UnidentifiedImageError as error:
        raise InputError(path, None, f"not a picture in {', '.join(FORMATS)}") from error
    except _DAMAGE as error:
        cause = str(getattr(error, "strerror", None) or error)
        raise InputError(path, None, f"not a readable picture ({cause})") from error


def _orientation(image: Image.Image) -> int:
    """Read the orientation from EXIF. Browsers and trainers ignore XMP's, which Pillow would add."""
    try:
        if image.format == "TIFF":
            exif = image.getexif()
        else:
            (exif := Image.Exif()).load(image.info.get("exif", b""))
        orientation = exif.get(ExifTags.Base.Orientation)
    except _DAMAGE:
        return 1
    return int(orientation) if orientation in EXIF_TURNS else 1


def _plain_jpeg_size(path: Path | str) -> tuple[int, int] | None:
    """Return the size of a JPEG with no EXIF or XMP, or None. Pillow takes eight times as long."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            head, at = file.read(4096), 2
            if not head.startswith(b"\xff\xd8") or os.fstat(file.fileno()).st_size > MOST_BYTES:
                return None
        while True:
            marker, length, height, width = struct.unpack_from(">HHxHH", head, at)
            if marker in (0xFFC0, 0xFFC2):
                return (width, height) if 0 < width * height <= MOST_PIXELS else None
            if marker not in (0xFFE0, 0xFFE2, 0xFFDB, 0xFFC4, 0xFFFE):
                return None
            at += 2 + length
    except _DAMAGE:
        return None


def header(path: Path | str) -> tuple[tuple[int, int], int]:
    """Return the size once turned upright, and the EXIF orientation, from 1 to 8."""
    if size := _plain_jpeg_size(path):
        return size, 1
    with opened(path) as image:
        orientation = _orientation(image)
        # Pillow turns a TIFF by itself.
        sideways = orientation > 4 and image.format != "TIFF"
        return (image.height, image.width) if sideways else image.size, orientation


def upright_size(path: Path | str) -> tuple[int, int]:
    """Read a picture's upright width and height from its header."""
    return header(path)[0]


def load(path: Path | str, scale: float = 1.0) -> Image.Image:
    """Load a picture as upright RGB. A JPEG may come smaller, but never below `scale` of its size."""
    with opened(path) as image:
        return _upright(image, path, scale)


def load_grey(path: Path | str, file: BinaryIO, side: int) -> Image.Image:
    """Load an open file upright and in grey. A JPEG may come smaller, but with no side under `side`."""
    with opened(path, file) as image:
        if image.format == "JPEG" and not image.info.keys() & {"exif", "icc_profile"}:
            image.draft("L", (side, side))  # Its colours are then not decoded at all.
            return image.convert("L")
        return _upright(image, path, side / min(image.size)).convert("L")


def _upright(image: ImageFile, path: Path | str, scale: float) -> Image.Image:
    turn = None if image.format == "TIFF" else EXIF_TURNS.get(_orientation(image))
    if scale < 1:
        image.draft(None, (ceil(image.width * scale), ceil(image.height * scale)))
    seen = _to_rgb(_deep_colour(image, path) or image)
    seen = seen if turn is None else seen.transpose(turn)
    seen.info = {}
    return seen


def pixel_digest(path: Path | str, *, decoded: bool) -> str:
    """Return a hash that is the same for files with the same pixels, whatever their metadata.

    Unless `decoded` is true, a JPEG is hashed by its compressed data. That misses lossless
    recompression, but decoding each picture would make a replay several times slower.
    """
    if not decoded:
        try:
            data = Path(path).read_bytes()
            if data.startswith(b"\xff\xd8"):
                turn = header(path)[1] if b"Exif\0\0" in data else 1
                return sha256(b"%d" % turn + _without_metadata(data)).hexdigest()
        except _DAMAGE as error:
            raise InputError(path, None, f"not a readable picture ({error})") from error
    image = load(path)
    return sha256(b"%d %d " % image.size + image.tobytes()).hexdigest()


def _without_metadata(jpeg: bytes) -> bytes:
    """Return a JPEG's first picture, without application segments other than those on colour."""
    kept, at = list[bytes](), 2
    while True:
        marker, length = struct.unpack_from(">HH", jpeg, at)
        if marker == 0xFFDA:
            return b"".join([*kept, jpeg[at:].partition(b"\xff\xd9")[0]])
        segment = jpeg[at : at + 2 + length]
        if marker < 0xFFE0 or segment[4:].startswith((b"ICC_PROFILE", b"Adobe")):
            kept.append(segment)
        at += len(segment)


def look_alike(a: Path | str, b: Path | str) -> bool:
    """Say whether two files could be copies of one picture. One that cannot be read might be."""
    if cmp(a, b, shallow=False):
        return True
    try:
        small = [load(path, 0.125).resize((32, 32), Image.Resampling.BOX) for path in (a, b)]
    except InputError:
        return True
    return max(ImageStat.Stat(ImageChops.difference(*small)).mean) < 6


def _to_rgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
    if image.mode not in ("CMYK", "RGB"):
        image = image.convert("RGB")
    if profile:
        image = _in_srgb(image, profile)
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    return image.convert("RGB")


def _deep_colour(image: ImageFile, path: Path | str) -> Image.Image | None:
    """Scale 16-bit colour to 8 bits, since Pillow drops the low byte, or else return None."""
    modes = {
        tile.args if isinstance(tile.args, str) else (tile.args or [""])[0] for tile in image.tile
    }
    if len(modes) != 1 or not (raw_mode := re.fullmatch("(RGB[AX]?;16)([BLN])", str(*modes))):
        return None
    is_big = raw_mode[2] == "B" or (raw_mode[2] == "N" and sys.byteorder == "big")
    swapped = raw_mode[1] + ("L" if is_big else "B")
    with opened(path) as low:  # Read in the other byte order, it gives the low bytes.
        low.tile = [
            tile._replace(
                args=swapped if isinstance(tile.args, str) else (swapped, *(tile.args or ())[1:])
            )
            for tile in low.tile
        ]
        joined = _eight_bit(image.convert("RGB"), low.convert("RGB"))
    if image.mode == "RGBA":
        joined.putalpha(image.getchannel("A"))
    joined.info = image.info
    return joined


def _eight_bit(image: Image.Image, low_bytes: Image.Image | None = None) -> Image.Image:
    """Scale values to 8 bits, and stretch them if they use little of their type's range or pass it."""
    import numpy as np  # Loading it would add over a fifth to a small project's commands.

    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    if low_bytes:
        values = values * 256 + np.asarray(low_bytes)
    full = 1.0 if image.mode == "F" else 65535.0
    low, high = float(values.min()), float(values.max())
    usual_low, usual_high = map(float, np.percentile(values, [0.1, 99.9]))
    # A few dead or hot pixels must not set the range.
    if 0 < usual_high - usual_low < (high - low) / 8:
        low, high = usual_low, usual_high
    if low == high:
        low, high = 0.0, next((top for top in (4095.0, 65535.0) if 1 < high <= top), full)
    elif low >= 0 and high <= full and high - low >= full / 2:
        low, high = 0.0, full
    scaled = (values - low) * (255 / (high - low))
    return Image.fromarray(scaled.clip(0, 255).round().astype(np.uint8))


def _in_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """Convert from an ICC profile. Like viewers, ignore one that is damaged or does not fit."""
    try:
        own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" in (own.profile.profile_description or ""):
            return image
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, own, srgb, outputMode="RGB") or image
    except (OSError, ImageCms.PyCMSError):
        return image
