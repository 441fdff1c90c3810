"""Finding each saying of each word in a recording that may also hold prompts, repeats and chat.

The words are expected in the order of their list, each as often as it comes, with pauses and chat between, which is
any phones of the language. Leaving that order is paid for once a jump. Each phone may be one of its nearest rivals or
be left out, so that a word that is said badly is still found.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from palato.assessment.context import is_consonant
from palato.assessment.records import word_key
from palato.assessment.rivals import Slot, add_slot, deletion_cost, inventory_of, slots_of
from palato.decoding import Evidence, Graph, Step, search
from palato.pronunciation import Pronunciation, Word

# In the decoder's units.
PAUSE_COST = 2.0
VARIANT_COST = 1.0
CHAT_COST = 12.0
CHAT_PHONE_COST = 6.0
# Added to each error's own cost, so that a word with no sound right fits worse than chat.
ERROR_COST = 4.0
REPEAT_COST = 8.0
UNPAUSED_REPEAT_COST = 60.0
JUMP_COST = 50.0
OUT_OF_TURN_COST = 15.0
# Rivals of each phone that this first search tries, by the length of the list; each saying is then heard with all.
_RIVALS_IN_A_SHORT_LIST, _RIVALS_IN_A_LONG_LIST, _SHORT_LIST = 24, 10, 20
# A saying takes this many seconds of a pause beside it, where a weak sound may hide.
MARGIN = 0.12
# Other speech that touches a saying and has no more phones or seconds than this is part of that saying.
_MOST_STRAYS, _STRAY_SECONDS = 2, 0.3

_CHAT = "chat"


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
    listed = dict(enumerate(words))
    sayings = _sayings(search(_list_graph(listed, language), evidence).steps, evidence)
    found = {saying.number for saying in sayings}
    if missing := {number: word for number, word in listed.items() if number not in found}:
        graph = _list_graph(missing, language, is_ordered=False)
        sayings = list(_without_false_repeats(evidence, sayings, graph, words, language))
        sayings += list(_out_of_turn(evidence, sayings, graph))
    return _shared_out(sorted(sayings, key=lambda saying: saying.frames.start), words)


def _without_false_repeats(
    evidence: Evidence, sayings: Sequence[Saying], missing: Graph, words: Sequence[Word], language: str | None
) -> Iterator[Saying]:
    """The sayings, less those repeats of a word that fit one of the `missing` words clearly better."""
    counts = Counter(saying.number for saying in sayings)
    for saying in sayings:
        if counts[saying.number] > 1:
            part, own = evidence.part(saying.frames), _list_graph({0: words[saying.number]}, language, is_ordered=False)
            path = search(missing, part)
            if _sayings(path.steps, part) and path.score > search(own, part).score + REPEAT_COST:
                counts[saying.number] -= 1
                continue
        yield saying


def _out_of_turn(evidence: Evidence, sayings: Sequence[Saying], graph: Graph) -> Iterator[Saying]:
    """Sayings in the stretches between those that were found: a word that was passed over may be asked for later."""
    firsts = [0, *(saying.frames.stop for saying in sayings)]
    stops = [*(saying.frames.start for saying in sayings), len(evidence)]
    for first, stop in zip(firsts, stops, strict=True):
        if stop > first:
            for saying in _sayings(search(graph, evidence.part(slice(first, stop))).steps, evidence):
                yield replace(saying, frames=slice(first + saying.frames.start, first + saying.frames.stop))


def _list_graph(words: Mapping[int, Word], language: str | None, *, is_ordered: bool = True) -> Graph:
    """Each word leads from one gap to the next. Without an order, all words share one gap.

    A path takes skips only in the order in which they were added, so they go in by turns: out of a word, between
    words, and into a word. That also keeps a saying from having no sound at all.
    """
    graph = Graph()
    gaps = [0, *(graph.node() if is_ordered else 0 for _ in words)]
    entries = [graph.node() for _ in words]
    anywhere, graph.end = graph.node(), graph.node()
    rivals = _RIVALS_IN_A_SHORT_LIST if len(words) <= _SHORT_LIST else _RIVALS_IN_A_LONG_LIST
    ways_in: list[_Skip] = []
    for (number, word), entry, after in zip(words.items(), entries, gaps[1:], strict=True):
        for rank, phones in enumerate(word.pronunciations):
            first = graph.node()
            ways_in.append(_Skip(entry, first, VARIANT_COST if rank else 0, _Choice(number, phones)))
            ways_in += _add_word(graph, first, after, slots_of(phones, language), rivals)
    for gap in dict.fromkeys(gaps):
        graph.pause(gap, gap, cost=PAUSE_COST)
        chat = graph.node()
        for phone in inventory_of(language):
            graph.phone(chat, phone, chat, cost=CHAT_PHONE_COST, tag=_CHAT)
        graph.skip(chat, gap)
        graph.skip(gap, anywhere, cost=JUMP_COST if is_ordered else OUT_OF_TURN_COST)
        ways_in.append(_Skip(gap, chat, CHAT_COST))
    for entry, (before, after) in zip(entries, itertools.pairwise(gaps), strict=True):
        graph.skip(anywhere, entry)
        if is_ordered:
            graph.skip(before, entry)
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
        add_slot(graph, source, target, slot._replace(rivals=slot.rivals[:rivals]), error_cost=ERROR_COST)
        cost = 0 if slot.is_optional else deletion_cost(slot) + ERROR_COST
        if index > first_vowel:
            graph.skip(source, target, cost=cost)
        elif index < first_vowel or len(vowels) > 1:
            early.append(_Skip(source, target, cost))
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
        stop = next((place for place in range(first, limit) if not _is_in_word(sounding[place])), limit)
        before = _reach(sounding[max(first - _MOST_STRAYS - 1, 0) : first][::-1], evidence)
        after = _reach(sounding[stop : stop + _MOST_STRAYS + 1], evidence)
        frames = slice(sounding[first].frames.start - before, sounding[stop - 1].frames.stop + after)
        sayings.append(Saying(choice.number, choice.phones, frames))
    return _apart(sayings)


def _is_in_word(step: Step) -> bool:
    return step.kind == "phone" and step.tag != _CHAT


def _reach(outwards: Sequence[Step], evidence: Evidence) -> int:
    """The frames that a saying takes from the steps on one side of it: stray sounds, then some of a pause."""
    lengths = [step.frames.stop - step.frames.start for step in outwards]
    strays = len(list(itertools.takewhile(lambda step: step.tag == _CHAT, outwards)))
    frames = sum(lengths[:strays])
    if strays > _MOST_STRAYS or frames * evidence.step > _STRAY_SECONDS:
        return 0
    if strays < len(outwards) and outwards[strays].kind == "pause":
        frames += min(lengths[strays], round(MARGIN / evidence.step))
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
