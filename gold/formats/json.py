"""This module decodes JSON into typed shapes, with errors that name the file and the place in it."""

import re
from typing import Any

import msgspec

from council.errors import InputError
from gold.formats.sources import File

BOM = b"\xef\xbb\xbf"
Id = int | float | str


def decode(file: File, shape: Any, data: bytes | None = None) -> Any:
    """Decode a file into `shape`. Pass `data` if its bytes have already been read."""
    data = (file.read() if data is None else data).removeprefix(BOM)
    try:
        return msgspec.json.decode(data, type=shape, strict=False)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at ")
        raise InputError(file.shown, path.strip("`").lstrip("$.") or None, cause) from error
    except (ValueError, RecursionError) as error:
        file.text()  # This raises an error that names the cause, if that is the encoding.
        cause, _, byte = str(error).partition(" (byte ")
        offset = int(byte[:-1]) if byte else len(data.rstrip())
        if word := re.match(rb"-?(NaN|Infinity)", data[offset : offset + 9]):
            cause += f": {word[1].decode()} stands where a number must"
        line = data.count(b"\n", 0, offset) + 1
        place = f"line {line}, byte {offset:,}" if offset > 10_000 else f"line {line}"
        raise InputError(file.shown, place, cause) from error


def convert(value: object, shape: Any) -> Any:
    """Check decoded JSON against `shape`. Raises ValueError."""
    return msgspec.convert(value, shape, strict=False)


def name_text(value: object) -> str:
    """Return a label or name as text, whether JSON gave it as text or as a number. Null gives ""."""
    return "" if value is None else str(value).strip()


def id_text(value: object) -> str:
    """Return an ID as text, so that 7, 7.0 and "7" are one ID."""
    return str(int(value) if type(value) is float and value.is_integer() else value)
