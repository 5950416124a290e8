"""This module defines the terms of the model, and the weights that it starts from.

Most terms give each candidate box a number. An option is worth the sum of the boxes that it keeps,
so dropping is worth nothing. The share of the raters outweighs all else until people have answered.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from council.arrays import Flags, Floats, Ints
from metrics.suggestions.facts import Facts, code

RECORD_PRIOR = 5
"""A rater's record counts as if they had also done this many objects like an average rater."""


class Term(NamedTuple):
    value: Floats
    prior: float
    spread: float
    """Before any answer, its weight lies around `prior` with this standard deviation."""
    group: Ints | None = None
    """Where this is given, each group has a weight of its own."""
    rows: Ints | None = None
    """Where one candidate has several values, this gives the candidate of each."""


def owners(sizes: Floats) -> Ints:
    """Return, for each row of a table, the row that owns it. `sizes` counts each owner's rows."""
    return np.arange(len(sizes)).repeat(sizes.astype(int))


class Features:
    """This computes the terms for every candidate. `renames` maps former labels to present ones."""

    def __init__(self, facts: Facts, renames: Mapping[str, str]) -> None:
        self.facts, self.boxes = facts, facts.candidates
        self.question = owners(facts.questions["candidates"])
        self.is_doubt: Flags = self._asked("likelihood") > 0
        codes = np.r_[self.boxes["label"], facts.labels["label"]]
        names, labels = np.unique(codes, return_inverse=True)
        present = {code(old): code(new) for old, new in renames.items()}
        merged = _numbered(np.array([present.get(int(name), name) for name in names]))[labels]
        self.label, self._settled_label = np.split(merged, [len(self.boxes)])
        self.size, self.shape = self._beside_settled("size"), self._beside_settled("shape")

    def of_raters(self) -> Iterator[Term]:
        """Yield the terms of a question between raters."""
        for term in (*self._shares(), *self._looks(), *self._records()):
            is_doubt = self.is_doubt if term.rows is None else self.is_doubt[term.rows]
            yield term._replace(value=np.where(is_doubt, 0, term.value))

    def of_options(self) -> Iterator[Term]:
        """Yield the terms that give a number to each option, and not to each box."""
        options = self.facts.options
        yield Term(options["rivals"], -2, 1)
        yield Term(np.maximum(options["kept"] - 1, 0), -0.5, 1)

    def of_seats(self) -> Iterator[Term]:
        """Yield the seats' votes and scores. Each seat has its own weights, so a noisy
        one fades."""
        votes, rows = self.facts.votes, owners(self.boxes["votes"])
        seat, scored = votes["seat"].astype(int), votes["score"] >= 0
        score = _logit(votes["score"]) * scored
        # Scores are not calibrated, so each seat's are measured by their own spread.
        count = np.maximum(np.bincount(seat, scored), 1)
        scale = np.sqrt(np.bincount(seat, score**2) / count + 0.1)
        yield Term(votes["vote"], 0.3, 0.7, seat, rows)
        yield Term(score / scale[seat], 0.3, 1.5, seat, rows)
        yield Term(scored * 1.0, 0, 0.7, seat, rows)

    def of_doubts(self) -> Iterator[Term]:
        """Yield the terms of a detector's doubt, which start from the likelihood in `challenge`."""
        if not self.is_doubt.any():
            return
        boxes, is_first = self.boxes, np.diff(self.question, prepend=-1) > 0
        missed = self.is_doubt & (self._asked("drew") == 0)
        has_rival = self.is_doubt & (self._asked("candidates") > 1)
        # Keeping a missed object changes the annotation, and keeping a drawn box leaves it alone.
        changes = np.where(missed, 1.0, -1.0 * (self.is_doubt & is_first))
        relabels = np.bincount(self.question, self.label != self.label[is_first][self.question])
        kind = np.where(missed, 0, 1 + has_rival + (relabels[self.question] > 0))
        yield Term(changes * _logit(self._asked("likelihood"), 1e-6), 1, 0.4, kind)
        yield Term(changes, 0, 1.5, kind)
        yield Term(changes, 0, 0.5, self.label)
        # Of the two ways to change a box that has a rival, dropping it starts as the rarer.
        yield Term(has_rival * (2 + is_first * np.log1p(np.exp(-2))), 1, 0.3)
        score = self._asked("score")
        scored = (score >= 0) & (score <= 1)
        for value, spread in (
            (_logit(score) * scored, 0.4),
            (self.size, 0.5),
            (abs(self.size), 0.3),
            (self.shape, 0.5),
            (abs(self.shape), 0.5),
            (boxes["iou"], 2),
            (boxes["inside"], 1.5),
            (boxes["barred"], 1.5),
            (boxes["crowding"], 1),
            (np.log1p(self._asked("neighbours")), 0.7),
        ):
            yield Term(changes * value, 0, spread, kind)
        # Each rival has weights of its own for how far apart they lie, and for the detector's score.
        rival = 2 * is_first + (kind == 3)
        yield Term(has_rival * (boxes["tightness"] - 0.6), 0, 4, rival)
        yield Term(has_rival * _logit(score) * scored, 0, 0.4, rival)

    def _asked(self, column: str) -> Floats:
        """Return a column of the questions, with one row for each of their candidates."""
        return np.asarray(self.facts.questions[column][self.question])

    def _shares(self) -> Iterator[Term]:
        raters = np.maximum(self._asked("raters"), 1)
        share = self.boxes["support"] / raters
        yield Term(np.ones(len(share)), 0.5, 1)
        yield Term(share - 0.5, 8, 3)
        # Those who drew the object otherwise agree that something is there.
        yield Term(self._asked("drew") / raters - share, 1.5, 1)
        yield Term((self._asked("candidates") > 1).astype(float), 0.5, 0.5)
        yield Term(self.boxes["tightness"] - 0.85 * share, 2, 2)

    def _looks(self) -> Iterator[Term]:
        boxes = self.boxes
        usual = np.bincount(self.question, boxes["size"])[self.question] / self._asked("candidates")
        yield Term(boxes["size"] - usual, 0.5, 1)
        yield Term(self.size, 0, 0.5)
        yield Term(abs(self.size), 0, 0.4)
        yield Term(self.shape, 0, 0.15)
        yield Term(abs(self.shape), 0, 0.15)
        yield Term(boxes["iou"], -1, 2)
        yield Term(boxes["inside"], 0, 0.5)
        yield Term(boxes["crowding"], -0.5, 1)
        yield Term(np.ones(len(boxes)), 0, 0.2, self.label)

    def _records(self) -> Iterator[Term]:
        """Yield terms for who drew a box and who did not, by their record on the settled
        objects."""
        records, backers = self.facts.raters, self.facts.backers
        names, who = np.unique(records["rater"], return_inverse=True)
        drawn, settled, agreed = (
            _sums(who, records[column]) for column in ("drawn", "settled", "agreed")
        )
        who, rows = np.searchsorted(names, backers["rater"]), owners(self.boxes["backers"])
        recall, precision = _record(agreed, settled)[who], _record(agreed, drawn)[who]
        voice = 1 / np.sqrt(self.boxes["backers"][rows])
        backs, differs, absent = ((backers["stance"] == stance) * voice for stance in (1, 0, -1))
        for value, prior in (
            (backs * recall, 0.35),
            (backs * precision, 0.35),
            (differs * recall, -0.25),
            (absent * recall, -0.25),
            (absent * precision, 0.25),
        ):
            yield Term(_sums(rows, value, len(self.boxes)), prior, abs(prior))
        backs, who, rows = (column[backs > 0] for column in (backs, who, rows))
        yield Term(backs, 0, 1, who, rows)
        yield Term(backs, 0, 0.7, _numbered(self.label[rows] * len(names) + who), rows)

    def _beside_settled(self, measure: str) -> Floats:
        """Return how many standard deviations each box lies from the settled boxes of its label."""
        sums, labels = self.facts.labels, int(self.label.max(initial=0)) + 1
        values = self.boxes[measure]
        # One made-up box of all labels together steadies a label that has few settled ones.
        everything = sums["boxes"].sum() + len(values)
        mean = (sums[measure].sum() + values.sum()) / everything
        square = (sums[f"{measure}2"].sum() + (values**2).sum()) / everything
        count, total, squares = (
            np.bincount(self._settled_label, sums[column], labels)[self.label]
            for column in ("boxes", measure, f"{measure}2")
        )
        usual = (total + mean) / (count + 1)
        variance = (squares + square) / (count + 1) - usual**2
        return np.asarray(((values - usual) / np.sqrt(variance + 0.01)).clip(-3, 3))


def _sums(groups: Ints, values: Floats, size: int = 0) -> Floats:
    return np.bincount(groups, values, size).astype(float)


def _record(hits: Floats, tries: Floats) -> Floats:
    """Return each rater's log odds of a hit, less those of all raters together."""
    usual = (hits.sum() + 1) / (tries.sum() + 2)
    own = (hits + RECORD_PRIOR * usual) / (tries + RECORD_PRIOR)
    return (_logit(own) - _logit(usual)).clip(-2, 2)


def _logit(chance: Floats, nearest: float = 1e-4) -> Floats:
    chance = np.clip(chance, nearest, 1 - nearest)
    return np.asarray(np.log(chance / (1 - chance)))


def _numbered(codes: Floats | Ints) -> Ints:
    return np.unique(codes, return_inverse=True)[1]
