import numpy as np
import pytest
from made_up_evidence import hear, said, word

from palato.decoding import align
from palato.decoding.anchors import Anchors

WORD_SECONDS = 0.3


def made_up_words(count, seed):
    rng = np.random.default_rng(seed)
    syllables = [consonant + vowel for consonant in "ptkmnsfl" for vowel in "aiu"]
    return ["".join(rng.choice(syllables, 3)) for _ in range(count)]


def heard(spellings):
    return hear(said("".join(spellings), WORD_SECONDS / 6), noise=2.0)


def test_the_place_is_kept_across_long_passages_that_either_side_lacks():
    first, extra, second, unsaid, third = (made_up_words(n, seed) for seed, n in enumerate([60, 400, 60, 700, 60]))
    found = align(heard(first + extra + second + third), list(map(word, first + second + unsaid + third)))
    assert [each.label for each in found.words] == first + second + third
    expected = WORD_SECONDS * np.r_[0:60, 460:580]
    assert [each.start for each in found.words] == pytest.approx(expected, abs=0.06)


def test_a_sentence_said_many_times_keeps_its_count():
    spellings = made_up_words(4, 0) * 100
    found = align(heard(spellings), list(map(word, spellings)))
    assert [each.start for each in found.words] == pytest.approx(WORD_SECONDS * np.arange(400), abs=0.02)


@pytest.mark.parametrize("is_right", [True, False])
def test_the_open_words_do_not_grow_with_the_recording(is_right):
    spellings = made_up_words(4000, 0)
    evidence = heard(spellings) if is_right else hear([("", 4000 * WORD_SECONDS)])
    anchors = Anchors(evidence, list(map(word, spellings)))
    windows = [anchors.open_words(second, second + 1) for second in range(1200)]
    assert max(map(len, windows)) < (80 if is_right else 800)
    assert all(round(second / WORD_SECONDS) in window for second, window in enumerate(windows))


def test_a_few_false_anchors_in_a_text_that_repeats_itself_do_no_harm():
    before, refrain, between, after = (made_up_words(n, seed) for seed, n in enumerate([50, 2, 40, 50]))
    # The refrain's first saying and all that follows it are too faint to recognise, so its second may anchor the first.
    script = [*said("".join(before)), ("", 0.48 * 42), *said("".join(refrain + after))]
    anchors = Anchors(hear(script), list(map(word, before + refrain + between + refrain + after)))
    assert all(number in anchors.open_words(0.48 * number, 0.48 * number) for number in range(144))
