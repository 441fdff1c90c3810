"""A corpus as rows and targets, ready to fit."""

import functools
import hashlib
import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from palato import progress, timebase
from palato.corpus import augment
from palato.corpus.discovery import PathLike, Reading
from palato.corpus.loading import Corpus, Recording, load_corpus
from palato.corpus.targets import frame_targets, target_names
from palato.errors import PalatoError
from palato.formats.audio import open_audio
from palato.frontends.blocks import all_rows
from palato.machine import threaded
from palato.model.loading import light_hearing, with_speech
from palato.model.model import Model
from palato.model.recipe import Recipe
from palato.palate.checks import EpgChecks, report_by_speaker
from palato.workers import workers

_PROCESS_SECONDS = 120
# Taking one frame in `every` only saves time, so it never thins a small corpus below this.
_FEWEST_THINNED = 5000


@dataclass(frozen=True)
class Examples:
    """`rows` (frames, width) and each task's `targets` (frames, targets).

    `source` gives each frame's place in `recordings`, `is_copy` marks frames of altered copies, and `sounds` has a
    hash for each recording.
    """

    recordings: Sequence[Recording]
    sounds: np.ndarray
    rows: np.ndarray
    targets: Mapping[str, np.ndarray]
    source: np.ndarray
    is_copy: np.ndarray

    def frames_of(self, task: str, recordings: np.ndarray) -> np.ndarray:
        """The frames of these recordings that have any target of the task."""
        return np.flatnonzero(np.isin(self.source, recordings) & ~np.isnan(self.targets[task]).all(axis=1))


def sound_of(recording: Recording) -> np.ndarray:
    return open_audio(recording.entry.path, recording.channel).samples()


def sound_hash(samples: np.ndarray) -> int:
    """The same for a recording under any name and in any lossless format."""
    return int.from_bytes(hashlib.blake2b(samples.data, digest_size=8).digest())


def open_corpus(folders: PathLike | Sequence[PathLike], task: str, reading: Reading) -> Corpus:
    """`load_corpus`, with a report on dead electrodes and any lag where the task is EPG."""

    def check(recording: Recording) -> tuple[str, EpgChecks]:
        assert recording.epg is not None
        heard = None
        with suppress(PalatoError):  # A damaged sound is named where its frames are needed.
            heard = light_hearing().log_odds(sound_of(recording))
        return recording.entry.speaker, EpgChecks.of(recording.epg.times, recording.epg.contacts, heard)

    corpus = load_corpus(folders, task, reading)
    report_by_speaker(threaded(check, corpus.recordings if task == "epg" else []))
    return corpus


def hear_speech(samples: np.ndarray) -> np.ndarray:
    """Whether `light` hears speech in each 10 ms."""
    return with_speech(Model(())).log_odds(samples)[:, 0] > 0


def _extract(
    recipe: Recipe, names: Mapping[str, Sequence[str]], share: float, recording: Recording
) -> tuple[int, list[tuple[np.ndarray, list[np.ndarray]]]] | PalatoError:
    """The sound's hash, and rows and targets for the recording and then each altered copy."""
    try:
        original = sound_of(recording)
    except PalatoError as error:
        return error
    identity, parts = sound_hash(original), []
    rng, boundaries = np.random.default_rng(identity), [phone.start for phone in recording.annotation.phones]
    copies = (copy for _ in range(recipe.copies) for copy in augment.altered(original, boundaries, rng))
    hearing = functools.cache(lambda: hear_speech(original))
    for copy in itertools.chain([augment.Copy(original)], copies):
        rows = all_rows(recipe.front_end, copy.samples)
        times = copy.original_times(timebase.frame_times(len(rows), recipe.front_end.step))
        targets = [
            frame_targets(task, names[task], recording, times, recipe.front_end.step, recipe.silence, hearing)
            for task in names
        ]
        for task, Y in zip(names, targets, strict=True):
            Y[(times < copy.start) | (times > copy.end)] = 0 if task == "speech" else np.nan
        kept = np.flatnonzero(~np.isnan(np.hstack(targets)).all(axis=1))[:: recipe.every]
        kept = kept[rng.random(len(kept)) < share]
        # Rows that feed a projection lose nothing in half precision, and there are many of them.
        parts.append((rows[kept].astype(np.float16 if recipe.projection else np.float32), [Y[kept] for Y in targets]))
    return identity, parts


def collect(corpus: Corpus, recipe: Recipe, tasks: Sequence[str]) -> Examples:
    """Run the front end once over every recording. One whose sound cannot be read is named and skipped."""
    recipe.front_end.prepare()
    seconds = sum(recording.seconds for recording in corpus.recordings)
    available = seconds / recipe.front_end.step
    recipe = replace(recipe, every=max(1, min(recipe.every, int(available // _FEWEST_THINNED))))
    expected = available * (1 + recipe.copies) / recipe.every
    names = {task: target_names(task, corpus.recordings) for task in tasks}
    job = functools.partial(_extract, recipe, names, (recipe.max_frames or expected) / expected)
    if recipe.front_end.holds_interpreter and seconds > _PROCESS_SECONDS:
        with workers(processes=True) as pool:
            results = pool.ordered(job, corpus.recordings, "Listening")
    else:
        results = list(progress.counted(threaded(job, corpus.recordings), len(corpus.recordings), "Listening"))
    recordings: list[Recording] = []
    sounds, parts = [], []
    for recording, result in zip(corpus.recordings, results, strict=True):
        if isinstance(result, PalatoError):
            corpus.skip(result)
            continue
        parts += [(len(recordings), copy > 0, *part) for copy, part in enumerate(result[1])]
        recordings.append(recording)
        sounds.append(result[0])
    counts = [len(rows) for _, _, rows, _ in parts]
    if not sum(counts):
        raise PalatoError("no frame has a target: the recordings are unreadable, silent or outside their labels")
    source, is_copy, rows, targets = zip(*parts, strict=True)
    by_task = {task: np.concatenate([each[k] for each in targets]) for k, task in enumerate(tasks)}
    return Examples(
        recordings,
        np.array(sounds, np.uint64),
        np.concatenate(rows),
        by_task,
        np.repeat(source, counts),
        np.repeat(is_copy, counts),
    )
