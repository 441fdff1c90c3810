"""Faults of measured EPG: electrodes that do not work, and a lag against the sound."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from palato.machine import spans
from palato.palate.layout import COLUMN, ELECTRODES, MIRRORED, ROW, row_shares, to_grid
from palato.timebase import frame_times, nearest_frame

_LAGS = np.arange(-30, 31)  # In steps of 10 ms.
_LAG_STEP = 0.01
_LEAST_FRAMES = 30
_FRAMES_AT_ONCE = 4096
# An estimate and a measurement differ by up to this even when sound and EPG are in step.
_NATURAL_LAG = 0.03
_LEAST_SHARE = 1 / 25  # Of all frames, in which a dead electrode's neighbours must fire.
# A lag is clear if the correlation there is this high, and above that without a lag by a margin. The margin is at
# least what chance gives so few frames.
_LEAST_CORRELATION, _LEAST_MARGIN, _CHANCE_MARGIN = 0.3, 0.04, 0.7


def _unit(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=0)
    return centred / (np.linalg.norm(centred) + 1e-12)


def _expected(contacts: np.ndarray) -> np.ndarray:
    """In how many frames each electrode should fire. The tongue comes from the sides: it covers an electrode when it
    covers the next one inwards, or both the one in front and the one behind."""
    grid = np.pad(to_grid(contacts), ((0, 0), (1, 1), (0, 0)))
    inward = grid[:, ROW + 1, np.where(COLUMN < 4, COLUMN + 1, COLUMN - 1)] & contacts[:, MIRRORED]
    inward &= (COLUMN < 3) | (COLUMN > 4)
    between = grid[:, ROW, COLUMN] & grid[:, ROW + 2, COLUMN]
    return (inward | between).sum(axis=0)


@dataclass
class EpgChecks:
    """Evidence that adds up over the recordings of one speaker."""

    frames: int = 0
    touched: np.ndarray = field(default_factory=lambda: np.zeros(62))
    expected: np.ndarray = field(default_factory=lambda: np.zeros(62))
    agreement: np.ndarray = field(default_factory=lambda: np.zeros(len(_LAGS)))
    compared: int = 0

    def __add__(self, other: "EpgChecks") -> "EpgChecks":
        return EpgChecks(
            self.frames + other.frames,
            self.touched + other.touched,
            self.expected + other.expected,
            self.agreement + other.agreement,
            self.compared + other.compared,
        )

    @classmethod
    def of(cls, times: np.ndarray, contacts: np.ndarray, heard: np.ndarray | None = None) -> "EpgChecks":
        """`heard` (frames, 63) holds the log-odds of speech and of each contact, from the sound, every 10 ms."""
        expected = sum((_expected(contacts[part]) for part in spans(len(contacts), _FRAMES_AT_ONCE)), np.zeros(62))
        checks = cls(len(contacts), contacts.sum(axis=0), expected)
        if heard is not None:
            sound_times = frame_times(len(heard), _LAG_STEP)
            is_compared = (heard[:, 0] > 0) & (sound_times >= times[0]) & (sound_times <= times[-1])
            if is_compared.sum() > _LAGS.max():
                checks.compared, rows = int(is_compared.sum()), row_shares(contacts)
                estimated = _unit(row_shares(np.tanh(heard[is_compared, 1:] / 2)))
                for index, lag in enumerate(_LAGS):
                    measured = _unit(rows[nearest_frame(times, sound_times[is_compared] + lag * _LAG_STEP)])
                    checks.agreement[index] = checks.compared * (estimated * measured).sum()
        return checks

    def dead(self) -> list[str]:
        """Electrodes that never fire although their neighbours show that the tongue was there."""
        is_expected = self.expected >= max(_LEAST_FRAMES, _LEAST_SHARE * self.frames)
        return [ELECTRODES[k] for k in np.flatnonzero(is_expected & (self.touched == 0))]

    def lag(self) -> float | None:
        """Seconds by which the EPG comes after the sound, if it clearly matches the estimate best there."""
        best = int(self.agreement.argmax())
        in_step = self.agreement[np.abs(_LAGS * _LAG_STEP) <= _NATURAL_LAG + 1e-9].max()
        margin = max(_LEAST_MARGIN, _CHANCE_MARGIN / np.sqrt(max(self.compared, 1)))
        needed = max(_LEAST_CORRELATION * self.compared, in_step + margin * self.compared)
        is_clear = 0 < best < len(_LAGS) - 1 and self.agreement[best] > needed
        return round(float(_LAGS[best]) * _LAG_STEP, 3) if is_clear else None

    def notes(self) -> list[str]:
        notes = []
        if dead := self.dead():
            notes.append(f"dead electrodes, which never fire while their neighbours do: {', '.join(dead)}")
        if lag := self.lag():
            side = "after" if lag > 0 else "before"
            notes.append(
                f"likely lag: the EPG comes {abs(lag) * 1000:.0f} ms {side} the sound; add {-lag:g} to --epg-offset"
            )
        return notes


def report_by_speaker(checks: Iterable[tuple[str, EpgChecks]]) -> None:
    """Log the notes for each speaker's recordings together."""
    totals: dict[str, EpgChecks] = defaultdict(EpgChecks)
    for speaker, own in checks:
        totals[speaker] += own
    for speaker, total in totals.items():
        for note in total.notes():
            logging.getLogger("palato").warning("%s: %s", speaker, note)
