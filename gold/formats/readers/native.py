"""JSON Lines has on each line a case, an exported gold record, or one person's boxes.

It is streamed.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
from pydantic import ValidationError

from council.cases import Case, ExistingGold
from council.errors import describe
from gold.formats.file_head import MOST_LINE_BYTES, FileHead
from gold.formats.json import BOM
from gold.formats.readers.base import Place
from gold.formats.sources import File


def recognises(head: FileHead) -> bool:
    """Say whether this is our JSON Lines.

    A file with that suffix needs only one of our fields, or a broken first line.
    """
    if head.is_list:
        return False
    if head.file.suffix in (".jsonl", ".ndjson"):
        is_broken = not head.fields and not head.root
        if head.has("file_name", "objects"):
            return False
        return is_broken or head.has("key") or (head.has("annotations") and not _is_other(head))
    return head.has("key") and any(map(head.has, ("annotations", "boxes", "kind")))


def _is_other(head: FileHead) -> bool:
    return any(map(head.has, ("images", "data", "dataObject", "item")))


def read(file: File) -> Iterator[tuple[Case, Place]]:
    """Yield each case, with its place in the file."""
    with file.open() as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MOST_LINE_BYTES), b""), 1):
            at = Place(file.shown, f"line {number}")
            if len(line) == MOST_LINE_BYTES:
                raise at.error("past the limit of 64 MiB for one line")
            if not (line := line.removeprefix(BOM).strip()):
                continue
            try:
                yield _case(line), at
            except ValidationError as error:
                raise at.error(_cause(line, error)) from error


def _case(line: bytes) -> Case:
    try:
        return Case.model_validate_json(line)
    except ValidationError as not_a_case:
        try:
            record = msgspec.json.decode(line, type=dict[str, Any])
        except (ValueError, RecursionError):
            raise not_a_case from None
        if "annotations" in record or "boxes" not in record:
            raise
    record.pop("labels", None)
    if "kind" not in record:
        drawn = {name: record.pop(name) for name in ("boxes", "ratings") if name in record}
        return Case.model_validate(record | {"annotations": [{"id": "1"} | drawn]})
    gold = {name: record.pop(name) for name in ExistingGold.model_fields if name in record}
    return Case.model_validate(record | {"annotations": (), "gold": gold})


def _cause(line: bytes, error: ValidationError) -> str:
    if line.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "not UTF-8 text. Save it as UTF-8"
    if error.errors()[0]["type"] == "json_invalid":
        where = describe(error).replace(" at line 1 column", " at column")
        return f"{where}. Each line must be one whole JSON object, in UTF-8"
    return describe(error)
