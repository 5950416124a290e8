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


class Suggestions(Outlook):
    accepted: int
    """The questions that `finish` has settled. They can still be answered."""


def sentence(outlook: Outlook) -> str:
    """Say what stopping now would leave."""
    if (wrong := outlook["expected_wrong"]) is None:
        answers = f"{outlook['answers_needed']} more answer{'s' * (outlook['answers_needed'] != 1)}"
        return f"It takes {answers} to estimate how many decisions would be wrong if you stopped."
    decisions = f"{wrong:,.0f} wrong decision{'s' * (round(wrong) != 1)}"
    return f"If you stopped now, about {decisions} would be expected, by the model's own estimate."
