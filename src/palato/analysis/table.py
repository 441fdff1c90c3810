"""The phone table and the time-normalised tracks of one recording."""

import bisect
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from palato.analysis.result import Analysis
from palato.analysis.summary import Summary, mean_of_defined, measures_of, summarise
from palato.formats.labels import Interval, Speech
from palato.formats.tables import Cell
from palato.phones.alphabets import is_pause

_TOUCHING = 0.02  # Seconds of gap across which two labels still count as neighbours.
_VALUE_DECIMALS, _TIME_DECIMALS = 4, 6
_IDENTITY = ("speaker", "word", "previous", "phone", "next", "ipa", "start", "end")
_PROVENANCE = ("labels", "confidence", "channel", "model", "palate")


@dataclass(frozen=True)
class Table:
    """A table whose columns are arrays: `table["phone"]` has shape (rows,). An empty number is NaN.

    `len(table)` counts the rows, `dict(table)` gives the columns, and `records()` the rows.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<palato table: {len(self)} rows, {len(self.columns)} columns>"

    def keys(self) -> Sequence[str]:
        return self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.columns:
            raise KeyError(name)
        place = self.columns.index(name)
        return np.array([np.nan if row[place] is None else row[place] for row in self.rows])

    def records(self) -> list[dict[str, Cell]]:
        """A dictionary for each row."""
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def to_pandas(self) -> Any:
        """The table as a DataFrame, where pandas is installed."""
        import pandas

        return pandas.DataFrame(dict(self))


@dataclass(frozen=True)
class _Token:
    """The cells that say which phone this is, and where its values came from."""

    identity: list[Cell]
    provenance: list[Cell]
    summary: Summary


@dataclass(frozen=True)
class PhoneTable:
    """A row, or a track of rows, for each phone that is no pause."""

    analysis: Analysis
    log_odds: bool = False

    @functools.cached_property
    def _measures(self) -> list[str]:
        return measures_of(self.analysis, log_odds=self.log_odds)

    def phones(self) -> Table:
        summaries = [f"{name}_{kind}" for name in self._measures for kind in ("mean", "mid")]
        return Table([*_IDENTITY, "duration", "speech", *summaries, "unfamiliar", *_PROVENANCE], list(self._rows()))

    def tracks(self, points: int) -> Table:
        """`points` rows for each phone, evenly spaced from its start (position 0) to its end (1)."""
        return Table([*_IDENTITY, "position", "time", *self._measures, *_PROVENANCE], list(self._tracks(points)))

    def _rows(self) -> Iterator[list[Cell]]:
        for token in self._tokens():
            summary = token.summary
            start, end, _ = summary.interval
            own = summary.analysis.part(summary.frames)
            speech = _mean_cell(own.speech.get("speech"))
            values = _cells(np.stack([summary.mean, summary.midpoint], axis=1).ravel())
            duration = round(end - start, _TIME_DECIMALS)
            yield [*token.identity, duration, speech, *values, _mean_cell(own.unfamiliar), *token.provenance]

    def _tracks(self, points: int) -> Iterator[list[Cell]]:
        positions = np.linspace(0, 1, points)
        for token in self._tokens():
            start, end, _ = token.summary.interval
            times = start + positions * (end - start)
            for values in np.column_stack([positions, times, token.summary.at(times)]):
                yield [*token.identity, *_cells(values), *token.provenance]

    def _tokens(self) -> Iterator[_Token]:
        for analysis in (self.analysis, *self.analysis.other_channels):
            for speech in analysis.tiers.speech:
                yield from self._tokens_of(analysis, speech)

    def _tokens_of(self, analysis: Analysis, speech: Speech) -> Iterator[_Token]:
        tiers, word_starts = analysis.tiers, [word.start for word in speech.words]
        for number, interval in enumerate(speech.phones):
            if is_pause(interval.label):
                continue
            phone = tiers.meaning(interval.label)
            before, after = _neighbours(speech.phones, number)
            identity: list[Cell] = [
                speech.speaker,
                _word_at(speech.words, word_starts, (interval.start + interval.end) / 2),
                before,
                interval.label,
                after,
                phone.ipa if phone and phone.segments else "",
                round(interval.start, _TIME_DECIMALS),
                round(interval.end, _TIME_DECIMALS),
            ]
            confidence = round(tiers.confidence.get(interval, np.nan), _VALUE_DECIMALS)
            provenance: list[Cell] = [tiers.source, confidence, analysis.channel, analysis.model, analysis.palate]
            yield _Token(identity, provenance, summarise(analysis, interval, phone, log_odds=self.log_odds))


def _neighbours(phones: Sequence[Interval], number: int) -> tuple[str, str]:
    """The labels that touch a phone on either side."""
    before = after = ""
    if number > 0 and phones[number].start - phones[number - 1].end < _TOUCHING:
        before = phones[number - 1].label
    if number + 1 < len(phones) and phones[number + 1].start - phones[number].end < _TOUCHING:
        after = phones[number + 1].label
    return before, after


def _word_at(words: Sequence[Interval], starts: Sequence[float], time: float) -> str:
    number = bisect.bisect_right(starts, time) - 1
    return words[number].label if number >= 0 and words[number].end >= time else ""


def _cells(values: np.ndarray) -> list[Cell]:
    return values.astype(float).round(_VALUE_DECIMALS).tolist()


def _mean_cell(values: np.ndarray | None) -> float:
    return np.nan if values is None else round(float(mean_of_defined(values)), _VALUE_DECIMALS)
