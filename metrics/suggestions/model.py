"""The model is fitted to people's answers, and gives each option of every question a worth."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from council.arrays import Flags, Floats, Ints
from metrics.suggestions import logit
from metrics.suggestions.facts import Facts
from metrics.suggestions.features import Features, Term, owners


class Worth(NamedTuple):
    """Each option's utility is the sum of these two parts."""

    boxes: Floats
    """This part follows from the boxes, and from who drew them."""
    advice: Floats
    """This part follows from the seats' votes and scores."""


def kept_candidates(facts: Facts) -> tuple[Ints, Ints]:
    """Return the option and the candidate of each box that some option keeps."""
    option, question = owners(facts.options["kept"]), owners(facts.questions["options"])
    first = logit.starts(facts.questions["candidates"].astype(int))
    return option, first[question[option]] + facts.kept["candidate"].astype(int)


def worth(facts: Facts, renames: Mapping[str, str]) -> Worth:
    """Learn from the questions that people have answered, and return what each option is worth."""
    features, (option, candidate) = Features(facts, renames), kept_candidates(facts)
    boxes, options = len(facts.candidates), len(facts.options)
    # The options follow the candidates, as rows of one table.
    own_rows = np.arange(boxes, boxes + options)
    terms = [*features.of_raters(), *features.of_doubts()]
    terms += [term._replace(rows=own_rows) for term in features.of_options()]
    advice = list(features.of_seats())
    parts = np.r_[option, np.arange(options)], np.r_[candidate, own_rows]
    answered = facts.questions["answer"] >= 0
    learnt = np.r_[answered[features.question], answered[owners(facts.questions["options"])]]
    weights = _weights(facts, terms + advice, parts, learnt)

    def total(some: Sequence[Term], their_weights: Sequence[Floats]) -> Floats:
        by_row = np.zeros(boxes + options)
        for term, weight in zip(some, their_weights, strict=True):
            value = term.value * weight[0 if term.group is None else term.group]
            by_row += np.bincount(_rows(term), value, len(by_row))
        return np.asarray(np.bincount(parts[0], by_row[parts[1]], options), float)

    return Worth(total(terms, weights[: len(terms)]), total(advice, weights[len(terms) :]))


def _rows(term: Term) -> Ints:
    return np.arange(len(term.value)) if term.rows is None else term.rows


def _weights(
    facts: Facts, terms: Sequence[Term], parts: tuple[Ints, Ints], learnt: Flags
) -> list[Floats]:
    """Return each term's weights. `learnt` marks the rows of the answered questions."""
    widths = [1 if t.group is None else int(t.group.max(initial=0)) + 1 for t in terms]
    weights = np.repeat([float(term.prior) for term in terms], widths)
    if learnt.any():
        spread = np.repeat([term.spread for term in terms], widths)
        design = _design(terms, widths, parts, learnt)[learnt[len(facts.candidates) :]]
        used, answers = np.unique(design.indices), facts.questions[facts.questions["answer"] >= 0]
        sizes, chosen = (answers[column].astype(int) for column in ("options", "answer"))
        weights[used] = logit.fit(design[:, used], sizes, chosen, weights[used], spread[used])
    return np.split(weights, np.cumsum(widths)[:-1])


def _design(
    terms: Sequence[Term], widths: Sequence[int], parts: tuple[Ints, Ints], learnt: Flags
) -> Any:
    """Return a sparse matrix with a row for each option, which is filled for the answered ones."""
    from scipy import sparse

    values, rows, columns = [], [], []
    for term, first in zip(terms, logit.starts(np.array(widths)), strict=True):
        at = np.flatnonzero(learnt[_rows(term)] & (term.value != 0))
        values.append(term.value[at])
        rows.append(_rows(term)[at])
        columns.append(np.full(len(at), first) if term.group is None else first + term.group[at])
    places = np.concatenate(rows), np.concatenate(columns)
    by_row = sparse.csr_array((np.concatenate(values), places), (len(learnt), sum(widths)))
    return sparse.csr_array((np.ones(len(parts[0])), parts)) @ by_row
