import csv
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from palato import PalatoError
from palato.phones import ipa
from palato.pronunciation import Lexicon, espeak, find_language, known_languages


def said(language, text):
    return [[" ".join(phones) for phones in word.pronunciations] for word in Lexicon(language).words(text)]


def test_words_keep_their_spelling_without_punctuation():
    text = "“DON’T,” she said—[laughs] the well-known dogs' 'bowl' (a red one) cost $3.50… <noise> (coughs) & more."
    words = Lexicon("en-us").words(text)
    assert " ".join(word.spelling for word in words) == (
        "DON’T she said [laughs] the well-known dogs' bowl a red one cost $3.50 <noise> (coughs) & more"
    )
    assert [word.spelling for word in words if word.is_mark] == ["[laughs]", "<noise>", "(coughs)"]
    assert [word.spelling for word in words if word.is_guessed] == ["$3.50", "&"]


@pytest.mark.parametrize(
    ("language", "word", "phones"),
    [
        ("en-us", "Butter", "b ʌ t ɚ"),
        ("en-us", "about", "ə b aʊ t"),
        ("en-us", "bird-brained", "b ɝ d b ɹ eɪ n d"),
        ("en-us", "1984", "n aɪ n t i n eɪ t i f ɔ ɹ"),
        ("en-us", "$5", "f aɪ v d ɑ l ɚ z"),
        ("en-us", "zorblax", "z ɔ ɹ b l æ k s"),
        ("en-us", "Shhh", "ʃ"),
        ("en-us", "ga", "ɡ ɑ"),
        ("en-us", "pataka", "p ɑ t ɑ k ɑ"),
        ("en-gb", "bath", "b ɑː θ"),
        ("en-gb", "water", "w ɔː t ə"),
        ("de", "Pfanne", "pf a n ə"),
        ("de", "1912", "n ɔʏ n ts eː n h ʊ n d ɐ t ts v œ l f"),
        ("en-us", "VIII", "eɪ t"),
        ("es", "XX", "b eɪ n t e"),
        ("en-us", "3-4", "θ ɹ i f ɔ ɹ"),
        ("fr", "10\u202f000", "d i m i l"),
        ("fr", "10 000", "d i m i l"),
        ("de", "sss", "s"),
        ("de", "/ka/", "k a"),
        ("fr", "bon", "b ɔ̃"),
        ("it", "gatto", "ɡ a tː o"),
        ("pt-BR", "sim", "s ĩ"),
        ("ru", "мыло", "m ɨ ɫ ɐ"),
        ("hi", "छत", "tʃʰ ə t̪"),
        ("ka", "კაცი", "kʼ a tsʰ i"),
        ("ky", "жат", "dʒ ɑ t̪"),
        ("tr", "KIZ", "k ɯ z"),
        ("zh-CN", "茶", "ʈʂʰ ɑ"),
        ("ipa", "[ˈt͡ʃaɪld]", "t͡ʃ aɪ l d"),
        ("ipa", "ⁿda˥t’t.sa", "ⁿd a tʼ t s a"),
    ],
)
def test_the_likeliest_pronunciation(language, word, phones):
    assert said(language, word)[0][0] == phones


def test_transcribers_remarks_are_marks():
    words = Lexicon("en-us").words("so (long pause) xxx (0.5) (unintelligible 00:01:02) (we had a good laugh) 20 300")
    assert [word.spelling for word in words if not word.is_mark] == [
        "so",
        "we",
        "had",
        "a",
        "good",
        "laugh",
        "20",
        "300",
    ]


def test_variants():
    assert {"ɹ i d", "ɹ ɛ d"} <= set(said("en-us", "read")[0])
    assert {"k ɑ ɹ", "k ɑː"} <= set(said("en", "car")[0])
    assert "ə n" in said("en-us", "this and that")[1]
    assert "ə n" not in said("en-us", "this, and, that")[1]
    assert said("fr", "les amis")[0] == ["l e z", "l e"]
    assert said("ru", "в доме")[0] == ["v"]


def test_spaces_may_part_the_phones_of_ipa():
    assert said("ipa", "mb ai [cough] t") == [["mb"], ["ai"], [], ["t"]]


def test_a_word_in_another_script_is_any_sound_and_is_listed():
    (word,) = Lexicon("ba").words("ጾጐጯቭጅኖᎶኅዂኂቃᏗፑኜ")
    assert (word.pronunciations, word.is_guessed, word.is_mark) == ((), True, False)


def test_tags():
    tags = [find_language(tag).tag for tag in ("sv-SE", "EN_us", "en-IN", "zh-Hant-HK", "German")]
    assert tags == ["sv", "en-us", "en", "yue", "de"]
    with pytest.raises(PalatoError, match=r"'xx' is not known.* de, el, en, en-gb, .* ipa,"):
        Lexicon("xx")
    with pytest.raises(PalatoError, match="--language"):
        Lexicon(None).words("hello")


def test_every_language_says_numbers_and_has_an_inventory():
    languages = [language for language in known_languages() if language.voices]
    assert len({language.tag.partition("-")[0] for language in languages}) >= 80
    without_numbers = []
    for language in languages:
        lexicon = Lexicon(language.tag)
        if not all(word.pronunciations for word in lexicon.words("1, 2, 7, 15")):
            without_numbers.append(language.tag)
        assert len(lexicon.inventory()) > 15 and all(map(ipa.parse, lexicon.inventory())), language
    assert without_numbers == ["cv"]


def test_threads_do_not_mix_languages():
    jobs = [(str(number), voice) for number in range(100) for voice in ("de", "fr", "ru")]
    alone = [espeak.say(*job) for job in jobs]
    espeak.pronounce.cache_clear()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda job: espeak.say(*job), jobs)) == alone


@given(st.sampled_from(["en", "da", "ru", "hi", "cmn", "ipa"]), st.text(max_size=60))
def test_any_text_gives_phones_that_parse(language, text):
    for word in Lexicon(language).words(text):
        assert word.spelling
        assert all(ipa.parse(phone) for phones in word.pronunciations for phone in phones)


def test_real_sentences_in_many_languages(data):
    with (data / "commonvoice-world/metadata.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["language"] not in ("ab", "kab", "lg", "mn", "rw", "th")]
    words = [word for row in rows[::5] for word in Lexicon(row["language"]).words(row["text"])]
    assert sum(not word.pronunciations for word in words) < 0.005 * len(words)
    phones = {phone for word in words for variant in word.pronunciations for phone in variant}
    assert all(ipa.parse(phone) and not re.search("[ˈˌ0-9.]", phone) for phone in phones)
