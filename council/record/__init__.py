"""The gold record holds an image's resolved annotation, and says how it was reached."""

from council.record.builder import box_fields, build, method_of, renamed
from council.record.fields import (
    BoxFields,
    EditSummary,
    GoldRecord,
    Proceedings,
    RaterFields,
    as_box,
)
from council.record.proceedings import proceedings
from council.record.sources import names_nobody, public_ids, sources_of

__all__ = [
    "BoxFields",
    "EditSummary",
    "GoldRecord",
    "Proceedings",
    "RaterFields",
    "as_box",
    "box_fields",
    "build",
    "method_of",
    "names_nobody",
    "proceedings",
    "public_ids",
    "renamed",
    "sources_of",
]
