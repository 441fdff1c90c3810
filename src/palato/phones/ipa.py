"""An IPA label as the traits of its segments, such as {voiced, alveolar, plosive}.

A label is one phone: a symbol with any diacritics, an affricate, a double articulation, a geminate, a prenasalised
stop or up to three vowels. Other sequences, such as "sil" or "sh", are not IPA phones and are never guessed at.
"""

import functools
import re
import unicodedata

from palato.phones.tables import table

Traits = frozenset[str]

_TIES = "͜͡"
_SPELLINGS = str.maketrans({
    "g": "ɡ", ":": "ː", "'": "ʼ", "’": "ʼ", "ʦ": "ts", "ʣ": "dz", "ʧ": "tʃ", "ʤ": "dʒ", "ʨ": "tɕ", "ʥ": "dʑ",
    "ǝ": "ə", "ε": "ɛ", "γ": "ɣ", "ɩ": "ɪ", "ɷ": "ʊ", "ı": "i", "φ": "ɸ",
})  # fmt: skip
_REGIONS = ({"bilabial", "labiodental"}, {"dental", "alveolar", "postalveolar", "retroflex", "alveolopalatal"},
            {"palatal"}, {"velar", "uvular"})  # fmt: skip
_LONGEST = 24
_TONE_NUMBERS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_OFFGLIDES = {"j": "ɪ", "w": "ʊ", "ɥ": "ʏ", "ɰ": "ɯ"}  # "aj" is another spelling of the diphthong "aɪ".


@functools.cache
def _symbols() -> dict[str, Traits]:
    return {row["symbol"]: frozenset(row["traits"].split()) for row in table("symbols")}


@functools.cache
def _marks() -> dict[str, list[dict[str, str]]]:
    marks: dict[str, list[dict[str, str]]] = {}
    for row in table("marks"):
        for mark in row["marks"].split():
            marks.setdefault(mark, []).append(row)
    return marks


@functools.cache
def _trigraphs() -> dict[str, str]:
    return {row["trigraph"]: row["character"] for row in table("trigraphs")}


def from_trigraphs(text: str) -> str:
    """Text as Praat shows it: "t\\sh" is "tʃ"."""
    if "\\" not in text:
        return text
    return re.sub(r"\\..", lambda match: _trigraphs().get(match[0], match[0]), text)


def normalise(label: str) -> str:
    """One spelling for composed and decomposed letters, keyboard stand-ins and ligatures."""
    return unicodedata.normalize("NFD", label.strip()).translate(_SPELLINGS).replace("c\u0327", "\u00e7")


def parse(label: str) -> tuple[Traits, ...] | None:
    """The segments that follow one another in a phone, or None if the label is no IPA phone."""
    if len(label) > _LONGEST:
        return None
    text = normalise(label)
    segments: list[Traits] = []
    for character in text:
        if character in _symbols():
            follows_vowel = bool(segments) and "vowel" in segments[-1]
            segments.append(_symbols()[_OFFGLIDES.get(character, character) if follows_vowel else character])
        elif character in _marks():
            for rule in _marks()[character] if segments else []:
                if not rule["on"] or rule["on"] in segments[-1]:
                    segments[-1] = segments[-1] - set(rule["removes"].split()) | set(rule["adds"].split())
                    break
        elif character not in _TIES + _TONE_NUMBERS:
            return None
    return _joined(segments, any(tie in text for tie in _TIES)) if segments else None


def _joined(segments: list[Traits], is_tied: bool) -> tuple[Traits, ...] | None:
    first, last = segments[0], segments[-1]
    if len(segments) == 1 or (
        len(segments) <= 3 and "vowel" in first and all(s & {"vowel", "glide"} for s in segments)
    ):
        return tuple(segments)
    if "nasal" in first and "plosive" in segments[1] and (is_tied or _same_region(first, segments[1])):
        rest = _joined(segments[1:], is_tied)
        return rest and (first, *rest)
    if len(segments) == 3 and first == segments[1]:
        return _joined(segments[1:], is_tied)
    if len(segments) > 2:
        return None
    if first <= last:
        return (last,)
    if "plosive" in first and "fricative" in last and (is_tied or _same_region(first, last)):
        return (last - {"fricative"} | {"affricate"},)
    is_labial_velar = "velar" in first and "bilabial" in last and first - {"velar"} == last - {"bilabial"}
    if is_labial_velar or (is_tied and first & last & {"plosive", "nasal"}):
        return (first | last,)
    return (first, last) if is_tied or ("glide" in first and "vowel" in last) else None


def _same_region(first: Traits, second: Traits) -> bool:
    return any(first & region and second & region for region in _REGIONS)
