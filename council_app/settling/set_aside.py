"""This module tells the user of reviews, answers and ballots that no longer count."""

import logging

from council_app.wording import some
from gold.formats.ledger import SetAside
from gold.store import Store, pictures, verdicts

log = logging.getLogger("council")


def in_words(lost: SetAside) -> str:
    """Word what was set aside, as in "2 reviews and 6 ballots", or return "" if nothing was."""
    counts = {"review": lost["reviews"], "answer": lost["answers"], "ballot": lost["ballots"]}
    *others, last = [some(count, noun) for noun, count in counts.items() if count] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def notice_changed_pictures(store: Store) -> None:
    """Look at every picture's file, and say what its new pixels set aside."""
    if not (changed := pictures.rescan(store)):
        return
    work = verdicts.work_by_image(store)
    keys = [key for key in changed if key in work]
    lost = SetAside(
        reviews=sum(work[key].is_reviewed for key in keys),
        answers=sum(work[key].answers for key in keys),
        ballots=sum(work[key].ballots for key in keys),
    )
    if keys:
        log.warning(
            "The pixels of %s changed, such as %s, which sets aside %s. That work is kept, and "
            "counts again if you restore them.",
            some(len(keys), "picture"),
            keys[0],
            in_words(lost),
        )
