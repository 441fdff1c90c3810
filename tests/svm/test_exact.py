import numpy as np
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
