"""A version names the state of an image that an edit was made on, to tell what changed since."""

from typing import NamedTuple, Self

from council.cases import Case, boxes_digest, digest
from gold.store import Store, answers, pictures, reviews

LENGTH = 12


class Version(NamedTuple):
    revision: str
    evidence: str
    """This hashes what was drawn and the pixels, but no name, ID, order or file's metadata."""
    answers: str
    order: str
    """This hashes the order of raters and boxes. A change renumbers them, and refuses no edit."""

    def __str__(self) -> str:
        return "-".join(self)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a version. One in a draft that 0.1.0 stored has only the first two parts."""
        return cls(*(*text.split("-"), "", "", "")[:4])

    @classmethod
    def of(cls, store: Store, case: Case) -> Self:
        # The pixels are read first, because reviews and answers depend on them.
        pixels = pictures.current(store, case.key).pixels
        review = reviews.latest(store, case.key)
        evidence = [case.content_digest, case.gold and boxes_digest(case.gold.boxes), pixels]
        return cls(
            f"{review.revision}{review.state[0]}" if review else "0",
            digest(evidence)[:LENGTH],
            digest(_given(store, case.key))[:LENGTH],
            digest([[box.xyxy for box in rater.boxes] for rater in case.raters])[:LENGTH],
        )


def _given(store: Store, key: str) -> list[list[str]]:
    return [
        [answer.question, boxes_digest(answer.boxes)] for answer in answers.standing(store, key)
    ]


def answered_since(store: Store, key: str, then: Version) -> set[str]:
    """Return the questions that were answered after a version.

    If an answer of that version was since undone, the order cannot be told, and all are returned.
    """
    given = _given(store, key)
    known = (n for n in range(len(given), 0, -1) if digest(given[:n])[:LENGTH] == then.answers)
    return {question for question, _ in given[next(known, 0) :]}


def change_since(store: Store, key: str, then: str, now: Version) -> str | None:
    """Say what has changed, in words that follow "since you opened it,", or return None."""
    before = Version.parse(then)
    if not before.order:
        return "the image may have changed"
    if before.evidence != now.evidence:
        return "its annotations or pixels changed"
    if before.revision != now.revision and (history := reviews.history(store, key)):
        return f"{history[-1].reviewer or 'an import'} {history[-1].review.state} it"
    if before[:3] != now[:3]:
        names = sorted(set(answers.reviewers(store, key).values()))
        return f"{' and '.join(names) or 'someone'} changed the answers to its questions"
    return None
