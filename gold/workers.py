"""A long job's batches are spread over the machine's cores. A short job starts no process."""

import gc
import os
import pickle
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from council.errors import CouncilError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Batch = TypeVar("Batch")
Result = TypeVar("Result")

BATCH = 250
"""A batch has this many images at most, so that a reviewer never waits long for its saving."""
BATCH_BYTES = 2**20
"""Large images come in smaller batches, which hold about this much JSON."""
HANDFUL = 25
TRIAL_SECONDS = 0.05
"""A job works in the caller's thread for at least this long, which shows how fast it goes."""
WORTH_SECONDS = 1.2
"""Workers take about 0.3 s to start, so they are used only if this much work is left."""
MOST_WORKERS = 8
"""The caller, who reads and writes for them all, cannot keep more than this busy."""

_work: Callable[[Any], Any]
"""In a worker, this is the function that it was started for."""


def batch_size(mean_bytes: float) -> int:
    """Return how many images of this size make a batch."""
    return max(min(int(BATCH_BYTES / max(mean_bytes, 1)), BATCH), 1)


def in_handfuls(items: Sequence[Batch]) -> Iterator[Sequence[Batch]]:
    """Cut a batch up, so that each step of the work can be taken for several images in a row.

    That keeps the step's code in the processor's cache, and saves about an eighth of the time.
    """
    return (items[start : start + HANDFUL] for start in range(0, len(items), HANDFUL))


def in_order(
    work: Callable[[Batch], Result], batches: Iterable[Batch], expected: int
) -> AbstractContextManager[Iterator[tuple[Batch, Result]]]:
    """Give each batch with what `work` makes of it, in order. Leaving the block ends the workers.

    `work`, the batches and the results must pickle, and `work` must change nothing but its result.
    Only a few batches are read ahead. `expected` is about how many there are; with 0, all the work
    stays in this thread.
    """
    return closing(_results(work, iter(batches), expected))


@contextmanager
def meanwhile(
    work: Callable[[Batch], Result], batch: Batch, *, is_long: bool
) -> Iterator[Callable[[], Result]]:
    """Let a worker do one long piece of work during the block, and give a call for its result.

    Short work is done in this thread, when its result is asked for.
    """
    if is_long and _cores() > 1:
        with _pool(work, 1) as submit:
            yield submit(batch)
    else:
        yield partial(work, batch)


def _results(
    work: Callable[[Batch], Result], batches: Iterator[Batch], expected: int
) -> Generator[tuple[Batch, Result], None, None]:
    spent = last = 0.0
    for done, batch in enumerate(batches, 1):
        start = time.thread_time()
        result = work(batch)
        taken = time.thread_time() - start
        yield batch, result
        # The quicker of two batches is the guide, since any one may have paid for an import.
        left, spent, last = min(last, taken) * (expected - done), spent + taken, taken
        if spent >= TRIAL_SECONDS and left > WORTH_SECONDS and (cores := _cores()) > 1:
            yield from _spread(work, batches, cores)


def _cores() -> int:
    """Count the cores that this process may use. `LOKY_MAX_CPU_COUNT` sets a limit."""
    import multiprocessing

    import loky

    # A daemon, such as a data loader's worker, is not allowed to start processes.
    return 1 if multiprocessing.current_process().daemon else min(loky.cpu_count(), MOST_WORKERS)


def _spread(
    work: Callable[[Batch], Result], batches: Iterator[Batch], cores: int
) -> Iterator[tuple[Batch, Result]]:
    under_way: deque[tuple[Batch, Callable[[], Result]]] = deque()
    with _pool(work, cores) as submit:
        for batch in batches:
            under_way.append((batch, submit(batch)))
            if len(under_way) > 2 * cores:
                oldest, result = under_way.popleft()
                yield oldest, result()
        for batch, result in under_way:
            yield batch, result()


@contextmanager
def _pool(
    work: Callable[[Batch], Result], cores: int
) -> Iterator[Callable[[Batch], Callable[[], Result]]]:
    """Start workers, and give the function that hands out a batch and returns a call for its result."""
    from multiprocessing import Pipe

    import loky

    workers_end, our_end = Pipe(duplex=False)
    pool, is_done = None, False
    with workers_end, our_end:
        try:
            with _starting_processes():
                pool = loky.ProcessPoolExecutor(
                    cores, initializer=_begin, initargs=(work, workers_end)
                )
                pool.submit(int)  # The first task starts the workers.
            yield partial(_submit, pool)
            is_done = True
        except BrokenExecutor as error:
            raise CouncilError(
                "a worker process died, perhaps for lack of memory. Nothing is lost: run the "
                "command again, with LOKY_MAX_CPU_COUNT=1 to use no workers"
            ) from error
        finally:
            if pool:
                with warnings.catch_warnings():
                    # Without pgrep, loky cannot look for a worker's own children. There are none.
                    warnings.filterwarnings("ignore", "Failed to kill subprocesses")
                    pool.shutdown(kill_workers=not is_done)


def _submit(pool: Executor, batch: object) -> Callable[[], Any]:
    """Hand out a batch as bytes, since loky's own pickler is slower on small objects."""
    future = pool.submit(_do, pickle.dumps(batch))
    return lambda: pickle.loads(future.result())


_STARTING = threading.Lock()
_CHILD_ENVIRONMENT = {
    "PYTHONSAFEPATH": "1",  # Or a file such as signal.py in the current folder would be run.
    "PYTHONWARNINGS": "ignore",  # After a kill, loky would report the locks that it has cleaned up.
    "OPENBLAS_NUM_THREADS": "1",
}


@contextmanager
def _starting_processes() -> Iterator[None]:
    """Give the processes that start in this block `_CHILD_ENVIRONMENT`, and hide Ctrl-C from them.

    loky takes an environment for its workers, but not for the two processes that clean up after it.
    """
    with _STARTING:
        before = {name: os.environ.get(name) for name in _CHILD_ENVIRONMENT}
        os.environ.update(_CHILD_ENVIRONMENT)
        try:
            with _ctrl_c_held_back():
                yield
        finally:
            for name, value in before.items():
                if value is None:
                    del os.environ[name]
                else:
                    os.environ[name] = value


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Block Ctrl-C. A child inherits the block, so it cannot print a traceback while it starts."""
    if os.name != "posix":
        yield
        return
    from multiprocessing import resource_tracker

    from loky.backend import resource_tracker as loky_tracker

    # Each of these would lift the mask, if it were started later.
    resource_tracker.ensure_running()
    loky_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _begin(work: Callable[[Any], Any], parent: "Connection") -> None:
    """Prepare a worker. Only its parent answers Ctrl-C, and it ends when its parent does."""
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # loky collects every second, and need not go through the imported modules.
    gc.set_threshold(200_000, 50, 100)  # The work makes millions of small objects and no cycles.
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: "Connection") -> None:
    with suppress(EOFError, OSError):
        parent.recv_bytes()  # Nothing is ever sent, so this returns when the parent's end closes.
    os._exit(1)


def _do(batch: bytes) -> bytes:
    return pickle.dumps(_work(pickle.loads(batch)))
