"""Estimated tongue-palate contact and articulatory features from a plain recording."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from palato.analysis.live import Stream
    from palato.analysis.result import Analysis
    from palato.calls import analyze, measure
    from palato.errors import PalatoError
    from palato.evaluation import evaluate
    from palato.model.loading import load_model
    from palato.model.model import Model
    from palato.model.recipe import Recipe, load_recipe
    from palato.training import train
    from palato.tuning import tune

__version__ = "0.1.0"
SAMPLE = Path(__file__).parent / "data" / "sample.flac"
__all__ = [
    "SAMPLE",
    "Analysis",
    "Model",
    "PalatoError",
    "Recipe",
    "Stream",
    "analyze",
    "evaluate",
    "load_model",
    "load_recipe",
    "measure",
    "train",
    "tune",
]

# Loaded on first use, so that `palato --help` and analysis do not wait for the training libraries.
_HOMES = {
    "calls": ("analyze", "measure"),
    "analysis.live": ("Stream",),
    "analysis.result": ("Analysis",),
    "errors": ("PalatoError",),
    "evaluation": ("evaluate",),
    "model.loading": ("load_model",),
    "model.model": ("Model",),
    "model.recipe": ("Recipe", "load_recipe"),
    "training": ("train",),
    "tuning": ("tune",),
}


def __getattr__(name: str) -> Any:
    if name == "svm":
        return importlib.import_module("palato.svm")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"palato.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
