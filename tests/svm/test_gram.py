import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from palato.svm import gram
from palato.svm.kernels import Kernel

KERNEL = Kernel(gamma=0.7)
# Some frames lie so far out that their values underflow. No tile's side divides the count.
X = np.random.default_rng(0).normal(size=(1103, 5)) * np.repeat([1, 12], [1100, 3])[:, None]
WANTED = rbf_kernel(X, gamma=0.7)


def rows(precision):
    return KERNEL.left(X, KERNEL.origin(X), precision)


@pytest.mark.parametrize(
    ("storage", "precision", "error"),
    [(np.uint16, np.float32, 3e-4), (np.float32, np.float32, 3e-4), (np.float64, np.float64, 1e-11)],
)
def test_a_stored_kernel_and_its_part_are_scikit_learns(storage, precision, error):
    whole = gram.build(KERNEL, rows(precision), np.empty(len(X) ** 2, storage))
    assert np.abs(whole.values * whole.unit - WANTED).max() < error
    frames = np.arange(2, len(X), 2)
    part = gram.part(whole, frames, np.empty(len(X) ** 2, storage))
    assert np.array_equal(part.values, whole.values[np.ix_(frames, frames)])


def test_the_quick_exponential_keeps_float32s_digits():
    powers = np.linspace(-69, 0, 100_001, dtype=np.float32)
    values = powers.copy()
    gram._exponentiate(values)
    assert np.abs(values - np.exp(powers.astype(float))).max() < 1e-7
    assert np.abs(values / np.exp(powers.astype(float)) - 1).max() < 1e-5


@pytest.mark.parametrize("is_stored", [True, False])
def test_sparse_changes_reach_the_slopes_as_a_dense_product_would(is_stored):
    rng, left = np.random.default_rng(1), rows(np.float32)
    frames = np.sort(rng.choice(1100, 700, replace=False))
    changes = rng.normal(size=(3, 700)) * (rng.random((3, 700)) < [[0], [0.1], [1]])
    stored = gram.build(KERNEL, left, np.empty(len(X) ** 2, np.float32)) if is_stored else None
    slopes = np.ones((3, len(X)))
    gram.subtract_rows(KERNEL, left, stored, frames, changes, list(slopes))
    assert np.abs(slopes - (1 - changes @ WANTED[frames])).max() < 1e-4


def test_a_product_that_stores_nothing():
    beta = np.random.default_rng(2).normal(size=(2, len(X)))
    assert np.abs(gram.product(KERNEL, rows(np.float64), beta) - beta @ WANTED).max() < 1e-10
