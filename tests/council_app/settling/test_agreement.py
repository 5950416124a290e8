"""Which rules a project gets, and what it is told when they change."""

import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from council_app import Project
from tests.factories import HERE, ballot, case, fill, vote

FORMAT_1 = Path(__file__).parents[2] / "saved" / "format-1"


@pytest.mark.parametrize(
    ("written", "agreement"),
    [("[labels]\na = 'b'\n", "objects"), ("same_objects = false\n", "images")],
)
def test_a_new_project_gets_its_line(tmp_path, written, agreement):
    (tmp_path / "council.toml").write_text(written)
    with Project(tmp_path) as project:
        assert project.settings_path.read_text() == f'agreement = "{agreement}"\n{written}'
        assert project.policy.agreement == agreement


def test_an_old_project_keeps_its_rules_and_is_told_once(tmp_path, cli):
    old = shutil.copytree(FORMAT_1, tmp_path / "old")
    first, second = (cli("status", "--json", "-C", old) for _ in range(2))
    assert (old / "council.toml").read_text().startswith('agreement = "images"\n')
    assert "would be set aside" in first.err
    assert "would be set aside" not in second.err
    assert first.json == second.json


def test_switching_says_what_it_sets_aside_and_switching_back_restores_it(project, cli):
    fill(project, case([HERE], []))
    vote(project, "street", *[ballot(p1="keep")] * 3)
    project.settings_path.write_text('agreement = "images"')
    away = cli("status", "--json", "-C", project.folder)
    assert ("sets aside 3 ballots" in away.err, away.json["awaiting_ballots"]) == (True, 1)
    project.settings_path.write_text('agreement = "objects"\n')
    assert project.status()["methods"]["GT-004"] == 1


def test_an_old_sqlite_is_named(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    code, _, err = cli("init", "-C", tmp_path)
    assert (code, "needs SQLite 3.35" in err) == (2, True)


def test_a_file_that_hides_one_of_the_packages_is_named(tmp_path):
    (tmp_path / "metrics.py").write_text("")
    command = [sys.executable, "-c", "from council_app import Project"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "metrics.py hides the package `metrics`" in done.stderr
