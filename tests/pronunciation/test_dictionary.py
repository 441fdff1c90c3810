import pytest

from palato import PalatoError
from palato.pronunciation import Lexicon, read_dictionary, read_inventory, write_guessed


@pytest.fixture
def saved(tmp_path):
    def save(text, name="words.txt", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        "day\td eɪ\nday\td i\n",
        "day\t0.2\t0.05\t1.0\t1.0\td i\nday\t0.99\t0.1\t1.2\t0.9\td eɪ\n",
        "day 0.2 d i\nday 1 d eɪ\n",
        ";;; a comment\nDAY  D EY1\nDAY(2)  D IY0 # rare\n",
        "Word;Phones\r\n\r\nDay;d ˈeɪ\r\nday;/d i/\r\n;\r\n",
        "Our words\n\nnote,IPA,word\nusual,d eɪ,day\nrare,d i,day\n",
        "day deɪ\nday di\n",
        "day\t/ˈdeɪ/, /di/\n",
        "day: d eɪ\nday: d i\n",
        "DAY D EY\nDAY D IY\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_dictionaries_as_people_have_them(saved, text, encoding):
    assert read_dictionary(saved(text, encoding=encoding)) == {"day": (("d", "eɪ"), ("d", "i"))}


def test_x_sampa_and_noise(saved):
    words = Lexicon(None, saved("ship\tS I p\nthing\tT I N\nhm\tspn\n")).words("Ship hm")
    assert [word.pronunciations for word in words] == [(("ʃ", "ɪ", "p"),), ()]


@pytest.mark.parametrize(
    ("line", "phones"),
    [("Ast Q a s t", "ʔ a s t"), ("是去 sh i4 q u4", "ʂ ʅ tɕʰ y"), ("你好 ni3 hao3", "n i x aʊ"), ("去 qu4", "tɕʰ y")],
)
def test_a_label_is_read_among_its_neighbours(saved, line, phones):
    assert list(read_dictionary(saved(line)).values()) == [(tuple(phones.split()),)]


def test_entries_that_no_word_can_match_are_named(saved, caplog):
    path = saved("New York\tn u j ɔ k\n[door slams]\tspn\n10 000\tt ɛ n\n")
    for language in ("en", "de"):
        Lexicon(language, path)
    assert caplog.text.count("several words are not used (1), such as 'new york'") == 1


def test_mistakes_are_named(saved):
    with pytest.raises(PalatoError, match=r"words\.txt: line 3: '\?!' is not a phone"):
        read_dictionary(saved("sea\ts iː\nshe\tʃ iː\nshoe\tʃ uː ?!\nthe\tð ə\n"))
    with pytest.raises(PalatoError, match=r"lacks 1 of the words \(shells\)"):
        Lexicon(None, saved("sea\ts iː\n")).words("sea shells")


def test_a_dictionary_cuts_a_script_without_spaces(saved):
    words = Lexicon(None, saved("แมว\tm ɛː w\nกิน\tk i n\nกินปลา\tk i n p l aː\n")).words("แมวกินปลาแมวกิน")
    assert [word.spelling for word in words] == ["แมว", "กินปลา", "แมว", "กิน"]
    assert [word.spelling for word in Lexicon("zh", saved("中国\tʈʂ ʊ ŋ k w o\n")).words("中国人。")] == ["中国", "人"]


def test_guessed_words_can_be_corrected_and_passed_back(tmp_path):
    text, path = "The Zorblax met a zorblax [laughs] and Жук", tmp_path / "guessed.txt"
    assert write_guessed(path, Lexicon("en-us").words(text)) == 2
    listed = path.read_text(encoding="utf-8-sig")
    assert listed.splitlines()[2:] == ["Жук\t", "Zorblax\tz ɔ ɹ b l æ k s"]
    path.write_text(listed.replace("æ", "ɑ"), encoding="utf-8")
    words = Lexicon("en-us", path).words(text)
    assert "".join(words[4].pronunciations[0]) == "zɔɹblɑks"
    assert [word.spelling for word in words if word.is_guessed] == ["Жук"]


@pytest.mark.parametrize(
    "text",
    [
        "p ʃ\nɑ\n",
        "phone\n/p/, /ʃ/, /ɑ/ # all\n",
        "P\nSH\nAA\nsil\n",
        "Consonants: p ʃ\nVowels: ɑ\n",
        "ID,Phoneme,Example\n1,p,pat\n2,ʃ,she\n3,ɑ,spa\n",
    ],
)
def test_inventories(saved, text):
    assert read_inventory(saved(text)) == ("p", "ʃ", "ɑ")


def test_a_word_list_is_no_inventory(saved):
    with pytest.raises(PalatoError, match=r"words\.txt"):
        read_inventory(saved("p t k a i u ʃ ŋ ɛ ɔ stop"))
