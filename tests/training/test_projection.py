import numpy as np

from palato.model.head import project
from palato.training.projection import learn_projection


def test_it_learns_what_no_linear_map_can():
    """The target is the exclusive or of two inputs among twenty, on which unlearned layers stay at chance."""
    rows = np.random.default_rng(0).normal(size=(6000, 20)).astype(np.float32)
    truth = (rows[:, 0] > 0) != (rows[:, 1] > 0)
    Y = np.c_[truth, np.where(rows[:, 2] > 0, np.nan, truth)].astype(np.float32)
    *layers, (weight, bias) = learn_projection(lambda at: rows[at], Y[:5000], (64, 4), 60, 0.0, lambda _: None)
    said = project(layers, rows[5000:]) @ weight + bias > 0
    assert ((said == truth[5000:, None]).mean(axis=0) > 0.9).all()
