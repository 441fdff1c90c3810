import numpy as np
import pytest

from palato.training.familiarity import fit_familiarity


def test_a_point_between_clusters_is_unfamiliar():
    rng = np.random.default_rng(0)
    rows, held_out, fresh = (rng.normal(size=(3, 2000, 8)) + rng.choice([-20, 20], (3, 2000, 1))).astype(np.float32)
    familiarity = fit_familiarity(rows, held_out)
    assert (familiarity.distance(fresh) < 1).mean() == pytest.approx(0.95, abs=0.02)
    assert familiarity.distance(np.zeros((1, 8), np.float32)) > 5
