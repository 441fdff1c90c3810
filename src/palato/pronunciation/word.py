"""A word of a transcript with the ways to say it."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Pronunciation = tuple[str, ...]

# The variants of a compound multiply, and each is a path for the decoder to search.
_MOST_COMBINATIONS = 12


@dataclass(frozen=True)
class Word:
    """`spelling` is the user's own, without the punctuation around it. The likeliest pronunciation comes first.

    A word without pronunciations stands for any sound. It is a mark such as [laughs] or, if `is_guessed`, a word
    that nothing could pronounce.
    """

    spelling: str
    pronunciations: tuple[Pronunciation, ...] = ()
    is_guessed: bool = False

    @property
    def is_mark(self) -> bool:
        return not self.pronunciations and not self.is_guessed


def distinct(pronunciations: Iterable[Pronunciation]) -> tuple[Pronunciation, ...]:
    """In their order, without repeats and empty ones."""
    return tuple(dict.fromkeys(phones for phones in pronunciations if phones))


def in_sequence(parts: Sequence[Sequence[Pronunciation]]) -> tuple[Pronunciation, ...]:
    """The ways to say several parts one after another; none if a part has none."""
    combinations = itertools.islice(itertools.product(*parts), _MOST_COMBINATIONS)
    return distinct(tuple(itertools.chain(*combination)) for combination in combinations)
