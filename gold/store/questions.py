"""An index of the open questions."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Literal, NamedTuple

from gold.store import Store

Lean = Literal["keep", "drop", ""]


class Stage(IntEnum):
    """Questions are asked stage by stage."""

    READY = 0
    BEFORE_JUDGES = 1
    NO_PICTURE = 2


class QuestionGroup(NamedTuple):
    """Questions that are alike. Those that take yes or no can share a sheet."""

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


_COLUMNS = ", ".join(QuestionRow._fields)


def replace(store: Store, keys: Sequence[str], rows: Sequence[QuestionRow]) -> None:
    """Replace all the rows of these images, inside `store.writing()`."""
    store.db.executemany("DELETE FROM questions WHERE key = ?", zip(keys))
    store.db.executemany("INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def first_of(store: Store, key: str) -> QuestionRow | None:
    """Return the image's question that is asked first."""
    query = f"SELECT {_COLUMNS} FROM questions WHERE key = ? ORDER BY +stage, rank LIMIT 1"
    row = store.db.execute(query, (key,)).fetchone()
    return QuestionRow._make(row) if row else None


def in_order(store: Store, group: QuestionGroup | None = None) -> Iterator[QuestionRow]:
    """The open questions, read a page at a time."""
    among = "(label, lean, yes_or_no) = (?, ?, ?) AND" if group else ""
    query = (
        f"SELECT {_COLUMNS} FROM questions WHERE {among} (stage, rank, key, id) > (?, ?, ?, ?)"
        " ORDER BY stage, rank, key, id LIMIT 200"
    )
    last: Sequence[object] = (-1, 0, "", "")
    while page := store.db.execute(query, (*(group or ()), *last)).fetchall():
        yield from map(QuestionRow._make, page)
        last = page[-1][:4]


def counts(store: Store) -> dict[tuple[QuestionGroup, Stage], int]:
    """Of the open questions, without those of images in an open audit."""
    rows = store.db.execute(
        "SELECT label, lean, yes_or_no, stage, sum(questions) FROM ("
        " SELECT * FROM question_counts UNION ALL SELECT label, lean, yes_or_no, stage, -1"
        " FROM questions WHERE key IN (SELECT key FROM blind)"
        ") GROUP BY 1, 2, 3, 4 HAVING sum(questions) > 0"
    )
    return {
        (QuestionGroup(label, lean, bool(yes_or_no)), Stage(stage)): count
        for label, lean, yes_or_no, stage, count in rows
    }
