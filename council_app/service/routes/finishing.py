"""This route finishes the review, which only the owner may do."""

from typing import Annotated

from fastapi import APIRouter, Query

from council_app import finishing
from council_app.service.routes import Served

router = APIRouter(prefix="/api", tags=["Questions"])


@router.post("/finish")
def finish(
    project: Served,
    dry_run: Annotated[bool, Query(description="Say what it would do.")] = False,
    min_chance: Annotated[
        float | None, Query(ge=0, le=1, description="Leave open what is less sure.")
    ] = None,
    undo: Annotated[bool, Query(description="Open those questions again.")] = False,
) -> finishing.FinishResult:
    """Let every open question between raters take its suggestion, as `council finish` does."""
    return finishing.finish(project, dry_run=dry_run, min_chance=min_chance, undo=undo)
