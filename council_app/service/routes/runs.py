"""These routes start, watch and cancel a run."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from typing_extensions import TypedDict

from council_app import running
from council_app.running.results import Estimate
from council_app.service.jobs import Job, Jobs, RunRequest
from council_app.service.routes import LARGEST_ID, Id, Limit, Served

router = APIRouter(prefix="/api/runs", tags=["Runs"])


async def _jobs(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


Runner = Annotated[Jobs, Depends(_jobs)]


class Runs(TypedDict):
    items: list[Job]
    next: int | None


@router.get("/estimate")
def estimate(project: Served) -> Estimate:
    """Return the calls to make and their price, as `council run --dry-run --json` does."""
    return running.estimate(project)


@router.post("", status_code=202)
def start_run(jobs: Runner, order: RunRequest) -> Job:
    """Start a run. It goes on when the client leaves, and resumes when the service restarts."""
    return jobs.start(order)


@router.get("")
def runs(
    jobs: Runner, after: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0, limit: Limit = 100
) -> Runs:
    """List the runs that were started here, oldest first."""
    items = jobs.page(after, limit + 1)
    return Runs(items=items[:limit], next=items[limit - 1].id if items[limit:] else None)


@router.get("/{id:int}")
def watch_run(jobs: Runner, id: Id) -> Job:
    """Return a run. It has `progress` while it goes, and then a `result` or an `error`."""
    return jobs.watch(id)


@router.post("/{id:int}/cancel")
def cancel_run(jobs: Runner, id: Id) -> Job:
    """Start no more calls. The answers in flight are paid for, so they are still recorded."""
    return jobs.cancel(id)
