import numpy as np
import pytest
from sklearn.metrics import f1_score

from palato.scores import Counts


def test_scores_match_scikit_learn():
    truth, said = np.random.default_rng(0).random((2, 200, 1)) < 0.3
    scores = Counts.of(truth.astype(float), said).scores()
    assert [scores["f1_minus"][0], scores["f1_plus"][0]] == pytest.approx(f1_score(truth, said, average=None))
