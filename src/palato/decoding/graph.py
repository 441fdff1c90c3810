"""What may have been said: numbered nodes, joined by arcs that each take some time, or none.

Costs are in the units of `Evidence.scores` summed over 10 ms frames, whatever the model's own step: a cost of 10 is
outweighed by 100 ms that fit better by 1 each.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from palato.decoding.sounds import ANY_SPEECH, PAUSE, Sound, Stage, stages

SHORTEST_PAUSE = 0.05
SHORTEST_SPEECH = 0.05


class Arc(NamedTuple):
    """One steady sound, or a skip if `sound` is None. `is_first` is false for the later parts of a phone."""

    source: int
    target: int
    sound: Sound | None
    shortest: float
    cost: float
    phone: str
    tag: Any
    is_first: bool


class Graph:
    """A path runs from node 0 to the node `end`, which is the newest one unless it is set.

    Each method adds a way from `source` to `target` and returns `target`, which is a new node if none is given.
    Alternatives share both nodes, and a loop has the same node for both. A `tag` comes back with the path's steps.

    Example:
        >>> graph = Graph()
        >>> start = graph.pause(0, 0)
        >>> vowel = graph.phone(start, "k", tag="right")
        >>> _ = graph.phone(start, "t", vowel, cost=3, tag="fronted")
        >>> _ = graph.skip(start, vowel, cost=5, tag="deleted")
        >>> graph.end = graph.phone(vowel, "i")
    """

    def __init__(self) -> None:
        self.arcs: list[Arc] = []
        self.node_count = 1
        self.end: int | None = None

    def node(self) -> int:
        """A new node."""
        self.node_count += 1
        return self.node_count - 1

    def phone(self, source: int, phone: str, target: int | None = None, *, cost: float = 0, tag: Any = None) -> int:
        """One IPA phone, held for any length of time."""
        return self._chain(source, stages(phone), target, cost, phone, tag)

    def phones(
        self, source: int, phones: Sequence[str], target: int | None = None, *, cost: float = 0, tag: Any = None
    ) -> int:
        """One or more phones in a row. The cost is paid once, and each phone bears the tag."""
        for phone in phones[:-1]:
            source = self.phone(source, phone, cost=cost, tag=tag)
            cost = 0
        return self.phone(source, phones[-1], target, cost=cost, tag=tag)

    def pause(self, source: int, target: int | None = None, *, cost: float = 0, tag: Any = None) -> int:
        """Silence or noise. As a loop, it is an optional pause."""
        return self._chain(source, [Stage(PAUSE, SHORTEST_PAUSE)], target, cost, "", tag)

    def any_speech(self, source: int, target: int | None = None, *, cost: float = 0, tag: Any = None) -> int:
        """Speech of any content. In each frame it scores somewhat below the best sound, so the right phones beat it."""
        return self._chain(source, [Stage(ANY_SPEECH, SHORTEST_SPEECH)], target, cost, "", tag)

    def skip(self, source: int, target: int | None = None, *, cost: float = 0, tag: Any = None) -> int:
        """A way that takes no time. Skips can follow one another only in the order in which they were added."""
        target = self.node() if target is None else target
        self.arcs.append(Arc(source, target, None, 0.0, cost, "", tag, True))
        return target

    def _chain(self, source: int, parts: Sequence[Stage], target: int | None, cost: float, phone: str, tag: Any) -> int:
        for number, (sound, shortest) in enumerate(parts):
            is_first, is_last = number == 0, number == len(parts) - 1
            reached = target if is_last and target is not None else self.node()
            self.arcs.append(Arc(source, reached, sound, shortest, cost if is_first else 0, phone, tag, is_first))
            source = reached
        return source
