"""The options of a run, and their checks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

from council.errors import CouncilError
from council_app.workspace import Workspace
from gold import clock
from gold.store.ballots import MissingBallots, find_missing
from judges.presets import ROUTES, RouteName
from judges.seating import Seated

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
    learn_from: Workspace | None = None
    """The project whose examples the seats are given, if it is another than the one that is run."""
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

    def missing_ballots(
        self, project: Workspace, seats: Sequence[Seated], examples: str | None
    ) -> MissingBallots:
        """`examples` is the digest of what the seats that learn would now learn from."""
        return find_missing(
            project.store,
            [one.seat for one in seats],
            limit=self.limit,
            reask_since=self.reask_since(project),
            see_pictures=[one.seat for one in seats if one.advises_from_pictures],
            examples={one.seat: examples for one in seats if examples and one.abilities.learns},
        )
