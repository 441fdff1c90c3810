import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from palato.svm import smo, sweep
from palato.svm.kernels import Kernel
from palato.svm.problem import Problem


def test_neighbourhoods_hold_each_frame_once_and_keep_distant_groups_apart():
    rng = np.random.default_rng(0)
    group = rng.permutation(np.arange(2000) % 2)
    inputs = rng.normal(size=(2000, 8)) + 20 * group[:, None]
    blocks = sweep.neighbourhoods(inputs, np.arange(2000), 300, rng)
    assert np.array_equal(np.sort(np.concatenate(blocks)), np.arange(2000))
    assert all(len(block) <= 300 and len(set(group[block])) == 1 for block in blocks)


def test_sweeps_give_a_feasible_start_near_the_solution_with_its_true_slopes():
    rng, kernel = np.random.default_rng(0), Kernel(gamma=0.3)
    X = rng.normal(size=(2000, 10))
    problem = Problem.of((X[:, :3] + 0.3 * rng.normal(size=(2000, 3)) > 0).astype(float), 1.0)
    left = kernel.left(X, kernel.origin(X), np.float32)
    slope, beta = sweep.start_computed(kernel, left, problem, np.dtype(np.float32), 300**2)
    assert np.abs(slope - (problem.signs - beta @ rbf_kernel(X, gamma=0.3))).max() < 1e-4
    for t in range(3):
        lower, upper = problem.bounds(t)
        assert ((lower <= beta[t]) & (beta[t] <= upper)).all() and abs(beta[t].sum()) < 1e-9
        assert smo.gap(slope[t], beta[t], lower, upper) < 0.5
