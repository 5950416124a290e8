"""AP from COCO files and from a stored run, beside other evaluators; and whether intervals cover."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.detections import Scene, write
from benchmarks.harness import Bench, Measured, Row, best_of, council, process
from council.scoring import ScoringSettings
from council_app import Project
from council_app.detectors.file_scores import open_files
from gold.predictions.files import one_file
from metrics.detection.figures import COCO_NAMES

USUAL, SMALL, DENSE = "5,000 images, 500,000 detections", "100 images", "1,000 dense images"
SCENES = {
    USUAL: Scene(5000, 80, 7.3, 100),
    SMALL: Scene(100, 20, 7.3, 20),
    DENSE: Scene(1000, 1, 150, 300, largest=60),
}
WORLDS = {
    "1 label": Scene(20_000, 1, 1.5, 5),
    "20 labels": Scene(20_000, 20, 7.3, 20),
    "80 labels": Scene(20_000, 80, 7.3, 20),
}
TRIES = 5
PUBLIC = {
    "ap-coco-val2014": (
        "instances_val2014_100.json.gz",
        "instances_val2014_fakebbox100_results.json.gz",
    ),
    "voc100": ("coco/instances_default.json", "detections/results_for_instances_default.json"),
}
PEER = Path(__file__).with_name("peer_scoring.py")


def run(bench: Bench) -> Iterator[Row]:
    for n, (name, scene) in enumerate(SCENES.items()):
        gold, results = write(folder := bench.work / str(n), scene)
        slow = ["faster_coco_eval"] if bench.large or name == SMALL else []
        slow += ["pycocotools"] if name == SMALL or (bench.large and name == USUAL) else []
        yield from _from_files(bench, name, gold, results, slow)
        yield from _stored(bench, name, folder / "project", gold, results)
    if bench.data:
        for name, files in PUBLIC.items():
            gold, found = (_plain_copy(bench.data / name / file, bench.work) for file in files)
            yield from _from_files(bench, name, gold, found, ["pycocotools"])
    if bench.large:
        yield from coverage(bench.work / "coverage")
        gold, found = write(bench.work / "large", Scene(50_000, 80, 7.3, 100))
        yield from _from_files(bench, "50,000 images, 5,000,000 detections", gold, found, [])


def _from_files(
    bench: Bench, name: str, gold: Path, results: Path, slow: list[str]
) -> Iterator[Row]:
    """Time each side as a whole process, with the same tries in turn.

    This is the wall clock, since CPU time would hide that hotcoco uses every core.
    """
    sides = {"council": partial(council, "score", results, "--gold", gold, "--json")}
    for library in ("hotcoco", *slow):
        sides[library] = partial(process, bench.peers, PEER, "evaluate", library, gold, results)
    turns = zip(*([side() for side in sides.values()] for _ in range(TRIES)), strict=True)
    ours, *others = (min(tries, key=lambda one: one.seconds) for tries in turns)
    figures, what = json.loads(ours.stdout), f"`score` from COCO JSON, {name}"
    for library, theirs in zip(list(sides)[1:], others, strict=True):
        for figure, value in zip(COCO_NAMES, _answer(theirs), strict=True):
            if abs((-1 if figures[figure] is None else figures[figure]) - value) > 1e-9:
                raise AssertionError(
                    f"{name}: {figure} is {figures[figure]}; {library} has {value}"
                )
        target = "≤ 1.2 times its time" if (name, library) == (USUAL, "hotcoco") else ""
        yield Row(what, ours.seconds, "s", library, theirs.seconds, target)
    yield Row(f"{what}: memory", ours.peak_mb, "MB", "hotcoco", others[0].peak_mb)


def _stored(bench: Bench, name: str, folder: Path, gold: Path, results: Path) -> Iterator[Row]:
    """A stored run is arrays on disk, so the peer starts from arrays on disk too."""
    with Project.init(folder) as project:
        project.import_paths(gold, as_gold=True)
        project.release()
        added = council("predictions", "add", results, "--model", "a", "-C", folder)
        yield Row(f"`predictions add`, {name}", added.seconds, "s")
        taken = best_of(TRIES, lambda: project.score("a"))
    theirs = _answer(process(bench.peers, PEER, "from_arrays", gold, results, TRIES))
    yield Row(f"Score a stored run in one process, {name}", taken, "s", "hotcoco", theirs)


def coverage(folder: Path, samples: int = 200) -> Iterator[Row]:
    """How often a sample's 95% interval holds the figure of the 20,000 images that it came from."""
    for world, scene in WORLDS.items():
        gold, *results = write(folder / world, scene, runs=2)
        a, b = open_files([*results], gold, ScoringSettings(resamples=100))
        true = {name: a.summary[name] for name in ("ap", "ap50", "recall")}
        true["gain in ap"], rng = a.summary["ap"] - b.summary["ap"], random.Random(0)
        for images in (50, 200, 1000):
            held = Counter[str]()
            for _ in range(samples):
                keys = set(rng.sample(a.truth.boxes.keys, images))
                spans = (sample := a.on(keys)).sampled.intervals()
                spans["gain in ap"] = sample.gain_over(b.on(keys))["ap"]["interval"]
                held.update(n for n in true if spans[n][0] <= true[n] <= spans[n][1])
            for name in true:
                what = f"95% intervals of {name} that hold it, {world}, {images:,} images"
                yield Row(what, 100 * held[name] / samples, "%", target="≥ 92%")


def _plain_copy(path: Path, folder: Path) -> Path:
    """Without the dates, since hotcoco refuses those that CVAT writes."""
    copy, data = folder / path.name.removesuffix(".gz"), json.loads(one_file(path).read())
    if isinstance(data, dict):
        data["info"] = {}
        for image in data["images"]:
            image.pop("date_captured", None)
    copy.write_text(json.dumps(data))
    return copy


def _answer(peer: Measured) -> Any:
    return json.loads(peer.stdout.splitlines()[-1])
