"""These helpers put figures into words, alike in the terminal and on pages."""

from council.wording import listed, some

__all__ = ["DOUBTS", "dollars", "leaves_out", "listed", "open_doubts", "some"]

DOUBTS = {
    "missed": "an object was missed",
    "spurious": "a box on nothing",
    "label": "a wrong label",
    "outline": "a loose box",
}
"""These are the kinds of disagreement between a detector and a person."""


def dollars(usd: float | None) -> str:
    return "no price" if usd is None else f"${usd:.4f}" if 0 < usd < 0.1 else f"${usd:,.2f}"


def leaves_out(gold: int, unresolved: int, unusable: int, controls: int) -> str:
    """Say how many labelled images the gold leaves out. The line is empty if it has them all."""
    kinds = {"unresolved": unresolved, "unusable": unusable, "kept aside as control": controls}
    if not (counts := [f"{images:,} {kind}" for kind, images in kinds.items() if images]):
        return ""
    total = sum(kinds.values())
    line = f"The gold leaves out {total:,} of {some(gold + total, 'labelled image')}: {listed(counts)}."
    harder = " The unresolved are the harder ones, so a detector scores too well on the rest."
    return line + harder * bool(unresolved)


def open_doubts(count: int) -> str:
    """Say how many of a detector's doubts nobody has settled. The line is empty if there is none."""
    line = (
        f"The gold has {some(count, 'open doubt')} of a detector's, where the labels are as drawn."
    )
    return line if count else ""
