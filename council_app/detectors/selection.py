"""`select` chooses the unlabelled images that are most worth a person's time."""

import json
from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypedDict
from urllib.parse import quote

import numpy as np

from council.cases import Box
from council.columns import Boxes
from council.errors import CouncilError, InputError
from council_app import outputs
from council_app.detectors import prediction_runs, scores
from council_app.settling import refresh
from council_app.workspace import Workspace
from gold import records
from gold.store import detectors
from gold.store.detectors import Pick
from metrics import selection
from metrics.audits.recall import SCORE
from metrics.selection import Clique


class CliqueShare(TypedDict):
    labels: list[str]
    alpha: int
    """This is 1 plus the earlier picks whose object turned out to have another label."""
    beta: int
    """This is 1 plus the other earlier picks that have gold."""
    images: int


class PickRow(TypedDict):
    key: str
    clique: list[str]
    label: str
    xyxy: list[float]
    margin: float


class Selection(TypedDict):
    run_id: str
    pool: int
    known: int
    """This many images were left out because the project already has them."""
    crowded: int
    """This many images were left out because they have too many boxes."""
    uniform: bool
    """It is true while no earlier pick of these cliques has gold, so that all weigh the same."""
    cliques: list[CliqueShare]
    picks: list[PickRow]


def select(
    project: Workspace,
    file: str | PathLike[str],
    *,
    run: str,
    budget: int = 100,
    output: str | PathLike[str] | None = None,
    image_url: str = "{key}",
) -> Selection:
    """Rank a file's images. With `output`, write them as Label Studio tasks and remember them."""
    if budget < 1:
        raise CouncilError(f"the budget is a number of images, at least 1, not {budget}")
    if "{key}" not in image_url:
        raise CouncilError("--image-url needs {key} where each image's key belongs")
    if output and Path(output).exists():
        raise InputError(output, None, "it exists already. Name a new file")
    refresh(project)
    opened = scores.open_run(project, run)
    if not (cliques := selection.cliques(opened.truth.boxes, opened.detections)):
        raise CouncilError(
            f"select needs labels that the model confuses, and {opened.run.run_id} mistook no "
            "label for another often enough (twice, and for 5% of the rarer)"
        )
    pool = prediction_runs.reader_of(project).read(file, {})[0].boxes
    pool = pool.renamed([opened.truth.policy.present(label) for label in pool.labels])
    if pool.score is None:
        raise InputError(file, None, "select needs a score on every box")
    boxes = np.bincount(pool.confident(SCORE).image, minlength=len(pool.keys))
    known = np.array([bool(detectors.keys_for(project.store, key)) for key in pool.keys], bool)
    crowded = ~known & (boxes > project.settings.scoring.crowded)

    history = _history(project)
    posteriors = [_posterior(clique, history) for clique in cliques]
    means = [alpha / (alpha + beta) for alpha, beta in posteriors]
    picks = selection.choose(pool.take(~(known | crowded)[pool.image]), cliques, means, budget)
    if output and picks:
        _write_tasks(project, output, picks, image_url)
        detectors.remember_picks(project.store, picks)
    chosen = Counter(pick.clique for pick in picks)
    return Selection(
        run_id=opened.run.run_id,
        pool=len(pool.keys),
        known=int(known.sum()),
        crowded=int(crowded.sum()),
        uniform=set(posteriors) == {(1, 1)},
        cliques=[
            CliqueShare(labels=list(clique), alpha=alpha, beta=beta, images=chosen[clique])
            for clique, (alpha, beta) in zip(cliques, posteriors, strict=True)
        ],
        picks=[
            PickRow(
                key=p.key, clique=list(p.clique), label=p.label, xyxy=list(p.xyxy), margin=p.margin
            )
            for p in picks
        ],
    )


def _write_tasks(
    project: Workspace, output: str | PathLike[str], picks: Sequence[Pick], image_url: str
) -> None:
    """Write Label Studio tasks. They have no boxes, since people tend to keep a model's guess."""

    def url(key: str) -> str:
        # Without a template the key is the address itself, and must not be escaped.
        return key if image_url == "{key}" else image_url.replace("{key}", quote(key))

    tasks = [{"data": {"image": url(pick.key), "key": pick.key}} for pick in picks]
    with outputs.writing(project, output) as partial:
        partial.write_text(json.dumps(tasks, indent=1) + "\n")


def _history(project: Workspace) -> Counter[tuple[Clique, bool]]:
    """Count the earlier picks that now have gold, by clique and by whether they paid off."""
    picks, gold, present = [], {}, project.policy.present
    for pick, line in detectors.finished_picks(project.store):
        record, xyxy = records.decode(line), pick.xyxy
        if max(xyxy) <= 1.5:  # Fractions, from YOLO text: the picture's size was not known then.
            width, height = record["width"] or 1, record["height"] or 1
            xyxy = xyxy[0] * width, xyxy[1] * height, xyxy[2] * width, xyxy[3] * height
        clique = tuple(map(present, pick.clique))
        picks.append(pick._replace(clique=clique, label=present(pick.label), xyxy=xyxy))
        gold[pick.key] = [Box(box["label"], box["xyxy"]) for box in record["boxes"]]
    outcomes = selection.paid_off(picks, Boxes.of(gold))
    return Counter(zip((pick.clique for pick in picks), outcomes, strict=True))


def _posterior(clique: Clique, history: Counter[tuple[Clique, bool]]) -> tuple[int, int]:
    """Return the alpha and beta of the chance that a pick from this clique pays off.

    Cliques change between runs, so every earlier one that shares two labels with this one counts.
    """
    outcomes: Counter[bool] = Counter()
    for (earlier, paid_off), picks in history.items():
        if len(set(earlier) & set(clique)) >= 2:
            outcomes[paid_off] += picks
    return 1 + outcomes[True], 1 + outcomes[False]
