"""The 2004 paper's model selection: a coarse, then a fine, cross-validated grid over C and gamma."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from palato.corpus.discovery import PathLike, Reading
from palato.corpus.loading import Corpus, summary
from palato.corpus.splits import fold_numbers
from palato.corpus.targets import target_names
from palato.errors import PalatoError
from palato.model.recipe import Recipe, load_recipe
from palato.scores import mean
from palato.svm.grid import MOST_FRAMES, correct_counts
from palato.training.aligning import Aligner, aligner_for
from palato.training.examples import Examples, collect
from palato.training.mapping import fit_mapper, mapped
from palato.training.opening import open_corpus
from palato.training.own_features import check_learnable
from palato.training.rows import RowCache, row_cache
from palato.training.starting import with_start
from palato.workers import Workers, workers

COARSE_C, COARSE_GAMMA = np.arange(-5.0, 16, 2), np.arange(-15.0, 4, 2)
_FINE = np.arange(-1.5, 1.51, 0.25)
# The paper searched on one frame in 50. Fewer frames than these say little, and more only take longer.
_EVERY, _FEWEST_FRAMES, _USUAL_FRAMES = 50, 2000, 6000
# Without a projection to learn, rows are collected for at most this many times the frames that a search can take.
_SPARE_FRAMES_FACTOR = 40
_TIE_BREAK = 1e-9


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
        merit = np.nan_to_num(self.of(target)) + _TIE_BREAK * self.of(None)
        row, column = np.unravel_index(merit.argmax(), merit.shape)
        return float(self.of(target)[row, column]), float(self.log_C[row]), float(self.log_gamma[column])


@dataclass(frozen=True)
class Tuning:
    """A search's two grids. `corpus` says what it ran on, and `skipped` names the files that could not be used."""

    base: Recipe
    targets: tuple[str, ...]
    coarse: Grid
    fine: Grid
    frames: int
    group_by: str
    skipped: Sequence[str]
    corpus: str = ""

    def best(self, target: str | None = None) -> tuple[float, float, float]:
        """(accuracy, log2 C, log2 gamma) for a target, or on average."""
        place = None if target is None else self.targets.index(target)
        return max(self.fine.best(place), self.coarse.best(place), key=lambda found: found[0])

    def recipe(self, *, per_target: bool = False) -> Recipe:
        """The recipe with the pair that is best on average or, with `per_target`, with each target's own."""

        def pair(target: str | None) -> dict[str, float]:
            _, log_C, log_gamma = self.best(target)
            return {"C": 2**log_C, "gamma": 2**log_gamma}

        shared = pair(None)
        own = {name: pair(name) for name in self.targets if per_target and pair(name) != shared}
        return replace(self.base, name=f"{self.base.name}-tuned", C=shared["C"], gamma=shared["gamma"], targets=own)


# Inputs, and the masks of the folds to hold out of them.
Views = Sequence[tuple[np.ndarray, Sequence[np.ndarray]]]


def _column(views: Views, Y: np.ndarray, recipe: Recipe, log_C: np.ndarray, log_gamma: float) -> np.ndarray:
    kernel = replace(recipe, gamma=2**log_gamma).kernel_for(views[0][0].shape[1])
    right = sum(correct_counts(kernel, X, Y, held, (2**log_C).tolist(), recipe.balance) for X, held in views)
    with np.errstate(invalid="ignore"):
        return right / (~np.isnan(Y)).sum(axis=0)


def _grid(views: Views, Y: np.ndarray, recipe: Recipe, log_C: np.ndarray, log_gamma: np.ndarray, pool: Workers) -> Grid:
    job = functools.partial(_column, views, Y, recipe, log_C)
    if recipe.kernel == "linear":  # It has no gamma.
        columns = [job(0.0)] * len(log_gamma)
    else:
        columns = pool.ordered(job, log_gamma.tolist(), "Searching the grid")
    return Grid(log_C, log_gamma, np.stack(columns, axis=1))


def _views(examples: Examples, task: str, recipe: Recipe, frames: np.ndarray, fold_of: np.ndarray) -> Views:
    """A projection learns from the targets, so with one each fold has inputs of its own."""

    def inputs(fitted_on: np.ndarray) -> np.ndarray:
        Y = examples.targets[task][fitted_on]
        mapper = fit_mapper(examples.rows, fitted_on, Y, with_start(replace(recipe, copies=0)))
        return mapped(mapper, examples.rows, frames)

    held = {fold: fold_of[frames] == fold for fold in np.unique(fold_of[frames])}
    if recipe.projection:
        return [(inputs(np.flatnonzero(fold_of != fold)), [mask]) for fold, mask in held.items()]
    return [(inputs(np.arange(len(fold_of))), list(held.values()))]


def _stride(available: int) -> int:
    """One frame in 50 or, where that leaves too few or too many, what does not."""
    leaving_enough = min(_EVERY, available // _FEWEST_FRAMES)
    return max(leaving_enough, math.ceil(available / _USUAL_FRAMES))


def _described(corpus: Corpus) -> str:
    folders = dict.fromkeys(recording.entry.root.resolve().name for recording in corpus.recordings)
    about = f"{', '.join(folders)}: {summary(corpus.recordings)}"
    if aligned := sum(recording.is_self_aligned for recording in corpus.recordings):
        about += f", {aligned} of them self-aligned"
    return about


def search(
    corpus: Corpus,
    task: str,
    recipe: Recipe,
    *,
    folds: int = 4,
    group_by: str | None = None,
    every: int | None = None,
    pool: Workers | None = None,
    cache: RowCache | None = None,
) -> Tuning:
    """`group_by="frame"` is the paper's protocol, in which folds split utterances."""
    most_frames = recipe.max_frames if recipe.projection else _SPARE_FRAMES_FACTOR * MOST_FRAMES
    examples = collect(corpus, replace(recipe, every=1, copies=0, max_frames=most_frames), [task], cache)
    Y, available = examples.targets[task], len(examples.rows)
    every = every or _stride(available)
    frames = np.arange(0, available, every)
    if not 2 * folds <= len(frames) <= MOST_FRAMES or folds < 2:
        raise PalatoError(
            f"a search takes 2 or more folds and {2 * folds} to {MOST_FRAMES} frames, not {len(frames)}; change --every"
        )
    if group_by == "frame":
        fold_of = np.random.default_rng(0).permutation(len(frames)).repeat(every)[:available] % folds
    else:
        numbers, group_by = fold_numbers(examples.recordings, examples.sounds, folds, group_by)
        fold_of = numbers[examples.source]
    if available < 2 * recipe.projection_frames:  # Every fold must have frames enough to learn it.
        recipe = replace(recipe, projection=())
    views, pool = _views(examples, task, recipe, frames, fold_of), pool or Workers()
    coarse = _grid(views, Y[frames], recipe, COARSE_C, COARSE_GAMMA, pool)
    _, log_C, log_gamma = coarse.best()
    fine = _grid(views, Y[frames], recipe, log_C + _FINE, log_gamma + _FINE, pool)
    targets = target_names(task, corpus.recordings)
    return Tuning(recipe, targets, coarse, fine, len(frames), group_by, corpus.skipped, _described(corpus))


def tune(
    corpora: PathLike | Sequence[PathLike],
    task: str,
    recipe: PathLike | Recipe = "toutios2004",
    *,
    folds: int = 4,
    group_by: str | None = None,
    every: int | None = None,
    language: str | None = None,
    dictionary: PathLike | None = None,
    cache: PathLike | None = None,
    scheduler: str | None = None,
    **reading: Any,
) -> Tuning:
    """Search C and gamma for a recipe by cross-validation, on a coarse and then a fine grid.

    Args:
        corpora, task, recipe: As for `train`.
        folds: The number of folds.
        group_by: What keeps folds apart: "speaker", "file" or a column of `metadata.csv`. With "frame", they split
            utterances, as in the 2004 paper.
        every: Search on one frame in this many; by default in 50, or what gives 2,000 to 6,000 frames.
        language, dictionary, cache, scheduler, **reading: As for `train`.

    Returns:
        The search. Its `recipe()` has the best pair, and `best()` is (accuracy from 0 to 1, log2 C, log2 gamma).
        `coarse.accuracy` and `fine.accuracy` have the shape (C, gamma, targets).

    Raises:
        PalatoError: The corpus cannot be used, or has too few recordings or frames for the folds.

    Example:
        >>> import palato
        >>> search = palato.tune(palato.SAMPLE, "speech", language="en", group_by="frame", every=10)
        >>> search.coarse.accuracy.shape, search.recipe().name
        ((11, 10, 1), 'toutios2004-tuned')
    """
    recipe = load_recipe(recipe, task)
    aligner = Aligner(aligner_for([recipe.front_end]), language, dictionary)
    corpus = open_corpus(corpora, task, Reading(**reading), aligner)
    if task == "features":
        check_learnable(corpus.recordings)
    with workers(scheduler) as pool, row_cache(cache) as rows:
        kept = rows if cache else None
        return search(corpus, task, recipe, folds=folds, group_by=group_by, every=every, pool=pool, cache=kept)
