"""The best path through a graph, with its boundaries in seconds and how well each step was heard."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from palato.decoding.boundaries import fine_edges
from palato.decoding.evidence import COST_STEP, WORST_SCORE, Evidence
from palato.decoding.graph import Arc, Graph
from palato.decoding.sounds import ANY_SPEECH, PAUSE, Sound, Stage, numbered

# Speech of any content scores this share of the way from the best speech sound down to a phone by chance.
ANY_SPEECH_SHARE = 0.5
# How much the model's own sense of a boundary counts, beside the sounds on its two sides.
BOUNDARY_WEIGHT = 1.0

# The search is told which arcs are open, and makes room for links, at least once in this many frames.
_RUN_FRAMES = 64
_MOST_LINKS_IN_A_RUN = 500_000
_RUNS_BETWEEN_COLLECTIONS = 2

Corridor = Callable[[slice], range]


class Step(NamedTuple):
    """One phone, pause, stretch of any speech or tagged skip of a path.

    `kind` is "phone", "pause", "speech" or "skip", and `phone` is empty for all but the first. `start` and `end` are
    seconds in the recording, finer than a frame; `frames` are those that the search gave it. `score` is the mean of
    `Evidence.scores` over those frames: about 0 at best.
    """

    kind: str
    phone: str
    tag: Any
    start: float
    end: float
    frames: slice
    score: float


class Path(NamedTuple):
    """`score` is the frames' scores less the costs. With too few frames for any path it is -inf, with no steps."""

    steps: list[Step]
    score: float


def search(graph: Graph, evidence: Evidence, corridor: Corridor | None = None) -> Path:
    """The best path from node 0 to the graph's end that takes up all frames.

    The search is exact: nothing is pruned by score. Its time grows with frames times arcs, unless a `corridor` gives
    the numbers of the arcs that are open during a run of frames. Those ranges must move only forwards, and overlap.
    """
    sounds = list(dict.fromkeys([PAUSE, *(arc.sound for arc in graph.arcs if arc.sound is not None)]))
    taken, ends, score = _best_arcs(graph, evidence, sounds, corridor or (lambda _: range(len(graph.arcs))))
    return Path(_steps(taken, ends, evidence) if taken else [], score)


def _frame_scores(evidence: Evidence, sounds: Sequence[Sound]) -> np.ndarray:
    """`Evidence.scores` as the search adds them up."""
    scores = np.maximum(evidence.scores(sounds), WORST_SCORE)
    if ANY_SPEECH in sounds:
        best_speech = scores[:, sounds.index(ANY_SPEECH)]
        best_speech -= ANY_SPEECH_SHARE * (best_speech - evidence.chance)
    return scores * np.float32(evidence.step / COST_STEP)


def _sorted_out(numbers: range, is_skip: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sounding arcs and the skips among these."""
    arcs = np.arange(numbers.start, numbers.stop, dtype=np.uint32)
    return arcs[~is_skip[arcs]], arcs[is_skip[arcs]]


def _runs(block: slice, corridor: Corridor, is_skip: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """The block's frames in short runs, each with its open arcs: the sounding ones and the skips."""
    for first in range(block.start, block.stop, _RUN_FRAMES):
        stop = min(first + _RUN_FRAMES, block.stop)
        numbers = corridor(slice(first, stop))
        sounding, skips = _sorted_out(numbers, is_skip)
        length = max(_MOST_LINKS_IN_A_RUN // max(len(numbers), 1), 1)
        for start in range(first, stop, length):
            yield slice(start, min(start + length, stop)), sounding, skips


def _best_arcs(
    graph: Graph, evidence: Evidence, sounds: Sequence[Sound], corridor: Corridor
) -> tuple[list[Arc], np.ndarray, float]:
    """The best path's arcs, the frame after each, and its score."""
    from palato.decoding import kernels

    columns = {sound: column for column, sound in enumerate(sounds)}
    arcs = kernels.Arcs(
        source=np.array([arc.source for arc in graph.arcs], np.uint32),
        target=np.array([arc.target for arc in graph.arcs], np.uint32),
        column=np.array([columns[arc.sound] if arc.sound else kernels.SKIP for arc in graph.arcs], np.int32),
        cost=np.array([arc.cost for arc in graph.arcs], np.float64),
        is_first=np.array([arc.is_first for arc in graph.arcs], bool),
        is_kept=np.array([arc.tag is not None for arc in graph.arcs], bool),
        first_state=np.r_[0, np.cumsum(evidence.frame_counts([arc.shortest for arc in graph.arcs]))],
    )
    tokens = kernels.Tokens(
        state_score=np.full(arcs.first_state[-1], -np.inf),
        state_link=np.full(arcs.first_state[-1], kernels.NO_LINK, np.int32),
        node_score=np.r_[0.0, np.full(graph.node_count - 1, -np.inf)],
        node_link=np.full(graph.node_count, kernels.NO_LINK, np.int32),
    )
    is_skip = arcs.column == kernels.SKIP
    links = np.empty((len(graph.arcs), 3), np.int32)
    used = kernels.take_skips(arcs, tokens, links, 0, _sorted_out(corridor(slice(0, 0)), is_skip)[1], 0)
    for block in evidence.blocks():
        part = evidence.part(block)
        scores, boundaries = _frame_scores(part, sounds), BOUNDARY_WEIGHT * part.boundaries()
        for run, sounding, skips in _runs(block, corridor, is_skip):
            room = (len(sounding) + len(skips)) * (run.stop - run.start)
            if used + room > len(links):
                used = kernels.collect(links, used, tokens.state_link, tokens.node_link)
                # A collection reads every live link and state, so it must free at least as many to be worth it.
                wanted = used + len(tokens.state_link) + _RUNS_BETWEEN_COLLECTIONS * room
                if used + wanted > len(links):
                    links = np.concatenate([links[:used], np.empty((2 * wanted, 3), np.int32)])
            rows = slice(run.start - block.start, run.stop - block.start)
            used = kernels.advance(
                arcs, tokens, links, used, sounding, skips, scores[rows], boundaries[rows], run.start
            )

    end = graph.node_count - 1 if graph.end is None else graph.end
    score = float(tokens.node_score[end])
    roots = tokens.node_link[[end] if score > -np.inf else []]
    path = links[: kernels.collect(links, used, roots, roots[:0])]
    return [graph.arcs[arc] for arc in path[:, kernels.ARC]], path[:, kernels.END].astype(np.int64), score


def _steps(taken: Sequence[Arc], ends: np.ndarray, evidence: Evidence) -> list[Step]:
    """The arcs of a path joined into phones."""
    is_sounding = np.array([arc.sound is not None for arc in taken])
    edges = np.r_[0, ends[is_sounding]]
    sounding = [Stage(arc.sound, arc.shortest) for arc in taken if arc.sound is not None]
    begins_phone = np.array([arc.is_first for arc in taken])[is_sounding]
    totals = np.r_[0, np.cumsum(_own_scores(sounding, edges, evidence), dtype=np.float64)][edges].tolist()
    times = [evidence.time_of(frame) for frame in fine_edges(sounding, begins_phone, edges, evidence).tolist()]
    frames = edges.tolist()
    edge_before = np.r_[0, np.cumsum(is_sounding)].tolist()
    firsts = [number for number, arc in enumerate(taken) if arc.is_first]
    steps = []
    for number, following in itertools.pairwise([*firsts, len(taken)]):
        arc, first, last = taken[number], edge_before[number], edge_before[following]
        kind = {None: "skip", PAUSE: "pause", ANY_SPEECH: "speech"}.get(arc.sound, "phone")
        score = (totals[last] - totals[first]) / max(frames[last] - frames[first], 1)
        steps.append(
            Step(kind, arc.phone, arc.tag, times[first], times[last], slice(frames[first], frames[last]), score)
        )
    return steps


def _own_scores(stages: Sequence[Stage], edges: np.ndarray, evidence: Evidence) -> np.ndarray:
    """(frames,): the score of the sound that the path has in each frame."""
    sounds, columns = numbered([stage.sound for stage in stages])
    said = np.repeat(columns, np.diff(edges))
    own = np.empty(len(evidence), np.float32)
    for block in evidence.blocks():
        own[block] = np.take_along_axis(evidence.part(block).scores(sounds), said[block, None], axis=1)[:, 0]
    return np.maximum(own, WORST_SCORE)
