"""Each revision of a review keeps the case and the pixels that it was made on, and never changes.

A review stands while the picture and the raters' boxes that were reviewed are still there. Names, IDs,
order, attributes, ratings, and raters who were added, merged or excluded play no part in that.
"""

import time
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from council.cases import Annotation, Case
from council.identity import Seen, identity
from council.methods import Method
from council.review import Review
from gold.clock import now
from gold.store import Store, cases, labels, pictures, rater_names
from gold.store.holds import Holder


class Revision(NamedTuple):
    review: Review
    reviewer: str | None
    at: str
    seconds: float | None
    note: str | None
    """A note is set if no person reopened the image, but its evidence changed."""


def latest(store: Store, key: str) -> Review | None:
    """Return the newest review that holds for the image as it is now, or None if it has no review.

    If every review was of other pixels or boxes, the result is a review in the state `reopened`.
    """
    if not store.db.execute("SELECT 1 FROM reviews WHERE key = ?", (key,)).fetchone():
        return None
    case = cases.get(store, key, with_excluded=True)
    pixels = pictures.last_pixels(store, key)
    return standing(store, case, pixels, cases.excluded(store), labels.renames(store))


def standing(
    store: Store, case: Case, pixels: str | None, excluded: list[str], renames: Mapping[str, str]
) -> Review | None:
    """Return what `latest` would give in this state of the project. `case` has all its raters."""
    rows = store.db.execute(
        "SELECT body, note, case_body, pixels FROM reviews WHERE key = ? ORDER BY revision DESC",
        (case.key,),
    ).fetchall()
    present, now = cases.without(case, excluded), Seen(pixels, (case.width, case.height))
    excluded = sorted(rater_names.with_former(store, excluded)) if excluded and rows else excluded
    superseded = rater_names.superseded(store, case.key) if rows else []
    for body, note, case_body, reviewed_pixels in rows:
        review = Review.model_validate_json(body)
        if review.state == "reopened" and note is None:
            return review
        if review.state != "completed" or not case_body:
            continue
        reviewed = Case.model_validate_json(case_body)
        if Seen(reviewed_pixels, (reviewed.width, reviewed.height)).still_counts_on(now):
            newcomers = _newcomers(cases.without(reviewed, excluded), present, superseded, renames)
            if newcomers is not None:
                review = _rebased(review, reviewed, present, renames)
                return review.model_copy(update={"newcomers": newcomers}) if newcomers else review
    if not rows:
        return None
    last = Review.model_validate_json(rows[0][0])
    return Review(revision=last.revision + (last.state == "completed"), state="reopened")


def _drawn(annotation: Annotation, renames: Mapping[str, str]) -> tuple[str, ...]:
    return annotation.report, *sorted(identity(box, renames) for box in annotation.boxes)


def _newcomers(
    reviewed: Case, present: Case, superseded: list[Annotation], renames: Mapping[str, str]
) -> tuple[int, ...] | None:
    """Return the positions of the raters whose work was added since a review.

    It is None if any of the work that was reviewed has changed or is gone. Work that a merge of two
    raters has `superseded` is not gone.
    """
    if reviewed.annotations == present.annotations:
        return ()
    left = Counter(_drawn(annotation, renames) for annotation in reviewed.annotations)
    names, newcomers = {annotation.annotator for annotation in reviewed.annotations}, []
    for n, rater in sorted(
        enumerate(present.raters), key=lambda numbered: numbered[1].annotator not in names
    ):
        if left[drawn := _drawn(rater, renames)]:
            left[drawn] -= 1
        else:
            newcomers.append(n)
    left -= Counter(_drawn(annotation, renames) for annotation in superseded)
    return None if left.total() else tuple(sorted(newcomers))


def _rebased(review: Review, reviewed: Case, present: Case, renames: Mapping[str, str]) -> Review:
    """Return the review with the present ID of the annotation that the reviewer started from."""
    start = next((a for a in reviewed.annotations if a.id == review.basis_annotation), None)
    if start is None or start in present.annotations:
        return review
    alike = [a for a in present.raters if _drawn(a, renames) == _drawn(start, renames)]
    if not alike:  # Its rater is excluded, or their later work has superseded it.
        return review.model_copy(update={"basis": "blank", "basis_annotation": None})
    same = max(alike, key=lambda a: (a.annotator == start.annotator, a.id == start.id))
    return review.model_copy(update={"basis_annotation": same.id})


def append(
    store: Store,
    key: str,
    review: Review,
    *,
    reviewer: str | None = None,
    seconds: float | None = None,
) -> int:
    """Add a revision of the image as it is now and return its number, inside `store.writing()`."""
    pixels = pictures.current(store, key).pixels
    stored = _stored(store, key)
    added = history(store, key)[len(stored) :]
    number = max([review.revision, *(old.review.revision + 1 for old in (*stored, *added))])
    review = review.model_copy(update={"revision": number})
    seen = cases.body_of(store, key), pixels
    for revised, *rest in (*added, Revision(review, reviewer, now(), seconds, None)):
        body = revised.model_dump_json(exclude_defaults=True).encode()
        store.db.execute(
            "INSERT INTO reviews VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (key, revised.revision, revised.state, body, *rest, *seen),
        )
    pictures.keep_pixels(store, key)
    cases.unsettle(store, [key])
    return number


def history(store: Store, key: str) -> list[Revision]:
    """List an image's revisions, oldest first.

    If changed evidence has set the last review aside, a further entry says so.
    """
    revisions = _stored(store, key)
    if (review := latest(store, key)) and review.revision > revisions[-1].review.revision:
        query = "SELECT pixels FROM reviews WHERE key = ? ORDER BY revision DESC"
        (pixels,) = store.db.execute(query, (key,)).fetchone()
        same_pixels = Seen(pixels).still_counts_on(Seen(pictures.last_pixels(store, key)))
        what = "annotations" if same_pixels else "pixels"
        revisions.append(Revision(review, None, now(), None, f"its {what} changed"))
    return revisions


def _stored(store: Store, key: str) -> list[Revision]:
    rows = store.db.execute(
        "SELECT body, reviewer, at, seconds, note FROM reviews WHERE key = ? ORDER BY revision",
        (key,),
    )
    return [Revision(Review.model_validate_json(body), *rest) for body, *rest in rows]


def saved_since_last_answer(store: Store, reviewer: str) -> str | None:
    """Return the image that this person last reviewed whole, if they have answered nothing since.

    A review that a later revision has replaced does not count.
    """
    row = store.db.execute(
        "SELECT key FROM reviews WHERE reviewer = :name AND state = 'completed' AND at > (SELECT"
        " coalesce(max(at), '') FROM answers WHERE reviewer = :name AND undone_at IS NULL)"
        " AND revision = (SELECT max(revision) FROM reviews AS later WHERE later.key = reviews.key)"
        " ORDER BY at DESC LIMIT 1",
        {"name": reviewer},
    ).fetchone()
    return row[0] if row else None


def recent_seconds(store: Store, most: int) -> list[float]:
    """Return how many seconds each of the latest reviews took."""
    query = "SELECT seconds FROM reviews WHERE seconds > 0 ORDER BY rowid DESC LIMIT ?"
    return [seconds for (seconds,) in store.db.execute(query, (most,))]


def settled(store: Store) -> int:
    """Count the images on which a person has had the last word."""
    (images,) = store.db.execute(
        "SELECT (SELECT total(images) FROM tallies WHERE method_id = ?) + count(*)"
        " FROM verdicts WHERE method_id = ?"
        " AND EXISTS (SELECT 1 FROM reviews WHERE reviews.key = verdicts.key)",
        (Method.REVIEWED, Method.UNUSABLE),
    ).fetchone()
    return int(images)


def unsettled(store: Store) -> list[str]:
    """List the reviewed images whose stored verdicts are out of date."""
    query = "SELECT key FROM stale WHERE EXISTS (SELECT 1 FROM reviews WHERE key = stale.key)"
    return [key for (key,) in store.db.execute(query)]


def draft(store: Store, key: str, reviewer: str, *, blind: bool = False) -> bytes | None:
    row = store.db.execute(
        "SELECT body FROM drafts WHERE (key, reviewer, blind) = (?, ?, ?)", (key, reviewer, blind)
    ).fetchone()
    return row[0] if row else None


def drafted_by(store: Store, reviewer: str) -> list[str]:
    """List the images of which this person has a draft, latest first, outside any open audit."""
    rows = store.db.execute(
        "SELECT key FROM drafts WHERE reviewer = ? AND NOT drafts.blind"
        " AND key NOT IN (SELECT key FROM blind) ORDER BY edited DESC",
        (reviewer,),
    )
    return [key for (key,) in rows]


def save_draft(
    store: Store, key: str, holder: Holder, body: bytes, *, age: float = 0, blind: bool = False
) -> bool:
    """Save a draft that was last edited `age` seconds ago, and say whether it was stored.

    It does not replace a draft that another tab has edited since then.
    """
    saved = store.db.execute(
        "INSERT INTO drafts VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET body = excluded.body, tab = excluded.tab, edited = excluded.edited"
        " WHERE tab = excluded.tab OR edited <= excluded.edited",
        (key, holder.reviewer, blind, body, holder.tab, time.time() - age),
    )
    return saved.rowcount > 0


def clear_draft(
    store: Store, key: str, reviewer: str, *, blind: bool = False, of_tab: str | None = None
) -> None:
    """Delete one person's draft. With `of_tab`, it stays unless that tab was the last to save it."""
    store.db.execute(
        "DELETE FROM drafts WHERE (key, reviewer, blind, tab) = (?, ?, ?, coalesce(?, tab))",
        (key, reviewer, blind, of_tab),
    )


def note_votes_seen(store: Store, key: str, reviewer: str) -> None:
    store.db.execute("INSERT OR IGNORE INTO votes_seen VALUES (?, ?)", (key, reviewer))


def has_seen_votes(store: Store, key: str, reviewer: str) -> bool:
    query = "SELECT 1 FROM votes_seen WHERE (key, reviewer) = (?, ?)"
    return store.db.execute(query, (key, reviewer)).fetchone() is not None
