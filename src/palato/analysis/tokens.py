"""Tokens to compare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from palato.analysis.result import Analysis
from palato.analysis.summary import mean_of_defined as _mean
from palato.formats.labels import Interval
from palato.phones.alphabets import is_pause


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
