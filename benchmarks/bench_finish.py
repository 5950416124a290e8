"""A large project with many open questions: the wait for the next one, and the time of `finish`."""

import time
from collections.abc import Iterator

import httpx
from playwright.sync_api import sync_playwright

from benchmarks import generate
from benchmarks.bench_questions import READY, open_page
from benchmarks.bench_service import p95, serving
from benchmarks.harness import Bench, Row, best_of, council
from council_app import Project
from council_app.settling import refresh
from gold.store import verdicts
from tests.browser import find_browser

TURNS = 200


def run(bench: Bench) -> Iterator[Row]:
    images, folder = 120_000 if bench.large else 12_000, bench.work / "project"
    shape = generate.Shape(images, disputed=5 / 6)
    council("import", generate.write(bench.work / "in", shape), "-C", folder)
    with Project(folder) as project:
        size = f"{images:,} images and {project.status()['questions']:,} questions"
    with serving(folder) as (_, url, token):
        yield Row(
            f"HTTP: next question, {size}, p95", p95(over_http(url, token)), "ms", target="50"
        )
        if find_browser():
            turns = on_the_page(url, token)
            yield Row(f"Page: key to next question, {size}, p95", p95(turns), "ms", target="50")
    with Project(folder) as project:
        before = settling(project)
        finishing = best_of(1, project.finish)
        what = f"`finish`, {size}"
        yield Row(what, finishing, "s", "Settling it all before", before, "≥ 1")
        yield Row(what, finishing, "s", "Settling it all afterwards", settling(project), "≥ 1")


def settling(project: Project) -> float:
    with project.store.writing():
        verdicts.unsettle_all(project.store)
    return best_of(1, lambda: refresh(project))


def over_http(url: str, token: str) -> list[float]:
    """Answer five questions a second, so that the service refits all the while."""
    headers, name, times = {"Authorization": f"Bearer {token}"}, {"reviewer": "Ada"}, []
    with httpx.Client(base_url=f"{url}/api/questions", headers=headers, timeout=60) as api:
        for turn in range(TURNS):
            start = time.perf_counter()
            (question,) = api.post("next", params=name).json()
            times.append(1000 * (time.perf_counter() - start))
            reply = {field: question[field] for field in ("key", "id", "version")}
            body = {"answers": [reply | {"option": int(turn % 3 > 0)}]}
            api.post("answer", params=name, json=body).raise_for_status()
            time.sleep(0.2)
    return times


def on_the_page(url: str, token: str) -> list[float]:
    with sync_playwright() as playwright:
        page = open_page(playwright, url, token)
        for _ in range(TURNS // 2):
            page.wait_for_timeout(400)
            page.wait_for_function(READY)
            page.keyboard.press("1")
        return page.evaluate("turns")
