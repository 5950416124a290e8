"""Docket in, ballot out: the Judge protocol, services, panels, prompt, retries and cassettes."""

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
