import itertools
from dataclasses import replace

import numpy as np
import pytest
from made_up_evidence import hear, said, word

from palato.decoding import Spectrograph, align, spectra_of
from palato.decoding.kernels import boundary_posteriors
from palato.timebase import RATE, frame_count


def test_posteriors_agree_with_a_sum_over_all_choices():
    gains = np.random.default_rng(0).normal(size=(3, 5))
    is_possible = np.arange(15).reshape(3, 5) > 0
    lengths, shortest = np.array([4, 3, 9]), np.array([3, 1, 1])
    usual, strictness = np.array([5.0, 2.0, 1.0]), np.array([2.0, 0.5, 0.0])
    expected = np.zeros_like(gains)
    for choices in itertools.product(range(5), repeat=3):
        moved, chosen = lengths[:2] + np.diff(choices), (range(3), choices)
        if (moved >= shortest[:2]).all() and is_possible[chosen].all():
            expected[chosen] += np.exp(gains[chosen].sum() - strictness[:2] @ np.log(moved / usual[:2]) ** 2)
    found = boundary_posteriors(gains, is_possible, lengths, shortest, usual, strictness)
    assert found == pytest.approx(expected / expected.sum(axis=1, keepdims=True))


def test_a_boundary_moves_to_where_the_spectrum_changes():
    evidence = hear([("m", 0.2), ("a", 0.2)])
    evidence.features[16:24] = evidence.features.mean(axis=0)
    times = np.arange(int(0.4 * RATE)) / RATE
    for change in (0.18, 0.22):
        samples = np.sin(2 * np.pi * np.where(times < change, 300, 1500) * times).astype(np.float32)
        found = align(replace(evidence, spectra=spectra_of(samples, 160)), [word("ma")])
        assert found.phones[0].end == pytest.approx(change, abs=0.006)


def test_a_phone_that_was_not_heard_apart_gets_a_usual_length():
    found = align(hear([*said("sama"), ("n", 0.16), *said("asa")]), [word("samannasa")])
    assert [phone.end - phone.start for phone in found.phones[4:6]] == pytest.approx([0.08, 0.08], abs=0.015)


@pytest.mark.parametrize("hop", [80, 160, 320])
@pytest.mark.parametrize("length", [1, 4000, 200_123])
def test_spectra_do_not_depend_on_how_the_sound_is_cut(hop, length):
    samples = np.random.default_rng(0).standard_normal(length, np.float32)
    spectrograph = Spectrograph(hop)
    assert np.array_equal(np.concatenate(list(spectrograph.passing(np.array_split(samples, 7)))), samples)
    assert len(spectrograph.spectra()) == frame_count(length, hop)
    assert np.allclose(spectrograph.spectra(), spectra_of(samples, hop), atol=0.02)
