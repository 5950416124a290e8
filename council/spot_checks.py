"""What spot checks found: how often a person disagreed with a decision that was made without one."""

from typing import Literal

from typing_extensions import TypedDict

TOLERATED = 0.05
"""An error rate is `too_high` once its whole interval lies above this, and judges then fail."""


class ErrorRate(TypedDict):
    of: Literal["majority", "council", "seat"]
    name: str
    """`Raters' majority`, `Council`, or the seat's model."""
    checked: int
    """A seat's abstentions are not counted."""
    errors: int
    rate: float
    interval: list[float]
    """Exact, two-sided, at 95%."""
    too_high: bool


class SpotChecks(TypedDict):
    answered: int
    unanswered: int
    rates: list[ErrorRate]
    """Only of those who have been checked."""
