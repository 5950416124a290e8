"""This module escapes users' text for XML."""

import re
from functools import lru_cache
from xml.sax.saxutils import escape

import msgspec

_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ALSO = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


@lru_cache(maxsize=4096)
def text(value: str) -> str:
    """Escape text for an element or a quoted attribute."""
    return escape(_ILLEGAL.sub("\ufffd", value), _ALSO)


def value_text(value: object) -> str:
    """Escape an attribute's value. What is not text is written as JSON."""
    return text(value if isinstance(value, str) else msgspec.json.encode(value).decode())
