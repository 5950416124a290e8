"""The report's summary says where the raters fail: who, on which label, and with which confusion."""

from council_app.wording import listed, some
from metrics.agreement.ranking import RankedRater
from metrics.agreement.raters import RaterFigures

ENOUGH_BOXES, ENOUGH_IMAGES = 10, 5
"""A label or a rater with fewer is not called the weakest: one slip would make it so."""
MOST_NAMED = 3
F1_MEANS = "F1 is the share of two sides’ boxes that match each other, so 1 is perfect."


def weak_points(raters: RaterFigures) -> str:
    """Return a short paragraph, which is empty if there is nothing to tell."""
    scored = [text for text in (_weakest_rater(raters), _weakest_label(raters)) if text]
    explained = [scored[0], F1_MEANS, *scored[1:]] if scored else []
    return " ".join([*explained, _commonest_confusion(raters)]).strip()


def _weakest_rater(raters: RaterFigures) -> str:
    """Name a rater only where the figure that the reader sees sets them apart."""
    ranked = [row for row in raters["raters"] if row["f1"] is not None and not row["excluded"]]
    if len(ranked) < 2:
        return ""
    if _shown(ranked[0]) == _shown(ranked[-1]):
        return _weaker_of_equals(ranked)
    compared = [row for row in ranked if row["images"] >= ENOUGH_IMAGES] or ranked
    among = "" if compared[0] is ranked[0] else f" with {ENOUGH_IMAGES} images or more"
    first, *tied = [row for row in compared if _shown(row) == _shown(compared[0])]
    if len(tied) >= MOST_NAMED:
        return f"No rater stands out: {len(tied) + 1:,} share the lowest F1, {_shown(first)}."
    if tied:
        names = listed([row["name"] for row in (first, *tied)])
        return f"The weakest raters{among} are {names}, at F1 {_shown(first)}."
    low, high = first["interval"] or (0, 1)
    return (
        f"The weakest rater{among} is {first['name']}, at F1 {_shown(first)} "
        f"({low:.2f} to {high:.2f}, on {some(first['images'], 'image')})."
    )


def _shown(rater: RankedRater) -> str:
    return f"{rater['f1']:.2f}"


def _weaker_of_equals(ranked: list[RankedRater]) -> str:
    """Tell raters with one F1 apart by the images with decided gold, if there are enough."""
    alike = f"The raters score alike, at F1 {_shown(ranked[0])}"
    decided = sorted(
        (round(row["decided_f1"], 2), row["name"])
        for row in ranked
        if row["decided_f1"] is not None and row["decided_images"] >= ENOUGH_IMAGES
    )
    if len(decided) > 1 and decided[0][0] < decided[1][0]:
        (lowest, name), (highest, _) = decided[0], decided[-1]
        return (
            f"{alike}. On the images with decided gold, {name} was the weakest: "
            f"{lowest:.2f} against {highest:.2f}."
        )
    if len(ranked) > 2 or ranked[0]["f1"] == 1:
        return f"{alike}."
    drew = listed([f"{row['name']} drew {some(row['boxes'], 'box')}" for row in ranked])
    return f"{alike}, and neither is yet known to be weaker: {drew}."


def _weakest_label(raters: RaterFigures) -> str:
    labels = [row for row in raters["labels"] if row["f1"] is not None]
    common = [row for row in labels if row["boxes"] >= ENOUGH_BOXES] or labels
    if len(labels) < 2 or common[0]["f1"] == 1:
        return ""
    among = "" if common[0] is labels[0] else f" with {ENOUGH_BOXES} boxes or more"
    return f"The weakest label{among} is “{common[0]['label']}”, at F1 {common[0]['f1']:.2f}."


def _commonest_confusion(raters: RaterFigures) -> str:
    if not (confused := [row for row in raters["confused"] if not row["accepted_pair"]]):
        return ""
    (a, b), count = confused[0]["labels"], confused[0]["boxes"]
    if confused[1:] and confused[1]["boxes"] == count:
        return f"No confusion of labels stands out: each is on {some(count, 'object')} at most."
    return f"The commonest confusion is between “{a}” and “{b}”, on {some(count, 'object')}."
