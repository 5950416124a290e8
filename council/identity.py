"""This module says when two boxes are the same, and when a person's work is of the same picture."""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from council.cases import Box, place_of
from council.rules import Rules

Size = tuple[int | None, int | None]
"""A size is a picture's width and height, as far as they are stated."""


def identity(box: Box, renames: Mapping[str, str] | None = None) -> str:
    """Return what makes a box the same as another: its place and its label's present name.

    Attributes, scores and who drew it play no part. `boxes_digest` is made of these.
    """
    return f"{place_of(box)} {renames.get(box.label, box.label) if renames else box.label}"


def identity_under(rules: Rules, renames: Mapping[str, str]) -> Callable[[Box], Hashable]:
    """Return `identity` as these rules had it. Before version 3 it ignored shapes and crowds."""
    if rules.version < 3:
        return lambda box: (renames.get(box.label, box.label), box.xyxy)
    return lambda box: identity(box, renames)


class Seen(NamedTuple):
    """This identifies the picture on which a review or answer was made, or the one an image has now."""

    pixels: str | None
    size: Size = (None, None)

    def still_counts_on(self, now: "Seen") -> bool:
        """Say whether work on this picture counts on that one. Other pixels or sizes void it.

        Work that was done with no picture counts until one comes, and is then tied to that one.
        """
        sides = zip(self.size, now.size, strict=True)
        resized = any(before and after and before != after for before, after in sides)
        return self.pixels in (None, now.pixels) and not resized
