"""A search in progress: a graph as arrays for the compiled loops, its tokens, and the links that they lead to."""

from collections.abc import Sequence

import numpy as np

from palato.decoding import kernels
from palato.decoding.graph import Graph
from palato.decoding.sounds import Sound

# Each open arc may add a link in each frame. With very many open, fewer frames are taken at once.
_MOST_LINKS_AT_ONCE = 500_000


class Trellis:
    """`sounds` are in the order of the scores' columns, and `shortest` has each arc's fewest frames."""

    def __init__(self, graph: Graph, sounds: Sequence[Sound], shortest: np.ndarray, first_open: range) -> None:
        columns = {sound: column for column, sound in enumerate(sounds)}
        self._arcs = kernels.Arcs(
            source=np.array([arc.source for arc in graph.arcs], np.uint32),
            target=np.array([arc.target for arc in graph.arcs], np.uint32),
            column=np.array([columns[arc.sound] if arc.sound else kernels.SKIP for arc in graph.arcs], np.int32),
            cost=np.array([arc.cost for arc in graph.arcs], np.float64),
            is_first=np.array([arc.is_first for arc in graph.arcs], bool),
            is_kept=np.array([arc.tag is not None for arc in graph.arcs], bool),
            first_state=np.r_[0, np.cumsum(shortest)],
        )
        self._tokens = kernels.Tokens(
            state_score=np.full(shortest.sum(), -np.inf),
            state_link=np.full(shortest.sum(), kernels.NO_LINK, np.int32),
            node_score=np.r_[0.0, np.full(graph.node_count - 1, -np.inf)],
            node_link=np.full(graph.node_count, kernels.NO_LINK, np.int32),
        )
        self._frame = 0
        self._links = np.empty((len(first_open), 3), np.int32)
        _, skips = self._sounding_and_skips(first_open)
        self._used = kernels.take_skips(self._arcs, self._tokens, self._links, 0, skips, self._frame)

    def advance(self, open_arcs: range, scores: np.ndarray, boundaries: np.ndarray) -> None:
        """Take the next frames: their scores (frames, sounds), and what a phone gains by beginning with each."""
        sounding, skips = self._sounding_and_skips(open_arcs)
        at_once = max(_MOST_LINKS_AT_ONCE // max(len(open_arcs), 1), 1)
        for first in range(0, len(scores), at_once):
            own_scores, own_boundaries = scores[first : first + at_once], boundaries[first : first + at_once]
            self._make_room(len(open_arcs) * len(own_scores))
            self._used = kernels.advance(
                self._arcs,
                self._tokens,
                self._links,
                self._used,
                sounding,
                skips,
                own_scores,
                own_boundaries,
                self._frame,
            )
            self._frame += len(own_scores)

    def finish(self, node: int) -> tuple[np.ndarray, np.ndarray, float]:
        """The best path to a node: the numbers of its arcs, the frame after each, and its score."""
        score = float(self._tokens.node_score[node])
        roots = self._tokens.node_link[[node] if score > -np.inf else []]
        path = self._links[: kernels.collect(self._links, self._used, roots, roots[:0])]
        return path[:, kernels.ARC], path[:, kernels.END].astype(np.int64), score

    def _sounding_and_skips(self, numbers: range) -> tuple[np.ndarray, np.ndarray]:
        arcs = np.arange(numbers.start, numbers.stop, dtype=np.uint32)
        is_skip = self._arcs.column[arcs] == kernels.SKIP
        return arcs[~is_skip], arcs[is_skip]

    def _make_room(self, count: int) -> None:
        if self._used + count <= len(self._links):
            return
        self._used = kernels.collect(self._links, self._used, self._tokens.state_link, self._tokens.node_link)
        # A collection reads every live link and state, so at least as many must be free to put off the next one.
        wanted = self._used + len(self._tokens.state_link) + 2 * count
        if self._used + wanted > len(self._links):
            self._links = np.concatenate([self._links[: self._used], np.empty((2 * wanted, 3), np.int32)])
