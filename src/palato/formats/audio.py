"""Any recording as a stream of mono float32 blocks at 16 kHz."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike

from palato.errors import PalatoError, naming
from palato.formats.channels import choose_channel
from palato.timebase import RATE

# libsndfile cuts some MP3 files short, so FFmpeg reads those too.
_FFMPEG_SUFFIXES = {".mp3", ".m4a", ".mp4", ".aac", ".webm", ".wma", ".amr", ".3gp", ".mka", ".mov"}
SUFFIXES = _FFMPEG_SUFFIXES | {
    ".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".aifc", ".sph", ".nist", ".au", ".caf", ".w64",
}  # fmt: skip
# Playlists are left out: they would have FFmpeg open other files and addresses.
_FFMPEG_OPTIONS = {"format_whitelist": "mp3,mov,matroska,aac,ogg,asf,amr,wav", "protocol_whitelist": "none"}
MOST_HOURS = 10
RATES = (4_000, 384_000)
_BLOCK = 1 << 17
_UNKNOWN_SIZE = 0x7F000000  # Recorders that stream write about 2**31 or more as the size.
_TRUNCATED = "truncated: the file ends before the length that its header gives"


@dataclass
class Audio:
    """`read` yields blocks (samples, channels) at the file's own `rate`. `channel` counts from 1."""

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
        if self.channel is not None and self.channels > 1 and not 1 <= self.channel <= self.channels:
            raise PalatoError(f"has {self.channels} channels, so --channel {self.channel} is none of them")
        _check_length(self.stated_seconds)

    def blocks(self) -> Iterator[np.ndarray]:
        """The speech at 16 kHz. Afterwards `seconds` and `clipped_share` hold for the whole recording."""
        with naming(self.name):
            if self.channels > 1 and self.channel is None:
                self.channel = 1 + choose_channel(self._checked(), self.rate)
            column = self.channel - 1 if self.channel and self.channels > 1 else 0
            resampler = Resampler(self.rate)
            self._peaks = []
            for block in self._checked():
                mono = np.ascontiguousarray(block[:, column])
                size = np.abs(mono)
                self._peaks.append((peak := float(size.max()), int(np.count_nonzero(size > 0.995 * peak))))
                yield resampler.push(mono)
            yield resampler.finish()

    def _checked(self) -> Iterator[np.ndarray]:
        count = 0
        for block in filter(len, self.read()):
            if not np.abs(block).max() < 1e12:
                at = (count + int(np.argmin((np.abs(block) < 1e12).all(axis=1)))) / self.rate
                raise PalatoError(f"holds samples that are NaN or infinite, first at {at:.3f} s")
            count += len(block)
            _check_length(count / self.rate)
            yield block
        if not count:
            raise PalatoError("holds no samples")
        self.seconds = count / self.rate

    def samples(self) -> np.ndarray:
        return np.concatenate(list(self.blocks()))

    @property
    def clipped_share(self) -> float:
        """The share of samples at the recording's peak, less the few that any peak has."""
        top = max(peak for peak, _ in self._peaks)
        return max(sum(count for peak, count in self._peaks if peak > 0.99 * top) - 8, 0) / (self.seconds * self.rate)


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
    half = 2.0 ** (8 * (values.dtype.itemsize % 8 or 2) - 1)
    return (values.astype(np.float32) - (half if values.dtype.kind == "u" else 0)) / np.float32(half)


def from_samples(samples: ArrayLike, rate: float, channel: int | None = None) -> Audio:
    """From an array (samples,), (samples, channels) or (channels, samples)."""
    with naming("samples"):
        values = as_floats(samples)
        if values.ndim not in (1, 2) or (values.ndim == 2 and min(values.shape) > 64):
            raise PalatoError(f"an array of shape {values.shape} is not sound")
        values = values[:, None] if values.ndim == 1 else values.T if 0 < len(values) < values.shape[1] else values
        return Audio(
            "samples", round(rate), values.shape[1], len(values) / max(rate, 1),
            lambda: (values[start : start + _BLOCK] for start in range(0, len(values), _BLOCK)), channel,
        )  # fmt: skip


def open_audio(path: Path, channel: int | None = None) -> Audio:
    with naming(path):
        with path.open("rb") as file:
            head = file.read(1024)
        if not head:
            raise PalatoError("the file is empty")
        if head.startswith(b"NIST_1A") and b"shorten" in head:
            raise PalatoError("shorten-compressed SPHERE is not supported; convert it with sph2pipe")
        if path.suffix.lower() in _FFMPEG_SUFFIXES:
            return _open_with_ffmpeg(path, channel)
        try:
            with _sound_file(path) as sound:
                _check_whole(sound, head)
                rate, channels, frames = sound.samplerate, sound.channels, sound.frames
        except soundfile.LibsndfileError:  # Browsers and phones save WebM and AAC under any name.
            return _open_with_ffmpeg(path, channel)
        frames = frames if frames < 2**62 else 0
        return Audio(str(path), rate, channels, frames / rate, lambda: _read_with_sndfile(path, frames), channel)


def _sound_file(path: Path) -> Any:
    """soundfile takes Windows' names as text, and fails on other systems' text if the locale cannot spell it."""
    return soundfile.SoundFile(str(path) if os.name == "nt" else os.fsencode(path))


def _check_whole(sound: Any, head: bytes) -> None:
    """libsndfile reads a cut file as a shorter one, and says so only in its log."""
    sizes = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", sound.extra_info)
    counted = re.search(rb"sample_count -i (\d+)", head) if sound.format == "NIST" else None
    if (
        (sizes and int(sizes[2]) + 1 < int(sizes[1]) < _UNKNOWN_SIZE)
        or (counted and int(counted[1]) > sound.frames * sound.channels)
        or (sound.format == "OGG" and re.search("lacks an end-of-stream|Junk after the last page", sound.extra_info))
    ):
        raise PalatoError(_TRUNCATED)


def _read_with_sndfile(path: Path, expected: int) -> Iterator[np.ndarray]:
    try:
        with _sound_file(path) as sound:
            while len(block := sound.read(_BLOCK, "float32", always_2d=True)):
                expected -= len(block)
                yield block
    except soundfile.LibsndfileError as error:
        raise PalatoError("truncated or damaged: the sound cannot be decoded to its end") from error
    if expected > 0:
        raise PalatoError(_TRUNCATED)


def _open_with_ffmpeg(path: Path, channel: int | None) -> Audio:
    import av

    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", options=_FFMPEG_OPTIONS, metadata_errors="ignore") as container,
        ):
            stream = container.streams.audio[0]
            first = next(container.decode(stream))
            seconds = float((stream.duration or 0) * (stream.time_base or 0)) or (container.duration or 0) / 1e6
            # Only an MP3 with an encoder's header states its length; for bare MP3 and AAC, FFmpeg guesses.
            is_stated = container.format.name not in ("mp3", "aac") or bool(stream.start_time)
    except (av.FFmpegError, IndexError, StopIteration, OSError) as error:
        raise PalatoError("not a sound file that palato can read, or one that is truncated") from error

    def read() -> Iterator[np.ndarray]:
        converter = av.AudioResampler("fltp", first.layout, first.sample_rate, frame_size=_BLOCK)
        count = 0
        try:
            with (
                path.open("rb") as file,
                av.open(file, "r", options=_FFMPEG_OPTIONS, metadata_errors="ignore") as source,
            ):
                for packet in source.demux(audio=0):
                    for frame in [*packet.decode(), *([None] if packet.dts is None and not packet.size else [])]:
                        for converted in converter.resample(frame):
                            count += converted.samples
                            yield converted.to_ndarray().T
        except (av.FFmpegError, ValueError) as error:
            raise PalatoError("truncated or damaged: the sound cannot be decoded to its end") from error
        if is_stated and count / first.sample_rate < 0.98 * seconds - 0.2:
            raise PalatoError(_TRUNCATED)

    return Audio(str(path), first.sample_rate, len(first.layout.channels), seconds, read, channel)
