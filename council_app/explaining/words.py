"""An explanation as lines of plain text. An indented line belongs to the one above it."""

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
    Method.DETECTOR_CHECKED: "A detector was held against its one set of labels, and doubts none.",
    Method.SUGGESTED: "Nobody answered some question, so a suggestion or the label as drawn stands.",
    Method.UNUSABLE: "It is unusable, and stays out of the gold.",
}
_ASKED = {
    "object": "Is it an object?",
    "label": "Which label is it?",
    "flag": "Is it a crowd?",
    "outline": "Which outline is right?",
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


def narrate(told: Explanation) -> list[str]:
    lines = [f"{told['key']}: {told['method_id']} {told['method']}"]
    for part in (_result, _raters, _pairs, vote_words.judges, _objects, _review, _gold):
        lines += part(told)
    return lines


def _result(told: Explanation) -> Iterator[str]:
    if told["origin"] == "existing_gold":
        yield "Its gold came with the input, and is kept unchanged."
    elif how := _HOW.get(told["method_id"]):
        yield how
    yield from (f"{REASONS[reason]} ({reason})" for reason in told["reasons"])
    if problem := told.get("picture_problem"):
        yield f"The picture: {problem}."


def _raters(told: Explanation) -> Iterator[str]:
    if told["raters"] or told["excluded_raters"]:
        yield "Raters"
    for name, rater in zip(rater_names(told), told["raters"], strict=True):
        usable = rater["report"] != "unusable"
        name += " (incomplete)" if rater["report"] == "incomplete" else ""
        yield f"  {name}: {_annotation(rater['boxes'], rater['ratings']) if usable else 'unusable'}"
    yield from (f"  {name}: excluded" for name in told["excluded_raters"])
    for labels in told["semantic_mapping"]:
        yield f"  taken as one label: {', '.join(labels)}"
    if told["detector"]:
        yield f"Checked by the detector {told['detector']}"


def _pairs(told: Explanation) -> Iterator[str]:
    names = rater_names(told)
    for pair in told["comparisons"][:_MOST_PAIRS]:
        findings = []
        if pair["unshared_labels"]:
            findings.append(f"only one of them drew {', '.join(pair['unshared_labels'])}")
        if pair["unpaired_labels"]:
            findings.append(f"their {', '.join(pair['unpaired_labels'])} boxes do not pair up")
        if (geometry := pair["native_geometry"]) is not None:
            findings.append(f"geometry {geometry} {'fails' if geometry < MATCH_IOU else 'passes'}")
        a, b = pair["raters"]
        yield f"  {names[a]} and {names[b]}: {'; '.join(findings) or 'neither drew anything'}"
    if (more := len(told["comparisons"]) - _MOST_PAIRS) > 0:
        yield f"  and {more} more pairs"
    if told["comparisons"] and not told["council"] and not told["review"] and told["boxes"]:
        yield f"  gold is the boxes of the first rater, {names[0]}"


def _objects(told: Explanation) -> Iterator[str]:
    votes = vote_words.Votes(told)
    if not told["objects"]:
        yield from votes.by_label()
        return
    yield from votes.on_labels()
    reviewed = told["review"] and told["method_id"] in GOLD_METHODS
    yield "Objects, before the review" if reviewed else "Objects, numbered as in the picture"
    for number, found in enumerate(told["objects"], 1):
        if found["asked"]:
            yield from _question(told, number, found, votes)
        else:
            yield from _settled(told, number, found)


def _settled(told: Explanation, number: int, found: ExplainedObject) -> Iterator[str]:
    candidate = found["candidates"][0]
    box, everyone = candidate["box"], len(told["raters"])
    if not found["kept"]:
        yield f"  {number}. {box_in_words(box)}: dropped unasked, as too few raters drew it"
        return
    if told["detector"]:
        how = "as it was drawn" if box.get("unchecked") else "the detector does not doubt it"
    else:
        how = f"drawn alike by {len(candidate['raters'])} of {everyone} raters"
    shown = f", shown to the judges as {candidate['proposal']}" if candidate["proposal"] else ""
    yield f"  {number}. {box_in_words(box)}: {how}{shown}"
    for on, raters in found["outvoted"].items():
        yield f"     {_who(told, raters)} {_OUTVOTED[on]}"


def _question(
    told: Explanation, number: int, found: ExplainedObject, votes: vote_words.Votes
) -> Iterator[str]:
    chance = found["likelihood"]
    doubt = "" if chance is None else f" The detector puts the chance of an error at {chance:.0%}."
    yield f"  {number}. {_ASKED[found['asked'] or 'object']}{doubt}"
    for candidate in found["candidates"]:
        box, proposal = candidate["box"], candidate["proposal"]
        unseen = "" if is_a_machines(box) else " from the imported gold"
        source = f" by {_who(told, candidate['raters'])}" if candidate["raters"] else unseen
        yield f"     {f'{proposal} ' if proposal else ''}{box_in_words(box)}{source}"
        yield from (f"       {line}" for line in votes.on_box(proposal))
    if earlier := found["settled_before_by"]:
        yield f"     {_SETTLERS[earlier]} had kept {_kept(found['kept_before'])}"
    if settler := found["settled_by"]:
        sure = f", with a chance of {found['chance']:.0%}" if settler == "suggestion" else ""
        yield f"     => {_SETTLERS[settler]} kept {_kept(found['kept'])}{sure}"
    else:
        yield f"     => open{f' ({why})' if (why := found['reason']) else ''}"


def _who(told: Explanation, raters: Sequence[int]) -> str:
    names = rater_names(told)
    return ", ".join(names[rater] for rater in raters)


def _kept(boxes: Sequence[BoxFields]) -> str:
    return " and ".join(map(box_in_words, boxes)) or "nothing"


def _review(told: Explanation) -> Iterator[str]:
    if not (review := told["review"]):
        return
    yield f"Review, revision {review['revision']}: {review['state']}"
    if review["kind"]:
        start = {"annotator": "one rater's boxes", "union": "every rater's boxes"}
        seen = "had" if review["votes_seen"] else "had not"
        yield f"  {review['kind']}, starting from {start.get(review['basis'], 'a blank image')}"
        yield f"  the reviewer {seen} seen the judges' votes"
    without = " ".join([review["method_without_review"], *review["reasons_without_review"]])
    yield f"  without the review: {without}"


def _gold(told: Explanation) -> Iterator[str]:
    if told["method_id"] in GOLD_METHODS:
        yield f"Gold: {_annotation(told['boxes'], told['ratings'])}"
        if told["review"] or not told["objects"]:
            yield from (f"  {box_in_words(box)}" for box in told["boxes"])
        if told["population"] == "control":
            yield "It is a control image, so releases and exports leave it out."


def _annotation(boxes: Sequence[BoxFields], ratings: Ratings) -> str:
    counts = Counter(box["label"] for box in boxes)
    drawn = ", ".join(f"{n} {label}" for label, n in counts.items()) or "no boxes"
    given = [f"{scale} {value}" for scale, value in ratings.items() if value is not None]
    return f"{drawn}; {', '.join(given)}" if given else drawn
