"""Running IPA cut into phones."""

import re
import unicodedata

from palato.phones import ipa
from palato.pronunciation.word import Pronunciation

_TIES = "\u035c\u0361"
_NON_SYLLABIC = "\u032f\u0311"
_BREAKS = re.compile("[.ˈˌ‿|‖\\-=]+")
_TONES = re.compile("[ˈˌ0-9˥-˩⁰¹²³⁴⁵↑↓ꜛꜜ↗↘\u0300\u0301\u0302\u0304\u030b\u030c\u030f\u1dc4-\u1dc9]")
# Without a tie bar, only the pairs that are nearly always one sound are taken for one.
_AFFRICATES = {"ts", "dz", "tʃ", "dʒ", "tɕ", "dʑ", "ʈʂ", "ɖʐ", "tʂ", "dʐ", "pf", "tɬ"}
_OFFGLIDES = "ɪʊʏ"


def tidy(phone: str) -> str:
    """The one spelling of a phone, without stress or tone."""
    return unicodedata.normalize("NFC", _TONES.sub("", ipa.normalise(phone)))


def is_vowel(phone: str) -> bool:
    segments = ipa.parse(phone)
    return segments is not None and "vowel" in segments[0]


def split_phones(text: str) -> Pronunciation:
    """The phones of a word in IPA, or none if any part of it is not IPA. A dot keeps two symbols apart."""
    phones: list[str] = []
    for stretch in _BREAKS.split(ipa.normalise(text)):
        phones += _joined(_symbols(_TONES.sub("", stretch)))
    return tuple(map(tidy, phones)) if all(map(ipa.parse, phones)) else ()


def _symbols(text: str) -> list[str]:
    """Each letter with its diacritics. Those before the first letter, as in ⁿd, are its own."""
    symbols: list[str] = []
    for character in text:
        is_diacritic = unicodedata.category(character) in ("Mn", "Lm", "Sk")
        if symbols and (is_diacritic or all(unicodedata.category(c) == "Lm" for c in symbols[-1])):
            symbols[-1] += character
        else:
            symbols.append(character)
    return symbols


def _joined(symbols: list[str]) -> list[str]:
    phones: list[str] = []
    for symbol in symbols:
        if phones and phones[-1] == symbol:
            phones[-1] += "ː"
        elif phones and _belong_together(phones[-1], symbol):
            phones[-1] += symbol
        else:
            phones.append(symbol)
    return phones


def _belong_together(first: str, second: str) -> bool:
    if not ipa.parse(first + second):
        return False
    if any(tie in first for tie in _TIES) and not ipa.parse(first[1:].lstrip(_TIES)):
        return True
    if is_vowel(first) and is_vowel(second):
        return second[0] in _OFFGLIDES or any(mark in second for mark in _NON_SYLLABIC)
    return first.replace("\u032a", "").replace("\u0320", "") + second[0] in _AFFRICATES
