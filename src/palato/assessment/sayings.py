"""Finding each saying of each word in a recording that may also hold prompts, repeats and chat.

The words are expected in the order of their list, each as often as it comes, with pauses and any other speech between.
Leaving that order is paid for once a jump. Each phone may be one of its nearest rivals or be left out, so that a word
that is said badly is still found.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from palato.assessment.context import is_consonant
from palato.assessment.records import word_key
from palato.assessment.rivals import Slot, add_slot, deletion_cost, slots_of
from palato.decoding import Evidence, Graph, Step, search
from palato.pronunciation import Pronunciation, Word

# In the decoder's units.
PAUSE_COST = 2.0
VARIANT_COST = 1.0
CHAT_COST = 15.0
REPEAT_COST = 8.0
UNPAUSED_REPEAT_COST = 30.0
JUMP_COST = 25.0
# Rivals of each phone that this first search tries, by the length of the list; each saying is then heard with all.
_RIVALS_IN_A_SHORT_LIST, _RIVALS_IN_A_LONG_LIST, _SHORT_LIST = 24, 10, 20
# A saying takes this many seconds of a pause beside it, where a weak sound may hide.
MARGIN = 0.12
# Other speech that touches a saying and is no longer than this is a sound of that saying.
_STRAY_SECONDS = 0.2


class _Choice(NamedTuple):
    number: int
    phones: Pronunciation


class _Skip(NamedTuple):
    source: int
    target: int
    cost: float
    tag: _Choice | None = None


@dataclass(frozen=True)
class Saying:
    """One saying of the list's word `number`, as one of its pronunciations, within these frames."""

    number: int
    phones: Pronunciation
    frames: slice


def find_sayings(evidence: Evidence, words: Sequence[Word], language: str | None) -> list[Saying]:
    """In order of time. Every word needs a pronunciation."""
    steps = search(_list_graph(words, language), evidence).steps
    return _shared_out(_sayings(steps, evidence), words)


def _list_graph(words: Sequence[Word], language: str | None) -> Graph:
    """Gap k lies before word k.

    A path takes skips only in the order in which they were added, so they go in by turns: out of a word, between
    words, and into a word. That also keeps a saying from having no sound at all.
    """
    graph = Graph()
    gaps = [0, *(graph.node() for _ in words)]
    entries = [graph.node() for _ in words]
    anywhere, graph.end = graph.node(), graph.node()
    rivals = _RIVALS_IN_A_SHORT_LIST if len(words) <= _SHORT_LIST else _RIVALS_IN_A_LONG_LIST
    ways_in: list[_Skip] = []
    for number, word in enumerate(words):
        for rank, phones in enumerate(word.pronunciations):
            first = graph.node()
            ways_in.append(_Skip(entries[number], first, VARIANT_COST if rank else 0, _Choice(number, phones)))
            ways_in += _add_word(graph, first, gaps[number + 1], slots_of(phones, language), rivals)
    for gap in gaps:
        graph.pause(gap, gap, cost=PAUSE_COST)
        graph.any_speech(gap, gap, cost=CHAT_COST)
        graph.skip(gap, anywhere, cost=JUMP_COST)
    for entry, (before, after) in zip(entries, itertools.pairwise(gaps), strict=True):
        graph.skip(before, entry)
        graph.skip(anywhere, entry)
        graph.pause(after, entry, cost=REPEAT_COST)
        graph.skip(after, entry, cost=UNPAUSED_REPEAT_COST)
    graph.skip(gaps[-1], graph.end)
    graph.skip(anywhere, graph.end)
    for source, target, cost, tag in ways_in:
        graph.skip(source, target, cost=cost, tag=tag)
    return graph


def _add_word(graph: Graph, source: int, end: int, slots: Sequence[Slot], rivals: int) -> list[_Skip]:
    """Add a word and the deletions after its first vowel. The earlier deletions are returned, to be added later."""
    vowels = [index for index, slot in enumerate(slots) if not is_consonant(slot.target)]
    first_vowel = vowels[0] if vowels else 0
    early = []
    for index, slot in enumerate(slots):
        target = end if index == len(slots) - 1 else graph.node()
        add_slot(graph, source, target, slot, rivals)
        if index > first_vowel:
            graph.skip(source, target, cost=deletion_cost(slot))
        elif index < first_vowel or len(vowels) > 1:
            early.append(_Skip(source, target, deletion_cost(slot)))
        source = target
    return early


def _sayings(steps: Sequence[Step], evidence: Evidence) -> list[Saying]:
    sounding = [step for step in steps if step.kind != "skip"]
    # Each saying's choice, and where it begins among the sounding steps.
    beginnings, count = [], 0
    for step in steps:
        if isinstance(step.tag, _Choice):
            beginnings.append((step.tag, count))
        count += step.kind != "skip"
    sayings = []
    limits = [first for _, first in beginnings[1:]] + [len(sounding)]
    for (choice, first), limit in zip(beginnings, limits, strict=False):
        stop = next((place for place in range(first, limit) if sounding[place].kind != "phone"), limit)
        before = _reach(sounding[max(first - 2, 0) : first][::-1], evidence)
        after = _reach(sounding[stop : stop + 2], evidence)
        frames = slice(sounding[first].frames.start - before, sounding[stop - 1].frames.stop + after)
        sayings.append(Saying(choice.number, choice.phones, frames))
    return _apart(sayings)


def _reach(outwards: Sequence[Step], evidence: Evidence) -> int:
    """The frames that a saying takes from the steps on one side of it."""
    frames = 0
    for step in outwards:
        length = step.frames.stop - step.frames.start
        if step.kind == "pause":
            return frames + min(length, round(MARGIN / evidence.step))
        if step.kind == "phone" or length * evidence.step > _STRAY_SECONDS:
            break
        frames += length
    return frames


def _apart(sayings: list[Saying]) -> list[Saying]:
    """Frames that two sayings reach for are split between them."""
    for place in range(1, len(sayings)):
        left, right = sayings[place - 1].frames, sayings[place].frames
        if left.stop > right.start:
            middle = (left.stop + right.start) // 2
            sayings[place - 1] = replace(sayings[place - 1], frames=slice(left.start, middle))
            sayings[place] = replace(sayings[place], frames=slice(middle, right.stop))
    return sayings


def _shared_out(sayings: list[Saying], words: Sequence[Word]) -> list[Saying]:
    """Even out the sayings of two neighbours in the list that differ in one sound.

    "key, tea, tea, tea" for the list "key tea" is far likelier to be two prompts and a child who fronts than a child
    who was silent for one word and said the next twice, but the sound alone cannot tell.
    """
    runs = [list(run) for _, run in itertools.groupby(sayings, lambda saying: saying.number)]
    for left, right in itertools.pairwise(runs):
        first, second = left[-1], right[0]
        is_same_word = word_key(words[first.number].spelling) == word_key(words[second.number].spelling)
        if is_same_word or not _is_minimal_pair(first.phones, second.phones):
            continue
        while len(right) > len(left) + 1:
            left.append(replace(first, frames=right.pop(0).frames))
        while len(left) > len(right) + 1:
            right.insert(0, replace(second, frames=left.pop().frames))
    return [saying for run in runs for saying in run]


def _is_minimal_pair(phones: Pronunciation, others: Pronunciation) -> bool:
    shorter, longer = sorted((phones, others), key=len)
    if len(shorter) == len(longer):
        return sum(one != other for one, other in zip(shorter, longer, strict=True)) <= 1
    return any(longer[:index] + longer[index + 1 :] == shorter for index in range(len(longer)))
