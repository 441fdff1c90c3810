"""The formant ceiling that suits a speaker: the frequency under which their vocal tract has five formants.

With a ceiling that is too low or too high, Burg's method merges two formants or finds one too many, and does so in
some frames but not in their neighbours. So the ceiling is the one under which F1 to F3 move least from frame to frame
in loud, voiced speech. It needs no labels, age or sex.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from palato.acoustics import praat
from palato.errors import PalatoError
from palato.formats.audio import Audio
from palato.formats.labels import Interval
from palato.phones.alphabets import is_pause
from palato.timebase import RATE


class _Voice(NamedTuple):
    """Speakers whose median f0 is under `f0`. The `usual` ceiling serves where there is too little speech to choose."""

    f0: float
    usual: int
    ceilings: range


_LOW = _Voice(160, 5000, range(4500, 5501, 500))
_MIDDLE = _Voice(260, 5500, range(5000, 8001, 500))
_HIGH = _Voice(np.inf, 7000, range(6000, 8001, 500))
_MOST_RECORDINGS = 6
_VOICED_SECONDS, _LABELLED_SECONDS = 6.0, 10
_PIECE_SECONDS = 2
_SEARCHED_SECONDS = 600  # Of each recording, for a voice.
_FEWEST_FRAMES = 20


def formant_ceiling(sounds: Sequence[Callable[[], Audio]]) -> float:
    """The ceiling in Hz for one speaker, from an even spread of their recordings, each given as a call that opens it.

    A recording that cannot be read is passed over here; its own analysis reports it.
    """
    places = np.unique(np.linspace(0, len(sounds) - 1, min(len(sounds), _MOST_RECORDINGS)).round().astype(int))
    pieces, band = [np.zeros(0, np.float32)], RATE / 2
    for place in places:
        try:
            sound = sounds[place]()
            pieces += _voiced_pieces(sound, _VOICED_SECONDS / len(places))
            band = min(band, sound.rate / 2)
        except (PalatoError, OSError):
            continue
    return float(_best_ceiling(praat.as_sound(np.concatenate(pieces), RATE), band))


def ceiling_within(sound: Audio, intervals: Sequence[Interval]) -> float:
    """The ceiling in Hz for one of several speakers in a recording, from the stretches that are labelled as theirs."""
    spoken = np.array([(start, end) for start, end, label in intervals if not is_pause(label)]).reshape(-1, 2) * RATE
    pieces, reached, missing = [np.zeros(0, np.float32)], 0, _LABELLED_SECONDS * RATE
    for block in sound.blocks():
        is_theirs = np.zeros(len(block), bool)
        bounds = (spoken - reached).clip(0, len(block)).astype(int)
        for first, stop in bounds[bounds[:, 0] < bounds[:, 1]]:
            is_theirs[first:stop] = True
        pieces.append(block[is_theirs])
        reached, missing = reached + len(block), missing - len(pieces[-1])
        if missing <= 0:
            break
    return float(_best_ceiling(praat.as_sound(np.concatenate(pieces), RATE), min(sound.rate, RATE) / 2))


def _voiced_pieces(sound: Audio, wanted_seconds: float) -> list[np.ndarray]:
    """The first pieces of a recording that hold a voice, until they hold enough of it."""
    pieces, size, searched = [], _PIECE_SECONDS * RATE, 0
    for block in sound.blocks():
        for start in range(0, len(block), size):
            piece = block[start : start + size]
            voiced = np.isfinite(praat.pitch(praat.as_sound(piece, RATE)).values).sum()
            if voiced >= _FEWEST_FRAMES:
                pieces.append(piece)
                wanted_seconds -= voiced * praat.STEP
            searched += len(piece)
            if wanted_seconds <= 0 or searched > _SEARCHED_SECONDS * RATE:
                return pieces
    return pieces


def _best_ceiling(sound: Any, band: float) -> int:
    f0 = praat.pitch(sound)
    is_voiced = np.isfinite(f0.values)
    if not is_voiced.any():
        return _MIDDLE.usual
    voice = next(voice for voice in (_LOW, _MIDDLE, _HIGH) if np.median(f0.values[is_voiced]) < voice.f0)
    times = f0.times[is_voiced]
    levels = np.nan_to_num(praat.intensity(sound).at(times))
    times = times[levels >= np.median(levels)]
    if len(times) < _FEWEST_FRAMES or band < voice.usual:
        return voice.usual
    fitting = [ceiling for ceiling in voice.ceilings if ceiling <= band]
    return min(fitting, key=lambda ceiling: _roughness(praat.formants(sound, ceiling), times))


def _roughness(formants: Sequence[praat.Contour], times: np.ndarray) -> float:
    """A formant's mean change over 10 ms, in octaves. One that is not found counts as a jump of an octave."""
    changes = [np.log2(each.at(times + praat.STEP) / each.at(times - praat.STEP)) for each in formants]
    return float(np.nan_to_num(np.abs(changes), nan=1.0).mean())
