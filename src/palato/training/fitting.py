"""Fitting one head to examples: scaling, projection, machines, and calibration on recordings that are held out."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from palato import __version__, progress, timebase
from palato.corpus.loading import Recording
from palato.corpus.splits import held_out
from palato.corpus.targets import frame_targets, target_names
from palato.errors import PalatoError
from palato.machine import spans, threaded
from palato.model.familiarity import Familiarity
from palato.model.head import Head, Mapper
from palato.model.model import Model
from palato.model.recipe import Recipe
from palato.scores import Counts
from palato.svm.fitting import fit
from palato.svm.kernels import Kernel
from palato.svm.machines import Machines
from palato.svm.problem import Problem
from palato.training.calibration import USUAL_SLOPE, fit_slopes
from palato.training.examples import Examples, hear_speech, sound_of
from palato.training.projection import learn_projection
from palato.workers import Workers

_SAMPLE = 20_000
_CERTAIN = 8.0  # The log-odds of a target that had one class.


def _sample(frames: np.ndarray, count: int = _SAMPLE) -> np.ndarray:
    return frames[:: len(frames) // count + 1]


def _halved(values: np.ndarray) -> np.ndarray:
    """Rounded so that the model file holds them in 16 bits without loss."""
    return values.astype(np.float16).astype(np.float32)


def fit_mapper(rows: np.ndarray, frames: np.ndarray, Y: np.ndarray, recipe: Recipe) -> Mapper:
    """Scaling from these frames and, if they are enough to learn it from, the recipe's projection."""
    offset, spread = np.zeros(rows.shape[1], np.float32), np.ones(rows.shape[1], np.float32)
    if recipe.scaling == "range":
        offset, spread = rows[frames].min(axis=0), np.ptp(rows[frames].astype(np.float32), axis=0)
    elif recipe.scaling == "standard":
        sample = rows[_sample(frames, 100_000)].astype(np.float32)
        offset, spread = sample.mean(axis=0, dtype=np.float64), sample.std(axis=0, dtype=np.float64)
    mapper = Mapper(offset.astype(np.float32), (1 / np.where(spread > 1e-6, spread, 1)).astype(np.float32))
    if not recipe.projection or len(frames) < recipe.projection_frames * (1 + recipe.copies):
        parts = np.array(recipe.front_end.parts)
        return replace(mapper, scale=mapper.scale * np.repeat(np.sqrt(parts.mean() / parts), parts).astype(np.float32))
    # A small corpus needs more passes to make as many steps as learning takes.
    epochs = max(recipe.epochs, min(4 * recipe.epochs, 100_000 * recipe.epochs // len(frames)))
    with progress.bar("Learning the projection") as report:
        *layers, (weight, bias), _ = learn_projection(
            lambda at: mapper.scaled(rows[frames[at]]), Y, recipe.projection, epochs, recipe.dropout, report
        )
    outputs = replace(mapper, layers=[*layers, (weight, bias)])(rows[_sample(frames)])
    size = np.sqrt(outputs.var(axis=0).mean())
    layers.append((weight / size, (bias - outputs.mean(axis=0)) / size))
    return replace(mapper, layers=[(_halved(weight), _halved(bias)) for weight, bias in layers])


def mapped(mapper: Mapper, rows: np.ndarray, frames: np.ndarray) -> np.ndarray:
    inputs = np.concatenate(list(threaded(lambda part: mapper(rows[frames[part]]), spans(len(frames), 4096))))
    return _halved(inputs) if mapper.layers else inputs


def _fit_group(X: np.ndarray, recipe: Recipe, memory_mb: float | None, job: tuple[Kernel, Problem]) -> Machines:
    with progress.bar("Fitting the machines") as report:
        return fit(job[0], X, job[1], memory_mb=memory_mb, max_support=recipe.max_support, progress=report)[0]


def _joined(parts: Sequence[Machines]) -> Machines:
    """Machines on one kernel as one, each shared support vector once."""
    if len(parts) == 1:
        return parts[0]
    vectors, places = np.unique(np.concatenate([part.vectors for part in parts]), axis=0, return_inverse=True)
    blocks = []
    for part, own in zip(
        parts, np.split(places.ravel(), np.cumsum([len(part.vectors) for part in parts])), strict=False
    ):
        blocks.append(np.zeros((len(vectors), part.weights.shape[1]), part.weights.dtype))
        np.add.at(blocks[-1], own, part.weights)
    return Machines(parts[0].kernel, vectors, np.hstack(blocks), np.concatenate([part.intercepts for part in parts]))


def fit_frames(
    examples: Examples,
    task: str,
    recipe: Recipe,
    frames: np.ndarray,
    pool: Workers | None = None,
    memory_mb: float | None = None,
) -> Head:
    """An uncalibrated head on these frames."""
    if not len(frames):
        raise PalatoError("no frame of the training recordings has a target")
    pool, names, Y = pool or Workers(), target_names(task, examples.recordings), examples.targets[task][frames]
    if strangers := set(recipe.targets) - set(names):
        raise PalatoError(f"the recipe sets C or gamma for {min(strangers)!r}, which is no target of the task {task}")
    mapper = fit_mapper(examples.rows, frames, Y, recipe)
    X = mapped(mapper, examples.rows, frames)
    problem = Problem.of(Y, 1.0).balanced(recipe.balance).scaled(np.array([[recipe.penalty(name)] for name in names]))
    kernels = [recipe.kernel_for(X.shape[1], name) for name in names]
    jobs = [
        (kernel, share)
        for kernel in dict.fromkeys(kernels)
        for share in np.array_split(np.flatnonzero([own == kernel for own in kernels]), pool.count)
        if len(share)
    ]
    job = functools.partial(_fit_group, X, recipe, memory_mb)
    fitted = dict(pool.map(job, [(kernel, problem.only(share)) for kernel, share in jobs]))
    groups = []
    for kernel in dict.fromkeys(kernels):
        own = [number for number, (other, _) in enumerate(jobs) if other == kernel]
        groups.append(
            (_joined([fitted[number] for number in own]), np.concatenate([jobs[number][1] for number in own]))
        )
    slopes = np.tile(np.where(np.isnan(problem.constants()), USUAL_SLOPE, _CERTAIN), (2, 1)).astype(np.float32)
    return Head(task, names, recipe, mapper, tuple(groups), slopes)


def predict(head: Head, recording: Recording, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every frame's time, log-odds and targets, by the path that analysis takes."""
    log_odds = Model((head,)).log_odds(samples)
    times = timebase.frame_times(len(log_odds), step := head.recipe.front_end.step)
    Y = frame_targets(
        head.task, head.targets, recording, times, step, head.recipe.silence, lambda: hear_speech(samples)
    )
    return times, log_odds, Y


def fit_head(
    examples: Examples, task: str, recipe: Recipe, *, pool: Workers | None = None, memory_mb: float | None = None
) -> Head:
    """A calibrated head with its provenance."""
    everyone = np.unique(examples.source[examples.frames_of(task, np.arange(len(examples.recordings)))])
    recordings = [examples.recordings[number] for number in everyone]
    is_held, apart = held_out(recordings, examples.sounds[everyone])
    frames, tried = examples.frames_of(task, everyone), examples.frames_of(task, everyone[is_held])
    if not 0 < len(tried) < len(frames):
        is_held[:], tried = False, frames
    head = fit_frames(examples, task, recipe, learned := examples.frames_of(task, everyone[~is_held]), pool, memory_mb)
    scores = None
    if is_held.any():
        held = [examples.recordings[number] for number in everyone[is_held]]
        results = threaded(lambda recording: predict(head, recording, sound_of(recording))[1:], held)
        log_odds, Y = map(np.concatenate, zip(*progress.counted(results, len(held), "Calibrating"), strict=True))
        slopes = fit_slopes(log_odds / head.slopes[0], Y)
        scores = {"held_out": apart, "recordings": len(held), **Counts.of(Y, log_odds > 0).means()}
        # Machines fitted again on everything keep their scale, which the margin sets. A new projection would not.
        if not head.mapper.layers:
            head = fit_frames(examples, task, replace(recipe, projection=()), learned := frames, pool, memory_mb)
        head = replace(head, recipe=recipe, slopes=np.where(head.slopes == _CERTAIN, head.slopes, slopes))
    familiarity = None
    if task != "speech":
        usual = [
            examples.rows[_sample(part[~examples.is_copy[part]] if (~examples.is_copy[part]).any() else part)]
            for part in (learned, tried)
        ]
        familiarity = Familiarity.of(*map(head.mapper.scaled, usual))
    provenance = _provenance(recordings, len(learned)) | {"scores": scores}
    return replace(head, familiarity=familiarity, seen=np.unique(examples.sounds), provenance=provenance)


def _provenance(recordings: Sequence[Recording], frames: int) -> dict[str, Any]:
    """A description of the data that names no speaker and no file."""

    def stated(*columns: str) -> list[str]:
        return sorted(
            {r.entry.metadata[column] for r in recordings for column in columns if r.entry.metadata.get(column)}
        )

    return {
        "palato": __version__,
        "recordings": len(recordings),
        "speakers": len({recording.entry.speaker for recording in recordings}),
        "minutes": round(sum(recording.seconds for recording in recordings) / 60, 2),
        "frames": frames,
        "languages": stated("language"),
        "licences": stated("licence", "license"),
    }
