import numpy as np
import pytest
from scipy import signal

from palato import PalatoError
from palato.formats.channels import choose_channel, speakers_channels

RATE = 16_000


def gain(decibels):
    return 10 ** (decibels / 20)


def hiss(count, decibels, seed=0):
    return np.random.default_rng(seed).normal(0, gain(decibels), count)


def taking_turns(speech, apart, share=0.5):
    is_first = np.arange(len(speech)) < share * len(speech)
    return np.c_[speech * np.where(is_first, 1, gain(-apart)), speech * np.where(is_first, gain(-apart), 1)]


@pytest.mark.parametrize("apart", [6, 8, 20])
@pytest.mark.parametrize("share", [0.5, 0.75])
def test_speakers_who_take_turns_need_a_choice(speech, apart, share):
    with pytest.raises(PalatoError, match="--channel 1 or 2"):
        choose_channel([taking_turns(speech, apart, share)], RATE)


@pytest.mark.parametrize("quieter", [10, 35, 45])
@pytest.mark.parametrize("on_share", [0.1, 0.5])
def test_loud_beeps_beside_quiet_speech_need_a_choice(speech, quieter, on_share):
    time = np.arange(len(speech)) / RATE
    beeps = 0.7 * np.sin(2 * np.pi * 1000 * time) * (time % 1 < on_share)
    with pytest.raises(PalatoError, match="--channel 1 or 2"):
        choose_channel([np.c_[beeps, speech / speech.std() * beeps.std() * gain(-quieter)]], RATE)


def test_one_speaker_on_two_microphones_needs_none(speech):
    def in_a_room(seed):
        echoes = hiss(4000, -32, seed) * np.exp(-np.arange(4000) / 900)
        return speech + signal.fftconvolve(speech, echoes)[: len(speech)] + hiss(len(speech), -65, seed)

    click = hiss(len(speech), -80)
    click[500] = 0.5
    for other in (0.6 * in_a_room(2), gain(-40) * speech + hiss(len(speech), -75), click):
        assert choose_channel([np.c_[other, in_a_room(1)]], RATE) == 1


def test_each_speaker_has_the_channel_that_hears_them_best(speech):
    half = len(speech) / RATE / 2
    first, second = [(0, half)], [(half, 2 * half)]
    sound = taking_turns(speech, 8)
    assert speakers_channels([sound], RATE, [first, second]) == [0, 1]
    assert speakers_channels([sound], RATE, [second, first]) == [1, 0]
    assert speakers_channels([sound * [1, gain(-12)]], RATE, [first, second]) == [0, 1]
    assert speakers_channels([np.c_[speech, speech / 2]], RATE, [first, second]) is None
    assert speakers_channels([np.c_[speech, 0 * speech]], RATE, [first, second]) is None


def test_speakers_who_always_talk_at_once_take_the_channels_in_order(speech):
    turns = [[(0, 5)], [(0, 5)]]
    assert speakers_channels([np.c_[speech, speech[::-1]]], RATE, turns) == [0, 1]
    assert speakers_channels([np.c_[speech, speech]], RATE, turns) is None
