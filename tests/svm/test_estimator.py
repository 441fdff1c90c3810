"""The solver against LIBSVM, and against the optimality conditions."""

import _thread
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from conftest import python
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from palato.svm import MultiSVC, exact
from palato.svm.grid import correct_counts
from palato.svm.kernels import Kernel


def problem(frames, inputs=12, targets=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(frames, inputs))
    scores = np.sin(X @ rng.normal(size=(inputs, targets)) / 3) + 0.3 * rng.normal(size=(frames, targets))
    return X, (scores > np.quantile(scores, 0.7, axis=0)).astype(float)


def assert_as_libsvm(X, Y, memory_mb=None, targets=None, weights=None, **settings):
    values = MultiSVC(memory_mb=memory_mb, **settings).fit(X, Y, weights).decision_function(X[:300])
    for target in targets or range(Y.shape[1]):
        known = ~np.isnan(Y[:, target])
        # "scale" comes from all frames, where LIBSVM is given only those to which the target applies.
        reference = SVC(**{"gamma": 1 / (X.shape[1] * X.var()), "tol": 1e-5, **settings})
        own_weights = None if weights is None else weights[known]
        wanted = reference.fit(X[known], Y[known, target], own_weights).decision_function(X[:300])
        assert np.abs(values[:, target] - wanted).max() < 0.01


@pytest.mark.parametrize("frames", [300, 1500])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"gamma": "auto", "C": 10},
        {"kernel": "linear"},
        {"kernel": "poly", "coef0": 1.0, "C": 0.3},
        {"kernel": "poly", "degree": 2, "gamma": 0.05},
        {"kernel": "sigmoid", "gamma": 0.01, "coef0": -0.5},
        {"class_weight": "balanced"},
        {"class_weight": {1: 5.0, 0: 0.5}},
        {"C": 2.0**-5},
    ],
    ids=str,
)
def test_agrees_with_libsvm(frames, settings):
    X, Y = problem(frames)
    Y[::3, 1] = np.nan
    assert_as_libsvm(X, Y, **settings)


@pytest.mark.parametrize("memory_mb", [None, 30])
def test_agrees_on_a_16_bit_kernel_whole_or_in_working_sets(memory_mb):
    assert_as_libsvm(*problem(6500, targets=5), memory_mb, targets=[0, 4])


@pytest.mark.parametrize(
    ("frames", "memory_mb", "settings"),
    [(300, None, {"class_weight": "balanced"}), (900, None, {"kernel": "poly"}), (1500, 2, {}), (6100, None, {})],
    ids=str,
)
def test_sample_weights_agree_with_libsvm(frames, memory_mb, settings):
    X, Y = problem(frames, targets=4)
    Y[::3, 1] = np.nan
    weights = np.random.default_rng(1).choice([0, 0.1, 1, 7], frames)
    assert_as_libsvm(X, Y, memory_mb, [1], weights, **settings)


@pytest.mark.parametrize("max_support", [None, 100])
def test_a_weight_on_a_classs_frames_is_a_weight_on_the_class(max_support):
    X, Y = problem(500, inputs=4, targets=1)
    by_frame = MultiSVC(max_support=max_support).fit(X, Y, 1 + 4 * Y[:, 0]).decision_function(X)
    by_class = MultiSVC(max_support=max_support, class_weight={1: 5}).fit(X, Y).decision_function(X)
    unweighted = MultiSVC(max_support=max_support).fit(X, Y).decision_function(X)
    assert np.abs(by_frame - by_class).mean() < 0.1 * np.abs(unweighted - by_class).mean()


@pytest.mark.parametrize("kind", ["boolean", "Int64", "Float64", "object", "category"])
def test_pandas_missing_values_mean_not_applicable(kind):
    X, Y = problem(200)
    Y[::3, 1] = np.nan
    table, plain = pd.DataFrame(Y).astype("Int64").astype(kind), MultiSVC().fit(X, Y)
    for y in (table, table.to_numpy()):
        model = MultiSVC().fit(X, y)
        assert np.array_equal(model.decision_function(X), plain.decision_function(X))
        assert model.score(X, y) == plain.score(X, Y)
    for y in (table[1], pd.Series(Y[:, 1]).map({0: "free", 1: "touch"}).astype("string")):
        model = MultiSVC().fit(X, y)
        assert np.allclose(model.decision_function(X), plain.decision_function(X)[:, 1])
        assert model.score(X, y) == plain.score(X, np.where([False, True, False], Y, np.nan))


@pytest.mark.parametrize(
    "setting",
    [{"C": 0}, {"C": np.nan}, {"kernel": "cubic"}, {"gamma": -1}, {"degree": 2.5}, {"max_support": 0}],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=f"'{next(iter(setting))}' parameter"):
        MultiSVC(**setting).fit(*problem(20))


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_inputs_far_from_zero_and_duplicate_rows(kernel):
    X, Y = problem(1200, targets=1)
    X[600:] = X[:600]
    moved = MultiSVC(kernel=kernel, gamma=0.1).fit(X + 1e4, Y).decision_function(X + 1e4)[:, 0]
    assert np.abs(moved - SVC(kernel=kernel, gamma=0.1).fit(X, Y[:, 0]).decision_function(X)).max() < 0.01


@settings(max_examples=25)
@given(
    st.integers(0, 999), st.sampled_from([40, 700]), st.integers(-5, 15), st.integers(-13, 2), st.sampled_from([1, 100])
)
def test_the_optimality_conditions_hold_in_float64(seed, frames, log_C, log_gamma, spread):
    X, Y = problem(frames, targets=1, seed=seed)
    X[:, 0] *= spread
    model = MultiSVC(C=2.0**log_C, gamma=2.0**log_gamma).fit(X, Y)
    y, beta = 2 * Y[:, 0] - 1, np.zeros(frames)
    beta[model.support_] = model.dual_coef_[0]
    slope = y - pairwise_kernels(X, metric="rbf", gamma=2.0**log_gamma) @ beta
    rises, falls = beta < np.maximum(y * model.C, 0), beta > np.minimum(y * model.C, 0)
    assert slope[rises].max() - slope[falls].min() < 1.5e-3
    assert abs(beta.sum()) < 1e-4 * model.C


def test_one_class_no_class_and_identical_targets():
    X, Y = problem(200, targets=1)
    values = MultiSVC().fit(X, np.c_[np.ones(200), np.zeros(200), np.full(200, np.nan), Y, Y]).decision_function(X)
    assert (values[:, :3] == [1, -1, -1]).all()
    assert np.array_equal(values[:, 3], values[:, 4])


def test_keeps_within_its_memory():
    X, Y = problem(9000, targets=4)
    MultiSVC(memory_mb=40).fit(X, Y)  # Compiling takes memory of its own.
    tracemalloc.start()
    MultiSVC(memory_mb=40).fit(X, Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * 2**20


@pytest.mark.parametrize("memory_mb", [None, 6])
def test_a_capped_fit_is_small_and_nearly_as_good(memory_mb):
    X, Y = problem(5000, inputs=6)
    capped = MultiSVC(max_support=200, memory_mb=memory_mb).fit(X[:4000], Y[:4000])
    assert len(capped.support_) == 200
    assert capped.score(X[4000:], Y[4000:]) > MultiSVC().fit(X[:4000], Y[:4000]).score(X[4000:], Y[4000:]) - 0.01


def test_an_unconverged_fit_says_so(monkeypatch):
    monkeypatch.setattr(exact, "MOST_ITERATIONS", 1)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        MultiSVC(C=1000).fit(*problem(8000, targets=1))


@pytest.mark.filterwarnings("error")
def test_a_slow_fit_goes_on_and_a_hopeless_one_stops(monkeypatch):
    monkeypatch.setattr(exact, "PATIENCE", 10**6)
    X, Y = problem(300, targets=1)
    assert MultiSVC(kernel="linear", C=1e4).fit(X, Y).n_iter_[0] > 2 * exact.PATIENCE
    with pytest.warns(ConvergenceWarning):
        assert MultiSVC(kernel="linear", C=1e12).fit(X, Y).n_iter_[0] < 3 * exact.PATIENCE


def test_ctrl_c_ends_a_fit_and_its_threads():
    X, Y = problem(3000, targets=8)
    before = threading.active_count()
    (timer := threading.Timer(1, _thread.interrupt_main)).start()
    with pytest.raises(KeyboardInterrupt):
        MultiSVC(kernel="linear", C=1e9).fit(X * 100, Y)
    timer.join()
    assert threading.active_count() <= before


def test_the_grid_counts_as_libsvm_does():
    (X, Y), penalties = problem(400), [0.1, 30.0, 2.0]
    held = [np.arange(400) % 2 == fold for fold in (0, 1)]
    counts = correct_counts(Kernel(gamma=0.05), X, Y, held, penalties)
    for row, C in zip(counts, penalties, strict=True):
        wanted = [sum((SVC(C=C, gamma=0.05).fit(X[~h], y[~h]).predict(X[h]) == y[h]).sum() for h in held) for y in Y.T]
        assert np.abs(row - wanted).max() <= 1


def test_pipeline_and_grid_search_take_labels_or_a_matrix():
    X, Y = problem(300)
    Y[::5, 1] = np.nan
    for y in (np.where(Y[:, 0], "touch", "free"), Y):
        search = GridSearchCV(
            make_pipeline(StandardScaler(), MultiSVC()), {"multisvc__C": [1e-3, 3]}, cv=[(range(200), range(200, 300))]
        )
        assert search.fit(X, y).best_params_ == {"multisvc__C": 3}
        assert search.predict(X).shape == y.shape


# As for SVC: "scale" and the tolerance keep a weight of 2 from matching a repeated frame to seven digits.
UNMET = {"check_sample_weight_equivalence_on_dense_data": "needs more digits than the tolerance gives"}


@parametrize_with_checks([MultiSVC()], expected_failed_checks=lambda _: UNMET)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_second_run_compiles_nothing():
    code = (
        "import numpy as np; from palato.svm import MultiSVC, smo; X = np.arange(20.)[:, None];"
        "MultiSVC().fit(X, X[:, 0] > 9); print(sum(smo._advance.stats.cache_misses.values()))"
    )
    python(code)
    assert python(code).strip() == "0"
