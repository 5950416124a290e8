"""This module writes an explanation as text. An indented line belongs to the one above it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from council.cases import Ratings
from council.geometry import MATCH_IOU
from council.methods import GOLD_METHODS, REASONS, Method
from council.record import BoxFields
from council_app.explaining import vote_words
from council_app.explaining.facts import ExplainedObject, Explanation
from council_app.explaining.phrases import box_in_words, is_a_machines, rater_names

_HOW = {
    Method.AGREED: "Every rater drew every object alike.",
    Method.RATINGS_RESOLVED: "They agree on the boxes but not on a rating, so gold has the lowest.",
    Method.LABELS_RESOLVED: "The raters agree once each accepted pair counts as one label.",
    Method.MAJORITY: "Enough raters drew each object alike, and the others were outvoted.",
    Method.COUNCIL: "The judges' votes decided all that was in doubt.",
    Method.REVIEWED: "A reviewer decided the whole image.",
    Method.ANSWERED: "A person answered what was in doubt.",
    Method.DETECTOR_CHECKED: "It has one set of labels, and a detector doubts none of them.",
    Method.SUGGESTED: "Nobody answered some question, so a suggestion or the label as drawn stands.",
    Method.UNUSABLE: "It is unusable, and stays out of the gold.",
}
_ASKED = {
    "object": "Is it an object?",
    "label": "Which label is it?",
    "flag": "Is it a crowd?",
    "outline": "Which outline is right?",
    "difficult": "Is it difficult?",
    "split": "Is it one object or several?",
}
_OUTVOTED = {
    "object": "did not draw it",
    "label": "gave it another label",
    "flag": "differed on whether it is a crowd",
    "outline": "drew another outline",
}
_SETTLERS = {
    "raters": "the raters",
    "judges": "the judges",
    "reviewer": "a person",
    "suggestion": "the suggestion",
}
_MOST_PAIRS = 10


def narrate(explanation: Explanation) -> list[str]:
    lines = [f"{explanation['key']}: {explanation['method_id']} {explanation['method']}"]
    for part in (
        _result,
        _raters,
        _pairs,
        vote_words.judges,
        _objects,
        _review,
        _second_looks,
        _gold,
    ):
        lines += part(explanation)
    return lines


def _result(explanation: Explanation) -> Iterator[str]:
    if explanation["origin"] == "existing_gold":
        yield "Its gold came with the input, and is kept unchanged."
    elif how := _HOW.get(explanation["method_id"]):
        yield how
    yield from (f"{REASONS[reason]} ({reason})" for reason in explanation["reasons"])
    if problem := explanation.get("picture_problem"):
        yield f"The picture: {problem}."


def _raters(explanation: Explanation) -> Iterator[str]:
    if explanation["raters"] or explanation["excluded_raters"]:
        yield "Raters"
    for name, rater in zip(rater_names(explanation), explanation["raters"], strict=True):
        usable = rater["report"] != "unusable"
        name += " (incomplete)" if rater["report"] == "incomplete" else ""
        yield f"  {name}: {_annotation(rater['boxes'], rater['ratings']) if usable else 'unusable'}"
    yield from (f"  {name}: excluded" for name in explanation["excluded_raters"])
    for labels in explanation["semantic_mapping"]:
        yield f"  taken as one label: {', '.join(labels)}"
    if explanation["detector"]:
        yield f"Checked by the detector {explanation['detector']}"


def _pairs(explanation: Explanation) -> Iterator[str]:
    names = rater_names(explanation)
    for pair in explanation["comparisons"][:_MOST_PAIRS]:
        findings = []
        if pair["unshared_labels"]:
            findings.append(f"only one of them drew {', '.join(pair['unshared_labels'])}")
        if pair["unpaired_labels"]:
            findings.append(f"their {', '.join(pair['unpaired_labels'])} boxes do not pair up")
        if (geometry := pair["native_geometry"]) is not None:
            findings.append(f"geometry {geometry} {'fails' if geometry < MATCH_IOU else 'passes'}")
        a, b = pair["raters"]
        yield f"  {names[a]} and {names[b]}: {'; '.join(findings) or 'neither drew anything'}"
    if (more := len(explanation["comparisons"]) - _MOST_PAIRS) > 0:
        yield f"  and {more} more pairs"
    by_raters_alone = not (explanation["council"] or explanation["review"])
    if explanation["comparisons"] and by_raters_alone and explanation["boxes"]:
        yield f"  gold is the boxes of the first rater, {names[0]}"


def _objects(explanation: Explanation) -> Iterator[str]:
    votes = vote_words.Votes(explanation)
    if not explanation["objects"]:
        yield from votes.by_label()
        return
    yield from votes.on_labels()
    reviewed = explanation["review"] and explanation["method_id"] in GOLD_METHODS
    yield "Objects, before the review" if reviewed else "Objects, numbered as in the picture"
    for number, obj in enumerate(explanation["objects"], 1):
        if obj["asked"]:
            yield from _question(explanation, number, obj, votes)
        else:
            yield from _settled(explanation, number, obj)


def _settled(explanation: Explanation, number: int, obj: ExplainedObject) -> Iterator[str]:
    candidate = obj["candidates"][0]
    box, everyone = candidate["box"], len(explanation["raters"])
    if not obj["kept"]:
        yield f"  {number}. {box_in_words(box)}: dropped unasked, as too few raters drew it"
        return
    if explanation["detector"]:
        how = "as it was drawn" if box.get("unchecked") else "the detector does not doubt it"
    else:
        how = f"drawn alike by {len(candidate['raters'])} of {everyone} raters"
    shown = f", shown to the judges as {candidate['proposal']}" if candidate["proposal"] else ""
    yield f"  {number}. {box_in_words(box)}: {how}{shown}"
    for on, raters in obj["outvoted"].items():
        yield f"     {_who(explanation, raters)} {_OUTVOTED[on]}"
    for name, raters in obj["outvoted_on_attributes"].items():
        value = box.get("attributes", {}).get(name)
        gold = "leaves it out" if value is None else f"has {value}"
        yield f"     {_who(explanation, raters)} differed on {name}, and gold {gold}"


def _question(
    explanation: Explanation, number: int, obj: ExplainedObject, votes: vote_words.Votes
) -> Iterator[str]:
    chance = obj["likelihood"]
    doubt = "" if chance is None else f" The detector puts the chance of an error at {chance:.0%}."
    yield f"  {number}. {_ASKED[obj['asked'] or 'object']}{doubt}"
    for candidate in obj["candidates"]:
        box, proposal = candidate["box"], candidate["proposal"]
        unseen = (
            " from the imported gold" if box.get("support") else ", which no present rater drew"
        )
        unseen = "" if is_a_machines(box) else unseen
        source = f" by {_who(explanation, candidate['raters'])}" if candidate["raters"] else unseen
        yield f"     {f'{proposal} ' if proposal else ''}{box_in_words(box)}{source}"
        yield from (f"       {line}" for line in votes.on_box(proposal))
    if obj["repeats"]:
        yield f"     it may repeat {_kept(obj['repeats'])}, which stands"
    if obj["second_look"]:
        yield "     most raters now draw it so, and it is offered for a second look"
    elif earlier := obj["settled_before_by"]:
        yield f"     {_SETTLERS[earlier]} had kept {_kept(obj['kept_before'])}"
    if settler := obj["settled_by"]:
        sure = f", with a chance of {obj['chance']:.0%}" if settler == "suggestion" else ""
        yield f"     => {_SETTLERS[settler]} kept {_kept(obj['kept'])}{sure}"
    else:
        yield f"     => open{f' ({why})' if (why := obj['reason']) else ''}"


def _who(explanation: Explanation, raters: Sequence[int]) -> str:
    names = rater_names(explanation)
    return ", ".join(names[rater] for rater in raters)


def _kept(boxes: Sequence[BoxFields]) -> str:
    return " and ".join(map(box_in_words, boxes)) or "nothing"


def _review(explanation: Explanation) -> Iterator[str]:
    if not (review := explanation["review"]):
        return
    yield f"Review, revision {review['revision']}: {review['state']}"
    if review["kind"]:
        start = {"annotator": "one rater's boxes", "union": "every rater's boxes"}
        seen = "had" if review["votes_seen"] else "had not"
        yield f"  {review['kind']}, starting from {start.get(review['basis'], 'a blank image')}"
        yield f"  the reviewer {seen} seen the judges' votes"
    without = " ".join([review["method_without_review"], *review["reasons_without_review"]])
    yield f"  without the review: {without}"


def _second_looks(explanation: Explanation) -> Iterator[str]:
    if explanation["after_review"]:
        yield "Second looks, at what only later raters drew"
    for obj in explanation["after_review"]:
        for candidate in obj["candidates"]:
            who = _who(explanation, candidate["raters"]) or "no present rater"
            yield f"  {box_in_words(candidate['box'])} by {who}"
        if obj["second_look"]:
            yield "     => the review lacks it, and stands until a person looks again"
        else:
            yield f"     => a person kept {_kept(obj['kept'])}"


def _gold(explanation: Explanation) -> Iterator[str]:
    if explanation["method_id"] in GOLD_METHODS:
        yield f"Gold: {_annotation(explanation['boxes'], explanation['ratings'])}"
        if explanation["review"] or not explanation["objects"]:
            yield from (f"  {box_in_words(box)}" for box in explanation["boxes"])
        if explanation["population"] == "control":
            yield "It is a control image, so releases and exports leave it out."


def _annotation(boxes: Sequence[BoxFields], ratings: Ratings) -> str:
    counts = Counter(box["label"] for box in boxes)
    drawn = ", ".join(f"{n} {label}" for label, n in counts.items()) or "no boxes"
    given = [f"{scale} {value}" for scale, value in ratings.items() if value is not None]
    return f"{drawn}; {', '.join(given)}" if given else drawn
