"""Crashes, spoilt input and unkind disks. docs/failures.md says how to run the first two at length."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from gold.files import scratch

linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs fork, rlimits or namespaces")


def module(*arguments, under=()):
    command = [*under, sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@linux
def test_nothing_acknowledged_is_lost_to_kill_9():
    kills = json.loads(module("tests.killing", "--kills", 2))["kills"]
    assert {"import", "run", "review", "release", "rename rater", "finish"} <= kills.keys()
    assert min(kills.values()) >= 2


def test_what_a_killed_process_left_is_swept_and_what_is_in_use_is_not(tmp_path):
    def die_while_writing():
        lines = (
            "import os, pathlib, sys; from gold.files import scratch",
            "with scratch(pathlib.Path(sys.argv[1])) as path: path.write_text('dead'); os._exit(0)",
        )
        subprocess.run([sys.executable, "-c", "\n".join(lines), tmp_path], check=True)

    (tmp_path / ".partial-notes").write_text("the user's")
    with scratch(tmp_path) as mine:
        mine.write_text("in use")
        die_while_writing()
        die_while_writing()
        texts = sorted(path.read_text() for path in tmp_path.iterdir() if not path.suffix)
    assert texts == ["dead", "in use", "the user's"]


@linux
def test_spoilt_files_are_refused_or_harmless():
    outcome = json.loads(module("tests.fuzzing", "--rounds", 8))
    assert sum(outcome["refused"].values()) > 50


@linux
@pytest.mark.parametrize(
    ("check", "namespace"),
    [
        ("full_disk", "-rm"),
        ("full_disk_in_a_paid_run", "-rm"),
        ("full_disk_in_a_review", "-rm"),
        ("read_only_disk", "-rm"),
        ("read_only_folder", "-U"),
    ],
)
def test_an_unkind_disk_gives_a_clear_message_and_loses_nothing(demo, check, namespace):
    if not shutil.which("unshare") or subprocess.run(["unshare", namespace, "true"]).returncode:
        pytest.skip("no user namespaces here, so full and read-only disks are NOT tested")
    module("tests.hardship", check, demo, under=("unshare", namespace))


def test_a_moved_project_is_the_same_project(demo, cli):
    def answers(folder):
        commands = ["status"], ["verify"], ["gate", "detector-a", "--champion", "detector-b"]
        return [cli(*command, "--json", "-C", folder).json for command in commands]

    before = answers(demo)
    moved = demo.rename(demo.with_name("somewhere else"))
    assert answers(moved) == before
    assert cli("release", "--json", "-C", moved).json["created"] is False
    assert cli("audit", "gold", "--json", "-C", moved).json["passed_over"] == 0


def test_a_newer_database_is_refused_and_left_as_it_is(demo, cli):
    with closing(sqlite3.connect(path := demo / "council.db")) as db:
        db.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    for command in ["status"], ["import", demo / "source" / "annotations.jsonl"], ["release"]:
        result = cli(*command, "-C", demo)
        assert result.code == 2
        assert "a newer council wrote it" in result.err
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda _: b"text", "not a database"), (lambda data: data[:30_000], "malformed")],
)
def test_a_damaged_database_is_named(demo, cli, spoil, cause):
    path = demo / "council.db"
    path.write_bytes(spoil(path.read_bytes()))
    result = cli("status", "-C", demo)
    assert result.code == 2
    assert "council.db" in result.err
    assert cause in result.err
