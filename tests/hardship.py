"""Checks that need a user namespace, where a small disk can be mounted and root has no powers.

test_breaking.py starts each as `python -m tests.hardship NAME PROJECT`.
"""

import io
import os
import re
import shutil
import subprocess
import sys
from contextlib import (
    ExitStack,
    closing,
    contextmanager,
    redirect_stderr,
    redirect_stdout,
    suppress,
)
from pathlib import Path

from fastapi.testclient import TestClient

from council_app import Project
from council_app.cli import main
from council_app.service import create_app
from council_app.settling import refresh
from tests.provider import Provider

FULL = re.compile("disk is full|No space left")
COMMANDS = (
    "import source/annotations.jsonl",
    "run --replay source/cassette.jsonl",
    "finish",
    "release",
    "export -o gold.jsonl",
    "predictions add source/detector-a.jsonl --model a",
    "audit gold",
)


def council(command):
    with redirect_stdout(io.StringIO()), redirect_stderr(said := io.StringIO()):
        return main(command.split()), said.getvalue()


def succeeds(command):
    code, said = council(command)
    assert code == 0, said


def mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


def start_on_a_small_disk(demo):
    (disk := demo.parent / "disk").mkdir()
    mount("-t", "tmpfs", "-o", "size=16m", "none", disk)
    shutil.copytree(demo / "source", disk / "source")
    shutil.copy(demo / "council.toml", disk)
    os.chdir(disk)
    Project().close()


@contextmanager
def room_for(size):
    filler = Path("filler")
    with suppress(OSError):  # A run may be writing too.
        filler.write_bytes(bytes(shutil.disk_usage(".").free - size))
    yield
    filler.unlink()


def full_disk(demo):
    """Each command is tried with more and more room, so that it fails at one write after another."""
    start_on_a_small_disk(demo)
    for command in COMMANDS:
        for size in (0, *(int(32_000 * 1.3**n) for n in range(20))):
            with room_for(size):
                code, said = council(command)
            if code == 0:
                break
            assert code == 2 and FULL.search(said), (command, size, said)
            assert not list(Path().rglob(".partial-*")), (command, size)
        assert code == 0 and size, command
    with Project() as cramped, Project(demo) as roomy:
        assert cramped.status()["gold"] == roomy.status()["gold"]
        assert len(cramped.audit_results()) == 1
    succeeds("verify")


def full_disk_in_a_paid_run(demo):
    start_on_a_small_disk(demo)
    with closing(Provider()) as provider:
        seats = [f'[[judges]]\nmodel = "m{n}"\nbase_url = "{provider.url}"\n' for n in range(3)]
        Path("council.toml").write_text("".join(seats))
        succeeds(COMMANDS[0])
        with Project() as project, ExitStack() as stack:
            needed = 3 * project.status()["awaiting_ballots"]
            provider.behave["m0"] = lambda call: (
                stack.enter_context(room_for(0)) if call.number == 2 else None
            )
            code, said = council("run --no-check --concurrency 1")
        assert code and FULL.search(said), said
        assert len(provider.calls) < needed / 2, "it went on buying what it could not keep"
        succeeds("run --no-check")
        assert len(provider.calls) <= needed + 6, "more than the answers in flight were lost"


def full_disk_in_a_review(demo):
    start_on_a_small_disk(demo)
    succeeds(COMMANDS[0])
    succeeds(COMMANDS[1])
    app, headers = create_app(project := Project(), "t"), {"Authorization": "Bearer t"}
    refresh(project)
    with TestClient(app, "http://127.0.0.1", headers=headers) as api:
        task = api.post("/api/queue/next?reviewer=Ada").json()[0]
        url = f"/api/review/complete?reviewer=Ada&key={task['key']}"
        edit = {"version": task["version"], "basis": "blank", "boxes": []}
        with room_for(0):
            refused = api.post(url, json=edit)
        assert refused.is_server_error and FULL.search(refused.text), refused.text
        assert api.post(url, json=edit).json()["revision"] == 1


def read_only_disk(demo):
    mount("--bind", "-o", "ro", demo, demo)
    nothing_can_be_written(demo)


def read_only_folder(demo):
    subprocess.run(["chmod", "-R", "a-w", demo], check=True)
    try:
        nothing_can_be_written(demo)
    finally:
        subprocess.run(["chmod", "-R", "u+w", demo], check=True)


def nothing_can_be_written(demo):
    os.chdir(demo)
    for command in COMMANDS:
        code, said = council(command)
        assert code == 2 and "read-only" in said.lower(), (command, said)
    (release,) = Path("releases").iterdir()
    succeeds(f"verify {release}")


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
