"""`challenge` beside cleanlab's ObjectLab: errors found against boxes looked at, and time.

Set DETR_DETECTIONS to what `python examples/detr.py DATA/coco-photos/images` prints, for that set.
"""

import csv
import json
import os
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.detections import Scene, write
from benchmarks.harness import Bench, Row, council, process
from council.challenge import challenged_boxes
from council.geometry import iou
from council_app import Project
from council_app.detectors.challenge import challenge
from gold.store import cases, detectors

PEER = Path(__file__).with_name("peer_challenge.py")
KINDS = ("missed", "spurious", "label", "outline")
PLANTED, SEEDS = 0.03, range(10)
"""The share of boxes that gets each kind of error."""


def run(bench: Bench) -> Iterator[Row]:
    if data := bench.data:
        gold = _load(data / "voc100/coco/instances_default.json")
        results = _load(data / "voc100/detections/results_for_instances_default.json")
        yield from _looks(bench, "voc100", [(*plant(gold, s), results) for s in SEEDS])
        if detr := os.environ.get("DETR_DETECTIONS"):
            gold = _load(data / "coco-photos/instances.json")
            results = _as_results(gold, Path(detr))
            yield from _looks(bench, "coco-photos", [(*plant(gold, s), results) for s in SEEDS])
        yield from _looks(bench, "blood cells", [_blood_cells(data / "blood-cells-2-teams")])
    for images in (1_200, 12_000) if bench.large else (1_200,):
        yield from _timed(bench, images)


def plant(gold: dict, seed: int) -> tuple[dict, list]:
    """The spoilt file, and each error: its image, and the boxes at which a look would show it."""
    rng, images = random.Random(seed), {image["id"]: image for image in gold["images"]}
    rows = [dict(row) for row in gold["annotations"] if not row.get("iscrowd")]
    labels, errors = [row["category_id"] for row in rows], []
    for n, row in enumerate(rng.sample(rows, 4 * round(PLANTED * len(rows)))):
        kind, (_, _, width, height) = KINDS[n % 4], (true := row["bbox"])
        if kind == "missed":
            rows.remove(row)
        elif kind == "label":
            row["category_id"] = rng.choice([x for x in labels if x != row["category_id"]])
        elif kind == "outline":
            while not 0.25 < iou(_xyxy(row["bbox"]), _xyxy(true)) < 0.6:
                x, y = (rng.uniform(-0.4, 0.4) * side for side in (width, height))
                sides = [side * rng.uniform(0.6, 1.6) for side in (width, height)]
                row["bbox"] = _within([true[0] + x, true[1] + y, *sides], images[row["image_id"]])
        else:
            rows.append(row := dict(row))
            image = images[row["image_id"]]
            others = [_xyxy(r["bbox"]) for r in gold["annotations"] if r["image_id"] == image["id"]]
            while max(iou(_xyxy(row["bbox"]), other) for other in others) > 0.3:
                corner = [rng.uniform(0, 0.9) * image[side] for side in ("width", "height")]
                row["bbox"] = true = _within([*corner, width, height], image)
        errors.append((images[row["image_id"]]["file_name"], [_xyxy(true), _xyxy(row["bbox"])]))
    return gold | {"annotations": [row | {"id": n} for n, row in enumerate(rows, 1)]}, errors


def _blood_cells(folder: Path) -> tuple[dict, list, list]:
    """The first team, challenged by the second. An error is a box that only one of them has."""
    with (folder / "boxes.csv").open() as file:
        rows = list(csv.DictReader(file))
    keys, labels = (sorted({row[name] for row in rows}) for name in ("image", "label"))
    teams: dict[str, list] = {"team_a": [], "team_b": []}
    for n, row in enumerate(rows, 1):
        x1, y1, x2, y2 = (float(row[name]) for name in ("x_min", "y_min", "x_max", "y_max"))
        ids = {
            "image_id": keys.index(row["image"]) + 1,
            "category_id": labels.index(row["label"]) + 1,
        }
        if x1 < x2 and y1 < y2:
            teams[row["annotator"]].append(ids | {"id": n, "bbox": [x1, y1, x2 - x1, y2 - y1]})
    errors = []
    for own, other in (teams.values(), reversed(teams.values())):
        for row in own:
            here = [r for r in other if r["image_id"] == row["image_id"]]
            if all(iou(_xyxy(row["bbox"]), _xyxy(r["bbox"])) < 0.5 for r in here):
                errors.append((keys[row["image_id"] - 1], [_xyxy(row["bbox"])]))
    gold = {
        "images": [
            {"id": n, "file_name": k, "width": 640, "height": 480} for n, k in enumerate(keys, 1)
        ],
        "categories": [{"id": n, "name": label} for n, label in enumerate(labels, 1)],
        "annotations": teams["team_a"],
    }
    return gold, errors, [row | {"score": 1.0} for row in teams["team_b"]]


def _looks(bench: Bench, name: str, trials: list[tuple[dict, list, list]]) -> Iterator[Row]:
    files = []
    for n, (gold, _, results) in enumerate(trials):
        (folder := bench.work / name / str(n)).mkdir(parents=True)
        files += [folder / "gold.json", folder / "results.json"]
        for path, content in zip(files[-2:], (gold, results), strict=True):
            path.write_text(json.dumps(content))
    theirs = json.loads(process(bench.peers, PEER, "all", *files).stdout.splitlines()[-1])
    ours, by_image, by_box = [], [], []
    for n, ((gold, errors, _), peer) in enumerate(zip(trials, theirs, strict=True)):
        ours.append(_found(_questions(*files[2 * n : 2 * n + 2]), errors))
        by_image.append(_found_by_image(peer["images"], gold, errors))
        by_box.append([_found([(k, [box]) for k, box in looks], errors) for looks in peer["boxes"]])
    errors = sum(len(errors) for _, errors, _ in trials)
    yield Row(f"{name}: errors", errors / len(trials), "errors")
    yield Row(f"{name}: questions, with no limit", np.mean(list(map(len, ours))), "looks")
    yield Row(f"{name}: errors that those show", 100 * sum(c[-1] for c in ours) / errors, "%")
    for share in (0.25, 0.5, 0.7):
        what, needed = f"{name}: to find {share:.0%} of the errors", share * errors
        own, best = (
            _needed(ours, needed),
            min(_needed(c, needed) for c in zip(*by_box, strict=True)),
        )
        yield Row(what, own, "looks", "ObjectLab, by image", _needed(by_image, needed), "≥ 2")
        peer = "ObjectLab, by box, best of 3 thresholds" + ": never" * (best == np.inf)
        yield Row(what, own, "looks", peer, None if best == np.inf else best, "≥ 2")


def _questions(gold: Path, results: Path) -> list:
    """The boxes of each question, likeliest first."""
    with Project.init(gold.with_name("project")) as project:
        project.import_paths(gold, as_gold=True)
        challenge(project, results, model="detector", gold=gold)
        looks = []
        for case in cases.every(project.store):
            held, drawn = detectors.challenge_of(project.store, case.key), challenged_boxes(case)
            for doubt in held.doubts if held else ():
                shown = ((drawn, doubt.box), (held.detections, doubt.detection))
                boxes = [among[n].xyxy for among, n in shown if n is not None]
                looks.append((-doubt.likelihood, case.key, boxes))
    return [look[1:] for look in sorted(looks)]


def _found(looks: list, errors: list) -> list[int]:
    """How many errors have been seen after each look."""
    left, curve = {}, []
    for key, boxes in errors:
        left.setdefault(key, []).append(boxes)
    for key, shown in looks:
        own = left.get(key, [])
        left[key] = [e for e in own if all(iou(a, b) < 0.5 for a in e for b in shown)]
        curve.append((curve[-1] if curve else 0) + len(own) - len(left[key]))
    return curve


def _found_by_image(keys: list[str], gold: dict, errors: list) -> list[int]:
    """An image takes a look for each of its boxes, and one for each object that has none."""
    names = {image["id"]: image["file_name"] for image in gold["images"]}
    drawn = {}
    for row in gold["annotations"]:
        drawn.setdefault(names[row["image_id"]], []).append(_xyxy(row["bbox"]))
    wrong = Counter(key for key, _ in errors)
    unboxed = Counter(key for key, boxes in errors if boxes[-1] not in drawn.get(key, ()))
    curve = [0]
    for key in keys:
        looks = max(len(drawn.get(key, ())) + unboxed[key], 1)
        curve += [curve[-1] + wrong[key] * n // looks for n in range(1, looks + 1)]
    return curve[1:]


def _needed(curves: list[list[int]], errors: float) -> float:
    """The looks, in each trial, after which so many errors are found in all."""
    longest = max(map(len, curves))
    total = sum(np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves)
    return float(np.argmax(total >= errors) + 1) if total[-1] >= errors else np.inf


def _timed(bench: Bench, images: int) -> Iterator[Row]:
    """Both start from the two COCO files, so our side has the import too."""
    gold, results = write(folder := bench.work / str(images), Scene(images, 20, 7.3, 20))
    imported = council("import", gold, "--as-gold", "-C", folder / "project")
    ours = council("challenge", results, "--model", "m", "-C", folder / "project")
    theirs = process(bench.peers, PEER, "images", gold, results).cpu_seconds
    both = imported.cpu_seconds + ours.cpu_seconds
    yield Row(
        f"`import` and `challenge`, {images:,} images", both, "CPU s", "ObjectLab", theirs, "≥ 2"
    )
    yield Row(f"`challenge` alone, {images:,} images", ours.cpu_seconds, "CPU s")


def _as_results(gold: dict, path: Path) -> list:
    images = {image["file_name"]: image["id"] for image in gold["images"]}
    labels = {category["name"]: category["id"] for category in gold["categories"]}
    return [
        {
            "image_id": images[line["key"]],
            "category_id": labels[box["label"]],
            "score": box["score"],
        }
        | {"bbox": [x1, y1, x2 - x1, y2 - y1]}
        for line in map(json.loads, path.read_text().splitlines())
        for box in line["boxes"]
        for x1, y1, x2, y2 in [box["xyxy"]]
        if box["label"] in labels
    ]


def _within(bbox: list[float], image: dict) -> list[float]:
    x1, y1, x2, y2 = np.clip(_xyxy(bbox), 0, [image["width"], image["height"]] * 2).tolist()
    return [x1, y1, x2 - x1, y2 - y1]


def _xyxy(bbox: list[float]) -> tuple[float, float, float, float]:
    return bbox[0], bbox[1], bbox[0] + bbox[2], bbox[1] + bbox[3]


def _load(path: Path) -> dict:
    return json.loads(path.read_text())
