import numpy as np
import pytest
from sklearn.svm import SVC

from palato.svm import MultiSVC, exact, gram


def test_a_fit_that_float32_nearly_finished_builds_no_whole_kernel_in_float64(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6500, 4))
    Y = (X[:, :3] + 0.2 * rng.normal(size=(6500, 3)) > 0).astype(float)
    built, build = [], gram.build
    monkeypatch.setattr(exact._Solver, "needs_float64", lambda _: False)
    monkeypatch.setattr(gram, "build", lambda *given: built.append(given[1]) or build(*given))
    model = MultiSVC(C=4, gamma=0.5, tol=1e-6).fit(X, Y)
    sizes = [len(rows) for rows in built if rows.dtype == np.float64]
    assert sizes and max(sizes) < len(X)
    reference = SVC(C=4, gamma=0.5, tol=1e-6).fit(X, Y[:, 0]).decision_function(X[:300])
    assert np.abs(model.decision_function(X[:300])[:, 0] - reference).max() < 1e-3


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_targets_that_finish_on_a_part_of_the_kernel_are_optimal_on_all_of_it(monkeypatch, kernel):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6500, 6))
    Y = (X[:, :4] + 0.2 * rng.normal(size=(6500, 4)) > 0).astype(float)
    sizes, part = [], gram.part
    monkeypatch.setattr(gram, "part", lambda *given: sizes.append(len(given[1])) or part(*given))
    model = MultiSVC(kernel=kernel, coef0=1, C=0.5).fit(X, Y)
    assert len(sizes) == 4
    beta = np.zeros(Y.shape)
    beta[model.support_] = model.dual_coef_.T
    margins = (2 * Y - 1) * model.decision_function(X)
    assert margins[np.abs(beta) < 0.5].min() > 1 - 1.5e-3
    assert margins[beta != 0].max() < 1 + 1.5e-3
