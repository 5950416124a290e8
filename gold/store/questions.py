"""An index of the open questions."""

import json
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Literal, NamedTuple

from gold.store import Store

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
