"""These types describe the report's figures, which `report --json` prints."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from council_app.audits.gold_audit import AuditResult
from council_app.report.examples import Example
from council_app.report.scores import BrokenRun, ShownRun
from metrics.agreement.raters import RaterFigures
from metrics.agreement.seats import CouncilFigures
from metrics.census import Census


class ReviewTime(TypedDict):
    reviews: int
    """This counts the completed revisions of whole-image reviews."""
    timed: int
    seconds: float
    median_seconds: float | None
    seconds_per_answer: float | None
    """This is the median over the latest answers to questions."""


class LatestRelease(TypedDict):
    gold_id: str
    sealed_at: str | None
    images: int


class Figures(TypedDict):
    project: str
    written_at: str
    summary: list[str]
    """The page opens with these sentences."""
    census: Census
    flow: dict[str, int]
    """This counts every image, controls too, by the stage that settled it or at which it waits."""
    gold_by_stage: dict[str, dict[str, int]]
    """This counts only the gold images, by stage and then by method."""
    machine_boxes: int
    """A detector drew this many of the gold's boxes."""
    unchecked_boxes: int
    """One person drew this many of the gold's boxes, and nothing has confirmed them."""
    reviewed_reasons: dict[str, int]
    """This counts the reasons why images that were reviewed whole would else be unresolved."""
    review_time: ReviewTime
    raters: RaterFigures
    judges: CouncilFigures
    audits: list[AuditResult]
    withheld: int
    """This many images are in an open audit. They are counted by method, and nowhere else."""
    kept_private: dict[str, int]
    """This counts what the privacy filter took out, by kind."""
    release: LatestRelease | None
    examples: list[Example]
    scores: list[ShownRun | BrokenRun]


def latest_gold_audit(audits: Sequence[AuditResult]) -> AuditResult | None:
    """Return the latest closed audit of the gold in which anything was labelled."""
    return next((a for a in reversed(audits) if "gold" in a and a["labelled"]), None)
