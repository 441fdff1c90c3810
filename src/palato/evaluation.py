"""Scoring a model on a corpus, or a recipe by cross-validation, beside baselines."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from palato import progress, timebase
from palato.corpus.discovery import PathLike, Reading, find
from palato.corpus.loading import Corpus, Recording, as_list
from palato.corpus.splits import fold_numbers
from palato.corpus.targets import frame_labels
from palato.errors import PalatoError
from palato.machine import threaded
from palato.model.head import Head
from palato.model.loading import ModelSource, load_model
from palato.model.recipe import Recipe, is_recipe, load_recipe
from palato.scores import Counts, mean, plain
from palato.training.examples import collect, open_corpus, sound_hash, sound_of
from palato.training.fitting import fit_frames, predict

_RESAMPLES = 500
_HEADLINE = ("accuracy", "f1_plus", "f1_minus")
_log = logging.getLogger("palato")


@dataclass
class Tally:
    """One head's decisions on one recording: counts for each label, and the frames by their number of errors."""

    recording: Recording
    sound: int
    by_label: dict[str, Counts]
    errors_per_frame: np.ndarray
    fold: int = -1

    @property
    def counts(self) -> Counts:
        return Counts(sum(counts.table for counts in self.by_label.values()))  # type: ignore[arg-type]


def _labels(recording: Recording, times: np.ndarray) -> np.ndarray:
    """Each frame's phone or, without phones, its word or the recording's `label` in the metadata."""
    if recording.annotation.phones:
        return np.array([label or "" for label in frame_labels(recording, times)], object)
    words = recording.annotation.words
    at = timebase.interval_at(times, [word.start for word in words], [word.end for word in words])
    return np.array([*(word.label for word in words), recording.entry.metadata.get("label", "")], object)[at]


def tally(head: Head, recordings: Sequence[Recording], corpus: Corpus) -> list[Tally]:
    """The sign of the head's decision on every frame that has a target. Unreadable recordings are named and skipped."""

    def one(recording: Recording) -> Tally | PalatoError | None:
        try:
            samples = sound_of(recording)
        except PalatoError as error:
            return error
        times, log_odds, Y = predict(head, recording, samples)
        is_scored = ~np.isnan(Y).all(axis=1)
        labels, said, Y = _labels(recording, times)[is_scored], log_odds[is_scored] > 0, Y[is_scored]
        by_label = {label: Counts.of(Y[labels == label], said[labels == label]) for label in dict.fromkeys(labels)}
        errors = np.bincount((Y == ~said).sum(axis=1), minlength=Y.shape[1] + 1)  # noqa: SIM300
        return Tally(recording, sound_hash(samples), by_label, errors) if by_label else None

    head.recipe.front_end.prepare()
    results = list(progress.counted(threaded(one, recordings), len(recordings), "Scoring"))
    for result in results:
        if isinstance(result, PalatoError):
            corpus.skip(result)
    return [result for result in results if isinstance(result, Tally)]


def total(tallies: Sequence[Tally]) -> Counts:
    if not tallies:
        raise PalatoError("no frame has a target: the recordings are unreadable, silent or outside their labels")
    return Counts(sum(each.counts.table for each in tallies))  # type: ignore[arg-type]


def _label_baseline(tallies: Sequence[Tally]) -> float | None:
    """The accuracy of giving each frame the commonest palate of its label in the other folds, or other recordings."""
    truths: dict[str, dict[int, np.ndarray]] = defaultdict(lambda: defaultdict(lambda: np.zeros((2, 62))))
    for number, each in enumerate(tallies):
        for label, counts in each.by_label.items():
            truths[label][number if each.fold < 0 else each.fold] += counts.table.reshape(2, 2, -1).sum(axis=1)
    if not any(truths) or len(tallies) < 2:
        return None
    everything = sum(table for folds in truths.values() for table in folds.values())
    right = 0.0
    for folds in truths.values():
        whole = sum(folds.values())
        for table in folds.values():
            others = whole - table if len(folds) > 1 else everything - table
            right += np.where(others[1] > others[0], table[1], table[0]).sum()
    return plain(right / np.sum(everything))


def summarise(tallies: Sequence[Tally], targets: Sequence[str], task: str) -> dict[str, Any]:
    """Scores as shares from 0 to 1, with 95% intervals from resampling the recordings."""
    scores = total(tallies).scores()
    tables = np.array([each.counts.table for each in tallies], float)
    draws = np.random.default_rng(0).multinomial(len(tallies), np.full(len(tallies), 1 / len(tallies)), _RESAMPLES)
    resampled = Counts(np.tensordot(draws, tables, 1)).scores()

    def interval(values: np.ndarray) -> list[float | None] | None:
        values = values[~np.isnan(values)]
        return [plain(end) for end in np.percentile(values, [2.5, 97.5])] if len(tallies) > 1 and len(values) else None

    by_label: dict[str, Counts] = {}
    for label, counts in (pair for each in tallies for pair in each.by_label.items() if pair[0]):
        by_label[label] = by_label[label] + counts if label in by_label else counts
    return {
        "recordings": len(tallies),
        "frames": int(sum(each.errors_per_frame.sum() for each in tallies)),
        **total(tallies).means(),
        "intervals": {name: interval(mean(resampled[name])) for name in _HEADLINE},
        "mean_palate_per_label": _label_baseline(tallies) if task == "epg" else None,
        "targets": {
            target: {
                **{name: plain(scores[name][k]) for name in (*_HEADLINE, "chance")},
                "frames": int(scores["frames"][k]),
                "intervals": {name: interval(resampled[name][:, k]) for name in _HEADLINE},
            }
            for k, target in enumerate(targets)
        },
        "phones": {
            # One phone has one class of most targets, so its F1 pools the targets.
            label: {
                **Counts(counts.table.sum(axis=1, keepdims=True)).means(),
                "frames": int(counts.table.sum(axis=0).max()),
            }
            for label, counts in sorted(by_label.items())
        },
    }


def cross_validate(corpus: Corpus, task: str, recipe: Recipe, folds: int, group_by: str | None) -> dict[str, Any]:
    examples = collect(corpus, recipe, [task])
    numbers, column = fold_numbers(examples.recordings, examples.sounds, folds, group_by)
    tallies = []
    for fold in progress.counted(range(numbers.max() + 1), numbers.max() + 1, "Folds"):
        head = fit_frames(examples, task, recipe, examples.frames_of(task, np.flatnonzero(numbers != fold)))
        for each in tally(head, [examples.recordings[k] for k in np.flatnonzero(numbers == fold).tolist()], corpus):
            each.fold = fold
            tallies.append(each)
    return {"folds": int(numbers.max() + 1), "group_by": column, **summarise(tallies, head.targets, task)}


def _score(head: Head, corpus: Corpus, task: str) -> dict[str, Any]:
    """Without the recordings that the head was trained on, unless it was trained on them all."""
    # A typical palate is scored against measured contact as any other is.
    tallies = tally(replace(head, task=task), corpus.recordings, corpus)
    trained_on = set(head.seen.tolist())
    fresh = [each for each in tallies if each.sound not in trained_on]
    if tallies and not fresh:
        _log.warning(
            "The model was trained on all these recordings, so its scores flatter it. Cross-validate with --folds."
        )
    elif len(fresh) < len(tallies):
        _log.warning("Left out %d recordings that the model was trained on.", len(tallies) - len(fresh))
    seen = {"recordings_seen_in_training": len(tallies) - len(fresh), "scored_on_training_data": not fresh}
    return {**seen, **summarise(fresh or tallies, head.targets, task)}


def evaluate(
    model: ModelSource | Sequence[ModelSource] | Recipe,
    corpora: PathLike | Sequence[PathLike],
    *,
    task: str | None = None,
    folds: int | None = None,
    group_by: str | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Scores of a model for each task that the corpora have targets for, under `result["tasks"][task]`.

    With a recipe in place of the model, or with `folds` or `group_by`, it cross-validates: by speaker, "file" or any
    column of the metadata. Further keywords say how to read the corpus, as in `train`.
    """
    options = Reading(**reading)
    entries = find(as_list(corpora), options).entries
    has_epg, has_labels = any(e.epg for e in entries), any(e.label_files for e in entries)
    if folds is not None or group_by or (is_recipe(model) and model not in ("default", "light")):
        if not is_recipe(model):
            raise PalatoError(f"{model}: cross-validation trains its own models, so it needs a recipe, not a model")
        recipe = load_recipe(model)  # type: ignore[arg-type]
        task = task or ("epg" if has_epg else "features")
        corpus = open_corpus(corpora, task, options)
        scores = cross_validate(corpus, task, recipe, 5 if folds is None else folds, group_by)
        return {"recipe": recipe.name, "tasks": {task: scores}, "skipped": corpus.skipped}
    fitted = load_model(model)  # type: ignore[arg-type]
    heads = {"epg" if head.role == "palate" else head.role: head for head in fitted.heads}
    if task and task not in heads:
        raise PalatoError(f"the model {fitted.name} has nothing to score for the task {task!r}")
    possible = [name for name in heads if name != "speech" and (has_epg if name == "epg" else has_labels)]
    result: dict[str, Any] = {"model": fitted.name, "palate": fitted.palate, "tasks": {}, "skipped": []}
    for name in (tasks := [task] if task else possible or list(heads)[-1:]):
        try:
            corpus = open_corpus(corpora, name, options)
        except PalatoError as error:
            if name == tasks[-1]:
                raise
            _log.warning("No scores for %s: %s", name, error)
            continue
        result["tasks"][name] = _score(heads[name], corpus, name)
        result["skipped"] += corpus.skipped
    return result
