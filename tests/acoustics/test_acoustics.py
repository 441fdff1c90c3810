"""The measures against the answers to Praat's own queries, and against sounds that were made to measure."""

import functools

import numpy as np
import parselmouth
import pytest
import soxr
from parselmouth.praat import call
from scipy.signal import lfilter

from palato.acoustics import COLUMNS, TRACK_COLUMNS, ceiling_within, formant_ceiling, measure_phones
from palato.formats.audio import from_samples, open_audio
from palato.formats.labels import Interval
from palato.phones.alphabets import Alphabet

RATE = 44_100
MOMENTS = {
    "spectral_centroid_hz": "Get centre of gravity",
    "spectral_sd_hz": "Get standard deviation",
    "spectral_skewness": "Get skewness",
    "spectral_kurtosis": "Get kurtosis",
}


def measured(samples, labels, rate=RATE, ceiling=5500, points=3):
    intervals = [Interval(*each) for each in labels]
    phones = [Alphabet("ipa").phone(each.label) for each in intervals]
    found = measure_phones(from_samples(samples, rate), intervals, phones, ceiling, points)
    return dict(zip(COLUMNS, found.rows.T, strict=True)), dict(zip(TRACK_COLUMNS, found.tracks.T, strict=True))


def vowel(f0, formants, seconds=0.4):
    phase = np.cumsum(np.linspace(1.15 * f0, 0.85 * f0, int(seconds * RATE))) / RATE
    samples = lfilter([1], [1, -0.98], sum(np.cos(2 * np.pi * k * phase) for k in range(1, int(12_000 / f0))))
    for hertz in formants:
        radius = np.exp(-np.pi * (60 + hertz / 30) / RATE)
        samples = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hertz / RATE), radius**2], samples)
    return 0.3 * samples / np.abs(samples).max() + np.random.default_rng(0).normal(0, 1e-5, len(samples))


def test_the_values_are_praats(speech):
    samples = soxr.resample(speech, 16_000, RATE)
    labels = [(0.013 + 0.11 * k, 0.123 + 0.11 * k, "an"[k % 2]) for k in range(5, 40)]
    rows, tracks = measured(samples, labels)
    sound = parselmouth.Sound(samples.astype(float), RATE)
    pitch, level = call(sound, "To Pitch", 0.005, 75, 600), call(sound, "To Intensity", 100, 0.005, "yes")
    formant = call(sound, "To Formant (burg)", 0.005, 5, 5500, 0.025, 50)
    for k, (start, end, _) in enumerate(labels):
        middle, quarter = (start + end) / 2, (end - start) / 4
        praats = {
            "f0_hz_mean": call(pitch, "Get mean", start, end, "Hertz"),
            "f0_hz_mid": call(pitch, "Get value at time", middle, "Hertz", "Linear"),
            "intensity_db_mean": call(level, "Get mean", start, end, "energy"),
            "intensity_db_mid": call(level, "Get value at time", middle, "Linear"),
        }
        for n in (1, 2, 3):
            praats[f"f{n}_hz_mean"] = call(formant, "Get mean", n, start, end, "hertz")
            praats[f"f{n}_hz_mid"] = call(formant, "Get value at time", n, middle, "hertz", "Linear")
            at_end = call(formant, "Get value at time", n, end, "hertz", "Linear")
            assert tracks[f"f{n}_hz"][2, k] == pytest.approx(at_end, nan_ok=True)
        half, short = (
            call(call(sound, "Extract part", middle - reach, middle + reach, "Hanning", 1, "no"), "To Spectrum", "yes")
            for reach in (quarter, 0.01)
        )
        for name, query in MOMENTS.items():
            praats[name] = call(half, query, 2)
            assert tracks[name][1, k] == pytest.approx(call(short, query, 2), rel=1e-3)
        assert {name: rows[name][k] for name in praats} == pytest.approx(praats, rel=1e-4, nan_ok=True)
    assert np.isfinite(rows["f0_hz_mid"]).sum() > 10


def test_a_hiss_above_8_khz_a_dip_and_what_stays_empty():
    time = np.arange(int(0.2 * RATE)) / RATE
    loud = vowel(120, [700, 1200, 2500, 3500, 4500])
    hiss = 0.1 * loud.std() * np.sqrt(2) * np.sin(2 * np.pi * 11_000 * time)
    labels = [(0, 0.4, "a"), (0.4, 0.6, "s"), (0.6, 0.9, "a"), (0.9, 1, ""), (1, 1.0001, "s"), (70, 71, "a")]
    rows, _ = measured(np.r_[loud, hiss, loud], labels)
    assert rows["spectral_centroid_hz"][1] == pytest.approx(11_000, abs=5)
    assert 20 < rows["intensity_dip_db"][1] < 25
    assert np.isnan([rows["f1_hz_mid"][1], rows["f0_hz_mid"][1], rows["intensity_dip_db"][0]]).all()
    assert np.isnan([rows["intensity_db_mean"][3:], rows["spectral_sd_hz"][3:]]).all()


def test_a_dip_is_against_the_mean_of_the_neighbours_that_touch():
    tone = np.sin(2 * np.pi * 500 * np.arange(RATE) / RATE)
    samples = np.concatenate([tone * 10 ** (decibels / 20) for decibels in (0, -30, -10)])
    before, dip, after = (0.2, 0.9, "a"), (0.9, 2.1, "d"), (2.1, 2.8, "a")
    for labels, decibels in [([before, dip, after], 25), ([(0.2, 0.8, "a"), dip, after], 20)]:
        assert measured(samples, labels)[0]["intensity_dip_db"][1] == pytest.approx(decibels, abs=0.1)


def test_a_long_recording_is_measured_as_its_parts_are(monkeypatch, speech):
    labels = [(0.3 + 0.1 * k, 0.4 + 0.1 * k, "a") for k in range(150) if not 12 < k < 70]
    whole, _ = measured(np.tile(speech, 3), labels, 16_000)
    monkeypatch.setattr("palato.acoustics.phones._STRETCH_SECONDS", 0.5)
    parts, _ = measured(np.tile(speech, 3), labels, 16_000)
    assert parts["spectral_centroid_hz"] == pytest.approx(whole["spectral_centroid_hz"], rel=0.03)
    assert parts["intensity_db_mean"] == pytest.approx(whole["intensity_db_mean"], abs=0.2)


@pytest.mark.parametrize(("f0", "scale"), [(110, 1.0), (200, 1.17), (290, 1.45)])
def test_the_ceiling_finds_the_formants_of_a_man_a_woman_and_a_child(f0, scale):
    true = scale * np.array([[300, 2250, 2950], [720, 1200, 2500], [480, 1800, 2550]])
    samples = np.concatenate([vowel(f0, [*row, *(scale * np.arange(3600, 9000, 1000))]) for row in true])
    ceiling = formant_ceiling([lambda: from_samples(samples, RATE)])
    rows, _ = measured(samples, [(0.4 * k + 0.05, 0.4 * k + 0.35, "a") for k in range(3)], ceiling=ceiling)
    assert np.c_[rows["f2_hz_mean"], rows["f3_hz_mean"]] == pytest.approx(true[:, 1:], rel=0.05)


def test_real_children_get_higher_ceilings_than_men(data):
    def ceiling(pattern):
        return formant_ceiling([functools.partial(open_audio, path) for path in sorted(data.glob(pattern))])

    assert ceiling("speechocean/0001/*.opus") >= 6000
    assert ceiling("timit/dr3-madc0/*.wav") <= 5500


def test_an_adult_and_a_child_in_one_recording_each_get_their_own():
    man, child = vowel(110, [700, 1200, 2500, 3500, 4500], 9), vowel(290, [1000, 1750, 3600, 5100, 6500, 7900])
    sound = from_samples(np.r_[man, child], RATE)
    assert ceiling_within(sound, [Interval(0, 9, "a"), Interval(9, 9.4, "")]) <= 5500
    assert ceiling_within(sound, [Interval(0, 9, ""), Interval(9, 9.4, "a")]) >= 6500
    assert ceiling_within(sound, []) == 5500


def test_silence_a_telephone_band_and_a_broken_file(tmp_path):
    assert formant_ceiling([lambda: from_samples(np.zeros(100), RATE), lambda: open_audio(tmp_path / "no.wav")]) == 5500
    narrow = soxr.resample(vowel(110, [700, 1200, 2500, 3500, 4500]), RATE, 8000)
    rows, _ = measured(narrow, [(0.1, 0.3, "a")], 8000, formant_ceiling([lambda: from_samples(narrow, 8000)]))
    assert [rows[f"f{n}_hz_mid"][0] for n in (1, 2, 3)] == pytest.approx([700, 1200, 2500], rel=0.06)
