"""A dry run changes nothing, whatever state the folder is in."""

import shutil
from pathlib import Path

import pytest
import typer

from council_app.cli import app
from council_app.demo import SAMPLE

SAVED = Path(__file__).parents[1] / "saved"
COMMANDS = {
    "import": [SAMPLE / "annotations.jsonl"],
    "run": [],
    "judges calibrate": [],
    "split": [],
    "finish": [],
    "labels rename": ["pothole", "hole"],
    "raters rename": ["rater-1", "Ada"],
    "raters exclude": ["rater-1"],
    "raters include": ["rater-1"],
    "remove": ["street-02"],
    "challenge": [SAMPLE / "detector-a.jsonl", "--model", "a"],
    "audit gold": [],
}


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.name != "dry-run.html")
    return {path: path.is_file() and path.read_bytes() for path in paths}


def test_every_command_with_a_dry_run_is_tried():
    def with_dry_run(command, words):
        if any("--dry-run" in option.opts for option in command.params):
            yield " ".join(words)
        for name, below in getattr(command, "commands", {}).items():
            yield from with_dry_run(below, [*words, name])

    assert set(with_dry_run(typer.main.get_command(app), [])) == COMMANDS.keys()


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("start", ["nothing", "settings", "format-1", "format-2"])
def test_a_dry_run_neither_starts_nor_upgrades_a_project(cli, tmp_path, start, command):
    folder = tmp_path / "project"
    if start == "settings":
        folder.mkdir()
        (folder / "council.toml").write_text("[labels]\n")
    elif start != "nothing":
        shutil.copytree(SAVED / start, folder)
    before = contents(tmp_path)
    done = cli(*command.split(), *COMMANDS[command], "--dry-run", "-C", folder)
    assert contents(tmp_path) == before
    # The sample's detector also saw images that the saved projects lack.
    if command == "import" or (start.startswith("format") and command != "challenge"):
        assert done.code == 0, done.err
