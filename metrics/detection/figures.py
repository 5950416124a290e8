"""Declares the figures of a run, as `score --json` prints them. None means "nothing to measure"."""

from typing import NotRequired, TypedDict

from council.geometry import XYXY


class Rates(TypedDict):
    n_truth: int
    n_predicted: int
    matched: int
    precision: float | None
    recall: float | None
    f1: float | None


class Precisions(TypedDict):
    ap: float | None
    ap50: float | None
    ap75: float | None


class CocoFigures(Precisions):
    """COCO's twelve figures, in its order. `ar` allows all of `max_dets`."""

    ap_small: float | None
    ap_medium: float | None
    ap_large: float | None
    ar1: float | None
    ar10: float | None
    ar: float | None
    ar_small: float | None
    ar_medium: float | None
    ar_large: float | None


class ScoreSummary(CocoFigures, Rates):
    images: int
    score_threshold: float | None
    """The threshold is None for a run without scores, in which every box counts."""
    iou: float


class ClassRow(Precisions, Rates):
    label: str


class ImageRow(TypedDict):
    key: str
    n_truth: int
    n_predicted: int
    matched: int
    missed: int
    spurious: int
    mean_matched_iou: float | None
    """This is None when nothing matched, since finding nothing is not the same as placing badly."""


class FalseAlarms(TypedDict):
    images: int
    alarmed: int
    rate: float | None


class Slice(ScoreSummary):
    by: str
    name: str


class Level(ScoreSummary):
    level: int
    name: str
    classes: list[ClassRow]


class Cell(TypedDict):
    """A cell of the confusion matrix. None stands for "nothing"."""

    gold: str | None
    predicted: str | None
    count: int


class Suspect(TypedDict):
    """A place where the run and the gold disagree. Either of the two may be wrong."""

    key: str
    kind: str
    likelihood: float
    xyxy: XYXY
    """The prediction's box or, where there is none, the gold's."""
    label: str | None
    score: float | None
    gold_label: str | None
    gold_xyxy: XYXY | None


class Threshold(TypedDict):
    """One label's threshold.

    The counts and the bound are at it, or else at the threshold that failed.
    """

    label: str
    tolerance: float
    threshold: float | None
    accepts: int
    """The number of accepted detections that were tested: one from each image that has any."""
    false_accepts: int | None
    upper_bound: float | None
    reason: str | None
    """Why there is no threshold."""


class Harness(TypedDict):
    name: str
    ap50: float | None


class Gain(TypedDict):
    theirs: float | None
    gain: float | None
    interval: tuple[float, float] | None


class RunComparison(TypedDict):
    run: str
    gains: dict[str, Gain]


class ScoreFigures(ScoreSummary):
    has_scores: bool
    max_dets: int
    classes: list[ClassRow]
    presence: Rates
    false_alarms: dict[str, FalseAlarms]
    """The rates on `negatives`, and on `traps`."""
    warnings: list[str]
    mask: NotRequired["ScoreFigures"]
    """The same figures with shapes matched in place of their bounds, if both sides have shapes."""
    intervals: NotRequired[dict[str, tuple[float, float] | None]]
    slices: NotRequired[list[Slice]]
    harness: NotRequired[Harness]
    harness_divergent: NotRequired[bool | None]
    hierarchy: NotRequired[list[Level]]
    confusion: NotRequired[list[Cell]]
    suspects: NotRequired[list[Suspect]]
    thresholds: NotRequired[list[Threshold]]
    against: NotRequired[RunComparison]


COCO_NAMES = tuple(CocoFigures.__annotations__)
