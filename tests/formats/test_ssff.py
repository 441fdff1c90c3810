import numpy as np
import pytest

from palato.formats.ssff import Tracks, for_emu, parse_ssff, write_ssff


@pytest.mark.parametrize(("start", "rate"), [(0, 100), (0.005, 200), (0.01, 100), (-0.035, 200), (0.5, 100)])
def test_tracks_start_at_zero_and_keep_their_times(tmp_path, start, rate):
    values = np.arange(1, 21, dtype=np.uint8)
    write_ssff(tmp_path / "a.ssff", for_emu(Tracks(100, start, {"epg": values})))
    tracks = parse_ssff((tmp_path / "a.ssff").read_bytes())
    assert (tracks.start, tracks.rate) == (0, rate)
    for number, value in enumerate(values):
        if (time := start + number / 100) >= 0:
            assert tracks.columns["epg"][round(time * tracks.rate)] == value  # As EMU-webApp finds a frame.
    assert not tracks.columns["epg"][: max(round((start - 0.01) * rate), 0)].any()
