"""Which channel of a recording holds the speech, and which holds each speaker."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from palato.errors import PalatoError
from palato.timebase import frame_times, interval_at, smooth

_FRAME_SECONDS = 0.025  # At least; a frame's samples are a power of two.
_LOWEST_BIN, _HIGHEST_HERTZ = 2, 8000
_TINY = 1e-30

_FAINT_DB = 30  # So far below the strongest, a channel matters only if it has sound of its own.
_DEAD_DB = 60
_STEADY = 0.5  # Hiss and hum: the power's standard deviation over time, as a share of its mean.
_ALIKE = 0.7

_SMOOTHING_FRAMES = 2
_LOUD_DB = 15  # A channel's loud frames are within this of its top.
_ABOVE_FLOOR_DB = 10
_OWN_SOUND_DB = 10  # The balance between two microphones that hear one speaker moves by less.
_LEAST_SECONDS, _LEAST_SHARE = 0.2, 0.02

_APART_DB = 6  # Speakers have a channel each if the balance between the channels differs by this from one to another.
_MISMATCH_DB = 15  # The most by which the gains of two speakers' microphones are taken to differ.


@dataclass(frozen=True)
class _Survey:
    """`power` (channels, frames) in frames of `step` seconds, and the `products` of the channels' spectra."""

    power: np.ndarray
    step: float
    products: np.ndarray


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + _TINY)


def _survey(blocks: Iterable[np.ndarray], rate: int) -> _Survey:
    size = 1 << int(rate * _FRAME_SECONDS).bit_length()
    window, bins = np.hanning(size).astype(np.float32), slice(_LOWEST_BIN, size * _HIGHEST_HERTZ // rate)
    powers, products = [], np.zeros((1, 1))
    for block in blocks:
        padded = np.pad(block - block.mean(axis=0), ((0, -len(block) % size), (0, 0)))
        frames = padded.T.reshape(block.shape[1], -1, size)
        spectra = np.abs(np.fft.rfft(frames * window))[:, :, bins]
        whole_frames = max(1, len(block) // size)
        powers.append(np.square(spectra[:, :whole_frames], dtype=np.float64).sum(axis=2))
        # Tilted upwards, since a laryngograph shares the lowest harmonics with the voice.
        tilted = (spectra * (_LOWEST_BIN + np.arange(spectra.shape[2], dtype=float))).reshape(len(frames), -1)
        products = products + tilted @ tilted.T
    return _Survey(np.hstack(powers), size / rate, products)


def choose_channel(blocks: Iterable[np.ndarray], rate: int) -> int:
    """The strongest channel that is not mere hiss or hum, counted from 0. Refuses if another holds something else.

    Channels are compared by their magnitude spectra and loudness, which phase and the distance between microphones do
    not change. One channel is taken, as a mix of delayed or inverted copies would cancel.
    """
    survey = _survey(blocks, rate)
    mean = survey.power.mean(axis=1)
    below = _decibels(mean.max()) - _decibels(mean)
    is_varied = survey.power.std(axis=1) > _STEADY * mean
    is_candidate = below < _FAINT_DB
    if (is_candidate & is_varied).any():
        is_candidate &= is_varied
    else:
        is_candidate &= below < _ABOVE_FLOOR_DB
    best = int(np.argmax(np.where(is_candidate, mean, -1)))
    likeness = survey.products[best] / np.sqrt(survey.products[best, best] * survey.products.diagonal() + _TINY**2)
    rivals = [
        other
        for other in np.flatnonzero((below < _DEAD_DB) & (mean > 0)).tolist()
        if other != best and ((is_candidate[other] and likeness[other] < _ALIKE) or _has_own_sound(survey, other, best))
    ]
    if rivals:
        numbers = " or ".join(str(channel + 1) for channel in sorted([best, *rivals]))
        raise PalatoError(f"its channels hold different signals; choose the speech with --channel {numbers}")
    return best


def _has_own_sound(survey: _Survey, channel: int, best: int) -> bool:
    """Whether a channel is at times far louder than a copy of the best one would be, as when speakers take turns."""
    level, best_level = _decibels(smooth(survey.power[[channel, best]].T, _SMOOTHING_FRAMES)).T
    balance = level - best_level
    balance_of_a_copy = np.percentile(balance[best_level > np.percentile(best_level, 99) - _LOUD_DB], 10)
    floor = np.percentile(_decibels(survey.power[channel]), 10)
    is_loud = level > max(np.percentile(level, 99) - _LOUD_DB, floor + _ABOVE_FLOOR_DB)
    is_own = is_loud & (balance > balance_of_a_copy + _OWN_SOUND_DB)
    # Smoothing spreads a click over several frames, so only those count that are loud in themselves.
    is_own &= _decibels(survey.power[channel]) > floor + _ABOVE_FLOOR_DB
    return bool(is_own.sum() >= max(_LEAST_SECONDS / survey.step, _LEAST_SHARE * is_loud.sum()))


def speakers_channels(
    blocks: Iterable[np.ndarray], rate: int, turns: Sequence[Sequence[tuple[float, float]]]
) -> list[int] | None:
    """Each speaker's channel, counted from 0, or None if they share one. `turns` are each one's times in seconds.

    A speaker's channel is the loudest while that speaker alone talks. Speakers who never talk alone, and are as many
    as the channels, take them in order, as in the Montreal Forced Aligner's corpora.
    """
    survey = _survey(blocks, rate)
    times = frame_times(survey.power.shape[1], survey.step)
    talks = np.array([interval_at(times, [a for a, _ in own], [b for _, b in own]) >= 0 for own in turns])
    if not talks.any(axis=1).all():
        return None
    alone = talks & (talks.sum(axis=0) == 1)
    talks_alone = alone.sum(axis=1) * survey.step >= _LEAST_SECONDS
    if not talks_alone.any() and len(turns) == len(survey.power):
        likeness = survey.products[0, -1] / np.sqrt(survey.products[0, 0] * survey.products[-1, -1] + _TINY**2)
        are_all_live = np.ptp(_decibels(survey.power.mean(axis=1))) < _FAINT_DB
        return list(range(len(turns))) if are_all_live and likeness < _ALIKE else None
    frames = np.where(talks_alone[:, None], alone, talks)
    levels = _decibels(np.array([survey.power[:, own].mean(axis=1) for own in frames]))  # (speakers, channels)
    channels = levels.argmax(axis=1)
    if len(set(channels)) == 1:  # One microphone may be set louder than the others.
        is_within_reach = levels > levels.max(axis=1, keepdims=True) - _MISMATCH_DB
        channels = np.where(is_within_reach, levels - levels.mean(axis=0), -np.inf).argmax(axis=1)
    # `leads[a, b]` is how much louder speaker a is on their own channel than on speaker b's.
    leads = levels[np.arange(len(levels)), channels][:, None] - levels[:, channels]
    are_apart = channels[:, None] != channels
    return channels.tolist() if are_apart.any() and (leads + leads.T)[are_apart].min() >= _APART_DB else None
