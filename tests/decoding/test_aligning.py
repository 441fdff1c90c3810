import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from made_up_evidence import hear, said, word

import palato
from palato.decoding import Passage, align, align_speakers, confidences
from palato.pronunciation import Lexicon, Word

SAMPLE_TEXT = "unless to be rather cold hearted and rather selfish is to be ill disposed"
LAUGH = Word("[laughs]", (), False)


def words(text):
    return [word(spelling) for spelling in text.split()]


def labels(intervals):
    return [interval.label for interval in intervals]


def times(intervals):
    return [time for interval in intervals for time in interval[:2]]


@pytest.mark.parametrize(
    "model",
    [
        {},
        {"step": 0.005},
        {"step": 0.02},
        {"has_traits": True},
        {"features": ("vocalic", "nasal", "continuant", "voiced")},
        {"features": (), "has_traits": True},
    ],
    ids=str,
)
def test_any_model_places_words_with_and_without_a_pause_between(model):
    found = align(hear(said("_sama kius_esin_"), **model), words("sama kius esin"))
    assert "".join(labels(found.phones)) == "samakiusesin"
    assert times(found.words) == pytest.approx([0.3, 0.62, 0.62, 0.94, 1.24, 1.56], abs=0.012)
    assert found.fits
    assert not found.unsaid
    assert not found.untranscribed


@pytest.mark.parametrize("variant", ["tomato", "tometo", "tmato"])
def test_the_sound_chooses_among_variants(variant):
    assert labels(align(hear(said(variant)), [word("tomato", "tometo", "tmato")]).phones) == list(variant)


def test_a_phone_may_be_held_for_seconds():
    found = align(hear([("", 0.3), ("s", 6.0), ("a", 0.08), ("m", 0.08), ("", 0.3)]), words("sam"))
    assert times(found.phones) == pytest.approx([0.3, 6.3, 6.3, 6.38, 6.38, 6.46], abs=0.015)


def test_a_phone_that_was_said_otherwise_has_a_low_confidence():
    evidence = hear(said("_samiku_"))
    found = align(evidence, words("safiku"))
    assert min(found.phones, key=lambda phone: phone.confidence).label == "f"
    assert found.phones[2].confidence < 0.1 < 0.9 < found.phones[0].confidence
    again = confidences(evidence, [*(phone[:3] for phone in found.phones), (0.0, 0.3, "sil")])
    assert again == pytest.approx([*(phone.confidence for phone in found.phones), np.nan], nan_ok=True)


def test_speech_that_the_transcript_lacks_spoils_only_its_own_stretch():
    found = align(hear(said("sama fofobe_defo kilu")), words("sama kilu"))
    assert times(found.words) == pytest.approx([0, 0.32, 1.42, 1.74], abs=0.012)
    assert times(found.untranscribed) == pytest.approx([0.32, 1.42], abs=0.012)
    assert found.fits


def test_words_that_were_not_said_spoil_only_themselves():
    found = align(hear(said("sama kilu")), words("fode sama fofobe defo bobo kilu dofe"))
    assert [each.number for each in found.words] == [1, 5]
    assert found.unsaid == ["fode", "fofobe", "defo", "bobo", "dofe"]
    assert times(found.words) == pytest.approx([0, 0.32, 0.32, 0.64], abs=0.012)
    assert found.fits


@pytest.mark.parametrize("script", ["_sama kilu nesi_", "___"])
def test_a_transcript_of_something_else_does_not_fit(script):
    assert not align(hear(said(script)), words("fofobe defo bobo")).fits


def test_a_short_word_that_fits_poorly_is_doubted_and_not_refused():
    evidence = hear(said("_sa_"))
    poor, good = align(evidence, words("ma")), align(evidence, words("sa"))
    assert poor.fits and poor.is_doubtful
    assert good.fits and not good.is_doubtful


@pytest.mark.parametrize(("between", "seconds"), [("hahaha", 0.48), ("_", 0.3)])
def test_a_mark_takes_the_sound_or_pause_at_its_place(between, seconds):
    found = align(hear(said(f"samis {between} kilu")), [word("samis"), LAUGH, word("kilu")])
    assert labels(found.words) == ["samis", "[laughs]", "kilu"]
    assert found.words[1][:2] == pytest.approx((0.4, 0.4 + seconds), abs=0.012)
    assert "".join(labels(found.phones)) == "samiskilu"


def test_timed_passages_stay_within_their_times_and_speakers():
    evidence = hear(said("_sama_kilu_sama_fofobe_"))
    passages = [Passage(words("sama"), 1.4, 2.0, "A"), Passage(words("kilu"), 0.8, 1.4, "B")]
    found = align_speakers(evidence, passages)
    assert times(found["A"].words) == pytest.approx([1.54, 1.86], abs=0.012)
    assert times(found["B"].words) == pytest.approx([0.92, 1.24], abs=0.012)
    assert times(found["A"].untranscribed) == pytest.approx([0.3, 0.62, 2.16, 2.64], abs=0.012)


def test_untimed_passages_follow_one_another():
    passages = [
        Passage(words(text), speaker=speaker) for speaker, text in zip("ABA", ["sama", "sama", "kilu"], strict=True)
    ]
    found = align_speakers(hear(said("sama_sama_kilu")), passages)
    assert [each.start for each in found["A"].words] == pytest.approx([0, 1.24], abs=0.012)
    assert [each.start for each in found["B"].words] == pytest.approx([0.62], abs=0.012)


@given(
    st.lists(st.tuples(st.sampled_from(["", "s", "a", "t", "aɪ"]), st.floats(0.01, 0.3)), min_size=1, max_size=8),
    st.lists(
        st.tuples(
            st.lists(st.sampled_from([LAUGH, *words("sa t ata")]), max_size=3), st.floats(-1, 3), st.floats(-1, 3)
        ),
        min_size=1,
        max_size=3,
    ),
    st.booleans(),
)
def test_every_word_is_accounted_for_and_phones_never_overlap(script, passages, is_timed):
    evidence = hear(script, noise=4.0)
    found = align_speakers(evidence, [Passage(*each) if is_timed else Passage(each[0]) for each in passages])[""]
    assert len(found.words) + len(found.unsaid) == sum(len(each[0]) for each in passages)
    edges = [0, *times(found.phones), evidence.time_of(len(evidence))]
    assert edges == sorted(edges)
    assert all(phone.start < phone.end and 0 <= phone.confidence <= 1 for phone in found.phones)
    assert 0 <= found.fit <= 1


def test_real_speech_fits_its_own_words_and_no_others(speech):
    evidence, english = palato.analyze(speech, 16000, model="light").evidence, Lexicon("en-us")
    found = align(evidence, english.words(SAMPLE_TEXT))
    assert found.fits
    assert labels(found.words) == SAMPLE_TEXT.split()
    assert not align(evidence, english.words("my brother keeps nine young goats on a windy hill near the coast")).fits


def test_word_edges_are_near_the_phoneticians(data):
    errors, english = [], Lexicon("en-us")
    for path in sorted((data / "timit").glob("*/s[ix]*.wrd")):
        truth = [line.split() for line in path.read_text(encoding="ascii").splitlines()]
        evidence = palato.analyze(*soundfile.read(path.with_suffix(".wav")), model="light").evidence
        found = align(evidence, english.words(" ".join(spelling for _, _, spelling in truth)))
        assert len(found.unsaid) <= 1
        errors += [abs(each[side] - int(truth[each.number][side]) / 16000) for each in found.words for side in (0, 1)]
    assert np.mean(errors) < 0.018
