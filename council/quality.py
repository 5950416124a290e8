"""This module defines and words the statement of quality, for `status`, the report and the card.

It counts objects, since one bad box in twenty does not make a wrong image.
"""

import math
from typing import Literal

from typing_extensions import TypedDict

from council.wording import listed, some

Kind = Literal["unanimous", "narrow", "judges", "suggestion", "one_annotator"]
"""These are the kinds of decision that no person made. Spot checks sample each of them."""

KINDS: dict[Kind, str] = {
    "unanimous": "unanimous or clear majorities",
    "narrow": "narrow majorities",
    "judges": "the judges",
    "suggestion": "suggestions",
    "one_annotator": "one annotator",
}
SCRIPTED = "scripted"


class WrongRate(TypedDict):
    """The rate is the number of wrong decisions left, drops included, for each covered gold box."""

    rate: float
    low: float
    high: float
    """`low` and `high` are a 95% interval, rounded outward."""
    checked: int
    """This many spot checks on gold images have been answered."""


class KindRate(WrongRate):
    """This is the part of the whole rate that one kind of decision contributes."""

    errors: int
    """This many of the kind's checks found an error."""
    decisions: int
    """The rate covers this many decisions of the kind that no person has seen."""


class Wrong(WrongRate):
    by_kind: dict[Kind, KindRate]
    not_covered: dict[str, int]
    """This counts the gold boxes that the rate says nothing about, by the causes in `NOT_COVERED`."""
    drops_not_covered: int
    """No answered spot check stands yet for this many decisions to drop an object."""


class AuditCounts(TypedDict):
    """This counts what a blind auditor found, in objects."""

    images: int
    boxes: int
    """The audited images have this many gold boxes."""
    missing: int
    """The auditor drew this many objects that the gold lacks."""
    wrong: int
    """The auditor left out this many gold boxes, or drew them with another label or outline."""
    missing_rate: float | None
    wrong_rate: float | None
    """Both rates are for each gold box, weighted by method.

    They are None if the audit ended early.
    """
    unlabelled: int
    """The auditor left this many images undone."""
    changed_since: int
    """This many audited images have other gold now."""
    not_covered: int
    """This many gold images lay outside the draw."""


class ReferenceCounts(TypedDict):
    """This counts what `compare --record` found against an expert's file."""

    images: int
    boxes: int
    missing: int
    wrong: int
    f1: float | None
    changed_since: bool
    """It is true if any gold box has since been added, removed, moved or relabelled."""


class FailedJudges(TypedDict):
    """The judges stopped deciding because of these spot checks."""

    checked: int
    errors: int
    rate: float
    low: float
    high: float
    overridden: bool
    """It is true if `trust_judges = true` in council.toml lets them decide all the same."""


class Quality(TypedDict):
    boxes: dict[str, int]
    """This counts the gold boxes by who settled them, under the names in `SETTLED`."""
    wrong: Wrong | None
    """It is None until each kind of decision in the gold has been sampled."""
    unsampled: list[Kind]
    """`wrong` waits for checks of these kinds."""
    open_doubts: int
    """A detector has this many doubts about the gold that nobody has answered."""
    withheld: int
    """This many images are in open audits. `boxes` and `wrong` leave them out until those end."""
    scripted_answers: int
    """This many answers bear the name `SCRIPTED`, as in the demo, and so are no person's."""
    audit: AuditCounts | None
    reference: ReferenceCounts | None
    failed_judges: FailedJudges | None


SETTLED = {
    "raters": "settled by the raters",
    "judges": "settled by the judges",
    "reviewer": "settled by a person",
    "suggestion": "accepted as suggested",
    "imported": "imported as gold",
}
NOT_COVERED = {
    "later": "that no answered check stands for yet",
    "unchecked": "in doubt",
    "imported": "imported as gold",
    "whole_image": "settled image by image",
}


def sentences(quality: Quality) -> list[str]:
    """Say who settled the gold, how many decisions are wrong, and what others found in it."""
    return [_who_settled(quality), _wrong(quality), _found_by_others(quality)]


def judges_notice(failed: FailedJudges) -> str:
    """Say that the judges failed their spot checks, and what follows from it."""
    failure = (
        f"The judges were wrong in {failed['errors']:,} of {some(failed['checked'], 'spot check')}"
        f" (95% interval {outward(failed['low'], failed['high'], '%')})"
    )
    if failed["overridden"]:
        return f"{failure}, and decide only because council.toml has `trust_judges = true`."
    return (
        f"{failure}, so they no longer decide: their decisions are questions again, with their "
        "votes as advice, until the seats change or council.toml has `trust_judges = true`."
    )


def per_hundred(wrong: WrongRate) -> str:
    """Write a rate for every 100 boxes with its interval, for a table."""
    return f"{_hundredths(wrong['rate'])} ({outward(wrong['low'], wrong['high'])})"


def outward(low: float, high: float, unit: str = "") -> str:
    """Write an interval in hundredths, rounded so that it holds the exact one."""
    return f"{_hundredths(low, 'down')}{unit} to {_hundredths(high, 'up')}{unit}"


def _hundredths(share: float, way: Literal["down", "up", "nearest"] = "nearest") -> str:
    """Write a share in hundredths, with one decimal for a value under ten."""
    steps = 10 if share < 0.1 else 1
    exact = round(share * 100 * steps, 6)
    rounded = {"down": math.floor(exact), "up": math.ceil(exact), "nearest": round(exact)}[way]
    return f"{rounded / steps:g}"


def _who_settled(quality: Quality) -> str:
    boxes = quality["boxes"]
    total = sum(boxes.values())
    parts = [
        f"{'all' if boxes[who] == total > 1 else f'{boxes[who]:,}'} {words}"
        for who, words in SETTLED.items()
        if boxes.get(who)
    ]
    text = f"The gold has {some(total, 'box')}"
    if withheld := quality["withheld"]:
        text += f" outside the {some(withheld, 'image')} under audit"
    if parts:
        text += f": {listed(parts)}"
    if scripted := quality["scripted_answers"]:
        text += f"; a script stood in for the person in {some(scripted, 'answer')}"
    if doubts := quality["open_doubts"]:
        text += f"; a detector has {some(doubts, 'open doubt')} about it"
    return text + "."


def _wrong(quality: Quality) -> str:
    wrong, unknown = quality["wrong"], "How many of its decisions are wrong is unknown"
    if wrong is None and quality["unsampled"]:
        kinds = listed([KINDS[kind] for kind in quality["unsampled"]])
        return f"{unknown} until spot checks on gold images have tested {kinds}."
    if wrong is None:
        return f"{unknown}, since spot checks do not reach this gold."
    if any(of_kind["decisions"] for of_kind in wrong["by_kind"].values()):
        text = (
            f"By {some(wrong['checked'], 'random spot check')}, wrong decisions (drops included) "
            f"remain at about {_hundredths(wrong['rate'])} for every 100 boxes "
            f"(95% interval {outward(wrong['low'], wrong['high'])})"
        )
    else:
        text = "A person has made or checked every decision"
    left_out = [
        f"{some(boxes, 'box')} {NOT_COVERED[why]}" for why, boxes in wrong["not_covered"].items()
    ]
    if drops := wrong["drops_not_covered"]:
        left_out.append(f"{some(drops, 'drop')} {NOT_COVERED['later']}")
    return f"{text}, leaving out {listed(left_out)}." if left_out else f"{text}."


def _found_by_others(quality: Quality) -> str:
    audit, reference = quality["audit"], quality["reference"]
    parts = [audit_clause(audit)] if audit else []
    if reference:
        since = ", and the gold has changed since" if reference["changed_since"] else ""
        images = some(reference["images"], "image")
        parts.append(f"a reference for {images} showed {_findings(reference)}{since}")
    text = (
        "; ".join(parts) or "how many objects it lacks is unknown, since it has had no blind audit"
    )
    return f"{text[0].upper()}{text[1:]}."


def audit_clause(audit: AuditCounts) -> str:
    """Say what an audit found and what it does not cover, as part of a sentence."""
    text = f"a blind audit of {some(audit['images'], 'image')} found {_findings(audit)}"
    notes = []
    if audit["missing_rate"] is not None and audit["wrong_rate"] is not None:
        rates = _hundredths(audit["missing_rate"]), _hundredths(audit["wrong_rate"])
        notes.append("{} and {} for every 100 boxes, weighted by method".format(*rates))
    if audit["unlabelled"]:
        notes.append(f"it ended with {some(audit['unlabelled'], 'image')} unlabelled")
    if audit["not_covered"]:
        notes.append(f"it leaves out {some(audit['not_covered'], 'gold image')}")
    if audit["changed_since"]:
        notes.append(f"the gold of {audit['changed_since']:,} of its images has changed since")
    return f"{text} ({'; '.join(notes)})" if notes else text


def _findings(counts: AuditCounts | ReferenceCounts) -> str:
    return (
        f"{some(counts['missing'], 'object')} missing and "
        f"{counts['wrong']:,} of {some(counts['boxes'], 'box')} wrong"
    )
