"""This module decides how a record refers to the raters."""

import re
from collections.abc import Mapping, Sequence

from council.cases import Annotation
from council.record.fields import RaterFields

_OPAQUE = re.compile(r"[0-9]+|[0-9a-fA-F-]{16,}")


def names_nobody(annotation_id: str, annotator: str | None) -> bool:
    """Say whether an annotation's ID is a tool's own: a number or UUID that is not its annotator's."""
    return annotation_id != annotator and _OPAQUE.fullmatch(annotation_id) is not None


def public_ids(raters: Sequence[Annotation]) -> list[str]:
    """Return the raters' annotation IDs, or 1, 2, … in the same order if any of them may be a name."""
    if all(names_nobody(rater.id, rater.annotator) for rater in raters):
        return [rater.id for rater in raters]
    return [str(position + 1) for position in range(len(raters))]


def sources_of(
    raters: Sequence[Annotation], pseudonyms: Mapping[str, str] | None
) -> list[RaterFields]:
    """Describe each rater for a record. Without `pseudonyms`, annotators keep their names."""
    return [
        {
            "annotation_id": public_id,
            "annotator": name if pseudonyms is None or not name else pseudonyms[name],
        }
        for public_id, name in zip(public_ids(raters), [r.annotator for r in raters], strict=True)
    ]
