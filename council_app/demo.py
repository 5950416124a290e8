"""The demo takes a sample project from import to report."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from typing_extensions import TypedDict

from council import pairing
from council.cases import Box
from council.errors import CouncilError
from council.quality import SCRIPTED
from council_app.project import Project
from council_app.reviewing import Question
from council_app.settling import spot_checks
from council_app.wording import some
from gold.store import answers
from metrics.census import Census

SAMPLE = Path(__file__).parent / "sample"


class Demo(TypedDict):
    gold_id: str
    report: str
    status: Census


def make_demo(folder: Path, tell: Callable[[str], object] = lambda step: None) -> Demo:
    """Make the demo in a new folder, or go over an earlier one again, keeping what was done there."""
    source, page = folder / "source", folder / "report.html"
    if folder.exists() and any(folder.iterdir()) and not _is_a_demo(source):
        raise CouncilError(f"{folder} holds other files. Name a new folder: `council demo DIR`")
    for original in filter(Path.is_file, SAMPLE.rglob("*")):
        name = original.relative_to(SAMPLE)
        # The user may have edited a file of an earlier demo, so none is written over.
        if not (copy := (folder if name == Path("council.toml") else source) / name).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)
    with Project(folder) as project:
        tell("  council import source/annotations.jsonl")
        project.import_paths(source / "annotations.jsonl")
        tell("  council run --replay source/cassette.jsonl")
        project.run(replay=source / "cassette.jsonl")
        if not answers.count(project.store):
            finished = project.finish()
            accepted, left = some(finished["accepted"], "suggestion"), finished["left_open"]
            tell(f"  council finish  # accepts {accepted}, and leaves {some(left, 'tie')} open")
            checked = some(_answer_spot_checks(project, source / "truth.jsonl"), "spot check")
            tell(f"  # A script, and no person, answers {checked} from source/truth.jsonl.")
        tell("  council release")
        gold_id = project.release()["gold_id"]
        for model in ("detector-a", "detector-b"):
            tell(f"  council predictions add source/{model}.jsonl --model {model}")
            project.add_predictions(source / f"{model}.jsonl", model=model)
        tell("  council report")
        project.report(page)
        return Demo(gold_id=gold_id, report=str(page), status=project.status())


def _answer_spot_checks(project: Project, truth: Path) -> int:
    """Answer each waiting check by what was really drawn in the scene, and return their number."""
    scenes = map(json.loads, truth.read_text(encoding="utf-8").splitlines())
    real = {s["key"]: [Box(b["label"], tuple(b["xyxy"])) for b in s["boxes"]] for s in scenes}
    checks = {(check.key, check.id) for check in spot_checks.waiting(project)}
    for question in list(project.questions()):
        if (question["key"], question["id"]) in checks:
            option = _truest_option(question, real[question["key"]], project)
            project.answer(question, option, SCRIPTED)
    return len(checks)


def _truest_option(question: Question, real: list[Box], project: Project) -> int:
    """Return the option whose boxes best fit real objects, or 0 if none of them does."""
    fits = [0.0]
    for option in question["options"]:
        boxes = [Box(shown["label"], shown["xyxy"]) for shown in option]
        pairs = pairing.pair_up(boxes, real, project.policy.alike)
        overlaps = sum(pairing.fit(boxes[ours], real[theirs]) for ours, theirs in pairs.items())
        fits.append(overlaps - (len(boxes) - len(pairs)))
    return fits.index(max(fits))


def _is_a_demo(source: Path) -> bool:
    theirs = source / "annotations.jsonl"
    return theirs.is_file() and theirs.read_bytes() == (SAMPLE / theirs.name).read_bytes()
