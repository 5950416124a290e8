"""A judge has one method, which returns an `Answer` or raises one of these errors.

JudgeError
├── TryAgain             the call failed, and a later one may not
│   └── Unanswered       it was sent and nothing came back, so it may have been billed
├── Refused              this image will not be judged: the seat abstains on it
├── BadRequest           this request is at fault: no ballot, and the next run asks again
│   ├── Unexplained      the request or its image is at fault; the provider does not say which
│   └── NeedsAdjustment  the request would work with one change, which the seat then keeps
└── StopSeat             no call will work until a person acts: the message names the fix
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from council.cast import Usage as Usage
from council.docket import Docket
from judges.faults import Adjustment

if TYPE_CHECKING:  # Every command loads this, and few need Pillow or NumPy.
    from judges.panels import Panel
    from judges.pictures import Picture


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    """This is the text as the model wrote it. If it holds no ballot, the seat abstains."""
    model: str
    """This names the model that really answered."""
    usage: Usage = field(default_factory=Usage)
    cut_off: bool = False
    """It hit `max_tokens`, or was empty. It is asked for once more, and then the seat abstains."""


class Judge(Protocol):
    async def cast(self, docket: Docket, panels: Sequence["Panel"]) -> Answer:
        """Vote on one image. Several calls run at once, so slow work belongs in a thread."""


class PictureJudge(Protocol):
    async def cast_on_picture(self, docket: Docket, picture: "Picture") -> Answer:
        """Vote on one image, given the picture itself in place of panels."""


class JudgeError(Exception):
    """A call gave no answer. `usage` is what it was billed, if anything."""

    def __init__(self, message: str = "", *, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage


class TryAgain(JudgeError):
    """The call failed, but a later one may work. The provider asked to wait `after` seconds."""

    def __init__(
        self, message: str = "", *, after: float | None = None, usage: Usage | None = None
    ) -> None:
        super().__init__(message, usage=usage)
        self.after = after


class Unanswered(TryAgain):
    """The call timed out or lost its connection. The budget counts its worst case as spent."""


class Refused(JudgeError):
    """The provider will not judge this one image."""


class BadRequest(JudgeError):
    """The request is at fault, as when it has too many tokens or an unsupported schema."""


class Unexplained(BadRequest):
    """The provider gave no cause. It counts as a refusal if blank pictures then get an answer."""


class NeedsAdjustment(BadRequest):
    def __init__(self, message: str, adjustment: Adjustment, *, usage: Usage | None = None) -> None:
        super().__init__(message, usage=usage)
        self.adjustment = adjustment


class StopSeat(JudgeError):
    """No call will work until a person acts, as with a bad key, no credit or an unknown model."""
