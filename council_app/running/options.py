"""This module holds the options of a run, and checks their values."""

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
"""The store keeps here when an unfinished `--reask` began, so that the next one resumes it."""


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
    """The seats learn from this project's examples, in place of those of the one that is run."""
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
        """Find the ballots that this run has to ask for.

        `examples` is the digest of the examples that a seat which learns would be given now.
        """
        return find_missing(
            project.store,
            [judge.seat for judge in seats],
            limit=self.limit,
            reask_since=self.reask_since(project),
            see_pictures=[judge.seat for judge in seats if judge.advises_from_pictures],
            examples={
                judge.seat: examples for judge in seats if examples and judge.abilities.learns
            },
        )
