"""The report's section on detectors has a table of the runs, and a closer look at each."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import TypedDict, cast

import numpy as np
from msgspec import structs

from council.columns import Boxes
from council.errors import CouncilError
from council_app.audits import recall_audit
from council_app.detectors import prediction_runs, scores
from council_app.detectors.prediction_runs import Provenance
from council_app.privacy import privacy_filter
from council_app.report.html import render
from council_app.report.pictures import Painter
from council_app.report.scores_pictures import COLOURS, BoxKind, DrawnBox, marks, tagged_marks
from council_app.wording import DOUBTS
from council_app.workspace import Workspace
from gold import releases, workers
from gold.predictions import runs
from gold.store import audits
from metrics.audits import recall
from metrics.detection.ap import RECALLS
from metrics.detection.doubts import suspects
from metrics.detection.figures import Cell, ImageRow
from metrics.detection.resampling import Sampled
from metrics.detection.scorecard import Extra, Scorecard

EXTRAS: tuple[Extra, ...] = ("intervals", "slices", "harness", "hierarchy")
MOST_RUNS = 4
"""This many of the newest runs are shown. `council score` gives the figures of any other."""
MANY_BOXES = 100_000
"""Scoring this many detections takes longer than starting another process does."""
MOST_LABELS = 12
"""The matrix and the curves show this many labels. Large cells of others are listed apart."""
MOST_CELLS = 20
MOST_CROPS = 24
CROPS_IN_ALL = 100
"""One run's crops are shared among the cells of its matrix by their size. Each gets at least one."""
RIGHT_WEIGHT = 0.1
"""Boxes that were found under the right label count this much in that share: errors teach more."""
MOST_LISTED = 500
"""A cell lists this many of the images that hold its boxes, those with the most first."""
MOST_IMAGES = 6
MOST_SUSPECTS = 12


class Curve(TypedDict):
    label: str | None
    """It is None for the mean of all labels."""
    precision: list[float]


class CellExample(TypedDict):
    key: str
    boxes: list[DrawnBox]


class ShownCell(Cell):
    in_matrix: bool
    examples: list[CellExample]
    images: dict[str, int]
    """This counts the cell's boxes on each image that is listed."""


class WorstImage(ImageRow):
    boxes: list[DrawnBox]


class ShownRun(scores.RunFigures):
    title: str
    """This names the model and, if another run has the same one, what tells them apart."""
    table: int
    """Runs share a table only if they are scored on the same images of one release."""
    n_suspects: int
    recall_audit: dict[str, object]
    provenance: Provenance
    curves: list[Curve]
    shown_labels: list[str]
    worst: list[WorstImage]


class BrokenRun(TypedDict):
    run_id: str
    model: str
    error: str


def gathering(
    project: Workspace,
) -> AbstractContextManager[Callable[[], list[ShownRun | BrokenRun]]]:
    """Return a context that yields a function, which returns the runs' figures.

    Large runs are scored on another core while the block runs.
    """
    boxes = sum(run.boxes for run in runs.listed(project.predictions)[-MOST_RUNS:])
    return workers.meanwhile(_figures_in, project.folder, is_long=boxes > MANY_BOXES)


def _figures_in(folder: Path) -> list[ShownRun | BrokenRun]:
    with Workspace(folder) as project:
        return _figures(project)


def _figures(project: Workspace) -> list[ShownRun | BrokenRun]:
    """Return the newest runs' figures, as `score --json` does, without images in an open audit."""
    stored, withheld = runs.listed(project.predictions)[-MOST_RUNS:], audits.withheld(project.store)
    location = privacy_filter(project).location
    stored = [structs.replace(run, model=location(run.model)) for run in stored]
    shapes = any((project.predictions / run.run_id / runs.SHAPES).exists() for run in stored)
    truth_of = cache(partial(prediction_runs.truth_of, project, with_shapes=shapes))
    results: list[ShownRun | BrokenRun] = []
    tables: dict[object, list[tuple[ShownRun, Sampled]]] = {}
    for run in stored:
        try:
            (opened,) = scores.open_runs(project, [run.run_id], truth=truth_of(run.gold_id))
            card = opened.card(scores.settings_of(project, opened.truth.policy))
            card = card.only(lambda image: image.key not in withheld)
            if not card.truth.images:
                raise CouncilError("all of its images are in an open audit")
            figures = scores.figures_of(project, opened._replace(run=run), card, EXTRAS)
        except CouncilError as error:
            cause = str(error).replace(str(project.folder), ".")
            results.append(BrokenRun(run_id=run.run_id, model=run.model, error=cause))
            continue
        card = card.headline
        images = run.gold_id, frozenset(card.truth.boxes.keys), "mask" in figures
        table = tables.setdefault(images, [])
        shown = _in_detail(project, card, figures, _title(run, stored), list(tables).index(images))
        results.append(shown)
        if figures["ap"] is not None:
            table.append((shown, card.closest.sampled))
        del card  # Otherwise two runs' matches would be in memory at once.
    for table in filter(None, tables.values()):
        (best, theirs), *others = sorted(table, key=lambda entry: -(_as_shown(entry[0])["ap"] or 0))
        for shown, ours in others:
            gains = ours.gain_over(theirs)
            shown.get("mask", shown)["against"] = {"run": best["run_id"], "gains": gains}
    return results


def _as_shown(run: ShownRun) -> ShownRun:
    """Return a run with the figures of its shapes in front, and those of their bounds in `mask`."""
    if "mask" not in run:
        return run
    kept = {"mask": run, "confusion": run["confusion"], "warnings": run["warnings"]}
    return cast(ShownRun, {**run, **run["mask"], **kept})


def _in_detail(
    project: Workspace, card: Scorecard, figures: scores.RunFigures, title: str, table: int
) -> ShownRun:
    """Add to a run's figures the curves and examples that only the report shows."""
    labels, doubts = _commonest(card), card.closest.doubts()
    return {
        **figures,
        "title": title,
        "table": table,
        "suspects": suspects(card.truth.boxes, card.detections, doubts[:MOST_SUSPECTS]),
        "n_suspects": len(doubts),
        "recall_audit": recall_audit.for_gate(project, figures["run_id"])._asdict(),
        "provenance": prediction_runs.provenance_of(card.truth),
        "curves": _curves(card.closest, labels),
        "shown_labels": labels,
        "confusion": [*_cells(card.closest, {None, *labels})],
        "worst": list(_worst(card.closest)),
    }


def section(project: Workspace, results: Sequence[ShownRun | BrokenRun], *, served: bool) -> str:
    if not results:
        return ""
    order = releases.ids(project.store)[::-1]
    scored = sorted(
        (_as_shown(run) for run in results if "error" not in run),
        key=lambda run: (order.index(run["gold_id"]), run["table"], -(run["ap"] or 0)),
    )
    painter = Painter(project)
    return render(
        "scores.html.j2",
        runs=scored,
        tables=[list(table) for _, table in groupby(scored, lambda run: run["table"])],
        latest=order[0] if order else None,
        broken=[run for run in results if "error" in run],
        older=len(runs.listed(project.predictions)) - len(results),
        served=served,
        crop=lambda key, boxes: painter.crop(key, marks(boxes)),
        whole=lambda key, boxes: painter.whole(key, tagged_marks(boxes)),
        line=_line,
        audit_score=recall.SCORE,
        COLOURS=COLOURS,
        DOUBTS=DOUBTS,
    )


def _title(run: runs.Run, among: Sequence[runs.Run]) -> str:
    """Name a run by its model, and by what tells it from that model's other runs.

    Parameters that are text stay out, since they may be secret.
    """
    if not (same_model := [o for o in among if o.model == run.model and o.run_id != run.run_id]):
        return run.model
    apart = [
        f"{name} {value}"
        for name, value in run.params.items()
        if isinstance(value, int | float) and any(t.params.get(name) != value for t in same_model)
    ]
    if run.code_sha and any(other.code_sha != run.code_sha for other in same_model):
        apart.insert(0, f"code {run.code_sha[:12]}")
    return f"{run.model} ({', '.join([*apart[:3], 'run ' + run.run_id.rpartition('-')[2]])})"


def _commonest(card: Scorecard) -> list[str]:
    counts = card.point.counts("label")
    common = np.lexsort((-counts[:, 1], -counts[:, 0]))[:MOST_LABELS]
    return [card.truth.boxes.labels[n] for n in sorted(common.tolist()) if counts[n].any()]


def _curves(card: Scorecard, shown: Sequence[str]) -> list[Curve]:
    if card.ranking is None or card.summary["ap"] is None:
        return []
    precision = card.ranking.precision_at_recalls()
    rows = [(label, precision[card.truth.boxes.labels.index(label)]) for label in shown]
    return [
        Curve(label=label, precision=row.round(4).tolist())
        for label, row in [(None, np.nanmean(precision, axis=0)), *rows]
        if not np.isnan(row[0])
    ]


def _cells(card: Scorecard, shown: set[str | None]) -> Iterator[ShownCell]:
    """Yield every cell of the matrix with examples, and then the largest confusions outside it."""
    point, labels = card.point, card.truth.boxes.labels
    outcomes, place = point.outcomes, {None: -1} | {label: n for n, label in enumerate(labels)}
    scores = np.append(
        np.zeros(len(point.detections))
        if point.detections.score is None
        else point.detections.score,
        0,
    )
    cells = sorted(card.confusion(), key=lambda cell: -cell["count"])
    common = [cell for cell in cells if {cell["gold"], cell["predicted"]} <= shown]
    rare = [c for c in cells if c not in common and c["gold"] != c["predicted"]]
    cells = common + rare[:MOST_CELLS]
    weights = [c["count"] * (RIGHT_WEIGHT if c["gold"] == c["predicted"] else 1) for c in cells]
    for cell, weight in zip(cells, weights, strict=True):
        gold, predicted = place[cell["gold"]], place[cell["predicted"]]
        at = np.flatnonzero((outcomes.gold_label == gold) & (outcomes.detected_label == predicted))
        at = at[np.argsort(-scores[outcomes.detection[at]], kind="stable")]
        truth, predictions = outcomes.truth[at], outcomes.detection[at]
        images = point.truth.image[truth] if predicted < 0 else point.detections.image[predictions]
        crops = min(max(round(CROPS_IN_ALL * weight / sum(weights)), 1), MOST_CROPS, len(at))
        kind: BoxKind = "right" if gold == predicted else "wrong"
        examples: list[CellExample] = []
        for n in range(crops):
            boxes = [_box(point.truth, truth[n], "gold")] if gold >= 0 else []
            boxes += [_box(point.detections, predictions[n], kind)] if predicted >= 0 else []
            examples.append({"key": point.truth.keys[images[n]], "boxes": boxes})
        counts = np.bincount(images)
        fullest = np.argsort(-counts, kind="stable")[:MOST_LISTED].tolist()
        listed = {point.truth.keys[image]: int(counts[image]) for image in fullest if counts[image]}
        yield {**cell, "in_matrix": cell in common, "examples": examples, "images": listed}


def _worst(card: Scorecard) -> Iterator[WorstImage]:
    point, matches = card.point, card.point.matches
    errors = point.counts("image") @ (1, 1, -2)
    worst: list[int] = np.argsort(-errors, kind="stable")[:MOST_IMAGES].tolist()
    for image in worst:
        if errors[image]:
            gold = np.flatnonzero(point.truth.image == image).tolist()
            predictions = np.flatnonzero(
                (point.detections.image == image) & ~matches.ignored
            ).tolist()
            boxes = [_box(point.truth, n, "missed" if matches.missed[n] else "gold") for n in gold]
            boxes += [
                _box(point.detections, n, "right" if matches.truth[n] >= 0 else "wrong")
                for n in predictions
            ]
            yield {**point.by_image([image])[0], "boxes": boxes}


def _box(boxes: Boxes, row: int, kind: BoxKind) -> DrawnBox:
    score = None if boxes.score is None or kind in ("gold", "missed") else float(boxes.score[row])
    return DrawnBox(
        kind=kind, label=boxes.labels[boxes.label[row]], xyxy=boxes.xyxy[row].tolist(), score=score
    )


def _line(precision: list[float]) -> str:
    """Return the SVG points of a precision curve, drawn in steps on a square of 100."""
    corners = zip(RECALLS.tolist(), precision, [*precision[1:], precision[-1]], strict=True)
    return " ".join(
        f"{x * 100:.0f},{100 - y * 100:.1f} {x * 100:.0f},{100 - then * 100:.1f}"
        for n, (x, y, then) in enumerate(corners)
        if y != then or n in (0, len(precision) - 1)
    )
