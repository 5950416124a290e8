"""Rules version 2 stored an answer under its question's ID alone. This module finds its place.

That ID is a digest of the raters' boxes of the object. So the image is settled with one set of its
raters after another, until a set gives an object with that ID.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, combinations, islice

from council import challenge as challenging
from council.cases import Case
from council.challenge import Challenge
from council.objects.answers import answer_about, give_ids
from council.objects.model import ImageObject, QuestionAnswer
from council.objects.questions import find_objects
from council.policy import Policy
from council.renames import merge_labels
from council.rules import SECOND

MOST_TRIED = 1024
"""At most this many sets of raters are tried on one image. Ten raters make no more than that."""

Team = frozenset[int]
"""A team is a set of positions in a case's annotations."""


def with_places(
    answers: Sequence[QuestionAnswer],
    case: Case,
    likely: Sequence[Team],
    policy: Policy,
    challenge: Challenge | None = None,
) -> list[QuestionAnswer]:
    """Return the answers with the boxes that they were given on, where those can be found.

    `case` has every rater, excluded or not. The `likely` sets of them are tried first.
    """
    everyone = range(len(case.annotations))

    @cache
    def objects_of(team: Team) -> dict[str, tuple[ImageObject, list[ImageObject]]]:
        theirs = case.model_copy(update={"annotations": tuple(case.annotations[n] for n in team)})
        ways = _as_it_was_asked(theirs, policy, challenge)
        return {obj.id: (obj, objects) for objects in ways for obj in objects}

    def placed(answer: QuestionAnswer) -> QuestionAnswer:
        small_first = (
            Team(positions) for size in everyone for positions in combinations(everyone, size + 1)
        )
        teams = chain(likely, islice(small_first, MOST_TRIED))
        team = next((tried for tried in teams if answer.question in objects_of(tried)), None)
        if team is None:
            return answer
        # The more raters it can have had, the more is known of what stood beside it.
        for n in () if team in likely else everyone:
            if answer.question in objects_of(team | {n}):
                team |= {n}
        obj, objects = objects_of(team)[answer.question]
        place = answer_about(objects, obj, (), case)
        return answer.model_copy(update={"shown": place.shown, "beside": place.beside})

    return [answer if answer.shown else placed(answer) for answer in answers]


def _as_it_was_asked(
    case: Case, policy: Policy, challenge: Challenge | None
) -> Iterator[list[ImageObject]]:
    """Yield the objects that version 2 made of a case, before and after any labels were merged."""
    if challenge and challenge.applies_to(case):
        ways = [challenging.find_objects(case, challenge, policy, SECOND)]
    else:
        merged = merge_labels(case, policy)
        drawn = [[rater.boxes for rater in version.annotations] for version in (case, merged)]
        # One rater's boxes were questions beside a second rater who did not draw them.
        ways = [
            find_objects([*boxes, ()] if len(boxes) == 1 else boxes, policy, SECOND)
            for boxes in drawn[: 1 if merged is case else 2]
        ]
    for objects in ways:
        give_ids(objects)
        yield objects
