"""Gold against experts' boxes, on real crowds, beside other ways to merge them.

docs/accuracy.md has the method and the tables, which this prints on stderr.
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks import crowds
from benchmarks.crowds import Drawn, Teams
from benchmarks.harness import Bench, Row, process
from benchmarks.simulated_judges import Judge, keep_everything, resolve_by_vote
from council import Box, Policy, Verdict, geometry, resolve

DRAWS = 5
"""Each takes other raters for each image, where it has more than are wanted, and other errors."""
OBJECTS, IMAGES = Policy(agreement="objects"), Policy()


def hits(truth: Sequence[Box], found: Sequence[Box], threshold: float = 0.5) -> int:
    """The most pairs that can be made, one to one, at this IoU."""
    fits = np.array([[geometry.iou(t.xyxy, f.xyxy) >= threshold for f in found] for t in truth])
    return int(fits[linear_sum_assignment(fits, maximize=True)].sum()) if fits.size else 0


def f1(truth: Drawn, draws: Sequence[Drawn], threshold: float = 0.5) -> float:
    """Over the images that each draw holds."""
    pairs = [(truth[key], boxes) for found in draws for key, boxes in found.items()]
    return (
        2 * sum(hits(*pair, threshold) for pair in pairs) / sum(len(a) + len(b) for a, b in pairs)
    )


def answered_from(truth: list[Box], verdict: Verdict) -> list[Box]:
    """The gold, if each question gets the answer that fits the true boxes best."""
    gold = [box for found in verdict.objects for box in found.kept]
    for question in verdict.questions:
        options = [[question.candidates[n] for n in option] for option in ((), *question.options)]
        gold += max(options, key=lambda boxes: 2 * hits(truth, gold + boxes) - len(boxes))
    return gold


def merged_by_peers(bench: Bench, draws: list[Teams]) -> dict[str, dict[str, list[Drawn]]]:
    """By tool and by its settings."""
    tasks = [{k: [[b.xyxy for b in r] for r in team] for k, team in t.items()} for t in draws]
    (path := bench.work / "tasks.json").write_text(json.dumps(tasks))
    done = process(bench.peers, Path(__file__).with_name("peer_merging.py"), path)
    return {
        tool: {
            settings: [{k: [Box("object", tuple(b)) for b in m[k]] for k in m} for m in merged]
            for settings, merged in results.items()
        }
        for tool, results in json.loads(done.stdout).items()
    }


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", file=sys.stderr)


def settle(draws: list[Teams], policy: Policy) -> list[dict[str, Verdict]]:
    return [{k: resolve(crowds.as_case(k, t), None, policy) for k, t in d.items()} for d in draws]


def without_judges(
    bench: Bench, title: str, draws: list[Teams], truth: Drawn | None
) -> Iterator[Row]:
    ours, published = settle(draws, OBJECTS), settle(draws, IMAGES)
    share, before = (np.mean([v.is_gold for d in x for v in d.values()]) for x in (ours, published))
    questions = sum(len(v.questions) for d in ours for v in d.values()) / len(draws)
    yield Row(f"{title}: images settled with no judge", share, "share", "published routes", before)
    cells = [title, f"{share:.0%} ({before:.0%})", f"{questions:,.0f}"]
    if truth is None:
        show(*cells)
        return
    settled = [{key: v.boxes for key, v in d.items() if v.is_gold} for d in ours]
    unasked = [{key: [b for x in v.objects for b in x.kept] for key, v in d.items()} for d in ours]
    answered = [{key: answered_from(truth[key], v) for key, v in d.items()} for d in ours]
    others = {"One rater": [{key: team[0] for key, team in d.items()} for d in draws]}
    for tool, results in merged_by_peers(bench, draws).items():
        best = max(results, key=lambda settings: f1(truth, results[settings]))
        others[f"{tool}, {best}"] = results[best]
    show(*cells, f"F1 on those {f1(truth, settled):.3f}")
    for name, found in {
        "council, questions dropped": unasked,
        "council, questions answered from the truth": answered,
        **others,
    }.items():
        same = [{key: d[key] for key in keys} for d, keys in zip(found, settled, strict=True)]
        scores = f1(truth, same), f1(truth, found), f1(truth, found, 0.75)
        show(
            "", name, "on the settled images {:.3f}; on all {:.3f}, at 0.75 {:.3f}".format(*scores)
        )
    best = max(others, key=lambda name: f1(truth, others[name]))
    what = f"{title}: F1 on all images, with no judge and no person"
    yield Row(what, f1(truth, unasked), "F1", best, f1(truth, others[best]))


def with_simulated_judges(title: str, draws: list[Teams], truth: Drawn) -> None:
    """The judges are built from the very boxes that the gold is scored against."""
    manners = {
        "published routes, erring apart": (IMAGES, False),
        "erring apart": (OBJECTS, False),
        "erring together": (OBJECTS, True),
    }
    for manner, (policy, together) in manners.items():
        rng, counts, gold = random.Random(0), Counter(), [{} for _ in range(DRAWS)]
        for n in range(DRAWS):
            for key, team in draws[n % len(draws)].items():
                judge = Judge(truth[key], 0.1, 0.1, together=together, cannot_tell=0.1 * together)
                verdict = resolve_by_vote(crowds.as_case(key, team), judge.council(rng), policy)
                groups = verdict.docket.groups if verdict.docket else []
                counts["boxes"] += sum(len(group.contested) for group in groups)
                counts["questions"] += len(verdict.questions)
                if verdict.is_gold:
                    gold[n][key] = verdict.boxes
        waiting = 1 - sum(map(len, gold)) / DRAWS / len(truth)
        figures = f"{waiting:.1%}", f"{f1(truth, gold):.3f}"
        show(title, manner, *figures, *(f"{counts[x] / DRAWS:,.0f} {x}" for x in counts))


def kept_twice(draws: list[Teams]) -> int:
    """Pairs of gold boxes at IoU 0.7 that judges who keep everything add to the raters' own."""
    verdicts = [
        resolve_by_vote(crowds.as_case(key, team), keep_everything, OBJECTS)
        for key, team in draws[0].items()
    ]
    return sum(
        a.label == b.label
        and "judges" in (a.settled_by, b.settled_by)
        and geometry.iou(a.xyxy, b.xyxy) >= geometry.MATCH_IOU
        for verdict in verdicts
        for a, b in combinations([box for found in verdict.objects for box in found.kept], 2)
    )


def run(bench: Bench) -> Iterator[Row]:
    if not (data := bench.data):
        return
    street, boxes = data / "pedestrians-7-workers", data / "crowd-boxes-9-workers"
    pedestrians = (
        crowds.read_table(street / "crowd.csv.gz"),
        crowds.read_truth(street / "expert.csv.gz"),
    )
    crowd = crowds.read_table(boxes / "crowd.csv.gz"), crowds.read_truth(boxes / "reference.csv.gz")
    sets = [
        *(("Pedestrians", raters, *pedestrians) for raters in (2, 3, 7)),
        *(("Crowd boxes", raters, *crowd) for raters in (3, 9)),
        ("LIDC", 4, crowds.read_table(data / "lidc-4-radiologists" / "boxes.csv.gz"), None),
        ("LVIS", 2, crowds.read_lvis(data / "lvis-2-annotators" / "annotations.json.gz"), None),
        ("Blood cells", 2, crowds.read_table(data / "blood-cells-2-teams" / "boxes.csv"), None),
    ]
    for name, raters, drawn, truth in sets:
        title, rng, keys = f"{name}, {raters} raters", random.Random(raters), list(truth or drawn)
        times = DRAWS if max(map(len, drawn.values())) > raters else 1
        draws = [crowds.draw_teams(drawn, keys, raters, rng) for _ in range(times)]
        yield from without_judges(bench, title, draws, truth)
        yield Row(f"{title}: objects kept twice by judges who keep all", kept_twice(draws), "pairs")
        if truth:
            with_simulated_judges(title, draws, truth)
