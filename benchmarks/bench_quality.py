"""Whether the statement's interval is honest, on real sets whose reference answers the checks.

Each project is built once. Its decisions are then sampled under 200 seeds, by the product's own
quotas and estimator. Last, the project draws its own checks, they are answered, and its statement
must equal the one that the simulation gives for that draw.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.crowds import Drawn, as_case, read_table, read_truth
from benchmarks.harness import Bench, Row
from council import pairing
from council.quality import KINDS, Wrong
from council_app import Project
from council_app.reviewing.answers import Reply, answer_all
from council_app.settling import Deriver, decision_index, refresh, sampling, spot_checks
from gold.store import spot_checks as stored
from gold.store.spot_checks import StratumName, Tally
from metrics.intervals import clopper_pearson

SEEDS, CHECKS = 200, 60
SETS = {
    "Pedestrians": ("pedestrians-7-workers", "crowd*.csv.gz", "expert*.csv.gz"),
    "Crowd boxes": ("crowd-boxes-9-workers", "crowd*.csv.gz", "reference*.csv.gz"),
    "Asthma cells": ("pathologists-10/asthma-cells", "raters.csv.gz", "expert.csv.gz"),
    "EIPH grades": ("pathologists-10/eiph-grades", "raters.csv.gz", "expert.csv.gz"),
}


class Decision(NamedTuple):
    """A decision that no person has seen, and what the reference would say of it."""

    stratum: StratumName
    gold: bool
    boxes: int
    answered_boxes: int
    wrong: bool


Name = tuple[str, str]
"""An image's key and an object's ID."""


class Expert:
    """Answers each question as closely to the reference as its options allow."""

    def __init__(self, project: Project, truth: Drawn) -> None:
        self.project, self.truth = project, truth
        self.replies: dict[Name, tuple[int, str | None]] = {}
        derive = Deriver(project)
        for key, boxes in truth.items():
            objects = derive(key).verdict.objects
            real = decision_index.boxes_by_object(boxes, objects)
            for one, theirs in zip(objects, real, strict=True):
                self.replies[key, one.id] = self._closest(one, theirs)

    def _closest(self, one, real) -> tuple[int, str | None]:
        def fit(reply: tuple[int, str | None]) -> int:
            kept = self.kept(one, reply)
            pairs = pairing.pair_up(kept, real, lambda a, b: a.label == b.label)
            return 2 * len(pairs) - len(kept)

        labels = [None, *sorted({box.label for box in real})]
        numbers = range(len(one.options) + 1)
        return max(((number, label) for label in labels for number in numbers), key=fit)

    @staticmethod
    def kept(one, reply: tuple[int, str | None]) -> list:
        number, label = reply
        boxes = [one.candidates[n] for n in (one.options[number - 1] if number else ())]
        return [replace(box, label=label or box.label) for box in boxes]

    def answer(self, questions: list[dict]) -> None:
        replies = []
        for question in questions:
            option, label = self.replies[question["key"], question["id"]]
            named = {field: question[field] for field in ("key", "id", "version")}
            replies.append(Reply(**named, option=option, label=label))
        answer_all(self.project, replies, "the reference")

    def answer_in_order(self, count: int) -> None:
        """Answer ten questions at a time, so that the model is refitted in between."""
        for done in range(0, count, 10):
            self.answer(self.project.next_questions("the reference", count=min(count - done, 10)))


def run(bench: Bench) -> Iterator[Row]:
    for name, (folder, raters, reference) in SETS.items() if bench.data else ():
        crowd, truth = {}, {}
        for path in sorted((bench.data / folder).glob(raters)):
            crowd |= read_table(path)
        for path in sorted((bench.data / folder).glob(reference)):
            truth |= read_truth(path)
        truth = {key: boxes for key, boxes in truth.items() if key in crowd}
        cases = [as_case(key, list(crowd[key].values())) for key in truth]
        for state in ("no answers", "all answered", "finished"):
            yield from _trial(name, state, bench.work / f"{name} {state}", cases, truth)
    if bench.data:
        kitti = bench.data / "kitti-label-errors"
        labels, truth = read_truth(kitti / "labels.csv.gz"), read_truth(kitti / "validated.csv.gz")
        cases = [as_case(key, [labels[key]]) for key in truth]
        detections = kitti / "detections.csv.gz"
        yield from _trial("KITTI", "challenged", bench.work / "kitti", cases, truth, detections)


def _trial(
    name: str, state: str, folder: Path, cases: list, truth: Drawn, detections: Path | None = None
) -> Iterator[Row]:
    with Project.init(folder) as project:
        labels = {box.label for boxes in truth.values() for box in boxes}
        defined = "[labels]\n" + "".join(f'"{label}" = ""\n' for label in labels)
        project.settings_path.write_text(f"spot_checks = 0\n{defined}")
        project.import_cases(cases)
        if detections:
            project.challenge(detections, model="cascade-rcnn")
        expert, questions = Expert(project, truth), project.status()["questions"]
        if state == "all answered":
            expert.answer(list(project.questions()))
        elif state == "finished":
            expert.answer_in_order(max(questions // 4, 20))
            project.finish()
        decisions, others = _decisions(project, expert)
        yield from _rows(f"{name}, {state}", decisions, others)
        if state == "finished":
            order = [(q["key"], q["id"]) for q in project.questions()]
            later = set(order[: len(order) // 3])
            yield from _rows(f"{name}, finished, then a third more", decisions, others, later)

        project.settings_path.write_text(f"spot_checks = {CHECKS}\n{defined}")
        refresh(project)
        drawn = {(check.key, check.id) for check in spot_checks.waiting(project)}
        expert.answer([q for q in project.questions() if (q["key"], q["id"]) in drawn])
        stated, (simulated, _) = project.status()["quality"], _state(decisions, others, drawn, ())
        if stated["wrong"] != simulated:
            raise RuntimeError(f"{name}, {state}: {stated['wrong']} is not {simulated}")


def _decisions(project: Project, expert: Expert) -> tuple[dict[Name, Decision], list[Tally]]:
    """Return the unseen decisions, and the tallies of the gold boxes that are never sampled."""
    derive, decisions = Deriver(project), {}
    query = "SELECT key, kind, wave, disputed, gold FROM decisions"
    rows = {(key, kind): rest for key, kind, *rest in project.store.db.execute(query)}
    for key in expert.truth:
        outcome = derive(key)
        for kind, _, one, persons in decision_index.decisions(outcome, outcome):
            if persons is None:
                wave, disputed, gold = rows[key, kind]
                kept = expert.kept(one, expert.replies[key, one.id])
                wrong = decision_index.is_wrong(one, one.decided, kept, derive.policy)
                stratum = StratumName(kind, wave, disputed)
                decisions[key, one.id] = Decision(stratum, gold, len(one.decided), len(kept), wrong)
    return decisions, [t for t in stored.tallies(project.store) if t.kind not in KINDS]


def _tallies(
    decisions: dict[Name, Decision], seen: Collection[Name], others: list[Tally]
) -> list[Tally]:
    sums: dict[tuple, Counter[str]] = defaultdict(Counter)
    by_people = sums["reviewer", 0, False, True]
    for name, one in decisions.items():
        own = sums[*one.stratum, one.gold]
        own["members"] += 1
        if name in seen:
            own.update(seen=1, errors=one.wrong)
            by_people["boxes"] += one.answered_boxes * one.gold
        else:
            own["boxes"] += one.boxes
            own["drops"] += not one.boxes
    return others + [
        Tally(*name, *(own[field] for field in Tally._fields[4:])) for name, own in sums.items()
    ]


def _state(
    decisions: dict[Name, Decision], others: list[Tally], checks: set[Name], later: Collection[Name]
) -> tuple[Wrong | None, tuple[int, int]]:
    """Return the rate that is stated after these answers, with the true errors and the boxes."""
    answered: dict[StratumName, sampling.Answered] = {}
    for one in map(decisions.get, checks):
        if one.gold:
            checked, errors = answered.get(one.stratum, (0, 0))
            answered[one.stratum] = sampling.Answered(checked + 1, errors + one.wrong)
    seen = checks.union(later)
    tallies = _tallies(decisions, seen, others)
    covered = [t for t in tallies if t.gold and (t.stratum in answered or t.kind == "reviewer")]
    errors = sum(
        one.wrong and one.gold and one.stratum in answered
        for name, one in decisions.items()
        if name not in seen
    )
    return sampling.wrong_rate(tallies, answered), (errors, sum(t.boxes for t in covered))


def _rows(
    title: str, decisions: dict[Name, Decision], others: list[Tally], later: Collection[Name] = ()
) -> Iterator[Row]:
    members = defaultdict(list)
    for name, one in decisions.items():
        members[one.stratum].append(name)
    quotas = sampling.quotas(CHECKS, _tallies(decisions, (), others))
    held, rates, sizes, widths, exact = [], [], [], [], []
    for seed in range(SEEDS):
        rng = random.Random(seed)
        checks = {name for s, names in members.items() for name in rng.sample(names, quotas[s])}
        wrong, (errors, boxes) = _state(decisions, others, checks, later)
        if wrong is None:
            continue
        held.append(wrong["low"] <= errors / boxes <= wrong["high"])
        rates.append(100 * errors / boxes)
        sizes.append(checked := wrong["checked"])
        widths.append(100 * (wrong["high"] - wrong["low"]))
        # A simple random sample of the same size from the same decisions, under the same seed.
        left = sum(own["decisions"] for own in wrong["by_kind"].values())
        found = sum(rng.random() * left < errors for _ in range(checked))
        low, high = clopper_pearson(found, checked)
        exact.append(100 * (high - low) * left / boxes)
    if len(held) < SEEDS:
        yield Row(f"{title}: seeds with a rate, of {SEEDS}", len(held), "seeds")
    if held:
        about = f"{median(sizes):.0f} checks, {median(rates):.1f} wrong for 100 boxes"
        share = 100 * sum(held) / len(held)
        yield Row(f"{title} ({about}): the interval holds the truth", share, "%", target="92%")
        peer = "simple random sample", median(exact)
        yield Row(f"{title}: median width", median(widths), "for 100 boxes", *peer, "0.67")
