"""A cast ballot records who voted, on what and at what cost. Each is one line of a cassette."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any, Literal, Self

from pydantic import Field

from council.ballots import PRESENCES, VOTES
from council.cases import Model, Name, boxes_digest, digest
from council.docket import Docket

_VOCABULARY = {
    "images": digest([PRESENCES, VOTES]),
    "objects": digest([PRESENCES, VOTES, "objects"]),
}
"""The words are the same, but a proposal and a lock mean other things under each setting."""
_NO_DEFINITIONS = digest([])


SightCheck = Literal["passed", "failed", "skipped"]


class Seat(Model):
    """A seat is a model on a provider. A preset is the same seat by either route."""

    model: Name
    provider: Name
    advises: bool = False
    """An adviser counts in no quorum. This is no part of who it is, so its ballots outlast a change."""

    def __str__(self) -> str:
        return f"{self.model} ({self.provider})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Seat) and (self.model, self.provider) == (
            other.model,
            other.provider,
        )

    def __hash__(self) -> int:
        return hash((self.model, self.provider))


def voters(seats: Sequence[Seat]) -> list[Seat]:
    """Return the seats that count in the quorum. Every list of seats has them before the advisers."""
    return [seat for seat in seats if not seat.advises]


def fingerprint_of(*parts: str) -> str:
    """Join the four parts of a `Shown` into the one hash under which its ballots are found."""
    return sha256(" ".join(parts).encode()).hexdigest()[:32]


class Shown(Model):
    """These hashes identify what a judge was shown. A ballot counts only where all four match.

    Paths, ratings, names, the prompt's version and sampling settings are left out on purpose.
    """

    image: str
    """This is the SHA-256 of the first file that was seen with these pixels."""
    proposals: str
    definitions: str
    vocabulary: str

    @classmethod
    def of(cls, docket: Docket, image_sha256: str) -> Self:
        proposals = [
            # Adding 0.0 gives 3, 3.0 and -0.0, 0.0 one spelling each.
            [p.id, p.box.label, [x + 0.0 for x in p.box.xyxy], p.group, p.status]
            for p in docket.proposals.values()
        ]
        if docket.agreement == "objects":
            shaped = [p for p in docket.proposals.values() if p.box.has_shape or p.box.crowd]
            proposals += [[p.id, boxes_digest([p.box])] for p in shaped]
        defined = docket.definitions
        return cls(
            image=image_sha256,
            proposals=digest(proposals),
            definitions=digest(sorted(defined.items())) if defined else _NO_DEFINITIONS,
            vocabulary=_VOCABULARY[docket.agreement],
        )

    @property
    def fingerprint(self) -> str:
        return fingerprint_of(self.image, self.proposals, self.definitions, self.vocabulary)

    @property
    def agreement(self) -> str | None:
        """Return the `agreement` setting under which the docket was drawn up."""
        return next((name for name, known in _VOCABULARY.items() if known == self.vocabulary), None)

    def differs_in(self, other: "Shown") -> str | None:
        """Name the first part that is not the same."""
        ours, theirs = vars(self), vars(other)
        return None if ours == theirs else next(part for part in ours if ours[part] != theirs[part])


class Usage(Model):
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """The cost is in USD, as the provider reported it or else at the seat's prices, if known."""


class CastBallot(Model):
    format: Literal[1]
    run_id: Name
    at: str
    """It was recorded at this time, in ISO 8601 and UTC, so that ballots sort as text."""
    key: str
    seat: Seat
    shown: Shown
    outcome: Literal["answer", "refused", "discarded"] = "answer"
    """A refusal abstains. A discarded answer was paid for and is no ballot, such as one cut short."""
    text: str
    """This is the raw answer, or the provider's reason for refusing."""
    cast_by: Name
    """This names what really produced the text: the model that answered, or `scripted`."""
    asked_model: str | None = None
    route: str | None = None
    usage: Usage = Usage()
    latency: float | None = None
    """The answer took this many seconds."""
    prompt_version: str | None = None
    sampling: dict[str, Any] = Field(default_factory=dict)
    panels: tuple[str, ...] = ()
    """This holds the SHA-256 of each picture that was sent."""
    preferred: bool = False
    """It wins over earlier ballots: it came by `--reask` or `--replay`, or from a seat that learns."""
    examples: str | None = None
    """For a seat that learns from the project, this is a digest of the examples that it had."""
    sight_check: SightCheck | None = None
    """Its seat's sight check had this result. It is None where that was not recorded."""
    shared_server: bool = False
    """Another seat had the same address, so the two names may be one model."""
    replay_source: str | None = None
    """If `--replay` brought the ballot in, this names the run that first recorded it."""

    @property
    def raw(self) -> str:
        """Return the text that the rules read. It is empty for a refusal, which holds no ballot."""
        return self.text if self.outcome == "answer" else ""
