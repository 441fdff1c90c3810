"""The stretches of speech that a comparison is made of: one for each phone, or one for a whole recording."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from palato import acoustics
from palato.analysis.result import Analysis
from palato.analysis.stops import part_of
from palato.analysis.summary import mean_of_defined, measures_of, summarise
from palato.formats.labels import Interval
from palato.phones.alphabets import Phone

DURATION = "duration"
# The spectral moments are those of the middle half, as the other measures are.
ACOUSTIC_MEASURES = tuple(name for name in acoustics.MEASURES if not name.endswith("_mean"))
NO_SPEECH, PAST_THE_END = "heard as non-speech", "outside the recording"


@dataclass(frozen=True)
class Origin:
    """What all tokens of a recording share. `labels` is where its phones came from, such as "aligned"."""

    recording: str
    model: str
    palate: str
    labels: str
    flags: tuple[str, ...]

    @classmethod
    def of(cls, analysis: Analysis, recording: str) -> "Origin":
        flags = (*analysis.flags, *analysis.tiers.doubts)
        return cls(recording, analysis.model, analysis.palate, analysis.tiers.source, flags)


@dataclass(frozen=True)
class Token:
    """One stretch of speech. A token that is `left_out` says why, and has no measures.

    `contact` (62,) is the share of its frames that touch each electrode. `start` is None for a whole recording.
    """

    origin: Origin
    speaker: str
    label: str
    start: float | None = None
    ipa: str = ""
    part: str = ""
    contact: np.ndarray = field(default_factory=lambda: np.zeros(0))
    measures: Mapping[str, float] = field(default_factory=dict)
    is_unfamiliar: bool = False
    is_silent: bool = False
    left_out: str = ""

    @property
    def place(self) -> str:
        return self.origin.recording if self.start is None else f"{self.origin.recording} at {self.start:.2f} s"


def phone_token(
    analysis: Analysis, interval: Interval, phone: Phone | None, recording: str, speaker: str = ""
) -> Token:
    """The middle half of one phone, away from its transitions. `phone` is what its label means, if that is known."""
    label, ipa = unicodedata.normalize("NFC", interval.label), phone.ipa if phone and phone.segments else ""
    token = Token(Origin.of(analysis, recording), speaker, label, interval.start, ipa, part_of(phone))
    summary = summarise(analysis, interval, phone)
    if not summary.is_measurable:
        return replace(token, left_out=NO_SPEECH if len(summary.values) else PAST_THE_END)
    measures = dict(zip(measures_of(analysis), summary.middle_half.tolist(), strict=True))
    measures[DURATION] = round(interval.end - interval.start, 6)
    if measured := analysis.acoustics.get(interval):
        by_name = dict(zip(acoustics.COLUMNS, measured.values.tolist(), strict=True))
        measures |= {name: by_name[name] for name in ACOUSTIC_MEASURES}
    return replace(
        token,
        contact=summary.middle_contact,
        measures=measures,
        is_unfamiliar=summary.is_unfamiliar,
        is_silent=not analysis.is_drawn[summary.frames].any(),
    )


def whole_token(analysis: Analysis, recording: str, speaker: str = "", label: str = "") -> Token:
    """All the speech of a recording. Its pauses are left out, since a resting tongue often lies on the palate."""
    token = Token(Origin.of(analysis, recording), speaker, unicodedata.normalize("NFC", label))
    is_speech = analysis.is_speech
    if not is_speech.any():
        return replace(token, left_out=NO_SPEECH)
    columns = {name: analysis.applicable(name) for name in analysis.features}
    columns |= {name: analysis[name] for name in analysis.index_names}
    return replace(
        token,
        contact=analysis.contacts.mean(axis=0, where=is_speech[:, None]),
        measures={name: float(mean_of_defined(values[is_speech])) for name, values in columns.items()},
        is_unfamiliar=bool(analysis.is_unfamiliar[is_speech].mean() > 0.5),
    )
