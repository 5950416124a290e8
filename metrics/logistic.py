"""This logistic regression has a normal prior, so a handful of examples moves it only a little.

SciPy is imported on first use: loading it would add a third to a plain `score`.
"""

from typing import Any

import numpy as np

from council.arrays import Flags, Floats, Ints


def fit(terms: Any, outcome: Flags, prior: Floats, rising: int = 0) -> Floats:
    """Fit a weight to each column of `terms`, which may be sparse. The first `rising` stay
    positive."""
    from scipy.optimize import minimize

    def loss(weights: Floats) -> tuple[float, Floats]:
        logit, off = terms @ weights, weights - prior
        total = np.logaddexp(0, logit).sum() - logit.sum(where=outcome) + off @ off / 2
        return float(total), (sigmoid(logit) - outcome) @ terms + off

    bounds = [(0.01 if n < rising else None, None) for n in range(len(prior))]
    return np.asarray(minimize(loss, prior, jac=True, bounds=bounds, method="L-BFGS-B").x)


def chances(terms: Floats, group: Ints, rows: Ints, outcome: Flags, prior: Floats) -> Floats:
    """Learn from `rows`, and give the chance of the outcome for every row.

    The chance rises with the first term. Each group has a level of its own, and a slope for that
    term, both drawn towards those of all.
    """
    from scipy import sparse

    groups, shared = int(group.max(initial=0)) + 1, len(prior)
    own = np.ones(len(terms)), terms[:, 0] / 3
    at = np.arange(len(rows)), group[rows]
    parts = [sparse.csr_array(terms[rows])]
    parts += [sparse.csr_array((v[rows], at), (len(rows), groups)) for v in own]
    design = sparse.hstack(parts, format="csr")
    weights = fit(design, outcome[rows], np.r_[prior, np.zeros(2 * groups)], rising=1)
    level, slope = weights[shared:].reshape(2, groups)[:, group]
    return sigmoid(np.einsum("ij,j", terms, weights[:shared]) + level + slope * own[1])


def sigmoid(logit: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -logit))
