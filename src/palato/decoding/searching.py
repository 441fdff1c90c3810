"""The best path through a graph, with its boundaries in seconds and how well each step was heard."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from palato.decoding.boundaries import fine_edges
from palato.decoding.evidence import COST_STEP, WORST_SCORE, Evidence
from palato.decoding.graph import Arc, Graph
from palato.decoding.sounds import ANY_SPEECH, PAUSE, Sound, Stage, numbered
from palato.machine import serial_blas

# Speech of any content scores this share of the way from the best speech sound down to a phone by chance.
ANY_SPEECH_SHARE = 0.5
# How much the model's own sense of a boundary counts, beside the sounds on its two sides.
BOUNDARY_WEIGHT = 1.0

# A corridor is asked which arcs are open once in this many frames.
_RUN_FRAMES = 64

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


@serial_blas()
def search(graph: Graph, evidence: Evidence, corridor: Corridor | None = None) -> Path:
    """The best path from node 0 to the graph's end that takes up all frames.

    The search is exact: nothing is pruned by score. Its time grows with frames times arcs, unless a `corridor` gives
    the numbers of the arcs that are open during a run of frames. Those ranges must move only forwards, and overlap.
    """
    from palato.decoding.trellis import Trellis  # It loads Numba.

    def open_arcs(first: int, stop: int) -> range:
        return corridor(slice(first, stop)) if corridor else range(len(graph.arcs))

    sounds = list(dict.fromkeys([PAUSE, *(arc.sound for arc in graph.arcs if arc.sound is not None)]))
    trellis = Trellis(graph, sounds, evidence.frame_counts([arc.shortest for arc in graph.arcs]), open_arcs(0, 0))
    for block in evidence.blocks():
        part = evidence.part(block)
        scores, boundaries = _frame_scores(part, sounds), BOUNDARY_WEIGHT * part.boundaries()
        for first in range(0, len(part), _RUN_FRAMES):
            run = slice(first, min(first + _RUN_FRAMES, len(part)))
            trellis.advance(open_arcs(block.start + run.start, block.start + run.stop), scores[run], boundaries[run])
    numbers, ends, score = trellis.finish(graph.node_count - 1 if graph.end is None else graph.end)
    taken = [graph.arcs[number] for number in numbers]
    return Path(_steps(taken, ends, evidence) if taken else [], score)


def _frame_scores(evidence: Evidence, sounds: Sequence[Sound]) -> np.ndarray:
    """`Evidence.scores` as the search adds them up."""
    scores = np.maximum(evidence.scores(sounds), WORST_SCORE)
    if ANY_SPEECH in sounds:
        best_speech = scores[:, sounds.index(ANY_SPEECH)]
        best_speech -= ANY_SPEECH_SHARE * (best_speech - evidence.chance)
    return scores * np.float32(evidence.step / COST_STEP)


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
