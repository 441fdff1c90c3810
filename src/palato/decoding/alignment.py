"""The decoder's result: words and phones in time, and what did not fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from palato.decoding.confidence import mean_scores
from palato.decoding.evidence import Evidence
from palato.decoding.searching import Step
from palato.pronunciation import Word

# Below the least fit, a transcript is taken to belong to another recording. Right ones fit less well where the model
# is unsure, which shows in what a phone by chance scores; the least fit slides between these two cases.
SURE_CHANCE, LEAST_FIT_IF_SURE = -6.5, 0.56
UNSURE_CHANCE, LEAST_FIT_IF_UNSURE = -5.5, 0.5
# A few phones can fit badly by chance, or be ones that the model has not learned. So a transcript that falls short by
# less than this over their number is only doubted.
BENEFIT_OF_DOUBT = 1.2
_FEWEST_PHONES = 3
# With a choice of words to leave out, even a wrong transcript fits the sound better by about this much.
CHOICE_GAIN = 0.15
# Where even a phone by chance scores above this, the model hears too little to tell a fit.
_FAINTEST_CHANCE = -0.1


class AlignedPhone(NamedTuple):
    """Times are in seconds. `score` is the phone's mean over its frames, and `chance` that of a phone by chance."""

    start: float
    end: float
    label: str
    score: float
    chance: float

    @property
    def confidence(self) -> float:
        """From 0 to 1, how nearly this phone sounded as good as any other."""
        return math.exp(self.score)

    @property
    def fit(self) -> float:
        """The same on a scale that depends less on the model and the noise: 1 at best, 0 by chance, at least -1."""
        return max(1 - self.score / min(self.chance, _FAINTEST_CHANCE), -1)


def aligned_phones(steps: Sequence[Step], evidence: Evidence) -> list[AlignedPhone]:
    """The phones among a path's steps."""
    phones = [(step.start, step.end, step.phone) for step in steps if step.kind == "phone"]
    own, by_chance = mean_scores(evidence, phones)
    return [
        AlignedPhone(*phone, *scores) for phone, *scores in zip(phones, own.tolist(), by_chance.tolist(), strict=True)
    ]


class AlignedWord(NamedTuple):
    """`number` counts the transcript's words from 0. A mark such as [laughs] has no phones."""

    start: float
    end: float
    label: str
    number: int
    phones: tuple[AlignedPhone, ...]


@dataclass(frozen=True)
class Alignment:
    """Words and phones in order of time. Pauses are the gaps between them.

    Attributes:
        phones: Every phone, with its confidence.
        words: The transcript's words that were found; none without a transcript.
        unsaid: The spellings of those that were not found.
        untranscribed: The start and end, in seconds, of each stretch of speech that the transcript lacks.
        fit: From 0 to 1, the mean fit of the phones. Unsaid words count as 0, or else untranscribed speech does.
        fits: False if the transcript seems to belong to another recording.
        is_doubtful: Whether it fits as poorly as such a one, but is too short to tell.
    """

    phones: Sequence[AlignedPhone] = ()
    words: Sequence[AlignedWord] = ()
    unsaid: Sequence[str] = ()
    untranscribed: Sequence[tuple[float, float]] = ()
    fit: float = 1.0
    fits: bool = True
    is_doubtful: bool = False

    @classmethod
    def of(
        cls, said: Sequence[AlignedWord], unsaid: Sequence[Word], untranscribed: Sequence[tuple[float, float]]
    ) -> "Alignment":
        """From the words that were found and those that were not.

        A transcript fits if it is found in the sound, or the sound in it: either may have more than the other.
        """
        phones = [phone for word in said for phone in word.phones]
        spellings = [word.spelling for word in unsaid]
        written = len(phones) + sum(len(word.pronunciations[0]) for word in unsaid if word.pronunciations)
        if not written:
            return cls(phones, said, spellings, untranscribed)
        if not phones:
            return cls(phones, said, spellings, untranscribed, 0.0, fits=False)
        lengths, values = np.array([(phone.end - phone.start, phone.fit) for phone in phones]).T
        speech_seconds = lengths.sum() + sum(end - start for start, end in untranscribed)
        fit = float(max(values.sum() / written, values @ lengths / speech_seconds - CHOICE_GAIN, 0))
        least = _least_fit(phones)
        fits = fit >= least - BENEFIT_OF_DOUBT / max(written, _FEWEST_PHONES)
        return cls(phones, said, spellings, untranscribed, fit, fits, is_doubtful=fits and fit < least)


def _least_fit(phones: Sequence[AlignedPhone]) -> float:
    chance = sum(phone.chance for phone in phones) / len(phones)
    return float(np.interp(chance, [SURE_CHANCE, UNSURE_CHANCE], [LEAST_FIT_IF_SURE, LEAST_FIT_IF_UNSURE]))
