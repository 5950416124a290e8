"""The sample project, taken from import to report."""

import shutil
from collections.abc import Callable
from pathlib import Path

from typing_extensions import TypedDict

from council.errors import CouncilError
from council_app.project import Project
from metrics.census import Census

SAMPLE = Path(__file__).parent / "sample"


class Demo(TypedDict):
    gold_id: str
    report: str
    status: Census


def make_demo(folder: Path, tell: Callable[[str], object] = lambda step: None) -> Demo:
    """Make it in a new folder, or go over an earlier demo again, keeping what was done there."""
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
        tell("  council release")
        gold_id = project.release()["gold_id"]
        for model in ("detector-a", "detector-b"):
            tell(f"  council predictions add source/{model}.jsonl --model {model}")
            project.add_predictions(source / f"{model}.jsonl", model=model)
        tell("  council report")
        project.report(page)
        return Demo(gold_id=gold_id, report=str(page), status=project.status())


def _is_a_demo(source: Path) -> bool:
    theirs = source / "annotations.jsonl"
    return theirs.is_file() and theirs.read_bytes() == (SAMPLE / theirs.name).read_bytes()
