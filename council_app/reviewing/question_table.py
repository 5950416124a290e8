"""This lists the open questions as flat rows, for a DataFrame."""

from collections.abc import Iterator
from functools import lru_cache

from typing_extensions import TypedDict

from council.objects.model import Kind
from council_app.settling import Deriver, refresh, suggesting
from council_app.workspace import Workspace
from gold.store import audits, questions


class QuestionFacts(TypedDict):
    key: str
    id: str
    kind: Kind
    label: str
    """This and the next five fields describe the box that the most raters drew."""
    x_min: float
    y_min: float
    x_max: float
    y_max: float
    support: int
    raters: int
    options: int
    reason: str | None
    lean: str | None
    likelihood: float | None
    """For a detector's question, this is the present chance that the annotation is wrong."""


def rows(project: Workspace) -> Iterator[QuestionFacts]:
    """Yield the rows in the order of asking.

    Spot checks, second looks and the images of open audits are left out.
    """
    refresh(project)
    suggesting.refit_if_due(project, exactly=True)
    derive, withheld = lru_cache(256)(Deriver(project)), audits.withheld(project.store)
    for row in questions.in_order(project.store):
        if row.key in withheld or row.stage == questions.Stage.SECOND_LOOK:
            continue
        outcome = derive(row.key)
        for obj in (*outcome.verdict.objects, *outcome.verdict.faint):
            if obj.id == row.id:
                box = obj.candidates[0]
                x_min, y_min, x_max, y_max = box.xyxy
                yield QuestionFacts(
                    key=row.key,
                    id=row.id,
                    kind=obj.kind,
                    label=box.label,
                    x_min=x_min,
                    y_min=y_min,
                    x_max=x_max,
                    y_max=y_max,
                    support=len(obj.supporters[0]),
                    raters=len(outcome.evidence.case.annotations),
                    options=len(obj.options),
                    reason=obj.reason,
                    lean=row.lean or None,
                    likelihood=None if obj.likelihood is None else round(1 - row.rank, 6),
                )
