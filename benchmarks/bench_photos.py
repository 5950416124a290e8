"""The page of questions with 20-megapixel photos: the wait for each question and each sheet."""

import io
import json
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.bench_questions import READY, open_page
from benchmarks.bench_service import p95, serving
from benchmarks.harness import Bench, Row, council
from tests.browser import find_browser

WIDTH, HEIGHT, PHOTOS = 5472, 3648, 60
QUESTIONS, SHEETS = 30, 8
QUESTION_MS, SHEET_MS = 1000, 10_000
"""How long the scripted reviewer looks at each. The page cuts the next crops meanwhile."""


def run(bench: Bench) -> Iterator[Row]:
    if not find_browser():
        return
    council("import", _cases(bench.work), "-C", bench.work)
    with serving(bench.work) as (_, url, token), sync_playwright() as playwright:
        page = open_page(playwright, url, token)

        def waits(keys: list[str], look_ms: int) -> list[float]:
            for key in keys:
                page.wait_for_function(READY)
                page.wait_for_timeout(look_ms)
                page.keyboard.press(key)
            page.wait_for_function(f"() => turns.length === {len(keys)}")
            return page.evaluate("turns.splice(0)")

        questions = waits(["1"] * QUESTIONS, QUESTION_MS)
        (first,) = waits(["g"], QUESTION_MS)
        sheets = waits(["Enter"] * SHEETS, SHEET_MS)
    size = "20-megapixel photos"
    yield Row(f"Key to next question, {size}, p95", p95(questions), "ms", target="50 ms")
    yield Row(f"Key to next sheet of 36, {size}, p95", p95(sheets), "ms", target="300 ms")
    yield Row(f"From a question to the first sheet, {size}", first, "ms", target="300 ms")


def _cases(folder: Path) -> Path:
    """Write photos with eight boxes each, which one of two raters drew."""
    rng, photo, lines = random.Random(1), _photo(), []
    for n in range(PHOTOS):
        (folder / f"{n}.jpg").write_bytes(photo + str(n).encode())
        boxes = []
        for x, y in ((x, y) for x in range(200, 5000, 1300) for y in (400, 2100)):
            xyxy = [x, y, x + rng.randint(150, 900), y + rng.randint(150, 900)]
            boxes.append({"label": "bird", "xyxy": xyxy})
        raters = [{"id": "1", "boxes": boxes}, {"id": "2", "boxes": []}]
        lines.append(json.dumps({"key": str(n), "image": f"{n}.jpg", "annotations": raters}))
    (path := folder / "cases.jsonl").write_text("\n".join(lines))
    return path


def _photo() -> bytes:
    """Make blotches with a sensor's grain, so that the file is as large as a camera's."""
    rng, file = np.random.default_rng(1), io.BytesIO()
    blotches = Image.fromarray(rng.integers(20, 230, (120, 180, 3), np.uint8))
    grain = rng.integers(0, 14, (HEIGHT, WIDTH, 1), np.uint8)
    pixels = np.asarray(blotches.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR)) + grain
    Image.fromarray(pixels).save(file, "JPEG", quality=92)
    return file.getvalue()
