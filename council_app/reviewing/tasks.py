"""A `Task` is what a reviewer is shown of one image. It holds no rater's real name and no vote."""

from collections.abc import Collection
from typing import Literal

from typing_extensions import TypedDict

from council import agreement, overlap
from council.cases import Box, Case, Ratings
from council.errors import ConflictError
from council.methods import AWAITING_BALLOTS, METHODS, REASONS, Method
from council.pictures import JudgePicture
from council.policy import Policy
from council.review import Basis, Review
from council.shapes import Polygon
from council.verdict import Verdict
from council_app.reviewing.edits import Edit, draft_of
from council_app.reviewing.proposals import Offer, OfferedBox, offer
from council_app.reviewing.resuming import resumed
from council_app.reviewing.versions import Version, answered_since, change_since
from council_app.settling import Deriver, Outcome, picture_problem, spot_checks
from council_app.workspace import Workspace
from gold.store import Store, audits, cases, holds, pictures, reviews


class TaskRater(TypedDict):
    name: str
    """This is their pseudonym, as in `explain`, the report and releases."""
    unusable: bool
    ratings: Ratings
    boxes: list[Box]
    objects: list[str]
    """This gives the proposals' `object` for each of their boxes."""


class Frame(TypedDict):
    """A frame holds what any page needs to show an image."""

    key: str
    width: int | None
    height: int | None
    picture: str | None
    """This is the hash of its bytes, or null where `problem` says why it cannot be shown."""
    problem: str | None
    version: str
    draft: Edit | None


class TaskRevision(TypedDict):
    revision: int
    state: Literal["completed", "reopened"]
    reviewer: str | None
    at: str
    note: str | None


class Task(Frame):
    population: str
    method_id: Method
    method: str
    settled: bool
    reasons: dict[str, str]
    raters: list[TaskRater]
    """They are in the order of their source IDs. The first is an edit's rater 1."""
    proposals: list[OfferedBox]
    masks: dict[str, Polygon]
    """This maps each mask's `counts` to its outline, measured from its box's top left corner."""
    scales: dict[str, tuple[int, int]]
    """These are the scales that council.toml lists, or else those that this image was rated on."""
    ratings: Ratings
    """The rules derive these from the raters' ratings."""
    standing: Edit | None
    """This is its gold, or else the gold that it had before it was reopened."""
    starts_from_standing: bool
    takes_answers: bool
    """If true, an edit can be saved as corrections, which leave the rest of the image as it is."""
    stale_draft: bool
    changed: str | None
    """This says what has happened since the draft was begun."""
    has_votes: bool
    votes_seen: bool
    held_by: str | None
    revisions: list[TaskRevision]


def refuse_if_withheld(store: Store, key: str) -> None:
    if audits.is_withheld(store, key):
        raise ConflictError(f"{key} is in an open blind audit, and is withheld until that ends")


def has_judges(project: Workspace) -> bool:
    """Say whether council.toml names any judge. The preset judges do not count."""
    return project.settings.names_judges and bool(project.settings.judges)


def reason_texts(project: Workspace) -> dict[str, str]:
    """Put into words each reason why an image may wait for a person."""
    if has_judges(project):
        return REASONS
    return REASONS | {AWAITING_BALLOTS: "Something is in doubt, and nobody has decided it yet."}


def frame(store: Store, case: Case, version: str, draft: Edit | None) -> Frame:
    picture = pictures.current(store, case.key)
    problem = picture.problem
    if picture.path and picture.sha256 and not problem:
        problem = picture_problem(case, JudgePicture(picture.path, picture.sha256))
    return Frame(
        key=case.key,
        width=case.width,
        height=case.height,
        picture=None if problem else picture.sha256,
        problem=problem,
        version=version,
        draft=draft,
    )


def task(
    project: Workspace, key: str, reviewer: str, *, tab: str = "", unmarked: bool = False
) -> Task:
    """Open any image that is not in an open audit, whatever its verdict.

    If it is `unmarked`, its spot checks and accepted suggestions are open like any other question,
    and no question has a reason.
    """
    store, derive = project.store, Deriver(project)
    refuse_if_withheld(store, key)
    # The version is read first, so a change during these reads can only make it stale.
    version = Version.of(store, cases.get(store, key))
    outcome, history = derive(key), reviews.history(store, key)
    case, verdict, policy = outcome.evidence.case, outcome.verdict, derive.policy
    before = before_review(derive, outcome)
    asked = spot_checks.unanswered(project, key) if unmarked else set()
    unmarked = unmarked and bool(asked or verdict.questions)
    offered = offer(case, before.verdict, policy, asked | _suggested(verdict) if unmarked else ())
    method = Method.UNRESOLVED if asked else verdict.method_id
    last = _last_review(outcome, history)
    standing = None if asked else _standing(case, before.verdict, last, policy, str(version))
    if method == Method.UNRESOLVED:  # Old gold is the start only where a person reopened it.
        from_standing = bool(
            standing and not standing.unusable and history and history[-1].reviewer
        )
    else:
        from_standing = not verdict.questions
    draft, changed = _draft(store, reviewer, version, before, offered, policy)
    raters, texts = _raters(store, case, offered, policy), reason_texts(project)
    return Task(
        **frame(store, case, str(version), draft),
        population=case.population,
        method_id=method,
        method=METHODS[method].title,
        settled=method != Method.UNRESOLVED,
        reasons={} if unmarked else {name: texts.get(name, name) for name in verdict.reasons},
        raters=raters,
        proposals=[p | {"flagged": False} for p in offered.proposals]
        if unmarked
        else offered.proposals,
        masks=_mask_outlines(case, standing, offered),
        scales=_scales(project, case, standing),
        ratings=ratings_by_rule(case, policy),
        standing=standing,
        starts_from_standing=from_standing,
        takes_answers=takes_answers(outcome),
        stale_draft=changed is not None,
        changed=changed,
        has_votes=any(before.evidence.ballots),
        votes_seen=shows_votes(before.verdict, asked)
        or reviews.has_seen_votes(store, key, reviewer),
        held_by=holds.held_by_others(store, holds.Holder(reviewer, tab)).get(key),
        revisions=[
            TaskRevision(
                revision=r.review.revision,
                state=r.review.state,
                reviewer=r.reviewer,
                at=r.at,
                note=r.note,
            )
            for r in history
        ],
    )


def _suggested(verdict: Verdict) -> set[str]:
    return {obj.id for obj in verdict.objects if obj.settled_by == "suggestion"}


def _last_review(outcome: Outcome, history: list[reviews.Revision]) -> Review | None:
    """Return the latest completed review, with any boxes that a second look has added to it."""
    latest_first = [outcome.evidence.review, *(revision.review for revision in reversed(history))]
    last = next((old for old in latest_first if old and old.state == "completed"), None)
    if last is None or outcome.verdict.method_id != Method.REVIEWED:
        return last
    added = [box for obj in outcome.verdict.objects for box in obj.kept]
    return last.model_copy(update={"boxes": (*last.boxes, *added)})


def _draft(
    store: Store, reviewer: str, now: Version, before: Outcome, offered: Offer, policy: Policy
) -> tuple[Edit | None, str | None]:
    """Return the reviewer's draft to go on with, and what has changed since it was begun."""
    case = before.evidence.case
    if (draft := draft_of(store, case.key, reviewer)) is None:
        return None, None
    later = answered_since(store, case.key, Version.parse(draft.version))
    numbered = enumerate(before.verdict.objects)
    answered = {f"o{n}" for n, obj in numbered if obj.answer and obj.answer.question in later}
    changed = change_since(store, case.key, draft.version, now)
    return resumed(draft, now, case, offered, policy, answered), changed


def takes_answers(outcome: Outcome) -> bool:
    """Say whether the image is settled object by object, with no review of the whole over that."""
    return bool(outcome.verdict.objects) and outcome.evidence.review is None


def before_review(derive: Deriver, outcome: Outcome) -> Outcome:
    """Return what the rules, the judges and the answers make of the image without its review."""
    return derive.of(outcome.evidence.case, None) if outcome.evidence.review else outcome


def shows_votes(verdict: Verdict, reopened: Collection[str] = ()) -> bool:
    """Say whether the editor shows anything as settled by the judges, which reveals their vote."""
    if verdict.objects:
        return any(obj.settled_by == "judges" and obj.id not in reopened for obj in verdict.objects)
    return verdict.origin == "council"


def ratings_by_rule(case: Case, policy: Policy) -> Ratings:
    given = agreement.given_ratings(case.raters, policy)
    return agreement.medians(given) if policy.agreement == "objects" else agreement.minima(given)


def _raters(store: Store, case: Case, offered: Offer, policy: Policy) -> list[TaskRater]:
    pseudonyms = cases.Pseudonyms(store)
    return [
        TaskRater(
            name=pseudonyms[rater.annotator] if rater.annotator else f"unnamed-{n + 1}",
            unusable=rater.report == "unusable",
            ratings=rater.ratings,
            boxes=policy.renamed(rater.boxes),
            objects=offered.objects[n],
        )
        for n, rater in enumerate(case.raters)
    ]


def _scales(project: Workspace, case: Case, standing: Edit | None) -> dict[str, tuple[int, int]]:
    scales = project.settings.ratings
    if "ratings" in project.settings.model_fields_set:
        return scales
    given = [source.ratings or {} for source in (*case.annotations, standing) if source]
    return scales if any(r.get(name) is not None for r in given for name in scales) else {}


def _mask_outlines(case: Case, standing: Edit | None, offered: Offer) -> dict[str, Polygon]:
    boxes = [box for work in (*case.annotations, standing) if work for box in work.boxes or ()]
    boxes += [proposal["box"] for proposal in offered.proposals]
    masked = {box.mask.counts: box for box in boxes if box.mask}
    return {
        counts: tuple(
            tuple((obj - box.xyxy[0], y - box.xyxy[1]) for obj, y in ring)
            for ring in overlap.outline(box)
        )
        for counts, box in masked.items()
    }


def _standing(
    case: Case, verdict: Verdict, last: Review | None, policy: Policy, version: str
) -> Edit | None:
    """Return the last completed review as an edit, or else the verdict, if it is settled."""
    basis: Basis
    if last:
        source = [rater for rater in case.raters if rater.id == last.basis_annotation]
        basis = "union" if last.basis == "union" else "blank"
        boxes, ratings, unusable = policy.renamed(last.boxes), last.ratings, last.unusable
    elif verdict.method_id != Method.UNRESOLVED:
        boxes, ratings, unusable = verdict.boxes, verdict.ratings, not verdict.is_gold
        basis = "union" if verdict.origin == "council" or verdict.objects else "blank"
        source = [r for r in case.raters if basis == "blank" and policy.renamed(r.boxes) == boxes]
    else:
        return None
    return Edit.model_construct(
        version=version,
        basis="annotator" if source else basis,
        rater=case.raters.index(source[0]) + 1 if source else None,
        boxes=tuple(boxes),
        ratings=ratings,
        unusable=unusable,
    )
