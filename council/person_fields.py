"""Labelling tools write who did the work into some attributes. Those describe no object."""

import re
from functools import lru_cache

_ROLES = "annotator|labell?er|rater|reviewer|assignee|auditor|adjudicator|approver"
_ACTS = (
    "created|updated|modified|edited|completed|annotated|labell?ed|uploaded"
    "|submitted|reviewed|checked|verified|validated|approved|accepted|rejected"
)
_PERSON_FIELD = re.compile(
    rf"({_ROLES})s?(id|name|displayname|username|email)?s?|(last)?({_ACTS})by(id|name|email)?"
    r"|workerid|userid|username|(user)?email|assignedto"
)


@lru_cache(maxsize=4096)
def bare_name(field: str) -> str:
    """Return a field's name in lower case and without punctuation."""
    return re.sub(r"[\W_]", "", field).lower()


def names_a_person(field: str) -> bool:
    """Say whether a field, such as `created_by`, is one that holds who did the work."""
    return _PERSON_FIELD.fullmatch(bare_name(field)) is not None
