"""Settling, `release` and `verify` with worker processes, beside the same work in one process."""

import shutil
from collections.abc import Iterator

from benchmarks import generate
from benchmarks.bench_main import record
from benchmarks.harness import Bench, Row, council


def run(bench: Bench) -> Iterator[Row]:
    images = 120_000 if bench.large else 36_000
    source = generate.write(bench.work / "source", generate.Shape(images, seed=96))
    cassette, project = record(source, bench.work / "scratch"), bench.work / "project"
    council("import", source, "-C", project)

    def compare(*command: object) -> Row:
        """Both runs start from the same project, in the same place, and the second is kept."""
        before = shutil.copytree(project, bench.work / "before")
        alone = council(*command, "-C", project, LOKY_MAX_CPU_COUNT="1")
        shutil.rmtree(project)
        before.rename(project)
        if command[0] != "run":  # Copied cassettes are indexed again, which is not the work timed.
            council("export", "-o", bench.work / "gold.jsonl", "-C", project)
        spread = council(*command, "-C", project)
        cpu = f"{spread.cpu_seconds:.1f} s of CPU", f"{alone.cpu_seconds:.1f} s of CPU"
        what = f"`{' '.join(map(str, command[:2]))}` on {images:,} images ({cpu[0]})"
        return Row(what, spread.seconds, "s", f"One process ({cpu[1]})", alone.seconds, "≥ 1.4")

    yield compare("run", "--offline")
    yield compare("run", "--replay", cassette)
    yield compare("release")
    yield compare("verify")
