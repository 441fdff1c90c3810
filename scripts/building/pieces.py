"""Labelled sound as a list of pieces, which can be cut, swapped and joined without losing their labels."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from palato.phones.alphabets import SILENCE, Phone
from palato.phones.ipa import Traits
from palato.timebase import RATE

_ONGLIDE_SHARE = 0.6  # Of a diphthong.


@dataclass(frozen=True)
class Piece:
    """Segment `index` of a phone, a pause, or sound of unknown content. A stop's closure and burst may be two."""

    samples: np.ndarray
    phone: Phone = SILENCE
    index: int = 0
    begins_phone: bool = True
    begins_word: bool = False

    @property
    def traits(self) -> Traits:
        return self.phone.segments[self.index] if self.phone.segments else frozenset()

    @property
    def is_pause(self) -> bool:
        return self.phone.ipa == SILENCE.ipa

    @property
    def is_whole(self) -> bool:
        """Whether this is all of one known phone."""
        return len(self.phone.segments) == 1 and not self.traits & {"closure", "release", "aspiration"}


@dataclass(frozen=True)
class Clip:
    """`group` is the corpus or language that sets how often the clip is drawn, and how common each phone is in it."""

    pieces: Sequence[Piece]
    group: str
    speaker: str
    is_child: bool
    sound: int


def pieces_of(samples: np.ndarray, phone: Phone, *, begins_phone: bool, begins_word: bool) -> list[Piece]:
    """A piece for each of the phone's segments."""
    count = max(len(phone.segments), 1)
    shares = [0, _ONGLIDE_SHARE, 1] if count == 2 else np.linspace(0, 1, count + 1)
    edges = [round(share * len(samples)) for share in shares]
    return [
        Piece(samples[start:stop], phone, index, begins_phone and index == 0, begins_word and index == 0)
        for index, (start, stop) in enumerate(itertools.pairwise(edges))
        if stop > start
    ]


def pause(count: int) -> Piece:
    return Piece(np.zeros(count, np.float32))


def length(pieces: Iterable[Piece]) -> int:
    return sum(len(piece.samples) for piece in pieces)


def joined(pieces: Sequence[Piece]) -> np.ndarray:
    return np.concatenate([piece.samples for piece in pieces], dtype=np.float32)


def with_sound(pieces: Sequence[Piece], samples: np.ndarray) -> list[Piece]:
    """The same labels, stretched evenly over other samples."""
    edges = np.cumsum([0, *(len(piece.samples) for piece in pieces)])
    edges = (edges * (len(samples) / edges[-1])).round().astype(int)
    return [
        replace(piece, samples=samples[start:stop])
        for piece, start, stop in zip(pieces, edges, edges[1:], strict=False)
        if stop > start
    ]


def window(pieces: Sequence[Piece], start: int, count: int) -> list[Piece]:
    """`count` samples from `start`, cut wherever they fall; a pause fills what lies beyond the ends."""
    found, at = [], -start
    if at > 0:
        found.append(pause(min(at, count)))
    for piece in pieces:
        if at + len(piece.samples) > 0 and at < count:
            found.append(replace(piece, samples=piece.samples[max(-at, 0) : count - at]))
        at += len(piece.samples)
    if missing := count - length(found):
        found.append(pause(missing))
    return found


def faded(samples: np.ndarray, rise: float, fall: float) -> np.ndarray:
    """Rising from nothing and falling to it over these seconds."""
    places = np.arange(1, len(samples) + 1, dtype=np.float32) / RATE
    return samples * np.minimum(places / (rise + 1e-9), 1) * np.minimum(places[::-1] / (fall + 1e-9), 1)
