"""People's answers to questions are never changed. One that is undone stays, marked as such."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from council.cases import Case
from council.identity import Seen
from council.objects.answers import backed_by
from council.objects.model import QuestionAnswer
from gold.clock import now
from gold.store import Store, cases, pictures


class NewAnswer(NamedTuple):
    key: str
    answer: QuestionAnswer
    spot_check: bool = False
    found_error: bool | None = None
    """For a detector's question, this says whether the answer changes the annotation."""


def standing(store: Store, key: str) -> list[QuestionAnswer]:
    """Return the answers that are not undone and that count on the image's picture, oldest first."""
    if case := cases.find(store, key, with_excluded=True) if cases.excluded(store) else None:
        return standing_on(store, case, cases.excluded(store))
    return [QuestionAnswer.model_validate_json(body) for body, _, _ in _standing_rows(store, key)]


def standing_on(store: Store, case: Case, excluded: Collection[str]) -> list[QuestionAnswer]:
    """Return what `standing` would give with these raters excluded. `case` has all its raters."""
    given = [QuestionAnswer.model_validate_json(row[0]) for row in _standing_rows(store, case.key)]
    left_out = [
        box
        for annotation in case.annotations
        if annotation.annotator in excluded
        for box in annotation.boxes
    ]
    return backed_by(given, left_out) if left_out else given


def reviewers(store: Store, key: str) -> dict[str, str]:
    """Return who gave the answer that counts, for each question of this image."""
    return {question: reviewer for _, question, reviewer in _standing_rows(store, key)}


def _standing_rows(store: Store, key: str) -> list[tuple[bytes, str, str]]:
    """Return the body, question and reviewer of each answer that counts on the present pixels.

    The rules compare the image's size, since that is part of the case.
    """
    rows = store.db.execute(
        "SELECT pixels, body, question, reviewer FROM answers"
        " WHERE key = ? AND undone_at IS NULL ORDER BY number",
        (key,),
    )
    now = Seen(pictures.last_pixels(store, key))
    return [row[1:] for row in rows if Seen(row[0]).still_counts_on(now)]


def encode(answer: QuestionAnswer) -> bytes:
    return answer.model_dump_json(exclude_defaults=True).encode()


def add(
    store: Store, answers: Sequence[NewAnswer], reviewer: str, seconds: float | None = None
) -> None:
    """Store answers that were given together, in `seconds`. Call inside `store.writing()`."""
    at, each = now(), seconds / len(answers) if seconds and answers else None
    pixels = {key: pictures.current(store, key).pixels for key in {given.key for given in answers}}
    for key, answer, spot_check, found_error in answers:
        body = encode(answer)
        store.db.execute(
            "INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            (key, answer.question, body, pixels[key], spot_check, found_error, reviewer, at, each),
        )
    for key in pixels:
        pictures.keep_pixels(store, key)
    cases.unsettle(store, pixels)


def undo(store: Store, key: str, question: str, reviewer: str) -> bool:
    """Take back a reviewer's last answer to a question, and say whether there was one.

    An earlier answer about that place then counts again. Call inside `store.writing()`.
    """
    undone = store.db.execute(
        "UPDATE answers SET undone_at = ? WHERE number = (SELECT max(number) FROM answers"
        " INDEXED BY answers_by_key WHERE (key, question, reviewer) = (?, ?, ?) AND undone_at IS NULL)",
        (now(), key, question, reviewer),
    ).rowcount
    if undone:
        cases.unsettle(store, [key])
    return bool(undone)


def latest_by(store: Store, reviewer: str) -> list[tuple[str, str]]:
    """List the key and question of the reviewer's last answer, or of all on their last sheet."""
    theirs = "FROM answers WHERE reviewer = :name AND undone_at IS NULL"
    query = f"SELECT key, question {theirs} AND at = (SELECT max(at) {theirs}) ORDER BY number"
    return store.db.execute(query, {"name": reviewer}).fetchall()


def count(store: Store) -> int:
    """Count the answers that are not undone."""
    query = "SELECT (SELECT count(*) FROM answers) - count(*) FROM answers WHERE undone_at NOT NULL"
    return int(store.db.execute(query).fetchone()[0])


def recent_seconds(store: Store, most: int) -> list[float]:
    query = "SELECT seconds FROM (SELECT * FROM answers ORDER BY number DESC LIMIT ?) WHERE seconds"
    return [seconds for (seconds,) in store.db.execute(query, (most,))]


def recent_findings(store: Store, most: int) -> list[bool]:
    """Say for each of the latest answers to a detector's questions whether it found an error."""
    rows = store.db.execute(
        "SELECT found_error FROM answers WHERE found_error IS NOT NULL AND undone_at IS NULL"
        " ORDER BY number DESC LIMIT ?",
        (most,),
    )
    return [bool(found_error) for (found_error,) in rows]


def keys_to_place(store: Store, most: int) -> list[str]:
    """Return some of the images whose answers, stored under rules version 2, have no places yet."""
    return [key for (key,) in store.db.execute("SELECT key FROM answers_to_place LIMIT ?", (most,))]


def place_answers(
    store: Store, key: str, with_places: Callable[[Sequence[QuestionAnswer]], list[QuestionAnswer]]
) -> None:
    """Add its place to each of an image's answers. Call inside `store.writing()`."""
    rows = store.db.execute("SELECT number, body FROM answers WHERE key = ?", (key,)).fetchall()
    placed = with_places([QuestionAnswer.model_validate_json(body) for _, body in rows])
    store.db.executemany(
        "UPDATE answers SET body = ? WHERE number = ?",
        [(encode(answer), number) for (number, _), answer in zip(rows, placed, strict=True)],
    )
    store.db.execute("DELETE FROM answers_to_place WHERE key = ?", (key,))
    cases.unsettle(store, [key])
