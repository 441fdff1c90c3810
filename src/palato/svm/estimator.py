"""The scikit-learn face of the solver."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from palato.svm.fitting import fit
from palato.svm.kernels import KERNELS, Kernel
from palato.svm.problem import Problem


class MultiSVC(ClassifierMixin, BaseEstimator):
    """Exact C-support vector classification of many two-class targets over one shared kernel.

    Parameters
    ----------
    C, kernel, gamma, degree, coef0, class_weight, tol
        As in `sklearn.svm.SVC`. `class_weight="balanced"` weights each target by its own class counts.
    memory_mb : float, optional
        Memory for the fit, beside the caller's arrays. The default is 60% of what is free.
    max_support : int, optional
        Use this many frames as the support vectors of all targets. The fit is then approximate, and linear in frames.

    Attributes
    ----------
    support_, support_vectors_
        The frames that support any target: their row numbers, and the rows.
    dual_coef_ : (targets, support vectors)
    intercept_, n_iter_ : (targets,)
    classes_ : the two labels; 0 and 1 for a matrix of targets.

    Examples
    --------
    >>> from palato.svm import MultiSVC
    >>> X, Y = [[0.0], [1.0], [2.0], [3.0]], [[0, 1], [0, None], [1, 0], [1, 0]]
    >>> MultiSVC().fit(X, Y).predict([[0.2], [2.8]]).tolist()
    [[0, 1], [1, 0]]
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: str | dict[Any, float] | None = None,
        tol: float = 1e-3,
        memory_mb: float | None = None,
        max_support: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.tol = tol
        self.memory_mb = memory_mb
        self.max_support = max_support

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "MultiSVC":
        """Fit a machine for each target.

        Parameters
        ----------
        X : (frames, inputs)
        y : (frames, targets) of 0 and 1, or (frames,) of two labels
            NaN, None and pandas' missing values mark the frames to which a target does not apply.
        sample_weight : (frames,), optional
            A factor on C for each frame, as in `sklearn.svm.SVC`. A frame whose weight is 0 or less is left out.
        """
        self._check_settings()
        if y is None:
            raise ValueError("MultiSVC requires y to be passed, but the target y is None.")
        rows = validate_data(self, X, dtype=(np.float64, np.float32))
        targets = self._encode(y)
        check_consistent_length(rows, targets)
        problem = Problem.of(targets, self.C)
        if isinstance(self.class_weight, dict):
            if set(self.class_weight) - set(self.classes_) and set(self.classes_) - set(self.class_weight):
                raise ValueError(f"class_weight names classes other than those of y, {self.classes_.tolist()}.")
            problem = problem.scaled(np.array([self.class_weight.get(label, 1.0) for label in self.classes_]))
        elif self.class_weight:
            problem = problem.balanced()
        if sample_weight is not None:
            problem = problem.weighted(_checked_weights(sample_weight, len(rows)))
        self.machines_, self.support_, self.n_iter_ = fit(
            Kernel(self.kernel, self._gamma(rows), self.degree, self.coef0),
            rows,
            problem,
            tolerance=self.tol,
            memory_mb=self.memory_mb,
            max_support=self.max_support,
        )
        self.support_vectors_ = self.machines_.vectors
        self.dual_coef_, self.intercept_ = self.machines_.weights.T, self.machines_.intercepts
        return self

    def _check_settings(self) -> None:
        def is_number(value: Any, kind: type = Real, above: float = -math.inf) -> bool:
            return isinstance(value, kind) and above < float(value) < math.inf  # type: ignore[arg-type]

        rules = {
            "C": (is_number(self.C, above=0), "a positive number"),
            "kernel": (self.kernel in KERNELS, f"one of {', '.join(KERNELS)}"),
            "gamma": (
                self.gamma in ("scale", "auto", 0) or is_number(self.gamma, above=0),
                "scale, auto, or 0 or more",
            ),
            "degree": (is_number(self.degree, Integral, above=-1), "a whole number, 0 or more"),
            "coef0": (is_number(self.coef0), "a number"),
            "class_weight": (
                isinstance(self.class_weight, dict) or self.class_weight in (None, "balanced"),
                "a dict, balanced or None",
            ),
            "tol": (is_number(self.tol, above=0), "a positive number"),
            "memory_mb": (self.memory_mb is None or is_number(self.memory_mb, above=0), "a positive number or None"),
            "max_support": (
                self.max_support is None or is_number(self.max_support, Integral, above=0),
                "a positive whole number or None",
            ),
        }
        for name, (is_valid, wanted) in rules.items():
            if not is_valid:
                raise ValueError(f"The {name!r} parameter of MultiSVC must be {wanted}. Got {getattr(self, name)!r}.")

    def _encode(self, y: ArrayLike) -> np.ndarray:
        """`y` as (frames, targets) of 0, 1 and NaN. It also sets `classes_`."""
        labels, is_known = _labels(y)
        known = labels[is_known]
        self.is_matrix_ = labels.ndim == 2 and bool(((known == 0) | (known == 1)).all())
        if self.is_matrix_:
            self.classes_ = np.array([0, 1], dtype=labels.dtype if labels.dtype.kind in "biuf" else int)
            return labels
        if labels.ndim == 2 and labels.shape[1] > 1:
            raise ValueError("A matrix of targets may hold only 0, 1 and NaN.")
        labels = column_or_1d(labels, warn=True)
        if known.dtype == object and not is_known.all():
            known = np.array(known.tolist())  # Without the missing values, they have a type of their own again.
        check_classification_targets(known)
        self.classes_, indices = np.unique(known, return_inverse=True)
        if len(self.classes_) > 2:
            raise ValueError("Only binary classification is supported. Give more classes as a matrix of 0 and 1.")
        if len(self.classes_) < 2:
            raise ValueError(f"A vector of labels needs two classes; got {len(self.classes_)} class.")
        targets = np.full((len(labels), 1), np.nan)
        targets[is_known.ravel(), 0] = indices
        return targets

    def _gamma(self, X: np.ndarray) -> float:
        if not isinstance(self.gamma, str):
            return float(self.gamma)
        variance = float(X.var()) if self.gamma == "scale" else 1.0
        return 1 / (X.shape[1] * variance) if variance else 1.0

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Decision values, shaped like `y`. A target that had one class gives +1 or -1 throughout."""
        check_is_fitted(self)
        values = self.machines_.decide(validate_data(self, X, dtype=(np.float64, np.float32), reset=False))
        return values if self.is_matrix_ else values[:, 0]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Labels, shaped like `y`."""
        is_positive = self.decision_function(X) > 0
        return self.classes_[is_positive.astype(np.intp)]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy; for a matrix, its mean over targets, each on the frames where it applies."""
        predicted = self.predict(X)
        truth, is_known = (values.reshape(len(values), -1) for values in _labels(y))
        predicted = predicted.reshape(truth.shape)
        weights = np.ones(len(truth)) if sample_weight is None else _checked_weights(sample_weight, len(truth))
        right, totals = weights @ (is_known & (predicted == truth)), weights @ is_known
        return float(np.mean(right[totals > 0] / totals[totals > 0]))


def _labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """`y` as an array with NaN for every kind of missing value, and where it is not missing."""
    if not issparse(y):
        y = np.asarray(y)
        if y.dtype == object:
            y = np.where(np.vectorize(_is_missing, [bool])(y), np.nan, y)
    labels = check_array(y, ensure_2d=False, dtype=None, ensure_all_finite="allow-nan", input_name="y")
    return labels, labels == labels


def _is_missing(label: Any) -> bool:
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas' NA is neither equal nor unequal to itself.
        return True


def _checked_weights(sample_weight: ArrayLike, frames: int) -> np.ndarray:
    if isinstance(sample_weight, Real):
        sample_weight = np.full(frames, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (frames,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, and the frames need {(frames,)}.")
    if not (weights > 0).any():
        raise ValueError("sample_weight is zero or less for all frames; at least one weight must be positive.")
    return weights
