"""How much drawn text Tesseract still reads after redaction. Needs the `redact` extra."""

import json
import random
import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from benchmarks.harness import Bench, Row, process
from council.pictures import hides
from gold import images
from gold.images import redaction

SIZES = (8, 12, 20, 32, 56)
"""Of the font, in pixels."""


def write_on(photo: Image.Image, rng: random.Random) -> Iterator[tuple[int, str, tuple]]:
    """A number plate of each size, on a row of its own, in good or poor contrast."""
    draw, top = ImageDraw.Draw(photo), 0
    for size in rng.sample(SIZES, len(SIZES)):
        plate = "".join(rng.choices("ACEFHKMNPRTX", k=3) + rng.choices("234679", k=4))
        font = ImageFont.load_default(size)
        top += rng.randrange(8, 30)
        corner = rng.randrange(8, photo.width - int(font.getlength(plate)) - 8), top
        x1, y1, x2, y2 = draw.textbbox(corner, plate, font)
        place = x1 - 3, y1 - 3, x2 + 3, y2 + 3
        ink, ground = rng.choice([("black", "white"), ("black", "gold"), ("#555", "#999")])
        draw.rectangle(place, ground)
        draw.text(corner, plate, ink, font)
        top = place[3]
        yield size, plate, place


def readable(picture: Image.Image, plates: list, work: Path) -> list[int]:
    """The sizes of which Tesseract, given the very spot enlarged, reads three characters in a row."""
    pages = [
        (crop := picture.crop(place)).resize((crop.width * 64 // crop.height, 64))
        for _, _, place in plates
    ]
    pages[0].save(work / "plates.tif", save_all=True, append_images=pages[1:])
    read = process("tesseract", work / "plates.tif", "-", "--psm", 7, OMP_THREAD_LIMIT="1").stdout
    return [
        size
        for size, plate, _ in plates
        if SequenceMatcher(None, plate, read.upper(), False).find_longest_match().size >= 3
    ]


def run(bench: Bench) -> Iterator[Row]:
    if not (bench.data and find_spec("rapidocr") and shutil.which("tesseract")):
        return
    photos = sorted((bench.data / "coco-photos" / "images").iterdir())[:: 1 if bench.large else 3]
    detect, rng = redaction.ocr_detector(), random.Random(0)
    before, after, withheld = Counter(), Counter(), 0
    for path in photos:
        photo = images.load(path)
        plates = list(write_on(photo, rng))
        before.update(readable(photo, plates, bench.work))
        if made := redaction.redact(photo, detect, ".jpg"):
            after.update(readable(Image.open(BytesIO(made[0])), plates, bench.work))
        else:
            withheld += 1
    for size in SIZES:
        what = f"redact: {size} px plates that Tesseract reads, of {len(photos)}"
        yield Row(what, after[size], "plates", "not redacted", before[size], "0")
    yield Row(f"redact: photos withheld, of {len(photos)}", withheld, "photos")
    yield from _untouched(bench.data / "coco-photos", photos, detect)


def _untouched(folder: Path, photos: list[Path], detect: redaction.Detector) -> Iterator[Row]:
    """What redaction costs on the photos as they are: time, and images that go to a person."""
    boxes = defaultdict(list)
    for annotation in json.loads((folder / "instances.json").read_text())["annotations"]:
        x, y, width, height = annotation["bbox"]
        boxes[annotation["image_id"]].append((x, y, x + width, y + height))
    start, outcomes = time.perf_counter(), Counter()
    for path in photos:
        made = redaction.redact(images.load(path), detect, ".jpg")
        outcomes["with something blanked"] += bool(made and made[1])
        outcomes["that would go to a person"] += not made or hides(made[1], boxes[int(path.stem)])
    yield Row("redact: a photo of up to 640 px", (time.perf_counter() - start) / len(photos), "s")
    for what, count in outcomes.items():
        yield Row(f"redact: untouched photos {what}, of {len(photos)}", count, "photos")
