"""`kill -9` at random points of each command that writes: `python -m tests.killing`.

Each trial copies the project as it was before a step, kills the step once or twice, checks that
nothing acknowledged is lost, and finishes it. The end must be that of a step that was never killed.
Victims are forked from a warm process, so that the kills land in the work and not in imports.
"""

import argparse
import json
import multiprocessing
import os
import shutil
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from random import Random

import httpx
from PIL import Image

from council_app import Project, releasing
from council_app.cli import main
from council_app.data.changes import list_changes
from council_app.data.labels import list_labels
from gold.store import ballots as stored_ballots
from gold.store import cases, questions
from tests import factories
from tests.provider import Provider

IMAGES, TOKEN = 60, "a-token"
REMOVED = [f"image-{n:07d}.jpg" for n in range(0, IMAGES, 6)]
WARM = ("aiohttp", "openai.resources", "council_app.running.paid_run", "council_app.service.server")

Taken = float | None
"""The seconds that a step took, or None if it was killed."""


@dataclass
class Outcome:
    kills: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def _command(*arguments: object) -> None:
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os.environ["COUNCIL_TOKEN"] = TOKEN
    sys.exit(main([str(argument) for argument in arguments]))


@contextmanager
def started(*arguments: object) -> Iterator[multiprocessing.Process]:
    process = multiprocessing.get_context("fork").Process(target=_command, args=arguments)
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def kill_after(seconds: float | None, *arguments: object) -> Taken:
    start = time.perf_counter()
    with started(*arguments) as process:
        process.join(seconds or 120)
    expect(
        process.exitcode == 0 or (seconds and process.exitcode == -9), f"exit {process.exitcode}"
    )
    return None if process.exitcode else time.perf_counter() - start


def expect(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def state(folder: Path) -> dict[str, object]:
    """What a project holds, less the times and run IDs that differ from one life to the next."""
    with Project(folder) as project:
        db = project.store.db
        expect(
            db.execute("PRAGMA integrity_check").fetchone() == ("ok",), "the database is damaged"
        )
        gold = list(project.gold())  # This settles the images, and gives later ones their splits.
        return {
            "verdicts": db.execute("SELECT key, method_id, reasons FROM verdicts").fetchall(),
            "gold": [(record["key"], record["boxes"]) for record in gold],
            "splits": [(record["key"], record["split"]) for record in gold],
            "cases": list(cases.every(project.store, with_excluded=True)),
            "raters": (cases.raters(project.store), cases.excluded(project.store)),
            "suggestions": questions.all_accepted(project.store),
            "reference": project.status()["quality"]["reference"],
            "judges": [seat.model for seat in project.seats],
            "methods": project.status()["methods"],
            "ballots": sorted(db.execute("SELECT key, model FROM ballots")),
            "revisions": sorted(db.execute("SELECT key, revision FROM reviews")),
            "labels": [label["name"] for label in list_labels(project)["labels"]],
            "history": [change.summary for change in list_changes(project)],
            "cost": [seat.input_tokens for seat in stored_ballots.spending(project.store)],
            "releases": [(r["gold_id"], r["names"]) for r in releasing.list_releases(project)],
        }


def importing(folder: Path, seconds: float | None) -> Taken:
    before = len(state(folder)["verdicts"])
    taken = kill_after(seconds, "import", folder.parent / "later" / "cases.jsonl", "-C", folder)
    allowed = (IMAGES,) if taken else (before, IMAGES)
    expect(len(state(folder)["verdicts"]) in allowed, "part of an import was kept")
    return taken


def running(folder: Path, seconds: float | None) -> Taken:
    taken = kill_after(seconds, "run", "--no-check", "--concurrency", 3, "-C", folder)
    written = sum(path.read_bytes().count(b"\n") for path in folder.glob("cassettes/*.jsonl"))
    ballots = state(folder)["ballots"]
    expect(len(ballots) >= written, "a recorded ballot was lost")
    expect(len(ballots) == len(set(ballots)), "a ballot was bought twice")
    return taken


def reviewing(folder: Path, seconds: float | None) -> Taken:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    saved, taken = set(), None
    client = httpx.Client(
        base_url=f"http://127.0.0.1:{port}/api",
        headers={"Authorization": f"Bearer {TOKEN}"},
        params={"reviewer": "Ada"},
        timeout=60,
        verify=False,  # Plain HTTP: loading certificates would take longer than the work.
        trust_env=False,
    )
    with started("serve", "--port", port, "-C", folder) as server, client:
        while not _answers(client):
            expect(server.is_alive(), "the service did not start")
        start = time.perf_counter()
        (killer := threading.Timer(seconds or 120, server.kill)).start()
        try:
            with suppress(httpx.TransportError):
                while tasks := client.post("/queue/next").raise_for_status().json():
                    key, version = tasks[0]["key"], tasks[0]["version"]
                    edit = {"version": version, "basis": "annotator", "rater": 2}
                    client.post(
                        "/review/complete", params={"key": key}, json=edit
                    ).raise_for_status()
                    saved.add(key)
                taken = time.perf_counter() - start
        finally:
            killer.cancel()
            killer.join()
    reviewed = {key for key, method, _ in state(folder)["verdicts"] if method == "GT-005"}
    expect(saved <= reviewed, "an acknowledged review was lost")
    return taken


def _answers(client: httpx.Client) -> bool:
    with suppress(httpx.ConnectError):
        return client.get("/queue/progress").is_success
    time.sleep(0.01)
    return False


def sealing(folder: Path, seconds: float | None, options: Sequence[str] = ()) -> Taken:
    taken = kill_after(seconds, "release", *options, "-C", folder)
    for release in folder.glob("releases/[!.]*"):
        expect(releasing.verify(release)["ok"], "part of a release was published")
    return taken


def splitting_later(folder: Path, seconds: float | None) -> Taken:
    """An export first gives the images that came after `split` their splits."""
    taken = kill_after(seconds, "export", "-o", folder / "gold.jsonl", "-C", folder)
    wanted = state(folder)["splits"]
    if (folder / "gold.jsonl").exists():
        written = map(json.loads, (folder / "gold.jsonl").read_text().splitlines())
        expect([(r["key"], r["split"]) for r in written] == wanted, "the export has other splits")
    return taken


def comparing(folder: Path, seconds: float | None) -> Taken:
    return changing("compare", str(folder / "gold.jsonl"), "--record", of="reference")(
        folder, seconds
    )


def changing(*arguments: str, of: str = "history") -> Callable[[Path, float | None], Taken]:
    """A command that must leave the project as it was, or else with that part `of` its state new."""

    def step(folder: Path, seconds: float | None) -> Taken:
        before = state(folder)
        if before[of] != state(folder.parent / "before")[of]:
            return 0.001  # It was killed after its commit.
        taken = kill_after(seconds, *arguments, "-C", folder)
        after = state(folder)
        expect(after == before or after[of] != before[of], "part of it was kept")
        expect(after["cost"] == before["cost"], "the cost changed")
        if arguments[0] == "remove" and after != before:
            files = [*folder.glob("council.db*"), *folder.glob("cassettes/*")]
            names = [name.encode() for name in REMOVED]
            expect(not any(n in f.read_bytes() for f in files for n in names), "a name was left")
        return taken

    return step


STEPS: dict[str, Callable[[Path, float | None], Taken]] = {
    "import": importing,
    "run": running,
    "review": reviewing,
    "release": sealing,
    "rename": changing("labels", "rename", "label1", "label2"),
    "remove": changing("remove", *REMOVED, "--yes"),
    "exclude": changing("raters", "exclude", "person2@example.com"),
    "rename rater": changing("raters", "rename", "person2@example.com", "Bo"),
    "merge raters": changing("raters", "rename", "Bo", "person1@example.com"),
    "part raters": changing("raters", "rename", "person1@example.com", "Bo"),
    "later splits": splitting_later,
    "finish": changing("finish", of="suggestions"),
    "named release": partial(sealing, options=["--name", "v1"]),
    "compare": comparing,
    "undo finish": changing("finish", "--undo", of="suggestions"),
    "remove judge": changing("judges", "remove", "m2", of="judges"),
}


def _prepare(name: str, folder: Path) -> None:
    """Give the project what a step needs, where the steps before it have not."""
    with Project(folder) as project:
        if name == "merge raters":
            project.include_rater("Bo")
        elif name == "later splits":
            project.split(train=0.4, val=0.3, test=0.3)
            project.import_paths(_write_cases(folder.parent / "last", range(IMAGES, 2 * IMAGES)))
        elif name == "finish":
            text = project.settings_path.read_text().replace('"images"', '"objects"')
            project.settings_path.write_text(text)


def _write_cases(folder: Path, numbers: range) -> Path:
    """Two raters, who agree on every other image."""
    folder.mkdir()
    with (folder / "cases.jsonl").open("w") as file:
        for n in numbers:
            name, first = f"image-{n:07d}.jpg", [(f"label{n % 3}", factories.HERE)]
            second = first + [("label1", factories.AWAY)] * (1 - n % 2)
            noise = Image.frombytes("L", (8, 8), Random(n).randbytes(64))  # Alike to no other.
            noise.resize((500, 500)).convert("RGB").save(folder / name)
            case = factories.case(first, second, key=name, image=name)
            print(case.model_dump_json(exclude_defaults=True), file=file)
    return folder / "cases.jsonl"


@contextmanager
def _first_project(work: Path) -> Iterator[Path]:
    """With a sixth of the images, and three seats on a loopback server. They are never sure."""
    first = _write_cases(work / "first", range(IMAGES // 6))
    _write_cases(work / "later", range(IMAGES // 6, IMAGES))
    with closing(Provider()) as server:
        for n in range(3):
            server.behave[f"m{n}"] = lambda call: call.answer(call.ballot("uncertain"))
        (folder := work / "start").mkdir()
        seats = [f'[[judges]]\nmodel = "m{n}"\nbase_url = "{server.url}"\n' for n in range(3)]
        (folder / "council.toml").write_text('agreement = "images"\n' + "".join(seats))
        with Project(folder) as project:
            project.import_paths(first)
        yield folder


def kill_often(work: Path, kills: int, seed: int = 1) -> Outcome:
    """`kills` for each step. One that came after the step had ended is not counted."""
    for module in WARM:
        import_module(module)
    rng, outcome = Random(seed), Outcome()
    with _first_project(work) as before:
        for name, step in STEPS.items():
            _prepare(name, before)
            shutil.rmtree(work / "before", ignore_errors=True)
            shutil.copytree(before, work / "before")
            undisturbed = shutil.copytree(before, work / name)
            usual, wanted = step(undisturbed, None), state(undisturbed)
            unchanged = name != "later splits" and wanted == state(work / "before")
            expect(not unchanged, f"{name} changed nothing, so its kills would show nothing")
            while outcome.kills[name] < kills and len(outcome.faults) < kills:
                folder = shutil.copytree(before, work / "trial")
                try:
                    for _ in range(rng.choice((1, 2))):
                        if step(folder, rng.uniform(0.001, usual)):
                            break
                        outcome.kills[name] += 1
                    step(folder, None)
                    found = state(folder)
                    odd = [what for what in wanted if found[what] != wanted[what]]
                    expect(not odd, f"it ended with other {' and '.join(odd)}")
                    expect(not list(folder.rglob(".partial-*")), "half-written files were left")
                except Exception as fault:
                    outcome.faults.append(f"{name}: {type(fault).__name__}: {fault}")
                shutil.rmtree(folder)
            before = undisturbed
    return outcome


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=75, help="for each step")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        result = kill_often(Path(scratch), options.kills, options.seed)
    print(json.dumps(vars(result), indent=2))
    sys.exit(bool(result.faults))
