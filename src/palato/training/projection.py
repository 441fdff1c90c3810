"""Learning a projection: layers that turn a front end's wide rows into a few inputs that suit the targets.

All but the last are rectified. It is fitted by AdamW on the targets' cross-entropy, through an output layer that
is then dropped for the SVMs.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from palato.machine import spans, threaded
from palato.model.head import Layers, probability

_BATCH = 1024
_SHARDS = 2  # The threads that share a step. A fixed number gives the same sums, and model, on any machine.
# AdamW's settings. The rate rises over the first share of the steps, and then falls to nothing.
_RATE, _WEIGHT_DECAY, _WARM_UP = 3e-3, 0.1, 0.05
_MEAN_MEMORY, _SQUARE_MEMORY, _EPSILON = 0.9, 0.99, 1e-6


def _gradients(layers: Layers, rows: np.ndarray, Y: np.ndarray, masks: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Of the cross-entropy, for each weight and bias in turn. `masks` are the dropout of all layers but the last."""
    inputs = []
    for number, (weight, bias) in enumerate(layers):
        if 0 < number < len(masks):
            np.maximum(rows, 0, out=rows)
        if number < len(masks):
            rows = rows * masks[number]
        inputs.append(rows)
        rows = rows @ weight
        rows += bias
    error = np.where(np.isnan(Y), 0, probability(rows) - Y)
    gradients: list[np.ndarray] = []
    for number in reversed(range(len(layers))):
        gradients[:0] = inputs[number].T @ error, error.sum(axis=0)
        if number:
            error = error @ layers[number][0].T
            if number < len(masks):
                error *= masks[number]
                error *= inputs[number] > 0
    return gradients


class _AdamW:
    """Moves `parameters` in place. Each shard moves its own part of every array, so shards can run side by side."""

    def __init__(self, parameters: Sequence[np.ndarray], steps: int) -> None:
        self.parameters, self.steps = parameters, steps
        self.means = [np.zeros_like(array) for array in parameters]
        self.squares = [np.zeros_like(array) for array in parameters]

    def move(self, step: int, gradients_by_shard: Sequence[Sequence[np.ndarray]], shard: int) -> None:
        rising, falling = (step + 1) / (_WARM_UP * self.steps), (self.steps - step) / ((1 - _WARM_UP) * self.steps)
        rate = _RATE * min(rising, falling)
        unbiased = math.sqrt(1 - _SQUARE_MEMORY ** (step + 1)) / (1 - _MEAN_MEMORY ** (step + 1))
        for number, whole in enumerate(self.parameters):
            part = slice(len(whole) * shard // _SHARDS, len(whole) * (shard + 1) // _SHARDS)
            gradient = sum(gradients[number][part] for gradients in gradients_by_shard)
            mean, square = self.means[number][part], self.squares[number][part]
            mean += (1 - _MEAN_MEMORY) * (gradient - mean)
            square += (1 - _SQUARE_MEMORY) * (gradient * gradient - square)
            whole[part] *= 1 - rate * _WEIGHT_DECAY
            whole[part] -= rate * unbiased * mean / (np.sqrt(square) + _EPSILON)


def learn_projection(
    rows_at: Callable[[np.ndarray], np.ndarray],
    Y: np.ndarray,
    widths: Sequence[int],
    epochs: int,
    dropout: float,
    progress: Callable[[float], None],
) -> Layers:
    """Layers of these `widths`, then the output layer.

    `rows_at` gives scaled rows by number; `Y` holds 0, 1 and NaN.
    """
    rng = np.random.default_rng(0)
    sizes = [rows_at(np.arange(1)).shape[1], *widths, Y.shape[1]]
    layers = [
        (rng.normal(0, a**-0.5, (a, b)).astype(np.float32), np.zeros(b, np.float32))
        for a, b in itertools.pairwise(sizes)
    ]
    # Random numbers cost as much as the products, so each batch takes its dropout from a window on one pool.
    pools = [
        ((rng.random(2 * _BATCH * size, np.float32) > dropout) / (1 - dropout)).astype(np.float32)
        for size in sizes[:-2]
    ]

    def shard_gradients(job: tuple[np.ndarray, float]) -> list[np.ndarray]:
        frames, place = job
        masks = [
            pool[int(place * len(pool) / 2) :][: len(frames) * size].reshape(-1, size)
            for pool, size in zip(pools, sizes, strict=False)
        ]
        return _gradients(layers, rows_at(frames), Y[frames], masks)

    batches = spans(len(Y), _BATCH)
    if len(batches) > 1 and len(Y) % _BATCH:
        batches.pop()  # A scrap would make a noisy step.
    steps = epochs * len(batches)
    optimiser = _AdamW([array for layer in layers for array in layer], steps)
    for step in range(steps):
        if step % len(batches) == 0:
            order = rng.permutation(len(Y))
        frames = order[batches[step % len(batches)]]
        jobs = zip(np.array_split(frames, _SHARDS), rng.random(_SHARDS), strict=True)
        gradients = list(threaded(shard_gradients, jobs))
        list(threaded(functools.partial(optimiser.move, step, gradients), range(_SHARDS)))
        progress(step / steps)
    return layers
