"""Where a sound file's samples lie, and how many bytes of them its header promises, by each container's own rules.

Decoders read a file that was cut short as a shorter one, and an unfinished one only as far as its header says.
"""

import os
import re
import struct
from dataclasses import dataclass
from typing import BinaryIO

_MOST_CHUNKS = 1000
# A recorder that streams cannot know the size, and writes a number at or just below one of these.
_ENDLESS = (2**31, 2**32, 2**63, 2**64)
_NEARLY = 2**24
_TAGS = (b"ID3", b"id3 ", b"TAG", b"APETAGEX", b"LIST")
_CHUNK_HEADER = 8
_RF64_SIZE_AT = 28  # In the `ds64` chunk, which comes first.


@dataclass(frozen=True)
class _Chunks:
    """A container of chunks, each a name and a size before its content. `size_format` is in `struct`'s notation."""

    first: int
    size_format: str
    alignment: int = 2
    samples_name: bytes = b"data"
    name_bytes: int = 4
    size_includes_header: bool = False


_CHUNKED = {
    b"RIFF": _Chunks(12, "<I"),
    b"RIFX": _Chunks(12, ">I"),
    b"RF64": _Chunks(12, "<I"),
    b"BW64": _Chunks(12, "<I"),
    b"FORM": _Chunks(12, ">I", samples_name=b"SSND"),
    b"caff": _Chunks(8, ">Q", alignment=1),
    b"riff": _Chunks(40, "<Q", alignment=8, name_bytes=16, size_includes_header=True),  # Wave64.
}
_AU = {b".snd": ">I", b"dns.": "<I"}


@dataclass(frozen=True)
class Samples:
    """The header states, at the byte `size_at`, that `stated` bytes of sound begin at `start`; `present` follow."""

    start: int
    stated: int
    present: int
    size_at: int
    size_format: str

    @property
    def is_cut_short(self) -> bool:
        is_endless = any(0 <= endless - self.stated <= _NEARLY for endless in _ENDLESS)
        return not is_endless and self.stated > self.present + 1  # Some count a padding byte and do not write it.


def _number(file: BinaryIO, at: int, size_format: str) -> int:
    file.seek(at)
    return struct.unpack(size_format, file.read(struct.calcsize(size_format)))[0]


def find_samples(file: BinaryIO) -> Samples | None:
    """None unless the file is WAV, RF64, Wave64, AIFF, CAF or AU, with a header that leads to its samples."""
    length = file.seek(0, os.SEEK_END)
    file.seek(0)
    magic = file.read(4)
    try:
        if magic in _AU:
            start = _number(file, 4, _AU[magic])
            return Samples(start, _number(file, 8, _AU[magic]), length - start, 8, _AU[magic])
        found = _samples_chunk(file, _CHUNKED[magic], length) if magic in _CHUNKED else None
        if found and magic in (b"RF64", b"BW64"):
            return Samples(found.start, _number(file, _RF64_SIZE_AT, "<Q"), found.present, _RF64_SIZE_AT, "<Q")
    except struct.error:
        return None
    return found


def _samples_chunk(file: BinaryIO, chunks: _Chunks, length: int) -> Samples | None:
    at, header = chunks.first, chunks.name_bytes + struct.calcsize(chunks.size_format)
    for _ in range(_MOST_CHUNKS):
        if at + header > length:
            break
        file.seek(at)
        name, size_at = file.read(4), at + chunks.name_bytes
        size = _number(file, size_at, chunks.size_format)
        if chunks.size_includes_header:
            size -= header
        if name == chunks.samples_name:
            return Samples(at + header, size, length - at - header, size_at, chunks.size_format)
        at += header + size + -size % chunks.alignment
    return None


def is_unfinished(file: BinaryIO, samples: Samples) -> bool:
    """Whether a WAV file goes on past its stated samples with more sound, and not with another chunk or a tag."""
    file.seek(0)
    beyond = samples.present - samples.stated
    if file.read(4) not in (b"RIFF", b"RF64") or beyond < _CHUNK_HEADER:
        return False
    for padding in range(1 + samples.stated % 2):  # Not every program pads an odd size.
        file.seek(samples.start + samples.stated + padding)
        following = file.read(_CHUNK_HEADER)
        is_chunk = re.match(rb"[\w ]{4}", following) and int.from_bytes(following[4:], "little") <= beyond
        if is_chunk or following.startswith(_TAGS):
            return False
    return True
