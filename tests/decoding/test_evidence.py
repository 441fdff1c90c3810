import numpy as np
import pytest
from made_up_evidence import hear, said


def test_a_part_keeps_the_recordings_times():
    evidence = hear(said("_sam_"))
    part = evidence.part(evidence.frames_in(0.3, 0.54))
    assert part.frames_in(0.38, 0.46) == slice(8, 16)
    assert part.part(slice(8, 16)).time_of(0) == 0.38
    assert part.part(slice(8, 16)).best_phone(["s", "m", "a", "i", ""]) == "a"


def test_a_phone_outside_the_common_ones_is_heard_by_its_traits():
    assert hear(said("ɱ"), has_traits=True).best_phone(["m", "v", "ɱ", "n"]) == "ɱ"


def test_posteriors_are_probabilities():
    posteriors = np.exp(hear(said("_s"), has_traits=True).log_posteriors(["", "s", "a"]))
    assert posteriors[[0, -1]] == pytest.approx(np.array([[1, 0, 0], [0, 1, 0]]), abs=0.02)
