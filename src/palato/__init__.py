"""Estimated tongue-palate contact and articulatory features from a plain recording."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from palato.analysis.live import Stream
    from palato.analysis.result import Analysis
    from palato.calls.fetching import fetch
    from palato.calls.folders import run
    from palato.calls.page import serve
    from palato.calls.recordings import align, analyze, assess, measure, transcribe
    from palato.comparison import Comparison, compare
    from palato.errors import PalatoError
    from palato.evaluation import evaluate
    from palato.experiments import reproduce
    from palato.model.loading import load_model
    from palato.model.model import Model
    from palato.model.recipe import Recipe, load_recipe
    from palato.training import train
    from palato.tuning import tune
    from palato.views.text import info

__version__ = "0.2.0"
SAMPLE = Path(__file__).parent / "data" / "sample.flac"
__all__ = [
    "SAMPLE",
    "Analysis",
    "Comparison",
    "Model",
    "PalatoError",
    "Recipe",
    "Stream",
    "align",
    "analyze",
    "assess",
    "compare",
    "evaluate",
    "fetch",
    "info",
    "load_model",
    "load_recipe",
    "measure",
    "reproduce",
    "run",
    "serve",
    "train",
    "transcribe",
    "tune",
]

# Loaded on first use, so that `palato --help` and analysis do not wait for the training libraries.
_HOMES = {
    "calls.fetching": ("fetch",),
    "calls.folders": ("run",),
    "calls.page": ("serve",),
    "calls.recordings": ("align", "analyze", "assess", "measure", "transcribe"),
    "analysis.live": ("Stream",),
    "analysis.result": ("Analysis",),
    "comparison": ("Comparison", "compare"),
    "errors": ("PalatoError",),
    "evaluation": ("evaluate",),
    "model.loading": ("load_model",),
    "model.model": ("Model",),
    "model.recipe": ("Recipe", "load_recipe"),
    "experiments": ("reproduce",),
    "training": ("train",),
    "tuning": ("tune",),
    "views.text": ("info",),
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
