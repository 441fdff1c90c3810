"""What comes out of the loudspeaker, in Chromium and Firefox."""

import numpy as np
import pytest
from app.driving import enter_tracks, player, run, text_of, until, wav

RATE = 44_100
INSIDE, OUTSIDE = 11_000, 500  # Hz. A copy at 16 kHz cannot hold the first.
START, END = 0.4, 0.708

# Copies all that the page sends to the loudspeaker, on the audio thread, where no sample can be missed.
TAP = """
const player = (await import("/assets/app/tracks.js")).player;
const context = new AudioContext({ sampleRate: player.recording.sound.rate });
await context.audioWorklet.addModule("/assets/app/capture.js");
const tap = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0 });
window.heard = [];
tap.port.onmessage = ({ data }) => heard.push(...data);
const silence = new ConstantSourceNode(context, { offset: 1e-9 });
silence.connect(tap);
silence.start();
window.AudioContext = function ({ sampleRate }) {
  window.outputRate = sampleRate;
  return context;
};
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target) {
  if (target === context.destination) connect.call(this, tap);
  return connect.call(this, target);
};
"""


@pytest.fixture
def tones(server, client):
    """A high tone within the selection, and a low one on either side."""
    time = np.arange(round(1.2 * RATE)) / RATE
    is_inside = (np.arange(len(time)) >= round(START * RATE)) & (np.arange(len(time)) < round(END * RATE))
    return server.add_sound(
        client, "tones.wav", wav(0.5 * np.cos(2 * np.pi * np.where(is_inside, INSIDE, OUTSIDE) * time), RATE)
    )


def played(page, speed=1):
    """The sound from its first sample to its last, after pressing Play on the selection."""
    run(page, TAP)
    player(page, f"[player.setSpeed({speed}), player.select({{start: {START}, end: {END}}})]")
    page.click("#play")
    until(lambda: page.evaluate("heard.some((sample) => sample > 0.1)"))
    # A quarter of a second of silence shows that nothing more is coming.
    until(lambda: page.evaluate(f"heard.slice(-{RATE // 4}).every((sample) => Math.abs(sample) < 1e-4)"))
    until(lambda: text_of(page, "#play") == "Play")
    assert page.evaluate("outputRate") == RATE
    samples = np.array(page.evaluate("heard.map((sample) => Math.round(sample * 1e4))")) / 1e4
    return np.trim_zeros(samples)


def share_near(samples, hertz):
    power = np.abs(np.fft.rfft(samples)) ** 2
    return power[np.abs(np.fft.rfftfreq(len(samples), 1 / RATE) - hertz) < 300].sum() / power.sum()


def test_exactly_the_selection_of_the_original_is_played(either, server, tones):
    enter_tracks(either, server, tones)
    samples = played(either)
    expected = 0.5 * np.cos(2 * np.pi * INSIDE * np.arange(round(START * RATE), round(END * RATE)) / RATE)
    np.testing.assert_allclose(samples, expected, atol=1e-3)


def test_tenth_speed_lasts_ten_times_as_long_and_keeps_the_pitch(either, server, tones):
    enter_tracks(either, server, tones)
    samples = played(either, 0.1)
    assert len(samples) / RATE == pytest.approx(10 * (END - START), abs=0.001)
    assert share_near(samples, INSIDE) > 0.99
    assert share_near(samples, OUTSIDE) < 1e-5


def test_a_background_tab_stops_at_the_end_of_the_selection(either, server, tones):
    enter_tracks(either, server, tones)
    # A hidden tab draws no frames, and may run no timers for a long while.
    run(either, "window.requestAnimationFrame = window.setTimeout = () => 0")
    assert len(played(either)) / RATE == pytest.approx(END - START, abs=0.001)


def test_a_long_stretch_plays_in_pieces_that_join(page, server, sample):
    enter_tracks(page, server, sample)
    largest_step, length = run(
        page,
        """const { stretched } = await import("/assets/player/stretch.js");
           const samples = Float32Array.from({ length: 48000 }, (_, k) => Math.sin(2 * Math.PI * k / 160));
           const all = [...stretched({ samples, rate: 16000 }, 0.25)].flatMap((piece) => [...piece]);
           return [all.reduce((most, x, k) => Math.max(most, Math.abs(x - (all[k - 1] ?? 0))), 0), all.length]""",
    )
    assert length == 4 * 48_000
    assert largest_step < 1.2 * 2 * np.pi / 160
