"""These routes describe the project as it stands: its counts, labels and verdicts."""

from typing import Any

from fastapi import APIRouter
from typing_extensions import TypedDict

from council.methods import METHODS, Method
from council.policy import Agreement
from council_app import explaining, reviewing
from council_app.reviewing.tasks import has_judges, reason_texts, refuse_if_withheld
from council_app.service.routes import After, Key, Limit, Only, Served
from council_app.settling.run_lock import refresh_unless_running
from council_app.status import census
from gold.store.verdicts import tallies
from metrics.census import Census

router = APIRouter(prefix="/api", tags=["Verdicts"])


class Vocabulary(TypedDict):
    name: str
    labels: dict[str, str | None]
    renames: dict[str, str]
    ratings: dict[str, tuple[int, int]]
    reasons: dict[str, str]
    methods: dict[str, str]
    agreement: Agreement
    populations: list[str]
    has_judges: bool
    """It is true if council.toml names any judge."""


@router.get("/status")
def status(project: Served) -> Census:
    """Return what `council status --json` prints."""
    refresh_unless_running(project)
    return census(project)


@router.get("/project")
def vocabulary(project: Served) -> Vocabulary:
    """Return the labels with their definitions, the rating scales, and the reasons and methods."""
    return Vocabulary(
        name=project.folder.name,
        labels=reviewing.labels(project),
        renames=project.policy.renames,
        ratings=project.policy.ratings,
        reasons=reason_texts(project),
        methods={method: names.title for method, names in METHODS.items()},
        agreement=project.policy.agreement,
        populations=sorted({tally.population for tally in tallies(project.store)}),
        has_judges=has_judges(project),
    )


@router.get("/verdicts")
def verdicts(
    project: Served,
    only: Only,
    method: Method | None = None,
    after: After = "",
    limit: Limit = 100,
) -> reviewing.Page:
    """List every image's verdict, in key order."""
    return reviewing.images(project, only, method=method, after=after, limit=limit)


@router.get("/verdict")
def verdict(project: Served, key: Key) -> dict[str, Any]:
    """Return a verdict with its evidence, vote by vote, as `council explain KEY --json` does."""
    refuse_if_withheld(project.store, key)
    return dict(explaining.explain(project, key))
