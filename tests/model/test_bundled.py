"""The bundled models hear the sound itself, at any length and level, and say when it is unfamiliar."""

import itertools

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import spearmanr

import palato
from palato.corpus import augment
from palato.corpus.loading import load_corpus
from palato.formats.audio import open_audio
from palato.frontends.learned import NETWORKS
from palato.frontends.spectra import loudness
from palato.model.loading import FOLDER
from palato.training.examples import sound_of

pytestmark = pytest.mark.usefixtures("encoder")


def heard(samples, model="default"):
    return palato.analyze(samples, 16_000, model=model)


@pytest.fixture(scope="module")
def timit(data):
    return [(r, sound_of(r)) for r in load_corpus(data / "timit", "features").recordings[2::3]]


def test_the_bundled_files_are_small():
    def size(name):
        network = palato.load_model(name).front_ends[0].network
        return sum(
            path.stat().st_size for path in (FOLDER / f"{name}.safetensors", NETWORKS / f"{network}.safetensors")
        )

    assert size("light") < 5e6
    assert size("default") < 15e6


@pytest.mark.parametrize("model", ["default", "light"])
@pytest.mark.parametrize("repeats", [1, 4])
def test_level_lead_in_and_a_click_hardly_matter(speech, model, repeats):
    plain = heard(samples := np.tile(speech, repeats), model)
    clicked = samples.copy()
    clicked[800:808] = 1
    after_room = np.r_[np.resize(samples[:800], 3200), samples]
    for changed, skipped in ((np.pad(samples, (3200, 0)), 20), (after_room, 20), (samples / 10, 0), (clicked, 0)):
        flips = (heard(changed, model).log_odds[skipped:] > 0) != (plain.log_odds > 0)
        assert flips[plain.is_speech].mean() < 0.01


def test_a_long_recording_has_no_seams(speech):
    odds = heard(np.tile(speech, 8)).log_odds[:, 1:20]
    steps = np.abs(np.diff(odds, axis=0)).mean(axis=1)
    for seam in (980, 1000, 1020, 1980, 2000, 2020, 3000):
        assert steps[seam - 1] < steps[seam - 1 - 530] + 0.25  # The same place in the sentence, away from a seam.
    assert ((odds[530:-530] > 0) == (odds[1060:] > 0)).mean() > 0.95


@pytest.mark.parametrize("model", ["default", "light"])
def test_silence_and_room_noise_are_not_speech_but_a_short_word_is(speech, model):
    for quiet in (np.zeros(32_000), 0.003 * augment.noise(48_000, np.random.default_rng(5))):
        assert heard(quiet, model).is_speech.mean() < 0.02
    word = heard(speech[44_800:49_600], model)  # The start of "selfish".
    assert word.is_speech.mean() > 0.8
    assert word["strident"][3:14].min() > 0.5 < word["vocalic"][20:24].mean()


@pytest.mark.parametrize("model", ["default", "light"])
def test_hum_fans_tones_and_white_noise_are_not_speech(model):
    time, white = np.arange(48_000) / 16_000, np.random.default_rng(1).normal(size=48_000)
    sounds = {
        "hum": sum(np.sin(2 * np.pi * 50 * k * time) / k for k in range(1, 12)),
        "fan": lfilter([0.2], [1, -0.97], white) + np.sin(2 * np.pi * 140 * time),
        "tone": np.sin(2 * np.pi * 440 * time),
        "beeps": np.sin(2 * np.pi * 1000 * time) * (time % 1 < 0.3) + white / 1000,
        "white": white,
    }
    shares = {name: heard(sound / 20, model).is_speech.mean() for name, sound in sounds.items()}
    assert max(shares.values()) < 0.05, shares


@pytest.mark.parametrize("model", ["default", "light"])
@pytest.mark.parametrize(
    ("name", "plus", "minus"),
    [
        ("buzzphonics/s.m4a", "strident anterior", "voiced"),
        ("talon/shh.mp3", "strident", "anterior voiced"),
        ("buzzphonics/z.m4a", "strident voiced", "sonorant"),
        ("buzzphonics/m.m4a", "nasal voiced", "vocalic"),
        ("buzzphonics/ee.m4a", "vocalic high", "back"),
    ],
)
def test_a_held_sound_is_speech_with_its_features(data, model, name, plus, minus):
    samples = open_audio(data / "drills" / name).samples()
    result, levels = heard(samples, model), loudness(samples)
    is_right = result.is_speech.copy()
    for feature in (*plus.split(), *minus.split()):
        is_right &= (result[feature] > 0.5) == (feature in plus.split())
    assert is_right[levels > np.quantile(levels, 0.95) - 12].mean() > 0.8


def test_flags(speech):
    time = np.arange(64_000) / 16_000
    notes = 2 ** ((2 * time).astype(int) % 5 / 6)
    music = sum(np.sin(2 * np.pi * f * k * notes * time) / k for f in (220, 277, 330) for k in (1, 2, 3)) * np.exp(
        -3 * (time % 0.5)
    )
    noise = np.random.default_rng(0).normal(size=len(speech))
    assert heard(speech).flags == []
    assert "clipped" in heard(np.clip(12 * speech, -1, 1)).flags[0]
    assert "very noisy" in heard(augment.with_noise(speech, noise, 0)).flags[0]
    assert "music" in heard(music / 20).flags[-1]
    assert np.median(heard(music / 20).unfamiliar) > np.median(heard(speech).unfamiliar)


def test_continuant_separates_lenited_stops_for_unheard_speakers(data):
    model, means = palato.train(data / "timit", "features"), {True: [], False: []}
    for recording in load_corpus(data / "emodb", "features").recordings[::4]:
        result = heard(sound_of(recording), model)
        for start, end, label in recording.annotation.phones:
            if label in ("B", "D", "G", "b", "d", "g"):
                means[label.isupper()].append(result["continuant"][result.frames_in(start, end)].mean())
    assert np.mean(np.array(means[True])[:, None] > np.array(means[False])) > 0.7


def test_continuant_rises_as_a_closure_is_filled_in(timit):
    shares, curves = [0, 0.1, 0.2, 0.4, 0.7, 1], []
    for recording, samples in timit:
        phones = recording.annotation.phones
        for before, closure in itertools.pairwise(phones):
            if (
                closure.label in ("bcl", "dcl", "gcl")
                and before.label[0] in "aeiou"
                and closure.end - closure.start > 0.035
            ):
                first, last = round(closure.start * 16_000), round(closure.end * 16_000)
                filling, curve = np.zeros_like(samples), []
                filling[first:last] = samples[2 * first - last : first]
                for share in shares:
                    result = heard(samples + share * filling)
                    curve.append(result["continuant"][result.frames_in(*closure[:2])].mean())
                curves.append(curve)
                break
    mean = np.mean(curves, axis=0)
    assert spearmanr(shares, mean).statistic == pytest.approx(1)
    assert mean[-1] > mean[0] + 0.4


def contrast(timit, speeds, feature, plus, minus, is_wanted=lambda recording, phone: True):
    """The share of tokens of each side that the feature gets right, whichever is lower."""
    right = {plus: [], minus: []}
    for recording, samples in timit:
        speed = speeds[recording.entry.speaker[4]]
        result = heard(augment.faster(samples, speed))
        for phone in recording.annotation.phones:
            if phone.label in right and is_wanted(recording, phone):
                value = result[feature][result.frames_in(phone.start / speed, phone.end / speed)].mean()
                right[phone.label].append((value > 0.5) == (phone.label == plus))
    assert min(map(len, right.values())) >= 8
    return min(map(np.mean, right.values()))


def test_place_survives_a_childs_range(timit):
    child = {"m": 1.35, "f": 1.2}  # These bring men's and women's formants to about the same child's.
    assert contrast(timit, child, "anterior", "s", "sh") > 0.8
    assert contrast(timit, child, "dorsal", "k", "t") > 0.8


def test_silent_word_initial_closures_show_their_place(timit):
    def is_initial(recording, phone):
        return any(abs(word.start - phone.start) < 1e-3 for word in recording.annotation.words)

    assert contrast(timit, {"m": 1, "f": 1}, "dorsal", "kcl", "tcl", is_initial) > 0.8
    assert contrast(timit, {"m": 1, "f": 1}, "alveolar", "tcl", "kcl", is_initial) > 0.6
