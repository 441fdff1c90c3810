"""Which recordings are flagged, and which are not."""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

import palato
from palato.model.hashes import sound_hash


def flags(samples, model="light"):
    return [flag.partition(":")[0] for flag in palato.analyze(samples, 16_000, model=model).flags]


def noise(count):
    return np.random.default_rng(0).normal(size=count)


def made_up_vowel():
    """Three seconds of pulses at about 120 Hz through the formants of an open vowel."""
    phase = np.cumsum(120 + 3 * np.sin(np.arange(48_000) / 500)) / 16_000
    sound = lfilter([1], [1, -0.9], np.diff(np.floor(phase), prepend=0))
    for hertz in (700, 1200, 2600, 3400):
        sound = lfilter([1], [1, -2 * 0.98 * np.cos(2 * np.pi * hertz / 16_000), 0.98**2], sound)
    return 0.3 * (sound - sound.mean()) / np.abs(sound).max()


def test_a_long_quiet_room_is_not_unfamiliar(speech):
    assert flags(np.r_[speech, noise(960_000) / 1000]) == []


def test_noise_is_flagged_but_not_a_held_sound(speech):
    assert "very noisy" in flags(speech + noise(len(speech)) * speech.std() * 0.7)
    held = flags(made_up_vowel())
    assert not {"very noisy", "no speech was found"} & set(held)


def test_a_recording_that_the_model_learned_from_is_named(speech):
    light = palato.load_model("light")
    features = replace(light.head("features"), seen=np.array([sound_hash(speech)], np.uint64))
    model = palato.Model((*light.heads, features))
    assert (flags(speech, model), flags(speech[1:], model)) == (["trained on"], [])
