"""Auditors are handed the images of open audits with nothing but their pixels, and label them."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from council.cases import boxes_digest
from council.errors import ConflictError, CouncilError
from council_app.reviewing.desk import Desk
from council_app.reviewing.edits import Edit, checked_boxes, draft_of
from council_app.reviewing.tasks import Frame, frame
from council_app.wording import listed
from council_app.workspace import Workspace
from gold.store import Store, audits, cases, holds, pictures, rater_names


class AuditProgress(TypedDict):
    id: int
    kind: str
    open: bool
    images: int
    labelled: int


class AuditTask(Frame):
    """This is all that an auditor may know of an image.

    A `draft` is a change that does not count yet.
    """

    standing: Edit | None
    """This is the auditor's own answer, if they have given one."""
    starts_from_standing: bool
    held_by: str | None


class OwnAnswer(TypedDict):
    key: str
    boxes: int
    unusable: bool
    unsent: bool
    """This is true if the auditor has since changed the answer in a draft."""


def progress(project: Workspace) -> list[AuditProgress]:
    return [
        AuditProgress(
            id=a.id, kind=a.kind, open=not a.closed_at, images=a.images, labelled=a.labelled
        )
        for a in audits.every(project.store)
    ]


def desk_of(project: Workspace, auditor: str, tab: str = "") -> Desk:
    def check(key: str, version: str) -> None:
        if version != _version(project.store, key, auditor):
            raise ConflictError(f"{key} was not saved: its pixels or its audit changed meanwhile")

    return Desk(project.store, holds.Holder(auditor, tab), check, blind=True)


def hand_out(
    project: Workspace,
    auditor: str,
    *,
    after: str = "",
    count: int = 1,
    keep: Sequence[str] = (),
    tab: str = "",
) -> list[AuditTask]:
    """Hand out the next unlabelled images that nobody else holds, and that are new to the auditor."""
    store = project.store
    with store.writing():
        waiting = audits.unlabelled_after(store, after)
        wanted = (key for key in waiting if not _earlier_work(store, key, auditor))
        keys = desk_of(project, auditor, tab).hand_out(wanted, after, count, keep)
        return [task(project, key, auditor, tab=tab) for key in keys]


def task(project: Workspace, key: str, auditor: str, *, tab: str = "") -> AuditTask:
    store, standing = project.store, None
    version = _version(store, key, auditor)
    if answer := audits.answers_by(store, auditor, key).get(key):
        boxes = tuple(project.policy.renamed(answer.boxes))
        standing = Edit(version=version, basis="blank", boxes=boxes, unusable=answer.unusable)
    return AuditTask(
        **frame(store, cases.get(store, key), version, _draft(project, key, auditor, answer)),
        standing=standing,
        starts_from_standing=standing is not None,
        held_by=holds.held_by_others(store, holds.Holder(auditor, tab)).get(key),
    )


def own_answers(project: Workspace, auditor: str) -> list[OwnAnswer]:
    """List the auditor's answers in the open audits, in the order drawn."""
    return [
        OwnAnswer(
            key=key,
            boxes=len(answer.boxes),
            unusable=answer.unusable,
            unsent=_draft(project, key, auditor, answer) is not None,
        )
        for key, answer in audits.answers_by(project.store, auditor).items()
    ]


def complete(
    project: Workspace,
    key: str,
    edit: Edit,
    auditor: str,
    *,
    tab: str = "",
    age: float | None = None,
    close: bool = True,
) -> list[AuditProgress]:
    """Give or correct an answer.

    With `close`, the last answer ends its audit, unless somebody has a correction left to send.
    """
    store = project.store

    def save() -> None:
        if edit.basis != "blank" or (edit.boxes is None and not edit.unusable):
            raise CouncilError(
                "an audit is labelled from scratch: give `boxes` and the basis `blank`"
            )
        drawn = () if edit.unusable else edit.boxes or ()
        boxes = checked_boxes(project, cases.get(store, key), drawn)
        answer = audits.AuditAnswer(boxes=boxes, unusable=edit.unusable)
        for audit in audits.submit(
            store, key, answer, auditor=auditor, seconds=edit.seconds, close_last=False
        ):
            if close and audit.labelled == audit.images and not unsent(project, audit.id):
                audits.close(store, audit.id)

    desk_of(project, auditor, tab).complete(key, edit, age, save)
    return progress(project)


def finish(project: Workspace) -> list[AuditProgress]:
    """Close each open audit of which every image is labelled, unless a correction would be lost."""
    with project.store.writing():
        labelled = [a for a in progress(project) if a["open"] and a["labelled"] == a["images"]]
        for audit in labelled:
            if auditors := unsent(project, audit["id"]):
                raise ConflictError(
                    f"{listed(auditors)} changed an answer and {'have' if auditors[1:] else 'has'} "
                    "not sent it. The audit can be finished once that is saved or discarded"
                )
            audits.close(project.store, audit["id"])
    return progress(project)


def unsent(project: Workspace, audit_id: int) -> list[str]:
    """Name the auditors who have changed an answer in a draft, and have not sent the change."""
    drafted = audits.drafted_again(project.store, audit_id)
    return sorted({who for key, who, answer in drafted if _draft(project, key, who, answer)})


def _earlier_work(store: Store, key: str, auditor: str) -> str | None:
    """Say what the auditor did on the image before, which would lead them to repeat it."""
    annotations = cases.get(store, key, with_excluded=True).annotations
    raters = rater_names.with_former(store, [a.annotator for a in annotations if a.annotator])
    name = auditor.casefold()
    if name in map(str.casefold, raters):
        return "annotated"
    return "reviewed" if name in map(str.casefold, audits.reviewers_of(store, key)) else None


def _draft(
    project: Workspace, key: str, auditor: str, answer: audits.AuditAnswer | None
) -> Edit | None:
    """Return the auditor's draft, or None if it only repeats their answer.

    A draft from an earlier audit is None too, since each audit starts from scratch.
    """
    draft = draft_of(project.store, key, auditor, blind=True)
    if draft is None or draft.version != _current_version(project.store, key):
        return None
    renamed = project.policy.renamed
    boxes = tuple(renamed(draft.boxes or ()))
    drawn = boxes_digest(() if draft.unusable else boxes)
    if answer and (draft.unusable, drawn) == (answer.unusable, boxes_digest(renamed(answer.boxes))):
        return None
    return draft.model_copy(update={"boxes": boxes})


def _version(store: Store, key: str, auditor: str) -> str:
    """Return the task's version, or refuse if the auditor may not label this image."""
    version = _current_version(store, key)
    if work := _earlier_work(store, key, auditor):
        raise ConflictError(f"{auditor} {work} {key}, so someone else must audit it")
    return version


def _current_version(store: Store, key: str) -> str:
    """Return a version that follows from the audit and the pixels, and so tells nothing of the
    gold.
    """
    if (audit := audits.latest_open(store, key)) is None:
        raise ConflictError(f"{key} is in no open audit")
    return f"audit-{audit}-{(pictures.current(store, key).pixels or '')[:16]}"
