"""`challenge`: compare a detector with singly labelled images, and ask about each disagreement."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np

from council import overlap
from council.cases import Box, Case, boxes_digest
from council.challenge import Challenge, Doubt, challenged_boxes
from council.columns import Boxes, used
from council.errors import CouncilError, InputError, NotFoundError
from council.geometry import SLIVER
from council.policy import Policy
from council_app.detectors import alignment, doubt_limit, prediction_runs
from council_app.settling import refresh, suggesting
from council_app.wording import some
from council_app.workspace import Workspace
from gold.predictions import runs, segmentations
from gold.predictions.files import FileOptions, Predictions
from gold.predictions.truth import is_ignored
from gold.store import detectors, labels
from metrics.detection.doubts import KINDS, Doubts, RankedDoubt, find_doubts

log = logging.getLogger("council")

_Singles = Sequence[tuple[Case, list[Box]]]
"""Images that have one set of labels, each with its boxes."""

LISTED = 10
FEWEST_AGREED = 0.02
"""A file that confirms less than this share of the boxes is taken to be the wrong file."""


class ListedDoubt(TypedDict):
    key: str
    kind: str
    likelihood: float
    label: str | None
    """The label that the person gave. `detected` is the detector's."""
    detected: str | None


class ChallengeResult(TypedDict):
    model: str
    dry_run: bool
    images: int
    """Images that were compared with the detector."""
    agreed: int
    """Of those, the images without a doubt."""
    not_covered: int
    """Images with one set of labels that the predictions say nothing of. They stay as they were."""
    kept: int
    """Images that keep an earlier challenge, since answers or ballots rest on it."""
    questions: int
    kinds: dict[str, int]
    beyond_limit: int
    faint: int
    """Detections that raise no doubt, and are not asked about. A higher limit asks them."""
    unchecked_boxes: int
    blind_labels: list[str]
    ballots_set_aside: int
    """Ballots on images that get a further question. The judges must be asked again."""
    likeliest: list[ListedDoubt]
    warnings: list[str]


def challenge(
    project: Workspace,
    predictions: Predictions,
    *,
    model: str | None = None,
    limit: int | None = None,
    dry_run: bool = False,
    **options: Unpack[FileOptions],
) -> ChallengeResult:
    """Check single annotations and imported gold against a file, records or a stored run.

    Every image that the detector covers becomes gold, and each disagreement becomes a question.
    `limit` says how many to ask, however faint the detections that it takes to find so many.
    It may be repeated with a higher limit: no answer is lost.
    """
    if limit is not None and limit < 0:
        raise CouncilError(f"the limit is a number of questions, and not {limit}")
    refresh(project)
    policy, store = project.policy, project.store
    singles = _singles(project)
    drawn = _as_columns(singles, policy, list(labels.present(store)))
    model, found, unnamed = _detections(project, predictions, model, drawn, options)
    covered = _covered(singles, found, unnamed)
    if not covered:
        raise CouncilError("the predictions name no image that has one annotation or imported gold")
    # A project that has no label yet takes the detector's, or every image would pass unseen.
    compared = drawn.labels or used(found.labels, found.label)
    drawn = drawn.on([case.key for case, _ in covered], compared)
    found = _clipped(found.on(drawn.keys, drawn.labels), [case for case, _ in covered])
    if not any(box.has_shape for _, boxes in covered for box in boxes):
        found = replace(found, shape=None)  # Gold of plain boxes gains no outlines.
    doubts = _doubts(model, covered, drawn, found, policy)
    earlier = doubt_limit.earlier_work(project, covered)
    faint = doubt_limit.faint_candidates(doubts, found, earlier, limit)
    made = _by_image(model, covered, drawn, found, doubts, faint, policy)
    kept = [key for key, work in earlier.items() if not work.survives_in(made[key])]
    made |= {key: earlier[key].challenge for key in kept}
    ranked = doubt_limit.apply(made, earlier, limit)
    set_aside = sum(work.ballots for key, work in earlier.items() if work.is_changed_by(made[key]))
    if set_aside:
        log.warning(
            "This %s aside %s, on images that get a further question.",
            "would set" if dry_run else "will set",
            some(set_aside, "ballot"),
        )
    if not dry_run:
        detectors.save_challenges(store, made)
        refresh(project)
        suggesting.fit(project)
    asked = [(key, doubt) for key, doubt in ranked if doubt.asked]
    beyond = [doubt for _, doubt in ranked if not (doubt.asked or doubt.faint)]
    counts, boxes = Counter(doubt.kind for _, doubt in asked), {c.key: b for c, b in covered}
    return ChallengeResult(
        model=model,
        dry_run=dry_run,
        images=len(made),
        agreed=sum(all(d.faint and not d.asked for d in one.doubts) for one in made.values()),
        not_covered=len(singles) - len(covered),
        kept=len(kept),
        questions=len(asked),
        kinds={kind: counts[kind] for kind in KINDS},
        beyond_limit=len(beyond),
        faint=max(len(doubts.faint.found) - sum(doubt.faint for _, doubt in asked), 0),
        unchecked_boxes=sum(len(one.unchecked) for one in made.values()),
        blind_labels=doubts.blind,
        ballots_set_aside=set_aside,
        likeliest=[_described(key, d, made[key], boxes[key], policy) for key, d in asked[:LISTED]],
        warnings=alignment.format_warnings(drawn, found),
    )


def _singles(project: Workspace) -> _Singles:
    cases = detectors.unreviewed(project.store)
    singles = [(case, boxes) for case in cases if (boxes := challenged_boxes(case)) is not None]
    if not singles:
        raise CouncilError(
            "challenge checks images that have one annotation, or gold that was imported, and this "
            "project has none that a person has not reviewed"
        )
    return singles


def _doubts(model: str, covered: _Singles, drawn: Boxes, found: Boxes, policy: Policy) -> Doubts:
    """Where the detector and the person disagree. Refuses a detector that matches almost nothing."""
    pairs = [(policy.present(a), policy.present(b)) for a, b in policy.pairs]
    doubts = find_doubts(drawn, found, policy.objects.overlap, pairs)
    fewest = FEWEST_AGREED * (len(drawn) - alignment.FEWEST_BOXES)
    if doubts.blind and doubts.matches.hit.sum() < fewest:
        hints = "".join(f": {hint}" for hint in alignment.format_warnings(drawn, found))
        raise CouncilError(f"{model} confirms hardly any box, so it can check nothing{hints}")
    if found.shape is None:
        return doubts
    return _with_other_outlines(doubts, covered, found, policy.objects.overlap)


def _as_columns(singles: _Singles, policy: Policy, known: Sequence[str]) -> Boxes:
    drawn = Boxes.of({case.key: boxes for case, boxes in singles})
    ignored = [is_ignored(box.crowd, box.attributes) for _, boxes in singles for box in boxes]
    drawn = replace(drawn, crowd=np.array(ignored, bool), score=None)
    drawn = drawn.renamed([policy.present(label) for label in drawn.labels])
    return drawn.on(drawn.keys, sorted({*drawn.labels, *known}))


def _detections(
    project: Workspace, given: Predictions, model: str | None, drawn: Boxes, options: FileOptions
) -> tuple[str, Boxes, set[str]]:
    """The model's name, its boxes, and the images that it may have seen though it has none there."""
    policy = project.policy
    if isinstance(given, str | PathLike) and not Path(given).exists():
        try:
            run = runs.find(project.predictions, str(given))
        except NotFoundError:
            raise InputError(given, None, "there is no such file, and no such run") from None
        found = runs.load(project.predictions, run)
        found = found.renamed([policy.present(label) for label in found.labels])
        return model or run.model, found.on(used(found.keys, found.image)), set(found.keys)
    if not (model := (model or "").strip()):
        raise CouncilError("name the detector with --model NAME: the gold will say that it helped")
    reader = prediction_runs.reader_of(project)
    found, named = alignment.join(reader.read(given, options), reader.images, drawn, policy.renames)
    return model, found, set() if named.names_every_image else set(drawn.keys)


def _covered(singles: _Singles, found: Boxes, unnamed: set[str]) -> _Singles:
    """The images that the detector was run on.

    Most formats leave out an image without detections. It counts as seen if at least half of the
    images of its split are in the file.
    """
    named = set(found.keys)
    of_split = Counter(case.split for case, _ in singles)
    seen = Counter(case.split for case, _ in singles if case.key in named)
    whole = {split for split in seen if 2 * seen[split] >= of_split[split]}
    return [(c, b) for c, b in singles if c.key in named or (c.split in whole and c.key in unnamed)]


def _clipped(found: Boxes, images: Sequence[Case]) -> Boxes:
    """Clip the boxes to their pictures, and sort them so that the order in the file has no effect."""
    sizes = np.array([(case.width or np.inf, case.height or np.inf) * 2 for case in images], float)
    xyxy = found.xyxy.clip(0, sizes[found.image]).round(2)
    found = Boxes(
        found.keys, found.labels, found.image, found.label, xyxy, found.score, shape=found.shape
    )
    found = found.take((xyxy[:, 2:] - xyxy[:, :2]).min(axis=1) > SLIVER)
    return found.take(np.lexsort((found.label, *found.xyxy.T, found.image)))


def _as_boxes(found: Boxes) -> list[Box]:
    scores = [None] * len(found) if found.score is None else found.score.tolist()
    columns = zip(found.label.tolist(), found.xyxy.tolist(), scores, strict=True)
    boxes = [Box(found.labels[label], tuple(xyxy), score=s) for label, xyxy, s in columns]
    return boxes if found.shape is None else list(map(segmentations.with_shape, boxes, found.shape))


def _with_other_outlines(doubts: Doubts, covered: _Singles, found: Boxes, least: float) -> Doubts:
    """Boxes are matched by their bounds. Two shapes agree only if their true overlap does too."""
    drawn, ranked = [box for _, boxes in covered for box in boxes], list(doubts.ranked)
    doubted, hits = {doubt.drawn for doubt in ranked}, np.flatnonzero(doubts.matches.hit)
    for row, detection in zip(hits.tolist(), _as_boxes(found.take(hits)), strict=True):
        box = int(doubts.matches.truth[row])
        if box in doubted or not (drawn[box].has_shape and detection.has_shape):
            continue
        if (iou := overlap.iou(drawn[box], detection)) < least:
            # Shapes that share nothing rank with a doubt that is as likely as not.
            ranked.append(RankedDoubt("outline", box, row, round(0.5 * (1 - iou / least), 6)))
    return doubts._replace(ranked=sorted(ranked, key=lambda doubt: -doubt.likelihood))


def _by_image(
    model: str,
    covered: _Singles,
    drawn: Boxes,
    found: Boxes,
    doubts: Doubts,
    faint: Sequence[RankedDoubt],
    policy: Policy,
) -> dict[str, Challenge]:
    """Each image's challenge, with only the detections that confirm a box or may raise a doubt."""
    images = np.arange(len(covered) + 1)
    ranked = [*doubts.ranked, *faint]
    raised = [doubt.found for doubt in ranked if doubt.found is not None]
    rows = np.union1d(np.flatnonzero(doubts.matches.hit), np.array(raised, int))
    found, place = found.take(rows), {row: n for n, row in enumerate(rows.tolist())}
    detections = _as_boxes(found)
    first_box, first_found = (np.searchsorted(b.image, images).tolist() for b in (drawn, found))
    of_image: list[list[Doubt]] = [[] for _ in covered]
    unchecked = drawn.is_crowd | np.isin(drawn.label, [drawn.labels.index(x) for x in doubts.blind])
    for n, (kind, box, row, likelihood) in enumerate(ranked):
        image = int(found.image[place[row]] if row is not None else drawn.image[box])
        if box is not None:
            unchecked[box], box = False, box - first_box[image]
        detection = None if row is None else place[row] - first_found[image]
        is_faint = n >= len(doubts.ranked)
        of_image[image].append(
            Doubt(kind=kind, box=box, detection=detection, likelihood=likelihood, faint=is_faint)
        )
    made, flags = {}, unchecked.tolist()
    for n, (case, boxes) in enumerate(covered):
        own = detections[first_found[n] : first_found[n + 1]]
        if policy.renames:  # A docket compares labels by the names that they were drawn under.
            names = {policy.present(box.label): box.label for box in boxes}
            own = [replace(box, label=names.get(box.label, box.label)) for box in own]
        made[case.key] = Challenge(
            model=model,
            checked=boxes_digest(boxes),
            detections=tuple(own),
            doubts=tuple(of_image[n]),
            unchecked=tuple(k for k in range(len(boxes)) if flags[first_box[n] + k]),
        )
    return made


def _described(
    key: str, doubt: Doubt, one: Challenge, boxes: Sequence[Box], policy: Policy
) -> ListedDoubt:
    ours, theirs = doubt.box, doubt.detection
    return ListedDoubt(
        key=key,
        kind=doubt.kind,
        likelihood=doubt.likelihood,
        label=None if ours is None else policy.present(boxes[ours].label),
        detected=None if theirs is None else policy.present(one.detections[theirs].label),
    )
