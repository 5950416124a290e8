"""This module updates the store's index of ballots from the files in `cassettes/`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from council.cast import CastBallot
from council_app.settling.removed_images import finish_if_interrupted
from council_app.workspace import Workspace
from gold.store import Store, ballots, pictures
from gold.store.ballots import IndexPosition
from gold.store.pictures import stamp_of
from judges import cassettes

BATCH = 1000


def index_cassettes(project: Workspace) -> None:
    """Index the lines that are new in the cassettes, and forget the cassettes that are gone."""
    store = project.store
    finish_if_interrupted(project)
    known = ballots.indexed(store)
    on_disk = {path.name: path for path in sorted(project.cassettes.glob("[!.]*.jsonl"))}
    for name in known.keys() - on_disk.keys():
        with store.writing():
            ballots.forget(store, name)
    for name, path in on_disk.items():
        while known.get(name, IndexPosition()).stamp != (stamp := stamp_of(path)):
            ballots.hash_dockets(store)  # Otherwise pictures would be hashed under the lock.
            if _index_some(store, path, stamp):
                break
    pictures.read_pixels(store)


def _index_some(store: Store, path: Path, stamp: str) -> bool:
    """Index a batch of new lines, and say whether they were the last."""
    with store.writing():
        done = ballots.indexed(store).get(path.name, IndexPosition())
        if done.stamp != stamp and not _only_grew(path, done):
            ballots.forget(store, path.name)
            done = IndexPosition()
        lines = list(islice(cassettes.read(path, done.offset, done.lines), BATCH))
        ballots.add(store, path.name, [(cast, line) for cast, line in lines if cast])
        finished = len(lines) < BATCH
        progress = IndexPosition(
            stamp=stamp if finished else "",
            offset=done.offset + sum(len(line) for _, line in lines),
            lines=done.lines + len(lines),
            last_line=lines[-1][1] if lines else done.last_line,
        )
        ballots.note_progress(store, path.name, progress)
    return finished


def record_and_index(
    store: Store, recorder: cassettes.Recorder, casts: Iterator[CastBallot]
) -> None:
    """Write many ballots to a new cassette, and index them without reading them back."""
    name, done = recorder.path.name, IndexPosition()
    ballots.hash_dockets(store)
    with store.unsynced():
        while batch := list(islice(casts, BATCH)):
            lines = recorder.append(batch)
            with store.writing():
                # Another command may have begun to index the file. `index_cassettes` then goes on.
                if ballots.indexed(store).get(name, IndexPosition()) == done:
                    ballots.add(store, name, zip(batch, lines, strict=True))
                    offset = done.offset + sum(map(len, lines))
                    done = IndexPosition("", offset, done.lines + len(lines), lines[-1])
                    ballots.note_progress(store, name, done)
        pictures.read_pixels(store)


def _only_grew(path: Path, done: IndexPosition) -> bool:
    """Say whether the indexed lines are still there, with more after them, and so need no rereading."""
    with path.open("rb") as file:
        file.seek(done.offset - len(done.last_line))
        tail = file.read(len(done.last_line) + 1)
    return tail.startswith(done.last_line) and (not done.stamp or tail != done.last_line)
