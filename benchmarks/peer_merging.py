"""Merge raters' boxes with other tools, at every quorum. Runs in the peers' Python.

TASKS.json in: for each draw and image, each rater's boxes. JSON out, by tool and settings.
Further arguments name the only tools to run.
"""

import json
import sys
import warnings
from pathlib import Path

import datumaro as dm
from datumaro.components.merge.intersect_merge import IntersectMerge
from ensemble_boxes import weighted_boxes_fusion


def datumaro(images, iou, quorum):
    """A box may have its label's number as a fifth value, and a merged box then has one too."""
    labels = {box[4] for team in images.values() for own in team for box in own if box[4:]}

    def item(key, boxes):
        drawn = [
            dm.Bbox(x1, y1, x2 - x1, y2 - y1, label=label[0] if label else 0)
            for x1, y1, x2, y2, *label in boxes
        ]
        return dm.DatasetItem(key, annotations=drawn)

    sources = [
        dm.Dataset.from_iterable(
            [item(key, team[rater]) for key, team in images.items() if rater < len(team)],
            categories=[str(n) for n in range(max(labels, default=0) + 1)],
        )
        for rater in range(max(map(len, images.values())))
    ]
    merged = IntersectMerge(conf=IntersectMerge.Conf(pairwise_dist=iou, quorum=quorum))(*sources)
    # A box that misses the quorum stays in the output, with no label.
    return {
        item.id: [
            [*map(float, a.points), *[int(a.label)] * bool(labels)]
            for a in item.annotations
            if a.label is not None
        ]
        for item in merged
    }


def fusion(images, iou, quorum):
    """A fused box's score is the share of the raters who drew it."""
    fused = {}
    for key, team in images.items():
        size = max([1, *(value for drawn in team for box in drawn for value in box)])
        boxes, scores, _ = weighted_boxes_fusion(
            [[[value / size for value in box] for box in drawn] for drawn in team],
            [[1.0] * len(drawn) for drawn in team],
            [[0] * len(drawn) for drawn in team],
            iou_thr=iou,
        )
        fused[key] = (boxes[scores * len(team) >= quorum - 0.01] * size).tolist()
    return fused


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    draws = json.loads(Path(sys.argv[1]).read_text())
    most = max(map(len, draws[0].values())) // 2 + 1
    results = {
        name: {
            f"quorum {quorum} at IoU {iou}": [tool(images, iou, quorum) for images in draws]
            for iou in (0.3, 0.5)
            for quorum in range(1, most + 1)
        }
        for name, tool in (("Datumaro", datumaro), ("Box fusion", fusion))
        if name in sys.argv[2:] or not sys.argv[2:]
    }
    print(json.dumps(results))
