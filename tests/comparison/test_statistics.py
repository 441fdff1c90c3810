import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from palato.comparison.statistics import Sample, effect_size, interval, logistic_regression, separability, units_of


def speakers(rng, count, first=0, shift=0.0):
    """Speakers who differ from each other as much as their tokens do, with 5 to 30 tokens each."""
    units = np.repeat(np.arange(count), rng.integers(5, 30, count))
    return Sample(shift + rng.normal(size=count)[units] + rng.normal(size=len(units)), units + first)


def halves(rng, sample):
    is_a = rng.permutation(len(sample.values)) % 2 == 0
    return Sample(sample.values[is_a], sample.units[is_a]), Sample(sample.values[~is_a], sample.units[~is_a])


def differ(a, b):
    low, high = interval(a, b)
    return low > 0 or high < 0


@pytest.mark.parametrize("count", [4, 10, 30])
def test_random_halves_differ_about_one_time_in_twenty(count):
    rng = np.random.default_rng(count)
    assert 0.025 < np.mean([differ(*halves(rng, speakers(rng, count))) for _ in range(1000)]) < 0.07


@pytest.mark.parametrize("counts", [(4, 4), (10, 10), (5, 20)])
def test_so_do_two_groups_of_speakers_whose_tokens_a_t_test_would_tell_apart(counts):
    rng = np.random.default_rng(0)
    pairs = [(speakers(rng, counts[0]), speakers(rng, counts[1], first=100)) for _ in range(600)]
    assert 0.025 < np.mean([differ(a, b) for a, b in pairs]) < 0.075
    assert np.mean([stats.ttest_ind(a.values, b.values).pvalue < 0.05 for a, b in pairs[:100]]) > 0.3


def test_with_one_token_a_unit_the_intervals_are_welchs_and_the_paired_t_tests():
    a, b = np.random.default_rng(0).normal(size=(2, 12)) * [[1], [3]]
    apart = interval(Sample(a, np.arange(12)), Sample(b[:7], np.arange(20, 27)))
    assert apart == pytest.approx(tuple(stats.ttest_ind(b[:7], a, equal_var=False).confidence_interval()))
    paired = interval(Sample(a, np.arange(12)), Sample(b, np.arange(12)))
    assert paired == pytest.approx(tuple(stats.ttest_rel(b, a).confidence_interval()))


def test_a_side_of_few_speakers_sets_the_width_however_many_the_other_has():
    rng = np.random.default_rng(0)
    pairs = [(speakers(rng, 30), speakers(rng, 2)) for _ in range(500)]
    assert np.mean([differ(a, b) for a, b in pairs]) < 0.07


def test_many_tokens_of_one_unit_are_not_enough():
    assert not Sample(np.arange(20.0), np.zeros(20)).is_enough
    assert [Sample(np.ones(count), np.arange(count)).is_enough for count in (4, 5)] == [False, True]


def test_the_effect_size_is_cohens_d():
    a, b = Sample(np.array([1.0, 2, 3]), np.arange(3)), Sample(np.array([4.0, 5, 6]), np.arange(3))
    assert (effect_size(a, b), effect_size(b, a)) == pytest.approx((3, -3))
    many = Sample(np.array([0.0, 4, 8, 12, 16]), np.arange(5))
    assert effect_size(a, many) == pytest.approx(6 / np.sqrt((2 * 1 + 4 * 40) / 6))
    assert np.isnan(effect_size(Sample(np.ones(3), a.units), Sample(np.zeros(3), a.units)))


def test_separability_is_the_bayes_rate_however_unequal_the_sides():
    rng = np.random.default_rng(0)
    a, b = Sample(rng.normal(size=2000), np.arange(2000) % 9), Sample(rng.normal(2, size=200), np.arange(200) % 9)
    assert separability(a, b) == pytest.approx(stats.norm.cdf(1), abs=0.03)
    assert separability(a, Sample(b.values - 2, b.units)) == pytest.approx(0.5, abs=0.05)


def test_knowing_the_speakers_does_not_separate_their_groups():
    rng = np.random.default_rng(0)
    units = np.repeat(np.arange(40), 10)
    voices = rng.normal(size=(40, 60))[units] + rng.normal(0, 0.1, (400, 60))
    assert separability(Sample(voices[:200], units[:200]), Sample(voices[200:], units[200:])) < 0.7


def test_the_units_are_speakers_then_recordings_then_tokens():
    assert units_of(["anna", "ben"], ["1", "2"], "A").kind == "speakers"
    assert units_of(["anna", "anna"], ["1", "2"], "A").kind == "recordings"
    a, b = (units_of(["anna", "anna"], ["1", "1"], side) for side in "AB")
    assert (a.kind, len({*a.names, *b.names})) == ("tokens", 4)


@pytest.mark.parametrize("seed", range(12))
def test_the_logistic_regression_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    tokens, measures = rng.integers(8, 300), rng.integers(1, 40)
    is_b = np.arange(tokens) < rng.integers(1, tokens)
    values = rng.standard_t(2, (tokens, measures)) + np.outer(is_b, rng.choice([0, 1, 30]) * rng.normal(size=measures))
    reference = LogisticRegression(class_weight="balanced", solver="newton-cg", tol=1e-10).fit(values, is_b)
    weights, intercept = logistic_regression(values, is_b)
    assert [*weights, intercept] == pytest.approx([*reference.coef_[0], *reference.intercept_], abs=1e-3)


def test_a_measure_that_is_constant_or_missing_adds_nothing():
    rng, units = np.random.default_rng(0), np.arange(30)
    a, b = rng.normal(size=30), rng.normal(1, size=30)
    idle = np.tile([0.1, np.nan], (30, 1))
    alone = separability(Sample(a, units), Sample(b, units))
    assert separability(Sample(np.c_[a, idle], units), Sample(np.c_[b, idle], units)) == alone > 0.6
