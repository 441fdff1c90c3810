"""Numba's compiler, with its results kept between runs wherever a folder can be written."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiler(**options: Any) -> Any:
    """A decorator like `njit(**options)`. Its functions release Python's lock, and divide by zero as NumPy does."""

    def compiled(function: Callable[..., Any]) -> Any:
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return njit(function, cache=True, **settings)
        except RuntimeError:
            # Neither the install nor the user's home can be written. Code is not loaded from a shared temporary folder,
            # where another user could plant it, so each run compiles for itself.
            return njit(function, **settings)

    return compiled
