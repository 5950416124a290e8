"""Gold records, and other JSON that is stored, are turned into bytes and back."""

from typing import Any

import msgspec

encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(dict[str, Any]).decode
_decode_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def with_field(record: bytes, name: str, value: object) -> bytes:
    """Replace one field of a record. Every other field keeps its place and its bytes."""
    return encode(_decode_fields(record) | {name: value})
