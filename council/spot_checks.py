"""Spot checks measure how often a person disagrees with a decision that was made without one."""

from typing import Literal

from typing_extensions import TypedDict

TOLERATED = 0.05
"""An error rate is `too_high` once its whole interval lies above this, and judges then fail."""


class ErrorRate(TypedDict):
    of: Literal["majority", "council", "seat"]
    name: str
    """The name is `Raters' majority`, `Council`, or the seat's model."""
    checked: int
    """A seat's abstentions are not counted."""
    errors: int
    rate: float
    interval: list[float]
    """This is the exact, two-sided 95% interval."""
    too_high: bool


class SpotChecks(TypedDict):
    answered: int
    unanswered: int
    rates: list[ErrorRate]
    """Only those deciders have a rate whose decisions have been checked."""
