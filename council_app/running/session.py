"""Every paid command runs in a session, which holds the callers and the cassette and stops cleanly."""

import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from council.errors import CouncilError
from council_app.running import seats
from council_app.running.examples import Lessons
from council_app.running.results import CallSummary, Halt, RunProgress, SeatReport
from council_app.workspace import Workspace
from gold import clock
from gold.store.ballots import latest_ballots
from judges import plugins
from judges.calls.caller import Caller
from judges.calls.cassette_writer import CassetteWriter
from judges.calls.limits import Budget
from judges.calls.scrubber import Scrubber
from judges.calls.sender import RunContext, Sender
from judges.cassettes import Recorder
from judges.pictures import Example
from judges.protocol import Judge, JudgeError, StopSeat, TryAgain
from judges.seating import Seated

if TYPE_CHECKING:
    from judges.chat.client import Client

TICK = 0.1
"""The stop flags are checked at this interval in seconds."""


class _WatchedExamples(list[Example]):
    """Iterating over this list reports progress, and raises `KeyboardInterrupt` if the run stops."""

    def __init__(
        self,
        examples: Sequence[Example],
        watch: Callable[[RunProgress], object] | None,
        stop: Event,
    ) -> None:
        super().__init__(examples)
        self._watch, self._stop = watch, stop

    def __iter__(self) -> Iterator[Example]:
        start = last_reported = time.monotonic()
        for done, example in enumerate(super().__iter__()):
            if self._stop.is_set():
                raise KeyboardInterrupt
            if self._watch and (now := time.monotonic()) - last_reported > 2 * TICK:
                last_reported = now
                self._watch(
                    RunProgress(
                        images=len(self),
                        images_done=done,
                        calls=0,
                        in_flight=0,
                        cost_usd=0.0,
                        seconds=round(now - start, 1),
                        seconds_left=None,
                        stopping=False,
                        learning=True,
                    )
                )
            yield example


class RunSession:
    """A session holds the seats of one run. One that cannot be called is stopped from the start."""

    def __init__(
        self,
        project: Workspace,
        seated: Sequence[Seated],
        *,
        budget: float | None = None,
        preferred: bool = False,
        stop: Event | None = None,
        home: Path | None = None,
    ) -> None:
        """The paths in the seats' settings start from `home`, which is by default the project."""
        self.project, self._home = project, home or project.folder
        self._recorder = Recorder(project.cassettes)
        self.budget = Budget(budget)
        self._cassette = CassetteWriter(self._recorder, preferred=preferred)
        self._stop = stop or Event()
        self._raises_interrupt = stop is None
        self._abandon = Event()
        self._error: BaseException | None = None
        self._clients: dict[int, Client] = {}
        self._plugins: dict[int, plugins.Plugin] = {}
        scrub = Scrubber(secret for judge in seated for secret in judge.secrets)
        context = RunContext(self.budget, self._cassette, scrub, clock.now)
        self.callers = [self._caller(n, judge, context) for n, judge in enumerate(seated)]

    def _caller(self, n: int, judge: Seated, context: RunContext) -> Caller:
        judges: list[Judge] = []
        adjustments = seats.adjustments_of(self.project, judge)
        if judge.settings.plugin and not judge.problem:
            self._plugins[n] = plugins.load(judge.settings.within(self._home))
            judges = [self._plugins[n]] * 2
        elif not judge.problem:
            from judges.chat.client import ChatJudge, Client  # `openai` takes a second to import.

            client = self._clients[n] = Client(judge)
            judges = [ChatJudge(client, adjustments, again) for again in (False, True)]
        earlier = latest_ballots(self.project.store, judge.seat, 20)
        sender = Sender(judge, judges, context, adjustments, earlier)
        sender.sight_check = seats.sight_check_of(self.project, judge)
        if judge.problem:
            sender.stop(judge.problem)
        return Caller(sender, has_voted=any(cast.raw for cast in earlier))

    def prepare_plugins(
        self,
        wanted: Sequence[bool],
        lessons: Lessons,
        watch: Callable[[RunProgress], object] | None = None,
    ) -> None:
        """Let the plugins that are `wanted` load their models and learn. One that fails is stopped.

        This runs in the calling thread, so that Ctrl-C breaks into a download at once.
        """
        examples = _WatchedExamples(lessons.examples, watch, self._stop)
        try:
            for n, plugin in self._plugins.items():
                sender = self.callers[n].sender
                sender.examples = lessons.digest if plugin.can.learns else None
                try:
                    if wanted[n]:
                        plugin.prepare(examples)
                except JudgeError as error:
                    sender.stop(error)
        except KeyboardInterrupt:
            if self._raises_interrupt:
                raise
            self._stop.set()

    async def check_seat(self, n: int, *, check: bool = True) -> None:
        """Stop a seat whose provider has dropped its model, or which is not known to see."""
        caller, seated = self.callers[n], self.callers[n].seated
        if seated.is_on_openrouter and n in self._clients and (check or not seated.preset):
            try:
                with suppress(TryAgain, TimeoutError):
                    await asyncio.wait_for(self._clients[n].look_up_on_openrouter(), 20)
            except StopSeat as error:
                caller.sender.stop(error)
        unchecked = caller.sender.sight_check != "passed" and not seated.advises_from_pictures
        if check and unchecked and not caller.throttle.closed and not await caller.check_sight():
            caller.throttle.close()

    async def check_all_seats(self) -> None:
        """Check every seat, those that passed before too."""
        for caller in self.callers:
            if caller.sender.sight_check == "passed" and not caller.throttle.closed:
                caller.sender.sight_check = "skipped"
        await asyncio.gather(*(self.guarded(self.check_seat(n)) for n in range(len(self.callers))))

    def save_seat_state(self) -> None:
        """Store each seat's sight check and, if it answered, its adjustments and route."""
        for sender in [caller.sender for caller in self.callers]:
            judge, has_answered = sender.seated, sender.has_answered
            adjustments = sender.adjustments if has_answered else ()
            seats.save_state(self.project, judge, sender.sight_check, adjustments)
            if (
                has_answered
                and judge.route
                and not (judge.settings.route or seats.route_of(self.project))
            ):
                self.project.store.set("route", judge.route)

    @property
    def stopping(self) -> bool:
        return self._stop.is_set() or self._error is not None

    async def guarded(self, work: Awaitable[object]) -> None:
        """Await `work`. If it fails, keep the error for `run` to raise, and start no more calls.

        The calls in flight still finish.
        """
        try:
            await work
        except Exception as error:
            self._error = self._error or error
            self._close()

    def _close(self) -> None:
        for caller in self.callers:
            caller.throttle.close()

    def run(
        self, work: Callable[[], Awaitable[object]], tick: Callable[[], object] = lambda: None
    ) -> CallSummary:
        """Run `work` on a loop in another thread, so that Ctrl-C never breaks into a call.

        The first Ctrl-C lets the answers in flight land, and the second gives them up.
        """
        self._check_the_disk()
        interrupted = False
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(lambda: asyncio.run(self._supervise(work)))
            ended = False
            while not ended:
                try:
                    ended = bool(wait([running], 2 * TICK).done)
                    tick()
                except KeyboardInterrupt:
                    (self._abandon if interrupted else self._stop).set()
                    interrupted = True
                except Exception as error:
                    self._error = self._error or error
        with suppress(OSError):  # After a failed write, closing fails in the same way.
            self._recorder.close()
        running.result()
        if failure := self._cassette.error:
            raise CouncilError(
                f"{self._recorder.path}: {failure.strerror}. Make room and run again: only the "
                "calls that were in flight are paid for again"
            )
        self.save_seat_state()
        if self._error:
            raise self._error
        if interrupted and self._raises_interrupt:
            raise KeyboardInterrupt
        return self._report()

    def _check_the_disk(self) -> None:
        """Refuse to start if the cassette cannot be written, before any call is paid for."""
        (folder := self.project.cassettes).mkdir(exist_ok=True)
        try:
            with tempfile.TemporaryFile(dir=folder) as file:
                file.write(bytes(2**16))
        except OSError as error:
            raise CouncilError(f"{folder}: {error.strerror}, so no judge was called") from error

    async def _supervise(self, work: Callable[[], Awaitable[object]]) -> None:
        # Each call of a plugin may take a thread, and must leave some for the cassette.
        threads = (
            sum(
                caller.seated.concurrency
                for caller in self.callers
                if caller.seated.settings.plugin
            )
            + 8
        )
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(threads))
        async with AsyncExitStack() as stack:
            for client in self._clients.values():
                await stack.enter_async_context(client)
            task = asyncio.create_task(self.guarded(work()))
            while not task.done():
                if self.stopping:
                    self._close()
                if self._abandon.is_set() or self._cassette.error:
                    task.cancel()
                await asyncio.wait([task], timeout=TICK)

    def _report(self) -> CallSummary:
        reports = [
            SeatReport(
                model=caller.seated.seat.model,
                provider=caller.seated.seat.provider,
                route=caller.seated.route,
                calls=(counts := caller.counts).calls,
                ballots=counts.ballots,
                abstained=counts.abstained,
                failed=counts.failed,
                last_failure=counts.last_failure,
                cost_usd=round(counts.cost_usd, 6),
                stopped=counts.stopped,
            )
            for caller in self.callers
        ]
        halted: Halt | None = None
        if self._stop.is_set():
            halted = "interrupted"
        elif self.budget.reached:
            halted = "budget"
        return CallSummary(
            run_id=self._cassette.run_id if self._cassette.lines else None,
            finished=not (halted or any(seat["stopped"] or seat["failed"] for seat in reports)),
            halted=halted,
            calls=sum(seat["calls"] for seat in reports),
            cost_usd=round(self.budget.spent, 6),
            unconfirmed_usd=round(self.budget.unconfirmed, 6),
            seats=reports,
        )
