"""A record is derived from a release's evidence in one way, which sealing and verifying share."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

from council import record
from council.cases import Case, Model, Name
from council.cast import CastBallot, Seat, Shown, SightCheck
from council.challenge import Challenge
from council.errors import CouncilError
from council.evidence import Evidence
from council.objects.model import QuestionAnswer
from council.objects.suggestions import AcceptedSuggestion
from council.policy import Policy
from council.record import GoldRecord
from council.review import Review
from council.rules import FIRST, Rules
from council.verdict import Verdict
from gold.releases.manifest import Manifest


class Terms(Model):
    """The terms are the part of a manifest that records depend on."""

    rules: Rules
    policy: Policy
    seats: tuple[Seat, ...]
    redacted: bool
    """This is true if judges saw copies with text blanked, whose hashes are not the pictures'."""

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        given = {name: manifest.get(name) for name in cls.model_fields}
        return cls.model_validate(given | {"rules": FIRST} if manifest["format"] == 1 else given)


class SealedBallot(Model):
    """This is a cast ballot without its time, cost and route, which a replay would change."""

    run_id: Name
    cast_by: Name
    prompt_version: str | None = None
    replayed: bool = False
    outcome: Literal["answer", "refused"] = "answer"
    text: str = ""
    sight_check: SightCheck | None = None
    shared_server: bool = False

    def as_cast(self, key: str, seat: Seat, shown: Shown) -> CastBallot:
        return CastBallot(
            format=1,
            run_id=self.run_id,
            at="",
            key=key,
            seat=seat,
            shown=shown,
            outcome=self.outcome,
            text=self.text,
            cast_by=self.cast_by,
            prompt_version=self.prompt_version,
            replay_source=self.run_id if self.replayed else None,
            sight_check=self.sight_check,
            shared_server=self.shared_server,
        )


class SealedEvidence(Model):
    """This is a line of evidence.jsonl."""

    case: Case
    sha256: str | None
    pixels: str | None = None
    """This is the hash of the earlier file with the same pixels that the judges saw, if any."""
    review: Review | None = None
    shown: Shown | None = None
    ballots: tuple[SealedBallot | None, ...] = ()
    """There is one entry for each seat, if any of them voted."""
    answers: tuple[QuestionAnswer, ...] = ()
    challenge: Challenge | None = None
    suggestions: tuple[AcceptedSuggestion, ...] = ()

    def as_evidence(self, terms: Terms) -> Evidence:
        seats = terms.seats
        if self.ballots and len(self.ballots) != len(seats):
            raise CouncilError(f"it has {len(self.ballots)} ballots for {len(seats)} seats")
        cast = [
            ballot.as_cast(self.case.key, seat, self.shown) if ballot and self.shown else None
            for ballot, seat in zip(self.ballots, seats, strict=False)
        ]
        pieces = self.answers, self.challenge, self.suggestions
        return Evidence(self.case, self.review, seats, cast, *pieces, rules=terms.rules)


class Derived(NamedTuple):
    evidence: Evidence
    record: GoldRecord
    sha256: str | None
    is_imported: bool
    """The record is the one that came with the input, and no rule here has checked it."""


def derive(lines: Sequence[bytes], terms: Terms) -> list[Derived]:
    """Return the record that follows from each of some lines of evidence.jsonl.

    If any line gives none, a `ValidationError` or a `CouncilError` says why.
    """
    entries = [SealedEvidence.model_validate_json(line) for line in lines]
    evidence = [entry.as_evidence(terms) for entry in entries]
    verdicts = [image.resolve(terms.policy) for image in evidence]
    for entry, verdict in zip(entries, verdicts, strict=True):
        _require_gold(entry, verdict, terms)
    return [
        Derived(
            image,
            record.build(image, verdict, terms.policy),
            entry.sha256,
            is_imported=verdict.origin == "existing_gold",
        )
        for entry, image, verdict in zip(entries, evidence, verdicts, strict=True)
    ]


def _require_gold(entry: SealedEvidence, verdict: Verdict, terms: Terms) -> None:
    shown = entry.shown
    if shown and verdict.docket:
        picture = shown.image if terms.redacted else entry.pixels or entry.sha256 or ""
        if part := shown.differs_in(Shown.of(verdict.docket, picture)):
            raise CouncilError(f"its ballots were cast on something else: the {part} changed")
    if not verdict.is_gold or entry.case.population == "control":
        why = ", ".join(verdict.reasons) or ("a control" if verdict.is_gold else "unusable")
        raise CouncilError(f"its evidence gives no gold ({why})")
    if verdict.method_id not in terms.rules.gold_methods:
        raise CouncilError(f"the release's rules have no method {verdict.method_id}")
