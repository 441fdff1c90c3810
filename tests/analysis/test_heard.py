"""Phones that are scored together are heard as each is alone."""

import numpy as np

from palato.analysis.heard import Stretch, heard_phones
from palato.analysis.tiers import IPA
from palato.decoding.evidence import BLOCK_FRAMES, Evidence
from palato.phones.features import FEATURES


def test_neighbours_and_their_labels_do_not_change_what_is_heard():
    rng, count = np.random.default_rng(0), 2 * BLOCK_FRAMES + 100
    odds = np.repeat(rng.normal(0, 2, (count // 4, len(FEATURES))), 4, axis=0).astype(np.float32)
    evidence = Evidence(0.01, np.full(count, 5, np.float32), tuple(FEATURES), odds)
    labels = [IPA.phone("s"), IPA.phone("aɪ"), IPA.phone("ɬ"), None]
    # Two speakers, one after the other, whose phones overlap.
    starts = [*range(0, count - 30, 70), *range(5, count - 30, 210)]
    stretches = [Stretch(slice(start, start + rng.integers(1, 30)), labels[rng.integers(4)]) for start in starts]
    alone = [phone for stretch in stretches for phone in heard_phones(evidence, [stretch])]
    assert list(heard_phones(evidence, stretches)) == alone
    is_as_labelled = [phone in each.pieces for phone, each in zip(alone, stretches, strict=True) if each.labelled]
    assert 0 < np.mean(is_as_labelled) < 1
