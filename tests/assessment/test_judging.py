from dataclasses import replace

import numpy as np
import pytest

import palato
from palato.assessment.judging import MOST_WORDS, assess_sounds, judge_words, verdict_of
from palato.assessment.records import attempts_of
from palato.assessment.scorer import FEATURES, load_scorer
from palato.pronunciation import Lexicon, Word


@pytest.fixture
def judged(spoken):
    def sounds(text, said, language="en-us"):
        return judge_words(spoken(said), Lexicon(language).words(text), language, load_scorer(FEATURES))

    return sounds


def sayings(sounds):
    return [(rows[0].word, rows[0].attempt, " ".join(row.heard or "-" for row in rows)) for rows in attempts_of(sounds)]


def errors(sounds):
    return [(sound.target, sound.heard, sound.process) for sound in sounds if sound.verdict != "right"]


@pytest.mark.parametrize(
    ("word", "said", "expected"),
    [
        ("key", "k i", []),
        ("key", "t i", [("k", "t", "fronting")]),
        ("spoon", "p u n", [("s", "", "cluster reduction")]),
        ("cheese", "tʃ i", [("z", "", "final deletion")]),
        ("flea", "f ə l i", [("", "ə", "insertion")]),
        ("sss", "s s s s s s s s", []),
        ("s", "ʃ ʃ ʃ ʃ", [("s", "ʃ", "backing")]),
        ("k", "k ə", []),
        ("ka", "t ɑ", [("k", "t", "fronting")]),
    ],
)
def test_substitutions_deletions_and_insertions_are_found(judged, word, said, expected):
    assert errors(judged(word, f"_ {said} _")) == expected


def test_each_saying_is_found_among_prompts_and_chat(judged):
    sounds = judged("cheese\nspoon", "_ l ʊ k h i ɹ n aʊ _ tʃ i z _ t i z _ v ɛ ɹ i ɡ ʊ d _ s p u n _ p u n _")
    assert sayings(sounds) == [
        ("cheese", 1, "tʃ i z"),
        ("cheese", 2, "t i z"),
        ("spoon", 1, "s p u n"),
        ("spoon", 2, "- p u n"),
    ]


def test_words_may_come_out_of_order_or_not_at_all(judged):
    sounds = judged("cheese\nrabbit\nspoon\nfish", "_ s p u n _ f ɪ ʃ _ tʃ i z _")
    assert [rows[0].word for rows in attempts_of(sounds) if rows[0].is_found] == ["spoon", "fish", "cheese"]
    missing = [(sound.word, sound.verdict, sound.process) for sound in sounds if not sound.is_found]
    assert missing == [("rabbit", "unsure", "")] * 5


def test_a_fronted_word_is_not_taken_for_its_neighbour_in_a_minimal_pair(judged):
    sounds = judged("key\ntea", "_ k i _ t i _ t i _ t i _")
    assert sayings(sounds) == [("key", 1, "k i"), ("key", 2, "t i"), ("tea", 1, "t i"), ("tea", 2, "t i")]


def test_no_r_after_a_vowel_is_right_only_where_the_dialect_has_none(spoken):
    def verdict(language):
        return judge_words(
            spoken("_ f ɑ m _"), [Word("farm", (("f", "ɑ", "ɹ", "m"),))], language, load_scorer(FEATURES)
        )[2].verdict

    assert verdict("en-gb") == "right"
    assert verdict("en-us") != "right"


def test_a_score_does_not_depend_on_the_other_words(judged):
    def scores(others):
        return [sound.score for sound in judged("cheese\nfish\nspoon", others) if sound.word == "fish"]

    assert scores("_ tʃ i z _ f ɪ ʃ _ s p u n _") == scores("_ t i d _ f ɪ ʃ _ b u m _")


def test_a_contrast_that_is_not_heard_well_is_never_wrong():
    scorer = replace(load_scorer(FEATURES), weak_contrasts=frozenset({("θ", "f")}))
    pairs = [("θ", "f"), ("tʰ", "t"), ("ʘ", "p"), ("θ", "t")]
    assert [verdict_of(*pair, True, -20, scorer)[0] for pair in pairs] == ["unsure", "unsure", "unsure", "wrong"]


def test_a_list_past_the_limit_is_refused(judged):
    with pytest.raises(palato.PalatoError, match="split the recording"):
        judged("key\n" * (MOST_WORDS + 1), "_")


@pytest.mark.parametrize("kind", ["clipped", "silent", "tiny"])
def test_a_poor_recording_is_unsure_throughout(speech, kind):
    samples = {"clipped": np.clip(40 * speech, -1, 1), "silent": 0 * speech, "tiny": speech[:200]}[kind]
    sounds = assess_sounds(palato.analyze(samples, 16_000, model="light"), Lexicon("en").words("rather selfish"), "en")
    assert {sound.verdict for sound in sounds} == {"unsure"}


def test_chat_where_a_word_was_expected_is_not_marked_wrong(judged):
    assert {sound.verdict for sound in judged("cheese", "_ ɡ ʊ d _")} == {"unsure"}
