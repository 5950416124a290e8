"""An explanation's words and its picture name raters and boxes alike, through these functions."""

from council.geometry import XYXY
from council.record import BoxFields
from council_app.explaining.facts import Explanation


def rater_names(explanation: Explanation) -> list[str]:
    return [
        rater["annotator"] or f"unnamed-{n}" for n, rater in enumerate(explanation["raters"], 1)
    ]


def is_a_machines(box: BoxFields) -> bool:
    """Say whether no person drew the box. A proposal that a rater confirmed is that rater's."""
    return box.get("source") == "machine" and box.get("support") == 0


def box_in_words(box: BoxFields) -> str:
    notes = [name for name in ("polygon", "rotated", "mask", "crowd", "unchecked") if box.get(name)]
    if box.get("attributes", {}).get("difficult") is True:
        notes.append("difficult")
    if is_a_machines(box):
        notes.append("a machine's box")
    noted = f" ({', '.join(notes)})" if notes else ""
    return f"{box['label']} {place_in_words(box['xyxy'])}{noted}"


def place_in_words(xyxy: XYXY) -> str:
    return f"[{', '.join(f'{round(x, 1):g}' for x in xyxy)}]"
