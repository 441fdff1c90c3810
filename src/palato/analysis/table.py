"""The phone table and the time-normalised tracks of one recording."""

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from palato import acoustics
from palato.analysis.result import Analysis
from palato.analysis.stops import part_of
from palato.analysis.summary import Summary, mean_of_defined, measures_of, summarise
from palato.formats.labels import Interval, Speech
from palato.formats.tables import Cell

_TOUCHING = 0.02  # Seconds of gap across which two labels still count as neighbours.
_VALUE_DECIMALS, _TIME_DECIMALS = 4, 6
_IDENTITY = ("speaker", "word", "previous", "phone", "next", "ipa", "start", "end")
_PROVENANCE = ("part", "heard", "labels", "confidence", "channel", "model", "palate")


@dataclass(frozen=True)
class _Token:
    """The cells that say which phone this is, and where its values came from."""

    identity: list[Cell]
    provenance: list[Cell]
    summary: Summary


def phone_columns(analysis: Analysis) -> list[str]:
    measures = measures_of(analysis, log_odds=analysis.options.log_odds)
    summaries = [f"{name}_{kind}" for name in measures for kind in ("mean", "mid")]
    if analysis.options.acoustics:
        summaries += acoustics.COLUMNS
    return [*_IDENTITY, "duration", "speech", *summaries, "unfamiliar", *_PROVENANCE]


def phone_rows(analysis: Analysis) -> Iterator[list[Cell]]:
    """A row for each phone that is no pause."""
    for token in _tokens(analysis):
        summary, own = token.summary, token.summary.analysis
        duration = round(summary.interval.end - summary.interval.start, _TIME_DECIMALS)
        frames = own.part(summary.frames)
        speech, unfamiliar = _mean_cell(frames.speech.get("speech")), _mean_cell(frames.unfamiliar)
        values = np.stack([summary.mean, summary.midpoint], axis=1).ravel()
        if analysis.options.acoustics:
            measured = own.acoustics.get(summary.interval)
            values = np.r_[values, measured.values if measured else np.full(len(acoustics.COLUMNS), np.nan)]
        yield [*token.identity, duration, speech, *_cells(values), unfamiliar, *token.provenance]


def track_columns(analysis: Analysis) -> list[str]:
    measures = measures_of(analysis, log_odds=analysis.options.log_odds)
    if analysis.options.acoustics:
        measures += acoustics.TRACK_COLUMNS
    return [*_IDENTITY, "position", "time", *measures, *_PROVENANCE]


def track_rows(analysis: Analysis) -> Iterator[list[Cell]]:
    """The same number of rows for each phone, evenly spaced from its start (position 0) to its end (1)."""
    positions = np.linspace(0, 1, analysis.options.tracks)
    unmeasured = np.full((len(positions), len(acoustics.TRACK_COLUMNS)), np.nan)
    for token in _tokens(analysis):
        start, end, _ = token.summary.interval
        times = start + positions * (end - start)
        columns = [positions, times, token.summary.at(times)]
        if analysis.options.acoustics:
            measured = token.summary.analysis.acoustics.get(token.summary.interval)
            columns.append(unmeasured if measured is None or measured.track is None else measured.track)
        for values in np.column_stack(columns):
            yield [*token.identity, *_cells(values), *token.provenance]


def _tokens(analysis: Analysis) -> Iterator[_Token]:
    for own in analysis.by_channel:
        for speech in own.tiers.speech:
            yield from _speakers_tokens(own, speech)


def _speakers_tokens(analysis: Analysis, speech: Speech) -> Iterator[_Token]:
    tiers, word_starts = analysis.tiers, [word.start for word in speech.words]
    spoken = analysis.spoken(speech)
    intervals = [each.interval for each in spoken]
    for number, each in enumerate(spoken):
        if each.is_pause:
            continue
        interval, phone = each
        before, after = _neighbours(intervals, number)
        summary = summarise(analysis, interval, phone, log_odds=analysis.options.log_odds)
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
        provenance: list[Cell] = [
            part_of(phone),
            summary.heard,
            tiers.source,
            round(tiers.confidence.get(interval, np.nan), _VALUE_DECIMALS),
            analysis.channel,
            analysis.model,
            analysis.palate,
        ]
        yield _Token(identity, provenance, summary)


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
