"""A project's tables are lists of flat rows, which `pandas.DataFrame` takes as they are."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal

from typing_extensions import TypedDict

from council.errors import CouncilError
from council_app.detectors.scores import evaluate_images
from council_app.raters.ranking import list_raters
from council_app.reviewing import question_table
from council_app.settling import refresh
from council_app.splitting import split_later_images
from council_app.workspace import Workspace
from gold.records import decode
from gold.store import outgoing

TableName = Literal["boxes", "raters", "questions", "scores"]


class GoldBoxRow(TypedDict):
    key: str
    label: str
    x_min: float
    y_min: float
    x_max: float
    y_max: float
    width: int | None
    height: int | None
    """These two fields give the size of the image, not of the box."""
    split: str
    method_id: str
    settled_by: str | None
    support: int | None
    chance: float | None
    source: str | None
    unchecked: bool
    crowd: bool
    track_id: str | None


def table(project: Workspace, name: TableName, run: str | None = None) -> list[dict[str, object]]:
    """Return the gold `boxes`, the `raters`, the open `questions`, or a `run`'s `scores` by image."""
    tables: dict[str, Callable[[], Iterable[Mapping[str, object]]]] = {
        "boxes": lambda: _gold_boxes(project),
        "raters": lambda: _raters(project),
        "questions": lambda: question_table.rows(project),
        "scores": lambda: evaluate_images(project, run, split=None),
    }
    if name not in tables:
        raise CouncilError(f"there is no table {name!r}. Choose from {', '.join(tables)}")
    return [dict(row) for row in tables[name]()]


def _gold_boxes(project: Workspace) -> Iterator[GoldBoxRow]:
    split_later_images(project)
    refresh(project, pixels=True)
    for image in (decode(line) for line, _ in outgoing.records(project.store)):
        for box in image["boxes"]:
            x_min, y_min, x_max, y_max = box["xyxy"]
            yield GoldBoxRow(
                key=image["key"],
                label=box["label"],
                x_min=x_min,
                y_min=y_min,
                x_max=x_max,
                y_max=y_max,
                width=image["width"],
                height=image["height"],
                split=image["split"],
                method_id=image["edit_summary"]["resolution"]["method_id"],
                settled_by=box.get("settled_by"),
                support=box.get("support"),
                chance=box.get("chance"),
                source=box.get("source"),
                unchecked=box.get("unchecked", False),
                crowd=box.get("crowd", False),
                track_id=box.get("track_id"),
            )


def _raters(project: Workspace) -> Iterator[dict[str, object]]:
    for rater in list_raters(project)["raters"]:
        low, high = rater["interval"] or (None, None)
        row = {name: value for name, value in rater.items() if name != "interval"}
        yield row | {"f1_low": low, "f1_high": high}
