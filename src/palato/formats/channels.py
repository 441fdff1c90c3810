"""Which channel of a recording holds the speech."""

from collections.abc import Iterable

import numpy as np

from palato.errors import PalatoError

_SILENT = 1e-3  # Of the strongest channel's power.
_STEADY = 0.5  # Hiss and hum: the power's standard deviation over time, as a share of its mean.
_ALIKE = 0.7


def choose_channel(blocks: Iterable[np.ndarray], rate: int) -> int:
    """The strongest of the channels, counted from 0, if all that are not silent hold the same sound.

    They are compared by their magnitude spectra, which phase and the distance between microphones do not change. One
    channel is taken, as a mix of delayed or inverted copies would cancel.
    """
    size = 1 << (rate // 40).bit_length()
    powers, products = [], np.zeros((1, 1))
    for block in blocks:
        padded = np.pad(block - block.mean(axis=0), ((0, -len(block) % size), (0, 0)))
        frames = padded.T.reshape(block.shape[1], -1, size)
        spectra = np.abs(np.fft.rfft(frames * np.hanning(size).astype(np.float32)))[:, :, 2 : size * 8000 // rate]
        powers.append(np.square(frames, dtype=np.float64).mean(axis=2)[:, : max(1, len(block) // size)])
        # Tilted upwards, since a laryngograph shares the lowest harmonics with the voice.
        tilted = (spectra * np.arange(2.0, spectra.shape[2] + 2)).reshape(len(frames), -1)
        products = products + tilted @ tilted.T
    power = np.hstack(powers)
    mean = power.mean(axis=1)
    is_varied = power.std(axis=1) > _STEADY * mean
    is_live = (mean > _SILENT * mean.max()) & (is_varied | (mean > 0.1 * mean.max()))
    if (is_live & is_varied).any():
        is_live &= is_varied
    best = int(np.argmax(mean * is_live))
    likeness = products[best] / np.sqrt(products[best, best] * products.diagonal() + 1e-300)
    if (is_live & (likeness < _ALIKE)).any():
        numbers = " or ".join(str(channel + 1) for channel in np.flatnonzero(is_live))
        raise PalatoError(f"its channels hold different signals; choose the speech with --channel {numbers}")
    return best
