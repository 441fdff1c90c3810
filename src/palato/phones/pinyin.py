"""Pinyin's initials, finals and whole syllables, with or without tones."""

import functools
import re
import unicodedata
from collections.abc import Collection, Mapping

from palato.phones.tables import table

_TONE = re.compile("[\u0304\u0301\u030c\u0300]|_?[0-5]$")
_INITIAL = re.compile("[zcs]h|[bpmfdtnlgkhjqxrzcsyw]")
_MAY_END_A_SYLLABLE = ("n", "r")
# A final that few other sets have, or one with a tone. In capitals, 1 and 2 may as well be stress.
_TELLING = re.compile("(?i:.*[aeiou]ng|iao|[iu]an)[0-5]?|[a-z]*[aeiouvü].*[1-5]|[AEIOUV].*[3-5]|.*[āēīōūǖǎěǐǒǔǚ].*")
_MOST_IN_CLUSTERS = 0.1  # The share of initials that may stand before another, as where a vowel was not said.


@functools.cache
def _parts() -> dict[tuple[str, str], str]:
    """The IPA of each initial and final, by the initial after which it holds, if it needs one, and its spelling."""
    rows = table("alphabets/pinyin")
    return {(initial, row["label"]): row["ipa"] for row in rows for initial in row["after"].split() or [""]}


def _plain(label: str) -> str:
    toneless = _TONE.sub("", unicodedata.normalize("NFD", label.strip().lower()))
    return toneless.replace("u\u0308", "v").replace("u:", "v")


def _part(spelling: str, after: str) -> str:
    return _parts().get((after, spelling)) or _parts().get(("", spelling), "")


def to_ipa(label: str, after: str = "") -> str:
    """Phones with spaces between, or nothing if the label is not pinyin. `after` is the label before it."""
    spelling = _plain(label)
    if phones := _part(spelling, _plain(after)):
        return phones
    initial = _INITIAL.match(spelling)
    if not initial or not (final := spelling[initial.end() :]).startswith(tuple("aeiouv")):
        return ""
    phones = _part(final, initial[0])
    return f"{_part(initial[0], '')} {phones}" if phones else ""


def is_likely(labels: Collection[str], successions: Mapping[tuple[str, str], int]) -> bool:
    """Whether labels show pinyin's own spellings, and hardly any clusters, as a set that marks stress by digits has."""
    has_own_initials = "zh" in labels and ("q" in labels or "x" in labels)
    if not (has_own_initials or any(_TELLING.fullmatch(unicodedata.normalize("NFC", label)) for label in labels)):
        return False
    initials = clusters = 0
    for (first, second), count in successions.items():
        if _INITIAL.fullmatch(first.lower()) and first.lower() not in _MAY_END_A_SYLLABLE:
            initials += count
            if _INITIAL.fullmatch(second.lower()):
                clusters += count
    return clusters <= _MOST_IN_CLUSTERS * initials
