"""An auditor's part: the images of open audits, handed out with nothing but their pixels."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from council.errors import ConflictError, CouncilError
from council_app.reviewing.edits import Edit, checked_boxes, draft_of, keep_draft
from council_app.reviewing.tasks import Frame, frame
from council_app.workspace import Workspace
from gold.store import Store, audits, cases, holds, pictures, reviews


class AuditProgress(TypedDict):
    id: int
    kind: str
    open: bool
    images: int
    labelled: int


class AuditTask(Frame):
    """All that an auditor may know of an image. A `draft` is a change that does not count yet."""

    standing: Edit | None
    """Their own answer."""
    starts_from_standing: bool
    held_by: str | None


class OwnAnswer(TypedDict):
    key: str
    boxes: int
    unusable: bool
    unsent: bool
    """They have since changed it in a draft."""


def progress(project: Workspace) -> list[AuditProgress]:
    return [
        AuditProgress(
            id=a.id, kind=a.kind, open=not a.closed_at, images=a.images, labelled=a.labelled
        )
        for a in audits.every(project.store)
    ]


def hand_out(
    project: Workspace,
    auditor: str,
    *,
    after: str = "",
    count: int = 1,
    keep: Sequence[str] = (),
    tab: str = "",
) -> list[AuditTask]:
    """The next unlabelled images that nobody else holds, and that the auditor did not annotate."""
    store = project.store
    with store.writing():
        waiting = (key for key in audits.unlabelled_after(store, after) if key != after)
        wanted = (key for key in waiting if not _annotated(store, key, auditor))
        keys = holds.hand_out(store, holds.Holder(auditor, tab), wanted, count, [after, *keep])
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
    """In the open audits, in the order of the draw."""
    return [
        OwnAnswer(
            key=key,
            boxes=len(answer.boxes),
            unusable=answer.unusable,
            unsent=_draft(project, key, auditor, answer) is not None,
        )
        for key, answer in audits.answers_by(project.store, auditor).items()
    ]


def save_draft(
    project: Workspace,
    key: str,
    edit: Edit,
    auditor: str,
    *,
    tab: str = "",
    age: float | None = None,
) -> None:
    with project.store.writing():
        if edit.version != _version(project.store, key, auditor):
            raise ConflictError(f"{key} was not saved: its pixels or its audit changed meanwhile")
        keep_draft(project.store, key, edit, holds.Holder(auditor, tab), age, blind=True)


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
    """Give or correct an answer. With `close`, an audit ends with its last; else with `finish`."""
    store = project.store
    save_draft(project, key, edit, auditor, tab=tab, age=age)
    if edit.basis != "blank" or (edit.boxes is None and not edit.unusable):
        raise CouncilError("an audit is labelled from scratch: give `boxes` and the basis `blank`")
    boxes = () if edit.unusable else checked_boxes(project, cases.get(store, key), edit.boxes or ())
    answer = audits.AuditAnswer(boxes=boxes, unusable=edit.unusable)
    with store.writing():
        audits.submit(store, key, answer, auditor=auditor, seconds=edit.seconds, close_last=close)
        reviews.clear_draft(store, key, auditor, blind=True)
    return progress(project)


def finish(project: Workspace) -> list[AuditProgress]:
    """Close each open audit of which every image is labelled."""
    with project.store.writing():
        labelled = [a for a in progress(project) if a["open"] and a["labelled"] == a["images"]]
        for audit in labelled:
            audits.close(project.store, audit["id"])
    return progress(project)


def _annotated(store: Store, key: str, auditor: str) -> bool:
    """Whoever drew an image's boxes would only repeat their own mistakes."""
    annotations = cases.get(store, key, with_excluded=True).annotations
    return auditor.casefold() in {a.annotator.casefold() for a in annotations if a.annotator}


def _draft(
    project: Workspace, key: str, auditor: str, answer: audits.AuditAnswer | None
) -> Edit | None:
    """None if it says what the answer does, or is of an earlier audit: each starts from scratch."""
    draft = draft_of(project.store, key, auditor, blind=True)
    if draft is None or draft.version != _version(project.store, key, auditor):
        return None
    renamed = project.policy.renamed
    boxes = tuple(renamed(draft.boxes or ()))
    drawn = [(box.label, box.xyxy) for box in boxes if not draft.unusable]
    if answer and (draft.unusable, drawn) == (
        answer.unusable,
        [(b.label, b.xyxy) for b in renamed(answer.boxes)],
    ):
        return None
    return draft.model_copy(update={"boxes": boxes})


def _version(store: Store, key: str, auditor: str) -> str:
    """Unlike a review's, it owes nothing to the raters or to any revision."""
    if (audit := audits.latest_open(store, key)) is None:
        raise ConflictError(f"{key} is in no open audit")
    if _annotated(store, key, auditor):
        raise ConflictError(f"{auditor} annotated {key}, so someone else must audit it")
    return f"audit-{audit}-{(pictures.current(store, key).pixels or '')[:16]}"
