import itertools
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from made_up_evidence import hear, said

from palato import PalatoError
from palato.decoding import Graph, search
from palato.decoding.evidence import WORST_SCORE


def best_by_trying_all(graph, evidence):
    """The best score over every path and every choice of lengths."""

    def best_from(node, frame):
        best = 0.0 if (node, frame) == (graph.end, len(evidence)) else -np.inf
        for arc in (arc for arc in graph.arcs if arc.source == node):
            if arc.sound is None:
                best = max(best, known[arc.target, frame] - arc.cost)
                continue
            scores = np.maximum(evidence.scores([arc.sound])[:, 0], WORST_SCORE)
            for stop in range(frame + round(arc.shortest / evidence.step), len(evidence) + 1):
                best = max(best, scores[frame:stop].sum() - arc.cost + known[arc.target, stop])
        return best

    known = {}
    for frame, node in itertools.product(range(len(evidence), -1, -1), range(graph.node_count - 1, -1, -1)):
        known[node, frame] = best_from(node, frame)
    return known[0, 0]


@pytest.mark.parametrize("seed", range(8))
def test_the_search_finds_the_best_of_all_paths(seed):
    rng, graph, node = np.random.default_rng(seed), Graph(), 0
    for _ in range(4):
        graph.pause(node, node, cost=rng.uniform(0, 4))
        target = graph.phone(node, rng.choice(list("ksam")), cost=rng.uniform(0, 4))
        graph.phone(node, rng.choice(["t", "aɪ", "n"]), target, cost=rng.uniform(0, 4))
        node = graph.skip(node, target, cost=rng.uniform(0, 9))
    graph.end = node
    evidence = hear([("s", 0.1), ("", 0.06), ("a", 0.1), ("t", 0.08)], noise=5.0)
    assert search(graph, evidence).score == pytest.approx(best_by_trying_all(graph, evidence), abs=1e-3)


def test_steps_give_the_way_taken_with_its_tags_and_times():
    graph = Graph()
    vowel = graph.phone(graph.pause(0), "k", tag="right")
    graph.phone(1, "t", vowel, cost=3, tag="fronted")
    last = graph.phone(vowel, "i")
    graph.end = graph.skip(last, graph.phone(last, "s"), cost=3, tag="deleted")
    steps = search(graph, hear(said("_ti"))).steps
    assert [step[:3] for step in steps] == [
        ("pause", "", None), ("phone", "t", "fronted"), ("phone", "i", None), ("skip", "", "deleted"),
    ]  # fmt: skip
    assert [step.end for step in steps] == pytest.approx([0.3, 0.38, 0.46, 0.46], abs=0.01)
    assert steps[1].frames == slice(30, 38)
    assert steps[1].score == pytest.approx(0, abs=0.05)


def test_too_few_frames_give_no_path():
    graph = Graph()
    graph.phones(0, "sama")
    assert search(graph, hear(said("s"))) == ([], -np.inf)


def test_the_models_boundary_decides_between_like_sounds():
    evidence = hear([("a", 0.3)], has_traits=True)
    boundary = np.where(np.arange(30) == 11, 12, -12)
    evidence = replace(
        evidence, trait_names=[*evidence.trait_names, "boundary"], traits=np.c_[evidence.traits, boundary]
    )
    graph = Graph()
    graph.phones(0, "aa")
    assert search(graph, evidence).steps[0].end == pytest.approx(0.11, abs=0.006)


def test_a_label_that_is_no_phone_is_refused():
    with pytest.raises(PalatoError, match="'sh' is not one IPA phone"):
        Graph().phone(0, "sh")


def test_importing_the_decoder_does_not_load_numba():
    subprocess.run([sys.executable, "-c", "import sys, palato.decoding; assert 'numba' not in sys.modules"], check=True)
