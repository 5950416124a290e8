"""Import, replay and export, beside Datumaro's merge and box fusion."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks import generate
from benchmarks.harness import Bench, Row, council, process
from benchmarks.simulated_judges import Judge
from council import Case, CastBallot
from council_app import Project
from council_app.settling import Deriver
from gold import clock
from gold.store import ballots
from judges import cassettes

PEER = Path(__file__).with_name("peer_main.py")


def record(source: Path, folder: Path) -> Path:
    """A cassette in which simulated judges vote on every disputed image of a file of cases."""
    rng = random.Random(0)
    with Project.init(folder) as project, cassettes.Recorder(folder / "simulated") as recorder:
        project.import_paths(source)
        project.status()
        derive = Deriver(project)
        outcomes = map(derive, ballots.find_missing(project.store, derive.seats).keys)
        recorder.append(
            CastBallot(
                format=1,
                run_id=recorder.run_id,
                at=clock.now(),
                key=outcome.evidence.case.key,
                seat=seat,
                shown=outcome.shown,
                text=json.dumps(_judge(outcome.evidence.case).vote(outcome.verdict.docket, rng)),
                cast_by="simulated",
            )
            for outcome in outcomes
            for seat in derive.seats
        )
    return recorder.path


def _judge(case: Case) -> Judge:
    return Judge(case.raters[0].boxes, wrong=0.1, unsure=0.05)


def _coco_folders(source: Path, folder: Path) -> Path:
    """Each rater's boxes, as Datumaro reads them."""
    cases = [json.loads(line) for line in source.read_text().splitlines()]
    labels = [f"label{n}" for n in range(generate.Shape().labels)]
    for rater in range(len(cases[0]["annotations"])):
        drawn = [(n, b) for n, c in enumerate(cases, 1) for b in c["annotations"][rater]["boxes"]]
        coco = {
            "categories": [{"id": n, "name": name} for n, name in enumerate(labels, 1)],
            "images": [
                {"id": n, "file_name": c["image"], "width": c["width"], "height": c["height"]}
                for n, c in enumerate(cases, 1)
            ],
            "annotations": [
                {
                    "id": n,
                    "image_id": image,
                    "category_id": labels.index(box["label"]) + 1,
                    "bbox": [x1, y1, x2 - x1, y2 - y1],
                    "segmentation": [],
                    "iscrowd": 0,
                }
                for n, (image, box) in enumerate(drawn, 1)
                for x1, y1, x2, y2 in [box["xyxy"]]
            ],
        }
        for part in ("annotations", "images/all"):
            (folder / str(rater) / part).mkdir(parents=True)
        (folder / str(rater) / "annotations" / "instances_all.json").write_text(json.dumps(coco))
    return folder


def run(bench: Bench) -> Iterator[Row]:
    help_seconds = min(council("--help").seconds for _ in range(5))
    yield Row("`council --help`", help_seconds, "s", target="≤ 0.3 s")

    source = generate.write(bench.work / "source", generate.Shape())
    cassette, out = record(source, bench.work / "scratch"), bench.work / "out.jsonl"
    commands = ("import", source), ("run", "--replay", cassette), ("export", "-o", out)
    files = _coco_folders(source, bench.work / "coco")
    tries = [
        (
            sum(
                council(*command, "-C", bench.work / f"project-{n}").seconds for command in commands
            ),
            process(bench.peers, PEER, "datumaro_files", files, bench.work / f"merged-{n}").seconds,
            process(bench.peers, PEER, "fusion", source, bench.work / "fused.jsonl").seconds,
        )
        for n in range(2)
    ]
    ours, datumaro, fusion = map(min, zip(*tries, strict=True))
    what = "Import, replay and export 12,000 images (three processes)"
    yield Row(what, ours, "s", "Datumaro: read COCO, merge, write COCO", datumaro, "≥ 4")
    yield Row(what, ours, "s", "weighted box fusion, which keeps no evidence", fusion)
