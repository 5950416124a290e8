"""When labels are renamed, evidence keeps the old names, and a verdict goes out under the new ones."""

from dataclasses import replace

from council.cases import Case
from council.policy import Policy
from council.sweep import overlaps
from council.verdict import Verdict


def merge_labels(case: Case, policy: Policy) -> Case:
    """Give merged labels one name where that matters: where their boxes overlap on this image.

    Every other image keeps its docket and its questions, and with them its ballots and answers.
    """
    if not policy.renames:
        return case
    boxes = [box for rater in case.annotations for box in rater.boxes]
    labels = {box.label for box in boxes}
    if len(set(map(policy.present, labels))) == len(labels):
        return case
    merged = {
        policy.present(a)
        for box, near in zip(boxes, overlaps([box.xyxy for box in boxes]), strict=True)
        for a, b in ((box.label, boxes[j].label) for j in near)
        if a != b and policy.present(a) == policy.present(b) and not policy.accepts(a, b)
    }
    # Named after one of the stored labels, so that a later rename leaves the image as it is.
    names = {a: min(b for b in labels if policy.present(b) == policy.present(a)) for a in labels}
    raters = [
        replace(
            rater,
            boxes=tuple(
                replace(box, label=names[box.label]) if policy.present(box.label) in merged else box
                for box in rater.boxes
            ),
        )
        for rater in case.annotations
    ]
    return case.model_copy(update={"annotations": tuple(raters)}) if merged else case


def rename_results(verdict: Verdict, policy: Policy) -> None:
    """Give the gold and the objects the present names. The docket keeps those that ballots hold."""
    verdict.boxes = policy.renamed(verdict.boxes)
    for obj in (*verdict.objects, *verdict.faint):
        obj.id = obj.id  # It follows from the stored names, so it is fixed before they change.
        obj.candidates = policy.renamed(obj.candidates)
        obj.members = [(rater, policy.renamed([box])[0]) for rater, box in obj.members]
        if obj.answer:
            boxes, shown = (tuple(policy.renamed(b)) for b in (obj.answer.boxes, obj.answer.shown))
            obj.answer = obj.answer.model_copy(update={"boxes": boxes, "shown": shown})
