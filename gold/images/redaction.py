"""Redaction finds the text in a picture, blanks it, and looks again."""

import os
import re
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import product
from math import ceil, floor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageStat

from council.errors import CouncilError
from council.geometry import XYXY, clip

Detector = Callable[[Image.Image], list[XYXY]]
"""A detector returns the boxes in which an RGB picture shows text."""

MARGIN = 0.25
"""A blank reaches this share of the text's height past it, since detectors clip end letters."""
ROUNDS = 3
TILE, OVERLAP = 1280, 160
LEGIBLE = 48
"""Text this many pixels tall is legible, so a region that reads as no word or number is not text.
"""


def redact(image: Image.Image, detect: Detector, suffix: str) -> tuple[bytes, list[XYXY]] | None:
    """Return a picture's bytes with all text blanked, and the blanks, or None if text still shows.

    The check looks at the encoded file, decoded again. That file is built from pixels alone, so it
    has no metadata.
    """
    clean = Image.frombytes("RGB", image.size, image.tobytes())
    blanks: list[XYXY] = []
    for _ in range(ROUNDS + 1):
        file = BytesIO()
        clean.save(file, "JPEG" if suffix == ".jpg" else "PNG", quality=95, subsampling=0)
        if not (regions := detect(Image.open(file))):
            return file.getvalue(), blanks
        for x1, y1, x2, y2 in regions:
            margin = MARGIN * min(x2 - x1, y2 - y1)
            blank = floor(x1 - margin), floor(y1 - margin), ceil(x2 + margin), ceil(y2 + margin)
            if inside := clip(blank, *clean.size):
                # The blank takes its background's colour, or the detector would take it for a
                # letter.
                clean.paste(tuple(ImageStat.Stat(clean.crop(inside)).median), blank)
                blanks.append(inside)
    return None


def ocr_detector() -> Detector:
    """Return a text detector that uses PaddleOCR's models, as RapidOCR ships them."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reports home unless this comes first.
    try:
        import onnxruntime  # noqa: F401 - RapidOCR would miss it only at the first picture
        import rapidocr
    except ImportError as error:
        raise CouncilError(
            f"redaction needs its OCR detector ({error}): pip install '.[redact]' in the clone"
        ) from error
    models = Path(rapidocr.__file__).parent / "models"
    engine = rapidocr.RapidOCR(
        params={
            # With a path, RapidOCR never downloads a model.
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Det.limit_type": "max",
            "Det.limit_side_len": TILE,
            "Global.use_cls": False,
            "Global.use_rec": False,
            "Global.log_level": "error",
        }
    )

    def is_text(view: Image.Image, quad: NDArray[np.float32]) -> bool:
        (crop,) = engine.crop_text_regions(np.asarray(view)[..., ::-1], quad[None])
        if min(crop.shape[:2]) < LEGIBLE or max(crop.shape[:2]) > 3 * min(crop.shape[:2]):
            return True
        (read,) = engine.recognize_txt([crop]).txts
        return re.search(r"\w.*\w|[1-9]", read) is not None

    def detect(image: Image.Image) -> list[XYXY]:
        regions = []
        for view, corner, scale in views(image):
            quads = engine(view).boxes
            for quad in [] if quads is None else quads:
                if is_text(view, quad):
                    points = quad / scale + corner
                    regions.append((*points.min(axis=0).tolist(), *points.max(axis=0).tolist()))
        return regions

    return detect


def views(image: Image.Image) -> Iterator[tuple[Image.Image, tuple[int, int], float]]:
    """Yield the whole picture, and a large one also in tiles, where its small text is not shrunk away.

    Each comes with its top left corner in the picture, and its scale.
    """
    scale = min(TILE / max(image.size), 2)
    yield image.resize((ceil(image.width * scale), ceil(image.height * scale))), (0, 0), scale
    if scale < 1:
        starts = [
            np.linspace(0, max(side - TILE, 0), max(ceil((side - OVERLAP) / (TILE - OVERLAP)), 1))
            for side in image.size
        ]
        for x, y in product(*(start.astype(int).tolist() for start in starts)):
            tile = x, y, min(x + TILE, image.width), min(y + TILE, image.height)
            yield image.crop(tile), (x, y), 1.0
