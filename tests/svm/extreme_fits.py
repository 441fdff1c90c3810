"""Seeded fits at the edges of the solver's range. `test_smo.py` runs this with bounds checks on; more seeds by hand:

NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) python tests/svm/extreme_fits.py 0 1000
"""

import json
import sys
import warnings
from collections import Counter

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning

from palato.svm import MultiSVC, exact


def drawn(seed):
    rng = np.random.default_rng(seed)
    frames, inputs = rng.choice([2, 3, 7, 63, 65, 130, 300, 650]), rng.choice([1, 2, 5, 30])
    standard = rng.normal(size=(frames, inputs))
    if rng.random() < 0.3:
        standard[frames // 2 :] = standard[: frames - frames // 2]
    X = (standard + rng.choice([0, 0, 3])) * rng.choice([1e-6, 1e-3, 1, 1, 100, 3e4, 1e6])
    Y = standard @ rng.normal(size=(inputs, 2)) + rng.normal(size=(frames, 2)) * rng.choice([0.01, 1]) > 0
    weights = rng.choice([0.01, 1, 50], frames) if rng.random() < 0.3 else np.ones(frames)
    settings = {
        "kernel": ("linear", "poly", "rbf", "sigmoid")[seed % 4],
        "C": rng.choice([1e-6, 0.01, 1, 100, 1e6, 1e12]),
        "gamma": ("scale", "auto", 1.0)[rng.integers(3)],
        "degree": rng.choice([2, 3, 5]),
        "coef0": rng.choice([0.0, 1.0, -1.0]),
        "memory_mb": rng.choice([0.01, 0.01, 1000]),
        "max_support": 20 if rng.random() < 0.15 else None,
    }
    return X.astype(rng.choice([np.float32, np.float64])), Y.astype(float), weights, settings


def kernel_among(X, kernel):
    """By the definitions, in the widest floats that the processor has."""
    if kernel.name == "rbf":
        return np.exp(-kernel.gamma * cdist(X, X, "sqeuclidean"))
    products = X.astype(np.longdouble) @ X.astype(np.longdouble).T
    if kernel.name == "linear":
        return products
    argument = kernel.gamma * products + kernel.coef0
    return np.tanh(argument) if kernel.name == "sigmoid" else argument**kernel.degree


def check_optimal(model, X, Y, weights):
    gram, decisions = kernel_among(X, model.machines_.kernel), model.decision_function(X)
    for target in np.flatnonzero(Y.std(axis=0)):
        y, beta = 2 * Y[:, target] - 1, np.zeros(len(X))
        beta[model.support_] = model.dual_coef_[target]
        shares, values = y * beta / (model.C * weights), gram @ beta + model.intercept_[target]
        assert shares.min() >= 0 and shares.max() < 1 + 1e-6
        assert abs(beta.sum()) <= 1e-5 * np.abs(beta).sum()
        assert (y * values)[shares < 1 - 1e-6].min(initial=1) > 1 - 3 * model.tol
        assert (y * values)[shares > 0].max(initial=1) < 1 + 3 * model.tol
        assert np.allclose(decisions[:, target], values, rtol=1e-3, atol=3 * model.tol)


def outcome(seed):
    X, Y, weights, settings = drawn(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            model = MultiSVC(**settings).fit(X, Y, weights)
        except ConvergenceWarning:
            return "warned"
        except ValueError as error:
            assert "Scale them" in str(error)
            return "refused"
    if settings["max_support"] and len(X) > settings["max_support"]:
        assert np.isfinite(model.decision_function(X)).all()
        return "capped"
    check_optimal(model, X, Y, weights)
    return "right"


if __name__ == "__main__":
    exact.PATIENCE, exact.MOST_ITERATIONS = 10**5, 10**6  # Hopeless fits then end in a moment.
    outcomes = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        print(seed, file=sys.stderr)
        outcomes[outcome(seed)] += 1
    print(json.dumps(outcomes))
