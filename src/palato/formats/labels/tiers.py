"""Labelled stretches of time, and which tiers of a file hold phones and words."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from palato.errors import PalatoError

# Best first: a tier of what was said goes before one of what the dictionary says.
_PHONE_NAMES = ("phones?", "phonetic|mau|phn|phonalign|pho|sap", "segments?|seg", "phonemes?|phonemic|phon")
_WORD_NAMES = ("ort-mau|ort|text|orthography|tokensalign", "words?|wrd|tokens?")
_SPEAKER = r"(?:(?P<before>.+?)[ _:-]+)?(?:{})(?:[ _:@-]+(?P<after>.+))?"


class Interval(NamedTuple):
    start: float
    end: float
    label: str


@dataclass(frozen=True)
class Tier:
    """`name` is empty where the format has none. The intervals of a point tier have no length."""

    name: str
    intervals: list[Interval]
    is_points: bool = False

    @property
    def labels(self) -> list[str]:
        return [label for _, _, text in self.intervals if (label := text.strip())]

    def holds_sentences(self) -> bool:
        return sum(" " in label and len(label) > 8 for label in self.labels) > 0.3 * len(self.labels)

    def holds_words(self) -> bool:
        """Whether the labels are too long for phones. Diacritics and marks such as `<sil>` do not count."""
        spoken = [label for label in self.labels if label[0] not in "<{[" and not (len(label) > 3 and label in _EVENTS)]
        letters = [
            sum(unicodedata.category(c) in ("Ll", "Lu", "Lo") for c in label.partition("_")[0]) for label in spoken
        ]
        return sum(count >= 4 for count in letters) > 0.3 * len(letters)


_EVENTS = {"breath", "silence", "pause", "noise", "IVER", "NOISE", "VOCNOISE", "LAUGH"}


@dataclass(frozen=True)
class Speech:
    """One speaker's phones and words. `speaker` is empty unless the tiers name one."""

    speaker: str
    phones: list[Interval]
    words: list[Interval]


def _named(tiers: Sequence[Tier], names: Sequence[str]) -> list[tuple[str, Tier]]:
    """(speaker, tier) for the tiers that bear the best of the usual names that any does."""
    for pattern in names:
        matches = [(re.fullmatch(_SPEAKER.format(pattern), tier.name.strip()[:200], re.I), tier) for tier in tiers]
        found = [((match["before"] or match["after"] or "").strip(), tier) for match, tier in matches if match]
        if found:
            return [pair for pair in found if not pair[0]] or found
    return []


def choose_tiers(tiers: Sequence[Tier], wanted: str | None = None) -> list[Speech]:
    """Each speaker's phones, with words where there are any. A file of words alone gives no phones.

    `wanted` is the name of the phone tier, or its number from 1.
    """
    usable = [tier for tier in tiers if not tier.is_points and tier.labels and not tier.holds_sentences()]
    words = _named(usable, _WORD_NAMES)
    listing = ", ".join(f"{number} {tier.name!r}" for number, tier in enumerate(tiers, 1))
    if wanted and any(tier.name for tier in tiers):
        chosen = [t for k, t in enumerate(tiers, 1) if wanted.casefold() in (t.name.strip().casefold(), str(k))]
        if len(chosen) != 1:
            raise PalatoError(f"has {len(chosen)} tiers named {wanted!r}; give a name or number from: {listing}")
        if chosen[0].is_points or chosen[0].holds_sentences():
            raise PalatoError(f"the tier {wanted!r} holds points or sentences, not phones; its tiers are: {listing}")
        phones = _named(chosen, _PHONE_NAMES) or [("", chosen[0])]
    elif not (phones := _named(usable, _PHONE_NAMES)):
        others = [tier for tier in usable if not _named([tier], _WORD_NAMES)]
        phones = [("", tier) for tier in others if not tier.holds_words()]
        if phones and len(others) > 1:  # Short labels may as well be tones or parts of speech.
            raise PalatoError(f"no tier has a usual name for phones; choose one with --tier from: {listing}")
        words = words or [("", tier) for tier in others if tier.holds_words()][:1]
    if len({speaker for speaker, _ in phones}) < len(phones):
        raise PalatoError(f"more than one tier may hold the phones; choose one with --tier from: {listing}")
    words_of = {speaker: tier.intervals for speaker, tier in reversed(words)}
    if not phones:
        return [Speech(speaker, [], intervals) for speaker, intervals in words_of.items()]
    return [Speech(speaker, tier.intervals, words_of.get(speaker, words_of.get("", []))) for speaker, tier in phones]
