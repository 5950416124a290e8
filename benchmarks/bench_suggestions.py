"""Stopping early: the gold's F1 after some answers and `finish`, and errors that `challenge` finds.

Questions are answered from the reference boxes, one at a time and in the order of asking. The tables
of docs/finish.md are printed on stderr. Set FINISH_PLOT to a PNG's path to draw the curves.
"""

import csv
import gzip
import json
import os
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks import crowds
from benchmarks.bench_accuracy import show
from benchmarks.crowds import Drawn
from benchmarks.harness import Bench, Row, process
from council import Annotation, Box, Case, geometry
from council_app import Project
from council_app.settling import Deriver

SHARES = (0, 0.05, 0.1, 0.175, 0.25, 0.375, 0.5, 0.75, 1)
"""Of the questions, after which the project is finished and scored."""
LOOKS = (100, 280, 1000)


class Source(NamedTuple):
    folder: str
    raters: Sequence[str]
    reference: Sequence[str]
    target: float
    """The F1 to reach with every rater, after a quarter of the questions."""


SETS = {
    "Pedestrians": Source(
        "pedestrians-7-workers", ("crowd", "crowd-2"), ("expert", "expert-2"), 0.942
    ),
    "Crowd boxes": Source(
        "crowd-boxes-9-workers", ("crowd", "crowd-2"), ("reference", "reference-2"), 0.829
    ),
    "Asthma cells": Source("pathologists-10/asthma-cells", ("raters",), ("expert",), 0.954),
    "EIPH grades": Source("pathologists-10/eiph-grades", ("raters",), ("expert",), 0.773),
}


class Point(NamedTuple):
    answers: int
    f1: float
    expected_wrong: float | None
    wrong: int


def run(bench: Bench) -> Iterator[Row]:
    if bench.data:
        yield from finishing(bench, bench.data)
        yield from kitti(bench.work / "kitti", bench.data / "kitti-label-errors")


def finishing(bench: Bench, data: Path) -> Iterator[Row]:
    plotted, quarter = {}, SHARES.index(0.25)
    for raters in (None, 3, 2):
        team, at_quarter = f"{raters or 'all'} raters", []
        for name, source in SETS.items():
            cases, truth = read(data, source, raters)
            points = curve(bench.work / f"{name}, {team}", cases, truth)
            merged, there = datumaro(bench, cases, truth), points[quarter]
            plotted.setdefault(name, {})[team] = {"points": points, "datumaro": merged}
            at_quarter.append(there)
            scores = (f"{points[SHARES.index(x)].f1:.3f}" for x in (0, 0.1, 0.25, 0.5, 1))
            wrong = f"{there.expected_wrong or np.nan:.0f}; {there.wrong}"
            show(f"{name}, {team}", points[-1].answers, f"{merged:.3f}", *scores, wrong)
            what = f"{name}, {team}: F1 after a quarter of the answers and `finish`"
            target = "" if raters else f"≥ {source.target}"
            yield Row(what, there.f1, "F1", "Datumaro", merged, target)
        estimated = [point for point in at_quarter if point.expected_wrong is not None]
        ratio = sum(p.expected_wrong for p in estimated) / sum(p.wrong for p in estimated)
        what = f"The four sets, {team}: expected ÷ real wrong decisions then"
        yield Row(what, ratio, "×", target="" if raters else "0.75 to 1.25")
    if plot := os.environ.get("FINISH_PLOT"):
        (path := bench.work / "curves.json").write_text(json.dumps(plotted))
        process(bench.peers, Path(__file__).with_name("plot_suggestions.py"), path, plot)


def read(data: Path, source: Source, raters: int | None) -> tuple[list[Case], Drawn]:
    """Return the images that have a reference, each with so many raters at random, or with all."""
    folder, drawn, truth, rng = data / source.folder, {}, {}, random.Random(raters)
    for name in source.raters:
        drawn |= crowds.read_table(folder / f"{name}.csv.gz")
    for name in source.reference:
        truth |= crowds.read_truth(folder / f"{name}.csv.gz")
    cases = []
    for key in sorted(truth.keys() & drawn.keys()):
        names = sorted(drawn[key])
        names = rng.sample(names, min(raters, len(names))) if raters else names
        team = [Annotation(str(n), tuple(drawn[key][name]), name) for n, name in enumerate(names)]
        cases.append(Case(key=key, annotations=team))
    return cases, {case.key: truth[case.key] for case in cases}


def start(folder: Path) -> Project:
    folder.mkdir()
    (folder / "council.toml").write_text('agreement = "objects"\nspot_checks = 0\n')
    return Project(folder)


def curve(folder: Path, cases: Sequence[Case], truth: Drawn) -> list[Point]:
    """Answer every question, and finish at each of `SHARES` on the way."""
    with start(folder) as project:
        project.import_cases(cases)
        right, points, answered = right_answers(project, truth), [], 0
        for share in SHARES:
            while answered < round(share * len(right)):
                (question,) = project.next_questions("Reference")
                project.answer(question, right[question["key"], question["id"]], "Reference")
                answered += 1
            expected = project.finish()["expected_wrong"]
            derive, gold, wrong = Deriver(project), {}, 0
            for key in truth:
                objects = derive(key).verdict.objects
                gold[key] = [box for one in objects for box in one.kept]  # A tie counts as dropped.
                wrong += sum(
                    one.decided != ((), *one.options)[right[key, one.id]]
                    for one in objects
                    if one.settled_by == "suggestion"
                )
            points.append(Point(answered, f1(truth, gold), expected, wrong))
    return points


def right_answers(project: Project, truth: Drawn) -> dict[tuple[str, str], int]:
    """Return the option of each question that fits the reference best."""
    derive, right = Deriver(project), {}
    for key, expert in truth.items():
        verdict = derive(key).verdict
        gold = [box for one in verdict.objects for box in one.kept]
        for one in verdict.questions:
            options = [[one.candidates[n] for n in option] for option in ((), *one.options)]
            fits = [2 * hits(expert, gold + boxes) - len(boxes) for boxes in options]
            right[key, one.id] = fits.index(max(fits))
            gold += options[right[key, one.id]]
    return right


def hits(truth: Sequence[Box], boxes: Sequence[Box]) -> int:
    """Count the most pairs that can be made, one to one, under one label and at IoU 0.5."""
    fits = np.array(
        [[t.label == b.label and geometry.iou(t.xyxy, b.xyxy) >= 0.5 for b in boxes] for t in truth]
    )
    return int(fits[linear_sum_assignment(fits, maximize=True)].sum()) if fits.size else 0


def f1(truth: Drawn, gold: Drawn) -> float:
    boxes = sum(len(truth[key]) + len(gold[key]) for key in truth)
    return 2 * sum(hits(truth[key], gold[key]) for key in truth) / boxes


def datumaro(bench: Bench, cases: Sequence[Case], truth: Drawn) -> float:
    """Return the F1 of Datumaro's merge, at the quorum and the IoU that suit the set best."""
    labels = sorted({box.label for case in cases for one in case.annotations for box in one.boxes})
    task = {
        case.key: [
            [(*b.xyxy, labels.index(b.label)) for b in one.boxes] for one in case.annotations
        ]
        for case in cases
    }
    (path := bench.work / "tasks.json").write_text(json.dumps([task]))
    done = process(bench.peers, Path(__file__).with_name("peer_merging.py"), path, "Datumaro")
    return max(
        f1(
            truth,
            {key: [Box(labels[b[4]], tuple(b[:4])) for b in own] for key, own in merged.items()},
        )
        for (merged,) in json.loads(done.stdout)["Datumaro"].values()
    )


def kitti(folder: Path, data: Path) -> Iterator[Row]:
    """An error is a validated box with no label at IoU 0.5, or a label with no validated box at 0.1."""
    valid, drawn = (crowds.read_truth(data / f"{name}.csv.gz") for name in ("validated", "labels"))
    detections: dict[str, list] = {key: [] for key in drawn}
    with gzip.open(data / "detections.csv.gz", "rt") as file:
        for row in csv.DictReader(file):
            xyxy = [float(row[name]) for name in ("x_min", "y_min", "x_max", "y_max")]
            box = {"label": row["label"], "xyxy": xyxy, "score": float(row["score"])}
            detections[row["image_id"]].append(box)

    def lacking() -> dict[str, list]:
        return {
            key: [v.xyxy for v in valid.get(key, ()) if best_fit(v.xyxy, own) < 0.5]
            for key, own in drawn.items()
        }

    missed, by_score = lacking(), []
    offered = [(-d["score"], key, d["xyxy"]) for key, own in detections.items() for d in own]
    for _, key, xyxy in sorted(offered):
        if best_fit(xyxy, drawn[key]) < 0.5:
            by_score.append(strike(missed[key], xyxy))
    missed, errors = lacking(), []
    with start(folder) as project:
        project.import_paths(data / "labels.csv.gz")
        project.challenge(detections, model="Cascade R-CNN", limit=LOOKS[-1])
        while questions := project.next_questions("Crowd"):
            (question,) = questions
            key, boxes = question["key"], [option[0] for option in question["options"]]
            if boxes[-1]["machine"] and strike(missed[key], boxes[-1]["xyxy"]):
                option, is_error = len(boxes), True
            elif boxes[0]["machine"]:
                option, is_error = 0, False
            else:
                is_error = best_fit(boxes[0]["xyxy"], valid.get(key, ())) < 0.1
                option = 0 if is_error else 1
            project.answer(question, option, "Crowd")
            errors.append(is_error)
        images = project.status()["gold"]["images"]
    yield Row("KITTI: questions that `--limit 1000` asks", len(errors), "looks", target="1,000")
    yield Row("KITTI: gold images", images, "images", target=f"{len(drawn):,}")
    for looks, target in zip(LOOKS, ("≥ 44", "", "≥ 200"), strict=True):
        ours, theirs = sum(errors[:looks]), sum(by_score[:looks])
        yield Row(
            f"KITTI: real errors in {looks:,} looks", ours, "errors", "By score", theirs, target
        )


def best_fit(xyxy: geometry.XYXY, boxes: Sequence[Box]) -> float:
    return max((geometry.iou(xyxy, box.xyxy) for box in boxes), default=0.0)


def strike(missed: list[geometry.XYXY], xyxy: geometry.XYXY) -> bool:
    """Take the missed object that this box shows off the list, and say whether there was one."""
    best = max(missed, key=lambda other: geometry.iou(other, xyxy), default=None)
    if best is None or geometry.iou(best, xyxy) < 0.5:
        return False
    missed.remove(best)
    return True
