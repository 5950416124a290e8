"""A caller turns a seat's calls into ballots and abstentions, and gives its sight check."""

from collections.abc import Sequence

from council.ballots import read_ballot
from council.cast import CastBallot
from judges import sight
from judges.calls.limits import Closed
from judges.calls.refusals import Refusals
from judges.calls.sender import TRIES, Call, Prepare, Sender
from judges.judge_input import JudgeInput
from judges.protocol import Refused, TryAgain, Unexplained

_CHECK_THE_REQUEST = "Check the account, and the seat's settings in council.toml"
_CUT_OFF = "its answers were empty or cut off (raise max_tokens if it must think first)"


class Caller:
    def __init__(self, sender: Sender, *, has_voted: bool) -> None:
        self.sender, self.seated = sender, sender.seated
        self.counts, self.throttle = sender.counts, sender.throttle
        self._refusals = Refusals(has_voted=has_voted)

    async def vote(self, prepare: Prepare) -> CastBallot | None:
        """Ask about one image. Return the ballot once it is on disk, or None if there is none."""
        try:
            call = await self.sender.ask(prepare)
            if call.problem:
                await self._refused(call)
                return None
        except TryAgain:
            self.counts.failed += 1
            return None
        except Closed:
            return None
        await self._count([*self._refusals.answered(call.number), call.line])
        entries = read_ballot(call.line.raw, call.sent.docket).values()
        self.counts.abstained += not call.cut_off and all(isinstance(e, str) for e in entries)
        return call.line

    async def _refused(self, call: Call) -> None:
        """Hold a refusal of the image, to count as an abstention. Anything else is no ballot."""
        about_the_image = isinstance(call.problem, Refused)
        try:
            if isinstance(call.problem, Unexplained):
                about_the_image = await self._answers_with_blank_pictures(call.sent)
        finally:
            if not about_the_image:
                await self._discard_if_billed(call.line)
        if not about_the_image:
            self.counts.failed += 1
            self.counts.last_failure = call.line.text
        counted = self._refusals.refused(call.number, call.line, counts=about_the_image)
        if self._refusals.too_many:
            # Calls in flight may yet be answered, so wait for those, and send no others.
            with self.throttle.held():
                await self.throttle.changes.until(lambda: not self.throttle.in_flight)
                if self._refusals.too_many:
                    self._stop_for_refusals()
        await self._count(counted)

    async def _answers_with_blank_pictures(self, refused: JudgeInput) -> bool:
        """Repeat a refused request with blank pictures. If it is answered, the image was the cause."""

        async def blanked(one_sheet: bool) -> JudgeInput:
            if one_sheet and len(refused.panels) > 1:
                raise TryAgain  # The seat's requests have changed, so this would prove nothing.
            return refused.blanked()

        call = await self.sender.ask(blanked, twice=False)
        await self._discard_if_billed(call.line)
        return call.problem is None

    async def check_sight(self) -> bool | None:
        """Give the sight check, with a second chance. Return None if it could not be given.

        A seat that does not pass is stopped.
        """
        fault = None
        for _ in range(2):
            test = sight.new_test()
            try:
                call = await self.sender.ask(test.prepare, TRIES // 2)
            except TryAgain as error:
                self.sender.stop(f"{error}. Run again when it is back")
                return None
            except Closed:
                return None
            await self.sender.discard(call.line)
            if call.problem:
                why = call.line.text
                self.sender.stop(f"it refused the sight check ({why}). {_CHECK_THE_REQUEST}")
                return None
            fault = _CUT_OFF if call.cut_off else test.fault(call.line.raw)
            if fault is None:
                self.sender.sight_check = "passed"
                return True
        self.sender.sight_check = "failed"
        self.sender.stop(
            f"it failed the sight check: {fault}. The model may not be getting the pictures, or be "
            "too weak to judge. Seat another in council.toml, or pass --no-check"
        )
        return False

    async def finish(self, *, check: bool) -> None:
        """Count the last refusals if the seat is known to work. Call this when no vote is under way."""
        refusals, stopped = self._refusals, self.counts.stopped
        if refusals and not (refusals.has_voted or self.throttle.closed):
            self._stop_for_refusals()
        elif refusals.may_count and refusals.has_voted and not stopped:
            works = self.sender.has_answered or not check or await self.check_sight()
            await self._count(refusals.take() if works else [])
        for line in refusals.take():
            await self._discard_if_billed(line)

    def _stop_for_refusals(self) -> None:
        self.sender.stop(
            f"{len(self._refusals)} calls in a row were refused ({self._refusals.reason}), and none "
            f"of them counts. {_CHECK_THE_REQUEST}"
        )

    async def _count(self, lines: Sequence[CastBallot]) -> None:
        await self.sender.record(*lines)
        self.counts.ballots += len(lines)
        self.counts.abstained += sum(line.outcome == "refused" for line in lines)

    async def _discard_if_billed(self, line: CastBallot) -> None:
        if line.usage.cost != 0 or line.usage.input_tokens:
            await self.sender.discard(line)
