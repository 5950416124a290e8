"""Renaming, excluding and removing, beside settling the whole project. No peer has these commands.

A command's figure is CPU time, and includes the `status` after it, which settles what it touched. A
wait is the longest, on the wall clock, that another writer had to wait for the database meanwhile.
One rater labelled a hundredth of the images, and each label is on about a fifth.
"""

import sqlite3
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import generate
from benchmarks.harness import Bench, Row, council
from council_app import Project
from gold.importer import result


def run(bench: Bench) -> Iterator[Row]:
    for images in (12_000, 120_000)[: 1 + bench.large]:
        work, size = bench.work / str(images), f"{images:,} images"
        source = generate.write(work / "source", generate.Shape(images), pictures=False)
        few = generate.Shape(images // 100, raters=1, seed=2)
        extra = generate.write(work / "extra", few, pictures=False)
        project = work / "project"
        yield Row(f"Import holds the write lock, {size}", _lock_seconds(project, source), "s")
        council("import", extra, "--annotator", "spammer", "-C", project)
        yield Row(f"Settle all, {size}", council("status", "-C", project).cpu_seconds, "s")
        for what, command in {
            "Rename a label": ("labels", "rename", "label1", "renamed"),
            "Merge two labels": ("labels", "rename", "label2", "label3"),
            "Split": ("split",),
            "Rename a rater": ("raters", "rename", "annotator1", "Ada"),
            "Exclude a rater": ("raters", "exclude", "spammer"),
            "Remove an image": ("remove", "image-0000007.jpg", "--yes"),
        }.items():
            with ThreadPoolExecutor() as pool:
                running = pool.submit(council, *command, "-C", project)
                waited = _longest_wait(project, running)
            steps = running.result(), council("status", "-C", project)
            yield Row(f"{what}, {size}", sum(step.cpu_seconds for step in steps), "s")
            yield Row(f"{what}: a reviewer's longest wait, {size}", waited, "s")
        yield Row(f"Split with pictures, on the wall clock, {size}", _split(work, images), "s")


def _longest_wait(project: Path, running: Future[Any]) -> float:
    """Take the write lock again and again until the command ends, as saving reviewers do."""
    longest = 0.0
    with closing(sqlite3.connect(project / "council.db", 120, isolation_level=None)) as db:
        while not running.done():
            started = time.perf_counter()
            db.execute("BEGIN IMMEDIATE")
            longest = max(longest, time.perf_counter() - started)
            db.execute("COMMIT")
            time.sleep(0.05)
    return longest


def _split(work: Path, images: int) -> float:
    source = generate.write(work / "pictures", generate.Shape(images))
    council("import", source, "-C", work / "with pictures")
    council("status", "-C", work / "with pictures")
    return council("split", "-C", work / "with pictures").seconds


def _lock_seconds(folder: Path, source: Path) -> float:
    """From the start of an import's commit to its end, in wall time."""
    started, commit = [], result.commit

    def timed(*arguments: object) -> None:
        started.append(time.perf_counter())
        commit(*arguments)

    with Project.init(folder) as project, patch.object(result, "commit", timed):
        project.import_paths(source)
        return time.perf_counter() - started[0]
