"""Which recordings are flagged, and which are not."""

from dataclasses import replace

import numpy as np

import palato
from palato.training.examples import sound_hash


def flags(samples, model="light"):
    return [flag.partition(":")[0] for flag in palato.analyze(samples, 16_000, model=model).flags]


def noise(count):
    return np.random.default_rng(0).normal(size=count)


def test_a_long_quiet_room_is_not_unfamiliar(speech):
    assert flags(np.r_[speech, noise(960_000) / 1000]) == []


def test_noise_is_flagged_but_not_a_held_sound(speech):
    assert "very noisy" in flags(speech + noise(len(speech)) * speech.std() * 0.7)
    vowel = speech[13_600:15_200]
    held = flags(np.tile(np.r_[vowel, vowel[::-1]], 12))
    assert not {"very noisy", "no speech was found"} & set(held)


def test_a_recording_that_the_model_learned_from_is_named(speech):
    light = palato.load_model("light")
    features = replace(light.head("features"), seen=np.array([sound_hash(speech)], np.uint64))
    model = palato.Model((*light.heads, features))
    assert (flags(speech, model), flags(speech[1:], model)) == (["trained on"], [])
