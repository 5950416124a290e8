"""A sender makes a seat's calls within its limits and the budget, and retries or adjusts them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception_type,
    wait_random_exponential,
)

from council.cast import CastBallot, SightCheck, Usage
from judges import prompt, sight
from judges.calls import costs
from judges.calls.cassette_writer import CassetteWriter
from judges.calls.limits import Budget, Closed, Deadlines, Throttle
from judges.calls.scrubber import Scrubber
from judges.chat.request import sampling
from judges.faults import Adjustment
from judges.judge_input import JudgeInput
from judges.plugins import Plugin
from judges.protocol import (
    Answer,
    BadRequest,
    Judge,
    JudgeError,
    NeedsAdjustment,
    Refused,
    StopSeat,
    TryAgain,
    Unanswered,
)
from judges.seating import Seated
from judges.settings import public_name

TRIES = 6
BACKOFF = 1.0
"""The first wait takes at most this many seconds. That limit doubles with each try."""
PATIENCE = 60.0
"""A seat is stopped once every call has failed for this many seconds, and more than `TRIES` have."""
LONGEST_PAUSE = 600.0
"""A seat that is asked to wait longer is stopped."""

Prepare = Callable[[bool], Awaitable[JudgeInput]]
"""It returns the judge's input, with the panels on one sheet if it is called with True."""

log = logging.getLogger("council")


@dataclass(frozen=True)
class RunContext:
    """The seats of one run share these."""

    budget: Budget
    cassette: CassetteWriter
    scrub: Scrubber
    now: Callable[[], str]


@dataclass
class SeatCounts:
    calls: int = 0
    ballots: int = 0
    abstained: int = 0
    failed: int = 0
    last_failure: str | None = None
    cost_usd: float = 0.0
    stopped: str | None = None


@dataclass(frozen=True)
class Call:
    number: int
    """Calls are numbered in the order in which they were sent."""
    sent: JudgeInput
    line: CastBallot
    """This is the line that the cassette will hold."""
    problem: JudgeError | None
    cut_off: bool = False


class _TimedOut(Unanswered):
    """Our own deadline passed."""


class Sender:
    def __init__(
        self,
        seated: Seated,
        judges: Sequence[Judge],
        context: RunContext,
        adjustments: set[Adjustment],
        earlier: Iterable[CastBallot] = (),
    ) -> None:
        """`judges` are the seat's judge, and the same with a higher `max_tokens`.

        `adjustments` is shared with them, and grows. `earlier` are some of the seat's ballots.
        """
        self.seated, self._judges, self._context = seated, judges, context
        self.adjustments, self.pricing = adjustments, costs.Pricing(seated.settings, earlier)
        self.counts = SeatCounts()
        self.sight_check: SightCheck = "skipped"
        self.examples: str | None = None
        """If the seat learns, this is the digest of the examples that it has learnt from."""
        self.has_answered = False
        self.throttle = Throttle(seated.concurrency)
        # The first bill for an image shows whether the prices are right, before 200 calls rest on them.
        self.throttle.one_at_a_time = context.budget.cap < inf
        self._deadlines = Deadlines()
        self._failures, self._failing_since = 0, 0.0

    def most_usd(self, tokens: costs.Tokens) -> float:
        """Return what the budget must have left for one more call of this size."""
        if self.throttle.closed:
            return 0.0
        overrun = self._context.budget.overrun if self.throttle.one_at_a_time else 1
        return overrun * self.pricing.at_most(tokens)

    def stop(self, why: object) -> None:
        self.counts.stopped = self.counts.stopped or self._context.scrub.message(why)
        self.throttle.close()

    async def record(self, *lines: CastBallot) -> None:
        await self._context.cassette.write(*lines)

    async def discard(self, line: CastBallot) -> None:
        """Record a call that gave no ballot, so that its cost is kept."""
        await self.record(line.model_copy(update={"outcome": "discarded"}))

    async def ask(self, prepare: Prepare, tries: int = TRIES, *, twice: bool = True) -> Call:
        """Call until an answer, a refusal or a bad request stands, or raise TryAgain or Closed.

        With `twice`, an answer that was cut off is asked for once more.
        """
        again = False
        while True:
            given = await prepare("one sheet" in self.adjustments)
            retrying = AsyncRetrying(
                sleep=self.throttle.sleep,
                retry=retry_if_exception_type(TryAgain),
                stop=partial(self._gives_up, tries, again),
                wait=wait_random_exponential(BACKOFF),
                reraise=True,
            )
            call: Call | None = await retrying(self._try, given, again)
            if call and call.cut_off and twice and not again:
                await self.discard(call.line)
                again = True
            elif call:
                return call

    def _gives_up(self, tries: int, again: bool, state: RetryCallState) -> bool:
        """Say whether to stop retrying a call.

        A local server may still be at work on a call that timed out, so it gets fewer tries.
        """
        error = state.outcome.exception() if state.outcome else None
        if isinstance(error, _TimedOut) and not self.seated.is_hosted:
            tries = 1 if again else 2
        return state.attempt_number >= tries

    async def _try(self, given: JudgeInput, again: bool) -> Call | None:
        """Make one call within the limits. Return None if it must be made anew, with an
        adjustment."""
        budget = self._context.budget
        worst = costs.worst(self.seated, given.prompt, given.sizes, again=again)
        async with self.throttle.place():
            first = self.throttle.one_at_a_time
            reserved = await budget.reserve(partial(self.pricing.at_most, worst), first=first)
            if reserved is None:
                raise Closed
            adjusted = frozenset(self.adjustments)
            if self.throttle.closed or (len(given.panels) > 1 and "one sheet" in adjusted):
                budget.settle(reserved, 0.0)
                return None
            call = await self._send(given, again, worst, adjusted)
            budget.settle(reserved, call.line.usage.cost)
            self.counts.cost_usd += call.line.usage.cost or 0.0
            self._set_pace(problem := call.problem)
            if problem is None and given.key != sight.KEY:
                self.throttle.one_at_a_time = False
        needed = problem.adjustment if isinstance(problem, NeedsAdjustment) else None
        adjusts = needed is not None and needed not in adjusted
        if problem is None or (isinstance(problem, Refused | BadRequest) and not adjusts):
            return call
        if needed and needed not in self.adjustments:
            self.adjustments.add(needed)
            log.info("%s gets %s from now on (%s).", self.seated.seat.model, needed, call.line.text)
        if problem.usage:
            await self.discard(call.line)
        if adjusts:
            return None
        raise problem if isinstance(problem, TryAgain) else Closed

    async def _send(
        self, given: JudgeInput, again: bool, worst: costs.Tokens, adjusted: frozenset[Adjustment]
    ) -> Call:
        self.counts.calls += 1
        number, seated, context = self.counts.calls, self.seated, self._context
        asked, scrub, clock = public_name(seated.model), context.scrub, asyncio.get_running_loop()
        start, problem = clock.time(), None
        try:
            async with self._deadlines.of(number, seated.timeout):
                answer = await self._cast(self._judges[again], given)
        except (TimeoutError, JudgeError) as error:
            late = _TimedOut(f"no answer within {seated.timeout:g} s (the setting `timeout`)")
            problem = error if isinstance(error, JudgeError) else late
            unbilled = Usage() if isinstance(problem, Unanswered) else Usage(cost=0.0)
            answer = Answer(scrub.message(problem), asked, problem.usage or unbilled)
        text = scrub.text(answer.text)
        line = CastBallot(
            format=1,
            run_id=context.cassette.run_id,
            at=context.now(),
            key=given.key,
            seat=seated.seat,
            shown=given.shown,
            outcome="refused" if problem or answer.cut_off else "answer",
            text=f"Cut off or empty: {text}" if answer.cut_off else text,
            cast_by=scrub.message(answer.model) or asked,
            asked_model=asked,
            route=seated.route,
            usage=self.pricing.bill(answer.usage, worst),
            latency=round(clock.time() - start, 3),
            prompt_version=None if seated.abilities.takes_picture else prompt.VERSION,
            sampling=sampling(seated, worst.output, adjusted) if seated.base_url else {},
            panels=given.hashes,
            preferred=context.cassette.preferred or self.examples is not None,
            examples=self.examples,
            sight_check=self.sight_check,
            shared_server=seated.shares_server,
        )
        return Call(number, given, line, problem, answer.cut_off)

    @staticmethod
    def _cast(judge: Judge, given: JudgeInput) -> Awaitable[Answer]:
        if isinstance(judge, Plugin) and judge.can.takes_picture:
            return judge.cast_on_picture(given.docket, given.picture)
        return judge.cast(given.docket, given.panels)

    def _set_pace(self, problem: JudgeError | None) -> None:
        """Slow the seat down, speed it up or stop it, by how a call ended."""
        if isinstance(problem, TryAgain):
            now, wait = asyncio.get_running_loop().time(), problem.after or 0
            self.counts.last_failure = self._context.scrub.message(problem)
            if not self._failures:
                self._failing_since = now + wait
            self._failures += 1
            self.throttle.back_off(problem.after)
            if wait > LONGEST_PAUSE:
                self.stop(f"{problem}. It asks for a wait of {wait:,.0f} s: run again after that")
            elif self._failures > TRIES and now - self._failing_since > PATIENCE:
                self.stop(
                    f"{self._failures} calls in a row failed: {problem}. Run again when it is back"
                )
            return
        self._failures = 0
        if isinstance(problem, StopSeat):
            self.stop(str(problem) or "its judge asked to be stopped")
        elif problem is None:
            self.has_answered = True
            self.throttle.recover()
