"""Rule 6 offers a second look at what later raters drew beside the review of a whole image."""

from collections.abc import Sequence

from council import pairing
from council.cases import Case
from council.objects import answers as placing
from council.objects.model import QuestionAnswer
from council.objects.questions import find_objects
from council.policy import Policy
from council.review import Review


def newcomers_objects(
    case: Case, review: Review, answers: Sequence[QuestionAnswer], policy: Policy
) -> placing.Placed:
    """Return the objects that only later raters drew and that the review lacks, with their answers.

    The review stands, so each of them stays out of the gold until a second look keeps it.
    """
    newcomers = set(review.newcomers)
    all_objects = find_objects([rater.boxes for rater in case.raters], policy) if newcomers else []
    objects = [
        obj
        for obj in all_objects
        if all(rater in newcomers for rater, _ in obj.members)
        and not any(pairing.fits(obj.candidates, review.boxes))
    ]
    for obj in objects:
        obj.decided_by, obj.decided, obj.narrow = None, (), False
    placing.give_ids(objects)
    since = [answer for answer in answers if answer.revision == review.revision]
    placed = placing.by_place(objects, since, case, policy)
    for obj in placed.after_the_judges():
        if not obj.answer:
            obj.answer, obj.second_look = QuestionAnswer(question=obj.id), True
    return placed
