import numpy as np
import pytest

from palato.training.calibration import fit_slopes


def test_calibration_finds_each_sides_slope():
    rng = np.random.default_rng(0)
    decisions = rng.normal(size=(40_000, 1))
    Y = rng.random((40_000, 1)) < 1 / (1 + np.exp(-decisions * np.where(decisions > 0, 1, 4)))
    assert fit_slopes(decisions, Y.astype(float))[:, 0] == pytest.approx([4, 1], rel=0.06)
