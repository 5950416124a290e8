"""A cassette is a JSON Lines file with one answer a line, each on disk before it is used."""

import logging
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Self

from pydantic import ValidationError

from council.cast import CastBallot, Shown
from council.errors import InputError, describe
from judges import faults

log = logging.getLogger("council")


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def read(
    path: Path, offset: int = 0, lines_before: int = 0
) -> Iterator[tuple[CastBallot | None, bytes]]:
    """Yield the ballot and the bytes of each line from `offset` on. A blank line has no ballot.

    A last line that was cut off, as by a crash or a full disk, is reported and left unread.
    """
    with path.open("rb") as file:
        file.seek(offset)
        for number, line in enumerate(file, lines_before + 1):
            try:
                yield _decode(line) if line.strip() else None, line
            except ValidationError as error:
                if line.endswith(b"\n"):
                    cause = f"not a cassette's line ({describe(error)})"
                    raise InputError(path, f"line {number}", cause) from error
                log.warning("%s, line %d: cut off mid-line, so it is not used", path, number)


def _decode(line: bytes) -> CastBallot:
    """Read a cassette's line, and discard a refusal that was not the image's fault.

    Runs with the first prompt stored faults of the account or the request as abstentions.
    """
    cast = CastBallot.model_validate_json(line)
    if cast.outcome == "refused" and cast.prompt_version == "v1":
        reply = re.match(r"HTTP (\d+): (.*)", cast.text)
        if reply and faults.cause_of(int(reply[1]), reply[2]) in ("account", "request"):
            return cast.model_copy(update={"outcome": "discarded"})
    return cast


def _encode(cast: CastBallot) -> bytes:
    return cast.model_dump_json(exclude_defaults=True).encode() + b"\n"


def stub(cast: CastBallot) -> CastBallot:
    """Strip a line of its image and its answer, leaving only who was paid, when and how much."""
    return CastBallot(
        format=1,
        run_id=cast.run_id,
        at=cast.at,
        key="",
        seat=cast.seat,
        shown=Shown(image="", proposals="", definitions="", vocabulary=""),
        outcome="discarded",
        text="",
        cast_by=cast.cast_by,
        usage=cast.usage,
        replay_source=cast.replay_source,
    )


def rewrite(path: Path, change: Callable[[CastBallot], CastBallot]) -> int:
    """Put each line through `change`, all or nothing, and return how many it changed.

    Other lines keep their bytes. A last line that was cut off is dropped, since it may name an
    image. A file that is no cassette is left alone. Hold the run lock, or lines that a run appends
    meanwhile are lost.
    """
    with path.open("rb") as file:
        first = file.readline()
    if not first.endswith(b"\n") and not re.match(rb'\{"format": ?\d+, ?"run_id":', first):
        return 0
    partial, changed = path.with_name(f".{path.name}.partial"), 0
    try:
        with partial.open("wb") as file:
            for cast, line in read(path):
                new = change(cast) if cast else None
                differs = new is not None and new != cast
                file.write(_encode(new) if new and differs else line)
                changed += differs
            file.flush()
            os.fsync(file.fileno())
        if changed or partial.stat().st_size != path.stat().st_size:
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return changed


class Recorder:
    """This writes one run's cassette. The file appears with the first line."""

    def __init__(self, folder: Path, run_id: str | None = None) -> None:
        self.run_id = run_id or new_run_id()
        self.path = folder / f"{self.run_id}.jsonl"
        self._file: BinaryIO | None = None

    def append(self, ballots: Iterable[CastBallot]) -> list[bytes]:
        """Write the ballots, and return their lines once they are on disk."""
        lines = list(map(_encode, ballots))
        for line in lines:
            if self._file is None:
                self.path.parent.mkdir(exist_ok=True)
                self._file = self.path.open("xb")
            self._file.write(line)
        if self._file is not None:
            self._file.flush()
            os.fsync(self._file.fileno())
        return lines

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
