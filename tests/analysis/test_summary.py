"""A phone's mean, middle half and midpoint, on frames whose values are their own numbers."""

from dataclasses import replace

import numpy as np
import pytest

from palato.analysis import Analysis
from palato.analysis.parts import Part
from palato.analysis.summary import summarise
from palato.analysis.tiers import IPA, Tiers
from palato.formats.labels import Interval
from palato.phones.alphabets import Alphabet, PhoneMap
from palato.timebase import frame_times

SQUARES = np.arange(1, 21) ** 2 / 1000
SPEECH = Part(("speech",), np.ones((20, 1), np.float32))
FEATURES = Part.from_probabilities(("voiced", "round"), np.c_[SQUARES, SQUARES])
RISING = Analysis(frame_times(20, 0.01), 0.01, "made up", SPEECH, FEATURES, Part.absent(20), "")


def summary(start, end, label="s", analysis=RISING):
    return summarise(analysis, Interval(start, end, label), IPA.phone(label))


def test_the_three_summaries():
    found = summary(0.04, 0.12)
    assert [found.mean[0], found.middle_half[0], found.midpoint[0]] == pytest.approx(
        [SQUARES[4:12].mean(), SQUARES[6:10].mean(), SQUARES[7]], abs=1e-6
    )


def test_a_phone_between_frames_takes_the_nearest_and_one_past_the_end_none():
    found = summary(0.051, 0.053)
    assert [found.mean[0], found.middle_half[0], found.midpoint[0]] == pytest.approx([SQUARES[5]] * 3, abs=1e-6)
    found = summary(0.3, 0.4)
    assert not found.is_measurable and np.isnan([found.mean, found.middle_half, found.midpoint]).all()


def test_the_label_says_which_features_apply():
    assert np.isnan(summary(0, 0.1, "s").mean).tolist() == [False, True]
    assert np.isnan(summary(0, 0.1, "u").mean).tolist() == [False, False]


def test_only_a_stop_may_be_silent():
    silent = replace(RISING, speech=Part(("speech",), -SPEECH.log_odds))
    assert [summary(0, 0.1, label, silent).is_measurable for label in "ts"] == [True, False]


def test_a_feature_of_ones_own_applies_where_the_model_or_the_map_defines_it():
    own = replace(RISING, features=Part(("ejective", "round"), FEATURES.log_odds))
    by_model = replace(own, conditions={"ejective": "-continuant -sonorant"})
    assert [np.isnan(summary(0, 0.1, label, by_model).mean[0]) for label in "ta"] == [False, True]
    phone_map = PhoneMap.from_records([(2, {"label": "t", "ejective": "-"}), (3, {"label": "s", "round": "-"})])
    alphabet = Alphabet("ipa", phone_map)
    by_map = replace(own, tiers=Tiers(alphabet=alphabet))
    blank = [np.isnan(summarise(by_map, Interval(0, 0.1, label), alphabet.phone(label)).mean) for label in "ts"]
    assert np.array(blank).tolist() == [[False, True], [True, False]]
