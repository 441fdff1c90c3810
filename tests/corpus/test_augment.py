import numpy as np
import pytest

from palato.corpus import augment
from palato.timebase import RATE

BURSTS = np.arange(0.15, 3, 0.3)


@pytest.mark.parametrize("seed", range(8))
def test_a_copys_times_lead_back_to_the_same_sound(seed, monkeypatch):
    """Each burst of a tone in a copy lies, by the copy's time map, where the original has one."""
    monkeypatch.setattr(augment, "recorded_elsewhere", lambda samples, _: samples)  # It moves nothing in time.
    times = np.arange(3 * RATE) / RATE
    is_burst = np.abs(times[:, None] - BURSTS).min(axis=1) < 0.03
    samples = (is_burst * np.sin(2 * np.pi * 500 * times)).astype(np.float32)
    copies = list(augment.altered(samples, np.arange(0, 3, 0.3).tolist(), np.random.default_rng(seed)))
    assert copies
    for copy in copies:
        loud = copy.original_times(np.flatnonzero(np.abs(copy.samples) > 0.5) / RATE)
        distances = np.abs(loud[:, None] - BURSTS)
        assert distances.min(axis=1).max() < 0.05
        assert set(BURSTS[distances.argmin(axis=1)]) == {each for each in BURSTS if copy.start < each < copy.end}


@pytest.mark.parametrize("seed", range(8))
def test_another_room_and_microphone_move_nothing_in_time(seed):
    click = np.zeros(RATE, np.float32)
    click[5000] = 1
    heard = augment.recorded_elsewhere(click, np.random.default_rng(seed))
    assert len(heard) == RATE and abs(np.abs(heard).argmax() - 5000) <= 2
