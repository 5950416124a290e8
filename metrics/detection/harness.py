"""Computes a second AP50 with hotcoco, which shares no code with our matcher."""

import warnings
from typing import Any

import numpy as np

from council.arrays import Floats
from council.columns import Boxes
from metrics.detection.masks import Masks

NAME = "hotcoco"
TOLERANCE = 0.001
BOXES_AT_ONCE = 30_000
"""Labels are evaluated in groups of about this many detections, to bound hotcoco's memory."""


def second_ap50(truth: Boxes, detections: Boxes, max_dets: int) -> float | None:
    """Return hotcoco's AP50, or None if there is no gold to find or the run has no scores."""
    if detections.score is None or truth.is_crowd.all():
        return None
    sizes = np.bincount(detections.label, minlength=len(detections.labels))
    group, curves = np.cumsum(sizes) // BOXES_AT_ONCE, []
    for n in np.unique(group[truth.label[~truth.is_crowd]]):
        gold, own = (
            truth.take(group[truth.label] == n),
            detections.take(group[detections.label] == n),
        )
        evaluation = _evaluated(gold, own, max_dets)
        precision = np.asarray(evaluation.eval["precision"])
        curves.append(precision[precision >= 0])
    return float(np.concatenate(curves).mean())


def _evaluated(truth: Boxes, detections: Boxes, max_dets: int) -> Any:
    from hotcoco import COCO, COCOeval  # `score` needs it only with --harness.

    detections = detections.take(np.isin(detections.label, truth.label))
    images = {n: {"id": n + 1} for n in np.union1d(truth.image, detections.image).tolist()}
    for boxes in (truth, detections):
        for image, mask in zip(boxes.image.tolist(), _masks(boxes) or (), strict=False):
            images[image] |= {"height": mask["size"][0], "width": mask["size"][1]}
    gold = COCO.from_arrays(
        list(images.values()),
        [{"id": n + 1, "name": truth.labels[n]} for n in np.unique(truth.label).tolist()],
        image_ids=truth.image + 1,
        category_ids=truth.label + 1,
        boxes=_xywh(truth),
        area=truth.coco_area,
        iscrowd=truth.is_crowd,
        segmentation=_masks(truth),
    )
    score = np.asarray(detections.score)
    rows = np.column_stack([detections.image + 1, _xywh(detections), score, detections.label + 1])
    results = gold.load_res(rows, segmentation=_masks(detections))
    # It remarks on any parameter that is not COCO's.
    with warnings.catch_warnings(action="ignore"):
        evaluation = COCOeval(gold, results, "segm" if isinstance(truth, Masks) else "bbox")
        params = evaluation.params
        params.max_dets, params.iou_thrs = [max_dets], [0.5]
        params.area_rng, params.area_rng_lbl = [[0, np.inf]], ["all"]
        evaluation.evaluate()
        evaluation.accumulate()
    return evaluation


def _masks(boxes: Boxes) -> list[Any] | None:
    return list(boxes.pixels) if isinstance(boxes, Masks) else None


def _xywh(boxes: Boxes) -> Floats:
    return np.hstack([boxes.xyxy[:, :2], boxes.xyxy[:, 2:] - boxes.xyxy[:, :2]])
