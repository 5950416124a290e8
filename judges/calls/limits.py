"""A call waits for two things: money, and a place among its seat's calls in flight."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from math import inf
from typing import NamedTuple


class Changes:
    """This lets tasks wait until a test of some shared state holds."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def announce(self) -> None:
        self._event.set()
        self._event.clear()

    async def until(self, holds: Callable[[], object]) -> None:
        while not holds():
            await self._event.wait()


class Reservation(NamedTuple):
    worst: float
    """The call should cost no more than this, by its seat's prices and bills."""
    held: float


class Budget:
    """A budget caps the USD spent. A call reserves its worst case first, and settles at its end.

    Until a seat's first bill, nobody knows how long its model thinks. So that call holds up to
    `FIRST_CALL` times its worst case, and is taken to overrun as far as any call of this run has.
    """

    FIRST_CALL = 25

    def __init__(self, cap: float | None) -> None:
        self.cap = inf if cap is None else cap
        self.spent = 0.0
        self.unconfirmed = 0.0
        """This sums the worst cases of the calls that reported no cost, which count as spent."""
        self.reached = False
        self.overrun = 1.0
        """This is the highest ratio so far of a bill to its call's worst case."""
        self._reserved, self._calls = 0.0, 0
        self._changes = Changes()

    @property
    def left(self) -> float:
        """Return what remains of the cap, without subtracting reservations."""
        return self.cap - self.spent - self.unconfirmed

    async def reserve(
        self, worst: Callable[[], float], *, first: bool = False
    ) -> Reservation | None:
        """Wait until the call fits, or until no call is left whose end could make room."""

        def held() -> float:
            if not first:
                return worst()
            return max(worst() * self.overrun, min(worst() * self.FIRST_CALL, self.left))

        def fits() -> bool:
            return self._reserved + held() <= self.left

        await self._changes.until(lambda: fits() or not self._calls)
        if not fits():
            self.reached = True
            return None
        reservation = Reservation(worst(), held())
        self._reserved += reservation.held
        self._calls += 1
        return reservation

    def settle(self, reservation: Reservation, cost: float | None) -> None:
        self._calls -= 1
        self._reserved = self._reserved - reservation.held if self._calls else 0.0
        if cost is None:
            self.unconfirmed += reservation.worst
        else:
            self.spent += cost
            if reservation.worst:
                self.overrun = max(self.overrun, cost / reservation.worst)
        self._changes.announce()


class Closed(Exception):
    """The seat takes no more calls."""


class Throttle:
    """A throttle limits the number of calls that a seat has in flight.

    Each failure takes one place away, so a burst of 429s leaves what the provider did accept. After
    `ANSWERS_TO_RECOVER` answers in a row, each gives one back, which doubles the limit in a round
    trip.
    """

    ANSWERS_TO_RECOVER = 8

    def __init__(self, most: int) -> None:
        self.most = self.limit = most
        self.in_flight = 0
        self.one_at_a_time = False
        self.changes = Changes()
        self._closed = asyncio.Event()
        self._holds = self._in_a_row = 0

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        await self.changes.until(lambda: self.closed or self._has_room())
        if self.closed:
            raise Closed
        self.in_flight += 1
        try:
            yield
        finally:
            self.in_flight -= 1
            self.changes.announce()

    @property
    def places(self) -> int:
        return 1 if self.one_at_a_time else self.limit

    def _has_room(self) -> bool:
        return not self._holds and self.in_flight < self.places

    def back_off(self, pause: float | None) -> None:
        self.limit, self._in_a_row = max(self.limit - 1, 1), 0
        if pause:
            self._holds += 1
            asyncio.get_running_loop().call_later(pause, self._release)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Let no call be sent while the block runs."""
        self._holds += 1
        try:
            yield
        finally:
            self._release()

    def _release(self) -> None:
        self._holds -= 1
        self.changes.announce()

    def recover(self) -> None:
        self._in_a_row += 1
        if self._in_a_row >= self.ANSWERS_TO_RECOVER:
            self.limit = min(self.limit + 1, self.most)

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    def close(self) -> None:
        """Let the calls in flight finish. Those that wait, now or later, raise `Closed`."""
        self._closed.set()
        self.changes.announce()

    async def sleep(self, seconds: float) -> None:
        try:
            await asyncio.wait_for(self._closed.wait(), seconds)
        except TimeoutError:
            return
        raise Closed


class Deadlines:
    """Each call has a deadline, which is put off while it only waits in the server's queue.

    An answer to an earlier call shows that the queue moves, and restarts the later calls' clocks.
    """

    def __init__(self) -> None:
        self._running: dict[int, tuple[asyncio.Timeout, float]] = {}

    @asynccontextmanager
    async def of(self, number: int, seconds: float) -> AsyncIterator[None]:
        async with asyncio.timeout(seconds) as deadline:
            self._running[number] = deadline, seconds
            try:
                yield
            finally:
                del self._running[number]
        now = asyncio.get_running_loop().time()
        for later, (deadline, allowed) in self._running.items():
            # Moving a timer has a cost, so one that has barely started is left alone.
            has_aged = later > number and (deadline.when() or inf) - now < 0.9 * allowed
            if has_aged and not deadline.expired():
                deadline.reschedule(now + allowed)
