"""Any recording as a stream of mono float32 blocks, at 16 kHz or at its own rate."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import ArrayLike

from palato.errors import PalatoError, naming
from palato.formats.channels import choose_channel
from palato.formats.decoders import BLOCK, open_source
from palato.timebase import RATE

# Best first: of two copies of a recording, the one without loss or picture is preferred.
SUFFIXES = (
    ".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".sph", ".nist", ".au", ".snd", ".caf",
    ".wv", ".ape", ".voc", ".ircam", ".paf", ".pvf", ".avr", ".svx", ".8svx", ".sds", ".wve",
    ".ogg", ".oga", ".opus", ".spx", ".mp3", ".mp2", ".mpga", ".m4a", ".m4b", ".m4r", ".aac", ".adts", ".ac3", ".eac3",
    ".wma", ".amr", ".awb", ".3ga", ".mka", ".weba",
    ".webm", ".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3gpp", ".3g2", ".mkv", ".ogv", ".avi", ".wmv", ".asf", ".flv",
    ".f4v", ".mts", ".m2ts", ".mpg", ".mpeg", ".vob", ".mxf",
)  # fmt: skip
# How sound files start, for those whose ending says nothing, or has other uses, as ".ts" has.
_SIGNATURES = (
    rb"RIF[FX]....WAVE", rb"RF64", rb"riff\x2e\x91", rb"FORM....AIF", rb"fLaC", rb"OggS", rb"caff\x00", rb"\.snd\x00",
    rb"NIST_1A", rb"ID3[\x02-\x04]", rb"#!AMR", rb"....ftyp(M4|mp4|iso|3g|qt|dash)",
    rb"\x64\xa3.\x00",  # IRCAM.
    rb"\x1a\x45\xdf\xa3",  # Matroska and WebM.
    rb"G[\x00\x40].{186}G",  # Two packets of an MPEG transport stream.
)  # fmt: skip
_WITHOUT_SIGNATURE = (".htk", ".mat", ".xi", ".mpc", ".iff", ".sf", ".m2t")  # Only opening these tells.
MOST_HOURS = 10
RATES = (4_000, 384_000)
_MOST_CHANNELS = 64
_LARGEST_SAMPLE = 1e12
_AT_PEAK = 0.995  # Samples above this share of a block's peak count as at the peak.
_NATURAL_PEAKS = 8  # So many samples are at the peak of any recording.
_DITHER_STEPS, _DITHER_PEAK = 4, 0.05  # Dither spans few steps of a file's resolution, and is faint even in 8 bits.


@dataclass
class Audio:
    """`read` yields blocks (samples, channels) at the file's own `rate`.

    `channel` counts from 1. If it is not given, reading the sound chooses it. It is None for a mono recording.
    """

    name: str
    rate: int
    channels: int
    stated_seconds: float
    read: Callable[[], Iterator[np.ndarray]]
    channel: int | None = None
    seconds: float = 0.0
    _peaks: list[tuple[float, int]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not RATES[0] <= self.rate <= RATES[1]:
            raise PalatoError(f"a sampling rate of {self.rate} Hz is outside {RATES[0]} to {RATES[1]} Hz")
        if self.channels == 1:
            self.channel = None
        elif self.channel is not None and not 1 <= self.channel <= self.channels:
            raise PalatoError(f"has {self.channels} channels, so --channel {self.channel} is none of them")
        _check_length(self.stated_seconds)

    def all_channels(self) -> Iterator[np.ndarray]:
        """Blocks (samples, channels) at the file's own rate. Afterwards `seconds` holds."""
        count = 0
        for block in filter(len, self.read()):
            if not np.abs(block).max() < _LARGEST_SAMPLE:
                at = (count + int(np.argmin((np.abs(block) < _LARGEST_SAMPLE).all(axis=1)))) / self.rate
                raise PalatoError(f"holds samples that are NaN or infinite, first at {at:.3f} s")
            count += len(block)
            _check_length(count / self.rate)
            yield block
        if not count:
            raise PalatoError("holds no samples")
        self.seconds = count / self.rate

    def original_blocks(self) -> Iterator[np.ndarray]:
        """The speech's channel at the file's own rate. Afterwards `channel`, `seconds` and `clipped_share` hold."""
        with naming(self.name):
            if self.channels > 1 and self.channel is None:
                self.channel = 1 + choose_channel(self.all_channels(), self.rate)
            peaks = []
            for block in self.all_channels():
                mono = np.ascontiguousarray(block[:, (self.channel or 1) - 1])
                peaks.append(_peak(mono))
                yield mono
            self._peaks = peaks

    def blocks(self) -> Iterator[np.ndarray]:
        """`original_blocks` at 16 kHz."""
        resampler = Resampler(self.rate)
        for block in self.original_blocks():
            yield resampler.push(block)
        yield resampler.finish()

    def original_samples(self) -> np.ndarray:
        return np.concatenate(list(self.original_blocks()))

    def samples(self) -> np.ndarray:
        return np.concatenate(list(self.blocks()))

    @property
    def clipped_share(self) -> float:
        """The share of samples at the recording's peak, less the few that any peak has."""
        top = max(peak for peak, _ in self._peaks)
        at_top = sum(count for peak, count in self._peaks if peak > _AT_PEAK**2 * top)
        return max(at_top - _NATURAL_PEAKS, 0) / (self.seconds * self.rate)


def _peak(samples: np.ndarray) -> tuple[float, int]:
    """The largest size of a sample, and how many reach it. Dither is always at its peak, and is not counted."""
    sizes = np.abs(samples)
    peak = float(sizes.max())
    if 0 < peak < _DITHER_PEAK and peak <= _DITHER_STEPS * sizes[sizes > 0].min():
        return peak, 0
    return peak, int(np.count_nonzero(sizes > _AT_PEAK * peak))


class Resampler:
    """Blocks at any rate to blocks at 16 kHz, without drift. `quick` trades a little stop band for less delay."""

    def __init__(self, rate: float, *, quick: bool = False) -> None:
        self.stream = None if rate == RATE else soxr.ResampleStream(rate, RATE, 1, quality="LQ" if quick else "HQ")

    def push(self, samples: np.ndarray) -> np.ndarray:
        return self.stream.resample_chunk(samples) if self.stream else samples

    def finish(self) -> np.ndarray:
        nothing = np.zeros(0, np.float32)
        return self.stream.resample_chunk(nothing, last=True) if self.stream else nothing


def _check_length(seconds: float) -> None:
    if seconds > MOST_HOURS * 3600:
        raise PalatoError(f"longer than the limit of {MOST_HOURS} hours; cut it into parts")


def as_floats(samples: ArrayLike) -> np.ndarray:
    """Samples as float32, integers scaled to [-1, 1). No format has 64 bits, so Python's own integers count as 16."""
    values = np.asarray(samples)
    if values.dtype.kind not in "fiu":
        raise PalatoError("samples must be real numbers")
    if values.dtype.kind == "f":
        return values.astype(np.float32, copy=False)
    bits = 16 if values.dtype.itemsize == 8 else 8 * values.dtype.itemsize
    half = 2.0 ** (bits - 1)
    middle = half if values.dtype.kind == "u" else 0
    return (values.astype(np.float32) - middle) / np.float32(half)


def from_samples(samples: ArrayLike, rate: float, channel: int | None = None) -> Audio:
    """From an array (samples,), (samples, channels) or (channels, samples)."""
    with naming("samples"):
        values = as_floats(samples)
        if values.ndim not in (1, 2) or (values.ndim == 2 and min(values.shape) > _MOST_CHANNELS):
            raise PalatoError(f"an array of shape {values.shape} is not sound")
        if values.ndim == 1:
            values = values[:, None]
        elif 0 < len(values) < values.shape[1]:
            values = values.T

        def read() -> Iterator[np.ndarray]:
            return (values[start : start + BLOCK] for start in range(0, len(values), BLOCK))

        return Audio("samples", round(rate), values.shape[1], len(values) / max(rate, 1), read, channel)


def open_audio(path: Path, channel: int | None = None) -> Audio:
    """A sound or video file. The channels of several sound tracks are numbered on from one track to the next."""
    with naming(path):
        source = open_source(path)
        return Audio(str(path), source.rate, source.channels, source.seconds, source.read, channel)


def starts_like_sound(path: Path) -> bool:
    """Whether a file's first bytes are those of a sound or video file."""
    try:
        if path.suffix.lower() in _WITHOUT_SIGNATURE:
            return bool(open_source(path))
        with path.open("rb") as file:
            return re.match(b"|".join(_SIGNATURES), file.read(256), re.DOTALL) is not None
    except (OSError, PalatoError):
        return False
