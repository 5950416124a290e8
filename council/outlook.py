"""What the suggestion model expects if the reviewers stop now, and the sentence that says so."""

from typing_extensions import TypedDict

ENOUGH = 15
"""With fewer answers than this, the chances are no estimate, and two raters' dispute is a tie."""


class Outlook(TypedDict):
    expected_wrong: float | None
    """The model's own estimate of the wrong decisions among the unanswered questions and doubts.

    It is null while `answers_needed` is above 0.
    """
    answers_needed: int
