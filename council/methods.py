"""This module names the methods that settle an image, and the reasons why one goes to a person."""

from enum import StrEnum
from typing import NamedTuple

PROTOCOL = "batched_verification_v1"
SCOPE = "supplied_human_annotations_only"
MACHINE_SCOPE = "human_annotations_and_detector_proposals"
"""Gold has this scope if a detector's boxes were among the candidates."""


class Method(StrEnum):
    """A method's ID is a string, and it compares, prints and is stored as one."""

    AGREED = "GT-001"
    RATINGS_RESOLVED = "GT-002"
    LABELS_RESOLVED = "GT-003"
    COUNCIL = "GT-004"
    REVIEWED = "GT-005"
    UNUSABLE = "GT-006"
    UNRESOLVED = "GT-007"
    IMPORTED = "GT-008"
    MAJORITY = "GT-009"
    ANSWERED = "GT-010"
    DETECTOR_CHECKED = "GT-011"
    SUGGESTED = "GT-012"

    def __repr__(self) -> str:
        return repr(self.value)


class MethodNames(NamedTuple):
    title: str
    """Screens show the title."""
    name: str
    """Records hold the name."""
    kind: str | None = None
    """It is None where the method does not fix the record's kind."""


METHODS: dict[str, MethodNames] = {
    Method.AGREED: MethodNames("Raters agreed", "original_auto_agreement", "auto_agreed"),
    Method.RATINGS_RESOLVED: MethodNames(
        "Raters agreed, but for a rating", "conservative_rating_resolution", "rating_resolved"
    ),
    Method.LABELS_RESOLVED: MethodNames(
        "Raters agreed, under paired labels", "direct_semantic_resolution", "semantic_resolved"
    ),
    Method.COUNCIL: MethodNames("Judges decided", "independent_vlm_council", "vlm_resolved"),
    Method.REVIEWED: MethodNames("A person reviewed the image", "human_adjudication"),
    Method.UNUSABLE: MethodNames("Unusable", "confirmed_unusable"),
    Method.UNRESOLVED: MethodNames("Unresolved", "unresolved"),
    Method.IMPORTED: MethodNames("Imported as gold", "existing_manager_acceptance", "accepted"),
    Method.MAJORITY: MethodNames("Most raters agreed", "rater_majority", "majority_resolved"),
    Method.ANSWERED: MethodNames(
        "A person answered its questions", "question_review", "question_resolved"
    ),
    Method.DETECTOR_CHECKED: MethodNames(
        "One annotation, checked by a detector", "detector_checked", "detector_checked"
    ),
    Method.SUGGESTED: MethodNames(
        "A suggestion or an open doubt stands", "accepted_suggestion", "suggestion_resolved"
    ),
}

GOLD_METHODS = tuple(m for m in Method if m not in (Method.UNUSABLE, Method.UNRESOLVED))

AWAITING_BALLOTS = "awaiting_ballots"
ANSWER_UNCLEAR, ANSWER_WITHDRAWN = "answer_unclear", "answer_withdrawn"
TOO_FEW, DIFFICULT_CONFLICT = "too_few_annotations", "difficult_conflict"
PERSON_ONLY = frozenset((ANSWER_UNCLEAR, ANSWER_WITHDRAWN, TOO_FEW, DIFFICULT_CONFLICT))
"""A question that is open for one of these reasons never takes a suggestion."""

REASONS = {
    "reopened": "Its review was reopened, or its annotations or pixels changed after the review.",
    TOO_FEW: "Fewer than two people labelled it.",
    "report_conflict": "Some raters call it unusable and others do not.",
    "incomplete_annotation": "A rater marked something that could not be read as a labelled box.",
    "crowd_conflict": "Some raters mark a box as a crowd, and others do not.",
    DIFFICULT_CONFLICT: "As many raters mark a box as difficult as do not.",
    ANSWER_UNCLEAR: "The raters' boxes changed, and it is unclear which one an answer was about.",
    ANSWER_WITHDRAWN: "A person kept a box, and an import has withdrawn every box behind it.",
    "image_missing": "Something is in doubt, and its picture is missing or unreadable.",
    "picture_size_changed": "Its picture is not of the size at which it was labelled.",
    "rating_outside_scale": "A rating lies outside its scale in council.toml.",
    "not_redacted": "Something is in doubt, and judges may see it only after `council redact`.",
    "text_withheld": "Something is in doubt, and its text cannot be blanked for the judges.",
    AWAITING_BALLOTS: "Something is in doubt, and a judge has yet to vote.",
    "advice_only": "Its judges only advise: fewer than two vote, or they failed their spot checks.",
    "no_judges": "Something is in doubt, and the project has no judges.",
    "docket_too_large": "It has more boxes in doubt than a model would answer well.",
    "beyond_limit": "A detector doubts it, and the question lies beyond `challenge --limit`.",
    "ambiguous_semantic_overlap": "Boxes overlap under labels that may or may not mean one thing.",
    "absence_vs_all_humans": "Every rater drew this label, but the judges say that it is absent.",
    "absence_vs_settled_box": "Most raters drew this box, but the judges say its label is absent.",
    "no_presence_majority": "The judges have no majority on whether a label is present.",
    "undecided_proposal": "The judges have no majority to keep or to remove a box.",
    "present_without_box": "The judges say that a label is present, but kept none of its boxes.",
    "unsupported_overlap": "Two overlapping boxes were kept, but not by the same majority.",
    "duplicate_retained": "The judges kept two boxes of what looks like one object.",
    "replacement_withdrawn": "The judges removed a box in favour of one that no longer stands.",
}
