"""A prediction run is added to a project from a file, or rebuilt from imported proposals."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

import msgspec

from council.cases import Box
from council.columns import Boxes, used
from council.errors import CouncilError
from council.geometry import MATCH_FLOOR, iou
from council_app.detectors import alignment
from council_app.workspace import Workspace
from gold import releases
from gold.predictions import runs
from gold.predictions.coco import CocoIds
from gold.predictions.files import FileOptions, Predictions, Reader
from gold.predictions.truth import Truth, TruthImage
from gold.store import cases, coco_ids
from metrics.detection.scorecard import score_warnings

AddedRun = dict[str, Any]
"""This is a run's row, plus `new`, `gold_images`, `without_predictions` and `warnings`."""


class Origins(TypedDict):
    confirmed: int
    drawn: int
    unknown: int


class LabelOrigins(Origins):
    label: str


class Provenance(Origins):
    gold_id: str
    classes: list[LabelOrigins]


def add(
    project: Workspace,
    file: Predictions,
    *,
    model: str,
    release: str | None = None,
    code_sha: str | None = None,
    params: Mapping[str, Any] | None = None,
    **options: Unpack[FileOptions],
) -> AddedRun:
    """Store a detector's output as a run on a release, the latest by default.

    `file` is COCO results, JSON Lines, CSV or a folder of YOLO text. It may also be the records of
    any of the first three, as a list of dicts or a DataFrame.
    """
    truth = truth_of(project, release)
    reader = reader_of(project, truth.images)
    other_names = alignment.former_names(truth.boxes.labels, truth.policy, project.policy)
    boxes, named = alignment.join(
        reader.read(file, options), reader.images, truth.boxes, other_names
    )
    order = boxes.keys if named.in_id_order else ()
    return store(project, truth, boxes, model, code_sha, params, order)


def reader_of(project: Workspace, known: Sequence[TruthImage] = ()) -> Reader:
    """Make a reader of predictions that knows every image and COCO ID of the project.

    The images in `known`, such as a release's, take the place of the project's with the same key.
    """
    store, present = project.store, project.policy.present
    images = {row[0]: TruthImage(*row) for row in cases.names_and_sizes(store)}

    def renamed(owners: Mapping[str, list[str]]) -> dict[str, list[str]]:
        return {id_: sorted(set(map(present, names))) for id_, names in owners.items()}

    ids = CocoIds(
        coco_ids.coco_names(store, "image"),
        renamed(coco_ids.coco_names(store, "category")),
        " in this project's COCO export. If the IDs are another COCO file's, give it as --gold",
        raters_images=coco_ids.raters_ids(store, "image"),
        raters_categories=renamed(coco_ids.raters_ids(store, "category")),
    )
    return Reader(
        images | {image.key: image for image in known},
        ids,
        coco_ids.yolo_classes(store),
        project.settings.imports.csv,
    )


def reconstruct(
    project: Workspace, *, model: str = "reconstructed", release: str | None = None
) -> AddedRun:
    """Store the boxes that imports mark as a machine's proposals, as a run without scores."""
    sealed, proposals = releases.find(project.store, release), dict[str, list[Box]]()
    for entry in sealed.evidence():
        kept = proposals[entry.case.key] = []
        for annotation in filter(None, (*entry.case.raters, entry.case.gold)):
            # Raters who confirmed one proposal each hold a copy of it.
            kept += [
                Box(box.label, box.xyxy)
                for box in sealed.policy.renamed(annotation.boxes)
                if box.source == "machine"
                and not any(
                    k.label == box.label and iou(k.xyxy, box.xyxy) >= MATCH_FLOOR for k in kept
                )
            ]
    if not any(proposals.values()):
        raise CouncilError(f"no box of release {sealed.id} is marked as a machine's proposal")
    truth = truth_of(project, sealed.id)
    return store(project, truth, Boxes.of(proposals), model, None, {"reconstructed": True})


def provenance(project: Workspace, release: str | None = None) -> Provenance:
    """Count the gold boxes that confirm a machine's proposal, were drawn, or have no
    known origin."""
    return provenance_of(truth_of(project, release))


def provenance_of(truth: Truth) -> Provenance:
    def origins(*labels: str) -> Origins:
        confirmed, drawn, unknown = (
            sum(truth.sources[label, source] for label in labels)
            for source in ("machine", "drawn", None)
        )
        return Origins(confirmed=confirmed, drawn=drawn, unknown=unknown)

    labels = sorted({label for label, _ in truth.sources})
    classes: list[LabelOrigins] = [{"label": label, **origins(label)} for label in labels]
    return {"gold_id": str(truth.gold_id), **origins(*labels), "classes": classes}


def list_runs(project: Workspace) -> list[dict[str, Any]]:
    """Return a row for every prediction run, oldest first."""
    return [run.as_row() for run in runs.listed(project.predictions)]


def truth_of(project: Workspace, release: str | None, *, with_shapes: bool = False) -> Truth:
    return Truth.of(releases.find(project.store, release), with_shapes=with_shapes)


def store(
    project: Workspace,
    truth: Truth,
    boxes: Boxes,
    model: str,
    code_sha: str | None,
    params: Mapping[str, Any] | None,
    order: Sequence[str] = (),
) -> AddedRun:
    """Store boxes as a run, which covers its whole release and any other image that it names.

    Equal scores on two images count in order of key, unless the file gives an `order` of its own.
    """
    if "step" in (params := dict(params or {})) and "parents" in params:
        raise CouncilError(
            "`step` with `parents` marks a derived run. Name the parameters otherwise"
        )
    on_gold = boxes.on(truth.boxes.keys)
    keys = sorted({*boxes.keys, *truth.boxes.keys})
    if list(order) != sorted(order):
        keys = list(dict.fromkeys([*order, *keys]))
    boxes = boxes.on(keys, used(boxes.labels, boxes.label))
    key = runs.RunKey(model.strip(), str(truth.gold_id), code_sha, _plain(params))
    run, is_new = runs.add(project.predictions, key, boxes)
    return {
        **run.as_row(),
        "new": is_new,
        "gold_images": len(truth.images),
        "without_predictions": len(truth.images) - len(used(on_gold.keys, on_gold.image)),
        "warnings": [*score_warnings(boxes), *alignment.format_warnings(truth.boxes, on_gold)],
    }


def _plain(params: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters as JSON will give them back, since the run's ID is a hash of them."""
    try:
        return msgspec.json.decode(msgspec.json.encode(params), type=dict[str, Any])
    except (TypeError, ValueError, OverflowError) as error:
        raise CouncilError(f"a run's parameters must be fit for JSON: {error}") from error
