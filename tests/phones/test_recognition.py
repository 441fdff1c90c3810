import itertools
import unicodedata
from collections import Counter

import pytest

from palato import PalatoError
from palato.phones.alphabets import PhoneMap
from palato.phones.recognition import recognise


@pytest.mark.parametrize(
    ("labels", "name"),
    [
        ("HH AH0 L OW1 sp", "arpabet"),
        ("h# tcl t ix", "timit"),
        ("ʃ a t", "ipa"),
        ("@U { T", "x-sampa"),
        ("!t t @", "emodb"),
        ("@@ ii ch", "mocha"),
    ],
)
def test_the_alphabet_is_recognised(labels, name):
    assert recognise(dict.fromkeys(labels.split(), 1), PhoneMap()).name == name


def test_an_ambiguous_alphabet_is_refused():
    with pytest.raises(PalatoError, match="--alphabet"):
        recognise({"y": 1, "s": 1}, PhoneMap())


def recognised(labels):
    labels = labels.split()
    return recognise(Counter(labels), PhoneMap(), Counter(itertools.pairwise(labels)))


@pytest.mark.parametrize(
    ("labels", "wanted"),
    [
        ("j i1 q i2 x i3", "tɕ i tɕʰ i ɕ i"),
        ("ZH ONG1 G UO2", "ʈʂ ʊŋ k wo"),
        ("n ǚ sh ǎo", "n y ʂ aʊ"),
        ("m a1 t a1", "m a tʰ a"),
        ("b ang d e", "p aŋ t ɤ"),
        ("sh i4 z i4 q u4 x uan3 l u4 y e3", "ʂ ʅ ts ɿ tɕʰ y ɕ ɥɛn l u j ɛ"),
        ("zh i x i", "ʈʂ ʅ ɕ i"),
        ("ni3 hao3 shi4 qu4", "ni xaʊ ʂʅ tɕʰy"),
        ("K AE T", "k æ t"),
        ("t uu l i k ii tt o s ae", "t uu l i k ii tt o s ae"),
        ("h OY t @", "h ɔʏ t ə"),
        ("Q a p f @ l", "ʔ a p f ə l"),
        ("h Q t d Q g", "h ɒ t d ɒ ɡ"),
        ("m a_1 S a_35 @_6", "m a¹ ʃ a³⁵ ə⁶"),
        ("S 2: n 6", "ʃ øː n ɐ"),
        (r"t\sh \ct\:f \ng t\^h", "tʃ ɔː ŋ tʰ"),
        ("ch aen ihn own ah+1", "tʃ æ̃ ɪ̃ õʊ̃ ʌ"),
        ("CH,SH,s sil,AH,a W,V*,s AE1 T,sil,d R,err,s", "ʃ ʌ v æ silence unknown"),
        ("[SIL] <pause> (sp) {sil} (0.4) sil_B [s] [laughs] <noise> ʃ", "silence " * 6 + "s unknown unknown ʃ"),
    ],
)
def test_labels_of_other_tools(labels, wanted):
    alphabet = recognised(labels)
    assert [phone.ipa for phone in alphabet.phones(labels.split())] == unicodedata.normalize("NFC", wanted).split()


@pytest.mark.parametrize(
    "labels",
    [
        "K A S A",
        "SH A T E K O N",
        "s t r a1 n a0 k r e1 s t",
        "ng a y o ng sh e r i",
        "K A S A T O R E N I M a:",
        "a i u e o k t n s m " * 8 + "sh ch cl ky ry",
        "V C V",
        "ky o u sh i ts u ry o ch a",
        "A1 T E0 K A0",
        "cat dog a",
    ],
)
def test_no_alphabet_is_chosen_against_the_labels(labels):
    with pytest.raises(PalatoError, match="--alphabet"):
        recognised(labels)


def test_a_few_unknown_labels_leave_the_alphabet_clear():
    assert [recognised(labels).name for labels in ("ʃ a t zq# ??", "AE1 P T XX QQ", "S { t zq#")] == [
        "ipa",
        "arpabet",
        "x-sampa",
    ]
