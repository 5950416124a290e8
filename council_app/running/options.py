"""The options of a run, and their checks."""

from dataclasses import dataclass, field
from math import inf

from council.errors import CouncilError
from council_app.workspace import Workspace
from gold import clock
from gold.store.ballots import MissingBallots, find_missing
from judges.presets import ROUTES, RouteName

MOST_IN_FLIGHT = 1000
REASK_SINCE = "reask since"
"""The store key for when an unfinished `--reask` began, so that the next one resumes it."""


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    reask: bool = False
    limit: int | None = None
    concurrency: int | None = None
    route: RouteName | None = None
    budget: float | None = None
    early_stop: bool = False
    check: bool = True
    given_at: str = field(default_factory=clock.now)

    def __post_init__(self) -> None:
        if self.budget is not None and not 0 <= self.budget < inf:
            raise CouncilError("the budget must be a number of dollars, 0 or more")
        if self.limit is not None and self.limit < 0:
            raise CouncilError("the limit must be a number of images, 0 or more")
        if self.concurrency is not None and not 1 <= self.concurrency <= MOST_IN_FLIGHT:
            raise CouncilError(f"the concurrency must be from 1 to {MOST_IN_FLIGHT:,} calls")
        if self.route is not None and self.route not in ROUTES:
            raise CouncilError(f"the route must be {' or '.join(ROUTES)}")

    def reask_since(self, project: Workspace) -> str | None:
        return (project.store.get(REASK_SINCE) or self.given_at) if self.reask else None

    def missing_ballots(self, project: Workspace) -> MissingBallots:
        since = self.reask_since(project)
        return find_missing(project.store, project.seats, limit=self.limit, reask_since=since)
