import numpy as np
import pytest

from palato.frontends.spectra import power_spectra, stacked, windows


@pytest.mark.parametrize(("length", "size"), [(400, 400), (192, 256)])
def test_power_spectra_follow_the_definition(speech, length, size):
    frames = windows(speech, length, 160)
    taper = np.sin(np.pi * np.arange(length) / length) ** 2
    waves = np.exp(-2j * np.pi * np.outer(np.arange(length), np.arange(size // 2 + 1)) / size)
    power = power_spectra(frames, size)
    assert power.dtype == np.float32
    assert np.allclose(power, np.abs(frames * taper @ waves) ** 2, rtol=1e-3, atol=1e-9)


def test_the_end_rows_stand_in_beyond_the_ends():
    rows = stacked(np.arange(3)[:, None], np.array([-2, 0, 1]), slice(0, 3))
    assert rows.tolist() == [[0, 0, 1], [0, 1, 2], [0, 2, 2]]
