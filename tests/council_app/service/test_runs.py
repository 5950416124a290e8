"""Runs over HTTP, against scripted judges on loopback, and a service that is killed."""

import asyncio
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import pytest
import tomlkit

from gold.store import reviews, service
from tests.factories import HERE, case, fill
from tests.provider import Provider


@pytest.fixture
def judges(project):
    """Twenty disputed images. Each answer costs $0.001; after the third, they wait for `go`."""
    provider = Provider()
    provider.go = threading.Event()

    async def held(call):
        while call.number > 3 and not provider.go.is_set():
            await asyncio.sleep(0.01)

    provider.behave = dict.fromkeys("abc", held)
    seat = {"base_url": provider.url, "input_price": 0.5, "output_price": 0.5}
    project.settings_path.write_text(
        tomlkit.dumps({"judges": [seat | {"model": m} for m in "abc"]})
    )
    fill(project, *(case([(9, 9, 40, 40)], [], key=str(n), width=64, height=48) for n in range(20)))
    yield provider
    provider.go.set()
    provider.close()


@contextmanager
def serving(project):
    """`council serve` in a process of its own, which ends by `kill -9`."""
    command = [sys.executable, "-m", "council_app", "serve", "--port", "0", "-C", project.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, token = process.stdout.readline().strip().split("/?token=")
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=url, headers=headers, timeout=60) as api:
                yield api, process
        finally:
            process.kill()


def until(happened):
    deadline = time.monotonic() + 90
    while not (result := happened()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def ended(api):
    job = api.get("/api/runs/1").json()
    return job["state"] not in ("running", "cancelling") and job


ORDER = {"concurrency": 2, "check": False}


def test_a_run_is_watched_and_cancelled_and_keeps_what_was_paid_for(api, judges):
    assert api.post("/api/runs", json=ORDER).status_code == 422  # The budget must be said.
    assert api.post("/api/runs", json=ORDER | {"budget": 5}).status_code == 202
    assert api.post("/api/runs", json=ORDER | {"budget": 5}).status_code == 409
    until(lambda: (api.get("/api/runs/1").json()["progress"] or {}).get("images_done"))
    assert api.post("/api/runs/1/cancel").json()["state"] == "cancelling"
    until(lambda: api.get("/api/runs/1").json()["progress"]["stopping"])
    judges.go.set()
    job = until(lambda: ended(api))
    assert job["state"] == "cancelled"
    assert job["result"]["status"]["cost_usd"] == pytest.approx(len(judges.calls) / 1000)
    assert len(judges.calls) <= 15
    assert api.get("/api/runs").json() == {"items": [job], "next": None}


def test_a_run_resumes_after_a_kill_with_what_is_left_of_its_budget(project, judges):
    with serving(project) as (api, _):
        api.post("/api/runs", json=ORDER | {"budget": 0.04})
        until(lambda: len(judges.calls) == 15)
    with serving(project) as (api, _):
        assert api.get("/api/runs/1").json()["state"] == "running"
        judges.go.set()
        job = until(lambda: ended(api))
    assert (job["state"], job["result"]["halted"]) == ("unfinished", "budget")
    assert 15 < len(judges.calls) <= 40
    assert job["result"]["status"]["cost_usd"] == pytest.approx(len(judges.calls) / 1000)


def test_a_run_that_cannot_start_says_why(project, api, judges):
    settings = project.settings_path.read_text()
    project.settings_path.write_text(
        "\n".join(x for x in settings.splitlines() if "price" not in x)
    )
    api.post("/api/runs", json={"budget": 1})
    job = until(lambda: ended(api))
    assert job["state"] == "failed"
    assert "price" in job["error"]
    assert judges.calls == []


def test_a_run_that_an_earlier_version_stored_is_still_listed(project, api):
    result = {"finished": True, "status": {"images": 3}}
    job = {"id": 1, "state": "finished", "order": {"budget": 1}, "result": result}
    service.put_job(project.store, 1, json.dumps(job | {"cost_before": 0, "waiting_before": 3}))
    assert api.get("/api/runs").json()["items"][0]["result"] == result


def test_no_acknowledged_review_is_lost_to_a_kill(project):
    fill(project, *(case([HERE], key=str(n)) for n in range(1000)), with_pictures=False)
    acknowledged = []

    def work(name):
        with suppress(httpx.TransportError):
            while tasks := api.post(f"/api/queue/next?reviewer={name}").json():
                key, edit = tasks[0]["key"], {"version": tasks[0]["version"], "basis": "union"}
                api.post(
                    f"/api/review/complete?key={key}&reviewer={name}", json=edit
                ).raise_for_status()
                acknowledged.append(key)

    with serving(project) as (api, process), ThreadPoolExecutor(4) as pool:
        working = [pool.submit(work, name) for name in "ABCD"]
        until(lambda: len(acknowledged) >= 40)
        process.kill()
        for worker in working:
            worker.result()
    assert len(acknowledged) < 1000
    assert all(reviews.latest(project.store, key) for key in acknowledged)
