import numpy as np
import pytest
import soxr
from conftest import FIXTURES

import palato


def streamed(stream, samples, rate):
    """The pieces that come of pushing 20 ms at a time, and the most seconds by which they were behind."""
    pieces, behind, size = [], 0, rate // 50
    for start in range(0, len(samples), size):
        pieces.append(stream.push(samples[start : start + size]))
        behind = max(behind, (start + size) / rate - sum(map(len, pieces)) / 100)
    return [*pieces, stream.finish()], behind


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_default_streams_in_longer_steps_and_agrees_with_the_file(encoder, speech, rate):
    stream = palato.Stream(rate, "default")
    pieces, behind = streamed(stream, soxr.resample(speech, 16_000, rate), rate)
    whole = palato.analyze(speech, 16_000, model="default")
    assert np.allclose(np.concatenate([piece.times for piece in pieces]), whole.times)
    assert np.median([len(piece) for piece in pieces if len(piece)]) == 6
    assert stream.delay <= behind + 1e-9 < 0.19  # Of the 200 ms, 10 are left for computing.
    live = np.vstack([piece.features.log_odds for piece in pieces])
    assert ((live > 0) == (whole.features.log_odds > 0))[whole.is_speech].mean() > 0.94


def test_a_model_of_the_first_release_on_the_encoder_streams(encoder, speech):
    model = FIXTURES / "encoder-v1" / "layer2.safetensors"
    pieces, _ = streamed(palato.Stream(16_000, model), speech[:32_000], 16_000)
    whole = palato.analyze(speech[:32_000], 16_000, model=model)
    live = np.vstack([piece.features.log_odds for piece in pieces])
    assert ((live > 0) == (whole.features.log_odds > 0))[whole.is_speech].mean() > 0.9


def test_a_piece_tells_which_sound_was_heard(speech):
    stream = palato.Stream(16_000)
    start, stop = (round((seconds + stream.delay) * 16_000) for seconds in (2.82, 2.88))  # Within a sibilant.
    stream.push(speech[:start])
    assert stream.push(speech[start:stop]).evidence.best_phone(("m", "s", "a")) == "s"


def test_a_model_that_needs_the_whole_recording_is_refused():
    with pytest.raises(palato.PalatoError, match="stream with"):
        palato.Stream(16_000, FIXTURES / "model-v1.safetensors")
