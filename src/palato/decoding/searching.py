"""The best path through a graph, with its boundaries in seconds and how well each step was heard."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from palato.decoding.evidence import Evidence
from palato.decoding.graph import Arc, Graph
from palato.decoding.sounds import ANY_SPEECH, PAUSE, Sound

# Costs are stated for frames of this many seconds.
COST_STEP = 0.01
# What speech of any content scores below a frame's best sound.
ANY_SPEECH_COST = 1.5
# No frame counts for more than this against a sound, so that a click cannot outweigh a word.
WORST_SCORE = -8.0
# How much the model's own sense of a boundary counts, beside the sounds on its two sides.
BOUNDARY_WEIGHT = 1.0
# A boundary is placed finely within this many seconds of where the search put it.
REACH = 0.08
# Neighbouring frames repeat one another's evidence, so a boundary is less certain than their sum says.
SHARPNESS = 0.5

# The search is told which arcs are open, and makes room for links, once in this many frames.
_RUN_FRAMES = 64
_RUNS_BETWEEN_COLLECTIONS = 4

Corridor = Callable[[slice], range]


class Step(NamedTuple):
    """One phone, pause, stretch of any speech or tagged skip of a path.

    `kind` is "phone", "pause", "speech" or "skip", and `phone` is empty for all but the first. `start` and `end` are
    seconds in the recording, finer than a frame; `frames` are the evidence's. `score` is the mean of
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


def _frame_count(seconds: Sequence[float], evidence: Evidence) -> np.ndarray:
    return np.maximum(np.round(np.array(seconds) / evidence.step), 1).astype(np.int64)


def _frame_scores(evidence: Evidence, sounds: Sequence[Sound]) -> np.ndarray:
    """`Evidence.scores` as the search adds them up."""
    scores = np.maximum(evidence.scores(sounds), WORST_SCORE)
    scores[:, [sound == ANY_SPEECH for sound in sounds]] -= ANY_SPEECH_COST
    return scores * np.float32(evidence.step / COST_STEP)


def _best_arcs(
    graph: Graph, evidence: Evidence, sounds: Sequence[Sound], corridor: Corridor
) -> tuple[list[Arc], np.ndarray, float]:
    """The best path's arcs, the frame after each, and its score."""
    from palato.decoding import kernels

    columns = {None: kernels.SKIP, **{sound: column for column, sound in enumerate(sounds)}}
    arcs = kernels.Arcs(
        source=np.array([arc.source for arc in graph.arcs], np.uint32),
        target=np.array([arc.target for arc in graph.arcs], np.uint32),
        column=np.array([columns[arc.sound] for arc in graph.arcs], np.int32),
        cost=np.array([arc.cost for arc in graph.arcs], np.float64),
        is_first=np.array([arc.is_first for arc in graph.arcs], bool),
        is_kept=np.array([arc.tag is not None for arc in graph.arcs], bool),
        first_state=np.r_[0, np.cumsum(_frame_count([arc.shortest for arc in graph.arcs], evidence))],
    )
    tokens = kernels.Tokens(
        state_score=np.full(arcs.first_state[-1], -np.inf),
        state_link=np.full(arcs.first_state[-1], kernels.NO_LINK, np.int32),
        node_score=np.r_[0.0, np.full(graph.node_count - 1, -np.inf)],
        node_link=np.full(graph.node_count, kernels.NO_LINK, np.int32),
    )

    def open_arcs(frames: slice) -> tuple[np.ndarray, np.ndarray]:
        span = corridor(frames)
        numbers = np.arange(span.start, span.stop, dtype=np.uint32)
        is_skip = arcs.column[span.start : span.stop] == kernels.SKIP
        return numbers[~is_skip], numbers[is_skip]

    links = np.empty((len(graph.arcs), 3), np.int32)
    used = kernels.take_skips(arcs, tokens, links, 0, open_arcs(slice(0, 0))[1], 0)
    for block in evidence.blocks():
        part = evidence.part(block)
        scores, boundaries = _frame_scores(part, sounds), BOUNDARY_WEIGHT * part.boundaries()
        for first in range(0, len(part), _RUN_FRAMES):
            run = slice(first, min(first + _RUN_FRAMES, len(part)))
            sounding, skips = open_arcs(slice(block.start + run.start, block.start + run.stop))
            room = (len(sounding) + len(skips)) * _RUN_FRAMES
            if used + room > len(links):
                used = kernels.collect(links, used, tokens.state_link, tokens.node_link)
                # A collection reads every live link and state, so it must free at least as many to be worth it.
                wanted = 2 * (used + len(tokens.state_link)) + _RUNS_BETWEEN_COLLECTIONS * room
                if wanted > len(links):
                    links = np.concatenate([links[:used], np.empty((wanted, 3), np.int32)])
            used = kernels.advance(
                arcs, tokens, links, used, sounding, skips, scores[run], boundaries[run], block.start + first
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
    sounding = list(itertools.compress(taken, is_sounding))
    totals = np.r_[0, np.cumsum(_own_scores(sounding, edges, evidence), dtype=np.float64)][edges].tolist()
    times = [evidence.time_of(frame) for frame in _fine_edges(sounding, edges, evidence).tolist()]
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


def _columns(arcs: Sequence[Arc]) -> tuple[list[Sound], np.ndarray]:
    """The different sounds of these arcs, and each arc's number among them."""
    numbers: dict[Sound, int] = {}
    columns = [numbers.setdefault(arc.sound or PAUSE, len(numbers)) for arc in arcs]
    return list(numbers), np.array(columns, np.int64)


def _own_scores(arcs: Sequence[Arc], edges: np.ndarray, evidence: Evidence) -> np.ndarray:
    """(frames,): the score of the sound that the path has in each frame."""
    sounds, columns = _columns(arcs)
    said = np.repeat(columns, np.diff(edges))
    own = np.empty(len(evidence), np.float32)
    for block in evidence.blocks():
        own[block] = np.take_along_axis(evidence.part(block).scores(sounds), said[block, None], axis=1)[:, 0]
    return np.maximum(own, WORST_SCORE)


def _fine_edges(arcs: Sequence[Arc], edges: np.ndarray, evidence: Evidence) -> np.ndarray:
    """Each edge between two arcs moved to the median of its posterior, in fractional frames.

    With the order of the sounds fixed, a path's score is a sum over its boundaries: moving one a frame later gains
    that frame's score for the sound on the left and loses it for the sound on the right.
    """
    from palato.decoding import kernels

    if len(arcs) < 2:
        return edges
    sounds, columns = _columns(arcs)
    reach = int(_frame_count([REACH], evidence)[0])
    inner = edges[1:-1]
    places = inner[:, None] + np.arange(-reach, reach + 1)
    shortest = _frame_count([arc.shortest for arc in arcs], evidence)
    begins_phone = np.array([arc.is_first for arc in arcs[1:]])
    gains = np.empty(places.shape)
    for block in evidence.blocks():
        own = slice(*np.searchsorted(inner, [block.start, block.stop]))
        first = max(block.start - reach, 0)
        part = evidence.part(slice(first, block.stop + reach))
        scores, rows = _frame_scores(part, sounds), np.clip(places[own] - first, 0, len(part) - 1)
        left_over_right = scores[rows, columns[:-1][own, None]] - scores[rows, columns[1:][own, None]]
        gains[own] = np.cumsum(left_over_right, axis=1) - left_over_right
        gains[own] += np.where(begins_phone[own, None], BOUNDARY_WEIGHT * part.boundaries()[rows], 0)
    gains[(places < shortest[0]) | (places > len(evidence) - shortest[-1])] = -np.inf
    posteriors = kernels.boundary_posteriors(SHARPNESS * gains, places, shortest[1:])
    # Each candidate's probability is spread over the frame's width around it.
    below = np.cumsum(posteriors, axis=1) - posteriors
    share_below_median = np.clip((0.5 - below) / np.maximum(posteriors, 1e-12), 0, 1)
    return np.r_[0, places[:, 0] - 0.5 + share_below_median.sum(axis=1), len(evidence)]
