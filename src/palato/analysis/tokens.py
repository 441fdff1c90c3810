"""Frames summed up over labelled stretches: the phone table, time-normalised tracks, and tokens to compare."""

import bisect
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from palato.analysis.result import Analysis
from palato.formats.labels import Interval, Speech
from palato.formats.tables import Cell
from palato.model.head import probability
from palato.phones.alphabets import Alphabet, Phone, is_pause
from palato.phones.features import applies
from palato.timebase import nearest_frame

_TOUCHING = 0.02  # Seconds of gap across which two labels still count as neighbours.


def _mean(values: np.ndarray) -> np.ndarray:
    """Over frames, without the undefined ones."""
    is_defined = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(is_defined, values, 0).sum(axis=0) / is_defined.sum(axis=0)


def _cells(values: np.ndarray) -> list[Cell]:
    return values.astype(float).round(4).tolist()


@dataclass(frozen=True)
class PhoneTable:
    """Measures are the features, the palate's indices and, with `log_odds`, the features' log-odds."""

    analysis: Analysis
    alphabet: Alphabet | None
    log_odds: bool = False

    @functools.cached_property
    def measures(self) -> list[str]:
        features = self.analysis.features
        return [*features, *self.analysis.index_names, *(f"{name}_log_odds" for name in features if self.log_odds)]

    @functools.cached_property
    def _first(self) -> int:
        return int("speech" in self.analysis.targets)

    def _values(self, frames: slice, phone: Phone | None) -> np.ndarray:
        """(frames, measures), with NaN for features that do not apply to the phone, and throughout for non-speech."""
        analysis = self.analysis
        odds = analysis.log_odds[frames, self._first : self._first + len(analysis.features)]
        shares = probability(odds)
        # The label says which features apply, so that a lenited stop keeps its columns. Without one, the sound does.
        if phone and phone.segments:
            blank = _blank_for(analysis.features, tuple(phone.features.items()))
        else:
            blank = _blank_for.__wrapped__(
                analysis.features, tuple(zip(analysis.features, _mean(shares).tolist(), strict=True))
            )
        values = np.hstack([shares + blank, analysis.indices[frames], *([odds + blank] if self.log_odds else [])])
        may_be_silent = bool(phone and phone.features.get("continuant") == 0)
        return values if may_be_silent or analysis.is_drawn[frames].any() else values * np.nan

    def _tokens(self, speech: Speech) -> Iterator[tuple[list[Cell], Interval, slice, np.ndarray]]:
        word_starts = [word.start for word in speech.words]
        for number, interval in enumerate(speech.phones):
            start, end, label = interval
            if is_pause(label):
                continue
            before, after = speech.phones[max(number - 1, 0) : number], speech.phones[number + 1 : number + 2]
            at = bisect.bisect_right(word_starts, (start + end) / 2) - 1
            phone = self.alphabet.phone(label) if self.alphabet else None
            cells: list[Cell] = [
                speech.words[at].label if at >= 0 and speech.words[at].end >= (start + end) / 2 else "",
                next((each.label for each in before if start - each.end < _TOUCHING), ""),
                label,
                next((each.label for each in after if each.start - end < _TOUCHING), ""),
                phone.ipa if phone and phone.segments else "",
                round(start, 6),
                round(end, 6),
            ]
            frames = self.analysis.frames_in(start, end)
            yield cells, interval, frames, self._values(frames, phone)

    def _at(self, frames: slice, values: np.ndarray, times: np.ndarray) -> np.ndarray:
        if not len(values):
            return np.full((len(times), values.shape[1]), np.nan)
        return values[nearest_frame(self.analysis.times[frames], times)]

    @property
    def columns(self) -> list[str]:
        summaries = [f"{name}_{kind}" for name in self.measures for kind in ("mean", "mid")]
        return [*_IDENTITY, "duration", "speech", *summaries, "unfamiliar", "model", "palate"]

    def rows(self, speech: Speech) -> Iterator[list[Cell]]:
        """A row for each phone that is no pause."""
        analysis, nothing = self.analysis, np.full(len(self.analysis), np.nan)
        heard = analysis["speech"] if self._first else nothing
        context = np.c_[heard, nothing if analysis.unfamiliar is None else analysis.unfamiliar]
        for cells, (start, end, _), frames, values in self._tokens(speech):
            middle = self._at(frames, values, np.array([(start + end) / 2]))[0]
            is_speech, distance = _cells(_mean(context[frames]))
            summaries = _cells(np.stack([_mean(values), middle], axis=1).ravel())
            yield [*cells, round(end - start, 6), is_speech, *summaries, distance, analysis.model, analysis.palate]

    @property
    def track_columns(self) -> list[str]:
        return [*_IDENTITY, "position", "time", *self.measures, "model", "palate"]

    def tracks(self, speech: Speech, points: int) -> Iterator[list[Cell]]:
        """`points` rows for each phone, evenly spaced from its start (position 0) to its end (1)."""
        positions = np.linspace(0, 1, points)
        for cells, (start, end, _), frames, values in self._tokens(speech):
            times = start + positions * (end - start)
            for position, time, row in zip(
                _cells(positions), _cells(times), self._at(frames, values, times), strict=True
            ):
                yield [*cells, position, time, *_cells(row), self.analysis.model, self.analysis.palate]


_IDENTITY = ("word", "previous", "phone", "next", "ipa", "start", "end")


@functools.lru_cache(maxsize=1024)
def _blank_for(features: tuple[str, ...], values: tuple[tuple[str, float], ...]) -> np.ndarray:
    """0 for each feature that applies beside these values, and NaN for the others."""
    arrays = {name: np.array(value) for name, value in values}
    return np.array([0 if applies(name, arrays) else np.nan for name in features], np.float32)


@dataclass(frozen=True)
class Token:
    """One stretch of speech: the share of its frames that touch each electrode, and the mean of each measure."""

    label: str
    contact: np.ndarray
    measures: dict[str, float]
    model: str
    palate: str
    is_unfamiliar: bool


def tokens(analysis: Analysis, intervals: Sequence[Interval] | None) -> Iterator[Token]:
    """The middle half of each labelled interval, away from the transitions; without intervals, all speech as one."""
    features = [analysis.applicable(name)[:, None] for name in analysis.features]
    values, names = np.hstack([analysis.indices, *features]), [*analysis.index_names, *analysis.features]
    stretches = (
        [("", slice(None))]
        if intervals is None
        else [
            (label, analysis.frames_in(start + (end - start) / 4, end - (end - start) / 4))
            for start, end, label in intervals
            if not is_pause(label)
        ]
    )
    for label, frames in stretches:
        kept = (analysis.is_speech if intervals is None else analysis.is_drawn)[frames]
        if kept.any():
            measures = dict(zip(names, _mean(values[frames][kept]).tolist(), strict=True))
            contact, is_odd = (
                analysis.contacts[frames][kept].mean(axis=0),
                analysis.is_unfamiliar[frames][kept].mean() > 0.5,
            )
            yield Token(label, contact, measures, analysis.model, analysis.palate, bool(is_odd))
