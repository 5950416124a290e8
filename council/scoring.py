"""A project's `[scoring]` and `[gate]` tables say how detectors are scored and promoted."""

from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Annotated, Any, Self

from pydantic import Field

from council.cases import Model, Name
from council.errors import CouncilError

MOST_RESAMPLES = 100_000
Share = Annotated[float, Field(ge=0, le=1)]
Tolerance = Annotated[float, Field(ge=1e-6, lt=1)]


@dataclass(frozen=True)
class ScoringSettings:
    score_threshold: float = 0.5
    """This and `iou` set the operating point."""
    iou: float = 0.5
    max_dets: int = 100
    """AP counts this many detections of each label on each image."""
    crowded: int = 40
    """An image with more gold boxes than this is crowded."""
    exclude_crowded: bool = False
    resamples: int = 1000
    seed: int = 0
    hierarchy: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """This lists each group with the labels and groups that it holds."""

    def __post_init__(self) -> None:
        rules = {
            "score_threshold must be a number": isfinite(self.score_threshold),
            "iou must be over 0 and at most 1": 0 < self.iou <= 1,
            "max_dets must be 1 or more": 1 <= self.max_dets < 2**31,
            "crowded and seed must be 0 or more": min(self.crowded, self.seed) >= 0,
            f"resamples must be 100 to {MOST_RESAMPLES:,}": 100 <= self.resamples <= MOST_RESAMPLES,
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise ValueError(broken[0])
        self.lineages()

    def but(self, **given: Any) -> Self:
        """Return a copy in which these values replace the settings, except those that are None."""
        try:
            return replace(self, **{k: value for k, value in given.items() if value is not None})
        except ValueError as error:
            raise CouncilError(str(error)) from error

    def lineages(self) -> dict[str, list[str]]:
        """List for each name in a group the name itself, its group, that group's group, and so on."""
        parents: dict[str, str] = {}
        for group, members in self.hierarchy.items():
            for member in members:
                if member != group and parents.setdefault(member, group) != group:
                    raise ValueError(
                        f"hierarchy: {member!r} is in {parents[member]!r} and {group!r}"
                    )
        lineages = {name: [name] for name in parents}
        for line in lineages.values():
            while line[-1] in parents:
                if parents[line[-1]] in line:
                    raise ValueError(f"hierarchy: {parents[line[-1]]!r} is inside itself")
                line.append(parents[line[-1]])
        return lineages


class GateSettings(Model):
    min_ap_gain: Share = 0.005
    safety_classes: tuple[Name, ...] = ()
    safety_min_recall: Share = 0.5
    safety_recall_drop: Share = 0.05
    """The gate refuses a fall of this much or more. `safety_ap_drop` is the same for AP."""
    safety_ap_drop: Share = 0.10
    safety_confusion_cost: Annotated[float, Field(ge=0)] = 1.0
    max_overstatement: Share = 0.15
    """Recall on the gold may lie this far above the audited recall."""
    blind_audit_required: bool = False
    tolerance: Tolerance = 0.05
    """A fitted threshold may let through this share of false accepts."""
    safety_tolerance: Tolerance = 0.01
