"""A child process does one job with `python -m council_app.service.worker FOLDER JOB`."""

import os
import sys
import threading
import time

from filelock import FileLock

from council.errors import CouncilError
from council_app import running
from council_app.running.results import RunProgress
from council_app.service import jobs
from council_app.status import status
from council_app.workspace import Workspace

REPORT_EVERY = 1.0


def work(project: Workspace, job_id: int, service_gone: threading.Event) -> None:
    store, stop, reported = project.store, threading.Event(), 0.0

    def watch(progress: RunProgress) -> None:
        nonlocal reported
        if service_gone.is_set() or jobs.get(store, job_id).state != "running":
            stop.set()
        if time.monotonic() - reported >= REPORT_EVERY:
            reported = time.monotonic()
            jobs.update(store, job_id, progress=progress)

    job = jobs.get(store, job_id)
    if job.state != "running" or service_gone.is_set():
        if job.state == "cancelling":
            jobs.update(store, job_id, state="cancelled")
        return
    options = job.order.model_copy(update=_left_of(job, project)).model_dump(exclude_none=True)
    if options.get("limit") == 0:
        options |= {"limit": None, "offline": True}
    result = running.run(project, **options, stop=stop, watch=watch)
    state = "finished" if result["finished"] else "unfinished"
    if result["halted"] == "interrupted":
        if jobs.get(store, job_id).state == "running":
            # It is only paused. What timed-out calls may have cost still counts against it.
            jobs.update(store, job_id, cost_before=job.cost_before - result["unconfirmed_usd"])
            return
        state = "cancelled"
    jobs.update(store, job_id, state=state, result=result, progress=None)


def _left_of(job: jobs.Job, project: Workspace) -> dict[str, float]:
    """Return what is left of the job's budget and limit, which is all that a resumed run gets."""
    now, order, left = status(project), job.order, {}
    if order.budget is not None:
        left["budget"] = max(order.budget - max(now["cost_usd"] - job.cost_before, 0), 0)
    if order.limit is not None:
        left["limit"] = max(order.limit - max(job.waiting_before - now["awaiting_ballots"], 0), 0)
    return left


def main(folder: str, job_id: int) -> None:
    service_gone = threading.Event()

    def wait_for_the_service() -> None:
        os.read(sys.stdin.fileno(), 1)
        service_gone.set()

    threading.Thread(target=wait_for_the_service, daemon=True).start()
    # The child of a service that was killed may still be recording its answers.
    with Workspace(folder) as project, FileLock(project.folder / ".job.lock"):
        try:
            work(project, job_id, service_gone)
        except (CouncilError, OSError) as error:
            jobs.update(project.store, job_id, state="failed", error=str(error), progress=None)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)  # Where cores are short, reviewers come before the drawing of panels.
    main(sys.argv[1], int(sys.argv[2]))
