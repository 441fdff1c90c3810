import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from palato.svm import smo


def test_extreme_fits_stay_in_bounds_and_end_right_or_say_why(tmp_path):
    """In a process of its own, as Numba reads the setting once and its cache does not tell checked code apart."""
    variables = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, Path(__file__).with_name("extreme_fits.py"), "0", "200"]
    ended = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr[-2000:]
    outcomes = json.loads(ended.stdout)
    assert outcomes["right"] > 4 * outcomes["warned"] > 0


@pytest.mark.parametrize("size", [1e31, 1e43, np.inf])
def test_slopes_out_of_range_stop_the_solver_before_it_moves_anything(size):
    """Such slopes once let a block's padding be chosen, which lies outside the arrays."""
    signs = np.array([1.0, -1.0, 1.0, -1.0, 1.0])
    beta, gram = np.zeros(5), smo.Gram(np.eye(5), 1.0, np.ones(5))
    assert smo.optimise(gram, signs * size, beta, signs.clip(max=0), signs.clip(min=0), 1e-3, 100) == smo.STUCK
    assert not beta.any()
