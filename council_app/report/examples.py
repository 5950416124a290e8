"""The report explains a few images, which show each method and each reason for review."""

from typing import NamedTuple
from zlib import crc32

from typing_extensions import TypedDict

from council.methods import Method
from council_app import explaining
from council_app.report.html import data_url
from council_app.workspace import Workspace
from gold.privacy import PrivacyFilter
from gold.store.outgoing import SettledImage

MOST = 12
MOST_LINES = 60


class Example(TypedDict):
    key: str
    method_id: str
    reason: str | None


class Card(NamedTuple):
    example: Example
    lines: list[str]
    thumbnail: str | None
    picture: str | None


class Picker:
    """This keeps three images of each kind, preferring those that have one to six boxes.

    A kind is a method and a first reason for review. A hash of the key breaks ties.
    """

    def __init__(self) -> None:
        self.best: dict[tuple[str, str], list[tuple[tuple[bool, bool, int], str]]] = {}

    def offer(self, image: SettledImage) -> None:
        key, boxes = image.case.key, max([0, *(len(a.boxes) for a in image.case.annotations)])
        kept = self.best.setdefault((image.method_id, image.reasons.partition(",")[0]), [])
        kept.append(((boxes == 0, boxes > 6, crc32(key.encode())), key))
        kept.sort()
        del kept[3:]

    def examples(self) -> list[Example]:
        """Return the examples. Every kind gets one before any kind gets a second."""
        ranked = sorted(
            (turn, method == Method.UNRESOLVED, method, reason, key)
            for (method, reason), kept in self.best.items()
            for turn, (_, key) in enumerate(kept)
        )
        return [
            Example(key=key, method_id=method, reason=reason or None)
            for _, method, reason, key in sorted(row[1:] for row in ranked[:MOST])
        ]


def card(project: Workspace, example: Example, privacy: PrivacyFilter) -> Card:
    """Explain one example. A project that redacts gets no photos, as a report is passed around."""
    explanation = explaining.explain(project, example["key"])
    explanation.pop("picture_problem", None)  # It may name a local path.
    explanation["detector"] = explanation["detector"] and privacy.location(explanation["detector"])
    privacy.judges((explanation["council"] or {}).get("judges", ()))
    lines = explaining.narrate(explanation)[1:]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = ["… `council explain` tells the rest."]
    if project.settings.redact:
        return Card(example, lines, None, None)
    picture = explaining.picture(project, explanation)
    thumbnail = picture.reduce(2, (0, 0, picture.width // 2, picture.height))
    return Card(example, lines, data_url(thumbnail), data_url(picture))
