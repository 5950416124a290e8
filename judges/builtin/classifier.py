"""Two logistic regressions on a crop's vector say whether it is an object, and of which label."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax, logsumexp

Vectors = NDArray[np.float32]

FEWEST_OF_A_LABEL = 5
FEWEST_OF_EACH_KIND = 10
"""It takes this many examples of objects, and as many of nothing, to give any score."""
MOST_LABELS = 200
"""Only the commonest are told apart, since the time of a fit grows with their number."""
TRUST_IN_THE_LABEL = 2.0
"""These are the log odds that a box on an object has the right label, before its crop is seen."""
PENALTY, ROUNDS = 0.02, 100


class Classifier:
    def __init__(
        self, vectors: Vectors, labels: Sequence[str | None], uncut: Sequence[bool]
    ) -> None:
        """Fit to examples. None labels a crop of nothing. Only `uncut` objects teach the labels."""
        is_object = np.array([label is not None for label in labels], bool)
        self.can_score = min(is_object.sum(), (~is_object).sum()) >= FEWEST_OF_EACH_KIND
        self.known: dict[str, int] = {}
        """This maps each label that has enough examples to its column."""
        if not self.can_score:
            return
        self._objects = _fit(vectors, is_object.astype(int), 2)
        rows = np.flatnonzero(is_object & np.array(uncut)).tolist()
        counts = Counter(str(labels[row]) for row in rows)
        enough = [name for name, n in counts.most_common(MOST_LABELS) if n >= FEWEST_OF_A_LABEL]
        self.known = {label: column for column, label in enumerate(enough)}
        # The last column stands for every other label.
        columns = np.array([self.known.get(str(labels[row]), len(enough)) for row in rows], np.int_)
        self._counts = np.bincount(columns, minlength=len(enough) + 1) + 0.5
        self._labels = _fit(vectors[rows], columns, len(enough) + 1)

    def log_odds(self, vector: Vectors, names: Sequence[str]) -> float:
        """Return the log odds that a crop shows an object, and that it has one of these names.

        A rater chose the label, so it is taken as likely, and the crop only adds to or takes from
        that. Otherwise a rare label would score low wherever it stood.
        """
        terms = np.append(vector, 1)
        of_nothing, of_object = terms @ self._objects
        of_label = TRUST_IN_THE_LABEL
        if columns := [self.known[name] for name in names if name in self.known]:
            lift = terms @ self._labels, np.log(self._counts)
            seen, usual = (logsumexp(x[columns]) - logsumexp(np.delete(x, columns)) for x in lift)
            of_label += float(seen - usual)
        both = min(log_expit(float(of_object - of_nothing)) + log_expit(of_label), -1e-9)
        return float(both - np.log(-np.expm1(both)))


def _fit(vectors: Vectors, classes: NDArray[np.int_], count: int) -> Vectors:
    """Return the weights of a multinomial logit, with a column for each class and the bias last."""
    terms = np.hstack([vectors, np.ones((len(vectors), 1), np.float32)])
    true = np.arange(len(terms)), classes

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logs = log_softmax(terms @ flat.reshape(-1, count).astype(np.float32), axis=1)
        errors = np.exp(logs)
        errors[true] -= 1
        total = PENALTY * (flat @ flat) / 2 - logs[true].sum(dtype=float)
        return float(total), (terms.T @ errors).ravel() + PENALTY * flat

    start = np.zeros(terms.shape[1] * count)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ROUNDS})
    return np.asarray(best.x, np.float32).reshape(-1, count)
