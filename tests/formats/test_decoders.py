"""Sound comes out whole and on its file's clock; a file that is cut short is refused."""

import io
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile
import soxr
from conftest import write_sound
from scipy import signal

from palato import PalatoError
from palato.formats.audio import open_audio, starts_like_sound


@pytest.fixture(scope="module")
def clip(speech):
    return speech[16_000:48_000]


def mux(path, container, codec, tracks, rate=48_000, picture_seconds=0):
    """Each track is a list of (start in seconds, samples at 16 kHz)."""
    with av.open(str(path), "w", format=container) as file:
        streams = [file.add_stream(codec, rate=rate, layout="mono") for _ in tracks]
        packets = []
        if picture_seconds:
            video = file.add_stream("mpeg4", rate=25, width=32, height=32)
            for number in range(25 * picture_seconds):
                frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
                frame.pts = number
                packets += video.encode(frame)
            packets += video.encode(None)
        for stream, pieces in zip(streams, tracks, strict=True):
            stream.bit_rate = 96_000
            joined = soxr.resample(np.concatenate([samples for _, samples in pieces]), 16_000, rate)
            frame = av.AudioFrame.from_ndarray(joined[None], format="fltp", layout="mono")
            frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
            edges = np.cumsum([0, *(len(samples) / 16_000 for _, samples in pieces)])
            for packet in [*stream.encode(frame), *stream.encode(None)]:
                piece = np.searchsorted(edges[1:-1], float(packet.pts * packet.time_base), "right")
                packet.pts = packet.dts = packet.pts + round((pieces[piece][0] - edges[piece]) / packet.time_base)
                packets.append(packet)
        file.mux(packets)
    return path


def time_of(part, path, channel=None):
    return (signal.correlate(open_audio(path, channel).samples(), part).argmax() - len(part) + 1) / 16_000


@pytest.mark.parametrize(
    ("name", "container", "codec"),
    [
        ("a.mp4", "mp4", "aac"),
        ("a.mov", "mov", "pcm_s16le"),
        ("a.mkv", "matroska", "libopus"),
        ("a.ts", "mpegts", "aac"),
    ],
)
@pytest.mark.parametrize("start", [0.02, 0.5])
def test_sound_that_starts_after_the_picture(tmp_path, clip, name, container, codec, start):
    start += 0.03 if codec == "aac" else 0  # Its encoder starts a packet early.
    path = mux(tmp_path / name, container, codec, [[(start, clip)]], picture_seconds=6)
    assert time_of(clip, path) == pytest.approx(start, abs=0.008)
    assert starts_like_sound(path)


def test_a_gap_in_a_webm_is_silence(tmp_path, clip):
    path = mux(tmp_path / "a.webm", "webm", "libopus", [[(0, clip[:16_000]), (1.7, clip[16_000:])]])
    assert time_of(clip[:15_000], path) == pytest.approx(0, abs=0.002)
    assert time_of(clip[17_000:], path) == pytest.approx(1.7 + 1 / 16, abs=0.008)
    assert not open_audio(path).samples()[18_000:26_000].any()


def test_sound_tracks_are_channels(tmp_path, speech, clip):
    sound = open_audio(mux(tmp_path / "a.mp4", "mp4", "aac", [[(0, 0 * clip[:8000])], [(0, clip)]]))
    assert len(sound.samples()) >= len(clip)
    assert (sound.channels, sound.channel) == (2, 2)
    other = speech[48_000:80_000]
    path = mux(tmp_path / "b.mkv", "matroska", "flac", [[(0, clip)], [(0.25, other)]])
    with pytest.raises(PalatoError, match="--channel 1 or 2"):
        open_audio(path).samples()
    assert (time_of(clip, path, 1), time_of(other, path, 2)) == pytest.approx((0, 0.25), abs=0.002)


def test_a_film_without_sound(tmp_path):
    with pytest.raises(PalatoError, match="no sound track"):
        open_audio(mux(tmp_path / "a.mp4", "mp4", "aac", [], picture_seconds=1))


@pytest.mark.parametrize("stated_seconds", [0, 1])
@pytest.mark.parametrize("options", [{}, {"subtype": "PCM_24"}, {"subtype": "FLOAT"}, {"format": "RF64"}])
def test_an_unfinished_wav_is_read_whole(tmp_path, clip, stated_seconds, options):
    stereo = np.c_[clip, clip]
    whole = write_sound(tmp_path / "whole.wav", stereo, **options).read_bytes()
    early = write_sound(tmp_path / "early.wav", stereo[: 16_000 * stated_seconds], **options).read_bytes()
    header = early[: early.index(b"data") + 8]
    (tmp_path / "a.wav").write_bytes(header + whole[len(header) :] + b"\1")
    sound = open_audio(tmp_path / "a.wav")
    assert sound.stated_seconds == 2
    assert np.array_equal(sound.samples(), open_audio(tmp_path / "whole.wav").samples())


@pytest.mark.parametrize("tail", [b"cue " + struct.pack("<I", 400) + bytes(400), b"ID3\4" + bytes(400), b"\0\0"])
def test_what_follows_a_finished_wav_is_not_sound(tmp_path, clip, tail):
    path = write_sound(tmp_path / "a.wav", clip)
    path.write_bytes(path.read_bytes() + tail)
    assert len(open_audio(path).samples()) == len(clip)


def test_flac_of_unknown_length(tmp_path, clip):
    path = write_sound(tmp_path / "a.flac", clip)
    wanted, data = soundfile.read(path, dtype="float32")[0], bytearray(path.read_bytes())
    data[22:42] = bytes(20)  # The count of samples and their checksum.
    path.write_bytes(data)
    assert np.array_equal(open_audio(path).samples(), wanted)


@pytest.mark.parametrize(
    ("name", "container", "codec"),
    [
        ("a.wav", "wav", "mp3"), ("a.caf", "caf", "alac"), ("a.oga", "ogg", "flac"), ("a.avi", "avi", "mp3"),
        ("a.wma", "asf", "wmav2"), ("a.mpg", "mpeg", "mp2"), ("a.wv", "wv", "wavpack"), ("a.aac", "adts", "aac"),
    ],
)  # fmt: skip
def test_codecs_in_other_containers(tmp_path, clip, name, container, codec):
    path = mux(tmp_path / name, container, codec, [[(0, clip)]])
    assert len(open_audio(path).samples()) == pytest.approx(len(clip), abs=1400)
    assert abs(time_of(clip, path)) < 0.05


def test_opus_in_caf(tmp_path, clip):
    with av.open(str(mux(tmp_path / "a.ogg", "ogg", "libopus", [[(0, clip)]]))) as source:
        packets = [bytes(packet) for packet in source.demux() if packet.size]
    sizes = b"".join(bytes([128 | len(packet) >> 7, len(packet) & 127]) for packet in packets)
    chunks = {
        b"desc": struct.pack(">d4s5I", 48_000, b"opus", 0, 0, 960, 1, 0),
        b"pakt": struct.pack(">2q2i", len(packets), 96_000, 312, 960 * len(packets) - 96_312) + sizes,
        b"data": bytes(4) + b"".join(packets),
    }
    body = b"".join(name + struct.pack(">q", len(content)) + content for name, content in chunks.items())
    (tmp_path / "a.caf").write_bytes(b"caff\0\1\0\0" + body)
    assert 0 <= time_of(clip, tmp_path / "a.caf") < 0.007


@pytest.mark.parametrize("kind", ["WAV", "WAVEX", "RF64", "W64", "AU", "CAF", "AIFF"])
def test_only_a_file_that_is_cut_short_is_refused(tmp_path, clip, kind):
    path = write_sound(tmp_path / "a.snd", clip, format=kind)
    assert len(open_audio(path).samples()) == len(clip)
    assert starts_like_sound(path)
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(PalatoError, match="truncated"):
        open_audio(path)


def test_a_tag_that_is_not_utf8(tmp_path, clip):
    made = io.BytesIO()
    with soundfile.SoundFile(made, "w", 16_000, 1, format="MP3") as sound:
        sound.title = "QQQQ"
        sound.write(clip)
    assert b"QQQQ" in made.getvalue()
    (tmp_path / "a.mp3").write_bytes(made.getvalue().replace(b"QQQQ", b"\xe9\xff\xfe\xe9"))
    assert time_of(clip, tmp_path / "a.mp3") == 0


def test_the_original_rate_is_kept(tmp_path, clip):
    samples = soxr.resample(clip, 16_000, 44_100)
    sound = open_audio(write_sound(tmp_path / "a.wav", np.c_[0 * samples, samples], 44_100, subtype="FLOAT"))
    assert np.array_equal(sound.original_samples(), samples)
    assert (sound.rate, sound.channel) == (44_100, 2)


@pytest.mark.parametrize(("subtype", "step"), [("PCM_16", 2**-15), ("PCM_U8", 2**-7)])
def test_dither_is_not_clipping(tmp_path, clip, subtype, step):
    def share(samples):
        sound = open_audio(write_sound(tmp_path / "a.wav", samples, subtype=subtype))
        sound.samples()
        return sound.clipped_share

    assert share(np.random.default_rng(0).integers(-1, 2, 16_000) * step) == 0
    assert share(np.clip(30 * clip, -0.5, 0.5)) > 0.05
