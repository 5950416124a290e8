"""Holds record who is working on which image, so that no two people are handed the same one.

One hold covers an image in the editor, in an audit and among the questions. It is advice to the
queues only: whoever opens a held image by its key is warned, and may still save it.
"""

import time
from collections.abc import Iterable
from typing import NamedTuple

from gold.store import Store

TAB_SECONDS = 150
"""A page renews its holds every 20 seconds, or once a minute when the browser slows it down."""
PROGRAM_SECONDS = 15 * 60
"""A caller without a tab has this long, since it renews only by asking for more or saving a draft.
"""
LEAVING_SECONDS = 8
"""A closing tab keeps its holds long enough for a reload, or for a move to another page."""


class Holder(NamedTuple):
    """Two tabs are two holders, even under one name."""

    reviewer: str
    tab: str = ""


def hand_out(
    store: Store, holder: Holder, candidates: Iterable[str], count: int, keep: Iterable[str] = ()
) -> list[str]:
    """Hold the first `count` free candidates, and `keep`. Let go of all others.

    `candidates` is read inside the transaction, and no further than needed.
    """
    with store.writing():
        taken = held_by_others(store, holder)
        free = (key for key in candidates if key not in taken)
        keys: dict[str, None] = {}
        while len(keys) < count and (key := next(free, None)) is not None:
            keys[key] = None
        hold_only(store, holder, [*keep, *keys])
    return list(keys)


def take(store: Store, holder: Holder, keys: Iterable[str]) -> None:
    """Take or renew the holds on those of these images that nobody else holds."""
    with store.writing() as db:
        db.executemany(
            "INSERT INTO holds VALUES (?, ?, ?, ?, 0) ON CONFLICT DO UPDATE"
            " SET reviewer = excluded.reviewer, tab = excluded.tab, until = excluded.until,"
            " for_questions = for_questions AND (reviewer, tab) = (excluded.reviewer, excluded.tab)"
            " WHERE (reviewer, tab) = (excluded.reviewer, excluded.tab) OR until <= ?",
            [(key, *holder, _until(holder), time.time()) for key in keys if key],
        )


def hold_only(store: Store, holder: Holder, keys: Iterable[str]) -> None:
    """Hold these images, and let go of all others."""
    with store.writing() as db:
        db.execute(
            "DELETE FROM holds WHERE (reviewer, tab) = (?, ?) OR until <= ?", (*holder, time.time())
        )
        take(store, holder, keys)


def hold_for_questions(store: Store, holder: Holder, keys: Iterable[str]) -> None:
    """Do what `hold_only` does, for someone who answers questions and has no editor open."""
    with store.writing() as db:
        hold_only(store, holder, keys)
        db.execute("UPDATE holds SET for_questions = 1 WHERE (reviewer, tab) = (?, ?)", holder)


def in_editors(store: Store) -> list[str]:
    """List the images that someone has in an editor now."""
    rows = store.db.execute(
        "SELECT key FROM holds WHERE until > ? AND (NOT for_questions"
        " OR EXISTS (SELECT 1 FROM drafts WHERE (key, reviewer) = (holds.key, holds.reviewer)))",
        (time.time(),),
    )
    return [key for (key,) in rows]


def let_go(store: Store, holder: Holder, key: str) -> None:
    store.db.execute("DELETE FROM holds WHERE (key, reviewer, tab) = (?, ?, ?)", (key, *holder))


def renew(store: Store, holder: Holder, keys: Iterable[str] = ()) -> dict[str, str]:
    """Extend all of the holder's holds and take `keys`. Return who else holds any of those keys."""
    keys = list(keys)
    with store.writing():
        _set_until(store, holder, _until(holder))
        take(store, holder, keys)
        others = held_by_others(store, holder)
    return {key: others[key] for key in keys if key in others}


def leave(store: Store, holder: Holder) -> None:
    """End a closing tab's holds shortly, unless it comes back and renews them."""
    _set_until(store, holder, time.time() + LEAVING_SECONDS)


def held_by_others(store: Store, holder: Holder) -> dict[str, str]:
    """Map each image that someone else holds to that person's name."""
    query = "SELECT key, reviewer FROM holds WHERE (reviewer, tab) != (?, ?) AND until > ?"
    return dict(store.db.execute(query, (*holder, time.time())))


def people_at_work(store: Store) -> int:
    query = "SELECT count(DISTINCT reviewer) FROM holds WHERE until > ?"
    return int(store.db.execute(query, (time.time(),)).fetchone()[0])


def _until(holder: Holder) -> float:
    return time.time() + (TAB_SECONDS if holder.tab else PROGRAM_SECONDS)


def _set_until(store: Store, holder: Holder, until: float) -> None:
    store.db.execute("UPDATE holds SET until = ? WHERE (reviewer, tab) = (?, ?)", (until, *holder))
