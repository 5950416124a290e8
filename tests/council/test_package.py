import subprocess
import sys

import pytest

import council


def test_every_public_name_exists():
    assert [getattr(council, name).__name__ for name in council.__all__] == council.__all__


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from council import *", {"openai", "PIL", "sqlite3", "typer"}),
        ("import council_app.cli", {"openai", "PIL", "numpy", "fastapi"}),
        ("from council_app import Project", {"openai", "typer", "fastapi", "scipy"}),
        ("import council_app.data.exports, council_app.running", {"numpy", "loky"}),
        ("import council_app.detectors.file_scores", {"council.routes", "PIL", "hotcoco", "yaml"}),
    ],
)
def test_heavy_libraries_load_only_where_they_are_needed(code, unwanted):
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    assert not unwanted & set(subprocess.check_output(command, text=True).split())
