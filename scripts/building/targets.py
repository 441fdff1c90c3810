"""What the networks are asked of each frame: its unit, its features, and whether a phone begins there."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from building.pieces import Clip, Piece
from palato.phones import traits
from palato.phones.features import FEATURES
from palato.phones.ipa import Traits

HOP = 160
UNKNOWN, PAUSE = -1, 0
_FEWEST_UNIT_TOKENS, _FEWEST_JOINT_TOKENS = 5, 40
# The share of a group's prior that goes to all groups' units, so that sounds of different languages compete too.
_SHARED_PRIOR = 0.1
_BOUNDARY_SPREAD = 0.6  # Frames.


def _unit(piece: Piece) -> Traits | None:
    if piece.is_pause:
        return frozenset({traits.SILENCE})
    return traits.units(piece.phone.ipa)[piece.index] if piece.phone.segments else None


def frame_pieces(pieces: Sequence[Piece]) -> np.ndarray:
    """For each frame, the number of the piece at its centre."""
    ends = np.cumsum([len(piece.samples) for piece in pieces])
    return np.searchsorted(ends, np.arange(HOP // 2, ends[-1], HOP), side="right")


def frame_features(pieces: Sequence[Piece]) -> np.ndarray:
    values = [[piece.phone.features.get(name, np.nan) for name in FEATURES] for piece in pieces]
    return np.array(values, np.float32)[frame_pieces(pieces)]


def frame_boundaries(pieces: Sequence[Piece]) -> np.ndarray:
    """Each boundary as a narrow bump over the frames' starts that sums to about 1. NaN inside unknown speech."""
    at = frame_pieces(pieces)
    starts = np.cumsum([len(piece.samples) for piece in pieces]) / HOP
    places = [
        start
        for start, before, after in zip(starts, pieces, pieces[1:], strict=False)
        if after.begins_phone and not (before.is_pause and after.is_pause)
    ]
    distances = (np.arange(len(at))[:, None] - np.array(places)) / _BOUNDARY_SPREAD
    bumps = np.exp(-0.5 * distances**2).sum(axis=1) / (_BOUNDARY_SPREAD * np.sqrt(2 * np.pi))
    is_known = np.array([_unit(piece) is not None for piece in pieces])[at]
    return np.where(is_known, np.minimum(bumps, 1), np.nan).astype(np.float32)


class Units:
    """The units of the clips, a pause first, and the traits that they are scored through.

    `matrix` (traits, units) says which traits a unit has. `priors` gives each group's share of frames for each unit.
    """

    def __init__(self, clips: Sequence[Clip], weights: dict[str, float]) -> None:
        tokens: Counter[Traits] = Counter()
        samples: dict[str, Counter[Traits]] = defaultdict(Counter)
        for clip in clips:
            for piece in clip.pieces:
                if unit := _unit(piece):
                    tokens[unit] += 1
                    samples[clip.group][unit] += len(piece.samples)
        common = [unit for unit, count in tokens.items() if count >= _FEWEST_UNIT_TOKENS]
        units = sorted(common, key=lambda unit: (traits.SILENCE not in unit, sorted(unit)))
        self.numbers = {unit: number for number, unit in enumerate(units)}
        by_trait: Counter[str] = Counter()
        for unit in units:
            by_trait.update(dict.fromkeys(unit, tokens[unit]))
        self.traits = sorted(name for name, count in by_trait.items() if count >= _FEWEST_JOINT_TOKENS)
        self.matrix = np.array([[name in unit for unit in units] for name in self.traits], np.float32)
        shares = {group: np.array([own[unit] for unit in units]) / own.total() for group, own in samples.items()}
        self.prior = np.average(list(shares.values()), axis=0, weights=[weights[group] for group in shares])
        self.priors = {group: (1 - _SHARED_PRIOR) * own + _SHARED_PRIOR * self.prior for group, own in shares.items()}

    def of_frames(self, pieces: Sequence[Piece]) -> np.ndarray:
        return np.array([self.numbers.get(_unit(piece), UNKNOWN) for piece in pieces])[frame_pieces(pieces)]

    def trait_offsets(self) -> np.ndarray:
        """For each trait, what brings half of the log prior into the units' scores, as nearly as traits can."""
        halves = 0.5 * np.log(self.prior / np.median(self.prior))
        ridge = 0.3 * np.eye(len(self.traits))
        return np.linalg.solve(self.matrix @ self.matrix.T + ridge, self.matrix @ halves).astype(np.float32)
