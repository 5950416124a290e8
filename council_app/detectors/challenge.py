"""`challenge` compares a detector with singly labelled images, and asks where they disagree."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypedDict, Unpack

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
"""These are images that have one set of labels, each with its boxes."""

LISTED = 10
FEWEST_AGREED = 0.02
"""A file that confirms less than this share of the boxes is taken to be the wrong file."""


class ListedDoubt(TypedDict):
    key: str
    kind: str
    likelihood: float
    label: str | None
    """The person gave this label, and the detector gave `detected`."""
    detected: str | None


class ChallengeResult(TypedDict):
    model: str
    dry_run: bool
    images: int
    """This many images were compared with the detector."""
    agreed: int
    """This many of them raise no doubt."""
    not_covered: int
    """The predictions say nothing of this many singly labelled images, which stay as they were."""
    kept: int
    """This many images keep an earlier challenge, since answers or ballots rest on it."""
    questions: int
    kinds: dict[str, int]
    beyond_limit: int
    faint: int
    """This many detections raise no doubt, and are not asked about. A higher limit asks them."""
    unchecked_boxes: int
    blind_labels: list[str]
    ballots_set_aside: int
    """This many ballots are on images that get a further question, and must be cast again."""
    likeliest: list[ListedDoubt]
    warnings: list[str]


class _Sides(NamedTuple):
    """These are the people's boxes and the detector's, on the images that both have seen."""

    model: str
    covered: _Singles
    drawn: Boxes
    detections: Boxes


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
    policy, singles = project.policy, _singles(project)
    sides = _sides(project, singles, predictions, model, options)
    doubts = _doubts(sides, policy)
    earlier = doubt_limit.earlier_work(project, sides.covered)
    faint = doubt_limit.faint_candidates(doubts, sides.detections, earlier, limit)
    made = _by_image(sides, doubts, faint, policy)
    kept = [key for key, work in earlier.items() if not work.survives_in(made[key])]
    made |= {key: earlier[key].challenge for key in kept}
    ranked = doubt_limit.apply(made, earlier, limit)
    set_aside = _warn_of_lost_ballots(earlier, made, dry_run)
    if not dry_run:
        detectors.save_challenges(project.store, made)
        refresh(project)
        suggesting.fit(project)
    asked = [(key, doubt) for key, doubt in ranked if doubt.asked]
    counts = Counter(doubt.kind for _, doubt in asked)
    return ChallengeResult(
        model=sides.model,
        dry_run=dry_run,
        images=len(made),
        agreed=sum(map(_is_agreed, made.values())),
        not_covered=len(singles) - len(sides.covered),
        kept=len(kept),
        questions=len(asked),
        kinds={kind: counts[kind] for kind in KINDS},
        beyond_limit=sum(not (doubt.asked or doubt.faint) for _, doubt in ranked),
        faint=max(len(doubts.faint.detection) - sum(doubt.faint for _, doubt in asked), 0),
        unchecked_boxes=sum(len(image.unchecked) for image in made.values()),
        blind_labels=doubts.blind,
        ballots_set_aside=set_aside,
        likeliest=list(_described(asked[:LISTED], made, sides.covered, policy)),
        warnings=alignment.format_warnings(sides.drawn, sides.detections),
    )


def _is_agreed(image: Challenge) -> bool:
    return all(doubt.faint and not doubt.asked for doubt in image.doubts)


def _warn_of_lost_ballots(
    earlier: Mapping[str, doubt_limit.EarlierWork], made: Mapping[str, Challenge], dry_run: bool
) -> int:
    """Count the ballots that stop counting because their docket changes, and warn of any."""
    ballots = sum(work.ballots for key, work in earlier.items() if work.is_changed_by(made[key]))
    if ballots:
        log.warning(
            "This %s aside %s, on images that get a further question.",
            "would set" if dry_run else "will set",
            some(ballots, "ballot"),
        )
    return ballots


def _sides(
    project: Workspace,
    singles: _Singles,
    predictions: Predictions,
    model: str | None,
    options: FileOptions,
) -> _Sides:
    """Read the predictions, and align them with the drawn boxes of the images that they cover."""
    drawn = _as_columns(singles, project.policy, list(labels.present(project.store)))
    model, detections, unnamed = _detections(project, predictions, model, drawn, options)
    covered = _covered(singles, detections, unnamed)
    if not covered:
        raise CouncilError("the predictions name no image that has one annotation or imported gold")
    # A project that has no label yet takes the detector's, or every image would pass unseen.
    compared = drawn.labels or used(detections.labels, detections.label)
    drawn = drawn.on([case.key for case, _ in covered], compared)
    detections = _clipped(detections.on(drawn.keys, drawn.labels), [case for case, _ in covered])
    if not any(box.has_shape for _, boxes in covered for box in boxes):
        detections = replace(detections, shape=None)  # Gold of plain boxes gains no outlines.
    return _Sides(model, covered, drawn, detections)


def _singles(project: Workspace) -> _Singles:
    cases = detectors.unreviewed(project.store)
    singles = [(case, boxes) for case in cases if (boxes := challenged_boxes(case)) is not None]
    if not singles:
        raise CouncilError(
            "challenge checks images that have one annotation, or gold that was imported, and this "
            "project has none that a person has not reviewed"
        )
    return singles


def _doubts(sides: _Sides, policy: Policy) -> Doubts:
    """Find where the detector and the people disagree. Refuse one that matches almost nothing."""
    model, covered, drawn, detections = sides
    pairs = [(policy.present(a), policy.present(b)) for a, b in policy.pairs]
    doubts = find_doubts(drawn, detections, policy.objects.overlap, pairs)
    fewest = FEWEST_AGREED * (len(drawn) - alignment.FEWEST_BOXES)
    if doubts.blind and doubts.matches.hit.sum() < fewest:
        hints = "".join(f": {hint}" for hint in alignment.format_warnings(drawn, detections))
        raise CouncilError(f"{model} confirms hardly any box, so it can check nothing{hints}")
    if detections.shape is None:
        return doubts
    return _with_other_outlines(doubts, covered, detections, policy.objects.overlap)


def _as_columns(singles: _Singles, policy: Policy, known: Sequence[str]) -> Boxes:
    drawn = Boxes.of({case.key: boxes for case, boxes in singles})
    ignored = [is_ignored(box.crowd, box.attributes) for _, boxes in singles for box in boxes]
    drawn = replace(drawn, crowd=np.array(ignored, bool), score=None)
    drawn = drawn.renamed([policy.present(label) for label in drawn.labels])
    return drawn.on(drawn.keys, sorted({*drawn.labels, *known}))


def _detections(
    project: Workspace, given: Predictions, model: str | None, drawn: Boxes, options: FileOptions
) -> tuple[str, Boxes, set[str]]:
    """Return the model's name, its boxes, and the images that it may have seen without a box."""
    policy = project.policy
    if isinstance(given, str | PathLike) and not Path(given).exists():
        try:
            run = runs.find(project.predictions, str(given))
        except NotFoundError:
            raise InputError(given, None, "there is no such file, and no such run") from None
        detections = runs.load(project.predictions, run)
        detections = detections.renamed([policy.present(label) for label in detections.labels])
        return (
            model or run.model,
            detections.on(used(detections.keys, detections.image)),
            set(detections.keys),
        )
    if not (model := (model or "").strip()):
        raise CouncilError("name the detector with --model NAME: the gold will say that it helped")
    reader = prediction_runs.reader_of(project)
    detections, named = alignment.join(
        reader.read(given, options), reader.images, drawn, policy.renames
    )
    return model, detections, set() if named.names_every_image else set(drawn.keys)


def _covered(singles: _Singles, detections: Boxes, unnamed: set[str]) -> _Singles:
    """Return the images that the detector was run on.

    Most formats leave out an image without detections. It counts as seen if at least half of the
    images of its split are in the file.
    """
    named = set(detections.keys)
    of_split = Counter(case.split for case, _ in singles)
    seen = Counter(case.split for case, _ in singles if case.key in named)
    run_on = {split for split in seen if 2 * seen[split] >= of_split[split]}
    return [
        (c, b) for c, b in singles if c.key in named or (c.split in run_on and c.key in unnamed)
    ]


def _clipped(detections: Boxes, images: Sequence[Case]) -> Boxes:
    """Clip the boxes to their pictures, and sort them so that the order in the file has no effect."""
    sizes = np.array([(case.width or np.inf, case.height or np.inf) * 2 for case in images], float)
    xyxy = detections.xyxy.clip(0, sizes[detections.image]).round(2)
    detections = Boxes(
        detections.keys,
        detections.labels,
        detections.image,
        detections.label,
        xyxy,
        detections.score,
        shape=detections.shape,
    )
    detections = detections.take((xyxy[:, 2:] - xyxy[:, :2]).min(axis=1) > SLIVER)
    return detections.take(np.lexsort((detections.label, *detections.xyxy.T, detections.image)))


def _as_boxes(detections: Boxes) -> list[Box]:
    scores = [None] * len(detections) if detections.score is None else detections.score.tolist()
    columns = zip(detections.label.tolist(), detections.xyxy.tolist(), scores, strict=True)
    boxes = [Box(detections.labels[label], tuple(xyxy), score=s) for label, xyxy, s in columns]
    return (
        boxes
        if detections.shape is None
        else list(map(segmentations.with_shape, boxes, detections.shape))
    )


def _with_other_outlines(
    doubts: Doubts, covered: _Singles, detections: Boxes, least: float
) -> Doubts:
    """Add a doubt for each pair of shapes whose bounds match, but whose true overlap is too low."""
    drawn, ranked = [box for _, boxes in covered for box in boxes], list(doubts.ranked)
    doubted, hits = {doubt.drawn for doubt in ranked}, np.flatnonzero(doubts.matches.hit)
    for row, detection in zip(hits.tolist(), _as_boxes(detections.take(hits)), strict=True):
        box = int(doubts.matches.truth[row])
        if box in doubted or not (drawn[box].has_shape and detection.has_shape):
            continue
        if (iou := overlap.iou(drawn[box], detection)) < least:
            # Shapes that share nothing rank with a doubt that is as likely as not.
            ranked.append(RankedDoubt("outline", box, row, round(0.5 * (1 - iou / least), 6)))
    return doubts._replace(ranked=sorted(ranked, key=lambda doubt: -doubt.likelihood))


def _by_image(
    sides: _Sides, doubts: Doubts, faint: Sequence[RankedDoubt], policy: Policy
) -> dict[str, Challenge]:
    """Make each image's challenge, keeping the detections that confirm a box or may raise a doubt."""
    model, covered, drawn, detections = sides
    images = np.arange(len(covered) + 1)
    ranked = [*doubts.ranked, *faint]
    raised = [doubt.detection for doubt in ranked if doubt.detection is not None]
    rows = np.union1d(np.flatnonzero(doubts.matches.hit), np.array(raised, int))
    detections, place = detections.take(rows), {row: n for n, row in enumerate(rows.tolist())}
    detected = _as_boxes(detections)
    first_box, first_detection = (
        np.searchsorted(b.image, images).tolist() for b in (drawn, detections)
    )
    of_image: list[list[Doubt]] = [[] for _ in covered]
    unchecked = drawn.is_crowd | np.isin(drawn.label, [drawn.labels.index(x) for x in doubts.blind])
    for n, (kind, box, row, likelihood) in enumerate(ranked):
        image = int(detections.image[place[row]] if row is not None else drawn.image[box])
        if box is not None:
            unchecked[box], box = False, box - first_box[image]
        detection = None if row is None else place[row] - first_detection[image]
        is_faint = n >= len(doubts.ranked)
        of_image[image].append(
            Doubt(kind=kind, box=box, detection=detection, likelihood=likelihood, faint=is_faint)
        )
    made, flags = {}, unchecked.tolist()
    for n, (case, boxes) in enumerate(covered):
        own = detected[first_detection[n] : first_detection[n + 1]]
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
    doubts: Sequence[tuple[str, Doubt]],
    made: Mapping[str, Challenge],
    covered: _Singles,
    policy: Policy,
) -> Iterator[ListedDoubt]:
    boxes = {case.key: drawn for case, drawn in covered}
    for key, doubt in doubts:
        box = None if doubt.box is None else boxes[key][doubt.box]
        detection = None if doubt.detection is None else made[key].detections[doubt.detection]
        yield ListedDoubt(
            key=key,
            kind=doubt.kind,
            likelihood=doubt.likelihood,
            label=policy.present(box.label) if box else None,
            detected=policy.present(detection.label) if detection else None,
        )
