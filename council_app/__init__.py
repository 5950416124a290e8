"""This package has a folder for each of the user's jobs, and the commands, service and report."""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from council_app.project import Project

__all__ = ["Project"]

for _package in ("council", "gold", "judges", "metrics"):
    _spec = importlib.util.find_spec(_package)
    if _spec and _spec.origin and not Path(_spec.origin).with_name("py.typed").exists():
        raise ImportError(
            f"{_spec.origin} hides the package `{_package}`, which vlm-council needs. Rename it, "
            "or run Python with -P from another folder"
        )


def __getattr__(name: str) -> object:
    """Import `Project` only when asked, since it would triple the time of most small commands."""
    if name == "Project":
        from council_app.project import Project

        return Project
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
