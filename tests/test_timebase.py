"""The time base, against plain arithmetic and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from palato import timebase

TIMES = timebase.frame_times(100, 0.01)


@given(st.integers(80, 10**6), st.sampled_from([80, 160]))
def test_a_sound_has_the_frames_whose_centres_it_holds(samples, hop):
    count = timebase.frame_count(samples, hop)
    assert (count - 0.5) * hop <= samples < (count + 0.5) * hop


@given(st.lists(st.integers(0, 1000), min_size=2, max_size=12, unique=True))
def test_touching_intervals_share_no_frame_and_lose_none(milliseconds):
    edges = sorted(milliseconds)
    found = timebase.interval_at(TIMES, np.divide(edges[:-1], 1000), np.divide(edges[1:], 1000))
    for frame, number in enumerate(found):
        holders = [k for k in range(len(edges) - 1) if edges[k] <= 10 * frame + 5 < edges[k + 1]]
        assert [number] == (holders or [-1])


@given(st.integers(-50, 1050))
def test_the_nearest_frame_is_the_earlier_of_two(millisecond):
    assert timebase.nearest_frame(TIMES, millisecond / 1000) == np.abs(10 * np.arange(100) + 5 - millisecond).argmin()


@pytest.mark.parametrize("width", [0.1, 1.4, 8])
def test_smoothing_is_gaussian_and_level_beyond_the_ends(width):
    values = np.random.default_rng(0).normal(size=(20, 2))
    assert np.allclose(timebase.smooth(values, width), gaussian_filter1d(values, width, 0, mode="nearest", truncate=3))


def test_interpolation_and_runs():
    values, positions = np.array([[0.0], [2], [8]]), np.array([-1, 0.25, 1.5, 7])
    assert timebase.interpolate(values, positions)[:, 0].tolist() == [0, 0.5, 5, 8]
    assert np.array(timebase.runs(np.array([1, 1, 2, 1]))).tolist() == [[0, 2, 3], [2, 3, 4]]
