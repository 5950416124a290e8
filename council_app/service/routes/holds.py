"""These routes keep or give up the images that a browser tab was handed."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends

from council_app.service.routes import Reviewer, Served, Tab
from gold.store import holds

router = APIRouter(prefix="/api/holds", tags=["Review"])


async def _holder(reviewer: Reviewer, tab: Tab = "") -> holds.Holder:
    return holds.Holder(reviewer, tab)


Holding = Annotated[holds.Holder, Depends(_holder)]


@router.post("/renew")
def renew_holds(
    project: Served,
    holder: Holding,
    keys: Annotated[list[str], Body(default_factory=list, max_length=1000)],
) -> dict[str, str]:
    """Go on holding what this tab holds, and these keys. Return who else has any of them."""
    return holds.renew(project.store, holder, keys)


@router.post("/leave", status_code=204)
def leave_holds(project: Served, holder: Holding) -> None:
    """Let go of this tab's images in a few seconds, unless it renews them."""
    holds.leave(project.store, holder)
