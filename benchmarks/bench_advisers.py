"""The built-in advisers: wrong decisions after `finish` with and without them, and their speed.

It needs the `local` extra. The faults in both sets were planted, and the questions are answered by
a script that knows the truth. docs/advisers.md has the method.
"""

import json
import random
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean

from benchmarks import crowds, generate
from benchmarks.crowds import Drawn
from benchmarks.harness import Bench, Row, council, process
from council import Box, geometry
from council.cast import CastBallot
from council_app import Project
from council_app.reviewing.answers import Reply
from council_app.settling import Deriver
from gold import clock
from gold.store import redactions
from judges import cassettes
from judges.builtin import BUILTIN, missing_extra
from judges.builtin.ballot import write_ballot

FIRST, SECOND = BUILTIN
PAGE = 10
"""Questions are answered this many at a time, and ordered afresh in between."""
NOISE_SEEDS = 5
NOISE = "".join(
    f'[[judges]]\nmodel = "{name}"\nprovider = "noise"\nadvises = true\n' for name in "ab"
)


def seat(folder: Path, judges: str) -> None:
    (folder / "council.toml").write_text(f'agreement = "objects"\nspot_checks = 0\n{judges}')


def builtin(*plugins: str) -> str:
    return "".join(f'[[judges]]\nplugin = "{name}"\n' for name in plugins) or "judges = []\n"


def imported(folder: Path, images: Path, *files: Path) -> Path:
    """Make a project of the rows of these CSV files, which have the same columns."""
    folder.mkdir()
    header, *rows = files[0].read_text().splitlines()
    rows += [row for path in files[1:] for row in path.read_text().splitlines()[1:]]
    (folder / "boxes.csv").write_text("\n".join([header, *rows]) + "\n")
    seat(folder, builtin())
    council("import", folder / "boxes.csv", "--images", images, "-C", folder)
    return folder


def copy_with(folder: Path, judges: str) -> Path:
    """Copy a project, with its ballots and embeddings, and give the copy these judges."""
    shutil.rmtree(copy := folder.with_name("copy"), ignore_errors=True)
    seat(shutil.copytree(folder, copy), judges)
    return copy


def is_real(truth: list[Box], label: str, xyxy: geometry.XYXY) -> bool:
    return any(box.label == label and geometry.iou(box.xyxy, xyxy) >= 0.5 for box in truth)


def right_option(truth: list[Box], question: dict) -> int:
    """Return the option that keeps the most boxes, all of them real, or else 0 to drop it."""
    sizes = [
        len(option) * all(is_real(truth, box["label"], box["xyxy"]) for box in option)
        for option in question["options"]
    ]
    return sizes.index(max(sizes)) + 1 if any(sizes) else 0


def answer(project: Project, truth: Drawn, count: int) -> None:
    for done in range(0, count, PAGE):
        page = list(islice(project.questions(), min(PAGE, count - done)))
        replies = [
            Reply(
                key=q["key"],
                id=q["id"],
                version=q["version"],
                option=right_option(truth.get(q["key"], []), q),
            )
            for q in page
        ]
        project.answer_all(replies, "script")


def wrong_decisions(project: Project, truth: Drawn) -> int:
    """Finish, and count the questions that keep a false box, or none although one is real.

    A question that `finish` leaves open keeps none.
    """
    project.finish()
    derive, wrong = Deriver(project), 0
    for key in redactions.with_pictures(project.store):
        known = truth.get(key, [])
        for found in derive(key).verdict.questions:
            boxes = found.kept or found.candidates
            real = [is_real(known, box.label, box.xyxy) for box in boxes]
            wrong += not all(real) if found.kept else any(real)
    return wrong


def sheets(project: Project, truth: Drawn) -> dict[str, float]:
    """Return the share of the tiles of each kind of sheet on which its default is right."""
    tiles = Counter(
        (q["lean"], bool(right_option(truth.get(q["key"], []), q)) == (q["lean"] == "keep"))
        for q in project.questions()
        if q["lean"] and len(q["options"]) == 1
    )
    total = Counter(lean for lean, _ in tiles.elements())
    return {lean: round(tiles[lean, True] / total[lean], 3) for lean in sorted(total)}


def cast_noise(project: Project, seed: int) -> None:
    rng, derive = random.Random(seed), Deriver(project)
    with cassettes.Recorder(project.cassettes) as recorder:
        for key in redactions.with_pictures(project.store):
            if (outcome := derive(key)).shown and (docket := outcome.verdict.docket):
                recorder.append(
                    CastBallot(
                        format=1,
                        run_id=recorder.run_id,
                        at=clock.now(),
                        key=key,
                        seat=one,
                        shown=outcome.shown,
                        text=write_ballot(docket, {p: rng.gauss(0, 3) for p in docket.proposals}),
                        cast_by="scripted",
                    )
                    for one in project.seats
                )


def accuracy(title: str, folder: Path, truth: Drawn, share: float, target: str) -> Iterator[Row]:
    """Measure on a project in which both built-in seats have voted."""
    variants = {"none": (), FIRST: (FIRST,), SECOND: (SECOND,), "both": (FIRST, SECOND)}
    wrong = {}
    for name, plugins in variants.items():
        with Project(copy_with(folder, builtin(*plugins))) as project:
            questions = project.status()["questions"]
            sorted_right, answered = {}, 0
            for count in (0, 30, round(share * questions)):
                answer(project, truth, count - answered)
                sorted_right[answered := count] = sheets(project, truth)
            wrong[name] = wrong_decisions(project, truth)
            if name == "both":
                project.run()
                wrong["both, after a second run"] = wrong_decisions(project, truth)
        print(title, name, wrong[name], "wrong; sheets by answers", sorted_right, file=sys.stderr)
    what = f"{title}: wrong after {share:.0%} of {questions:,} questions are answered"
    for name in list(wrong)[1:]:
        goal = target if name == "both" else ""
        yield Row(f"{what}, with {name}", wrong[name], "wrong", "no advisers", wrong["none"], goal)


def with_noise(title: str, folder: Path, truth: Drawn) -> Row:
    def wrong_with(judges: str, seed: int | None = None) -> int:
        with Project(copy_with(folder, judges)) as project:
            if seed is not None:
                cast_noise(project, seed)
            answer(project, truth, 100)
            return wrong_decisions(project, truth)

    noisy = [wrong_with(NOISE, seed) for seed in range(NOISE_SEEDS)]
    print(title, "with noise", noisy, file=sys.stderr)
    what = f"{title}: wrong after 100 answers, with two seats of pure noise"
    return Row(what, fmean(noisy), "wrong", "no advisers", wrong_with(builtin()), "≤ 1.1 times")


def embeddings(folder: Path) -> int:
    with Project(folder) as project:
        return project.store.db.execute("SELECT count(*) FROM embeddings").fetchone()[0]


def speed(folder: Path, boxes: Path, images: Path) -> Iterator[Row]:
    seat(folder, builtin(FIRST))
    council("judges", "check", "-C", folder)  # Any download is no part of the time.
    first, crops = council("run", "-C", folder), embeddings(folder)
    yield Row(
        f"Blood cells: `run` with {FIRST}, {crops:,} crops", first.seconds, "s", target="60 s"
    )
    again = council("run", "--reask", "-C", folder)
    yield Row("Blood cells: the same ballots again, from stored embeddings", again.seconds, "s")
    yield Row(
        "Blood cells: crops embedded for that", embeddings(folder) - crops, "crops", target="0"
    )
    script = Path(__file__).with_name("peer_pipeline.py")
    timed = json.loads(process(sys.executable, script, boxes, images).stdout)
    for plugin, (ours, theirs) in timed.items():
        yield Row(f"A crop in {plugin}", ours, "ms", "transformers pipeline", theirs, "2 times")


def large(work: Path) -> Iterator[Row]:
    source = generate.write(work / "source", generate.Shape(images=13_400))
    (folder := work / "large").mkdir()
    seat(folder, builtin(FIRST, SECOND))
    council("import", source, "--images", source.parent, "-C", folder)
    done = council("run", "-C", folder)
    what = f"100,000 boxes: `run` with both seats, {embeddings(folder):,} crops"
    yield Row(what, done.seconds, "s")
    yield Row(what, done.peak_mb, "MB", target="3,072 MB")


def everyones_boxes(path: Path) -> Drawn:
    teams = crowds.read_table(path)
    return {key: [box for one in team.values() for box in one] for key, team in teams.items()}


def run(bench: Bench) -> Iterator[Row]:
    if problem := missing_extra():
        print(f"Left out: {problem}", file=sys.stderr)
        return
    if data := bench.data:
        cells, coco = data / "blood-cells-2-teams", data / "coco-100-planted"
        drawn = cells / "boxes.csv"
        blood = imported(bench.work / "blood", cells / "images", drawn, cells / "planted.csv")
        photos = imported(bench.work / "coco", coco / "images", coco / "raters.csv")
        yield from speed(blood, drawn, cells / "images")
        for title, folder, truth, share, target in (
            ("Blood cells", blood, everyones_boxes(drawn), 0.1, "a tenth"),
            ("COCO photos", photos, everyones_boxes(coco / "truth.csv"), 0.25, "a third"),
        ):
            seat(folder, builtin(FIRST, SECOND))
            council("run", "-C", folder)
            yield from accuracy(title, folder, truth, share, target)
            yield with_noise(title, folder, truth)
    if bench.large:
        yield from large(bench.work)
