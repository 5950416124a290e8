"""Counts and lists are put into words here, for every layer of the package."""

from collections.abc import Sequence


def some(count: int, noun: str) -> str:
    """Write a count with its noun, such as "1 box" or "1,200 boxes"."""
    ending = "" if count == 1 else "es" if noun.endswith("x") else "s"
    return f"{count:,} {noun}{ending}"


def listed(items: Sequence[str]) -> str:
    """Join items as a sentence does, such as "a", "a and b" or "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
