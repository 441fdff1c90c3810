"""Splitting recordings so that no group, and no sound, is on both sides."""

import hashlib
from collections.abc import Sequence

import numpy as np

from palato.corpus.loading import Recording
from palato.errors import PalatoError

_HELD_SHARE, _HELD_SECONDS = 1 / 6, 300
# Whole groups are held out, so they may pass what is wanted: by a little, or for the first up to a third of all.
_OVERSHOOT, _MOST_OF_FIRST = 1.2, 1 / 3
_FEWEST_GROUPS = 4


def _groups(recordings: Sequence[Recording], column: str, sounds: np.ndarray) -> list[list[int]]:
    """Recordings by their value in `column`, in a shuffled but fixed order. Groups that share a sound are joined."""
    values = [recording.group(column) for recording in recordings]
    first_with: dict[int, int] = {}
    for number, sound in enumerate(sounds.tolist()):
        twin = values[first_with.setdefault(sound, number)]
        if (own := values[number]) != twin:
            values = [twin if value == own else value for value in values]
    groups: dict[str, list[int]] = {}
    for number, value in enumerate(values):
        groups.setdefault(value, []).append(number)
    return sorted(groups.values(), key=lambda members: hashlib.sha256(sounds[members[0]].tobytes()).digest())


def fold_numbers(
    recordings: Sequence[Recording], sounds: np.ndarray, folds: int, column: str | None
) -> tuple[np.ndarray, str]:
    """Each recording's fold, and the column that groups them: by default the speaker or, with only one, the file."""
    column = column or ("speaker" if len({recording.entry.speaker for recording in recordings}) > 1 else "file")
    groups = _groups(recordings, column, sounds)
    if min(folds, len(groups)) < 2:
        raise PalatoError(f"cross-validation needs at least two folds and two values of {column!r}; see --group-by")
    numbers, seconds = np.zeros(len(recordings), int), np.zeros(min(folds, len(groups)))
    for members in sorted(groups, key=len, reverse=True):
        numbers[members] = fold = int(seconds.argmin())
        seconds[fold] += sum(recordings[member].seconds for member in members)
    return numbers, column


def held_out(recordings: Sequence[Recording], sounds: np.ndarray) -> tuple[np.ndarray, str]:
    """A mask of about a sixth of the speech or five minutes, and what it keeps apart: speakers, or else files."""
    total = sum(recording.seconds for recording in recordings)
    wanted = min(_HELD_SHARE * total, _HELD_SECONDS)
    mask = np.zeros(len(recordings), bool)
    for column in ("speaker", "file"):
        groups, taken = _groups(recordings, column, sounds), 0.0
        if len(groups) < _FEWEST_GROUPS:
            continue
        for members in groups:
            seconds = sum(recordings[member].seconds for member in members)
            most = _OVERSHOOT * wanted if taken else _MOST_OF_FIRST * total
            if taken < wanted and taken + seconds <= most:
                mask[members] = True
                taken += seconds
        if taken:
            return mask, column
    return mask, ""
