"""Prediction runs are stored in `predictions/RUN_ID/`. Only this module writes them, and only adds.

A run is named by its key: model, release, code and parameters. Its files are read-only, and its
hash is checked on every load, so a run that was edited is refused rather than scored.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from council.columns import COLUMNS, Boxes
from council.errors import ConflictError, CouncilError, InputError, NotFoundError
from gold.clock import now
from gold.files import publish, scratch

SHAPES = "shapes.jsonl"


class RunKey(msgspec.Struct, frozen=True):
    model: str
    gold_id: str
    code_sha: str | None = None
    params: dict[str, Any] = {}

    @property
    def run_id(self) -> str:
        name = re.sub(r"[^a-z0-9]+", "-", self.model.lower())[:40].strip("-") or "run"
        return f"{name}-{sha256(msgspec.json.encode(self, order='sorted')).hexdigest()[:10]}"


class Run(msgspec.Struct, frozen=True):
    """This describes a stored run, without its boxes."""

    run_id: str
    model: str
    gold_id: str
    code_sha: str | None
    params: dict[str, Any]
    """A derived run has its `step`, its `parents` and the step's `settings` here."""
    added: str
    images: int
    boxes: int
    has_scores: bool
    lowest_score: float | None
    learned_on: tuple[str, ...]
    """The gold of these images went into this run or its parents, so it is never scored on them."""
    sha256: str

    @property
    def key(self) -> RunKey:
        return RunKey(self.model, self.gold_id, self.code_sha, self.params)

    def as_row(self) -> dict[str, Any]:
        """Return its fields by name, with only the number of the images that it learned on."""
        return msgspec.structs.asdict(self) | {"learned_on": len(self.learned_on)}

    @property
    def parents(self) -> list[str]:
        return list(self.params.get("parents", ())) if "step" in self.params else []

    @property
    def reconstructed(self) -> bool:
        return bool(self.params.get("reconstructed"))


def add(
    folder: Path, key: RunKey, boxes: Boxes, learned_on: Sequence[str] = ()
) -> tuple[Run, bool]:
    """Store a run, and say whether it is new. The same key with other content is refused.

    The order of `boxes.keys` is kept: equal scores on two images count in it.
    """
    if not key.model.strip():
        raise CouncilError("a run needs the name of its model")
    boxes = boxes.on(boxes.keys, sorted(boxes.labels)).ranked()
    score, learned = boxes.score, tuple(sorted(set(learned_on)))
    if not all(np.isfinite(column).all() for column in _numbers(boxes).values()):
        raise CouncilError(f"the run of {key.model} has a box or a score that is not a number")
    run = Run(
        run_id=key.run_id,
        **msgspec.to_builtins(key, order="sorted"),
        added=now(),
        images=len(boxes.keys),
        boxes=len(boxes),
        has_scores=score is not None,
        lowest_score=float(score.min()) if score is not None and len(score) else None,
        learned_on=learned,
        sha256=_digest(boxes, learned),
    )
    target = folder / run.run_id
    if not target.exists() and _write(target, run, boxes):
        return run, True
    # Runs of format 1 have their keys sorted, and no shapes.
    plain = replace(boxes, shape=None, mask_area=None).on(sorted(boxes.keys)).ranked()
    if (stored := _read(target)).sha256 not in (run.sha256, _digest(plain, learned)):
        raise ConflictError(
            f"run {run.run_id} has this model, release, code and parameters but other predictions, "
            "and a run never changes. Say what differs, with --model, --code-sha or --param"
        )
    return stored, False


def _write(target: Path, run: Run, boxes: Boxes) -> bool:
    """Write a run's folder, all or nothing. Return False if another process has just added it."""
    with scratch(target.parent) as partial:
        partial.mkdir()
        for name, column in _numbers(boxes).items():
            np.save(partial / f"{name}.npy", column)
        if boxes.shape is not None:
            (partial / SHAPES).write_bytes(b"\n".join(boxes.shape))
        (partial / "names.json").write_bytes(msgspec.json.encode([boxes.keys, boxes.labels]))
        (partial / "run.json").write_bytes(msgspec.json.format(msgspec.json.encode(run)))
        try:
            publish(partial, target)
        except OSError:
            if target.exists():
                return False
            raise
    for path in target.iterdir():
        path.chmod(0o444)
    return True


def derive(
    folder: Path,
    step: str,
    parents: Sequence[Run],
    settings: dict[str, Any],
    boxes: Boxes,
    *,
    model: str | None = None,
    learned_on: Sequence[str] = (),
) -> tuple[Run, bool]:
    """Store what a step made of other runs, all on one release."""
    release = shared_release(step, parents)
    params = {"step": step, "parents": [parent.run_id for parent in parents], "settings": settings}
    name = model or (f"{parents[0].model}+{step}" if len(parents) == 1 else step)
    inherited = [key for parent in parents for key in parent.learned_on]
    key = RunKey(name, release, None, params)
    # The content is not compared: the key determines it, except for rounding on another machine.
    if (folder / key.run_id).exists():
        return _read(folder / key.run_id), False
    return add(folder, key, boxes, [*learned_on, *inherited])


def shared_release(step: str, parents: Sequence[Run]) -> str:
    """Return the release that a step's input runs are on. They must all be on the same one."""
    releases = sorted({parent.gold_id for parent in parents})
    if len(releases) != 1:
        raise CouncilError(f"{step} needs runs on one release, not on {' and '.join(releases)}")
    return releases[0]


def listed(folder: Path) -> list[Run]:
    """Return every stored run, oldest first."""
    stored = [_read(path.parent) for path in folder.glob("[!.]*/run.json")]
    return sorted(stored, key=lambda run: (run.added, run.run_id))


def find(folder: Path, name: str) -> Run:
    """Find a run by its ID, the start of that, or its model.

    A model means its run on the release to which it was last added.
    """
    stored = listed(folder)
    own = [run for run in stored if run.model == name]
    named = (
        [run for run in stored if run.run_id == name]
        or [run for run in own if run.gold_id == own[-1].gold_id]
        or [run for run in stored if name and run.run_id.startswith(name)]
    )
    if len(named) > 1:
        raise CouncilError(f"{name!r} could be any of {', '.join(run.run_id for run in named)}")
    if not named:
        hint = (
            "`council predictions list` names them"
            if stored
            else "`council predictions add FILE --model NAME` stores the first"
        )
        raise NotFoundError(f"there is no prediction run {name!r}; {hint}")
    return named[0]


def load(folder: Path, run: Run) -> Boxes:
    """Load a run's boxes, `ranked`, on the keys of its release and of any other image that it names."""
    home = folder / run.run_id
    try:
        keys, labels = msgspec.json.decode((home / "names.json").read_bytes())
        there = [name for name in COLUMNS if (home / f"{name}.npy").exists()]
        boxes = Boxes(keys, labels, **{name: np.load(home / f"{name}.npy") for name in there})
        if (home / SHAPES).exists():
            boxes = replace(
                boxes, shape=np.array((home / SHAPES).read_bytes().split(b"\n"), object)
            )
    except (FileNotFoundError, EOFError, ValueError, TypeError) as error:
        raise InputError(home, None, f"the run is damaged ({error})") from error
    if _digest(boxes, run.learned_on) != run.sha256:
        raise InputError(home, None, "the run was edited after it was stored")
    return boxes


def _read(home: Path) -> Run:
    path = home / "run.json"
    try:
        run = msgspec.json.decode(path.read_bytes(), type=Run)
    except ValueError as error:
        raise InputError(path, None, f"the run is damaged ({error})") from error
    if home.name != run.run_id or run.key.run_id != run.run_id:
        raise InputError(path, None, "the run was renamed or edited after it was stored")
    return run


def _digest(boxes: Boxes, learned_on: Sequence[str]) -> str:
    columns = _numbers(boxes)
    layout = {name: (column.dtype.str, column.shape) for name, column in columns.items()}
    digest = sha256(msgspec.json.encode([boxes.keys, boxes.labels, learned_on, layout]))
    for column in columns.values():
        digest.update(np.ascontiguousarray(column).data)
    if boxes.shape is not None:
        digest.update(b"\n".join(boxes.shape))
    return digest.hexdigest()


def _numbers(boxes: Boxes) -> dict[str, NDArray[Any]]:
    return replace(boxes, shape=None).columns()
