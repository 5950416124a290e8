"""This route applies the rules alone, with no project behind them."""

from typing import Any

from fastapi import APIRouter
from pydantic import ConfigDict, Field
from typing_extensions import TypedDict

from council import routes
from council.cases import Case, Model, Ratings
from council.errors import CouncilError
from council.policy import Policy
from council.record import BoxFields, box_fields
from gold.importer.limits import MOST_BOXES

router = APIRouter(prefix="/api", tags=["The engine"])

MOST_SEATS = 99
EXAMPLE: dict[str, Any] = {
    "case": {
        "key": "street",
        "width": 640,
        "height": 480,
        "annotations": [
            {"id": "1", "boxes": [{"label": "car", "xyxy": [100, 120, 300, 260]}]},
            {"id": "2", "boxes": [{"label": "car", "xyxy": [104, 118, 302, 264]}]},
        ],
    },
    "policy": {"agreement": "objects"},
}


class CaseAndBallots(Model):
    model_config = ConfigDict(defer_build=False, json_schema_extra={"examples": [EXAMPLE]})

    case: Case
    ballots: list[dict[str, Any] | str | None] | None = Field(
        None,
        max_length=MOST_SEATS,
        description="Give each seat's ballot, its judge's raw text, or null for no answer yet.",
    )
    policy: Policy | None = Field(
        None, description="If left out, the defaults apply, and never the project's policy."
    )


class ResolvedStep(TypedDict):
    step: str
    outcome: str
    rule: str
    group: str
    boxes: list[str]
    seats: list[int]


class Resolved(TypedDict):
    method_id: str
    origin: str | None
    boxes: list[BoxFields]
    ratings: Ratings
    reasons: list[str]
    decisions: list[ResolvedStep]


@router.post("/resolve")
def resolve(given: CaseAndBallots) -> Resolved:
    """Return the verdict for a case and its ballots. Nothing is read from the project or stored."""
    if sum(len(annotation.boxes) for annotation in given.case.annotations) > MOST_BOXES:
        raise CouncilError(f"the case has more than {MOST_BOXES:,} boxes")
    verdict = routes.resolve(given.case, given.ballots, given.policy)
    return Resolved(
        method_id=verdict.method_id,
        origin=verdict.origin,
        boxes=[box_fields(box) for box in verdict.boxes],
        ratings=verdict.ratings,
        reasons=verdict.reasons,
        decisions=[
            ResolvedStep(
                step=decision.step,
                outcome=decision.outcome,
                rule=decision.rule,
                group=decision.group,
                boxes=decision.boxes,
                seats=decision.seats,
            )
            for decision in verdict.decisions
        ],
    )
