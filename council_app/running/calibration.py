"""Calibration asks the judges about planted faults, in a separate project in `calibration/`."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import islice
from typing import Any

import tomlkit

from council.cast import voters
from council.errors import CouncilError
from council.pictures import JudgePicture
from council_app import running, trial_folder
from council_app.running import seats
from council_app.settling import Deriver, picture_problem, refresh
from council_app.workspace import Workspace
from gold.images import upright_size
from gold.store import cases, pictures
from gold.store.labels import labels_of_compared_images
from metrics.calibration.grades import Marks, mark, summarise
from metrics.calibration.planted_faults import FAULTS, Trial, plant, trial_policy
from metrics.calibration.verdict import verdict_on

TRIALS = 100
MOST_TRIED = 1000
"""At most this many images are tried for a label, so the search ends if a fault fits none."""


class Calibration(Marks):
    verdict: str
    """It says in a few sentences whether these judges can be left to decide."""
    voters: int
    """This many seats count in the quorum. They are listed first, before the advisers."""
    seed: int
    run: running.RunResult


def calibrate(
    project: Workspace,
    *,
    trials: int = TRIALS,
    seed: int = 0,
    run: Callable[..., running.RunResult] = running.run,
    **options: Any,
) -> Calibration:
    """Measure how well each seat, and the council as a whole, finds planted faults.

    `options` are those of `run`, such as `budget`. Answers are kept, so a second call, or one with
    more trials, pays only for what is new.
    """
    with _trial_project(project, trials, seed) as (trial_project, planted):
        result = run(trial_project, route=running.route_of(project), learn_from=project, **options)
        derive, names = Deriver(trial_project), [str(seat) for seat in trial_project.seats]
        marked = [mark(trial, derive(trial.case.key).verdict, len(names)) for trial in planted]
        marks, voting = summarise(marked, names), len(voters(derive.seats))
    verdict = verdict_on(marks, voting)
    return {**marks, "verdict": verdict, "voters": voting, "seed": seed, "run": result}


def estimate(project: Workspace, *, trials: int = TRIALS, seed: int = 0) -> running.Estimate:
    """Work out what `calibrate` would cost, without calling a judge."""
    with _trial_project(project, trials, seed, dry_run=True) as (trial_project, _):
        return running.estimate(trial_project)


@contextmanager
def _trial_project(
    project: Workspace, trials: int, seed: int, *, dry_run: bool = False
) -> Iterator[tuple[Workspace, list[Trial]]]:
    """Open a project that holds only these trials, under the real one's labels and judges."""
    if trials < 1:
        raise CouncilError("a calibration needs at least one trial")
    seats.require_judges(project)
    refresh(project)
    planted = list(islice(_trials(project, seed), trials))
    if not planted:
        raise CouncilError(
            "there is nothing to plant faults in: that takes an object that several raters drew "
            "alike, on an image with a picture file"
        )
    settings = tomlkit.parse(project.settings_path.read_text(encoding="utf-8-sig")).unwrap()
    rules = trial_policy(project.policy)
    trial_settings = {
        "agreement": rules.agreement,
        "redact": project.settings.redact,
        "labels": rules.labels,
        "semantic": {"pairs": rules.pairs},
    }
    if "judges" in settings:
        trial_settings["judges"] = settings["judges"]
    with trial_folder.opened(project, trial_settings, dry_run=dry_run) as trial_project:
        _fill(trial_project, project, planted)
        _copy_seat_state(project, trial_project)
        yield trial_project, planted
        if not dry_run:
            _copy_seat_state(trial_project, project)


def _copy_seat_state(source: Workspace, target: Workspace) -> None:
    """Copy the seats' sight checks and adjustments, so that neither is paid for twice."""
    for judge in seats.seated(source, running.route_of(source) or running.route_of(target)):
        sight_check = seats.sight_check_of(source, judge)
        if sight_check != "skipped":
            seats.save_state(target, judge, sight_check, seats.adjustments_of(source, judge))


def _fill(trial_project: Workspace, project: Workspace, planted: list[Trial]) -> None:
    with trial_project.store.writing():
        cases.forget_all(trial_project.store)
        for trial in planted:
            cases.put(trial_project.store, trial.case)
            path = pictures.path_of(project.store, trial.source)
            pictures.locate(trial_project.store, trial.case.key, str(path))
    refresh(trial_project)


def _trials(project: Workspace, seed: int) -> Iterator[Trial]:
    """Yield trials in rounds. A round has each fault for each label, commonest label first."""
    policy, keys_by_label = project.policy, dict[str, list[str]]()
    for key, stored in labels_of_compared_images(project.store):
        for label in set(map(policy.present, stored)):
            keys_by_label.setdefault(label, []).append(key)
    labels, choices = (
        sorted(keys_by_label, key=lambda label: (-len(keys_by_label[label]), label)),
        sorted(keys_by_label),
    )

    def of_one_kind(label: str, fault: str, keys: list[str]) -> Iterator[Trial]:
        for key in keys:
            case, path = cases.get(project.store, key), pictures.path_of(project.store, key)
            if (
                any(rater.report == "unusable" for rater in case.annotations)
                or not path
                or picture_problem(case, JudgePicture(path, ""))
            ):
                continue
            size = upright_size(path)
            if trial := plant(case, size, fault, label, labels=choices, policy=policy, seed=seed):
                yield trial

    queues: deque[Iterator[Trial]] = deque()
    for label in labels:
        shuffled = sorted(keys_by_label[label], key=lambda key: _sort_key(seed, label, key))[
            :MOST_TRIED
        ]
        for n, fault in enumerate(FAULTS):
            # Each fault starts elsewhere, so that an image is used twice only when it must be.
            start = n * len(shuffled) // len(FAULTS)
            queues.append(of_one_kind(label, fault, shuffled[start:] + shuffled[:start]))
    while queues:
        queue = queues.popleft()
        if trial := next(queue, None):
            yield trial
            queues.append(queue)


def _sort_key(seed: int, label: str, key: str) -> bytes:
    """Rank an image in a seeded random order, in which it keeps its place when others are added."""
    return sha256(repr((seed, label, key)).encode()).digest()
