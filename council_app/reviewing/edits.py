"""A reviewer or an auditor hands back an `Edit`, whose boxes must pass the checks here."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated

from pydantic import ConfigDict, Field

from council.cases import Box, Case, Model, Ratings
from council.errors import CouncilError
from council.geometry import XYXY, clip
from council.review import Basis
from council.shapes import Mask
from council_app.workspace import Workspace
from gold.importer.limits import MOST_BOXES
from gold.store import Store, reviews
from gold.store import labels as stored_labels


class Edit(Model):
    """An edit is a reviewer's annotation of one image, finished or not."""

    model_config = ConfigDict(defer_build=False)  # FastAPI warns of a body that is built late

    version: str = Field(
        max_length=100, description="Copy it from the task. A stale one is refused."
    )
    basis: Basis = Field(description="This says what the reviewer started from.")
    rater: int | None = Field(
        default=None, ge=1, description="This says which rater, if the basis is `annotator`."
    )
    boxes: Annotated[tuple[Box, ...], Field(max_length=MOST_BOXES)] | None = Field(
        default=None, description="They default to those of the basis. `[]` means none."
    )
    ratings: Ratings | None = Field(
        default=None, description="They default to the rater's, or else to the task's."
    )
    unusable: bool = False
    undecided: tuple[str, ...] = Field(
        default=(), description="These are the proposals that the edit leaves open."
    )
    decided: tuple[str, ...] | None = Field(
        default=None,
        description="The reviewer changed the state of these proposals. When a draft is resumed,"
        " the others take the state that they have by then.",
    )
    seconds: float | None = Field(
        default=None, ge=0, le=86_400, description="This is the time spent on the image."
    )


def draft_of(store: Store, key: str, reviewer: str, *, blind: bool = False) -> Edit | None:
    body = reviews.draft(store, key, reviewer, blind=blind)
    return Edit.model_validate_json(body) if body else None


def labels(project: Workspace) -> dict[str, str | None]:
    """Map the present name of each label that a person may choose to its definition."""
    policy = project.policy
    names = {
        policy.present(name) for name in (*stored_labels.stored(project.store), *policy.labels)
    }
    return {name: policy.definition(name) for name in sorted(names)}


def check_labels(project: Workspace, names: Iterable[str]) -> None:
    """Refuse a label that the project does not know, since a mistyped one would be wrong gold."""
    if unknown := set(names) - labels(project).keys():
        raise CouncilError(
            f"the project has no label {min(unknown)!r}; add it under [labels] in council.toml"
        )


def checked_boxes(project: Workspace, case: Case, boxes: Iterable[Box]) -> tuple[Box, ...]:
    """Check the boxes, clip them to the picture, and give their labels their present names."""
    renamed, inside = project.policy.renamed(boxes), []
    check_labels(project, (box.label for box in renamed))
    drawn = {
        (box.polygon or box.rotated or box.mask): box.xyxy
        for source in (*case.annotations, case.gold)
        if source
        for box in source.boxes
        if box.has_shape
    }
    for given in renamed:
        shape = given.polygon or given.rotated or given.mask
        box = _placed(given, drawn.get(shape)) if shape else given
        if (xyxy := clip(box.xyxy, case.width, case.height)) is None:
            raise CouncilError(f"the box {list(box.xyxy)} has no area inside {case.key}")
        inside.append(
            replace(box, xyxy=xyxy, settled_by=None, support=None, unchecked=False, chance=None)
        )
    return tuple(inside)


def _placed(box: Box, as_drawn: XYXY | None) -> Box:
    """Bring a moved shape and its box together. A mask follows its box, and other shapes set it."""
    if box.xyxy == as_drawn:
        return box
    if (bounds := box.shape_bounds()) is None:
        raise CouncilError(f"the shape of the box {list(box.xyxy)} is empty")
    if box.mask is None:
        return replace(box, xyxy=bounds)
    (x1, y1, x2, y2), (height, width) = bounds, box.mask.size
    dx, dy = (round(box.xyxy[side] - (as_drawn or bounds)[side]) for side in (0, 1))
    if not (-x1 <= dx <= width - x2 and -y1 <= dy <= height - y2):
        raise CouncilError(f"a mask cannot be moved to {list(box.xyxy)}, out of the picture")
    return replace(box, xyxy=(x1 + dx, y1 + dy, x2 + dx, y2 + dy), mask=_moved(box.mask, dx, dy))


def _moved(mask: Mask, dx: int, dy: int) -> Mask:
    """Shift a mask. Its runs go column by column, so only the first and the last gap change."""
    runs, by = mask.runs(), dx * mask.size[0] + dy
    after = runs.pop() if len(runs) % 2 else 0
    runs[0] += by
    return Mask.of_runs(mask.size, [*runs, after - by] if after > by else runs)
