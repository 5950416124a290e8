"""A review is a person's decision on one whole image."""

from collections import Counter
from typing import Literal

from pydantic import Field

from council.cases import Box, Case, Model, Ratings
from council.errors import CouncilError
from council.identity import identity_under
from council.policy import Policy
from council.rules import CURRENT, Rules

Basis = Literal["annotator", "union", "blank"]


class Review(Model):
    """This is the latest revision of a review.

    Drafts are not revisions, and never reach the rules.
    """

    revision: int
    state: Literal["completed", "reopened"] = "completed"
    basis: Basis = "blank"
    basis_annotation: str | None = None
    """If the basis is `annotator`, the reviewer started from the annotation with this ID."""
    boxes: tuple[Box, ...] = ()
    ratings: Ratings = Field(default_factory=dict)
    unusable: bool = False
    votes_seen: bool = False
    source_run_id: str | None = None
    """The ballots of this run left the image to a person."""
    newcomers: tuple[int, ...] = ()
    """The work of the raters at these positions in `case.raters` was imported after the review."""

    def kind(self, case: Case, policy: Policy, rules: Rules = CURRENT) -> str:
        """Return `accepted`, `edited` or `authored`, which follows from what the reviewer did."""
        if self.basis != "annotator":
            return "authored"
        start = next((a for a in case.annotations if a.id == self.basis_annotation), None)
        if start is None:
            raise CouncilError(f"{case.key} has no annotation {self.basis_annotation!r}")
        same_ratings = all(self.ratings.get(s) == start.ratings.get(s) for s in policy.ratings)
        identity = identity_under(rules, policy.renames)
        same_boxes = Counter(map(identity, self.boxes)) == Counter(map(identity, start.boxes))
        return "accepted" if same_ratings and same_boxes else "edited"
