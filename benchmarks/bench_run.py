"""A paid run against a loopback server: CPU for a call, calls a second, and memory."""

import io
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

import httpx
import numpy as np
from PIL import Image

from benchmarks import generate
from benchmarks.harness import Bench, Row, council, process
from council import Case, resolve
from judges.chat.request import bodies
from judges.panels import Panel
from judges.prompt import for_docket
from judges.seating import seat
from judges.settings import JudgeSettings

HERE = Path(__file__).parent
SEATS, IN_FLIGHT, ANSWER_SECONDS = 3, 200, 5
LIMIT = SEATS * IN_FLIGHT / ANSWER_SECONDS
RUN = "run", "--no-check", "--json", "--concurrency", IN_FLIGHT


def run(bench: Bench) -> Iterator[Row]:
    yield from _cpu_for_a_call(bench)
    yield from _whole_run(bench, images=12_000 if bench.large else 3_000)
    if bench.large:
        yield from _memory(bench, images=120_000)


@contextmanager
def _server(seconds: float) -> Iterator[str]:
    command = [sys.executable, HERE / "provider.py", str(seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def _photo(seed: int, side: int = 1024) -> bytes:
    """Detail at every scale, so that it weighs and decodes like a photograph: 240 KB."""
    rng, total = np.random.default_rng(seed), np.full((side, side, 3), 128.0)
    for cells, strength in ((4, 35), (32, 18), (256, 9), (side, 4)):
        noise = np.clip(rng.normal(128, strength, (cells, cells, 3)), 0, 255).astype(np.uint8)
        total += np.asarray(Image.fromarray(noise).resize((side, side))) - 128.0
    Image.fromarray(total.clip(0, 255).astype(np.uint8)).save(
        data := io.BytesIO(), "JPEG", quality=90
    )
    return data.getvalue()


def _cpu_for_a_call(bench: Bench) -> Iterator[Row]:
    case = next(generate.cases(generate.Shape(disputed=1)))
    prompt = for_docket(resolve(Case.model_validate(case)).docket)
    panels = [Panel("photo", _photo(n, 672).ljust(100_000)[:100_000], (672, 672)) for n in range(3)]
    seated = seat(JudgeSettings(model="m", base_url="http://127.0.0.1"))
    sent = next(bodies(seated, prompt, panels, 300))

    payload = bench.work / "payload.json"
    payload.write_text(json.dumps({"case": case, "request": json.loads(sent)}))
    with _server(0.05) as url:

        def milliseconds(python: object, name: str) -> float:
            return 1000 * float(process(python, HERE / "clients.py", name, url, payload).stdout)

        ours = {name: milliseconds(sys.executable, name) for name in ("adapter", "recorded")}
        peers = {name: milliseconds(bench.peers, name) for name in ("litellm", "inspect_ai")}
    what, best = "Client CPU for a call with 300 KB of pictures", min(peers, key=peers.get)
    for peer, theirs in peers.items():
        yield Row(what, ours["adapter"], "ms", peer, theirs, "4×")
    yield Row(
        f"{what}, with retries, budget and cassette", ours["recorded"], "ms", best, peers[best]
    )


def _project(folder: Path, images: int, url: str, photos: list[bytes]) -> Path:
    """Each disputed image is a file with bytes of its own, to be hashed, decoded, drawn and sent."""
    (source := folder / "source").mkdir(parents=True)
    with (source / "cases.jsonl").open("w") as file:
        for n, case in enumerate(generate.cases(generate.Shape(images=images))):
            if len({len(annotation["boxes"]) for annotation in case["annotations"]}) > 1:
                (source / case["image"]).write_bytes(photos[n % len(photos)] + case["key"].encode())
            else:
                del case["image"]
            print(json.dumps(case | {"height": 1024}), file=file)
    seats = (f'[[judges]]\nmodel = "m{n}"\nbase_url = "{url}/v1"\n' for n in range(SEATS))
    (folder / "council.toml").write_text("".join(seats))
    council("import", source / "cases.jsonl", "-C", folder)
    return folder


def _whole_run(bench: Bench, images: int) -> Iterator[Row]:
    with _server(ANSWER_SECONDS) as url:
        folder = _project(bench.work / "whole", images, url, [_photo(n) for n in range(4)])
        dry = council("run", "--dry-run", "-C", folder)
        done = council(*RUN, "-C", folder)
        times = httpx.get(f"{url}/times", trust_env=False).json()
    calls, places = len(times), SEATS * IN_FLIGHT
    what = f"`run`: {images:,} images, {calls // SEATS:,} disputed 1024² JPEGs"
    target = f"≥ {0.9 * LIMIT:.0f} of {LIMIT:.0f}"
    yield Row(f"{what}, whole process", calls / done.seconds, "calls/s", target=target)
    # Call n + 600 takes the place of call n, which leaves out starting up and the last answer.
    waits = [later - earlier for earlier, later in zip(times, times[places:], strict=False)]
    yield Row(f"{what}, once under way", places / fmean(waits), "calls/s", target=target)
    yield Row(f"{what}, CPU for each", 1000 * done.cpu_seconds * SEATS / calls, "ms")
    yield Row(f"{what}, peak memory", done.peak_mb, "MB", target="< 1,024")
    yield Row(f"`run --dry-run`: {images:,} images", dry.seconds, "s")


def _memory(bench: Bench, images: int) -> Iterator[Row]:
    """The whole run would take twenty minutes, so it is stopped. Its pictures are blank."""
    Image.new("L", (1024, 1024), 128).save(blank := io.BytesIO(), "JPEG", optimize=True)
    with _server(ANSWER_SECONDS) as url:
        folder = _project(bench.work / "large", images, url, [blank.getvalue()])
        council("run", "--offline", "-C", folder)
        command = sys.executable, "-m", "council_app", *RUN, "-C", folder
        done = process("timeout", "--foreground", 15, *command, ok=(124,))
    calls = json.loads(done.stdout)["calls"]
    what = f"`run`: {images:,} images, peak memory in its first {calls:,} calls"
    yield Row(what, done.peak_mb, "MB", target="< 1,024")
