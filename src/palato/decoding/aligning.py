"""A transcript's words and phones in time.

Between any two words the path may pause, pass over speech that the transcript lacks, or leave out a run of words. Each
departure is paid for mostly at its start, so that it spoils only its own stretch, whatever its length.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from palato.decoding.alignment import AlignedWord, Alignment, aligned_phones
from palato.decoding.anchors import Anchors
from palato.decoding.evidence import Evidence
from palato.decoding.graph import Graph
from palato.decoding.searching import Corridor, search
from palato.machine import serial_blas
from palato.pronunciation import Word

PAUSE_COST = 3.0
VARIANT_COST = 1.0
UNTRANSCRIBED_COST = 30.0
# On each side of such speech that has no pause. Without it, a short word could stray to the other side.
UNPAUSED_COST = 8.0
UNSAID_COST = 30.0
UNSAID_WORD_COST = 2.0
# Up to this many words, trying every word at every moment is as quick as finding anchors first.
MOST_WITHOUT_ANCHORS = 80

_UNTRANSCRIBED = "untranscribed"

Span = tuple[float, float]


class Passage(NamedTuple):
    """Words that one speaker said between two times, in seconds, or at an unknown time."""

    words: Sequence[Word]
    start: float | None = None
    end: float | None = None
    speaker: str = ""


def align(evidence: Evidence, words: Sequence[Word]) -> Alignment:
    """Find the words, and their phones, anywhere in the frames of `evidence`."""
    return align_speakers(evidence, [Passage(words)])[""]


@serial_blas()
def align_speakers(evidence: Evidence, passages: Sequence[Passage]) -> dict[str, Alignment]:
    """Each speaker's words and phones. A word's number counts through all passages.

    If every passage has times, each is kept within its own, and speakers may overlap. Otherwise the passages are
    taken to follow one another. Speech that the transcript lacks is listed under the first speaker.
    """
    words = [word for passage in passages for word in passage.words]
    found: dict[int, AlignedWord] = {}
    untranscribed: list[Span] = []
    for frames, numbers in _stretches(evidence, passages):
        own_words, own_spans = _find(evidence.part(frames), {number: words[number] for number in numbers})
        found.update((word.number, word) for word in own_words)
        untranscribed += own_spans

    numbers_of: dict[str, list[int]] = {}
    for passage, numbers in zip(passages, _numbers(passages), strict=True):
        numbers_of.setdefault(passage.speaker, []).extend(numbers)
    alignments = {}
    for speaker, own in numbers_of.items():
        said = sorted(found[number] for number in own if number in found)
        unsaid = [words[number] for number in own if number not in found]
        alignments[speaker] = Alignment.of(said, unsaid, sorted(untranscribed))
        untranscribed = []
    return alignments


def _numbers(passages: Sequence[Passage]) -> list[range]:
    """The numbers of each passage's words."""
    firsts = itertools.accumulate((len(passage.words) for passage in passages), initial=0)
    return [range(first, stop) for first, stop in itertools.pairwise(firsts)]


def _stretches(evidence: Evidence, passages: Sequence[Passage]) -> Iterator[tuple[slice, range]]:
    """The frames of each search, and the numbers of its words. The time between timed passages has no words."""
    timed = [
        (evidence.frames_in(start, end), speaker, numbers)
        for (_, start, end, speaker), numbers in zip(passages, _numbers(passages), strict=True)
        if start is not None and end is not None
    ]
    if len(timed) < len(passages):
        yield slice(None), range(sum(len(passage.words) for passage in passages))
        return
    reached, reached_by = 0, dict.fromkeys((passage.speaker for passage in passages), 0)
    for frames, speaker, numbers in sorted(timed, key=lambda stretch: stretch[0].start):
        if frames.start > reached:
            yield slice(reached, frames.start), range(0)
        # Nobody says two things at once.
        yield slice(max(frames.start, reached_by[speaker]), frames.stop), numbers
        reached, reached_by[speaker] = max(reached, frames.stop), max(reached_by[speaker], frames.stop)
    yield slice(reached, None), range(0)


def _find(evidence: Evidence, words: Mapping[int, Word]) -> tuple[list[AlignedWord], list[Span]]:
    """Those of the numbered words that were said, and the stretches of other speech."""
    graph, first_arcs = _transcript_graph(words)
    corridor = _corridor(evidence, list(words.values()), first_arcs) if len(words) > MOST_WITHOUT_ANCHORS else None
    steps = search(graph, evidence, corridor).steps
    phones = iter(aligned_phones(steps, evidence))
    found, untranscribed = [], []
    for tag, group in itertools.groupby(steps, lambda step: step.tag):
        own = list(group)
        if tag == _UNTRANSCRIBED:
            untranscribed.append((own[0].start, own[-1].end))
        elif tag is not None:
            own_phones = tuple(next(phones) for step in own if step.kind == "phone")
            found.append(AlignedWord(own[0].start, own[-1].end, words[tag].spelling, tag, own_phones))
    return found, untranscribed


def _corridor(evidence: Evidence, words: Sequence[Word], first_arcs: Sequence[int]) -> Corridor:
    anchors = Anchors(evidence, words)

    def open_arcs(frames: slice) -> range:
        open_words = anchors.open_words(evidence.time_of(frames.start), evidence.time_of(frames.stop))
        return range(first_arcs[open_words.start], first_arcs[open_words.stop])

    return open_arcs


def _transcript_graph(words: Mapping[int, Word]) -> tuple[Graph, list[int]]:
    """The graph, in which each word's arcs bear its number; and the first arc of each gap, then the number of arcs."""
    graph, first_arcs = Graph(), [0]
    gap, unsaid = 0, graph.node()
    for number, word in words.items():
        _add_gap(graph, gap, PAUSE_COST if gap else 0)
        graph.skip(gap, unsaid, cost=UNSAID_COST)
        gap = _add_word(graph, gap, word, number)
        unsaid = graph.skip(unsaid, cost=UNSAID_WORD_COST)
        graph.skip(unsaid, gap)
        first_arcs.append(len(graph.arcs))
    _add_gap(graph, gap, 0)
    graph.end = gap
    return graph, [*first_arcs, len(graph.arcs)]


def _add_gap(graph: Graph, gap: int, pause_cost: float) -> None:
    """What may come between two words: a pause, or other speech, which usually has a pause on each side."""
    paused = graph.pause(gap, cost=pause_cost)
    other = graph.any_speech(paused, cost=UNTRANSCRIBED_COST, tag=_UNTRANSCRIBED)
    graph.any_speech(gap, other, cost=UNTRANSCRIBED_COST + UNPAUSED_COST, tag=_UNTRANSCRIBED)
    _let_speech_go_on(graph, other, _UNTRANSCRIBED)
    graph.pause(other, gap)
    graph.skip(other, gap, cost=UNPAUSED_COST)
    graph.skip(paused, gap)


def _let_speech_go_on(graph: Graph, node: int, tag: int | str) -> None:
    graph.any_speech(graph.pause(node, tag=tag), node, tag=tag)


def _add_word(graph: Graph, source: int, word: Word, number: int) -> int:
    target = graph.node()
    for rank, phones in enumerate(word.pronunciations):
        graph.phones(source, phones, target, cost=VARIANT_COST if rank else 0, tag=number)
    if not word.pronunciations:
        # A mark such as [laughs] or [door] takes the speech at its place, or else the pause, or else no time.
        sounded = graph.any_speech(source, tag=number)
        _let_speech_go_on(graph, sounded, number)
        graph.skip(sounded, target)
        graph.pause(source, target, tag=number)
        graph.skip(source, target, cost=PAUSE_COST)
    return target
