"""What a model heard in each frame, as a score for any sound.

A sound's logit is a sum over its traits, so one that no training language had is scored like any other:

- from the features, log P(speech) plus the log probability of each feature's value in that sound;
- from a phones head, the outputs for the sound's traits.

A *score* is a logit less the frame's best among a pause and the common sounds. It is near 0 where the sound is as
good as any, and lower the less the frame is like it.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from palato.decoding.sounds import ANY_SPEECH, PAUSE, Sound, common_sounds, commonest_phones, stages
from palato.phones.features import feature_values
from palato.phones.traits import BOUNDARY

# Frames are scored this many at a time, so that memory does not grow with the recording.
BLOCK_FRAMES = 2048
# Costs and weights are stated for frames of this many seconds.
COST_STEP = 0.01
# No frame counts for more than this against a sound, so that a click cannot outweigh a word.
WORST_SCORE = -8.0
# The features' errors go together, so their sum overstates what is known.
FEATURE_WEIGHT = 0.5
# Speech counts as this many features. With less, a pause would be a cheap way through speech.
SPEECH_EMPHASIS = 3.0
# Beside a phones head, the features mostly serve to tell a stop's closure from its release.
FEATURE_WEIGHT_BESIDE_TRAITS = 0.15


@dataclass(frozen=True, eq=False)
class Evidence:
    """A model's outputs for consecutive frames, all as log-odds.

    Attributes:
        step: Seconds between frames.
        speech: (frames,), that there is speech.
        feature_names: Any of the articulatory features, in the order of their columns.
        features: (frames, features).
        trait_names: The targets of the model's phones head; none if it has no such head.
        traits: (frames, traits), or None without a phones head.
        spectra: (frames, bands) from a `Spectrograph`. Without them, boundaries are less exact.
        start: The time in the recording, in seconds, at which the first frame begins.
        features_beside_traits: How much the features count if there is a phones head.
    """

    step: float
    speech: np.ndarray
    feature_names: Sequence[str]
    features: np.ndarray
    trait_names: Sequence[str] = ()
    traits: np.ndarray | None = None
    spectra: np.ndarray | None = None
    start: float = 0.0
    features_beside_traits: float = FEATURE_WEIGHT_BESIDE_TRAITS

    def __len__(self) -> int:
        return len(self.speech)

    def time_of(self, frame: float) -> float:
        """The time in the recording at which a frame begins. The frame may be fractional."""
        return round(self.start + frame * self.step, 6)

    def frames_at(self, times: ArrayLike) -> np.ndarray:
        """For each time in the recording, the frame that begins nearest to it: from 0 to the number of frames."""
        return np.clip(np.round((np.asarray(times) - self.start) / self.step), 0, len(self)).astype(np.int64)

    def frames_in(self, start: float, end: float) -> slice:
        """The frames whose centres lie between two times of the recording."""
        first, stop = self.frames_at([start, end]).tolist()
        return slice(first, max(first, stop))

    def frame_counts(self, seconds: ArrayLike) -> np.ndarray:
        """Lengths as whole frames; at least one each."""
        return np.maximum(np.round(np.asarray(seconds) / self.step), 1).astype(np.int64)

    def part(self, frames: slice) -> "Evidence":
        """The evidence of these frames, without a copy. Its times stay those of the whole recording."""
        if frames.indices(len(self)) == (0, len(self), 1):
            return self  # With what it has already worked out.
        return replace(
            self,
            speech=self.speech[frames],
            features=self.features[frames],
            traits=None if self.traits is None else self.traits[frames],
            spectra=None if self.spectra is None else self.spectra[frames],
            start=self.time_of(frames.indices(len(self))[0]),
        )

    def blocks(self) -> Iterator[slice]:
        """All frames, in runs that are short enough to score at once."""
        for first in range(0, len(self), BLOCK_FRAMES):
            yield slice(first, min(first + BLOCK_FRAMES, len(self)))

    def scores(self, sounds: Sequence[Sound]) -> np.ndarray:
        """(frames, sounds): each sound's logit less the frame's best."""
        logits = self._inputs @ np.array([_weights(sound, *self._layout) for sound in sounds]).T
        logits[:, [sound == ANY_SPEECH for sound in sounds]] = self._best_speech[:, None]
        return logits - np.maximum(self._best_speech, self._common_logits[0])[:, None]

    def phone_scores(self, phones: Sequence[str]) -> np.ndarray:
        """(frames, phones): the score of each IPA phone's likeliest part, or of a pause for ""."""
        parts = [[stage.sound for stage in stages(phone)] if phone else [PAUSE] for phone in phones]
        scores = self.scores([sound for sounds in parts for sound in sounds])
        counts = np.array([len(sounds) for sounds in parts])
        firsts = np.cumsum(counts) - counts
        best = scores[:, firsts]
        for part in range(1, counts.max()):
            np.maximum(best, scores[:, firsts + np.minimum(part, counts - 1)], out=best)
        return best

    def log_posteriors(self, phones: Sequence[str]) -> np.ndarray:
        """`phone_scores` as log probabilities among the common sounds. A phone that is not one of them may pass 0."""
        total = np.exp(self._common_logits - self._common_logits.max(axis=0)).sum(axis=0)
        return self.phone_scores(phones) - np.log(total)[:, None]

    @functools.cached_property
    def chance(self) -> np.ndarray:
        """(frames,): the mean score of the world's commonest phones. It is nearer 0 where the model is unsure."""
        return np.clip(self.phone_scores(commonest_phones()), WORST_SCORE, 0).mean(axis=1)

    def best_phone(self, candidates: Sequence[str]) -> str:
        """The candidate that is best heard over all these frames."""
        return candidates[int(self.phone_scores(candidates).sum(axis=0).argmax())]

    def boundaries(self) -> np.ndarray:
        """(frames,): the log-odds that a phone or pause begins with each frame; zeros if the model cannot tell."""
        if self.traits is None or BOUNDARY not in self.trait_names:
            return np.zeros(len(self), np.float32)
        return self.traits[:, list(self.trait_names).index(BOUNDARY)].astype(np.float32)

    @property
    def _layout(self) -> tuple[tuple[str, ...], tuple[str, ...], float]:
        """The features, the traits and the features' weight."""
        weight = self.features_beside_traits if self.trait_names else FEATURE_WEIGHT
        return tuple(self.feature_names), tuple(self.trait_names), weight

    @functools.cached_property
    def _inputs(self) -> np.ndarray:
        """(frames, inputs), which `_weights` turn into logits."""
        odds = np.column_stack([self.speech, self.features]).astype(np.float32)
        log_plus = np.minimum(odds, 0) - np.log1p(np.exp(-np.abs(odds)))
        columns = [log_plus, log_plus - odds]
        if self.traits is not None:
            columns.append(self.traits)
        return np.hstack(columns, dtype=np.float32)

    @functools.cached_property
    def _common_logits(self) -> np.ndarray:
        """(sounds, frames): a pause, then the common sounds."""
        return _common_weights(*self._layout) @ self._inputs.T

    @functools.cached_property
    def _best_speech(self) -> np.ndarray:
        return self._common_logits[1:].max(axis=0)


@functools.lru_cache(maxsize=4096)
def _weights(sound: Sound, features: tuple[str, ...], traits: tuple[str, ...], weight: float) -> np.ndarray:
    """What a sound's logit takes from log P(+) of speech and each feature, from their log P(-), and from each trait."""
    if sound == PAUSE:
        values = [0.0] + [math.nan] * len(features)
    else:
        known = feature_values([sound])
        values = [1.0] + [known.get(name, math.nan) for name in features]
    plus = np.array(values)
    weights = weight * np.r_[SPEECH_EMPHASIS, np.ones(len(features))]
    from_features = np.nan_to_num(np.r_[weights * plus, weights * (1 - plus)])
    return np.r_[from_features, [trait in sound for trait in traits]].astype(np.float32)


@functools.lru_cache(maxsize=16)
def _common_weights(features: tuple[str, ...], traits: tuple[str, ...], weight: float) -> np.ndarray:
    """Rows of `_weights`: a pause's, then one for each common sound that this model can tell from the others."""
    distinct = np.unique([_weights(sound, features, traits, weight) for sound in common_sounds()], axis=0)
    return np.vstack([_weights(PAUSE, features, traits, weight), distinct])
