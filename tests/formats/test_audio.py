"""The same speech in any container gives the same result; a bad file gives one line."""

import av
import numpy as np
import pytest
import soundfile
import soxr
from conftest import write_sound
from scipy import signal

import palato
from palato.formats.audio import Audio, open_audio
from palato.frontends.spectra import loudness


@pytest.fixture(scope="module")
def clean(speech):
    return palato.analyze(speech, 16_000, model="light")


def assert_same(result, clean, share=0.99):
    assert 0 <= len(result) - len(clean) <= 7  # AAC pads its last packet.
    assert ((result.log_odds[: len(clean)] > 0) == (clean.log_odds > 0))[clean.is_speech].mean() >= share


def encode(path, samples, container, codec, rate, **options):
    with av.open(str(path), "w", format=container, options=options) as file:
        stream = file.add_stream(codec, rate=rate, layout="mono")
        stream.bit_rate = 96_000
        frame = av.AudioFrame.from_ndarray(soxr.resample(samples, 16_000, rate)[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize(
    ("name", "rate", "options", "share"),
    [
        ("a.wav", 16_000, {"subtype": "PCM_U8"}, 0.97),
        ("a.wav", 8000, {}, 0.96),
        ("a b.c.WAV", 44_100, {"subtype": "PCM_24"}, 0.995),
        ("речь.wav", 96_000, {"subtype": "PCM_32"}, 0.995),
        ("語.wav", 22_050, {"subtype": "FLOAT"}, 0.995),
        ("a.flac", 48_000, {}, 0.995),
        ("a.aiff", 16_000, {}, 1),
        ("a.sph", 16_000, {"format": "NIST"}, 1),
        ("a.ogg", 44_100, {}, 0.985),
        ("a.mp3", 44_100, {}, 0.985),
    ],
)
def test_formats_and_rates(tmp_path, speech, clean, name, rate, options, share):
    speech = speech * (0.9 / np.abs(speech).max() if options.get("subtype") == "PCM_U8" else 1)
    path = write_sound(
        tmp_path / name, soxr.resample(speech, 16_000, rate) if rate != 16_000 else speech, rate, **options
    )
    assert_same(palato.analyze(path, model="light"), clean, share)


@pytest.mark.parametrize(
    ("name", "container", "codec", "rate", "options"),
    [
        ("a.M4A", "mp4", "aac", 44_100, {}),
        ("a.webm", "webm", "libopus", 48_000, {"live": "1"}),
        ("browser.wav", "webm", "libopus", 48_000, {}),
    ],
)
def test_phones_and_browsers_keep_the_time(tmp_path, speech, clean, name, container, codec, rate, options):
    path = encode(tmp_path / name, speech, container, codec, rate, **options)
    samples = open_audio(path).samples()
    assert abs(signal.correlate(samples, speech).argmax() - (len(speech) - 1)) <= 2
    assert_same(palato.analyze(path, model="light"), clean, 0.98)


def test_stereo_needs_no_option(speech, clean):
    hiss = np.random.default_rng(0).normal(0, 0.003, len(speech))
    for other in (0 * speech, -speech, 0.5 * np.roll(speech, 20), hiss):
        assert_same(palato.analyze(np.c_[other, speech], 16_000, model="light"), clean)


def test_different_channels_need_a_choice(speech, clean):
    laryngograph = 3 * signal.lfilter(*signal.butter(2, 250, fs=16_000), speech)
    for other in (np.roll(speech, 30_000), laryngograph):
        with pytest.raises(palato.PalatoError, match="--channel 1 or 2"):
            palato.analyze(np.c_[other, speech], 16_000, model="light")
        assert_same(palato.analyze(np.c_[other, speech], 16_000, model="light", channel=2), clean, 1)


def test_an_offset_integers_and_a_tiny_clip(speech, clean):
    assert_same(palato.analyze(speech + 0.3, 16_000, model="light"), clean, 0.999)
    for integers in (np.int16, int):
        assert_same(palato.analyze((speech * 32768).astype(integers), 16_000, model="light"), clean, 1)
    for count, frames in ((240, 2), (1, 1)):
        result = palato.analyze(speech[20_000:][:count], 16_000, model="light")
        assert len(result) == frames
        assert np.isfinite(result.log_odds).all()


def test_an_event_at_minute_59_keeps_its_time():
    def read():
        for second in range(3550):
            block = np.zeros((44_100, 1), np.float32)
            block[22_270] = second == 3540
            yield block

    at = 0
    for block in Audio("long", 44_100, 1, 3550, read).blocks():
        if len(block) and block.max() > 0.1:
            found = (at + block.argmax()) / 16_000
        at += len(block)
    assert found == pytest.approx(3540 + 22_270 / 44_100, abs=1e-4)
    assert loudness(np.r_[np.zeros(8080), 1, np.zeros(999)].astype(np.float32)).argmax() == 50


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


BAD = {
    "missing.wav": (lambda path, x: None, "no such file"),
    "empty.wav": (lambda path, x: path.write_bytes(b""), "empty"),
    "text.wav": (lambda path, x: path.write_bytes(b"not sound at all" * 99), "not a sound file"),
    "list.mp3": (lambda path, x: path.write_bytes(b"ffconcat version 1.0\nfile other.wav\n"), "not a sound file"),
    "none.wav": (lambda path, x: write_sound(path, x[:0]), "no samples"),
    "nan.wav": (lambda path, x: write_sound(path, np.r_[x, np.nan], subtype="FLOAT"), "NaN"),
    "slow.wav": (lambda path, x: write_sound(path, x, 100), "sampling rate"),
    "shorten.sph": (
        lambda path, x: path.write_bytes(b"NIST_1A\n   1024\nsample_coding -s26 pcm,embedded-shorten-v2.00\n"),
        "shorten",
    ),
    "cut.m4a": (lambda path, x: cut(encode(path, x, "mp4", "aac", 44_100)), "truncated"),
    "cut.sph": (lambda path, x: cut(write_sound(path, x, format="NIST")), "truncated"),
    **{
        f"cut.{kind}": (lambda path, x: cut(write_sound(path, x)), "truncated")
        for kind in ("wav", "flac", "aiff", "ogg", "mp3")
    },
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_one_line_and_no_output(cli, tmp_path, speech, name):
    make, cause = BAD[name]
    make(tmp_path / name, speech)
    (line,) = cli("analyze", name, "--model", "light", "-o", "out", status=1).err.splitlines()
    assert name in line
    assert cause in line.replace(name, "")
    assert not (tmp_path / "out").exists()


def test_a_streamed_wav_without_a_size_is_whole(tmp_path, speech):
    path = write_sound(tmp_path / "piped.wav", speech)
    path.write_bytes(path.read_bytes()[:40] + b"\xff" * 4 + path.read_bytes()[44:])
    assert np.array_equal(open_audio(path).samples(), soundfile.read(path, dtype="float32")[0])


def test_too_long_a_recording_is_refused_at_once():
    with pytest.raises(palato.PalatoError, match="limit of 10 hours"):
        Audio("long", 16_000, 1, 11 * 3600, lambda: iter(()))
