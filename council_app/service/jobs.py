"""A job is a run that the service starts in a child process, so that it slows no reviewer.

The two sides share only the job's row in the store, and the child's stdin. That closes when the
service ends, however it ends; the child then records the answers in flight, and the next service
resumes the run.
"""

import logging
import subprocess
import sys
from typing import Any, Literal

from pydantic import ConfigDict, Field, SkipValidation

from council.cases import Model
from council.errors import ConflictError, NotFoundError
from council_app.running.results import RunProgress, RunResult
from council_app.status import status
from council_app.workspace import Workspace
from gold.store import Store, service


class RunRequest(Model):
    model_config = ConfigDict(defer_build=False)

    budget: float | None = Field(
        ge=0, description="Spend at most this many USD, across restarts. Null sets no limit."
    )
    limit: int | None = Field(
        default=None, ge=1, le=10**9, description="Ask about at most this many images."
    )
    concurrency: int | None = Field(
        default=None, ge=1, le=1000, description="Make this many calls at once to each judge."
    )
    early_stop: bool = Field(
        default=False, description="Ask no more judges once an image is resolved."
    )
    check: bool = Field(default=True, description="First check that each judge can see.")
    offline: bool = Field(default=False, description="Call no judge.")


class Job(Model):
    id: int
    state: Literal["running", "cancelling", "cancelled", "finished", "unfinished", "failed"]
    order: RunRequest
    cost_before: float = Field(description="The project had cost this much when the run began.")
    waiting_before: int = Field(description="This many images awaited ballots then.")
    # These are not validated, since an earlier version may have stored them with fewer fields.
    progress: SkipValidation[RunProgress | None] = None
    result: SkipValidation[RunResult | None] = None
    error: str | None = None

    @property
    def active(self) -> bool:
        return self.state in ("running", "cancelling")


def get(store: Store, job_id: int) -> Job:
    if (body := service.find_job(store, job_id)) is None:
        raise NotFoundError(f"there is no run {job_id}")
    return Job.model_validate_json(body)


def update(store: Store, job_id: int, **changes: Any) -> Job:
    """Change a job's fields and return it. A job that has ended stays as it is."""
    with store.writing():
        job = get(store, job_id)
        return _put(store, job.model_copy(update=changes)) if job.active else job


def _put(store: Store, job: Job) -> Job:
    service.put_job(store, job.id, job.model_dump_json())
    return job


class Jobs:
    def __init__(self, project: Workspace) -> None:
        self.project, self.store = project, project.store
        self._children: dict[int, subprocess.Popen[bytes]] = {}

    def start(self, order: RunRequest) -> Job:
        census = status(self.project)
        self._notice_crashes()
        with self.store.writing():
            if (last := self._last()) and last.active:
                raise ConflictError(f"run {last.id} is still going; watch it, or cancel it")
            job = Job(
                id=last.id + 1 if last else 1,
                state="running",
                order=order,
                cost_before=census["cost_usd"],
                waiting_before=census["awaiting_ballots"],
            )
            _put(self.store, job)
        self._spawn(job)
        return job

    def watch(self, job_id: int) -> Job:
        self._notice_crashes()
        return get(self.store, job_id)

    def page(self, after: int, most: int) -> list[Job]:
        self._notice_crashes()
        return [
            Job.model_validate_json(body) for body in service.page_of_jobs(self.store, after, most)
        ]

    def cancel(self, job_id: int) -> Job:
        self._notice_crashes()
        return update(self.store, job_id, state="cancelling")

    def resume(self) -> None:
        if (last := self._last()) and last.active:
            logging.getLogger("council").warning(
                f"run {last.id} resumes. POST /api/runs/{last.id}/cancel stops it."
            )
            self._spawn(last)

    def pause(self) -> None:
        for child in self._children.values():
            child.communicate()

    def _last(self) -> Job | None:
        body = service.latest_job(self.store)
        return Job.model_validate_json(body) if body else None

    def _spawn(self, job: Job) -> None:
        worker = [sys.executable, "-P", "-m", "council_app.service.worker"]
        self._children[job.id] = subprocess.Popen(
            [*worker, self.project.folder, str(job.id)],
            stdin=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the service, which then closes stdin.
        )

    def _notice_crashes(self) -> None:
        for job_id, child in list(self._children.items()):
            if (code := child.poll()) is not None:
                self._children.pop(job_id, None)
                child.communicate()
                update(self.store, job_id, state="failed", error=f"its process ended with {code}")
