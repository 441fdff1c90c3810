"""What is known of one recording: the same record for an estimate and for measured EPG."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from palato.analysis.options import TableOptions
from palato.analysis.parts import Part
from palato.analysis.rows import Table
from palato.analysis.stops import whole_stops
from palato.analysis.tiers import Spoken, Tiers
from palato.decoding import Evidence
from palato.errors import PalatoError
from palato.formats.labels import Interval, Speech
from palato.machine import spans
from palato.palate.indices import INDICES, UNKNOWN_TO_TYPICAL, indices
from palato.palate.layout import MEASURED, TYPICAL
from palato.phones.features import applies
from palato.timebase import first_frame_from, nearest_frame, smooth

# 95% of held-out speech lies under a distance of 1. Stretches are called unfamiliar well beyond that.
UNFAMILIAR = 1.15
_STRETCH_SECONDS = 0.08
_FRAMES_AT_ONCE = 8192
LOG_ODDS = "_log_odds"
# The role of the head that serves the decoder, and is no part of the frames table.
PHONES = "phones"


class Measured(NamedTuple):
    """One phone's acoustic measures: a value for each of `acoustics.COLUMNS`, and (points, `TRACK_COLUMNS`)."""

    values: np.ndarray
    track: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Analysis:
    """The frames of one recording, with its words and phones.

    `result["nasal"]` is a column of the frames table, of shape (frames,), and `result.columns` lists them.
    `result["nasal_log_odds"]` gives a probability's log-odds.

    Attributes:
        times: (frames,) each frame's centre, in seconds.
        step: The seconds between frames.
        model: The model's name and checksum, or "measured".
        speech: The probability of speech. Measured EPG without its sound has none.
        features: The articulatory features. `features.probabilities` is the matrix (frames, features), and
            `features.names` its columns.
        electrodes: The palate's 62 electrodes, `e1` to `e62`.
        palate: What kind the palate is: "measured", "estimated from EPG training" or "estimated typical". It is empty
            if the model has none.
        unfamiliar: (frames,) each frame's distance from the training data.
        other_heads: The parts that a model's further heads give, by their role.
        spectra: (frames, bands) a coarse spectrum, by which the decoder places boundaries.
        conditions: Where the model's own features apply, as rules over the other features.
        tiers: The words and phones, and where they came from.
        flags: What may be wrong with the recording, a line each.
        name: The path of the recording.
        cells: Its `file`, `speaker` and metadata, which its tables hold, if it was read as part of a corpus.
        seconds: The length of the sound, if there is one.
        channel: The channel that was analysed, from 1; None for mono.
        is_mirrored: Whether the palate's sides were swapped.
        options: What `phones` and `tracks` hold.
        acoustics: Each phone's acoustic measures, if they were asked for.
        other_channels: Where speakers have a channel each, this is the first one's analysis, and these are the rest.

    Example:
        >>> import palato
        >>> result = palato.analyze(palato.SAMPLE, model="light")
        >>> result.features.probabilities.shape, result.contacts.shape
        ((530, 19), (530, 62))
        >>> bool(result["strident"][285] > 0.5 and result["strident_log_odds"][285] > 0)
        True
    """

    times: np.ndarray
    step: float
    model: str
    speech: Part
    features: Part
    electrodes: Part
    palate: str
    unfamiliar: np.ndarray | None = None
    other_heads: Mapping[str, Part] = field(default_factory=dict)
    spectra: np.ndarray | None = None
    conditions: Mapping[str, str] = field(default_factory=dict)
    tiers: Tiers = field(default_factory=Tiers)
    flags: Sequence[str] = ()
    name: str = ""
    cells: Mapping[str, str] = field(default_factory=dict)
    seconds: float | None = None
    channel: int | None = None
    is_mirrored: bool = False
    options: TableOptions = field(default_factory=TableOptions)
    acoustics: Mapping[Interval, Measured] = field(default_factory=dict)
    other_channels: Sequence["Analysis"] = ()

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        labels = f"; labels: {self.tiers.source}" if self.tiers.source else ""
        return (
            f"<palato.Analysis: {len(self)} frames of {self.step * 1000:g} ms; {self.model}; palate: "
            f"{self.palate or 'none'}{labels}>"
        )

    @property
    def end(self) -> float:
        """The end of the last frame, in seconds."""
        return float(self.times[-1] + self.step / 2)

    @property
    def duration(self) -> float:
        """The length of the sound or, without one, the end of the frames."""
        return self.seconds or self.end

    @property
    def table_parts(self) -> list[Part]:
        """The parts that the frames table holds, in its order."""
        others = [part for role, part in self.other_heads.items() if role != PHONES]
        return [self.speech, self.features, self.electrodes, *others]

    @property
    def targets(self) -> tuple[str, ...]:
        """The columns of the frames table that are probabilities."""
        return tuple(name for part in self.table_parts for name in part)

    @property
    def log_odds(self) -> np.ndarray:
        """(frames, targets): a copy of those parts side by side."""
        return np.hstack([part.log_odds for part in self.table_parts])

    @property
    def index_names(self) -> tuple[str, ...]:
        return INDICES if self.palate else ()

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the frames table."""
        names = ["time", *self.targets, *self.index_names]
        if self.unfamiliar is not None:
            names.append("unfamiliar")
        return tuple(names)

    def keys(self) -> tuple[str, ...]:
        return self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __getitem__(self, name: str) -> np.ndarray:
        if name == "time":
            return self.times
        if name == "unfamiliar" and self.unfamiliar is not None:
            return self.unfamiliar
        if name in self.index_names:
            return self.indices[:, INDICES.index(name)]
        for part in self.table_parts:
            if name in part:
                return part[name]
            if name.removesuffix(LOG_ODDS) in part:
                return part.log_odds_of(name.removesuffix(LOG_ODDS))
        raise KeyError(name)

    def to_pandas(self) -> Any:
        """The frames table as a DataFrame, where pandas is installed."""
        import pandas

        return pandas.DataFrame(dict(self))

    @property
    def by_channel(self) -> list["Analysis"]:
        """This analysis and those of the other speakers' channels."""
        return [self, *self.other_channels]

    def spoken(self, speech: Speech) -> list[Spoken]:
        """One speaker's phones and pauses as the phone table has them, with their meanings."""
        meanings = self.tiers.meanings(speech.phones)
        if self.options.join_stops:
            return [Spoken(interval, phone) for interval, phone, _ in whole_stops(speech.phones, meanings)]
        return list(map(Spoken, speech.phones, meanings))

    @functools.cached_property
    def phones(self) -> Table:
        """The rows that `phones.csv` would hold for this recording; none without phone labels."""
        from palato.analysis.table import phone_columns, phone_rows

        return Table(phone_columns(self), list(phone_rows(self))).described(self.cells)

    @functools.cached_property
    def tracks(self) -> Table:
        """The rows that `tracks.csv` would hold; none unless the analysis was asked for `tracks`."""
        from palato.analysis.table import track_columns, track_rows

        return Table(track_columns(self), list(track_rows(self))).described(self.cells)

    @functools.cached_property
    def sounds(self) -> Table:
        """The rows that `sounds.csv` would hold, after `palato.assess`."""
        rows = [row for each in self.by_channel for row in each.tiers.tables.get("sounds", ())]
        return Table.of(rows).described(self.cells)

    @functools.cached_property
    def evidence(self) -> Evidence:
        """How well any phone fits each frame, as the decoder reads it."""
        traits = self.other_heads.get(PHONES)
        if not (self.features or traits):
            raise PalatoError(
                f"the model {self.model} has no features to find phones by; put --model default before it"
            )
        return Evidence(
            self.step,
            self.speech.log_odds_of("speech"),
            self.features.names,
            self.features.log_odds,
            traits.names if traits else (),
            traits.log_odds if traits else None,
            spectra=self.spectra,
            start=round(float(self.times[0]) - self.step / 2, 6) if len(self) else 0.0,
        )

    @functools.cached_property
    def contacts(self) -> np.ndarray:
        """Boolean (frames, 62), cut at a probability of 0.5."""
        return self.electrodes.log_odds > 0

    @functools.cached_property
    def indices(self) -> np.ndarray:
        """(frames, indices), from the contacts."""
        return self.indices_of(self.contacts)

    def indices_of(self, contacts: np.ndarray) -> np.ndarray:
        """The indices of any contacts (frames, 62), with NaN for those that this kind of palate cannot know."""
        values = np.empty((len(contacts), len(self.index_names)), np.float32)
        if self.palate:
            for frames in spans(len(contacts), _FRAMES_AT_ONCE):
                values[frames] = indices(contacts[frames])
        if self.palate == TYPICAL:
            values[:, [INDICES.index(name) for name in UNKNOWN_TO_TYPICAL]] = np.nan
        return values

    @functools.cached_property
    def is_speech(self) -> np.ndarray:
        """Boolean (frames,). Without a sound to tell, every frame counts."""
        return self.speech.log_odds_of("speech") > 0 if self.speech else np.ones(len(self), bool)

    @functools.cached_property
    def is_drawn(self) -> np.ndarray:
        """Where the palate is shown: an estimate means nothing outside speech, but a measurement does."""
        return np.ones(len(self), bool) if self.palate == MEASURED else self.is_speech

    @functools.cached_property
    def is_unfamiliar(self) -> np.ndarray:
        """Boolean (frames,): speech that is unlike the training data for a stretch."""
        if self.unfamiliar is None:
            return np.zeros(len(self), bool)
        return (smooth(self.unfamiliar, _STRETCH_SECONDS / self.step) > UNFAMILIAR) & self.is_speech

    def applicable(self, feature: str) -> np.ndarray:
        """The feature's probability, and NaN outside speech and where the other features say that it does not apply."""
        is_defined = self.is_speech & applies(feature, self.features, self.conditions)
        return np.where(is_defined, self.features[feature], np.nan)

    def frames_in(self, start: float, end: float) -> slice:
        """The frames centred in an interval or, for one shorter than a frame, the nearest. None past the ends."""
        first, stop = first_frame_from(self.times, [start, end]).tolist()
        if stop > first or start >= self.end or end < self.times[0] - self.step / 2:
            return slice(first, stop)
        near = slice(max(first - 1, 0), first + 1)
        at = near.start + int(nearest_frame(self.times[near], (start + end) / 2))
        return slice(at, at + 1)

    def part(self, frames: slice) -> "Analysis":
        """The same analysis with only these frames. Times and tiers stay as they are."""
        return replace(
            self,
            times=self.times[frames],
            speech=self.speech.cut(frames),
            features=self.features.cut(frames),
            electrodes=self.electrodes.cut(frames),
            unfamiliar=None if self.unfamiliar is None else self.unfamiliar[frames],
            spectra=None if self.spectra is None else self.spectra[frames],
            other_heads={role: part.cut(frames) for role, part in self.other_heads.items()},
        )
