"""This package puts a docket to a judge, and records the ballot that comes back."""

from judges.pictures import Example, Picture
from judges.protocol import (
    Answer,
    BadRequest,
    Judge,
    PictureJudge,
    Refused,
    StopSeat,
    TryAgain,
    Usage,
)

__all__ = [
    "Answer",
    "BadRequest",
    "Example",
    "Judge",
    "Picture",
    "PictureJudge",
    "Refused",
    "StopSeat",
    "TryAgain",
    "Usage",
]
