"""Support vector machines for many targets over one shared kernel. Nothing here knows of speech.

`kernels` and `machines` predict with NumPy alone. Training also loads Numba, and `MultiSVC` scikit-learn.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from palato.svm.estimator import MultiSVC

__all__ = ["MultiSVC"]


def __getattr__(name: str) -> Any:
    if name == "MultiSVC":
        from palato.svm.estimator import MultiSVC

        return MultiSVC
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
