"""An image's panels are drawn here, once for all seats and off the event loop."""

import asyncio
import os
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

from PIL import Image

from council.cases import Case
from council.errors import InputError
from council.pictures import JudgePicture
from council_app.settling import Deriver, Outcome
from gold import images
from gold.store import Store, pictures
from gold.store.pictures import StoredEmbeddings
from judges.judge_input import JudgeInput
from judges.pictures import Picture
from judges.protocol import BadRequest

DRAWING_THREADS = min(os.cpu_count() or 1, 4)
KEPT_BYTES = 128 * 2**20
"""The cache holds this many bytes. A seat that falls further behind has its panels redrawn."""


class DrawnPanels(NamedTuple):
    outcome: Outcome
    given: JudgeInput


def size_of(case: Case, picture: JudgePicture) -> tuple[int, int]:
    if case.width and case.height:
        return case.width, case.height
    return images.upright_size(picture.path)


def draw(derive: Deriver, key: str, *, one_sheet: bool) -> DrawnPanels | None:
    """Draw the panels of an image's docket.

    It returns None if the judges are no longer to be asked about the image, or if its picture
    proves to be broken.
    """
    outcome = derive(key)
    picture, docket, shown = outcome.picture, outcome.verdict.docket, outcome.shown
    if not (picture and docket and shown) or docket.too_large:
        return None
    try:
        size, load = size_of(outcome.evidence.case, picture), partial(images.load, picture.path)
        return DrawnPanels(
            outcome, JudgeInput.of(key, docket, shown, size, load, one_sheet=one_sheet)
        )
    except InputError as error:
        pictures.mark_unreadable(derive.store, key, error.cause)
        return None


def plugin_picture(store: Store, case: Case, picture: JudgePicture) -> Picture:
    """Wrap a file that judges may see for a plugin, with the project's cache of embeddings."""

    def load() -> Image.Image:
        try:
            return images.load(picture.path)
        except InputError as error:
            pictures.mark_unreadable(store, case.key, error.cause)
            raise BadRequest(f"the picture of {case.key} is broken: {error.cause}") from error

    cache = StoredEmbeddings(store, case.key, picture.sha256)
    return Picture(picture.sha256, size_of(case, picture), load, cache)


def without_panels(derive: Deriver, key: str) -> DrawnPanels | None:
    """Prepare an image for a plugin that takes the picture, or return None if it has no docket."""
    outcome = derive(key)
    picture, docket, shown = outcome.picture, outcome.verdict.docket, outcome.shown
    if not (picture and docket and shown):
        return None
    given = plugin_picture(derive.store, outcome.evidence.case, picture)
    return DrawnPanels(outcome, JudgeInput.without_panels(key, docket, shown, given))


_Job = tuple[int, bool]
"""A job is an image's position in the run, and whether its panels go on one sheet."""


class PanelCache:
    """The cache draws panels on demand, and keeps them for the other seats.

    The earliest image is drawn first, so a fast seat gets only the CPU that a slow one leaves.
    """

    def __init__(self, derive: Deriver, keys: Sequence[str], threads: Executor) -> None:
        self._derive, self._keys, self._threads = derive, keys, threads
        self._jobs: asyncio.PriorityQueue[_Job] = asyncio.PriorityQueue()
        self._pending: dict[_Job, asyncio.Future[DrawnPanels | None]] = {}
        self._kept: OrderedDict[_Job, DrawnPanels] = OrderedDict()
        self._bytes = 0
        self.closed = False

    async def get(self, index: int, one_sheet: bool) -> DrawnPanels | None:
        job = index, one_sheet
        if job in self._kept:
            self._kept.move_to_end(job)
            return self._kept[job]
        if job not in self._pending:
            self._pending[job] = asyncio.get_running_loop().create_future()
            self._jobs.put_nowait(job)
        return await asyncio.shield(self._pending[job])

    def forget(self, index: int) -> None:
        for one_sheet in (False, True):
            if drawn := self._kept.pop((index, one_sheet), None):
                self._bytes -= _size_in_bytes(drawn)

    async def work(self) -> None:
        """Draw until cancelled. `DRAWING_THREADS` of these run at once."""
        loop = asyncio.get_running_loop()
        while True:
            job = index, one_sheet = await self._jobs.get()
            drawing = partial(draw, self._derive, self._keys[index], one_sheet=one_sheet)
            try:
                drawn = None if self.closed else await loop.run_in_executor(self._threads, drawing)
            except Exception as error:
                self._pending.pop(job).set_exception(error)
                continue
            self._pending.pop(job).set_result(drawn)
            if drawn:
                self._kept[job] = drawn
                self._bytes += _size_in_bytes(drawn)
            while self._bytes > KEPT_BYTES:
                self._bytes -= _size_in_bytes(self._kept.popitem(last=False)[1])


def _size_in_bytes(drawn: DrawnPanels) -> int:
    """Add up the panels' bytes, and a rough allowance for the Python objects of each box."""
    given = drawn.given
    return sum(len(panel.data) for panel in given.panels) + 4000 * len(given.docket.proposals)
