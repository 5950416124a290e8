"""The store indexes the open questions, and keeps what their suggestions rest on.

The suggestions that `finish` accepted are evidence. The index and the model's facts are derived.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from typing import Literal, NamedTuple

from council.objects.suggestions import AcceptedSuggestion
from gold.store import Store, cases

Lean = Literal["keep", "drop", ""]
"""A lean says whether a question's suggestion keeps anything. It is empty for a tie."""
LEANS: dict[int, Lean] = {1: "keep", -1: "drop", 0: ""}


class Stage(IntEnum):
    """Questions are asked stage by stage."""

    READY = 0
    BEFORE_JUDGES = 1
    SECOND_LOOK = 2
    """A person has decided, and raters who came later drew it otherwise. No gold waits for it."""
    NO_PICTURE = 3
    NOT_ASKED = 9
    """This is a detector's doubt that lies beyond the limit, as the model now ranks the doubts."""


class QuestionGroup(NamedTuple):
    """The questions of a group are alike. Those that take yes or no can share a sheet."""

    label: str
    lean: Lean
    yes_or_no: bool


class QuestionRow(NamedTuple):
    """Rows sort in the order in which they are asked."""

    stage: int
    rank: float
    key: str
    id: str
    label: str
    lean: Lean
    yes_or_no: bool

    @property
    def group(self) -> QuestionGroup:
        return QuestionGroup(self.label, self.lean, bool(self.yes_or_no))


class Ranking(NamedTuple):
    """This is what a refit of the suggestion model makes of one question."""

    key: str
    id: str
    is_asked: bool
    rank: float
    lean: Lean


_COLUMNS = ", ".join(QuestionRow._fields)
_ASKED = f"stage < {Stage.NOT_ASKED}"


def replace(store: Store, keys: Sequence[str], rows: Sequence[QuestionRow]) -> None:
    """Replace all the rows of these images, inside `store.writing()`.

    A question keeps what the last refit gave it: its rank, its lean, and whether it is asked. A new
    one comes first until the next refit.
    """
    deleted = store.db.execute(
        "DELETE FROM questions WHERE key IN (SELECT value FROM json_each(?))"
        " RETURNING key, id, stage, rank, lean",
        (json.dumps(keys),),
    )
    before, new = {(key, question): rest for key, question, *rest in deleted}, []
    for stage, rank, key, question, label, lean, yes_or_no in rows:
        was, rank, lean = before.get((key, question), (Stage.READY, rank, lean))
        stage = was if Stage.NOT_ASKED in (stage, was) else stage
        new.append((stage, rank, key, question, label, lean, yes_or_no))
    store.db.executemany("INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?, ?)", new)


def close(store: Store, key: str, ids: Sequence[str]) -> None:
    """Take answered questions out before their image is settled, inside `store.writing()`."""
    rows = [(key, question) for question in ids]
    store.db.executemany("DELETE FROM questions WHERE (key, id) = (?, ?)", rows)


def rank(store: Store, rankings: Sequence[Ranking], stage: int) -> None:
    """Store a refit, inside `store.writing()`. A doubt that is now asked joins this `stage`."""
    store.db.executemany(
        f"UPDATE questions SET rank = ?4, lean = ?5, stage = iif({_ASKED}, stage, ?6)"
        f" WHERE (key, id) = (?1, ?2) AND ?3 AND NOT ({_ASKED} AND (rank, lean) = (?4, ?5))",
        [(*ranking, stage) for ranking in rankings if ranking.is_asked],
    )
    store.db.executemany(
        f"UPDATE questions SET stage = {Stage.NOT_ASKED} WHERE (key, id) = (?, ?) AND {_ASKED}",
        [ranking[:2] for ranking in rankings if not ranking.is_asked],
    )


def leans_of(store: Store, key: str) -> dict[str, Lean]:
    """Return the lean of each question that is asked about this image."""
    query = f"SELECT id, lean FROM questions WHERE key = ? AND +{_ASKED}"
    return dict(store.db.execute(query, (key,)))


def size(store: Store) -> int:
    """Count the rows, whether or not they are asked."""
    return int(store.db.execute("SELECT total(questions) FROM question_counts").fetchone()[0])


def second_looks(store: Store) -> int:
    """Count the objects on which later raters contradict a person."""
    query = "SELECT total(questions) FROM question_counts WHERE stage = ?"
    return int(store.db.execute(query, (Stage.SECOND_LOOK,)).fetchone()[0])


def commonest_stage(store: Store) -> int:
    """Return the stage that most of the asked questions are in."""
    row = store.db.execute(
        f"SELECT stage FROM question_counts WHERE {_ASKED} AND questions > 0"
        f" AND stage != {Stage.SECOND_LOOK} GROUP BY stage ORDER BY sum(questions) DESC"
    ).fetchone()
    return int(row[0]) if row else Stage.READY


def in_order(store: Store, group: QuestionGroup | None = None) -> Iterator[QuestionRow]:
    """Yield the open questions in the order in which they are asked, reading a page at a time."""
    among = "(label, lean, yes_or_no) = (?, ?, ?) AND" if group else ""
    query = (
        f"SELECT {_COLUMNS} FROM questions WHERE {among} (stage, rank, key, id) > (?, ?, ?, ?)"
        f" AND {_ASKED} ORDER BY stage, rank, key, id LIMIT 200"
    )
    last: Sequence[object] = (-1, 0, "", "")
    while page := store.db.execute(query, (*(group or ()), *last)).fetchall():
        yield from map(QuestionRow._make, page)
        last = page[-1][:4]


def counts(store: Store) -> dict[tuple[QuestionGroup, Stage], int]:
    """Count the open questions by group and stage, without those of images in an open audit."""
    rows = store.db.execute(
        "SELECT label, lean, yes_or_no, stage, sum(questions) FROM ("
        " SELECT * FROM question_counts UNION ALL SELECT label, lean, yes_or_no, stage, -1"
        " FROM questions WHERE key IN (SELECT key FROM blind)"
        f") WHERE {_ASKED} GROUP BY 1, 2, 3, 4 HAVING sum(questions) > 0"
    )
    return {
        (QuestionGroup(label, lean, bool(yes_or_no)), Stage(stage)): count
        for label, lean, yes_or_no, stage, count in rows
    }


_CHANGED = "facts changed"

Name = tuple[str, str]
"""A question is named by its image's key and its ID."""


class Accepted(NamedTuple):
    """This is an `AcceptedSuggestion` as it is stored."""

    among: str
    kept: str
    chance: float


class ImageFacts(NamedTuple):
    """This is a row of the table `suggestion_facts`."""

    key: str
    accepted: int
    promoted: int
    names: str
    tables: Sequence[bytes]


def accepted_suggestions(store: Store, key: str) -> list[AcceptedSuggestion]:
    """Return what was accepted on an image, whether or not it still counts."""
    query = "SELECT question, among, kept, chance FROM accepted_suggestions WHERE key = ?"
    return [
        AcceptedSuggestion(question=question, among=among, kept=kept.split(), chance=chance)
        for question, among, kept, chance in store.db.execute(query + " ORDER BY question", (key,))
    ]


def any_accepted(store: Store) -> bool:
    return store.db.execute("SELECT 1 FROM accepted_suggestions").fetchone() is not None


def all_accepted(store: Store) -> dict[Name, Accepted]:
    rows = store.db.execute("SELECT * FROM accepted_suggestions")
    return {(key, question): Accepted(*rest) for key, question, *rest in rows}


def change_accepted(
    store: Store, before: Mapping[Name, Accepted], after: Mapping[Name, Accepted]
) -> bool:
    """Store `after` in place of `before`, inside `store.writing()`. Return whether they differ."""
    gone = [name for name in before if name not in after]
    new = [(*name, *row) for name, row in after.items() if before.get(name) != row]
    store.db.executemany("DELETE FROM accepted_suggestions WHERE (key, question) = (?, ?)", gone)
    store.db.executemany("REPLACE INTO accepted_suggestions VALUES (?, ?, ?, ?, ?)", new)
    cases.unsettle(store, sorted({key for key, _ in gone} | {row[0] for row in new}))
    return bool(gone or new)


def save_facts(store: Store, keys: Sequence[str], images: Sequence[ImageFacts]) -> None:
    """Replace the facts of these keys, inside `store.writing()`. Some images have none."""
    without = set(keys).difference([image.key for image in images])
    store.db.executemany("DELETE FROM suggestion_facts WHERE key = ?", zip(without))
    store.db.executemany(
        f"REPLACE INTO suggestion_facts VALUES ({', '.join('?' * 13)})",
        [(*image[:4], *image.tables) for image in images],
    )
    store.db.execute("UPDATE meta SET value = value + ? WHERE name = ?", (len(images), _CHANGED))


def all_facts(store: Store) -> Iterator[tuple[str, str, list[bytes]]]:
    """Yield each image's key, the names of its questions and its tables, in the order of keys."""
    for key, _, _, names, *tables in store.db.execute(
        "SELECT * FROM suggestion_facts ORDER BY key"
    ):
        yield key, names, tables


def facts_changed(store: Store) -> int:
    """Return how many times the facts of an image have changed, in the project's whole life."""
    return int(store.get(_CHANGED) or 0)


def suggestion_counts(store: Store) -> tuple[int, int]:
    """Count the questions settled by their suggestion, and the answered doubts beyond the limit."""
    query = (
        "SELECT total(accepted), total(promoted) FROM suggestion_facts WHERE accepted OR promoted"
    )
    taken, promoted = store.db.execute(query).fetchone()
    return int(taken), int(promoted)
