"""Review by question: the keys that the blood cells take, and the time of each step."""

import csv
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import httpx
from playwright.sync_api import Page, sync_playwright

from benchmarks import generate
from benchmarks.bench_service import p95, serving
from benchmarks.harness import Bench, Row, council
from council import geometry
from council_app import Project
from tests.browser import Tab, find_browser, launch

PLANTED, TURNS = 95, 60
CORNERS = ("x_min", "y_min", "x_max", "y_max")

# From the key to the end of the first frame that shows the next screen.
STOPWATCH = """async () => {
  const { state } = await import("/static/questions/state.js");
  Object.assign(window, { state, turns: [] });
  addEventListener("keydown", ({ key, timeStamp }) => {
    const before = state.screen;
    const look = () => !state.screen || state.screen === before
      ? requestAnimationFrame(look)
      : setTimeout(() => turns.push(performance.now() - timeStamp));
    if (["1", "x", "g"].includes(key) && !before?.sheet || key === "Enter") requestAnimationFrame(look);
  }, true);
}"""
READY = """() => state.screen
  ? performance.now() - state.screen.since > state.screen.wait
  : document.querySelector("#empty").textContent.startsWith("Nothing left")"""
ON_SCREEN = """() => state.screen && {
  keys: [...document.querySelectorAll(".tile")].map((tile) => tile.dataset.press),
  drops: state.screen.questions[0].lean === "drop",
  boxes: state.screen.questions.map(({ key, options }) => options.map((o) => [key, ...o.at(-1).xyxy])),
}"""


def run(bench: Bench) -> Iterator[Row]:
    if bench.data and find_browser():
        yield from _blood_cells(bench.data / "blood-cells-2-teams", bench.work / "cells")
    for images in (1_200, 120_000 if bench.large else 12_000):
        folder = bench.work / str(images)
        council("import", generate.write(folder / "in", generate.Shape(images)), "-C", folder)
        yield from _steps(folder, f"{images:,} images")


def plant(source: Path, target: Path) -> set[tuple]:
    """Copy the table of boxes, with false red cells added where nobody drew anything."""
    rng, rows = random.Random(1), list(csv.DictReader(source.read_text().splitlines()))
    drawn, planted = defaultdict(list), set()
    for row in rows:
        drawn[row["image"]].append(tuple(float(row[corner]) for corner in CORNERS))
    while len(planted) < PLANTED:
        like, side = rng.choice(rows), rng.randint(80, 110)
        x, y = rng.randint(0, 640 - side), rng.randint(0, 480 - side)
        xyxy = (x, y, x + side, y + side)
        if all(geometry.iou(xyxy, other) < 0.08 for other in drawn[like["image"]]):
            rows.append(like | {"label": "RBC"} | dict(zip(CORNERS, xyxy, strict=True)))
            drawn[like["image"]].append(xyxy)
            planted.add((Path(like["image"]).name, *xyxy))
    with target.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return planted


def _blood_cells(data: Path, folder: Path) -> Iterator[Row]:
    """A scripted reviewer, who knows the planted boxes, works through the page at 1280×720."""
    folder.mkdir()
    planted = plant(data / "boxes.csv", folder / "boxes.csv")
    council("import", folder / "boxes.csv", "--images", data / "images", "-C", folder)
    with serving(folder) as (_, url, token), sync_playwright() as playwright:
        page = open_page(playwright, url, token)
        asked, keys = page.evaluate("state.progress.left"), ["g"]
        page.keyboard.press("g")
        while page.wait_for_function(READY) and (screen := page.evaluate(ON_SCREEN)):
            false = [
                [(Path(key).name, *xyxy) in planted for key, *xyxy in q] for q in screen["boxes"]
            ]
            if screen["keys"]:
                tiles = zip(screen["keys"], false, strict=True)
                marks = [key for key, (is_false,) in tiles if is_false != screen["drops"]]
                pressed = [*map(str.lower, marks), "Enter"]
            else:
                pressed = ["x" if all(false[0]) else str(false[0].index(False) + 1)]
            for key in pressed:
                page.keyboard.press(key)
            keys += pressed
        turns = page.evaluate("turns")
    with Project(folder) as project:
        gold = list(project.gold())
    boxes = {(Path(line["key"]).name, *box["xyxy"]) for line in gold for box in line["boxes"]}
    what = f"Keys for the blood cells' {asked:,} questions, {PLANTED} of them planted"
    yield Row(what, len(keys), "keys", target="400")
    yield Row(f"Planted boxes left in those {len(gold)} gold images", len(boxes & planted), "boxes")
    yield Row("Key to next sheet or question there, p95", p95(turns), "ms", target="100 ms")


def open_page(playwright, url: str, token: str) -> Page:
    page = Tab(launch(playwright), url).page
    page.set_viewport_size({"width": 1280, "height": 720})
    page.add_init_script("localStorage.setItem('reviewer', 'Browser')")
    page.goto(f"{url}/?token={token}")
    page.wait_for_selector(".option")
    page.evaluate(STOPWATCH)
    return page


def _steps(folder: Path, size: str) -> Iterator[Row]:
    taken: dict[str, list[float]] = defaultdict(list)

    def timed(what: str, work: Callable, *arguments: object, **options: object):
        start = time.perf_counter()
        result = work(*arguments, **options)
        taken[what].append(1000 * (time.perf_counter() - start))
        return result

    with Project(folder) as project:
        for _ in range(TURNS):
            (question,) = timed("Python: next question", project.next_questions, "Ada")
            timed("Python: answer", project.answer, question, 1, "Ada")
    with serving(folder) as (_, url, token):
        headers, name = {"Authorization": f"Bearer {token}"}, {"reviewer": "Ada"}
        with httpx.Client(base_url=f"{url}/api/questions", headers=headers) as api:
            for what, query in [("question", {}), ("sheet of 36", {"sheet": True, "count": 36})]:
                for _ in range(TURNS // 3):
                    found = timed(
                        f"HTTP: next {what}", api.post, "next", params=name | query
                    ).json()
                    replies = [
                        {f: q[f] for f in ("key", "id", "version")} | {"option": 1} for q in found
                    ]
                    body = {"answers": replies}
                    timed(
                        f"HTTP: answer a {what}", api.post, "answer", params=name, json=body
                    ).raise_for_status()
                    timed(f"HTTP: undo a {what}", api.post, "undo", params=name).raise_for_status()
        if find_browser():
            with sync_playwright() as playwright:
                page = open_page(playwright, url, token)
                for _ in range(TURNS):
                    page.wait_for_timeout(400)
                    page.wait_for_function(READY)
                    page.keyboard.press("1")
                taken["Page: key to next question"] = page.evaluate("turns")
    for what, times in taken.items():
        yield Row(f"{what}, {size}, p95", p95(times), "ms")
