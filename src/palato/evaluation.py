"""Scoring a model on a corpus, or a recipe by cross-validation, beside baselines."""

import functools
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from palato import progress, timebase
from palato.corpus.discovery import PathLike, Reading, as_list, find
from palato.corpus.listing import listed, number_of
from palato.corpus.loading import Corpus, Recording
from palato.corpus.splits import fold_numbers
from palato.corpus.targets import frame_labels, target_names
from palato.errors import PalatoError
from palato.machine import threaded
from palato.model.hashes import sound_hash
from palato.model.head import Head
from palato.model.loading import BUNDLED, ModelSource, load_model
from palato.model.model import Model
from palato.model.recipe import Recipe, is_recipe, load_recipe
from palato.palate.layout import ELECTRODES
from palato.scores import Counts, mean, plain
from palato.tasks import TASKS
from palato.training.aligning import Aligner, aligner_for
from palato.training.examples import NO_TARGETS, collect, sound_of
from palato.training.fitting import fit_frames, predict
from palato.training.opening import open_corpus
from palato.training.own_features import check_learnable
from palato.training.rows import RowCache, row_cache

_SCORED = ("features", "epg", "speech")
_FOLDS = 5
_RESAMPLES = 500
_INTERVAL_PERCENTILES = (2.5, 97.5)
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
        return Counts.total(self.by_label.values())


def _labels(recording: Recording, times: np.ndarray) -> np.ndarray:
    """Each frame's phone or, without phones, its word or the recording's `label` in the metadata."""
    if recording.annotation.phones:
        return np.array([label or "" for label in frame_labels(recording, times)], object)
    words = recording.annotation.words
    at = timebase.interval_at(times, [word.start for word in words], [word.end for word in words])
    return np.array([*(word.label for word in words), recording.entry.metadata.get("label", "")], object)[at]


def tally(head: Head, recordings: Sequence[Recording], corpus: Corpus, cache: RowCache | None = None) -> list[Tally]:
    """The sign of the head's decision on every frame that has a target. Unreadable recordings are named and skipped."""

    def one(recording: Recording) -> Tally | PalatoError | None:
        try:
            samples = sound_of(recording)
        except PalatoError as error:
            return error
        times, log_odds, Y = predict(head, recording, samples, cache)
        is_scored = ~np.isnan(Y).all(axis=1)
        labels, said, Y = _labels(recording, times)[is_scored], log_odds[is_scored] > 0, Y[is_scored]
        by_label = {label: Counts.of(Y[labels == label], said[labels == label]) for label in dict.fromkeys(labels)}
        is_wrong = np.where(said, Y == 0, Y == 1)
        errors = np.bincount(is_wrong.sum(axis=1), minlength=Y.shape[1] + 1)
        return Tally(recording, sound_hash(samples), by_label, errors) if by_label else None

    head.recipe.front_end.prepare()
    results = list(progress.counted(threaded(one, recordings), len(recordings), "Scoring"))
    for result in results:
        if isinstance(result, PalatoError):
            corpus.skip(result)
    return [result for result in results if isinstance(result, Tally)]


def total(tallies: Sequence[Tally]) -> Counts:
    if not tallies:
        raise PalatoError(NO_TARGETS)
    return Counts.total(each.counts for each in tallies)


def _label_baseline(tallies: Sequence[Tally]) -> float | None:
    """The accuracy of giving each frame the commonest palate of its label in the other folds, or other recordings."""
    # By label and fold, the frames without and with contact at each electrode.
    truths: dict[str, dict[int, np.ndarray]] = defaultdict(lambda: defaultdict(lambda: np.zeros((2, len(ELECTRODES)))))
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
    overall = total(tallies)
    scores = overall.scores()
    tables = np.array([each.counts.table for each in tallies], float)
    draws = np.random.default_rng(0).multinomial(len(tallies), np.full(len(tallies), 1 / len(tallies)), _RESAMPLES)
    resampled = Counts(np.tensordot(draws, tables, 1)).scores()

    def interval(values: np.ndarray) -> list[float | None] | None:
        values = values[~np.isnan(values)]
        if len(tallies) < 2 or not len(values):
            return None
        return [plain(end) for end in np.percentile(values, _INTERVAL_PERCENTILES)]

    by_label: dict[str, Counts] = {}
    for each in tallies:
        for label, counts in each.by_label.items():
            by_label[label] = by_label[label] + counts if label in by_label else counts
    by_label.pop("", None)
    return {
        "recordings": len(tallies),
        "self_aligned": sum(each.recording.is_self_aligned for each in tallies),
        "frames": int(sum(each.errors_per_frame.sum() for each in tallies)),
        **overall.means(),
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


def cross_validate(
    corpus: Corpus, task: str, recipe: Recipe, folds: int, group_by: str | None, cache: RowCache
) -> dict[str, Any]:
    if task == "features":
        check_learnable(corpus.recordings)
    examples = collect(corpus, recipe, [task], cache)
    numbers, column = fold_numbers(examples.recordings, examples.sounds, folds, group_by)
    folds, tallies = int(numbers.max()) + 1, []
    for fold in progress.counted(range(folds), folds, "Folds"):
        head = fit_frames(examples, task, recipe, examples.frames_of(task, np.flatnonzero(numbers != fold)))
        held = [examples.recordings[number] for number in np.flatnonzero(numbers == fold).tolist()]
        tallies += [replace(each, fold=fold) for each in tally(head, held, corpus, cache)]
    return {"folds": folds, "group_by": column, **summarise(tallies, head.targets, task)}


def _score(head: Head, tallies: Sequence[Tally], task: str) -> dict[str, Any]:
    """Without the recordings that the head was trained on, unless it was trained on them all."""
    trained_on = set(head.seen.tolist())
    fresh = [each for each in tallies if each.sound not in trained_on]
    if not fresh:
        _log.warning(
            "The model was trained on all these recordings, so its scores flatter it. Cross-validate with --folds."
        )
    elif left_out := [each.recording.entry.path for each in tallies if each.sound in trained_on]:
        count = number_of(len(left_out), "recording")
        _log.warning("Left out %s that the model was trained on: %s", count, listed(left_out))
    seen = {"recordings_seen_in_training": len(tallies) - len(fresh), "scored_on_training_data": not fresh}
    return {**seen, **summarise(fresh or tallies, head.targets, task)}


def _score_heads(heads: Sequence[Head], corpus: Corpus, task: str, cache: RowCache | None) -> dict[str, Any]:
    """Scores by title: the first head's is the task, and a further head's also names its features."""
    scores: dict[str, Any] = {}
    for head in heads:
        if unmapped := [name for name in head.targets if name not in target_names(task, corpus.recordings)]:
            _log.warning("No scores for %s without the --phone-map that it was trained with.", ", ".join(unmapped))
        # A typical palate is scored against measured contact as any other is.
        if tallies := tally(replace(head, task=task), corpus.recordings, corpus, cache):
            title = task if head is heads[0] else f"{task}: {', '.join(head.targets)}"
            scores[title] = _score(head, tallies, task)
        elif scores and not unmapped:
            _log.warning("No scores for %s, as no label has a value for it.", ", ".join(head.targets))
    if not scores:
        raise PalatoError(NO_TARGETS)
    return scores


def evaluate(
    model: ModelSource | Sequence[ModelSource] | Recipe,
    corpora: PathLike | Sequence[PathLike],
    *,
    task: str | None = None,
    folds: int | None = None,
    group_by: str | None = None,
    language: str | None = None,
    dictionary: PathLike | None = None,
    cache: PathLike | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Score a model on a corpus, or a recipe by cross-validation.

    Args:
        model: As for `load_model`; or a recipe, as for `train`. "default" and "light" name recipes if `folds` or
            `group_by` is given.
        corpora: Folders of recordings with phone labels, transcripts or measured EPG.
        task: "features", "epg" or "speech"; by default each of the first two that the corpora have targets for.
        folds: The number of folds; 5 by default.
        group_by: What keeps folds apart: "speaker", "file" or a column of `metadata.csv`.
        language, dictionary, cache, **reading: As for `train`.

    Returns:
        What `--json` writes. `result["tasks"][task]` has `accuracy`, `f1_plus`, `f1_minus` and `chance` as shares from
        0 to 1, their 95% `intervals`, the same for each of the `targets` and `phones`, and in `self_aligned` the number
        of recordings whose labels palato placed itself. `result["skipped"]` names the files that could not be used.

    Raises:
        PalatoError: The model or the corpus cannot be used.

    Example:
        >>> import palato
        >>> scores = palato.evaluate("light", palato.SAMPLE, language="en")["tasks"]["features"]
        >>> scores["self_aligned"], scores["accuracy"] > scores["chance"]
        (1, True)
    """
    options = Reading(**reading)
    entries = find(as_list(corpora), options).entries
    has_epg = any(entry.epg for entry in entries)
    if folds is not None or group_by or (is_recipe(model) and model not in BUNDLED):
        if not is_recipe(model):
            raise PalatoError(f"{model}: cross-validation trains its own models, so it needs a recipe, not a model")
        task = task or ("epg" if has_epg else "features")
        recipe = load_recipe(model, task)  # type: ignore[arg-type]
        corpus = open_corpus(corpora, task, options, Aligner(aligner_for([recipe.front_end]), language, dictionary))
        with row_cache(cache) as rows:
            scores = cross_validate(corpus, task, recipe, _FOLDS if folds is None else folds, group_by, rows)
        return {"recipe": recipe.name, "tasks": {task: scores}, "skipped": corpus.skipped}
    fitted = load_model(model)  # type: ignore[arg-type]
    aligner = Aligner(aligner_for(fitted.front_ends), language, dictionary)
    has_labels = any(entry.label_files for entry in entries)
    tasks = [task] if task else _possible_tasks(fitted, has_epg=has_epg, has_labels=has_labels)
    corpus_for = functools.partial(open_corpus, corpora, reading=options, aligner=aligner)
    with row_cache(cache) as rows:
        # Each recording is heard once, so rows are worth keeping only for a later run.
        return _score_model(fitted, tasks, corpus_for, rows if cache else None)


def _score_model(
    model: Model, tasks: Sequence[str], corpus_for: Callable[[str], Corpus], cache: RowCache | None
) -> dict[str, Any]:
    """A task that the corpus cannot serve is named and passed over, unless it is the last."""
    scores: dict[str, Any] = {}
    skipped: list[str] = []
    for task in tasks:
        heads = _heads_for(model, task)
        try:
            corpus = corpus_for(task)
        except PalatoError as error:
            if task == tasks[-1]:
                raise
            _log.warning("No scores for %s: %s", task, error)
            continue
        scores |= _score_heads(heads, corpus, task, cache)
        skipped += corpus.skipped
    return {"model": model.name, "palate": model.palate, "tasks": scores, "skipped": skipped}


def _heads_for(model: Model, task: str) -> Sequence[Head]:
    if task in _SCORED and (heads := model.only(TASKS[task].role).heads):
        return heads
    raise PalatoError(f"the model {model.name} has nothing to score for the task {task!r}")


def _possible_tasks(model: Model, *, has_epg: bool, has_labels: bool) -> list[str]:
    """Those that the corpus may have targets for or, with none, the one whose lack the user should be told of."""
    own = [task for task in _SCORED if model.head(TASKS[task].role)]
    may_have = {"features": has_labels or not has_epg, "epg": has_epg, "speech": False}
    return [task for task in own if may_have[task]] or own[:1] or ["features"]
