"""The 2004 paper's model selection: a coarse, then a fine, cross-validated grid over C and gamma."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from palato.corpus.discovery import PathLike, Reading
from palato.corpus.loading import Corpus
from palato.corpus.splits import fold_numbers
from palato.corpus.targets import target_names
from palato.errors import PalatoError
from palato.model.recipe import Recipe, load_recipe
from palato.scores import mean
from palato.svm.grid import MOST_FRAMES, correct_counts
from palato.training.examples import collect, open_corpus
from palato.training.fitting import fit_mapper, mapped
from palato.workers import Workers, workers

COARSE_C, COARSE_GAMMA = np.arange(-5.0, 16, 2), np.arange(-15.0, 4, 2)
_FINE = np.arange(-1.5, 1.51, 0.25)
_EVERY, _FRAMES = 50, (2000, 6000)


@dataclass(frozen=True)
class Grid:
    """`accuracy` is (C, gamma, targets), over the base-2 logarithms `log_C` and `log_gamma`."""

    log_C: np.ndarray
    log_gamma: np.ndarray
    accuracy: np.ndarray

    def of(self, target: int | None) -> np.ndarray:
        """(C, gamma) for a target, or on average."""
        return mean(self.accuracy) if target is None else self.accuracy[:, :, target]

    def best(self, target: int | None = None) -> tuple[float, float, float]:
        """(accuracy, log C, log gamma). Of equals, the one that is best on average wins."""
        row, column = np.unravel_index(
            (np.nan_to_num(self.of(target)) + 1e-9 * self.of(None)).argmax(), self.accuracy.shape[:2]
        )
        return float(self.of(target)[row, column]), float(self.log_C[row]), float(self.log_gamma[column])


@dataclass(frozen=True)
class Tuning:
    base: Recipe
    targets: tuple[str, ...]
    coarse: Grid
    fine: Grid
    frames: int
    group_by: str
    skipped: Sequence[str]

    def best(self, target: str | None = None) -> tuple[float, float, float]:
        """(accuracy, log2 C, log2 gamma) for a target, or on average."""
        place = None if target is None else self.targets.index(target)
        return max(self.fine.best(place), self.coarse.best(place), key=lambda found: found[0])

    def recipe(self, *, per_target: bool = False) -> Recipe:
        """The recipe with the pair that is best on average or, with `per_target`, with each target's own."""
        pairs = {
            name: {"C": 2 ** self.best(name)[1], "gamma": 2 ** self.best(name)[2]} for name in [None, *self.targets]
        }
        shared = pairs.pop(None)
        own = {str(name): pair for name, pair in pairs.items() if per_target and pair != shared}
        return replace(self.base, name=f"{self.base.name}-tuned", C=shared["C"], gamma=shared["gamma"], targets=own)


# Inputs, and the masks of the folds to hold out of them.
Views = Sequence[tuple[np.ndarray, Sequence[np.ndarray]]]


def _column(views: Views, Y: np.ndarray, recipe: Recipe, log_C: np.ndarray, log_gamma: float) -> np.ndarray:
    kernel = replace(recipe, gamma=2**log_gamma).kernel_for(views[0][0].shape[1])
    right = sum(correct_counts(kernel, X, Y, held, (2**log_C).tolist(), recipe.balance) for X, held in views)
    with np.errstate(invalid="ignore"):
        return right / (~np.isnan(Y)).sum(axis=0)


def _grid(views: Views, Y: np.ndarray, recipe: Recipe, log_C: np.ndarray, log_gamma: np.ndarray, pool: Workers) -> Grid:
    gammas = log_gamma.tolist()[: 1 if recipe.kernel == "linear" else None]
    columns = pool.ordered(functools.partial(_column, views, Y, recipe, log_C), gammas, "Searching the grid")
    return Grid(log_C, log_gamma, np.stack(columns * (len(log_gamma) // len(gammas)), axis=1))


def search(
    corpus: Corpus,
    task: str,
    recipe: Recipe,
    *,
    folds: int = 4,
    group_by: str | None = None,
    every: int | None = None,
    pool: Workers | None = None,
) -> Tuning:
    """`group_by="frame"` is the paper's protocol, in which folds split utterances."""
    expected = sum(recording.seconds for recording in corpus.recordings) / recipe.front_end.step
    thinned = recipe.max_frames if recipe.projection else int(expected * min(1, 40 * MOST_FRAMES / expected))
    examples = collect(corpus, replace(recipe, every=1, copies=0, max_frames=thinned), [task])
    Y, available = examples.targets[task], len(examples.rows)
    every = every or max(1, min(_EVERY, available // _FRAMES[0]), -(-available // _FRAMES[1]))
    frames = np.arange(0, available, every)
    if not 2 * folds <= len(frames) <= MOST_FRAMES or folds < 2:
        raise PalatoError(
            f"a search takes 2 or more folds and {2 * folds} to {MOST_FRAMES} frames, not {len(frames)}; change --every"
        )
    if group_by == "frame":
        fold_of = np.random.default_rng(0).permutation(-(-available // every)).repeat(every)[:available] % folds
    else:
        numbers, group_by = fold_numbers(examples.recordings, examples.sounds, folds, group_by)
        fold_of = numbers[examples.source]
    held = [fold_of[frames] == fold for fold in np.unique(fold_of[frames])]

    def inputs(fitted_on: np.ndarray) -> np.ndarray:
        return mapped(
            fit_mapper(examples.rows, fitted_on, Y[fitted_on], replace(recipe, copies=0)), examples.rows, frames
        )

    if (
        recipe.projection and available >= 2 * recipe.projection_frames
    ):  # It learns from targets, so each fold has its own.
        views: Views = [
            (inputs(np.flatnonzero(fold_of != fold)), [fold_of[frames] == fold]) for fold in np.unique(fold_of[frames])
        ]
    else:
        recipe = replace(recipe, projection=())
        views = [(inputs(np.arange(available)), held)]
    coarse = _grid(views, Y[frames], recipe, COARSE_C, COARSE_GAMMA, pool or Workers())
    _, log_C, log_gamma = coarse.best()
    fine = _grid(views, Y[frames], recipe, log_C + _FINE, log_gamma + _FINE, pool or Workers())
    return Tuning(recipe, target_names(task, corpus.recordings), coarse, fine, len(frames), group_by, corpus.skipped)


def tune(
    corpora: PathLike | Sequence[PathLike],
    task: str,
    recipe: PathLike | Recipe = "toutios2004",
    *,
    folds: int = 4,
    group_by: str | None = None,
    every: int | None = None,
    scheduler: str | None = None,
    **reading: Any,
) -> Tuning:
    """Search C and gamma for a recipe on one frame in `every`: by default in 50, or what gives 2,000 to 6,000
    frames."""
    recipe, corpus = load_recipe(recipe), open_corpus(corpora, task, Reading(**reading))
    with workers(scheduler) as pool:
        return search(corpus, task, recipe, folds=folds, group_by=group_by, every=every, pool=pool)
