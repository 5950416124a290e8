"""The evidence of many images is loaded at once, for settling and for sealing."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from council.cases import Case
from council.cast import CastBallot, Seat
from council.evidence import Evidence
from council.pictures import JudgePicture
from gold.store import Store, answers, ballots, cases, detectors, questions, reviews
from gold.store.cases import wanted
from gold.store.pictures import GONE, stamp_of


class Piece(NamedTuple):
    """A piece is one kind of evidence that only some images have."""

    field: str
    """The piece fills this field of `Evidence`."""
    table: str
    read: Callable[[Store, str], object]
    """It is called only for the keys that have a row in the table."""


PIECES = (
    Piece("review", "reviews", reviews.latest),
    Piece("answers", "answers", answers.standing),
    Piece("challenge", "challenges", detectors.challenge_of),
    Piece("suggestions", "accepted_suggestions", questions.accepted_suggestions),
)


class StoredImage(msgspec.Struct):
    """This is an image's evidence as it was loaded, with the case and the ballots still as JSON.

    It is cheap to send to another process, which then does the parsing.
    """

    key: str
    case: bytes | None
    """It has every rater, and is None for a key that no image has."""
    pieces: dict[str, Any]
    """This holds those of the `PIECES` that the image has, by field."""
    sha256: str | None
    pixels: str | None
    size: tuple[int, int] | None
    """These three describe the picture's file, as it was when it was last looked at."""
    picture: JudgePicture | str | None = None
    """This becomes `Evidence.picture`. It is a guess until `is_looked_at` is set."""
    is_looked_at: bool = False
    fingerprint: str | None = None
    """The `ballots` were cast on the docket with this fingerprint."""
    ballots: Sequence[bytes | None] = ()

    def cast_ballots(self) -> list[CastBallot | None]:
        return [CastBallot.model_validate_json(line) if line else None for line in self.ballots]

    def parse(
        self, seats: Sequence[Seat], excluded: Collection[str] = (), case: Case | None = None
    ) -> Evidence:
        """Return the evidence that the rules read. A given `case` replaces the stored one."""
        if case is None:
            case = cases.without(Case.model_validate_json(self.case or b""), excluded)
        return Evidence(
            case,
            seats=seats,
            ballots=self.cast_ballots(),
            picture=self.picture,
            picture_size=self.size,
            **self.pieces,
        )


_HAS_PIECES = ", ".join(
    f"EXISTS (SELECT 1 FROM {piece.table} AS piece WHERE piece.key = wanted.key)"
    for piece in PIECES
)
_IMAGES = f"""
    SELECT wanted.key, body, sha256, pixels, width, height,
        pictures.path IS NULL OR problem IS NOT NULL,
        iif(coalesce(stamp, measured) IS NULL, pictures.path, NULL), {_HAS_PIECES}
    FROM wanted LEFT JOIN cases USING (key) LEFT JOIN pictures USING (key)
"""


def load(
    store: Store, keys: Sequence[str], seats: Sequence[Seat], fingerprints: Mapping[str, str]
) -> list[StoredImage]:
    """Load these images, each with the ballots of the docket that `fingerprints` gives for it."""
    cast, images = ballots.standing_lines(store, fingerprints.values(), seats), []
    rows = store.db.execute(wanted(keys) + _IMAGES, keys).fetchall()
    for key, case, sha256, pixels, width, height, is_missing, unseen, *has in rows:
        pieces = {}
        if any(has):
            pieces = {
                piece.field: piece.read(store, key)
                for piece, has_it in zip(PIECES, has, strict=True)
                if has_it
            }
        image = StoredImage(key, case, pieces, sha256, pixels, width and (width, height))
        if is_missing or (unseen and stamp_of(store.path.parent / unseen) == GONE):
            image.picture = "image_missing"
        if (fingerprint := fingerprints.get(key)) in cast:
            image.fingerprint, image.ballots = fingerprint, cast[fingerprint]
        images.append(image)
    return images


def mean_bytes(store: Store, table: Literal["stale", "records"]) -> float:
    """Estimate how large the cases of this table's images are, from the first thousand."""
    query = (
        f"SELECT avg(length(body)) FROM (SELECT key FROM {table} LIMIT 1000) JOIN cases USING (key)"
    )
    return float(store.db.execute(query).fetchone()[0] or 0)


def likely_fingerprints(store: Store, keys: Sequence[str]) -> dict[str, str]:
    """Guess the docket of each image that seems to have ballots, before the rules have drawn it up.

    The guess is its last docket if that has ballots, and else that of the last ballot with its key.
    """
    rows = store.db.execute(
        f"""{wanted(keys)} SELECT key, coalesce(
            (SELECT fingerprint FROM verdicts JOIN ballots USING (fingerprint)
                WHERE verdicts.key = wanted.key),
            (SELECT fingerprint FROM ballots WHERE key = wanted.key ORDER BY rowid DESC)
        ) AS likely FROM wanted WHERE likely IS NOT NULL""",
        keys,
    )
    return dict(rows)
