"""`refine` and `select` as whole commands at two sizes, and two steps beside their peers."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks import detections, scenes
from benchmarks.bench_refine import peer
from benchmarks.harness import Bench, Row, best_of, council
from council import Box, Case
from council.columns import Boxes
from council.scoring import ScoringSettings
from council_app import Project
from council_app.detectors import prediction_runs
from council_app.detectors.file_scores import open_files
from metrics.refine import Consensus, Nms, StepInput

COMMANDS = (
    "refine consensus a b c d e",
    "refine calibrate a",
    "refine nms a",
    "refine tubes a",
    "refine propagate a --label car",
    "refine reflections a",
)


def run(bench: Bench) -> Iterator[Row]:
    for images in (100, 1000) if bench.large else (100,):
        yield from _beside_peers(bench, images)
    scenes.dashcam(50, bench.work / "frames")
    for sequences in (20, 200, 1000) if bench.large else (20, 200):
        folder = _project(bench.work / str(sequences), sequences, bench.work / "frames")
        commands = {" ".join(words[:2]): words for words in map(str.split, COMMANDS)}
        commands["select"] = ["select", folder / "pool.jsonl", "--run", "a"]
        for name, words in commands.items():
            done = council(*words, "-C", folder, "--json")
            yield Row(f"council {name}, {50 * sequences:,} frames", done.seconds, "s")
            yield Row(f"council {name}, {50 * sequences:,} frames: memory", done.peak_mb, "MB")


def _beside_peers(bench: Bench, images: int) -> Iterator[Row]:
    gold, *results = detections.write(bench.work, detections.Scene(images, 80, 7.3, 100), runs=5)
    cards = open_files(results, gold, ScoringSettings())
    runs, what = [card.detections for card in cards], f"{images:,} images with 100 detections each"
    ours, (theirs, _) = best_of(3, lambda: Consensus()(StepInput(runs))), peer(bench, "fuse", runs)
    yield Row(f"consensus of five runs, {what}", ours, "s", "weighted box fusion", theirs, "2×")
    given = StepInput(runs[:1], train_gold=cards[0].truth.boxes)
    ours, (theirs, _) = best_of(3, lambda: Nms()(given)), peer(bench, "suppress", runs[:1])
    yield Row(f"nms, {what}", ours, "s", "supervision's plain NMS", theirs, "2×")


def _project(folder: Path, sequences: int, frames: Path) -> Path:
    """Tracked cars with a camera on every frame. All sequences share one film's pictures."""
    images, gold, found = scenes.tracks(sequences)
    poses = [scenes.pose_at(frame).tolist() for frame in range(50)]
    cases = [
        Case(
            **{name: getattr(i, name) for name in ("key", "width", "height", "sequence", "frame")},
            camera={"intrinsics": scenes.INTRINSICS.tolist(), "pose": poses[i.frame]},
            annotations=(),
            gold={"kind": "accepted", "boxes": boxes},
        )
        for i, boxes in zip(images, _by_image(gold), strict=True)
    ]
    with Project.init(folder) as project:
        project.import_cases(cases, pictures={i.key: frames / f"0000{i.image[4:]}" for i in images})
        truth = prediction_runs.truth_of(project, project.release()["gold_id"])
        for model in "abcde":
            prediction_runs.store(project, truth, found, model, None, None)
    with (folder / "pool.jsonl").open("w") as pool:
        for n, boxes in enumerate(_by_image(found)):
            rows = [{"label": box.label, "xyxy": box.xyxy, "score": box.score} for box in boxes]
            print(json.dumps({"key": f"new-{n}", "boxes": rows}), file=pool)
    return folder


def _by_image(boxes: Boxes) -> list[list[Box]]:
    by_image = [[] for _ in boxes.keys]
    for n, xyxy in enumerate(boxes.xyxy.tolist()):
        score = None if boxes.score is None else float(boxes.score[n])
        by_image[boxes.image[n]].append(Box(boxes.labels[boxes.label[n]], tuple(xyxy), score=score))
    return by_image
