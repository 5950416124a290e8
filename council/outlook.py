"""The outlook is what the suggestion model expects if the reviewers stop now."""

from typing_extensions import TypedDict

from council.wording import some

ENOUGH = 15
"""With fewer answers than this, the chances are no estimate, and two raters' dispute is a tie."""


class Outlook(TypedDict):
    expected_wrong: float | None
    """The model expects this many wrong decisions among the unanswered questions and doubts.

    It is null while `answers_needed` is above 0.
    """
    answers_needed: int


class Suggestions(Outlook):
    accepted: int
    """`finish` has settled this many questions. They can still be answered."""


def sentence(outlook: Outlook) -> str:
    """Say what stopping now would leave."""
    if (wrong := outlook["expected_wrong"]) is None:
        answers = some(outlook["answers_needed"], "more answer")
        return (
            f"It takes {answers}, not counting spot checks, to estimate how many decisions would "
            "be wrong if you stopped."
        )
    decisions = some(round(wrong), "wrong decision")
    return f"If you stopped now, about {decisions} would be expected, by the model's own estimate."
