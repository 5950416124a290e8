"""A long job uses other processes, gives the same result, and leaves none of them behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from council.errors import CouncilError, InputError
from council_app import Project, releasing, report
from gold import workers
from tests.released import every_route

SCRIPT = """
import os, signal, sys, time
from gold import workers

workers.TRIAL_SECONDS, workers.WORTH_SECONDS, workers._cores = 0, -1, lambda: 2
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts deaf to it.
print("started", flush=True)

def work(batch):
    time.sleep(0.01)
    return os.getpid()

try:
    with workers.in_order(work, range(int(sys.argv[1])), 100) as results:
        for _, pid in results:
            print(pid, flush=True)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.fixture
def always_spread(monkeypatch):
    monkeypatch.setattr(workers, "TRIAL_SECONDS", 0)
    monkeypatch.setattr(workers, "WORTH_SECONDS", -1)
    monkeypatch.setattr(workers, "_cores", lambda: 2)


def start(tmp_path, batches):
    """Run a script with no main guard, from a folder whose files are named like Python's own."""
    (tmp_path / "script.py").write_text(SCRIPT)
    (folder := tmp_path / "downloaded").mkdir()
    for name in ("signal", "multiprocessing", "loky"):
        (folder / f"{name}.py").write_text("raise SystemExit('a file in the folder was run')")
    return subprocess.Popen(
        [sys.executable, tmp_path / "script.py", str(batches)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(Path(workers.__file__).parents[1])},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def test_a_short_job_stays_in_this_process():
    with workers.in_order(lambda n: (n * 2, os.getpid()), range(50), 50) as results:
        assert list(results) == [(n, (n * 2, os.getpid())) for n in range(50)]


def test_large_images_come_in_smaller_batches():
    assert list(map(workers.batch_size, (0, 700, 20_000, 10**8))) == [250, 250, 52, 1]


def test_results_come_in_order_and_few_batches_are_read_ahead(always_spread):
    read, environment = [], dict(os.environ)
    batches = (read.append(n) or n for n in range(40))
    with workers.in_order(lambda n: time.sleep(n % 3 / 200) or -n, batches, 40) as results:
        for n, pair in enumerate(results):
            assert pair == (n, -n) and len(read) <= n + 6
    assert len(read) == 40 and dict(os.environ) == environment


def test_a_script_needs_no_main_guard(tmp_path):
    out, errors = (script := start(tmp_path, 20)).communicate()
    first, *pids = out.split()
    assert (script.returncode, errors, first, len(pids)) == (0, "", "started", 20)
    assert set(pids) - {str(script.pid)}


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@pytest.mark.parametrize("lines", [2, 6], ids=["while they start", "while they work"])
@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_the_workers_end_with_their_parent_and_print_nothing(tmp_path, how, lines):
    script = start(tmp_path, 10**6)
    for _ in range(lines):
        script.stdout.readline()
    time.sleep(0.15)
    if how == "kill":
        script.kill()
    else:
        os.killpg(script.pid, signal.SIGINT)
    # Every child holds these pipes, so they close only once all have ended.
    _, errors = script.communicate(timeout=60)
    assert (script.returncode, errors) == (-9 if how == "kill" else 130, "")


def test_an_error_in_a_worker_keeps_its_type_and_a_death_is_explained(always_spread):
    def refuse(n):
        if n == 5:
            raise InputError("a.csv", "line 5", "it is wrong")

    parent = os.getpid()
    for work, error, words in (
        (refuse, InputError, "a.csv, line 5: it is wrong"),
        (lambda _: os.getpid() == parent or os._exit(1), CouncilError, "a worker process died"),
    ):
        with pytest.raises(error, match=words), workers.in_order(work, range(9), 9) as results:
            list(results)


def test_workers_settle_seal_and_verify_as_one_process_does(project, monkeypatch, request):
    every_route(project)
    gold, alone = list(project.gold()), releasing.release(project)
    request.getfixturevalue("always_spread")
    monkeypatch.setattr(workers, "BATCH", 2)
    project.store.set("rules", "of an earlier version")
    assert list(project.gold()) == gold
    assert releasing.release(project)["gold_id"] == alone["gold_id"]
    assert releasing.verify(alone["path"])["ok"]


def test_a_worker_gives_the_report_the_same_scores(demo, always_spread, monkeypatch):
    with Project(demo) as project:
        here = report.figures(project)["scores"]
        monkeypatch.setattr(report.scores, "MANY_BOXES", 0)
        monkeypatch.setattr(report.scores, "_figures", None)  # Only another process has it now.
        assert report.figures(project)["scores"] == here != []


def test_workers_give_the_same_comparison(demo, tmp_path, request, monkeypatch):
    with Project(demo) as project:
        project.export(tmp_path / "gold.jsonl")
        here = project.compare(tmp_path / "gold.jsonl")
        request.getfixturevalue("always_spread")
        monkeypatch.setattr(workers, "BATCH", 5)
        spread = project.compare(tmp_path / "gold.jsonl")
    assert (spread["images"], spread["gold"]) == (here["images"], here["gold"])
    assert [row["f1"] for row in spread["raters"]] == [row["f1"] for row in here["raters"]]
