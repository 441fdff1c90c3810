"""A sound file's samples, through libsndfile where it reads them rightly, and otherwise through FFmpeg."""

import io
import itertools
import os
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from palato.errors import PalatoError
from palato.formats.containers import Samples, find_samples, is_unfinished

BLOCK = 1 << 17
_TRUNCATED = "truncated: the file ends before the length that its header gives"
_DAMAGED = "truncated or damaged: the sound cannot be decoded to its end"
_NO_LENGTH = 2**62  # libsndfile's count of frames is above this where the file states none.
# Playlists are left out: they would have FFmpeg open other files and addresses.
_FFMPEG_FORMATS = "mp3,aac,ac3,eac3,amr,flac,wv,ape,wav,w64,aiff,caf,ogg,mov,matroska,asf,avi,flv,mpeg,mpegts,mxf"
_FFMPEG_OPTIONS = {"format_whitelist": _FFMPEG_FORMATS, "protocol_whitelist": "none"}
# For the other formats, and for an MP3 without an encoder's header, FFmpeg's length is a guess.
_STATE_THEIR_LENGTH = {"mov", "matroska", "flac", "wv", "ape"}
_LEAST_SHARE, _LENGTH_SLACK = 0.98, 0.2  # A whole file reaches this share of its length, less these seconds.
_JITTER = 0.03  # Seconds by which a packet's time may be late without any sound being missing.
_LOST_FRAME = 0.9  # Nor is any missing unless the packet is late by this share of its own length.
_CLOCK_RESET = 1.0  # A step back of these seconds starts a new clock, as in joined camera files.


@dataclass(frozen=True)
class Source:
    """`read` yields float32 blocks (samples, channels). `seconds` is 0 where the file states no length."""

    rate: int
    channels: int
    seconds: float
    read: Callable[[], Iterator[np.ndarray]]


def open_source(path: Path) -> Source:
    """The file's content decides how it is read, as browsers and phones save any format under any name."""
    with path.open("rb") as file:
        head = file.read(1024)
        samples = find_samples(file)
        unfinished = samples if samples and is_unfinished(file, samples) else None
    if not head:
        raise PalatoError("the file is empty")
    if head.startswith(b"NIST_1A") and b"shorten" in head:
        raise PalatoError("shorten-compressed SPHERE is not supported; convert it with sph2pipe")
    if samples and samples.is_cut_short:
        raise PalatoError(_TRUNCATED)
    return _through_sndfile(path, head, unfinished) or _through_ffmpeg(path)


class _FinishedWav(io.FileIO):
    """An unfinished WAV file, read as if its header counted all the samples that it has."""

    def __init__(self, path: Path, samples: Samples) -> None:
        super().__init__(path)
        largest = 256 ** struct.calcsize(samples.size_format) - 1
        if samples.present > largest:
            self.close()
            raise PalatoError("holds more than the 4 GB that a WAV header can count; save it as RF64 or FLAC")
        self.mended = dict(enumerate(struct.pack(samples.size_format, samples.present), samples.size_at))

    def readinto(self, buffer: Any) -> int:
        first = self.tell()
        count = super().readinto(buffer) or 0
        for at, byte in self.mended.items():
            if first <= at < first + count:
                memoryview(buffer)[at - first] = byte
        return count


@contextmanager
def _sound_file(path: Path, unfinished: Samples | None) -> Iterator[Any]:
    # soundfile takes Windows' names as text, and fails on other systems' text if the locale cannot spell it.
    name = str(path) if os.name == "nt" else os.fsencode(path)
    with (
        _FinishedWav(path, unfinished) if unfinished else nullcontext(name) as file,
        soundfile.SoundFile(file) as sound,
    ):
        yield sound


def _through_sndfile(path: Path, head: bytes, unfinished: Samples | None) -> Source | None:
    """None for what libsndfile cannot read, for MP3, which it cuts short, and for FLAC of unknown length."""
    if _is_mpeg(head):
        return None
    try:
        with _sound_file(path, unfinished) as sound:
            _check_whole(sound, head)
            rate, channels, frames = sound.samplerate, sound.channels, sound.frames
            # libsndfile takes any bytes for headerless sound if their name ends in ".au" or ".snd".
            if sound.subtype.startswith("MPEG") or frames > _NO_LENGTH or sound.format == "RAW":
                return None
    except (soundfile.LibsndfileError, TypeError):  # For the ending ".raw", soundfile asks for a rate.
        return None

    def read() -> Iterator[np.ndarray]:
        count = 0
        try:
            with _sound_file(path, unfinished) as sound:
                while len(block := sound.read(BLOCK, "float32", always_2d=True)):
                    count += len(block)
                    yield block
        except soundfile.LibsndfileError as error:
            raise PalatoError(_DAMAGED) from error
        if count < frames:
            raise PalatoError(_TRUNCATED)

    return Source(rate, channels, frames / rate, read)


def _is_mpeg(head: bytes) -> bool:
    """Whether a file starts as MP3 or raw AAC does. libsndfile's decoder for those prints its complaints."""
    return head.startswith((b"ID3", b"\xff"))


def _check_whole(sound: Any, head: bytes) -> None:
    """SPHERE counts its samples, and Ogg marks its last page. libsndfile notes a missing mark only in its log."""
    counted = re.search(rb"sample_count -i (\d+)", head) if sound.format == "NIST" else None
    if counted and int(counted[1]) > sound.frames * sound.channels:
        raise PalatoError(_TRUNCATED)
    if sound.format == "OGG" and re.search("lacks an end-of-stream|Junk after the last page", sound.extra_info):
        raise PalatoError(_TRUNCATED)


@contextmanager
def _container(path: Path) -> Iterator[Any]:
    import av

    with path.open("rb") as file:
        try:
            container = av.open(file, "r", options=_FFMPEG_OPTIONS)
        except UnicodeDecodeError:  # A tag that is not UTF-8. Only the PyAV versions that mind it have this option.
            file.seek(0)
            lenient: dict[str, Any] = {"metadata_errors": "ignore"}
            container = av.open(file, "r", options=_FFMPEG_OPTIONS, **lenient)
        with container:
            yield container


def _through_ffmpeg(path: Path) -> Source:
    """The channels of all sound tracks side by side, on the file's clock, which starts with its picture or sound."""
    import av

    try:
        with _container(path) as container:
            tracks = [stream for stream in container.streams.audio if stream.codec_context]
            if not tracks and container.streams.video:
                raise PalatoError("has no sound track that palato can read")
            firsts = _first_frames(container, tracks)
            moving = [v for v in container.streams.video if not v.disposition & av.stream.Disposition.attached_pic]
            starts = [float(video.start_time * video.time_base) for video in moving if video.start_time is not None]
            origin = min([*starts, *(frame.time or 0.0 for frame in firsts.values())])
            seconds = _stated_seconds(container, tracks, origin)
            rate = max(frame.sample_rate for frame in firsts.values())
    except PalatoError:
        raise
    except (av.FFmpegError, ValueError, OSError) as error:
        raise PalatoError("not a sound file that palato can read, or one that is truncated") from error
    widths = [len(frame.layout.channels) for frame in firsts.values()]

    def read() -> Iterator[np.ndarray]:
        blocks = [_in_blocks(_track(path, index, first, rate, origin)) for index, first in firsts.items()]
        try:
            yield from _side_by_side(blocks, widths)
        except PalatoError:
            raise
        except (av.FFmpegError, ValueError) as error:
            raise PalatoError(_DAMAGED) from error

    return Source(rate, sum(widths), seconds, read)


def _first_frames(container: Any, tracks: list[Any]) -> dict[int, Any]:
    """The first frame of each track that has one, by the track's index."""
    firsts: dict[int, Any] = {}
    for packet in container.demux(tracks):
        if packet.stream.index not in firsts and (frames := packet.decode()):
            firsts[packet.stream.index] = frames[0]
        if len(firsts) == len(tracks):
            break
    if not firsts:
        raise PalatoError("holds no samples")
    return dict(sorted(firsts.items()))


def _stated_seconds(container: Any, tracks: list[Any], origin: float) -> float:
    import av

    if all(track.duration for track in tracks):
        return max(float(((t.start_time or 0) + t.duration) * t.time_base) for t in tracks) - origin
    return (container.duration or 0) / av.time_base


def _frames(container: Any, index: int) -> Iterator[Any]:
    """A track's decoded frames. Whether the file is whole is judged by all tracks, as a picture may outlast a sound."""
    import av

    reached, decoder = 0.0, container.streams[index].codec_context
    if decoder.name == "alac" and container.format.name == "caf":
        decoder.options = {"flags2": "+skip_manual"}  # The last packet is short already, and needs no trimming.
    for packet in container.demux([*container.streams.audio, *container.streams.video]):
        if packet.pts is not None:
            reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream.index == index:
            yield from packet.decode()
    kind = container.format.name.partition(",")[0]
    is_stated = kind in _STATE_THEIR_LENGTH or (kind == "mp3" and container.start_time)
    if is_stated and reached < _LEAST_SHARE * (container.duration or 0) / av.time_base - _LENGTH_SLACK:
        raise PalatoError(_TRUNCATED)


def _track(path: Path, index: int, first: Any, rate: int, origin: float) -> Iterator[np.ndarray]:
    """A track's samples from the time `origin`, with silence before a late start and in any gap."""
    import av

    converter, width = av.AudioResampler("flt", first.layout, rate), len(first.layout.channels)
    count = 0
    with _container(path) as container:
        for frame in itertools.chain(_frames(container, index), [None]):
            if frame is not None and frame.time is not None:
                late = frame.time - origin - count / rate
                if late < -_CLOCK_RESET:
                    origin += late
                elif late > max(_JITTER, _LOST_FRAME * frame.samples / frame.sample_rate) or not count:
                    missing = max(round(late * rate), 0)
                    count += missing
                    for start in range(0, missing, BLOCK):
                        yield np.zeros((min(BLOCK, missing - start), width), np.float32)
            for converted in converter.resample(frame):
                count += converted.samples
                yield converted.to_ndarray().reshape(-1, width)


def _in_blocks(pieces: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The same samples in blocks of one size, but for the last."""
    waiting: list[np.ndarray] = []
    count = 0
    for piece in pieces:
        waiting.append(piece)
        count += len(piece)
        while count >= BLOCK:
            joined = np.concatenate(waiting)
            yield joined[:BLOCK]
            waiting, count = [joined[BLOCK:]], count - BLOCK
    if count:
        yield np.concatenate(waiting)


def _side_by_side(tracks: list[Iterator[np.ndarray]], widths: list[int]) -> Iterator[np.ndarray]:
    """Blocks with the channels of all tracks. A track that ends early goes on in silence."""
    columns = [0, *itertools.accumulate(widths)]
    for blocks in itertools.zip_longest(*tracks, fillvalue=np.zeros((0, 1), np.float32)):
        joined = np.zeros((max(map(len, blocks)), columns[-1]), np.float32)
        for block, (left, right) in zip(blocks, itertools.pairwise(columns), strict=True):
            joined[: len(block), left:right] = block
        yield joined
