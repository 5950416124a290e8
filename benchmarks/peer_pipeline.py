"""Time the built-in encoders beside plain `transformers` pipelines, on the same crops.

Arguments: a CSV of boxes, and the folder of its images. It prints milliseconds for a crop, as JSON.
"""

import csv
import json
import sys
import time
from itertools import islice
from pathlib import Path

from PIL import Image
from transformers import pipeline

from judges.builtin import BUILTIN
from judges.builtin.checkpoints import locate
from judges.builtin.encoders import Backbone, TextAndImage

CROPS = 128


def milliseconds(work, crops):
    work(crops[:8])
    start = time.perf_counter()
    work(crops)
    return 1000 * (time.perf_counter() - start) / len(crops)


def main(boxes, images):
    crops = []
    with open(boxes, newline="") as file:  # noqa: PTH123
        for row in islice(csv.DictReader(file), CROPS):
            place = [float(row[name]) for name in ("x_min", "y_min", "x_max", "y_max")]
            crops.append(Image.open(Path(images, row["image"])).convert("RGB").crop(place))
    timed = {}
    for (plugin, builtin), encoder in zip(BUILTIN.items(), (Backbone, TextAndImage), strict=True):
        folder = locate(builtin.model).folder
        plain = pipeline("image-feature-extraction", model=str(folder), device="cpu", pool=True)
        if encoder is TextAndImage:  # It is spared the text, which zero-shot encodes for each crop.
            plain.model = plain.model.vision_model
        timed[plugin] = milliseconds(encoder(folder).crops, crops), milliseconds(plain, crops)
    print(json.dumps(timed))


if __name__ == "__main__":
    main(*sys.argv[1:])
