"""This is a multinomial logit with a Gaussian prior. A question's options share a chance of 1."""

from typing import Any

import numpy as np

from council.arrays import Floats, Ints


def starts(sizes: Ints) -> Ints:
    """Return the first row of each group, where the groups follow each other."""
    return np.asarray(np.cumsum(sizes) - sizes)


def softmax(utility: Floats, sizes: Ints) -> Floats:
    """Return each option's chance among those of its question. `sizes` counts their options."""
    return np.exp(_log_softmax(utility, sizes))


def _log_softmax(utility: Floats, sizes: Ints) -> Floats:
    first = starts(sizes)
    utility = utility - np.maximum.reduceat(utility, first).repeat(sizes)
    return np.asarray(utility - np.log(np.add.reduceat(np.exp(utility), first)).repeat(sizes))


def fit(terms: Any, sizes: Ints, chosen: Ints, prior: Floats, spread: Floats) -> Floats:
    """Return the likeliest weights, given the option that was `chosen` in each question.

    `terms` is a sparse matrix with a row for each option. Before any answer, each weight lies
    around `prior`, with the standard deviation `spread`.
    """
    from scipy.optimize import minimize

    first, base, scaled = starts(sizes), terms @ prior, terms.multiply(spread).tocsr()
    picked, transposed = first + chosen, scaled.T.tocsr()

    def loss(shift: Floats) -> tuple[float, Floats]:
        logs = _log_softmax(base + scaled @ shift, sizes)
        residual = np.exp(logs)
        residual[picked] -= 1
        return float(shift @ shift / 2 - logs[picked].sum()), transposed @ residual + shift

    options: Any = {"gtol": 1e-7, "ftol": 1e-15, "maxcor": 30}
    best = minimize(loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(prior + spread * best.x)
