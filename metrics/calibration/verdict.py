"""This module sums up a calibration in a few sentences."""

from collections.abc import Iterator
from math import ceil

from council.spot_checks import TOLERATED
from metrics.calibration.grades import JudgeMarks, Marks, Share
from metrics.intervals import clopper_pearson

CAVEAT = (
    "Planted faults are easier than real disputes, so expect worse on those. "
    "Spot checks measure that."
)


def verdict_on(marks: Marks, voters: int) -> str:
    """Say whether the judges can be left to decide. The first `voters` seats make the quorum."""
    if not any(seat["overall"]["right"]["of"] for seat in marks["seats"]):
        return "There is no verdict, since no seat has answered."
    parts = _on_the_council(marks, voters) if voters > 1 else _on_advice(marks)
    return " ".join([*parts, CAVEAT])


def _on_the_council(marks: Marks, voters: int) -> Iterator[str]:
    """Yield the sentences on seats that decide. As in spot checks, only settled trials can err."""
    overall = marks["council"]["overall"]
    trials, wrong = overall["wrong"]["of"], overall["wrong"]["count"]
    settled = wrong + overall["right"]["count"]
    high = clopper_pearson(wrong, settled)[1]
    if not trials:
        yield "There is no verdict, since too few seats have answered to make a quorum."
        return
    if wrong > TOLERATED * settled:
        yield "Do not let these judges decide: give them `advises = true`, or seat others."
    elif 2 * settled < trials:
        yield "These judges would save little, since they leave most questions to a person."
    elif high > TOLERATED:
        yield "These judges look good, but it takes more --trials to be sure."
    else:
        yield "These judges are good enough for a pilot: `council run --limit 20`."
    yield f"They settled {settled:,} of {trials:,} trials" + (
        f", {wrong:,} of them wrongly (up to {ceil(100 * high)}%, where {TOLERATED:.0%} is tolerated)."
        if settled
        else "."
    )
    yield from _worst_fault(marks["council"])
    for n, seat in enumerate(marks["seats"][:voters]):
        if seat["overall"]["right"]["interval"][1] < 0.5:
            yield f"Seat {n} is right in under half of the trials."
        elif seat["kept_first"]["leans"]:
            yield f"Seat {n} is swayed by which of two rival boxes is shown first."


def _worst_fault(judge: JudgeMarks) -> Iterator[str]:
    wrong = {fault: grades["wrong"] for fault, grades in judge["by_fault"].items()}
    fault = max(wrong, key=lambda fault: wrong[fault]["share"] or 0)
    if wrong[fault]["count"]:
        yield f"They erred most on `{fault}`: {_in_words(wrong[fault])}."


def _on_advice(marks: Marks) -> Iterator[str]:
    yield "These seats only advise, so their errors make no gold."
    for n, seat in enumerate(marks["seats"]):
        right, wrong = seat["overall"]["right"], seat["overall"]["wrong"]
        if right["of"]:
            yield f"Seat {n} was right in {_in_words(right)} trials, and wrong in {wrong['count']:,}."


def _in_words(share: Share) -> str:
    return f"{share['count']:,} of {share['of']:,}"
