"""This module runs any Python detector over a release's pictures, and stores its output."""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout, suppress
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from traceback import extract_tb
from types import ModuleType
from typing import Any

import msgspec

from council.errors import CouncilError
from council_app.detectors import alignment, prediction_runs
from council_app.workspace import Workspace
from gold import images, releases
from gold.files import digest_of
from gold.formats.readers.base import Place
from gold.predictions.rows import Collector, Detection, plain
from gold.store import pictures

FLOOR = 0.001
Detector = Callable[..., Iterable[Mapping[str, Any]]]


def infer(
    project: Workspace,
    detector: Detector | str,
    *,
    model: str,
    release: str | None = None,
    code_sha: str | None = None,
    params: Mapping[str, Any] | None = None,
    advance: Callable[[int, int], object] = lambda done, total: None,
) -> prediction_runs.AddedRun:
    """Call `detector(picture, **params)` on each image of a release, and store the run.

    The picture is an upright RGB Pillow image, and the answer a list of `{"label", "xyxy", "score"}`.
    Scores under 0.001 are dropped. `detector` may be named, as `file.py:name` or `module:name`.
    `code_sha` is the hash of its source file, unless it is given.
    """
    truth, params = prediction_runs.truth_of(project, release), dict(params or {})
    paths = _pictures(project, releases.find(project.store, truth.gold_id))
    collector = Collector(f"the output of {model}")
    with redirect_stdout(sys.stderr):
        detect = _load(detector) if isinstance(detector, str) else detector
        for done, (key, path) in enumerate(paths.items(), 1):
            at, picture = Place(collector.file, f"image {key!r}"), images.load(path)
            try:
                answer = list(detect(picture, **params))
            except Exception as error:
                raise CouncilError(f"{model} failed on {key!r}: {_describe(error)}") from error
            try:
                boxes = msgspec.convert(plain(answer), list[Detection])
            except (ValueError, TypeError, AttributeError) as error:
                raise at.error(f"{error}. It must be a list of {{label, xyxy, score}}") from error
            collector.add(
                key, at, [b for b in boxes if b.score is None or not 0 <= b.score < FLOOR]
            )
            advance(done, len(paths))
    known = {image.key: image for image in truth.images}
    other_names = alignment.former_names(truth.boxes.labels, truth.policy, project.policy)
    kept, _ = alignment.join([collector.named()], known, truth.boxes, other_names)
    code_sha = code_sha or _hash_of(detect)
    return prediction_runs.store(project, truth, kept, model, code_sha, {"floor": FLOOR} | params)


def _pictures(project: Workspace, release: releases.Release) -> dict[str, Path]:
    """Return each picture's path, having checked them all, since a skipped image counts
    as missed."""
    paths = {}
    for image in release.images():
        now = pictures.current(project.store, image.key)
        path, problem = now.path, now.problem
        if not problem and image.sha256 not in (None, now.sha256, now.pixels):
            problem = "it has changed since the release"
        if problem or not path:
            raise CouncilError(f"the detector needs the picture of {image.key!r}, but {problem}")
        paths[image.key] = path
    return paths


def _load(name: str) -> Detector:
    where, _, attribute = name.rpartition(":")
    if not where:
        raise CouncilError(
            f"name the detector as FILE.py:FUNCTION or MODULE:FUNCTION, not {name!r}"
        )
    is_file = where.endswith(".py")
    if is_file and not Path(where).is_file():
        raise CouncilError(f"{where}: there is no such file")
    # As with `python FILE` and `python -m MODULE`, it can import what lies beside it.
    sys.path.insert(0, str(Path(where).resolve().parent if is_file else Path.cwd()))
    try:
        detector: Detector = getattr(_run(where) if is_file else import_module(where), attribute)
    except Exception as error:
        raise CouncilError(f"{name} cannot be loaded: {_describe(error)}") from error
    return detector


def _run(file: str) -> ModuleType:
    """Load a Python file under a module name of our own, since `detect` or `test` may be taken."""
    loader = SourceFileLoader("_detector", str(Path(file).resolve()))
    module = sys.modules[loader.name] = ModuleType(loader.name)
    module.__file__ = loader.path
    loader.exec_module(module)
    return module


def _hash_of(detector: Detector) -> str | None:
    for source in (inspect.unwrap(getattr(detector, "func", detector)), type(detector)):
        with suppress(TypeError, OSError):
            return digest_of(Path(inspect.getfile(source)))[:12]
    return None


def _describe(error: Exception) -> str:
    """Describe an exception with its file and line, since the fault is in the user's own code."""
    place = extract_tb(error.__traceback__)[-1]
    ours = place.filename == __file__ or place.filename.startswith("<")
    where = "" if ours else f" ({place.filename}, line {place.lineno})"
    return f"{type(error).__name__}: {error}{where}"
