"""A transcript's words and phones in time.

Between any two words the path may pause, pass over speech that the transcript lacks, or leave out a run of words. Each
departure is paid for once, whatever its length, so it spoils only its own stretch.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from palato.decoding.alignment import AlignedWord, Alignment, aligned_phones
from palato.decoding.evidence import Evidence
from palato.decoding.graph import Graph
from palato.decoding.searching import Step, search
from palato.pronunciation import Word

PAUSE_COST = 3.0
VARIANT_COST = 1.0
UNTRANSCRIBED_COST = 25.0
UNSAID_COST = 25.0
UNSAID_WORD_COST = 2.0

_UNTRANSCRIBED = "untranscribed"


class Passage(NamedTuple):
    """Words that one speaker said between two times, in seconds, or at an unknown time."""

    words: Sequence[Word]
    start: float | None = None
    end: float | None = None
    speaker: str = ""


def align(evidence: Evidence, words: Sequence[Word]) -> Alignment:
    """Find the words, and their phones, in the frames of `evidence`."""
    graph, _ = _transcript_graph(words)
    return _alignment(search(graph, evidence).steps, words, evidence)


def align_speakers(evidence: Evidence, passages: Sequence[Passage]) -> dict[str, Alignment]:
    """Each speaker's alignment, with each timed passage kept within its times."""
    found = {}
    for speaker in dict.fromkeys(passage.speaker for passage in passages):
        parts = []
        for words, start, end, _ in (passage for passage in passages if passage.speaker == speaker):
            timed = evidence if start is None or end is None else evidence.part(evidence.frames_in(start, end))
            parts.append(align(timed, words))
        found[speaker] = Alignment(
            [phone for part in parts for phone in part.phones],
            [word for part in parts for word in part.words],
            [word for part in parts for word in part.unsaid],
            [span for part in parts for span in part.untranscribed],
            sum(part.fit for part in parts) / len(parts),
        )
    return found


def _transcript_graph(words: Sequence[Word]) -> tuple[Graph, list[int]]:
    """The graph, in which each word's arcs bear its number, and the first arc of each gap between words."""
    graph, first_arcs = Graph(), []
    gap, unsaid = 0, graph.node()
    for number in range(len(words) + 1):
        first_arcs.append(len(graph.arcs))
        graph.pause(gap, gap, cost=PAUSE_COST if 0 < number < len(words) else 0)
        _add_any_speech(graph, gap, gap, UNTRANSCRIBED_COST, _UNTRANSCRIBED)
        if number < len(words):
            graph.skip(gap, unsaid, cost=UNSAID_COST)
            gap = _add_word(graph, gap, words[number], number)
            unsaid = graph.skip(unsaid, cost=UNSAID_WORD_COST)
            graph.skip(unsaid, gap)
    graph.end = gap
    return graph, first_arcs


def _add_any_speech(graph: Graph, source: int, target: int, cost: float, tag: int | str) -> None:
    inside = graph.any_speech(source, cost=cost, tag=tag)
    graph.any_speech(graph.pause(inside, tag=tag), inside, tag=tag)
    graph.skip(inside, target)


def _add_word(graph: Graph, source: int, word: Word, number: int) -> int:
    target = graph.node()
    for rank, phones in enumerate(word.pronunciations):
        graph.phones(source, phones, target, cost=VARIANT_COST if rank else 0, tag=number)
    if not word.pronunciations:
        _add_any_speech(graph, source, target, 0, number)
        graph.pause(source, target, tag=number)
        graph.skip(source, target, cost=PAUSE_COST)
    return target


def _alignment(steps: Sequence[Step], words: Sequence[Word], evidence: Evidence) -> Alignment:
    found, untranscribed = [], []
    all_phones = aligned_phones(steps, evidence)
    remaining = iter(all_phones)
    for tag, group in itertools.groupby(steps, lambda step: step.tag):
        own = list(group)
        if tag == _UNTRANSCRIBED:
            untranscribed.append((own[0].start, own[-1].end))
        elif tag is not None:
            phones = tuple(next(remaining) for step in own if step.kind == "phone")
            found.append(AlignedWord(own[0].start, own[-1].end, words[tag].spelling, tag, phones))
    said = {word.number for word in found}
    unsaid = [word for number, word in enumerate(words) if number not in said]
    expected = len(all_phones) + sum(len(word.pronunciations[0]) for word in unsaid if word.pronunciations)
    fit = sum(phone.confidence for phone in all_phones) / expected if expected else 1.0
    return Alignment(all_phones, found, [word.spelling for word in unsaid], untranscribed, fit)
