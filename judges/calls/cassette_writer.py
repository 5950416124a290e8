"""Many calls write to a run's cassette at once, through one writer."""

import asyncio

from council.cast import CastBallot
from judges.cassettes import Recorder

BATCH_SECONDS = 0.01
"""A line waits this long, so that several lines share one fsync."""


class CassetteWriter:
    """Lines are written in batches, off the event loop."""

    def __init__(self, recorder: Recorder, *, preferred: bool = False) -> None:
        self.run_id, self.preferred = recorder.run_id, preferred
        self.lines = 0
        self._recorder, self._lock = recorder, asyncio.Lock()
        self._waiting: list[CastBallot] = []
        self.error: OSError | None = None

    async def write(self, *ballots: CastBallot) -> None:
        """Write ballots, and return once they are on disk. After a failure, nothing more is
        written."""
        self._waiting += ballots
        async with self._lock:
            if self._waiting and not self.error:
                await asyncio.sleep(BATCH_SECONDS)
                batch, self._waiting = self._waiting, []
                try:
                    await asyncio.to_thread(self._recorder.append, batch)
                    self.lines += len(batch)
                except OSError as error:
                    self.error = error
            if self.error:
                raise self.error
