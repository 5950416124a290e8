"""The queue lists the images that wait for a person, and hands them out."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from typing_extensions import TypedDict

from council.methods import AWAITING_BALLOTS
from council_app.reviewing.revisions import desk_of
from council_app.reviewing.tasks import Task, task
from council_app.settling.run_lock import refresh_unless_running
from council_app.workspace import Workspace
from gold.store import holds, reviews, verdicts
from gold.store.verdicts import QUEUE, Filter, Listed

EVERYTHING = Filter()
PACE_OVER = 30
"""The pace is the mean time of this many of the latest reviews."""


class Page(TypedDict):
    items: list[Listed]
    next: str | None
    """Pass it as `after` for the following page. It is null on the last page."""


class ReviewProgress(TypedDict):
    left: int
    reasons: dict[str, int]
    with_judges: int
    """A run is asking about this many of those left. They are handed to nobody."""
    reviewed: int
    seconds_per_image: float | None
    seconds_left: float | None
    """This assumes that pace, and shares the work among the people who are reviewing now."""


def images(
    project: Workspace,
    only: Filter = EVERYTHING,
    *,
    method: str | None = QUEUE,
    after: str = "",
    limit: int = 100,
) -> Page:
    """Return a page of the queue, of the images with one method, or of all, in key order."""
    refresh_unless_running(project)
    items = verdicts.page(project.store, method, only, after, limit + 1)
    return Page(items=items[:limit], next=items[limit - 1]["key"] if items[limit:] else None)


def search(
    project: Workspace, text: str, limit: int = 100, *, invitee: str | None = None
) -> list[Listed]:
    """List the image with this key, then those whose keys hold the text. No text gives the queue.

    An invitee finds the queue and the images that they have worked on, even with no text.
    """
    refresh_unless_running(project)
    if not text and not invitee:
        return verdicts.page(project.store, QUEUE, EVERYTHING, "", limit)
    return verdicts.search(project.store, text, limit, open_to=invitee)


def progress(project: Workspace, only: Filter = EVERYTHING) -> ReviewProgress:
    run_is_going, store = not refresh_unless_running(project), project.store
    with store.reading():
        waiting, times = verdicts.in_queue(store, only), reviews.recent_seconds(store, PACE_OVER)
        reasons: Counter[str] = Counter()
        for joined, count in waiting.items():
            reasons.update(dict.fromkeys(joined.split(","), count))
        left, pace = sum(waiting.values()), fmean(times) if times else None
        return ReviewProgress(
            left=left,
            reasons=dict(reasons.most_common()),
            with_judges=reasons[AWAITING_BALLOTS] if run_is_going else 0,
            reviewed=reviews.settled(store),
            seconds_per_image=pace and round(pace, 1),
            seconds_left=pace and round(left * pace / max(holds.people_at_work(store), 1)),
        )


def hand_out(
    project: Workspace,
    reviewer: str,
    only: Filter = EVERYTHING,
    *,
    after: str = "",
    count: int = 1,
    keep: Sequence[str] = (),
    tab: str = "",
    unmarked: bool = False,
) -> list[Task]:
    """Hand out the next images that nobody else holds, wrapping round at the queue's end.

    Those on which a judge has yet to vote come late, and not at all while a run is going. Those
    with no picture come last. The reviewer then holds these; `after`, the one that they are on;
    and `keep`, those that they may move to at any moment. They let go of all others.
    """
    run_is_going, store = not refresh_unless_running(project), project.store
    with store.writing():
        # A review that was completed a moment ago may be in `stale`, and not yet in `verdicts`.
        passed_over = set(reviews.unsettled(store))
        queue = verdicts.queue_from(store, only, after, with_awaiting=not run_is_going)
        wanted = (key for key in queue if key not in passed_over)
        keys = desk_of(project, reviewer, tab).hand_out(wanted, after, count, keep)
    return [task(project, key, reviewer, tab=tab, unmarked=unmarked) for key in keys]
