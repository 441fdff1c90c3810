"""Fitting one head to examples: its mapper and machines, then calibration on recordings that are held out."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from palato import __version__, progress, timebase
from palato.corpus.loading import Recording
from palato.corpus.splits import held_out
from palato.corpus.targets import frame_targets, target_names
from palato.errors import PalatoError
from palato.machine import threaded
from palato.model.familiarity import Familiarity
from palato.model.head import Head
from palato.model.model import Model
from palato.model.recipe import Recipe
from palato.scores import Counts
from palato.svm.fitting import fit
from palato.svm.kernels import Kernel
from palato.svm.machines import Machines
from palato.svm.problem import Problem
from palato.training import own_features
from palato.training.calibration import USUAL_SLOPE, fit_slopes
from palato.training.examples import Examples, hear_speech, sound_of
from palato.training.familiarity import fit_familiarity
from palato.training.mapping import fit_mapper, mapped, sample
from palato.training.rows import RowCache
from palato.training.starting import with_start
from palato.workers import Workers

_CERTAIN = 8.0  # The log-odds of a target that had one class.


def _fit_share(X: np.ndarray, recipe: Recipe, memory_mb: float | None, job: tuple[Kernel, Problem]) -> Machines:
    kernel, problem = job
    with progress.bar("Fitting the machines") as report:
        return fit(kernel, X, problem, memory_mb=memory_mb, max_support=recipe.max_support, progress=report)[0]


def _joined(parts: Sequence[Machines]) -> Machines:
    """Machines on one kernel as one, each shared support vector once."""
    if len(parts) == 1:
        return parts[0]
    vectors, places = np.unique(np.concatenate([part.vectors for part in parts]), axis=0, return_inverse=True)
    places_by_part = np.split(places.ravel(), np.cumsum([len(part.vectors) for part in parts[:-1]]))
    blocks = []
    for part, own in zip(parts, places_by_part, strict=True):
        blocks.append(np.zeros((len(vectors), part.weights.shape[1]), part.weights.dtype))
        np.add.at(blocks[-1], own, part.weights)
    return Machines(parts[0].kernel, vectors, np.hstack(blocks), np.concatenate([part.intercepts for part in parts]))


def fit_rows(
    rows: np.ndarray,
    Y: np.ndarray,
    task: str,
    names: Sequence[str],
    recipe: Recipe,
    *,
    frames: np.ndarray | None = None,
    pool: Workers | None = None,
    memory_mb: float | None = None,
) -> Head:
    """An uncalibrated head on `rows` (frames, width) and their targets `Y` (frames, names), or on these `frames`."""
    frames = np.arange(len(rows)) if frames is None else frames
    if not len(frames):
        raise PalatoError("no frame of the training recordings has a target")
    if strangers := set(recipe.targets) - set(names):
        raise PalatoError(f"the recipe sets C or gamma for {min(strangers)!r}, which is no target of the task {task}")
    recipe, pool, Y = with_start(recipe), pool or Workers(), Y[frames]
    mapper = fit_mapper(rows, frames, Y, recipe)
    X = mapped(mapper, rows, frames)
    problem = Problem.of(Y, 1.0).balanced(recipe.balance).scaled(np.array([[recipe.penalty(name)] for name in names]))
    places_by_kernel: dict[Kernel, list[int]] = {}
    for place, name in enumerate(names):
        places_by_kernel.setdefault(recipe.kernel_for(X.shape[1], name), []).append(place)
    shares = [
        (kernel, share)
        for kernel, places in places_by_kernel.items()
        for share in np.array_split(places, min(pool.count, len(places)))
    ]
    jobs = [(kernel, problem.only(share)) for kernel, share in shares]
    fitted = dict(pool.map(functools.partial(_fit_share, X, recipe, memory_mb), jobs))
    groups = []
    for kernel, places in places_by_kernel.items():
        parts = [fitted[number] for number, (own, _) in enumerate(shares) if own == kernel]
        groups.append((_joined(parts), np.array(places)))
    slopes = np.where(np.isnan(problem.constants()), USUAL_SLOPE, _CERTAIN)
    return Head(task, tuple(names), recipe, mapper, tuple(groups), np.array([slopes, slopes], np.float32))


def fit_frames(
    examples: Examples,
    task: str,
    recipe: Recipe,
    frames: np.ndarray,
    pool: Workers | None = None,
    memory_mb: float | None = None,
) -> Head:
    """An uncalibrated head on these frames of the examples."""
    names, Y = target_names(task, examples.recordings), examples.targets[task]
    return fit_rows(examples.rows, Y, task, names, recipe, frames=frames, pool=pool, memory_mb=memory_mb)


def predict(
    head: Head, recording: Recording, samples: np.ndarray, cache: RowCache | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every frame's time, log-odds and targets: from the rows in a `cache`, or by the path that analysis takes."""
    recipe = head.recipe
    log_odds = head.log_odds(cache.rows(recipe, samples)) if cache else Model((head,)).log_odds(samples)
    times = timebase.frame_times(len(log_odds), recipe.front_end.step)
    Y = frame_targets(
        head.task, head.targets, recording, times, recipe.front_end.step, recipe.silence, lambda: hear_speech(samples)
    )
    return times, log_odds, Y


def fit_head(
    examples: Examples,
    task: str,
    recipe: Recipe,
    *,
    only: Sequence[str] = (),
    pool: Workers | None = None,
    memory_mb: float | None = None,
) -> Head:
    """A calibrated head with its provenance. All the task's targets are learned, and `only` names those to keep."""
    everyone = np.unique(examples.source[examples.frames_of(task, np.arange(len(examples.recordings)))])
    recordings = [examples.recordings[number] for number in everyone]
    conditions = own_features.conditions(recordings) if task == "features" else {}
    is_held, apart = _held_out(recordings, examples.sounds[everyone], task)
    held = [examples.recordings[number] for number in everyone[is_held]]

    def fitted_to(frames: np.ndarray, recipe: Recipe) -> Head:
        head = replace(fit_frames(examples, task, recipe, frames, pool, memory_mb), conditions=conditions)
        return head.only(only) if only else head

    learned = tried = examples.frames_of(task, everyone[~is_held])
    head, scores = fitted_to(learned, recipe), None
    if held:
        tried = examples.frames_of(task, everyone[is_held])
        slopes, scores = _calibration(head, held, examples.cache)
        scores["held_out"] = apart
        # Machines fitted again on everything keep their scale, which the margin sets. A new projection would not.
        if not head.mapper.layers:
            learned = examples.frames_of(task, everyone)
            head = replace(fitted_to(learned, replace(recipe, projection=())), recipe=head.recipe)
        head = replace(head, slopes=np.where(head.slopes == _CERTAIN, head.slopes, slopes))
    provenance = _provenance(recordings, len(learned)) | {"scores": scores}
    if task == "features":
        is_constant = head.slopes[0] == _CERTAIN
        provenance["unlearned"] = list(itertools.compress(head.targets, is_constant))
    return replace(
        head,
        familiarity=None if task == "speech" else _familiarity(head, examples, learned, tried),
        seen=np.unique(examples.sounds),
        provenance=provenance,
    )


def _held_out(recordings: Sequence[Recording], sounds: np.ndarray, task: str) -> tuple[np.ndarray, str]:
    """Nothing is held out if the rest would lack a value of one of the user's features."""
    is_held, apart = held_out(recordings, sounds)
    rest = [recording for recording, is_out in zip(recordings, is_held, strict=True) if not is_out]
    if not rest or (task == "features" and own_features.one_sided(rest)):
        return np.zeros_like(is_held), ""
    return is_held, apart


def _calibration(head: Head, held: Sequence[Recording], cache: RowCache) -> tuple[np.ndarray, dict[str, Any]]:
    """The slopes that suit these recordings, and the head's scores on them."""
    results = threaded(lambda recording: predict(head, recording, sound_of(recording), cache)[1:], held)
    log_odds, Y = map(np.concatenate, zip(*progress.counted(results, len(held), "Calibrating"), strict=True))
    counts = Counts.of(Y, log_odds > 0)
    own = {name: counts.only(head.targets.index(name)).means() for name in head.conditions}
    scores = {"recordings": len(held), **counts.means(), "own_features": own}
    return fit_slopes(log_odds / head.slopes[0], Y), scores


def _familiarity(head: Head, examples: Examples, learned: np.ndarray, tried: np.ndarray) -> Familiarity:
    def unaltered_rows(frames: np.ndarray) -> np.ndarray:
        originals = frames[~examples.is_copy[frames]]
        return head.mapper.scaled(examples.rows[sample(originals if len(originals) else frames)])

    return fit_familiarity(unaltered_rows(learned), unaltered_rows(tried))


def _provenance(recordings: Sequence[Recording], frames: int) -> dict[str, Any]:
    """A description of the data that names no speaker and no file."""

    def stated(*columns: str) -> list[str]:
        cells = {recording.entry.metadata.get(column, "") for recording in recordings for column in columns}
        return sorted(cells - {""})

    return {
        "palato": __version__,
        "recordings": len(recordings),
        "self_aligned": sum(recording.is_self_aligned for recording in recordings),
        "speakers": len({recording.entry.speaker for recording in recordings}),
        "minutes": round(sum(recording.seconds for recording in recordings) / 60, 2),
        "frames": frames,
        "languages": stated("language"),
        "licences": stated("licence", "license"),
    }
