"""What is known of one recording, frame by frame: the same record for an estimate and for measured EPG."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from palato.machine import spans
from palato.model.head import probability
from palato.palate.indices import INDICES, UNKNOWN_TO_TYPICAL, indices
from palato.palate.layout import ELECTRODES, MEASURED, TYPICAL
from palato.phones.features import applies
from palato.timebase import first_frame_from, nearest_frame, smooth

# 95% of held-out speech lies under a distance of 1. Stretches are called unfamiliar well beyond that.
UNFAMILIAR = 1.15
_STRETCH_SECONDS = 0.08


@dataclass(frozen=True, eq=False)
class Analysis:
    """Frames of one recording. `result["nasal"]` is a column of the frames table, and `result.columns` lists them.

    `log_odds` is (frames, targets), infinite for measured contact. `unfamiliar` is each frame's distance from the
    training data. `palate` says what kind the palate is, and `flags` what may be wrong with the recording.
    """

    times: np.ndarray
    step: float
    targets: tuple[str, ...]
    log_odds: np.ndarray
    model: str
    palate: str
    unfamiliar: np.ndarray | None = None
    flags: Sequence[str] = field(default_factory=tuple)

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        return (
            f"<palato.Analysis: {len(self)} frames of {self.step * 1000:g} ms; {self.model}; palate: "
            f"{self.palate or 'none'}>"
        )

    @property
    def end(self) -> float:
        return float(self.times[-1] + self.step / 2)

    @functools.cached_property
    def features(self) -> tuple[str, ...]:
        return tuple(name for name in self.targets if name != "speech" and name not in ELECTRODES)

    @property
    def index_names(self) -> tuple[str, ...]:
        return INDICES if self.palate else ()

    @property
    def columns(self) -> tuple[str, ...]:
        return ("time", *self.targets, *self.index_names, *["unfamiliar"] * (self.unfamiliar is not None))

    def keys(self) -> tuple[str, ...]:
        return self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __getitem__(self, name: str) -> np.ndarray:
        if name in self.targets:
            return probability(self.log_odds[:, self.targets.index(name)])
        if name in self.index_names:
            return self.indices[:, INDICES.index(name)]
        if name == "time" or (name == "unfamiliar" and self.unfamiliar is not None):
            return self.times if name == "time" else self.unfamiliar  # type: ignore[return-value]
        raise KeyError(name)

    def to_pandas(self) -> Any:
        """The frames table as a DataFrame, where pandas is installed."""
        import pandas

        return pandas.DataFrame(dict(self))

    @functools.cached_property
    def contacts(self) -> np.ndarray:
        """Boolean (frames, 62), cut at a probability of 0.5."""
        return self.log_odds[:, -len(ELECTRODES) :] > 0 if self.palate else np.zeros((len(self), 0), bool)

    @functools.cached_property
    def indices(self) -> np.ndarray:
        """(frames, indices), from the contacts."""
        if not self.palate:
            return np.zeros((len(self), 0), np.float32)
        values = np.concatenate([indices(self.contacts[part]) for part in spans(len(self), 8192)])
        if self.palate == TYPICAL:
            values[:, [INDICES.index(name) for name in UNKNOWN_TO_TYPICAL]] = np.nan
        return values

    @functools.cached_property
    def is_speech(self) -> np.ndarray:
        return self.log_odds[:, 0] > 0 if "speech" in self.targets else np.ones(len(self), bool)

    @functools.cached_property
    def is_drawn(self) -> np.ndarray:
        """Where the palate is shown: an estimate means nothing outside speech, but a measurement does."""
        return self.is_speech | (self.palate == MEASURED)

    @functools.cached_property
    def is_unfamiliar(self) -> np.ndarray:
        if self.unfamiliar is None:
            return np.zeros(len(self), bool)
        return (smooth(self.unfamiliar, _STRETCH_SECONDS / self.step) > UNFAMILIAR) & self.is_speech

    def applicable(self, feature: str) -> np.ndarray:
        """The feature's probability, and NaN outside speech and where the other features say that it does not apply."""
        return np.where(self.is_speech & applies(feature, self), self[feature], np.nan)  # type: ignore[arg-type]

    def frames_in(self, start: float, end: float) -> slice:
        """The frames centred in an interval or, for one shorter than a frame, the nearest. None past the ends."""
        first, stop = first_frame_from(self.times, [start, end]).tolist()
        if stop > first or start >= self.end or end < self.times[0] - self.step / 2:
            return slice(first, stop)
        near = slice(max(first - 1, 0), first + 1)
        at = near.start + int(nearest_frame(self.times[near], (start + end) / 2))
        return slice(at, at + 1)

    def part(self, frames: slice) -> "Analysis":
        unfamiliar = None if self.unfamiliar is None else self.unfamiliar[frames]
        return Analysis(
            self.times[frames],
            self.step,
            self.targets,
            self.log_odds[frames],
            self.model,
            self.palate,
            unfamiliar,
            self.flags,
        )
