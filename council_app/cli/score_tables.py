"""These functions print the tables of `score` and `predictions list`."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from council_app.cli.output import say, show, show_json, show_table
from council_app.wording import DOUBTS

if TYPE_CHECKING:
    from council_app.detectors.dependence import Dependence
    from council_app.detectors.scores import RunFigures
    from metrics.detection.figures import (
        Cell,
        CocoFigures,
        ImageRow,
        ScoreFigures,
        Suspect,
        Threshold,
    )

_Row = Mapping[str, object]

MOST_LISTED = 20
_TITLES = {
    "images": "Images",
    "n_truth": "Gold",
    "ap": "AP",
    "ap50": "AP50",
    "ap75": "AP75",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
_BRIEF = ("images", "n_truth", "ap", "ap50", "precision", "recall", "f1")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}.")


def warnings(figures: ScoreFigures) -> Iterator[str]:
    yield from figures["warnings"]
    if figures.get("harness_divergent") or figures.get("mask", figures).get("harness_divergent"):
        yield "harness_divergent: the two harnesses disagree, so trust neither AP"


def point_of(threshold: float | None, iou: float) -> str:
    return f"IoU ≥ {iou:g}" if threshold is None else f"score ≥ {threshold:g} and IoU ≥ {iou:g}"


def show_runs(runs: Sequence[Mapping[str, Any]]) -> None:
    show_table(
        ["Run", "Model", "Release", "Added", "Images", "Boxes", "Lowest score"],
        [
            [
                r["run_id"],
                r["model"],
                r["gold_id"],
                r["added"][:10],
                r["images"],
                r["boxes"],
                r["lowest_score"],
            ]
            for r in runs
        ],
        left=4,
    )


def show_images(
    rows: list[ImageRow], point: str, order: str, *, as_csv: bool, as_json: bool
) -> None:
    """Print a row for each image. Sorted by mean IoU, those on which nothing matched come last."""
    rows.sort(key=lambda row: row["key"])
    if order == "mean_matched_iou":
        rows.sort(key=lambda row: row["mean_matched_iou"] or 2)
    elif order != "key":
        rows.sort(key=lambda row: -row["missed" if order == "missed" else "spurious"])
    if as_json:
        show_json(rows)
    elif as_csv:
        from gold.formats.writers.base import cell, write_rows

        cells = [[cell(row["key"]), *list(row.values())[1:]] for row in rows]
        write_rows(sys.stdout, [list(rows[0]), *cells])
    else:
        show_table(list(rows[0]), [list(row.values()) for row in rows])
    say(f"Counted at {point}.")


def show_figures(by_bounds: ScoreFigures) -> None:
    """Print a run's figures. Where it and the gold have shapes, those are what the tables match."""
    figures = by_bounds.get("mask", by_bounds)
    at_bounds = point = point_of(figures["score_threshold"], figures["iou"])
    if figures is not by_bounds:
        point, at_bounds = f"{point} of the shapes", f"{point} of the bounds"
    run = cast("RunFigures", by_bounds) if "run_id" in by_bounds else None
    where = f" of release {run['gold_id']}" if run else ""
    show(
        f"{run['run_id'] if run else 'Scored'} on {figures['images']:,} images{where}, "
        f"with {figures['n_truth']:,} gold boxes\n"
    )
    if figures["has_scores"]:
        _all_coco_figures(by_bounds)
    rows: list[tuple[str, _Row]] = [(row["label"], row) for row in figures["classes"]]
    rows.append(("All", figures))
    _table(f"By class; precision, recall and F1 at {point}", "Class", rows, list(_TITLES)[1:])
    _by_image(figures, point)
    if run and (dependence := cast("RunFigures", figures)["dependence"]):
        _dependence(figures, dependence, point)
    if "intervals" in figures:
        _intervals(figures, point)
    if "against" in figures:
        _against(figures, point)
    elif "against" in by_bounds:
        _against(by_bounds, at_bounds)
    _extras(figures, point)
    if "suspects" in figures:
        _suspects(figures["suspects"])


def _all_coco_figures(by_bounds: ScoreFigures) -> None:
    terms = f"over IoU 0.50 to 0.95, at maxDets {by_bounds['max_dets']:,}"
    if "mask" in by_bounds:
        _coco(by_bounds["mask"], f"COCO's figures on masks of the shapes, {terms}")
        _coco(by_bounds, "The same on the shapes' upright bounds")
    else:
        _coco(by_bounds, f"COCO's figures, {terms}")


def _intervals(figures: ScoreFigures, point: str) -> None:
    intervals = figures["intervals"]
    rows = [[_TITLES[n], figures.get(n), _interval_text(pair)] for n, pair in intervals.items()]
    title = f"Over samples of images; at {point}"
    show_table(["Figure", "Value", "95% interval"], rows, title=title)
    if figures["ap"] is not None and not intervals["ap"]:
        show("AP gets no interval on so few images: none would hold.\n")


def _extras(figures: ScoreFigures, point: str) -> None:
    rows: list[tuple[str, _Row]]
    if "slices" in figures:
        rows = [(f"{row['by']}: {row['name']}", row) for row in figures["slices"]]
        _table(f"Slices; at {point}", "Slice", rows, _BRIEF)
    if "hierarchy" in figures:
        rows = [(row["name"], row) for row in figures["hierarchy"]]
        _table(f"With labels grouped; at {point}", "Level", rows, _BRIEF[2:])
    if "confusion" in figures:
        _confusions(figures["confusion"], point)
    if "thresholds" in figures:
        _thresholds(figures["thresholds"])
    if (second := figures.get("harness")) and second["ap50"] is not None:
        verdict = "which is DIVERGENT" if figures["harness_divergent"] else "which agrees"
        show(f"Second harness: {second['name']} gives AP50 {second['ap50']:.4f}, {verdict}.")


def _dependence(figures: ScoreFigures, dependence: Dependence, point: str) -> None:
    rows: list[tuple[str, _Row]] = [
        ("All the gold", figures),
        ("Gold that it had no part in", dependence["untouched"]),
    ]
    if dependence["without_its_ballot"]:
        rows.append(("Judged, and the same without its ballot", dependence["without_its_ballot"]))
    role = "sat on the council" if dependence["judges"] else "helped to make the gold"
    _table(f"This model {role}; at {point}", "Gold", rows, _BRIEF)


def _coco(figures: CocoFigures, title: str) -> None:
    names = {
        "AP": ("ap", "ap50", "ap75", None, None, "ap_small", "ap_medium", "ap_large"),
        "AR": ("ar", None, None, "ar1", "ar10", "ar_small", "ar_medium", "ar_large"),
    }
    show_table(
        ["", "All", "IoU 0.50", "IoU 0.75", "Best 1", "Best 10", "Small", "Medium", "Large"],
        [[name, *(figures.get(n) if n else "" for n in row)] for name, row in names.items()],
        title=title,
    )


def _table(
    title: str, first: str, rows: Iterable[tuple[str, _Row]], columns: Sequence[str]
) -> None:
    cells = [[name, *(row[column] for column in columns)] for name, row in rows]
    show_table([first, *(_TITLES[column] for column in columns)], cells, title=title)


def _by_image(figures: ScoreFigures, point: str) -> None:
    presence = {k: "–" if v is None else f"{v:.3f}" for k, v in figures["presence"].items()}
    show(f"By image, at {point.partition(' and ')[0] if figures['has_scores'] else 'any box'}:")
    show("  label presence: precision {precision}, recall {recall}, F1 {f1}".format(**presence))
    for kind, name in (("negatives", "clean negatives"), ("traps", "empty traps")):
        if (alarms := figures["false_alarms"][kind])["images"]:
            show(
                "  false alarms: {alarmed:,} of {images:,} {0} ({rate:.1%})".format(name, **alarms)
            )
    show()


def _against(figures: ScoreFigures, point: str) -> None:
    rows = []
    for name, row in figures["against"]["gains"].items():
        low, high = row["interval"] or (0, 0)
        verdict = "better" if low > 0 else "worse" if high < 0 else "not shown to differ"
        gain = None if row["gain"] is None else f"{row['gain']:+.3f}"
        span = _interval_text(row["interval"], "+")
        rows.append([_TITLES[name], figures.get(name), row["theirs"], gain, span, verdict])
    title = f"Against {figures['against']['run']}, on the same images; at {point}"
    show_table(["Figure", "This run", "That run", "Gain", "95% interval", ""], rows, title=title)


def _confusions(matrix: Sequence[Cell], point: str) -> None:
    cells = [cell for cell in matrix if cell["gold"] != cell["predicted"]]
    cells.sort(key=lambda cell: -cell["count"])
    show_table(
        ["Gold", "Predicted", "Boxes"],
        [[cell["gold"], cell["predicted"], cell["count"]] for cell in cells[:MOST_LISTED]],
        title=f"Confusions{_shown_of(cells)}; at {point}",
        left=2,
    )


def _suspects(suspects: Sequence[Suspect]) -> None:
    rows = [
        [
            s["key"],
            DOUBTS[s["kind"]],
            s["gold_label"],
            s["label"],
            [*map(round, s["xyxy"])],
            s["score"],
        ]
        for s in suspects[:MOST_LISTED]
    ]
    title = f"Possible gold errors{_shown_of(suspects)}, likeliest first"
    show_table(["Image", "Doubt", "Gold", "Predicted", "Box", "Score"], rows, title=title, left=5)


def _thresholds(rows: Sequence[Threshold]) -> None:
    columns = ("threshold", "tolerance", "accepts", "false_accepts", "upper_bound")
    show_table(
        ["Class", "Threshold", "Tolerance", "Accepts", "False", "Upper bound"],
        [[row["label"], *(row.get(column) for column in columns)] for row in rows],
        title="The lowest score at which the 95% bound on false accepts is within tolerance",
    )
    for row in rows:
        if row["reason"]:
            show(f"No threshold for {row['label']}: {row['reason']}.")


def _shown_of(rows: Sequence[object]) -> str:
    return f" ({MOST_LISTED} of {len(rows):,}; --json has all)" if len(rows) > MOST_LISTED else ""


def _interval_text(interval: Sequence[float] | None, sign: str = "") -> str | None:
    return None if interval is None else f"{interval[0]:{sign}.3f} to {interval[1]:{sign}.3f}"
