"""The rules alone, beside weighted box fusion and, for polygons, Datumaro's merge.

Each side is timed in processes of its own, on the merging alone, and gets the best of three.
"""

import json
import random
import sys
import time
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from statistics import median

from benchmarks import crowds, generate
from benchmarks.harness import Bench, Row, best_of, process
from benchmarks.simulated_judges import Judge
from council import Box, Case, Policy, resolve
from council_app import Project

PEER = Path(__file__).with_name("peer_main.py")
OBJECTS = Policy(agreement="objects")


def ours(source: Path, tries: int = 3, agreement: str = "objects") -> float:
    command = sys.executable, "-m", "benchmarks.bench_engine", source, agreement
    return min(float(process(*command).stdout) for _ in range(tries))


def theirs(bench: Bench, tool: str, source: Path) -> float:
    command = bench.peers, PEER, tool, source, bench.work / "merged.jsonl"
    return min(float(process(*command).stdout) for _ in range(3))


def crowded(raters: int, objects: int, side: int) -> Case:
    """Objects of 30 to 100 pixels on a square picture. Each rater misses one in twenty."""
    rng = random.Random(0)
    corners = [(rng.uniform(0, side), rng.uniform(0, side)) for _ in range(objects)]
    truth = [(x, y, x + rng.uniform(30, 100), y + rng.uniform(30, 100)) for x, y in corners]
    team = [
        [
            Box("a", tuple(v + rng.uniform(-3, 3) for v in xyxy))
            for xyxy in truth
            if rng.random() < 0.95
        ]
        for _ in range(raters)
    ]
    return crowds.as_case("crowded", team)


def polygons(bench: Bench, lvis: Path, images: int) -> Path:
    """The LVIS images over and over, each copy a little further right, so that none is cached."""
    teams = [list(drawn.values()) for drawn in crowds.read_lvis(lvis).values()]
    with (path := bench.work / f"polygons-{images}.jsonl").open("w") as file:
        for n in range(images):
            by, team = divmod(n, len(teams))
            moved = [
                [Box(b.label, polygon=(tuple((x + by, y) for x, y in b.polygon[0]),)) for b in own]
                for own in teams[team]
            ]
            print(crowds.as_case(str(n), moved).model_dump_json(exclude_defaults=True), file=file)
    return path


def one_answer(folder: Path) -> float:
    """Return the median seconds that `Project.answer` takes on an image with 1,000 questions."""
    cells = product(range(0, 800, 20), range(0, 500, 20))
    case = crowds.as_case("dense", [[Box("a", (x, y, x + 15, y + 15)) for x, y in cells], []])
    with Project.init(folder) as project:
        project.import_cases([case])
        times = []
        for question in list(islice(project.questions(), 25)):
            start = time.perf_counter()
            project.answer(question, 1, "Ada")
            times.append(time.perf_counter() - start)
    return median(times)


def run(bench: Bench) -> Iterator[Row]:
    for raters in (2, 9):
        source = generate.write(bench.work, generate.Shape(raters=raters), pictures=False)
        peer = "box fusion", theirs(bench, "fusion", source), "≥ 2"
        what = f"`resolve` on 12,000 images with {raters} raters"
        yield Row(f"{what}, object by object", ours(source), "s", *peer)
        yield Row(f"{what}, published routes and ballots", ours(source, 3, "images"), "s", *peer)
    case = crowded(500, 1, 100)
    seconds = best_of(5, lambda: resolve(case, policy=OBJECTS))
    yield Row(
        "One object that 500 raters were asked to draw", 1000 * seconds, "ms", target="≤ 24 ms"
    )
    what = "One answer on an image with 1,000 questions"
    yield Row(what, 1000 * one_answer(bench.work / "answers"), "ms", target="≤ 13 ms")
    for raters, objects, side in ((100, 50, 1000), (2, 5000, 4000)):
        case = crowded(raters, objects, side)
        seconds = best_of(3, lambda case=case: resolve(case, policy=OBJECTS))
        yield Row(f"One image, {raters} raters of {objects:,} boxes", seconds, "s", target="< 1 s")
    if bench.data:
        lvis = bench.data / "lvis-2-annotators" / "polygons.json.gz"
        source = polygons(bench, lvis, 151)
        peer = theirs(bench, "datumaro", source)
        yield Row("LVIS polygons, 151 images", ours(source), "s", "Datumaro's merge", peer, "≥ 2")
        for images in (1200, 12_000) if bench.large else (1200,):
            yield Row(f"The same, {images:,} images", ours(polygons(bench, lvis, images), 1), "s")


def _time_resolve(source: Path, agreement: str) -> float:
    """The published routes also read and count three ballots on each disputed image."""
    import council.regions  # noqa: F401 - the peers' libraries are loaded before their clocks too

    cases = [Case.model_validate_json(line) for line in source.read_bytes().splitlines()]
    policy, rng, ballots = Policy(agreement=agreement), random.Random(0), {}
    for case in cases if agreement == "images" else ():
        if docket := resolve(case).docket:
            judge = Judge(case.raters[0].boxes, wrong=0.1, unsure=0.05)
            ballots[case.key] = [json.dumps(judge.vote(docket, rng)) for _ in range(3)]
    start = time.perf_counter()
    gold = [resolve(case, ballots.get(case.key), policy).boxes for case in cases]
    seconds = time.perf_counter() - start
    assert any(gold)
    return seconds


if __name__ == "__main__":
    print(_time_resolve(Path(sys.argv[1]), sys.argv[2]))
