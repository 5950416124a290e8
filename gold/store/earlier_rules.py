"""What a project of format 2 stored under rules version 2, until it has been brought up to date."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from council.methods import Method
from council.objects.model import QuestionAnswer
from gold.store import Store, answers, cases


class RulesChange(NamedTuple):
    """This counts how the stored verdicts differ from those of the earlier rules."""

    reopened: int
    """This field and the next three count images."""
    now_gold: int
    other_boxes: int
    reviews_restored: int
    answers_restored: int
    ballots_set_aside: int


def keys_to_place(store: Store, most: int) -> list[str]:
    """Return some of the images whose answers have yet to be given their places."""
    return [key for (key,) in store.db.execute("SELECT key FROM answers_to_place LIMIT ?", (most,))]


def place_answers(
    store: Store, key: str, with_places: Callable[[Sequence[QuestionAnswer]], list[QuestionAnswer]]
) -> None:
    """Add its place to each of an image's answers. Call inside `store.writing()`."""
    rows = store.db.execute("SELECT number, body FROM answers WHERE key = ?", (key,)).fetchall()
    placed = with_places([QuestionAnswer.model_validate_json(body) for _, body in rows])
    store.db.executemany(
        "UPDATE answers SET body = ? WHERE number = ?",
        [
            (answers.encode(answer), number)
            for (number, _), answer in zip(rows, placed, strict=True)
        ],
    )
    store.db.execute("DELETE FROM answers_to_place WHERE key = ?", (key,))
    cases.unsettle(store, [key])


def are_kept(store: Store) -> bool:
    """Say whether the earlier verdicts are still there, because the user has not been told."""
    return store.db.execute("SELECT 1 FROM earlier_verdicts").fetchone() is not None


def compare_and_forget(store: Store) -> RulesChange:
    """Compare the stored verdicts with the earlier ones, which are then deleted."""
    with store.writing() as db:
        totals = db.execute(
            """SELECT total(old.boxes NOT NULL AND records.key IS NULL),
                total(old.boxes IS NULL AND records.key NOT NULL),
                total(old.boxes != json_extract(CAST(records.body AS TEXT), '$.boxes')),
                total(new.method_id = :reviewed AND old.method_id != :reviewed),
                total(max(new.answers - old.answers, 0)),
                total(iif(new.method_id = :reviewed, 0, max(old.ballots - new.ballots, 0)))
            FROM earlier_verdicts AS old JOIN verdicts AS new USING (key)
            LEFT JOIN records USING (key)""",
            {"reviewed": Method.REVIEWED},
        ).fetchone()
        db.execute("DELETE FROM earlier_verdicts")
    return RulesChange(*map(int, totals))
