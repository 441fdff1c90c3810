"""The decoder's result: words and phones in time, and what did not fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from palato.decoding.confidence import confidences
from palato.decoding.evidence import Evidence
from palato.decoding.searching import Step
from palato.pronunciation import Word

# Below this fit, a transcript is taken to belong to another recording.
LEAST_FIT = 0.3


class AlignedPhone(NamedTuple):
    """Times are in seconds. `confidence`, from 0 to 1, is how nearly this phone sounded as good as any other."""

    start: float
    end: float
    label: str
    confidence: float


def aligned_phones(steps: Sequence[Step], evidence: Evidence) -> list[AlignedPhone]:
    """The phones among a path's steps."""
    phones = [(step.start, step.end, step.phone) for step in steps if step.kind == "phone"]
    return [AlignedPhone(*phone, value) for phone, value in zip(phones, confidences(evidence, phones), strict=True)]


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
        fit: From 0 to 1, the mean confidence of the transcript's phones, with 0 for those of unsaid words.
    """

    phones: Sequence[AlignedPhone] = ()
    words: Sequence[AlignedWord] = ()
    unsaid: Sequence[str] = ()
    untranscribed: Sequence[tuple[float, float]] = ()
    fit: float = 0.0

    @classmethod
    def of(
        cls, said: Sequence[AlignedWord], unsaid: Sequence[Word], untranscribed: Sequence[tuple[float, float]]
    ) -> "Alignment":
        """From the words that were found and those that were not."""
        phones = [phone for word in said for phone in word.phones]
        written = len(phones) + sum(len(word.pronunciations[0]) for word in unsaid if word.pronunciations)
        fit = sum(phone.confidence for phone in phones) / written if written else 1.0
        return cls(phones, said, [word.spelling for word in unsaid], untranscribed, fit)

    @property
    def fits(self) -> bool:
        """False if the transcript seems to belong to another recording."""
        return self.fit >= LEAST_FIT
