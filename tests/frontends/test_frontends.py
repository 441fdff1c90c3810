import numpy as np
import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call
from scipy import fft

from palato.frontends import Cepstra, Filterbank, PraatDescriptors
from palato.frontends.blocks import Cutter, all_rows, context_of, stream
from palato.timebase import frame_count


def whole(front_end, samples):
    return front_end.rows(samples, slice(0, frame_count(len(samples), front_end.hop)))


def test_cepstra_follow_melcepsts_definition(speech):
    rows, frame = whole(Cepstra(), speech), 300
    spectrum = np.abs(fft.rfft(speech[80 * frame - 40 :][:160] * np.hamming(160)))[1:80]
    place = 30 * np.log1p(np.arange(1, 80) * 100 / 700) / np.log1p(8000 / 700)
    bands = [2 * np.maximum(1 - np.abs(place - centre), 0) @ spectrum for centre in range(1, 30)]
    assert rows.shape == (1060, 100)
    assert np.allclose(
        rows[frame, 80:], [np.log(spectrum @ spectrum), *fft.dct(np.log(bands), norm="ortho")[:19]], atol=1e-3
    )
    assert np.array_equal(rows[frame, :20], rows[frame - 4, 80:])


def test_descriptors_are_praats_own(speech):
    rows, sound = whole(PraatDescriptors(), speech), parselmouth.Sound(speech.astype(float), 16_000)
    formants, pitch = call(sound, "To Formant (burg)", 0.01, 5, 5500, 0.025, 50), call(sound, "To Pitch", 0.01, 75, 600)
    mfcc = call(sound, "To MFCC", 12, 0.025, 0.01, 100, 100, 0)
    voiced = np.flatnonzero(rows[:, 51] > 0)
    times = (voiced + 0.5) / 100
    for column, query, number in (
        (36, "Get value at time", 1),
        (37, "Get value at time", 2),
        (46, "Get bandwidth at time", 1),
    ):
        wanted = [call(formants, query, number, time, "hertz", "linear") for time in times]
        assert np.median(np.abs(rows[voiced, column] / wanted - 1)) < 0.01
    assert np.nanmedian(np.abs(rows[voiced, 51] / [pitch.get_value_at_time(time) for time in times] - 1)) < 0.01
    for number in (1, 12):
        wanted = np.interp(times, mfcc.xs(), mfcc.to_array()[number])
        assert np.median(np.abs(rows[voiced, number - 1] - wanted)) < 0.02 * wanted.std()
    assert np.allclose(
        rows[:, 52:], np.c_[rows[:, 38] - rows[:, 37], rows[:, 37] - rows[:, 36], rows[:, 36] - rows[:, 51]], atol=0.01
    )
    assert np.allclose(rows[100, 12:24], (rows[101, :12] - rows[99, :12]) / 2, atol=1e-3)
    assert 100 < len(voiced) < 450


@pytest.mark.parametrize(
    "front_end", [Cepstra(), Filterbank(), PraatDescriptors(), PraatDescriptors(distances=False)], ids=repr
)
@pytest.mark.parametrize("count", [1, 240, 8000])
def test_silence_and_tiny_clips_give_finite_rows(front_end, count):
    rows = all_rows(front_end, np.zeros(count, np.float32))
    assert rows.shape == (frame_count(count, front_end.hop), front_end.width)
    assert np.isfinite(rows).all()


@given(st.integers(1, 400_000), st.integers(500, 200_000))
def test_blocks_of_any_size_give_every_frame_once(count, size):
    samples = np.arange(count, dtype=np.float32)
    blocks = (samples[start : start + size] for start in range(0, count, size))

    def first_samples(clip):
        return clip.samples[0] + 160 * np.arange(*clip.frames(160).indices(10**9), dtype=np.float32)[:, None]

    rows = np.concatenate(list(stream(first_samples, Cutter(640, 320), blocks, 160)))
    assert np.array_equal(rows[:, 0], 160 * np.arange(frame_count(count, 160)))


def test_blocks_give_the_rows_of_the_whole(speech):
    long = np.tile(speech * np.minimum(np.arange(len(speech)) / 800, 1).astype(np.float32), 5)
    assert np.abs(all_rows(Filterbank(), long) - whole(Filterbank(), long - long.mean()))[110:-10].max() < 0.02
    assert context_of([Filterbank(), Cepstra()]) == (16_320, 1280)
