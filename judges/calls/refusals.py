"""A seat's refusals are held until it answers: if it refuses all, the images are not at fault."""

from math import inf

from council.cast import CastBallot

AT_FIRST, IN_A_ROW = 5, 20


class Refusals:
    """A refusal counts only once the seat has answered a call that was sent after it.

    The order of sending matters, not of arrival: refusals come back far sooner than answers.
    """

    def __init__(self, *, has_voted: bool) -> None:
        self.has_voted = has_voted
        """This says whether the seat has ever answered about one of this project's images."""
        self.reason = ""
        """This is the text of the latest refusal."""
        self._held: dict[int, CastBallot | None] = {}
        """The keys are the calls' numbers. None stands for a bad request, which never counts."""
        self._last_answered = 0

    def __len__(self) -> int:
        return len(self._held)

    @property
    def too_many(self) -> bool:
        return len(self._held) >= (IN_A_ROW if self.has_voted else AT_FIRST)

    @property
    def may_count(self) -> bool:
        return any(self._held.values())

    def refused(self, number: int, line: CastBallot, *, counts: bool) -> list[CastBallot]:
        """Hold a refusal and, like `answered`, return the refusals that now count."""
        self._held[number], self.reason = line if counts else None, line.text
        return self.take(before=self._last_answered)

    def answered(self, number: int) -> list[CastBallot]:
        self.has_voted, self._last_answered = True, max(self._last_answered, number)
        return self.take(before=self._last_answered)

    def take(self, before: float = inf) -> list[CastBallot]:
        taken = [self._held.pop(number) for number in list(self._held) if number < before]
        return [line for line in taken if line]
