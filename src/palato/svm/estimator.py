"""The scikit-learn face of the solver."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils._param_validation import Interval, StrOptions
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
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "kernel": [StrOptions(set(KERNELS))],
        "gamma": [StrOptions({"scale", "auto"}), Interval(Real, 0, None, closed="left")],
        "degree": [Interval(Integral, 0, None, closed="left")],
        "coef0": [Interval(Real, None, None, closed="neither")],
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "tol": [Interval(Real, 0, None, closed="neither")],
        "memory_mb": [Interval(Real, 0, None, closed="neither"), None],
        "max_support": [Interval(Integral, 1, None, closed="left"), None],
    }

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

    def fit(self, X: ArrayLike, y: ArrayLike) -> "MultiSVC":
        """`y` is (frames, targets) of 0, 1 and NaN (not applicable), or one vector of two labels."""
        self._validate_params()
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

    def _encode(self, y: ArrayLike) -> np.ndarray:
        labels = check_array(y, ensure_2d=False, dtype=None, ensure_all_finite="allow-nan", input_name="y")
        self.is_matrix_ = labels.ndim == 2 and bool(((labels == 0) | (labels == 1) | (labels != labels)).all())
        if self.is_matrix_:
            self.classes_ = np.array([0, 1], dtype=labels.dtype if labels.dtype.kind in "biuf" else int)
            return labels
        if labels.ndim == 2 and labels.shape[1] > 1:
            raise ValueError("A matrix of targets may hold only 0, 1 and NaN.")
        labels = column_or_1d(labels, warn=True)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) > 2:
            raise ValueError("Only binary classification is supported. Give more classes as a matrix of 0 and 1.")
        if len(self.classes_) < 2:
            raise ValueError("A vector of labels needs two classes; got 1 class.")
        return indices[:, None]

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
        if not getattr(self, "is_matrix_", False):
            return float(super().score(X, y, sample_weight))
        predicted = self.predict(X)
        truth = np.asarray(y, float).reshape(predicted.shape)
        counted = ~np.isnan(truth) * (1.0 if sample_weight is None else np.asarray(sample_weight)[:, None])
        totals = counted.sum(axis=0)
        return float(np.mean(((predicted == truth) * counted).sum(axis=0)[totals > 0] / totals[totals > 0]))
