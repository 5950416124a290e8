"""In the run loop each seat goes through the images at its own pace, so none waits for another."""

import asyncio
import sqlite3
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from council.cast import CastBallot
from council.errors import CouncilError
from council.methods import Method
from council_app.running import seats
from council_app.running.estimates import settles_without_the_rest
from council_app.running.options import RunOptions
from council_app.running.panel_cache import DRAWING_THREADS, DrawnPanels, PanelCache, without_panels
from council_app.running.results import RunProgress
from council_app.running.session import RunSession
from council_app.settling import Deriver, Outcome, refresh
from gold.store.ballots import MissingBallots
from judges.calls.caller import Caller
from judges.calls.costs import Tokens
from judges.calls.limits import Changes, Closed
from judges.judge_input import JudgeInput

SETTLE_EVERY = 2.0
"""A run updates the verdicts at this interval in seconds, so that little is left for its end."""


@dataclass
class SeatQueue:
    """A queue tracks one seat's progress through the images."""

    seat: int
    caller: Caller
    wanted: bytearray
    """This says for each image whether the seat is to be asked about it."""
    turn: int
    """This many seats have their turn on an image before this one does."""
    worst_tokens: Tokens
    """A call uses at most this many tokens, averaged over a sample of the images."""
    checked: asyncio.Event = field(default_factory=asyncio.Event)
    due: deque[int] = field(default_factory=deque)
    """Under early stop, these images wait for this seat, since the earlier seats are done."""
    under_way: int = 0
    calls_left: int = 0
    """This many calls are still to finish or to start, on the images that have been begun."""

    @property
    def has_room(self) -> bool:
        """Prepare a quarter more calls than may be in flight, so that panels are drawn in time."""
        return self.under_way <= self.caller.throttle.places * 5 // 4

    @property
    def usd_per_call(self) -> float:
        return self.caller.sender.most_usd(self.worst_tokens)


class Scheduler:
    def __init__(
        self,
        session: RunSession,
        missing: MissingBallots,
        worst_tokens: Sequence[Tokens],
        options: RunOptions,
    ) -> None:
        self._session, self._images = session, len(missing.keys)
        self._check, self._reask = options.check, options.reask
        turns = seats.turns(
            [caller.seated for caller in session.callers], early_stop=options.early_stop
        )
        parts = zip(session.callers, missing.wanted, turns, worst_tokens, strict=True)
        self._queues = [SeatQueue(n, *part) for n, part in enumerate(parts)]
        self._later_by_turn = {queue.turn: queue for queue in self._queues if queue.turn}
        self._derive = Deriver(session.project)
        self._keys = missing.keys
        self._threads = ThreadPoolExecutor(DRAWING_THREADS)
        self._panels = PanelCache(self._derive, missing.keys, self._threads)
        self._seats_done = bytearray(self._images)
        """This counts, for each image, the seats that have finished with it."""
        self._answers: dict[int, dict[int, CastBallot]] = {}
        """Early stop keeps here this run's ballots on the images under way, by image and seat."""
        self._begun = self._done = 0
        self._changes, self._start = Changes(), time.monotonic()

    def progress(self) -> RunProgress:
        seconds, callers = time.monotonic() - self._start, self._session.callers
        return RunProgress(
            images=self._images,
            images_done=(done := self._done),
            calls=sum(caller.counts.calls for caller in callers),
            in_flight=sum(caller.throttle.in_flight for caller in callers),
            cost_usd=round(self._session.budget.spent, 6),
            seconds=round(seconds, 1),
            seconds_left=round(seconds * (self._images - done) / done, 1) if done else None,
            stopping=self._session.stopping,
            learning=False,
        )

    async def run(self) -> None:
        with self._threads, ThreadPoolExecutor(1) as settler:
            async with asyncio.TaskGroup() as group:
                helpers = [group.create_task(self._panels.work()) for _ in range(DRAWING_THREADS)]
                helpers.append(group.create_task(self._keep_settling(settler)))
                await asyncio.gather(
                    *(self._session.guarded(self._run_seat(queue)) for queue in self._queues)
                )
                for helper in helpers:
                    helper.cancel()

    async def _keep_settling(self, thread: ThreadPoolExecutor) -> None:
        def settle() -> None:
            # A busy store or a half-edited council.toml can wait: the run does this again at its end.
            with suppress(CouncilError, sqlite3.Error, OSError):
                self._session.save_seat_state()
                refresh(self._session.project)

        while True:
            await asyncio.sleep(SETTLE_EVERY)
            await asyncio.get_running_loop().run_in_executor(thread, settle)

    async def _run_seat(self, queue: SeatQueue) -> None:
        guarded, throttle = self._session.guarded, queue.caller.throttle
        async with asyncio.TaskGroup() as group:
            group.create_task(guarded(self._check_seat(queue)))
            for n in range(self._images):
                index = n
                if queue.turn:
                    await self._changes.until(lambda: queue.due or self._all_is_done)
                    if not queue.due:
                        break
                    index = queue.due.popleft()
                await self._changes.until(lambda: queue.has_room)
                if not await self._begin(index):
                    break
                if queue.wanted[index] and not throttle.closed:
                    queue.under_way += 1
                    group.create_task(guarded(self._ask(queue, index)))
                else:
                    self._end_turn(queue, index)
                    await asyncio.sleep(0)
        await queue.caller.finish(check=self._check)

    async def _check_seat(self, queue: SeatQueue) -> None:
        """Check a seat while its first panels are drawn. It is sent no image until this ends."""
        try:
            if any(queue.wanted):
                await self._session.check_seat(queue.seat, check=self._check)
        except BaseException:
            queue.caller.throttle.close()
            raise
        finally:
            queue.checked.set()

    @property
    def _no_new_images(self) -> bool:
        closed = all(queue.caller.throttle.closed for queue in self._queues)
        return closed or self._session.stopping or self._session.budget.reached

    @property
    def _all_is_done(self) -> bool:
        return self._no_new_images and self._done == self._begun

    async def _begin(self, index: int) -> bool:
        """Begin an image, and say whether it may be asked about.

        Under a budget, an image is begun only if there is room to finish it. Otherwise the fastest
        seat would spend it all, on images that no other could then vote on.
        """
        queues, budget = self._queues, self._session.budget

        def fits() -> bool:
            calls = (
                (queue.calls_left + queue.wanted[index], queue.usd_per_call) for queue in queues
            )
            return sum(count * usd for count, usd in calls) <= budget.left

        await self._changes.until(
            lambda: (
                index < self._begun or self._no_new_images or fits() or self._done == self._begun
            )
        )
        if index == self._begun and not self._no_new_images:
            budget.reached = not fits()
            if not budget.reached:
                self._begun += 1
                for queue in queues:
                    queue.calls_left += queue.wanted[index]
        self._changes.announce()
        return index < self._begun

    async def _ask(self, queue: SeatQueue, index: int) -> None:
        drawn: DrawnPanels | None = None

        async def prepare(one_sheet: bool) -> JudgeInput:
            nonlocal drawn
            if queue.caller.seated.abilities.takes_picture:
                drawn = await asyncio.to_thread(without_panels, self._derive, self._keys[index])
            else:
                drawn = await self._panels.get(index, one_sheet)
            await queue.checked.wait()
            if drawn is None or not self._still_wanted(drawn.outcome, queue):
                raise Closed
            return drawn.given

        try:
            cast = await queue.caller.vote(prepare)
            if self._later_by_turn and drawn and cast:
                self._skip_later_seats_if_settled(index, drawn, queue.seat, cast)
        finally:
            queue.under_way -= 1
            self._end_turn(queue, index)

    def _still_wanted(self, outcome: Outcome, queue: SeatQueue) -> bool:
        """Say whether a seat's ballot on an image is still needed.

        Since the run began, a person may have answered, or a replay may have brought the ballot.
        """
        cast, sender = outcome.evidence.ballots[queue.seat], queue.caller.sender
        if outcome.verdict.method_id == Method.ANSWERED and not sender.seated.advises_from_pictures:
            return False
        outdated = sender.examples is not None and cast and cast.examples != sender.examples
        return self._reask or cast is None or bool(outdated)

    def _skip_later_seats_if_settled(
        self, index: int, drawn: DrawnPanels, seat: int, cast: CastBallot
    ) -> None:
        """Note a ballot, and spare the later seats if the ballots in hand resolve the whole image."""
        new, evidence = self._answers.setdefault(index, {}), drawn.outcome.evidence
        new[seat] = cast
        in_hand = [
            new.get(queue.seat) if queue.wanted[index] else stored
            for queue, stored in zip(self._queues, evidence.ballots, strict=True)
        ]
        if settles_without_the_rest(evidence, in_hand, self._derive.policy):
            for queue in self._later_by_turn.values():
                if queue.turn > self._seats_done[index]:
                    queue.calls_left -= queue.wanted[index]
                    queue.wanted[index] = False

    def _end_turn(self, queue: SeatQueue, index: int) -> None:
        queue.calls_left -= queue.wanted[index]
        self._seats_done[index] += 1
        if self._seats_done[index] == len(self._queues):
            self._done += 1
            self._panels.forget(index)
            self._answers.pop(index, None)
        elif following := self._later_by_turn.get(self._seats_done[index]):
            following.due.append(index)
        self._panels.closed = self._session.stopping
        self._changes.announce()
