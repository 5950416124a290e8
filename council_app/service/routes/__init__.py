"""Each module here has the routes of one topic. This one has the parameters that they share."""

from typing import Annotated

from fastapi import Depends, HTTPException, Path, Query, Request

from council.cases import Population
from council.errors import ConflictError, CouncilError
from council_app.reviewing.invites import LONGEST_NAME
from council_app.workspace import Workspace
from gold.store.audits import withheld
from gold.store.verdicts import Filter

LARGEST_ID = 2**31


# These are `async` only to spare each request a trip to a thread.
async def _project(request: Request) -> Workspace:
    project: Workspace = request.app.state.project
    return project


async def _filter(
    reason: str | None = None, label: str | None = None, population: Population | None = None
) -> Filter:
    return Filter(reason=reason, label=label, population=population)


async def _reviewer(
    request: Request,
    reviewer: Annotated[
        str,
        Query(
            max_length=LONGEST_NAME,
            description="This name goes on the work. An invitation's token sets it.",
        ),
    ] = "",
) -> str:
    invitee, shown = request.state.invitee, reviewer.strip()
    # All of a browser's tabs share one cookie, and another tab may have opened an invitation.
    if request.state.by_cookie and invitee and shown not in ("", invitee):
        raise HTTPException(401, f"this browser is signed in as {invitee}, and not as {shown}")
    if not (name := invitee or shown):
        raise CouncilError("query.reviewer: give the name that goes on this work")
    return str(name)


async def _invitee(request: Request) -> str | None:
    name: str | None = request.state.invitee
    return name


Served = Annotated[Workspace, Depends(_project)]
Only = Annotated[Filter, Depends(_filter)]
# A key is never part of the path, where `a/../b.jpg` would not arrive as it was sent.
Key = Annotated[str, Query(min_length=1, description="The image's key.")]
Reviewer = Annotated[str, Depends(_reviewer)]
Invitee = Annotated[str | None, Depends(_invitee)]
Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]
After = Annotated[str, Query(description="Give the `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
Current = Annotated[str, Query(description="The person is on this image, and still holds it.")]
Keep = Annotated[
    list[str], Query(default_factory=list, max_length=20, description="Go on holding these too.")
]
Count = Annotated[int, Query(ge=0, le=20, description="Hand out this many images.")]
Tab = Annotated[
    str, Query(max_length=100, description="This tells apart two tabs or programs under one name.")
]
Age = Annotated[
    float | None,
    Query(
        ge=0,
        le=1e9,
        description="Give the seconds since the edit was made. A late edit then hides no"
        " newer draft, and one that arrives twice is saved once.",
    ),
]


def no_open_audit(project: Served) -> None:
    """Refuse a view of the whole project during an audit, since a part would pass for the whole."""
    if withheld(project.store):
        raise ConflictError("this is withheld until the open blind audit ends")
