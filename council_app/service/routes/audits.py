"""These routes let a person label the images of a blind audit."""

from typing import Annotated

from fastapi import APIRouter, Query

from council_app.audits import gold_audit, tasks
from council_app.reviewing import Edit
from council_app.service.routes import Age, Count, Current, Id, Keep, Key, Reviewer, Served, Tab

router = APIRouter(prefix="/api/audits", tags=["Blind audits"])


@router.get("")
def audits(project: Served) -> list[tasks.AuditProgress]:
    """Say how far each audit has come. `council audit` starts one."""
    return tasks.progress(project)


@router.post("/next")
def next_to_audit(
    project: Served,
    reviewer: Reviewer,
    keep: Keep,
    after: Current = "",
    count: Count = 1,
    tab: Tab = "",
) -> list[tasks.AuditTask]:
    """Hand out images to label from scratch: each one's size and picture, and nothing else."""
    return tasks.hand_out(project, reviewer, after=after, count=count, keep=keep, tab=tab)


@router.get("/image")
def open_to_audit(project: Served, key: Key, reviewer: Reviewer, tab: Tab = "") -> tasks.AuditTask:
    """Open one image of an open audit, with this auditor's own work on it."""
    return tasks.task(project, key, reviewer, tab=tab)


@router.put("/draft", status_code=204)
def save_audit_draft(
    project: Served, key: Key, reviewer: Reviewer, edit: Edit, tab: Tab = "", age: Age = None
) -> None:
    """Keep an unfinished answer."""
    tasks.desk_of(project, reviewer, tab).save_draft(key, edit, age)


@router.delete("/draft", status_code=204)
def discard_audit_draft(
    project: Served, key: Key, reviewer: Reviewer, tab: Tab = "", age: Age = None
) -> None:
    """Forget an unfinished answer, or a change to one that was given."""
    tasks.desk_of(project, reviewer, tab).discard_draft(key, age)


@router.get("/answers")
def own_answers(project: Served, reviewer: Reviewer) -> list[tasks.OwnAnswer]:
    """List what this auditor has answered in the open audits."""
    return tasks.own_answers(project, reviewer)


@router.post("/finish")
def finish_audits(project: Served) -> list[tasks.AuditProgress]:
    """Close each open audit of which every image is labelled."""
    return tasks.finish(project)


@router.post("/answer")
def answer(
    project: Served,
    key: Key,
    reviewer: Reviewer,
    edit: Edit,
    tab: Tab = "",
    age: Age = None,
    close: Annotated[bool, Query(description="End the audit if this is its last image.")] = True,
) -> list[tasks.AuditProgress]:
    """Label an image: give `boxes`, with the basis `blank`. This never changes the gold."""
    return tasks.complete(project, key, edit, reviewer, tab=tab, age=age, close=close)


@router.get("/{id:int}")
def audit_result(project: Served, id: Id) -> dict[str, object]:
    """Return what an audit found. An open one has no findings."""
    return dict(gold_audit.audit_result(project, id))
