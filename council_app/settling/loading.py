"""This module loads evidence for the rules, and confirms afterwards that it was the right evidence.

An image's picture and ballots matter only if it has a docket, and only the rules know its docket.
So `load` guesses, the rules run, and `correct` looks at what their docket calls for. The few images
for which the guess was wrong are settled again.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

from council.cast import Seat, Shown, fingerprint_of
from council.outcome import Outcome
from council.pictures import JudgePicture
from council_app.settling.judge_picture import picture_for_judges, pictures_for_judges
from council_app.workspace import Workspace
from gold.records import encode
from gold.store import ballots, evidence, pictures
from gold.store.evidence import StoredImage


class DocketHashes(NamedTuple):
    """These are the parts of a `Shown` that follow from a docket alone, without the picture."""

    proposals: str
    definitions: str
    vocabulary: str

    @classmethod
    def of(cls, outcome: Outcome) -> Self | None:
        shown = outcome.shown
        return cls(shown.proposals, shown.definitions, shown.vocabulary) if shown else None

    def on(self, picture: JudgePicture) -> Shown:
        return Shown(image=picture.sha256, **self._asdict())

    def fingerprint(self, picture: JudgePicture) -> str:
        return fingerprint_of(picture.sha256, *self)

    def as_json(self, sha256: str) -> str:
        """Return what `Shown.model_dump_json` would, without the cost of making one."""
        return encode({"image": sha256, **self._asdict()}).decode()


def load(project: Workspace, keys: Sequence[str], seats: Sequence[Seat]) -> list[StoredImage]:
    """Load these images' evidence, with the ballots that are likely to count."""
    return _load(project, keys, seats, evidence.likely_fingerprints(project.store, keys))


def _load(
    project: Workspace, keys: Sequence[str], seats: Sequence[Seat], fingerprints: dict[str, str]
) -> list[StoredImage]:
    # The pictures come first, since reviews and answers stand only on the pixels that they saw.
    looked_at = pictures_for_judges(project, list(fingerprints))
    images = evidence.load(project.store, keys, seats, fingerprints)
    for image in images if looked_at else ():
        if image.key in looked_at:
            image.picture, image.is_looked_at = looked_at[image.key], True
    return images


def reload(
    project: Workspace, key: str, seats: Sequence[Seat], fingerprint: str = ""
) -> StoredImage:
    """Load one image with its picture as it is now, and with the ballots of this docket."""
    return _load(project, [key], seats, {key: fingerprint})[0]


def correct(
    project: Workspace, image: StoredImage, seats: Sequence[Seat], docket: DocketHashes | None
) -> StoredImage | None:
    """Check an image that has proved to have a docket, and fill in its `picture`.

    It returns None if the image was settled on the right evidence, and otherwise the evidence to
    settle it on. `docket` is None if the guess was that the judges may not see the picture.
    """
    store, key, guess = project.store, image.key, image.picture
    if not image.is_looked_at:
        image.picture, image.is_looked_at = picture_for_judges(project, key), True
        guessed_right = image.picture == guess or not (guess or isinstance(image.picture, str))
        if not guessed_right or (image.pieces and pictures.last_pixels(store, key) != image.pixels):
            return reload(project, key, seats)
    if docket and isinstance(image.picture, JudgePicture):
        fingerprint = docket.fingerprint(image.picture)
        if fingerprint != image.fingerprint and ballots.exist(store, fingerprint):
            return reload(project, key, seats, fingerprint)
    return None
