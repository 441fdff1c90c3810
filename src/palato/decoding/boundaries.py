"""The boundaries of a path, placed more finely than the search's frames.

With the order of the sounds fixed, each boundary is weighed at every frame nearby by these things:

- how well the frames before it fit the sound on its left, and those after it the sound on its right;
- whether the model itself hears a boundary there, if it can tell;
- how fast the spectrum moves there from the left sound's spectrum towards the right one's;
- how usual the lengths are that it gives both sounds, at the local rate of speech.

It is then put at the median of its posterior, which makes the mean error least.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from palato.decoding.evidence import COST_STEP, Evidence
from palato.decoding.sounds import ANY_SPEECH, PAUSE, Sound, Stage, numbered, usual_length

# A boundary moves by at most this many seconds.
REACH = 0.2
# Neighbouring frames repeat one another's evidence, so each counts for only this much.
SOUND_WEIGHT = 0.3
# Scores below minus this grow only by their logarithm, so that a badly heard phone is not squeezed out.
KNEE = 4.0
MOST_PAUSE_ODDS = 8.0
# Models hear a fading sound for longer than phoneticians do, so a pause after speech gains this in each frame.
FADING_BONUS = 0.3
MODEL_BOUNDARY_WEIGHT = 1.5
# Change is measured between this many seconds on each side, in spectra cut off this far (in nats) under their peak.
CHANGE_SPAN = 0.02
SPECTRAL_RANGE = 14.0
# The rate of speech is taken from this many sounds on each side. One that is held counts as at most so many times long.
RATE_NEIGHBOURS = 20
MOST_STRETCH = 4.0
# A boundary hardly feels those that are many sounds away, so a long path is taken in pieces to save memory.
_BOUNDARIES_AT_ONCE, _BOUNDARIES_OF_CONTEXT = 2048, 64


class Weights(NamedTuple):
    """What differs between a model with a phones head and one without."""

    pause: float  # Of a pause's log-odds against speech,
    pause_bonus: float  # after this is added to them.
    change: float
    length: float  # Of the squared log of a sound's length over its usual length.
    lag: float  # Seconds by which phoneticians put boundaries later than all the rest would,
    vowel_end_lag: float  # and further seconds where a vowel fades into a pause.


WITH_PHONES_HEAD = Weights(pause=0.25, pause_bonus=0.0, change=2.2, length=2.5, lag=0.0, vowel_end_lag=0.013)
WITH_FEATURES_ONLY = Weights(pause=0.2, pause_bonus=3.0, change=3.0, length=3.5, lag=0.002, vowel_end_lag=0.0)


def _weights(evidence: Evidence) -> Weights:
    return WITH_PHONES_HEAD if evidence.trait_names else WITH_FEATURES_ONLY


def fine_edges(stages: Sequence[Stage], begins_phone: np.ndarray, edges: np.ndarray, evidence: Evidence) -> np.ndarray:
    """The edges of consecutive stages, moved from whole frames to fractional ones. The first and last stay.

    `begins_phone` is false for the stages that continue a phone, and `edges` has one entry more than they.
    """
    if len(stages) < 2:
        return edges
    sounds, columns = numbered([stage.sound for stage in stages])
    reach = int(evidence.frame_counts(REACH))
    places = edges[1:-1, None] + np.arange(-reach, reach + 1)
    gains = np.empty(places.shape)
    for block in evidence.blocks():
        first, stop = np.searchsorted(edges[1:-1], [block.start, block.stop])
        if first == stop:
            continue
        offset = max(block.start - reach, 0)
        part = evidence.part(slice(offset, block.stop + reach))
        rows = np.clip(places[first:stop] - offset, 0, len(part) - 1)
        gains[first:stop] = _sound_gains(part, sounds, columns[first : stop + 1], rows)
        gains[first:stop] += MODEL_BOUNDARY_WEIGHT * part.boundaries()[rows] * begins_phone[first + 1 : stop + 1, None]
        if part.spectra is not None:
            own_edges = np.clip(edges[first : stop + 2] - offset, 0, len(part))
            gains[first:stop] += _weights(evidence).change * _change(part, own_edges, rows)

    shortest = evidence.frame_counts([stage.shortest for stage in stages])
    is_possible = (places >= shortest[0]) & (places <= len(evidence) - shortest[-1])
    usual, is_phone = _usual_lengths(sounds, columns, np.diff(edges))
    strictness = np.where(is_phone, _weights(evidence).length, 0.0)
    shifts = _median_choices(gains, is_possible, np.diff(edges)[1:], shortest[1:], usual[1:], strictness[1:])
    return np.r_[0, places[:, 0] + shifts + _lags(stages, evidence), len(evidence)]


def _lags(stages: Sequence[Stage], evidence: Evidence) -> np.ndarray:
    """The frames that are added to each boundary. They are too few to use up the sound after it."""
    weights = _weights(evidence)
    is_vowel_end = ["vowel" in left.sound and right.sound == PAUSE for left, right in itertools.pairwise(stages)]
    seconds = weights.lag + np.where(is_vowel_end, weights.vowel_end_lag, 0)
    return np.minimum(seconds, [right.shortest / 2 for right in stages[1:]]) / evidence.step


def _median_choices(*terms: np.ndarray) -> np.ndarray:
    """Each boundary's median candidate, as a fractional number, given the arguments of `boundary_posteriors`."""
    from palato.decoding.kernels import boundary_posteriors

    medians = []
    for first in range(0, len(terms[0]), _BOUNDARIES_AT_ONCE):
        lead = min(first, _BOUNDARIES_OF_CONTEXT)
        wide = slice(first - lead, first + _BOUNDARIES_AT_ONCE + _BOUNDARIES_OF_CONTEXT)
        posteriors = boundary_posteriors(*(term[wide] for term in terms))[lead : lead + _BOUNDARIES_AT_ONCE]
        # Each candidate's probability is spread over the frame's width around it.
        below = np.cumsum(posteriors, axis=1) - posteriors
        share_below_median = np.clip((0.5 - below) / np.maximum(posteriors, 1e-12), 0, 1)
        medians.append(share_below_median.sum(axis=1) - 0.5)
    return np.concatenate(medians)


def _sound_gains(evidence: Evidence, sounds: Sequence[Sound], columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each boundary and candidate row, the left sound's lead over the right one, summed over the rows before."""
    scores = evidence.scores([*sounds, ANY_SPEECH])
    over_speech = scores[:, :-1] - scores[:, -1:]
    weighed = -SOUND_WEIGHT * KNEE * np.log1p(-np.minimum(over_speech, 0) / KNEE)
    is_pause = np.array([sound == PAUSE for sound in sounds])
    pause_odds = np.clip(over_speech[:, is_pause], -MOST_PAUSE_ODDS, MOST_PAUSE_ODDS)
    weighed[:, is_pause] = _weights(evidence).pause * (pause_odds + _weights(evidence).pause_bonus)
    left, right = columns[:-1, None], columns[1:, None]
    lead = (weighed[rows, left] - weighed[rows, right] - FADING_BONUS * is_pause[right]) * (evidence.step / COST_STEP)
    return np.cumsum(lead, axis=1) - lead


def _change(evidence: Evidence, edges: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each boundary and candidate row, the spectrum's step there in the direction from left sound to right."""
    assert evidence.spectra is not None
    spectra = evidence.spectra.astype(np.float32)
    spectra = np.log(np.exp(spectra - spectra.max()) + np.float32(np.exp(-SPECTRAL_RANGE)))
    totals = np.vstack([np.zeros(spectra.shape[1]), np.cumsum(spectra, axis=0, dtype=np.float64)])

    def mean(first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        first = np.clip(first, 0, len(spectra) - 1)
        stop = np.clip(stop, first + 1, len(spectra))
        return (totals[stop] - totals[first]) / (stop - first)[:, None]

    quarters = np.diff(edges) // 4
    directions = np.diff(mean(edges[:-1] + quarters, edges[1:] - quarters), axis=0)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True) * np.sqrt(spectra.shape[1]) + 1e-9
    frames, span = np.arange(len(spectra)), evidence.frame_counts(CHANGE_SPAN)
    steps = mean(frames, frames + span) - mean(frames - span, frames)
    return (steps[rows] @ directions[:, :, None])[:, :, 0]


def _usual_lengths(sounds: Sequence[Sound], columns: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames that each stage would usually last at the rate of those around it, and whether it is a phone's."""
    seconds = np.array([usual_length(sound) for sound in sounds])[columns]
    is_phone = ~np.isnan(seconds)
    if not is_phone.any():
        return np.ones(len(lengths)), is_phone
    paces = lengths[is_phone] / seconds[is_phone]
    paces = np.minimum(paces, MOST_STRETCH * np.median(paces))
    window = np.ones(2 * RATE_NEIGHBOURS + 1)
    nearby = slice(RATE_NEIGHBOURS, -RATE_NEIGHBOURS)
    local_pace = np.convolve(paces * seconds[is_phone], window)[nearby] / np.convolve(seconds[is_phone], window)[nearby]
    usual = np.ones(len(lengths))
    usual[is_phone] = seconds[is_phone] * local_pace
    return usual, is_phone
