import csv
import math
import unicodedata

import pytest
from parselmouth.praat import call

from palato import PalatoError
from palato.corpus.loading import load_corpus
from palato.phones.alphabets import ALPHABETS, SILENCE, UNTRANSCRIBED, Alphabet, PhoneMap
from palato.phones.features import FEATURES
from palato.phones.ipa import from_trigraphs
from palato.phones.tables import table

IPA = Alphabet("ipa")


def signs(phone, *names):
    return "".join("0" if math.isnan(phone.features[name]) else "-+"[int(phone.features[name])] for name in names)


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def test_every_agreed_value(data):
    for row in rows(data / "agreed-features.tsv"):
        filled = [name for name in row if name != "ipa" and row[name]]
        assert signs(IPA.phone(row["ipa"]), *filled) == "".join(row[name] for name in filled), row["ipa"]


def test_corpus_labels_have_their_agreed_values(data):
    agreed = {row.pop("ipa"): row for row in rows(data / "agreed-features.tsv")}
    for row in rows(data / "agreed-labels.tsv"):
        wanted = {name: sign for name, sign in agreed[row["ipa"]].items() if sign}
        assert signs(Alphabet(row["corpus"]).phone(row["label"]), *wanted) == "".join(wanted.values()), row


def test_voxangeles_is_covered(data):
    recordings = load_corpus(data / "voxangeles", "features").recordings
    known = [bool(IPA.phone(phone.label)) for r in recordings for phone in r.annotation.phones if phone.label]
    assert sum(known) >= 0.99 * len(known) > 4000


@pytest.mark.parametrize("name", ALPHABETS[3:])
def test_every_listed_label_has_all_features(name):
    for row in table(f"alphabets/{name}"):
        phone = Alphabet(name).phone(row["label"])
        assert tuple(phone.features) == FEATURES
        assert all(map(IPA.phone, phone.pieces)) and "".join(phone.pieces) == phone.ipa


@pytest.mark.parametrize(
    ("alphabet", "label", "ipa"),
    [
        ("ipa", "g", "ɡ"), ("ipa", "a:", "aː"), ("ipa", "t͡ʃ", "tʃ"), ("ipa", "ʧ", "tʃ"), ("ipa", "k'", "kʼ"),
        ("ipa", unicodedata.normalize("NFD", "ç"), "ç"), ("ipa", "ã", "ã"), ("ipa", "ˈá", "a"),
        ("arpabet", "AH0", "ə"), ("arpabet", "ah1", "ʌ"), ("arpabet", "SH_B", "ʃ"), ("mocha", "ii", "iː"),
        ("x-sampa", "@U", "əʊ"), ("x-sampa", "{", "æ"), ("x-sampa", "r\\`", "ɻ"), ("x-sampa", "t_d_h", "t̪ʰ"),
        ("x-sampa", "t_S", "tʃ"), ("x-sampa", '"a:', "aː"), ("emodb", "B", "β"), ("festvox-ru", "ss", "sʲ"),
    ],
)  # fmt: skip
def test_spellings_of_one_phone(alphabet, label, ipa):
    assert Alphabet(alphabet).phone(label).segments == IPA.phone(ipa).segments != ()


def test_diacritics_and_diphthongs():
    assert signs(IPA.phone("l̥"), "voiced", "lateral") == "-+"
    assert signs(IPA.phone("ɛ̃"), "nasal", "vocalic") == "++"
    assert signs(IPA.phone("t̪"), "distributed", "anterior") == "++"
    assert signs(IPA.phone("k͡p"), "labial", "dorsal") == "++"
    assert signs(IPA.phone("tʃ"), "continuant", "strident") == "-+"
    assert signs(IPA.phone("aɪ"), "vocalic", "high", "round") == "+0-"


def test_vot_needs_labels_that_part_closure_from_release():
    labels = [
        ("timit", "tcl"),
        ("timit", "t"),
        ("emodb", "_t"),
        ("emodb", "!t"),
        ("emodb", "tasp"),
        ("arpabet", "t"),
        ("ipa", "a"),
    ]
    assert "".join(signs(Alphabet(name).phone(label), "vot") for name, label in labels) == "-+-++00"


def test_nothing_is_guessed():
    assert [IPA.phone(label) for label in ("sh", "cat", "AH", "ː", "3")] == [None] * 5
    assert (IPA.phone("sil"), IPA.phone(""), IPA.phone("spn")) == (SILENCE, SILENCE, UNTRANSCRIBED)


def test_a_phone_map_adds_labels_and_features():
    records = [{"label": "sj", "ipa": "ʃ", "tense": "+"}, {"label": "s", "ipa": "", "tense": "-", "strident": "NA"}]
    phone_map = PhoneMap.from_records(enumerate({**record, "remarks": "checked"} for record in records))
    alphabet = Alphabet("arpabet", phone_map)
    assert phone_map.own_features == ("tense",)
    assert signs(alphabet.phone("sj"), "tense", "anterior") == "+-"
    assert signs(alphabet.phone("S"), "tense", "strident") == "-0"
    with pytest.raises(PalatoError, match=r"line 7.*not one IPA phone"):
        PhoneMap.from_records([(7, {"label": "x", "ipa": "cat"})])


@pytest.mark.parametrize(("label", "diphthong"), [("aj", "aɪ"), ("aw", "aʊ"), ("ej", "eɪ"), ("ow", "oʊ"), ("ɔj", "ɔɪ")])
def test_a_vowel_and_a_glide_are_a_diphthong(label, diphthong):
    assert signs(IPA.phone(label), *FEATURES) == signs(IPA.phone(diphthong), *FEATURES)
    assert signs(IPA.phone(label), "vocalic") == "+"


def test_trigraphs_are_praats():
    trigraphs = " ".join(row["trigraph"] for row in table("trigraphs"))
    grid = call("Create TextGrid", 0, 1, "a", "")
    call(grid, "Set interval text", 1, 1, trigraphs)
    call(grid, "Convert to Unicode")
    assert unicodedata.normalize("NFD", from_trigraphs(trigraphs)) == unicodedata.normalize(
        "NFD", call(grid, "Get label of interval", 1, 1)
    )
