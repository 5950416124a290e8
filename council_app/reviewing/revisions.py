"""These functions save a reviewer's work on a whole image: drafts, completing and reopening."""

from functools import partial

from typing_extensions import TypedDict

from council import record
from council.cases import Annotation, Box, Case, Ratings
from council.errors import ConflictError, CouncilError
from council.methods import Method
from council.policy import Policy
from council.review import Review
from council_app.reviewing import tasks
from council_app.reviewing.desk import Desk
from council_app.reviewing.edits import Edit, checked_boxes
from council_app.reviewing.proposals import offer
from council_app.reviewing.resuming import closest_rater
from council_app.reviewing.tasks import refuse_if_withheld
from council_app.reviewing.versions import Version, change_since
from council_app.settling import Deriver, Outcome
from council_app.settling.run_lock import refresh_unless_running
from council_app.workspace import Workspace
from gold.store import Store, audits, cases, holds, reviews


class Saved(TypedDict):
    key: str
    revision: int
    method_id: Method
    kind: str | None
    version: str


def desk_of(project: Workspace, reviewer: str, tab: str = "") -> Desk:
    check = partial(_refuse_if_stale, project.store)
    return Desk(project.store, holds.Holder(reviewer, tab), check)


def save_draft(
    project: Workspace,
    key: str,
    edit: Edit,
    reviewer: str,
    *,
    tab: str = "",
    age: float | None = None,
) -> None:
    """Keep an unfinished edit. It changes no gold. A stale one is kept too, and then refused.

    `age` is the seconds since it was made. It never replaces a newer draft from another tab.
    """
    desk_of(project, reviewer, tab).save_draft(key, edit, age)


def discard_draft(
    project: Workspace, key: str, reviewer: str, *, tab: str = "", age: float | None = None
) -> None:
    desk_of(project, reviewer, tab).discard_draft(key, age)


def complete(
    project: Workspace,
    key: str,
    edit: Edit,
    reviewer: str,
    *,
    tab: str = "",
    age: float | None = None,
) -> Saved:
    """Make this edit the image's gold, or confirm it unusable. If refused, it stays as a draft.

    If it has an `age`, as in `save_draft`, it is safe to send again when no reply came.
    """
    case = cases.get(project.store, key)
    if age is not None and (review := _already_saved(project, case, edit, reviewer)):
        return _saved(project, case, review)

    def save() -> Saved:
        now = cases.get(project.store, key)
        return _append(
            project, now, _as_review(project, now, edit, reviewer), reviewer, edit.seconds
        )

    saved = desk_of(project, reviewer, tab).complete(key, edit, age, save)
    refresh_unless_running(project)
    return saved


def reopen(project: Workspace, key: str, version: str, reviewer: str) -> Saved:
    """Take an image out of gold, however it got there, and put it in the queue."""
    with project.store.writing():
        case = cases.get(project.store, key)
        _refuse_if_stale(project.store, key, version)
        saved = _append(project, case, Review(revision=1, state="reopened"), reviewer)
    refresh_unless_running(project)
    return saved


def votes(project: Workspace, key: str, reviewer: str) -> record.Proceedings:
    """Return how each judge voted. This reviewer's later work on the image says they saw it."""
    refuse_if_withheld(project.store, key)
    refresh_unless_running(project)
    outcome = Deriver(project)(key, with_review=False)
    if not any(outcome.evidence.ballots):
        return {"judges": [], "label_decisions": {}}
    reviews.note_votes_seen(project.store, key, reviewer)
    proceedings = record.proceedings(outcome.evidence, outcome.verdict)
    return {"judges": proceedings["judges"], "label_decisions": proceedings["label_decisions"]}


def _append(
    project: Workspace, case: Case, review: Review, reviewer: str, seconds: float | None = None
) -> Saved:
    number = reviews.append(project.store, case.key, review, reviewer=reviewer, seconds=seconds)
    return _saved(project, case, review.model_copy(update={"revision": number}))


def _saved(project: Workspace, case: Case, review: Review) -> Saved:
    method = Method.UNUSABLE if review.unusable else Method.REVIEWED
    if review.state == "reopened":
        method = Method.UNRESOLVED
    return Saved(
        key=case.key,
        revision=review.revision,
        method_id=method,
        kind=review.kind(case, project.policy) if method == Method.REVIEWED else None,
        version=str(Version.of(project.store, case)),
    )


def _already_saved(project: Workspace, case: Case, edit: Edit, reviewer: str) -> Review | None:
    """Return the last review if this very edit made it, and otherwise None."""
    store, history = project.store, reviews.history(project.store, case.key)
    if not history or (history[-1].reviewer, history[-1].seconds) != (reviewer, edit.seconds):
        return None
    if audits.is_withheld(store, case.key) or edit.version == str(Version.of(store, case)):
        return None
    last = history[-1].review
    try:
        again = _as_review(project, case, edit, reviewer)
    except CouncilError:
        return None
    return last if again.model_copy(update={"revision": last.revision}) == last else None


def _refuse_if_stale(store: Store, key: str, version: str) -> None:
    refuse_if_withheld(store, key)
    if change := change_since(store, key, version, Version.of(store, cases.get(store, key))):
        raise ConflictError(f"{key} was not saved: since you opened it, {change}")


def _as_review(project: Workspace, case: Case, edit: Edit, reviewer: str) -> Review:
    derive = Deriver(project)
    policy, before = derive.policy, derive.of(case, None)
    if edit.undecided and not edit.unusable:
        raise CouncilError(f"{len(edit.undecided)} boxes of {case.key} are still undecided")
    start = case.raters[rater - 1] if (rater := _rater(project.store, case, edit)) else None
    boxes, ratings = edit.boxes, edit.ratings
    if boxes is None:
        boxes = _boxes_of_basis(edit, start, before, policy)
    if ratings is None:
        given = start.ratings if start else tasks.ratings_by_rule(case, policy)
        ratings = {scale: given.get(scale) for scale in policy.ratings}
    latest = max(filter(None, before.evidence.ballots), key=lambda cast: cast.at, default=None)
    asked_for_votes = reviews.has_seen_votes(project.store, case.key, reviewer)
    return Review(
        revision=1,  # The store gives it the next number.
        basis=edit.basis,
        basis_annotation=start.id if start else None,
        boxes=() if edit.unusable else checked_boxes(project, case, boxes),
        ratings={} if edit.unusable else _checked_ratings(ratings, policy.ratings),
        unusable=edit.unusable,
        votes_seen=asked_for_votes or tasks.shows_votes(before.verdict),
        source_run_id=(latest.replay_source or latest.run_id) if latest else None,
    )


def _boxes_of_basis(
    edit: Edit, start: Annotation | None, before: Outcome, policy: Policy
) -> tuple[Box, ...]:
    case = before.evidence.case
    if start and start.report == "unusable" and not edit.unusable:
        raise CouncilError(f"rater {edit.rater} called {case.key} unusable: say so, or give boxes")
    if edit.basis == "union":
        return offer(case, before.verdict, policy).union
    return start.boxes if start else ()


def _rater(store: Store, case: Case, edit: Edit) -> int | None:
    """Return the present number of the edit's rater, since an import may have reordered them."""
    if (edit.basis == "annotator") != (edit.rater is not None):
        raise CouncilError("`rater` goes with the basis `annotator`, and only with that")
    if (edit.rater or 0) > len(case.raters):
        raise CouncilError(f"{case.key} has {len(case.raters)} raters, and no rater {edit.rater}")
    if not edit.rater or Version.parse(edit.version).order == Version.of(store, case).order:
        return edit.rater
    if edit.boxes is None:
        raise ConflictError(f"{case.key} was not saved: its raters are in another order now")
    return closest_rater(case, edit.boxes)


def _checked_ratings(ratings: Ratings, scales: dict[str, tuple[int, int]]) -> Ratings:
    for name, value in ratings.items():
        if name not in scales:
            raise CouncilError(f"the project has no rating {name!r}")
        low, high = scales[name]
        if value is not None and not low <= value <= high:
            raise CouncilError(f"{name} runs from {low} to {high}, and {value} is outside that")
    return ratings
