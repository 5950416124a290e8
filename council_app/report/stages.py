"""A stage says who settled an image: its input, the raters, a detector, the judges or a person."""

from council.methods import AWAITING_BALLOTS, Method
from gold.store.outgoing import SettledImage

STAGES = {
    "agreed": "settled by the raters",
    "detector": "checked by a detector",
    "council": "settled with the judges' help",
    "reviewed": "answered or reviewed by a person",
    "suggested": "finished with suggestions or open doubts",
    "imported": "gold already in the input",
}
"""These are the stages that give gold, each with the words that describe its images."""

_BY_METHOD: dict[str, str] = {
    Method.COUNCIL: "council",
    Method.REVIEWED: "reviewed",
    Method.ANSWERED: "reviewed",
    Method.UNUSABLE: "unusable",
    Method.DETECTOR_CHECKED: "detector",
    Method.SUGGESTED: "suggested",
}


def stage_of(image: SettledImage) -> str:
    """Return one of `STAGES`, or else `unusable`, `awaiting_ballots` or `to_review`."""
    if image.method_id == Method.UNRESOLVED:
        return AWAITING_BALLOTS if image.reasons == AWAITING_BALLOTS else "to_review"
    if image.reviewed:
        return "reviewed"
    if image.case.gold and image.case.gold.method_id == image.method_id:
        return "imported"
    return _BY_METHOD.get(image.method_id, "agreed")
