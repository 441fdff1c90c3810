"""Faults of measured EPG: electrodes that do not work, and a lag against the sound."""

from dataclasses import dataclass, field

import numpy as np

from palato.palate.layout import COLUMN, ELECTRODES, MIRRORED, ROW, to_grid

_LAGS = np.arange(-30, 31)  # In steps of 10 ms.
_LAG_STEP = 0.01
_LEAST_FRAMES = 30
# Loudness dips about this near the closure even when sound and EPG are in step.
_NATURAL_LAG = 0.03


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
            *(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @classmethod
    def of(cls, times: np.ndarray, contacts: np.ndarray, loudness: np.ndarray | None = None) -> "EpgChecks":
        """`loudness` is the sound's level in dB, in frames of 10 ms."""
        grid = np.pad(to_grid(contacts), ((0, 0), (1, 1), (0, 0)))
        # The tongue comes from the sides: it covers an electrode when it covers the next one inwards, or both the
        # one in front and the one behind.
        inward = grid[:, ROW + 1, np.where(COLUMN < 4, COLUMN + 1, COLUMN - 1)] & contacts[:, MIRRORED]
        between = grid[:, ROW, COLUMN] & grid[:, ROW + 2, COLUMN]
        checks = cls(len(contacts), contacts.sum(axis=0), (inward | between).sum(axis=0))
        if loudness is not None:
            sound_times = (np.arange(len(loudness)) + 0.5) * _LAG_STEP
            inside = (sound_times >= times[0]) & (sound_times <= times[-1])
            level = np.maximum(loudness, loudness.max() - 40)[inside]
            central = contacts[:, (COLUMN > 1) & (COLUMN < 6)].mean(axis=1)
            if len(level) > 2 * _LAGS.max():
                for index, lag in enumerate(_LAGS):
                    shifted = np.interp(sound_times[inside] + lag * _LAG_STEP, times, central)
                    a, b = shifted[3:] - shifted[:-3], level[:-3] - level[3:]
                    checks.agreement[index] = len(level) * (a @ b) / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-12)
                checks.compared = len(level)
        return checks

    def dead(self) -> list[str]:
        """Electrodes that never fire although their neighbours show that the tongue was there."""
        return [ELECTRODES[k] for k in np.flatnonzero((self.touched == 0) & (self.expected >= _LEAST_FRAMES))]

    def lag(self) -> float | None:
        """Seconds by which the EPG comes after the sound, if closures line up with dips in loudness clearly there."""
        best = int(self.agreement.argmax())
        in_step = self.agreement[np.abs(_LAGS * _LAG_STEP) <= _NATURAL_LAG + 1e-9].max()
        margin = max(0.1, 2 / np.sqrt(max(self.compared, 1)))
        is_clear = self.agreement[best] > max(0.2 * self.compared, in_step + margin * self.compared)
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
