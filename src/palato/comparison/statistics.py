"""Whether two groups of tokens differ by more than speakers and recordings do.

Tokens of one speaker are alike, so they are never counted as independent. Each token belongs to a *unit*, as a rule
its speaker, and units are what is resampled and what folds keep apart. A unit may have tokens on both sides.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from palato.model.head import probability

FEWEST_TOKENS = 5
CHANCE = 0.5
_CONFIDENCE = 0.95
_FOLDS = 5
_MOST_NEWTON_STEPS, _SMALLEST_GAIN = 100, 1e-9


@dataclass(frozen=True)
class Sample:
    """One side: `values` is (tokens,) or (tokens, measures), and `units` (tokens,) names each token's unit."""

    values: np.ndarray
    units: np.ndarray

    def defined(self) -> "Sample":
        """Of one measure, the tokens that have it."""
        is_kept = ~np.isnan(self.values)
        return Sample(self.values[is_kept], self.units[is_kept])

    @property
    def is_enough(self) -> bool:
        return len(self.values) >= FEWEST_TOKENS and len(set(self.units)) >= 2


class Units(NamedTuple):
    """`kind` is "speakers", "recordings" or "tokens"."""

    kind: str
    names: np.ndarray


def units_of(speakers: Sequence[str], recordings: Sequence[str], side: str) -> Units:
    """A side's speakers; for one speaker, the recordings; and for one recording, its tokens."""
    if len(set(speakers)) > 1:
        return Units("speakers", np.array([f"speaker {name}" for name in speakers]))
    if len(set(recordings)) > 1:
        return Units("recordings", np.array([f"recording {name}" for name in recordings]))
    return Units("tokens", np.array([f"token {side} {number:09}" for number in range(len(recordings))]))


def interval(a: Sample, b: Sample) -> tuple[float, float]:
    """The 95% interval of B's mean less A's, from a jackknife that leaves out one unit at a time.

    A bootstrap's percentiles are too narrow with the few speakers that studies have; the jackknife's variance with
    Student's t is not. Sides that share units lose each unit together, which pairs them. Sides that share none are
    resampled apart, with Welch's degrees of freedom.
    """
    from scipy.special import stdtrit

    a_units, b_units = np.unique(a.units), np.unique(b.units)
    a_freedom, b_freedom = len(a_units) - 1, len(b_units) - 1
    freedom = float(min(a_freedom, b_freedom))
    if np.isin(a_units, b_units).any():
        units = np.union1d(a_units, b_units)
        variance = _jackknife_variance(_means_without(b, units) - _means_without(a, units))
    else:
        a_variance = _jackknife_variance(_means_without(a, a_units))
        b_variance = _jackknife_variance(_means_without(b, b_units))
        variance = a_variance + b_variance
        if variance**2 > 0:
            freedom = variance**2 / (a_variance**2 / a_freedom + b_variance**2 / b_freedom)
    difference = float(b.values.mean() - a.values.mean())
    reach = float(stdtrit(freedom, (1 + _CONFIDENCE) / 2)) * math.sqrt(variance)
    return difference - reach, difference + reach


def _means_without(sample: Sample, units: np.ndarray) -> np.ndarray:
    """The sample's mean with each of the sorted `units` left out in turn."""
    places = np.searchsorted(units, sample.units)
    sums, counts = np.bincount(places, sample.values, len(units)), np.bincount(places, minlength=len(units))
    return (sums.sum() - sums) / (counts.sum() - counts)


def _jackknife_variance(estimates: np.ndarray) -> float:
    return float((len(estimates) - 1) * estimates.var())


def effect_size(a: Sample, b: Sample) -> float:
    """Cohen's d: B's mean less A's, in pooled standard deviations of the tokens. NaN where the tokens do not vary."""
    if np.ptp(a.values) == 0 and np.ptp(b.values) == 0:
        return math.nan
    squares = len(a.values) * a.values.var() + len(b.values) * b.values.var()
    return float((b.values.mean() - a.values.mean()) / math.sqrt(squares / (len(a.values) + len(b.values) - 2)))


def separability(a: Sample, b: Sample) -> float:
    """How often a token's side is told from its measures by a logistic regression that never met its unit.

    It is the mean of the two sides' shares, so that chance is 0.5 however unequal they are.
    """
    is_b = np.repeat([False, True], [len(a.values), len(b.values)])
    values = _standardised(np.concatenate([a.values, b.values]).reshape(len(is_b), -1))
    folds, called_b = _folds(a.units, b.units), np.empty_like(is_b)
    for fold in np.unique(folds):
        is_held = folds == fold
        weights, intercept = logistic_regression(values[~is_held], is_b[~is_held])
        called_b[is_held] = values[is_held] @ weights + intercept > 0
    return float(called_b[is_b].mean() + (~called_b[~is_b]).mean()) / 2


def _standardised(values: np.ndarray) -> np.ndarray:
    """Each measure in standard deviations from its mean. A missing value counts as the mean."""
    defined = np.ma.masked_invalid(values.astype(np.float64))
    spread = np.ma.masked_where(defined.ptp(axis=0) == 0, defined.std(axis=0))
    return np.ma.filled((defined - defined.mean(axis=0)) / spread, 0)


def logistic_regression(values: np.ndarray, is_b: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights and intercept that minimise the log loss, with both sides counting alike, plus |weights|² / 2.

    This is scikit-learn's `LogisticRegression(class_weight="balanced")`, whose import takes longer than the rest of
    a small comparison. It is solved by Newton's method.
    """
    inputs = np.column_stack([values, np.ones(len(values))])
    importance = np.where(is_b, 0.5 / is_b.mean(), 0.5 / (1 - is_b.mean()))
    penalty = np.diag([1.0] * values.shape[1] + [0.0])

    def cost(weights: np.ndarray) -> float:
        log_odds = inputs @ weights
        return float(
            importance @ np.logaddexp(0, np.where(is_b, -log_odds, log_odds)) + weights @ penalty @ weights / 2
        )

    weights = np.zeros(inputs.shape[1])
    for _ in range(_MOST_NEWTON_STEPS):
        chances = probability(inputs @ weights)
        gradient = inputs.T @ (importance * (chances - is_b)) + penalty @ weights
        curvature = inputs.T * (importance * chances * (1 - chances)) @ inputs + penalty
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < _SMALLEST_GAIN:
            break
        while cost(weights - step) > cost(weights):
            step /= 2
        weights -= step
    return weights[:-1], float(weights[-1])


def _folds(a_units: np.ndarray, b_units: np.ndarray) -> np.ndarray:
    """Each token's fold. A side's units are dealt out one after another, so no fold holds all of a side."""
    order = [*np.setdiff1d(a_units, b_units), *np.intersect1d(a_units, b_units), *np.setdiff1d(b_units, a_units)]
    fold_of = {unit: place % _FOLDS for place, unit in enumerate(order)}
    return np.array([fold_of[unit] for unit in (*a_units, *b_units)])
