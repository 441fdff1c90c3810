"""A corpus as rows and targets, ready to fit."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from palato import progress, timebase
from palato.corpus import augment
from palato.corpus.loading import Corpus, Recording
from palato.corpus.targets import frame_targets, target_names
from palato.errors import PalatoError
from palato.formats.audio import open_audio
from palato.machine import threaded
from palato.model.hashes import sound_hash
from palato.model.loading import load_model
from palato.model.recipe import Recipe
from palato.training.rows import RowCache, row_type, spooled
from palato.training.starting import with_start
from palato.workers import workers

NO_TARGETS = "no frame has a target: the labels give none, or the recordings are unreadable, silent or outside them"
# Starting processes pays off for more sound than this.
_PROCESS_SECONDS = 120
# Taking one frame in `every` only saves time, so it never thins a small corpus below this.
_FEWEST_THINNED = 5000


@dataclass(frozen=True)
class Examples:
    """`rows` (frames, width), which lie on disk, and each task's `targets` (frames, targets).

    `source` gives each frame's place in `recordings`, `is_copy` marks frames of altered copies, and `sounds` has a
    hash for each recording. `cache` may hold all the rows of each recording, of which `rows` are a sample.
    """

    recordings: Sequence[Recording]
    sounds: np.ndarray
    rows: np.ndarray
    targets: Mapping[str, np.ndarray]
    source: np.ndarray
    is_copy: np.ndarray
    cache: RowCache = field(default_factory=RowCache)

    def frames_of(self, task: str, recordings: np.ndarray) -> np.ndarray:
        """The frames of these recordings that have any target of the task."""
        return np.flatnonzero(np.isin(self.source, recordings) & ~np.isnan(self.targets[task]).all(axis=1))


class _Frames(NamedTuple):
    """The frames that are taken from a recording and its altered copies."""

    sound: int
    rows: list[np.ndarray]
    targets: dict[str, np.ndarray]
    is_copy: np.ndarray


def sound_of(recording: Recording) -> np.ndarray:
    return open_audio(recording.entry.path, recording.channel).samples()


def hear_speech(samples: np.ndarray) -> np.ndarray:
    """Whether `light` hears speech in each 10 ms."""
    return load_model("light").only("speech").log_odds(samples)[:, 0] > 0


def _extract(
    recipe: Recipe, names: Mapping[str, Sequence[str]], share: float, cache: RowCache, recording: Recording
) -> _Frames | PalatoError:
    """A random `share` of the frames that have a target."""
    try:
        original = sound_of(recording)
    except PalatoError as error:
        return error
    identity, step = sound_hash(original), recipe.front_end.step
    rng, boundaries = np.random.default_rng(identity), [phone.start for phone in recording.annotation.phones]
    copies = (copy for _ in range(recipe.copies) for copy in augment.altered(original, boundaries, rng))
    hearing = functools.cache(lambda: hear_speech(original))
    taken, is_copy = [], []
    targets: dict[str, list[np.ndarray]] = {task: [] for task in names}
    for number, copy in enumerate(itertools.chain([augment.Copy(original)], copies)):
        rows = cache.rows(recipe, copy.samples, is_needed_again=number == 0)
        times = copy.original_times(timebase.frame_times(len(rows), step))
        own = {
            task: frame_targets(task, names[task], recording, times, step, recipe.silence, hearing) for task in names
        }
        for task, Y in own.items():
            Y[(times < copy.start) | (times > copy.end)] = 0 if task == "speech" else np.nan
        kept = np.flatnonzero(~np.isnan(np.hstack(list(own.values()))).all(axis=1))[:: recipe.every]
        kept = kept[rng.random(len(kept)) < share]
        taken.append(rows[kept])
        is_copy.append(np.full(len(kept), number > 0))
        for task, Y in own.items():
            targets[task].append(Y[kept])
    return _Frames(identity, taken, {task: np.concatenate(targets[task]) for task in names}, np.concatenate(is_copy))


def _extracted(
    corpus: Corpus, recipe: Recipe, tasks: Sequence[str], cache: RowCache
) -> Iterable[_Frames | PalatoError]:
    seconds = sum(recording.seconds for recording in corpus.recordings)
    available = seconds / recipe.front_end.step
    recipe = replace(recipe, every=max(1, min(recipe.every, int(available // _FEWEST_THINNED))))
    expected = available * (1 + recipe.copies) / recipe.every
    share = recipe.max_frames / expected if recipe.max_frames else 1.0
    names = {task: target_names(task, corpus.recordings) for task in tasks}
    job = functools.partial(_extract, recipe, names, share, cache)
    if recipe.front_end.holds_interpreter and seconds > _PROCESS_SECONDS:
        with workers(processes=True) as pool:
            return pool.ordered(job, corpus.recordings, "Listening")
    return progress.counted(threaded(job, corpus.recordings), len(corpus.recordings), "Listening")


def collect(corpus: Corpus, recipe: Recipe, tasks: Sequence[str], cache: RowCache | None = None) -> Examples:
    """Run the front end once over every recording. One whose sound cannot be read is named and skipped."""
    recipe, cache = with_start(recipe), cache or RowCache()
    recipe.front_end.prepare()
    recordings: list[Recording] = []
    taken: list[_Frames] = []

    def all_rows() -> Iterator[np.ndarray]:
        for recording, frames in zip(corpus.recordings, _extracted(corpus, recipe, tasks, cache), strict=True):
            if isinstance(frames, PalatoError):
                corpus.skip(frames)
            else:
                recordings.append(recording)
                taken.append(frames._replace(rows=[]))
                yield from frames.rows

    rows = spooled(all_rows(), recipe.front_end.width, row_type(recipe))
    if not len(rows):
        raise PalatoError(NO_TARGETS)
    return Examples(
        recordings,
        np.array([frames.sound for frames in taken], np.uint64),
        rows,
        {task: np.concatenate([frames.targets[task] for frames in taken]) for task in tasks},
        np.repeat(np.arange(len(taken)), [len(frames.is_copy) for frames in taken]),
        np.concatenate([frames.is_copy for frames in taken]),
        cache,
    )
