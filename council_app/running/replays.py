"""This module replays cassettes, and explains why a stored ballot no longer counts."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path

from council.cast import CastBallot, Seat, Shown
from council.errors import NotFoundError
from council.policy import Agreement
from council_app.running.results import PaidBefore
from council_app.settling import refresh
from council_app.settling.cassette_index import index_cassettes, record_and_index
from council_app.wording import some
from council_app.workspace import Workspace
from gold import clock
from gold.store import Store, ballots, verdicts
from gold.store.ballots import MissingBallots
from judges import cassettes
from judges.builtin import BUILTIN

_CHANGED = {
    "image": "it was cast on other pixels",
    "proposals": "it was cast on other boxes or groups",
    "definitions": "a label's definition has changed",
    "vocabulary": "the ballot's vocabulary has changed",
}


@dataclass
class Replay:
    used: int = 0
    refused: Counter[str] = field(default_factory=Counter)
    """This counts the ballots that could not be used, by cause."""


def replay(project: Workspace, run_or_file: str | PathLike[str]) -> Replay:
    """Make a cassette's ballots the ones that count, by copying them to a new one.

    They are copied before any image is settled, so that each is settled once. One that fits no
    image lies unused, as a project's own outdated ballots do. If none fits, no copy is kept.
    """
    path, store = _find(project, run_or_file), project.store
    index_cassettes(project)
    result, number, agreement = Replay(), _seat_numbers(project), project.agreement
    offered: dict[str, list[int]] = {}
    with cassettes.Recorder(project.cassettes) as recorder:
        try:
            copies = _copies(project, path, recorder.run_id, offered, result.refused)
            record_and_index(store, recorder, copies)
        except BaseException:
            recorder.path.unlink(missing_ok=True)
            raise
    refresh(project, pixels=True)
    unfit = {shown for shown in offered if not verdicts.has_docket(store, shown)}
    result.used = sum(len(voters) for shown, voters in offered.items() if shown not in unfit)
    for cast in _ballots_in(path) if unfit else ():
        if number(cast.seat) is not None and cast.shown.fingerprint in unfit:
            result.refused[str(_why_unusable(store, agreement, cast))] += 1
    if not result.used:
        recorder.path.unlink(missing_ok=True)
        refresh(project)
    return result


def _find(project: Workspace, run_or_file: str | PathLike[str]) -> Path:
    for path in (Path(run_or_file), project.cassettes / f"{run_or_file}.jsonl"):
        if path.is_file():
            return path
    runs = sorted(path.stem for path in project.cassettes.glob("*.jsonl"))
    known = f". The latest runs are {', '.join(runs[-5:])}" if runs else ""
    raise NotFoundError(
        f"{run_or_file} is neither a cassette file nor a run of this project{known}"
    )


def _ballots_in(path: Path) -> Iterator[CastBallot]:
    return (cast for cast, _ in cassettes.read(path) if cast and cast.outcome != "discarded")


def _seat_numbers(project: Workspace) -> Callable[[Seat], int | None]:
    """Return a function that gives the number of a ballot's seat in this project, if it has one.

    A seat is still recognised after its server has moved to another port.
    """
    seats, judges = project.seats, project.settings.judges

    @cache
    def number(seat: Seat) -> int | None:
        if seat in seats:
            return seats.index(seat)
        moved = [n for n, judge in enumerate(judges) if judge.may_have_been(seat)]
        return moved[0] if len(moved) == 1 else None

    return number


def _copies(
    project: Workspace,
    path: Path,
    run_id: str,
    offered: dict[str, list[int]],
    refused: Counter[str],
) -> Iterator[CastBallot]:
    """Yield a copy of each seat's first ballot on each docket, unless that ballot already counts.

    It fills `offered` with the seats that voted on each docket, and `refused` with the ballots
    that no seat of this project cast.
    """
    store, seats, number = project.store, project.seats, _seat_numbers(project)
    stamp = {"run_id": run_id, "at": clock.now(), "preferred": True}
    had_ballots = ballots.any_cast(store)
    for cast in _ballots_in(path):
        if (n := number(cast.seat)) is None:
            refused[_unseated(cast)] += 1
            continue
        fingerprint = cast.shown.fingerprint
        if n in (voters := offered.setdefault(fingerprint, [])):
            continue
        voters.append(n)
        source = cast.replay_source or cast.run_id
        standing = ballots.standing(store, fingerprint, [seats[n]])[0] if had_ballots else None
        if standing is None or (standing.replay_source or standing.run_id, standing.text) != (
            source,
            cast.text,
        ):
            yield cast.model_copy(update=stamp | {"seat": seats[n], "replay_source": source})


def _unseated(cast: CastBallot) -> str:
    return f"{cast.seat} has no seat in council.toml"


def _why_unusable(store: Store, agreement: Agreement, cast: CastBallot) -> str | None:
    """Say why no image has the docket that this ballot was cast on, or return None if one has."""
    if verdicts.has_docket(store, cast.shown.fingerprint):
        return None
    if (cast_under := cast.shown.agreement) and cast_under != agreement:
        return f'it was cast under agreement = "{cast_under}", and council.toml has "{agreement}"'
    row = verdicts.find(store, cast.key)
    if row is None:
        return "its image is not in this project"
    if row.shown is None:
        return f"its image is not before the council ({row.reasons or row.method_id})"
    return _CHANGED[str(cast.shown.differs_in(Shown.model_validate_json(row.shown)))]


def _unusable(project: Workspace) -> Iterator[tuple[CastBallot, str]]:
    """Yield each stored ballot that does not count on an image that still waits, with the cause."""
    store, seats, agreement = project.store, project.seats, project.agreement
    for cast in ballots.of_waiting_images(store):
        if why := _why_unusable(store, agreement, cast) if cast.seat in seats else _unseated(cast):
            yield cast, why


def unusable_ballots(project: Workspace) -> Counter[str]:
    return Counter(why for _, why in _unusable(project))


def paid_before(project: Workspace, missing: MissingBallots) -> PaidBefore:
    """Count the images and ballots that a run would pay for a second time."""
    places, seats = {key: n for n, key in enumerate(missing.keys)}, project.seats
    again = [
        (cast.key, why)
        for cast, why in _unusable(project)
        if (n := places.get(cast.key)) is not None
        and cast.seat.provider not in BUILTIN
        and (cast.seat not in seats or missing.wanted[seats.index(cast.seat)][n])
    ]
    return PaidBefore(images=len(dict(again)), ballots=dict(Counter(why for _, why in again)))


def repeat_warning(before: PaidBefore) -> str:
    """Word the warning that a run would pay again for some images, or return "" if it would not."""
    if not before["images"]:
        return ""
    causes = "; ".join(f"{some(n, 'ballot')}, as {why}" for why, n in before["ballots"].items())
    return (
        f"This pays again for {some(before['images'], 'image')}. Set aside: {causes}. "
        "They count again if you undo that change."
    )
