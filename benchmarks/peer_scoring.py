"""What bench_scoring.py has the peers do, in their own Python. It prints one JSON value."""

import contextlib
import importlib
import json
import sys
import time
from pathlib import Path


def evaluate(library, gold, results):
    if library == "pycocotools":
        from pycocotools.coco import COCO
        from pycocotools.cocoeval import COCOeval
    else:
        module = importlib.import_module(library)
        COCO = module.COCO
        COCOeval = module.COCOeval if library == "hotcoco" else module.COCOeval_faster
    truth = COCO(gold)
    evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return [float(figure) for figure in evaluation.stats[:12]]


def from_arrays(gold, results, tries):
    """hotcoco's least time from a gold file and detections saved as an array."""
    import numpy as np
    from hotcoco import COCO, COCOeval

    rows = json.loads(Path(results).read_text())
    saved = Path(results).with_suffix(".npy")
    np.save(saved, [[r["image_id"], *r["bbox"], r["score"], r["category_id"]] for r in rows])
    taken = []
    for _ in range(int(tries)):
        start = time.perf_counter()
        truth = COCO(gold)
        evaluation = COCOeval(truth, truth.load_res(np.load(saved)), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
        taken.append(time.perf_counter() - start)
    return min(taken)


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        answer = globals()[sys.argv[1]](*sys.argv[2:])
    print(f"\n{json.dumps(answer)}")
