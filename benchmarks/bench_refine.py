"""Whether each step of `refine` helps, and `select`. Their speed is in `bench_refine_speed`."""

import csv
import gzip
import json
import tracemalloc
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks import scenes
from benchmarks.harness import Bench, Row, best_of, process
from benchmarks.scenes import World
from council import Box
from council.columns import Boxes, aligned
from council.scoring import ScoringSettings
from council_app.detectors.file_scores import open_files
from council_app.detectors.refinement import grey_levels
from metrics import selection
from metrics.detection.ap import RankedMatches
from metrics.detection.matching import match, overlapping
from metrics.detection.operating_point import at_threshold
from metrics.refine import Calibrate, Consensus, Nms, Propagate, Reflections, StepInput, Tubes
from metrics.refine.nms import survivors
from metrics.refine.propagate import Camera, carry

SCALE = 2048
"""Weighted box fusion wants fractions, and no image here is larger."""


def run(bench: Bench) -> Iterator[Row]:
    worlds = {"5,000 generated streets": scenes.streets(5000)}
    if bench.data:
        yield from _consensus(bench, bench.data / "pedestrians-7-workers")
        worlds["voc100"] = _voc(bench.data / "voc100")
    for name, world in worlds.items():
        yield from _calibrate(name, world, 50 if name == "voc100" else 1)
        yield from _nms(name, world)
    yield from _tubes()
    yield from _propagate()
    yield from _reflections(bench.work)
    yield from _select()


def peer(bench: Bench, job: str, runs: Sequence[Boxes]) -> tuple[float, list]:
    """Its seconds, and what it made of each image."""
    images = [[[] for _ in runs] for _ in runs[0].keys]
    for n, own in enumerate(runs):
        score = np.ones(len(own)) if own.score is None else own.score
        table = np.column_stack([own.xyxy / SCALE, score, own.label]).tolist()
        for image, row in zip(own.image.tolist(), table, strict=True):
            images[image][n].append(row)
    (path := bench.work / "boxes.json").write_text(json.dumps(images))
    script = Path(__file__).with_name("peer_refining.py")
    return json.loads(process(bench.peers, script, job, path).stdout)


def _f1(gold: Boxes, found: Boxes) -> float:
    return 100 * at_threshold(*aligned(gold, found), 0.5, 0.5)["f1"]


def _ap(gold: Boxes, found: Boxes) -> float:
    return 100 * RankedMatches.of(gold, found.on(gold.keys)).figures()["ap"]


def _halves(world: World, seed: int = 0) -> StepInput:
    keys = np.random.default_rng(seed).permutation(world.gold.keys).tolist()
    return StepInput(
        [world.found], world.images, world.gold.on(keys[::2]), world.gold.on(keys[1::2])
    )


def _voc(folder: Path) -> World:
    results = folder / "detections" / "results_for_instances_default.json"
    (card,) = open_files([results], folder / "coco" / "instances_default.json", ScoringSettings())
    return World(card.truth.images, card.truth.boxes, card.detections)


def _answers(path: Path) -> dict[str, dict[str, list[Box]]]:
    """By image and worker."""
    answers = defaultdict(lambda: defaultdict(list))
    with gzip.open(path, "rt") as file:
        for row in csv.DictReader(file):
            boxes = answers[row["image_id"]][row["annotator"]]
            if row["label"]:
                xyxy = tuple(float(row[side]) for side in ("x_min", "y_min", "x_max", "y_max"))
                boxes.append(Box(row["label"], xyxy))
    return answers


def _consensus(bench: Bench, folder: Path) -> Iterator[Row]:
    crowd, experts = _answers(folder / "crowd.csv.gz"), _answers(folder / "expert.csv.gz")
    teams = Counter(team for key in experts for team in combinations(sorted(crowd[key]), 5))
    ((team, _),) = teams.most_common(1)
    choices = {
        "the five workers who share most images": {
            key: team for key in experts if set(team) <= crowd[key].keys()
        },
        "each image's first five workers": {key: sorted(crowd[key])[:5] for key in experts},
    }
    for name, workers in choices.items():
        gold, *runs = aligned(
            Boxes.of({key: next(iter(experts[key].values())) for key in workers}),
            *(Boxes.of({key: crowd[key][w[n]] for key, w in workers.items()}) for n in range(5)),
        )
        agreed, what = (
            Consensus()(StepInput(runs)).boxes,
            f"consensus, {name} ({len(workers)} images)",
        )
        seconds, fused = peer(bench, "fuse", runs)
        # Its score is the share of runs in a cluster, so the threshold of 0.5 is three of five.
        fusion = {
            key: [
                Box("pedestrian", tuple(SCALE * side for side in xyxy), score=score)
                for xyxy, score in zip(boxes, scores, strict=True)
            ]
            for key, (boxes, scores, _) in zip(workers, fused, strict=True)
        }
        rivals = {f"worker {n} alone": own for n, own in enumerate(runs, 1)}
        for rival, boxes in (rivals | {"weighted box fusion": Boxes.of(fusion)}).items():
            yield Row(f"{what}: F1", _f1(gold, agreed), "%", rival, _f1(gold, boxes))
        ours = best_of(3, lambda runs=runs: Consensus()(StepInput(runs)))
        yield Row(f"{what}: time", 1000 * ours, "ms", "weighted box fusion", 1000 * seconds, "2×")


def _calibrate(name: str, world: World, splits: int) -> Iterator[Row]:
    figures = []
    for given in (_halves(world, seed) for seed in range(splits)):
        boxes, found = Calibrate()(given)
        errors = 100 * found["worst_ece_after"], 100 * found["worst_ece_before"]
        figures.append((*errors, _ap(given.held_out, boxes), _ap(given.held_out, world.found)))
    after, before, ap, ap_before = np.mean(figures, axis=0)
    what = f"calibrate, {name}, held out" + f", mean of {splits} halvings" * (splits > 1)
    yield Row(f"{what}: worst-bucket ECE", after, "%", "before", before)
    yield Row(f"{what}: AP", ap, "%", "before", ap_before)


def _nms(name: str, world: World) -> Iterator[Row]:
    given, found = _halves(world), world.found
    gold, ours = given.held_out, Nms()(given).boxes
    rivals = {"before": found}
    for rival, by_label in ("NMS within each label", True), ("NMS across labels", False):
        pairs = overlapping(found, found, 0.5, by_label=by_label)
        rivals[rival] = found.take(survivors(found.score, *pairs[:2]))
    yield Row(f"nms, {name}: boxes", len(ours), "boxes", "before", len(found))
    for figure, of in ("AP", _ap), ("F1", _f1):
        for rival, boxes in rivals.items():
            yield Row(
                f"nms, {name}, held out: {figure}", of(gold, ours), "%", rival, of(gold, boxes)
            )


def _tubes() -> Iterator[Row]:
    for breaks in 0, 0.1, 0.3:
        images, gold, found = scenes.tracks(40, breaks)
        steadied = Tubes()(StepInput([found], images)).boxes
        flashes = match(gold, found, by_label=False).spurious  # This world has no other ghosts.
        after, before = (int((flashes & (b.score >= 0.5)).sum()) for b in (steadied, found))
        what = f"tubes, 2,000 frames, {breaks:.0%} of IDs lost a frame"
        yield Row(f"{what}: one-frame false alarms", after, "boxes", "before", before)
        for figure, of in ("AP", _ap), ("F1", _f1):
            yield Row(f"{what}: {figure}", of(gold, steadied), "%", "before", of(gold, found))


def _propagate() -> Iterator[Row]:
    images, gold, _ = scenes.drive(1)
    poses = [np.array(image.camera["pose"]) for image in images]
    views = np.array([Camera(**image.camera).homography for image in images])
    frame, off, from_rim = np.array([[0, 0, scenes.WIDTH, scenes.HEIGHT]]), [], []
    for t, xyxy in zip(gold.image.tolist(), gold.xyxy, strict=True):
        pixels = np.array([(x, y, 1) for x in xyxy[::2] for y in xyxy[1::2]])
        rays = pixels @ np.linalg.inv(scenes.INTRINSICS).T @ poses[t][:, :3].T
        ground = poses[t][:, 3] - rays * poses[t][2, 3] / rays[:, 2:]
        for there in {t - 2, t - 1, t + 1, t + 2} & set(range(len(images))):
            (carried,), (in_view,) = carry(xyxy[None], views[[t]], views[[there]], frame)
            if in_view:
                exact = scenes.project(ground, poses[there]).clip(0, np.tile(frame[0, 2:], 2))
                off.append(np.abs(carried - exact).max())
                from_rim.append(np.abs(carried - gold.xyxy[gold.image == there]).max(1).min())
    what = f"propagate, {len(off)} carried boxes"
    yield Row(f"{what}: furthest from the exact projection", max(off), "px", target="1")
    yield Row(
        f"{what}: worst side from the round hole's own box, median", np.median(from_rim), "px"
    )
    for wobble in 0, 0.2, 1:
        images, gold, found = scenes.drive(20, wobble)
        carried = Propagate(labels=["pothole"])(StepInput([found], images)).boxes
        what = f"propagate, 1,000 frames, poses off by {wobble}°"
        for figure, of in ("AP", _ap), ("F1", _f1):
            yield Row(f"{what}: {figure}", of(gold, carried), "%", "before", of(gold, found))


def _reflections(work: Path) -> Iterator[Row]:
    def grey(key: str, size: tuple[int, int]) -> np.ndarray:
        return grey_levels(work / f"{key}.jpg", size, scenes.HEIGHT)

    for frames, road in (50, 1), (500, 1), (200, 0.3):
        images, gold, found = scenes.dashcam(frames, work, road)
        tracemalloc.start()
        kept, findings = Reflections()(StepInput([found], images, read_grey=grey))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        what = f"reflections, {frames} frames" + ", a plain road" * (road < 1)
        hood, true = findings["cameras"][0]["hood_share"], 1 - scenes.HOOD.mean() / scenes.HEIGHT
        yield Row(f"{what}: hood", 100 * hood, "%", "as drawn", 100 * true)
        for kind, name in ("spurious", "twins"), ("hit", "real objects"):
            after, before = (int(getattr(match(gold, b), kind).sum()) for b in (kept, found))
            yield Row(f"{what}: {name}", after, "boxes", "before", before)
        yield Row(f"{what}: peak of Python's and NumPy's memory", peak / 2**20, "MB")


def _select() -> Iterator[Row]:
    _, gold, found = scenes.streets(500, seed=1)
    _, hidden, pool = scenes.streets(5000, seed=2)
    cliques, sure = selection.cliques(gold, found), pool.confident(selection.SCORE)
    open_to = np.bincount(sure.image, minlength=len(pool.keys)) <= ScoringSettings().crowded
    picks = selection.choose(pool.take(open_to[pool.image]), cliques, [0.5] * len(cliques), 200)
    chosen = np.isin(pool.keys, [pick.key for pick in picks])
    matches = match(hidden, sure, by_label=False)
    wrong = sure.image[matches.hit & (hidden.label[matches.truth] != sure.label)]
    confused, objects = (np.bincount(i, minlength=len(pool.keys)) for i in (wrong, hidden.image))
    what = "select, 200 of 5,000 generated streets: confused objects"
    yield Row(what, confused[chosen].sum(), "boxes", "random", 200 * confused[open_to].mean())
    ours, theirs = (100 * confused[of].sum() / objects[of].sum() for of in (chosen, open_to))
    yield Row(f"{what}, of all that are labelled", ours, "%", "random", theirs)
