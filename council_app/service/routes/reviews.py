"""These routes serve the queue of whole images, keep drafts, and complete and reopen reviews."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, HTTPException, Query

from council.record import Proceedings
from council_app import reviewing
from council_app.reviewing import Edit, Task
from council_app.reviewing.access import may_change, may_open
from council_app.reviewing.tasks import refuse_if_withheld
from council_app.service.routes import (
    After,
    Age,
    Count,
    Current,
    Invitee,
    Keep,
    Key,
    Limit,
    Only,
    Reviewer,
    Served,
    Tab,
)
from council_app.workspace import Workspace
from gold.store.reviews import drafted_by
from gold.store.verdicts import Listed

router = APIRouter(prefix="/api", tags=["Review"])


def _open_to_caller(project: Served, key: Key, invitee: Invitee) -> None:
    refuse_if_withheld(project.store, key)
    if invitee and not may_open(project, key, invitee):
        raise _settled(key)


def _check_change(project: Workspace, key: str, version: str, invitee: str | None) -> None:
    if invitee and not may_change(project, key, version, invitee):
        raise _settled(key)


def _edit_by_caller(project: Served, key: Key, invitee: Invitee, edit: Edit) -> Edit:
    _check_change(project, key, edit.version, invitee)
    return edit


def _settled(key: str) -> HTTPException:
    return HTTPException(403, f"{key} is settled, and only the owner can open or change it")


OwnEdit = Annotated[Edit, Depends(_edit_by_caller)]


@router.get("/queue")
def queue(project: Served, only: Only, after: After = "", limit: Limit = 100) -> reviewing.Page:
    """List the unresolved images, in key order."""
    return reviewing.images(project, only, after=after, limit=limit)


@router.get("/queue/search")
def search(project: Served, invitee: Invitee, text: str = "", limit: Limit = 100) -> list[Listed]:
    """List the image with this key, then any whose keys hold the text. No text gives the queue.

    An invited reviewer finds only what is in the queue, and what they have worked on.
    """
    return reviewing.search(project, text, limit, invitee=invitee)


@router.get("/queue/progress")
def progress(project: Served, only: Only) -> reviewing.ReviewProgress:
    """Say how many images are left, and how long they will take."""
    return reviewing.progress(project, only)


@router.post("/queue/next")
def next_images(
    project: Served,
    reviewer: Reviewer,
    invitee: Invitee,
    only: Only,
    keep: Keep,
    after: Current = "",
    count: Count = 1,
    tab: Tab = "",
) -> list[Task]:
    """Hand out images that nobody else holds, and let go of all but `after` and `keep`."""
    return reviewing.hand_out(
        project,
        reviewer,
        only,
        after=after,
        count=count,
        keep=keep,
        tab=tab,
        unmarked=bool(invitee),
    )


@router.get("/review", dependencies=[Depends(_open_to_caller)])
def open_image(
    project: Served,
    key: Key,
    reviewer: Reviewer,
    invitee: Invitee,
    tab: Tab = "",
    unmarked: Annotated[bool, Query(description="Leave its spot checks open.")] = False,
) -> Task:
    """Open any image, whatever its verdict, with this reviewer's draft but no vote or real name.

    An invited reviewer gets only what waits for a person or has their own work, and `unmarked`.
    """
    return reviewing.task(project, key, reviewer, tab=tab, unmarked=unmarked or bool(invitee))


@router.get("/review/drafts")
def drafts(project: Served, reviewer: Reviewer) -> list[str]:
    """List the images of which this reviewer has a draft, latest first."""
    return drafted_by(project.store, reviewer)


@router.put("/review/draft", status_code=204)
def save_draft(
    project: Served, key: Key, reviewer: Reviewer, edit: OwnEdit, tab: Tab = "", age: Age = None
) -> None:
    """Keep an unfinished edit. A stale one is kept too, and answered with 409."""
    reviewing.save_draft(project, key, edit, reviewer, tab=tab, age=age)


@router.delete("/review/draft", status_code=204)
def discard_draft(
    project: Served, key: Key, reviewer: Reviewer, tab: Tab = "", age: Age = None
) -> None:
    """Forget this reviewer's draft of the image."""
    reviewing.discard_draft(project, key, reviewer, tab=tab, age=age)


@router.post("/review/complete")
def complete(
    project: Served, key: Key, reviewer: Reviewer, edit: OwnEdit, tab: Tab = "", age: Age = None
) -> reviewing.Saved:
    """Make an edit gold. It is on disk before the answer; a refused one stays as a draft."""
    return reviewing.complete(project, key, edit, reviewer, tab=tab, age=age)


@router.post("/review/correct")
def correct(
    project: Served, key: Key, reviewer: Reviewer, edit: OwnEdit, tab: Tab = "", age: Age = None
) -> int:
    """Save what an edit changes as answers, and count them. What is `undecided` stays open."""
    return reviewing.correct(project, key, edit, reviewer, tab=tab, age=age)


@router.post("/review/reopen")
def reopen(
    project: Served,
    key: Key,
    reviewer: Reviewer,
    invitee: Invitee,
    version: Annotated[str, Body(embed=True)],
) -> reviewing.Saved:
    """Take an image out of gold and put it in the queue."""
    _check_change(project, key, version, invitee)
    return reviewing.reopen(project, key, version, reviewer)


@router.post("/review/votes", dependencies=[Depends(_open_to_caller)])
def reveal_votes(project: Served, key: Key, reviewer: Reviewer) -> Proceedings:
    """Return how each judge voted. This reviewer's later work on the image says `votes_seen`."""
    return reviewing.votes(project, key, reviewer)
