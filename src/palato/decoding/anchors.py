"""Roughly where in a long transcript each moment lies, so that the search need only try the words nearby.

A beam can lose its place for good after a long passage that one side lacks. Here the whole recording is recognised
first, runs of phones that it shares with the transcript are found, and the longest chain of these *anchors* that keeps
the order of both is trusted. Between two anchors every word stays open, however many there are.
"""

import bisect
import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from palato.decoding.evidence import Evidence
from palato.decoding.recognising import recognise
from palato.phones.traits import units
from palato.pronunciation import Word

# An anchor is this many phones in a row, compared only by the traits that are heard most surely.
RUN = 6
_SURE_TRAITS = frozenset({"vowel", "front", "rounded", "nasal", "sibilant", "plosive", "bilabial", "velar"})
# Of a run that the transcript has more often, only the places nearest to its share of the whole are tried.
MOST_PLACES = 32
# A few anchors in a row may be false, above all in a text that repeats itself. So words stay open beyond the nearest
# anchors by all of these in turn, which is further where the model hears little and anchors are few.
SLACK_SECONDS, SLACK_ANCHORS, SLACK_WORDS = 2.0, 8, 10
# Where anchors are far apart, words stay open only this far from a straight line between them. That keeps time linear.
WIDEST_SECONDS, WIDEST_WORDS = 60.0, 150


class Anchors:
    """Times in a recording, each with the number of a word that was probably being said."""

    def __init__(self, evidence: Evidence, words: Sequence[Word]) -> None:
        likeliest = [word.pronunciations[0] if word.pronunciations else () for word in words]
        written = [phone for phones in likeliest for phone in phones]
        word_of = np.repeat(np.arange(len(words)), [len(phones) for phones in likeliest])
        heard = recognise(evidence, list(dict.fromkeys(written))).phones
        chain = _longest_chain(_shared_runs([phone.label for phone in heard], written))
        self.times = np.array([evidence.start, *(heard[at].start for at, _ in chain), evidence.time_of(len(evidence))])
        self.words = np.array([0, *(word_of[place] for _, place in chain), len(words)], np.float64)

    def open_words(self, start: float, end: float) -> range:
        """The numbers of the words that may be said between two times. The one after the last stands for the end."""
        before = max(bisect.bisect_left(self.times, start - SLACK_SECONDS) - SLACK_ANCHORS, 0)
        after = min(bisect.bisect_left(self.times, end + SLACK_SECONDS) + SLACK_ANCHORS, len(self.times) - 1)
        earliest, latest = np.interp([start - WIDEST_SECONDS, end + WIDEST_SECONDS], self.times, self.words)
        first = max(self.words[before] - SLACK_WORDS, earliest - WIDEST_WORDS, 0)
        last = min(self.words[after] + SLACK_WORDS, latest + WIDEST_WORDS, self.words[-1])
        return range(int(first), int(last) + 1)


@functools.lru_cache(maxsize=4096)
def _kind(phone: str) -> frozenset[str]:
    return units(phone)[0] & _SURE_TRAITS


def _runs(phones: Sequence[str]) -> Iterator[tuple[frozenset[str], ...]]:
    kinds = [_kind(phone) for phone in phones]
    return (tuple(kinds[first : first + RUN]) for first in range(len(kinds) - RUN + 1))


def _shared_runs(heard: Sequence[str], written: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where the same run begins in both: in the order heard, and for each run the last written place first."""
    places_of = defaultdict(list)
    for place, run in enumerate(_runs(written)):
        places_of[run].append(place)
    for at, run in enumerate(_runs(heard)):
        places = places_of.get(run, [])
        nearest = bisect.bisect(places, at * len(written) / len(heard))
        first = max(min(nearest - MOST_PLACES // 2, len(places) - MOST_PLACES), 0)
        for place in reversed(places[first : first + MOST_PLACES]):
            yield at, place


def _longest_chain(pairs: Iterator[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs whose second members rise, by patience sorting."""
    last_places: list[int] = []
    chains: list[tuple] = [()]  # For each length, the chain that ends earliest: its last pair and the chain before.
    for at, place in pairs:
        length = bisect.bisect_left(last_places, place)
        if length == len(last_places) or place < last_places[length]:
            last_places[length : length + 1] = [place]
            chains[length + 1 : length + 2] = [((at, place), chains[length])]
    found, chain = [], chains[-1]
    while chain:
        pair, chain = chain
        found.append(pair)
    return found[::-1]
