"""Learning a projection: rectified layers that turn a front end's wide rows into a few inputs that suit the targets.

It is fitted by Adam on the targets' cross-entropy, through an output layer that is then dropped for the SVMs.
"""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from palato.machine import spans, threaded
from palato.model.head import Layers

_BATCH, _SHARDS = 1024, 2
_RATE, _DECAY = 3e-3, 0.1


def _gradients(layers: Layers, rows: np.ndarray, Y: np.ndarray, masks: Sequence[np.ndarray]) -> list[np.ndarray]:
    inputs = []
    for number, (weight, bias) in enumerate(layers):
        if number < len(masks):
            rows = (np.maximum(rows, 0, out=rows) if number else rows) * masks[number]
        inputs.append(rows)
        rows = rows @ weight
        rows += bias
    error = np.where(np.isnan(Y), 0, 0.5 + 0.5 * np.tanh(rows / 2) - Y)
    gradients: list[np.ndarray] = []
    for number in reversed(range(len(layers))):
        gradients[:0] = inputs[number].T @ error, error.sum(axis=0)
        if number:
            error = error @ layers[number][0].T
            if number < len(masks):
                error *= masks[number]
                error *= inputs[number] > 0
    return gradients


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
    parameters = [array for layer in layers for array in layer]
    means, squares = [np.zeros_like(p) for p in parameters], [np.zeros_like(p) for p in parameters]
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

    def update(job: tuple[list[list[np.ndarray]], int, float, int]) -> None:
        shards, shard, rate, step = job
        for k, whole in enumerate(parameters):
            part = slice(len(whole) * shard // _SHARDS, len(whole) * (shard + 1) // _SHARDS)
            gradient, mean, square = sum(gradients[k][part] for gradients in shards), means[k][part], squares[k][part]
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            whole[part] *= 1 - rate * _DECAY
            whole[part] -= rate * math.sqrt(1 - 0.99**step) / (1 - 0.9**step) * mean / (np.sqrt(square) + 1e-6)

    batches = spans(len(Y) // _BATCH * _BATCH or len(Y), _BATCH)
    steps = epochs * len(batches)
    for step in range(steps):
        if step % len(batches) == 0:
            order = rng.permutation(len(Y))
        jobs = zip(np.array_split(order[batches[step % len(batches)]], _SHARDS), rng.random(_SHARDS), strict=True)
        shards = list(threaded(shard_gradients, jobs))
        rate = _RATE * min((step + 1) / (0.05 * steps), (steps - step) / (0.95 * steps))
        list(threaded(update, [(shards, shard, rate, step + 1) for shard in range(_SHARDS)]))
        progress(step / steps)
    return layers
