"""Fitting the way from a front end's rows to the machines' inputs: scaling and, given data enough, a projection."""

from dataclasses import replace

import numpy as np

from palato import progress
from palato.machine import spans, threaded
from palato.model.head import Mapper
from palato.model.recipe import Recipe
from palato.training.projection import learn_projection
from palato.training.starting import borrowed_mappers

# Frames that are enough for a mean and a spread.
_SAMPLE_FRAMES = 20_000
_SCALING_FRAMES = 100_000
_FRAMES_AT_ONCE = 4096
_LEAST_SPREAD = 1e-6
# Another model's rows and projections, the last two parts, tell sounds apart but blur one speaker's variants of each.
_START_WEIGHT = 0.3
# A corpus of fewer frames gets more passes, up to a limit, to make as many steps as learning takes.
_FRAMES_PER_EPOCH, _MOST_EPOCHS_FACTOR = 100_000, 4


def sample(frames: np.ndarray, count: int = _SAMPLE_FRAMES) -> np.ndarray:
    """At most `count` of them, evenly spaced."""
    return frames[:: len(frames) // count + 1]


def _halved(values: np.ndarray) -> np.ndarray:
    """Rounded so that the model file holds them in 16 bits without loss."""
    return values.astype(np.float16).astype(np.float32)


def fit_mapper(rows: np.ndarray, frames: np.ndarray, Y: np.ndarray, recipe: Recipe) -> Mapper:
    """Scaling from these frames, whose targets are `Y`, and the recipe's projection if they are enough for it."""
    mapper = _fit_scaling(rows, frames, recipe)
    if recipe.projection and len(frames) >= recipe.projection_frames * (1 + recipe.copies):
        return _with_projection(mapper, rows, frames, Y, recipe)
    parts = _parts(recipe, mapper)
    weights = np.ones(len(parts))
    if mapper.borrowed:
        weights[-2:] = _START_WEIGHT
    # Each part weighs by its weight alone, however wide it is, and the mean variance stays as it was.
    factors = np.sqrt(weights / weights.mean() * parts.mean() / parts)
    return replace(mapper, scale=mapper.scale * np.repeat(factors, parts).astype(np.float32))


def _parts(recipe: Recipe, mapper: Mapper) -> np.ndarray:
    """The widths of the parts of a scaled row. All that is borrowed is one part."""
    borrowed = sum(each.width for each in mapper.borrowed)
    return np.array([*recipe.front_end.parts, borrowed] if borrowed else recipe.front_end.parts)


def _fit_scaling(rows: np.ndarray, frames: np.ndarray, recipe: Recipe) -> Mapper:
    borrowed = borrowed_mappers(recipe)
    width = rows.shape[1] + sum(mapper.width for mapper in borrowed)
    unscaled = Mapper(np.zeros(width, np.float32), np.ones(width, np.float32), borrowed=borrowed)
    if recipe.scaling == "none":
        return unscaled
    if recipe.scaling == "range":
        values = unscaled(rows[frames])
        offset, spread = values.min(axis=0), np.ptp(values, axis=0)
    else:
        values = unscaled(rows[sample(frames, _SCALING_FRAMES)])
        offset, spread = values.mean(axis=0, dtype=np.float64), values.std(axis=0, dtype=np.float64)
    if recipe.scaling == "parts":
        parts = _parts(recipe, unscaled)
        variances = np.add.reduceat(spread**2, np.cumsum(parts) - parts) / parts
        spread = np.repeat(np.sqrt(variances), parts)
    scale = 1 / np.where(spread > _LEAST_SPREAD, spread, 1)
    return replace(unscaled, offset=offset.astype(np.float32), scale=scale.astype(np.float32))


def _with_projection(mapper: Mapper, rows: np.ndarray, frames: np.ndarray, Y: np.ndarray, recipe: Recipe) -> Mapper:
    wanted_epochs = recipe.epochs * _FRAMES_PER_EPOCH // len(frames)
    epochs = int(np.clip(wanted_epochs, recipe.epochs, _MOST_EPOCHS_FACTOR * recipe.epochs))
    with progress.bar("Learning the projection") as report:
        *layers, _output = learn_projection(
            lambda at: mapper.scaled(rows[frames[at]]), Y, recipe.projection, epochs, recipe.dropout, report
        )
    # Centred, and with a mean variance of 1, the outputs suit the same gamma as standardised rows do.
    outputs = replace(mapper, layers=layers)(rows[sample(frames)])
    size = np.sqrt(outputs.var(axis=0).mean())
    weight, bias = layers[-1]
    layers[-1] = weight / size, (bias - outputs.mean(axis=0)) / size
    return replace(mapper, layers=[(_halved(weight), _halved(bias)) for weight, bias in layers])


def mapped(mapper: Mapper, rows: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The machines' inputs (frames, inputs) for these frames."""
    parts = threaded(lambda part: mapper(rows[frames[part]]), spans(len(frames), _FRAMES_AT_ONCE))
    inputs = np.concatenate(list(parts))
    return _halved(inputs) if mapper.layers else inputs
