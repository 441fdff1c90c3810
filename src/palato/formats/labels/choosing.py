"""Which tiers of a file hold phones and words, and whose they are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from palato.errors import PalatoError
from palato.formats.labels.tiers import Interval, Speech, Tier, covered

MOST_TIERS = 500
# Best first: a tier of what was said goes before one of what the dictionary says.
_PHONE_NAMES = ("phones?", "phonetic|mau|phn|phonalign|pho|sap", "segments?|seg", "phonemes?|phonemic|phon")
_WORD_NAMES = ("orthography:? words?", "ort-mau|ort|text|orthography|tokensalign", "words?|wrd|tokens?")
_SENTENCE_NAMES = ("sentences?|utterances?|utt|phrases?|transcripts?|transcriptions?|tx",)
_NOT_PHONES = re.compile(r"(ort|kan|mas)-mau", re.IGNORECASE)  # WebMAUS's words, pronunciations and syllables.
_NAME = r"(?:(?P<before>.+?)[ _:./-]+)??(?:{})(?:[ _:.@/(\[-]+(?P<after>.+))?"
_LONGEST_NAME = 200
_OWN_MARK = "palato"  # The tier in which palato records where its labels came from.

# Words in a tier's name that say which version it is, not who speaks. Of a speaker's tiers, the lowest rank is taken.
_AS_SAID, _PLAIN, _DESCRIBED, _UNKNOWN_VERSION, _AS_EXPECTED = range(5)
_QUALIFIERS = {
    _AS_SAID: "actual corrected correction corr edited manual hand checked fixed revised final realised realized "
    "produced",
    _DESCRIBED: "ipa sampa xsampa arpa arpabet broad narrow tier level copy new orthography transcription label labels "
    "alignment annotation annotations segmentation boundaries",
    _AS_EXPECTED: "target canonical expected intended auto automatic aligned mfa maus fave original orig old backup",
}
_RANKS = {word: rank for rank, words in _QUALIFIERS.items() for word in words.split()}
_VERSION = re.compile(r"v\d+|copy\d+|cp\d*", re.IGNORECASE)  # After the name. ELAN calls a copy "-cp".
_SAME_TALK = 0.8  # Tiers that cover this share of each other's labels hold the same talk, not two speakers'.
_PAUSES = {"", "sil", "sp", "pau", "<p:>", "#", "_"}


@dataclass(frozen=True)
class _Candidate:
    """A tier, with what its name says. `is_surely_speaker` where the format or "Anna - phones" names the speaker."""

    tier: Tier
    speaker: str = ""
    rank: int = _PLAIN
    is_surely_speaker: bool = False


def _without_qualifiers(part: str) -> tuple[str, list[int]]:
    """What is left of part of a tier's name, and the ranks of the qualifiers in it."""
    pieces = re.split(r"([\W_]+)", part)
    rest = "".join(piece for piece in pieces if piece.casefold() not in _RANKS)
    return rest.strip(" _:.@/-()[]"), [_RANKS[piece.casefold()] for piece in pieces if piece.casefold() in _RANKS]


def _candidate(tier: Tier, pattern: str) -> _Candidate | None:
    name = tier.name.strip()[:_LONGEST_NAME]
    if not (match := re.fullmatch(_NAME.format(pattern), name, re.IGNORECASE)):
        return None
    before, ranks = _without_qualifiers(match["before"] or "")
    after, later_ranks = _without_qualifiers(match["after"] or "")
    ranks += later_ranks
    if (before and after) or ("@" not in name and _VERSION.fullmatch(after)):
        after, ranks = "", [*ranks, _UNKNOWN_VERSION]
    is_as_said = _AS_SAID in ranks and _AS_EXPECTED not in ranks
    rank = _AS_SAID if is_as_said else max(ranks, default=_PLAIN)
    is_sure = bool(tier.speaker) or "@" in name or name.startswith(f"{before} - ")
    return _Candidate(tier, before or after or tier.speaker, rank, is_sure)


def _named(tiers: Sequence[Tier], names: Sequence[str]) -> list[_Candidate]:
    """The tiers that bear the best of the usual names that any does."""
    for pattern in names:
        if found := [candidate for tier in tiers if (candidate := _candidate(tier, pattern))]:
            return found
    return []


def speaker_of(tier: Tier) -> str:
    """The speaker in a name such as "Anna - words" or "tx@Anna", or else the one that the format gives the tier."""
    found = _named([tier], _WORD_NAMES + _PHONE_NAMES + _SENTENCE_NAMES)
    return found[0].speaker if found else tier.speaker


def _spoken(tier: Tier) -> list[Interval]:
    return [interval for interval in tier.intervals if interval.label.strip().casefold() not in _PAUSES]


def _are_versions(one: _Candidate, other: _Candidate) -> bool:
    """Whether two tiers transcribe the same talk."""
    if one.speaker == other.speaker:
        return True
    if one.is_surely_speaker and other.is_surely_speaker:
        return False
    ours, theirs = _spoken(one.tier), _spoken(other.tier)
    return bool(ours and theirs) and min(covered(ours, theirs).mean(), covered(theirs, ours).mean()) >= _SAME_TALK


def _by_speaker(candidates: Sequence[_Candidate]) -> list[list[_Candidate]]:
    """Each speaker's versions, best first. Among versions, a name that the first one lacks is a qualifier."""
    groups: list[list[_Candidate]] = []
    for candidate in sorted(candidates, key=lambda own: bool(own.speaker)):
        group = next((group for group in groups if _are_versions(group[0], candidate)), None)
        if group is None:
            groups.append([candidate])
        elif candidate.speaker and not group[0].speaker:
            group.append(_Candidate(candidate.tier, "", max(candidate.rank, _UNKNOWN_VERSION)))
        else:
            group.append(candidate)
    return [sorted(group, key=lambda own: own.rank) for group in groups]


def _listing(tiers: Sequence[Tier]) -> str:
    return ", ".join(f"{number} {tier.name!r}" for number, tier in enumerate(tiers, 1))


def tiers_named(tiers: Sequence[Tier], wanted: str) -> list[Tier]:
    """The tiers of this name, or the one of this number from 1."""
    found = [t for number, t in enumerate(tiers, 1) if wanted.casefold() in (t.name.strip().casefold(), str(number))]
    if not found:
        raise PalatoError(f"has no tier named {wanted!r}; give a name or number from: {_listing(tiers)}")
    return found


def _asked_for(tiers: Sequence[Tier], wanted: str) -> list[_Candidate]:
    """The tier of this name or number; or each speaker's, where a table has a column of speakers."""
    chosen = tiers_named(tiers, wanted)
    if len({tier.speaker for tier in chosen}) < len(chosen):
        raise PalatoError(f"has {len(chosen)} tiers named {wanted!r}; give a name or number from: {_listing(tiers)}")
    if any(tier.is_points or tier.holds_sentences() for tier in chosen):
        raise PalatoError(
            f"the tier {wanted!r} holds points or sentences, not phones; its tiers are: {_listing(tiers)}"
        )
    candidates = _named(chosen, _PHONE_NAMES) or [_Candidate(tier, tier.speaker, _PLAIN, True) for tier in chosen]
    others = _named([tier for tier in tiers if tier is not chosen[0]], _PHONE_NAMES)
    if any(other.speaker != candidates[0].speaker and _are_versions(candidates[0], other) for other in others):
        return [_Candidate(chosen[0], chosen[0].speaker)]  # What looks like a speaker in its name is a qualifier.
    return candidates


def choose_tiers(tiers: Sequence[Tier], wanted: str | None = None) -> list[Speech]:
    """Each speaker's phones, with words where there are any. A file of words alone gives no phones.

    `wanted` is the name of the phone tier, or its number from 1.
    """
    if len(tiers) > MOST_TIERS:
        raise PalatoError(f"has more than the limit of {MOST_TIERS} tiers")
    usable = [t for t in tiers if t.labels and not (t.is_points or t.name == _OWN_MARK or t.holds_sentences())]
    words = _named(usable, _WORD_NAMES)
    if wanted and any(tier.name for tier in tiers):
        phones = _asked_for(tiers, wanted)
    else:
        phones = _named([tier for tier in usable if not _NOT_PHONES.search(tier.name)], _PHONE_NAMES)
    if not phones:
        others = [tier for tier in usable if not _named([tier], _WORD_NAMES)]
        short = [tier for tier in others if not tier.holds_words()]
        phones = _named(short, ["ipa"])
        if short and not phones and len({tier.name for tier in others}) > 1:  # They may be tones or parts of speech.
            raise PalatoError(f"no tier has a usual name for phones; choose one with --tier from: {_listing(tiers)}")
        phones = phones or [_Candidate(tier, tier.speaker, _PLAIN, True) for tier in short]
        words = words or [_Candidate(tier, tier.speaker) for tier in others if tier.holds_words()]
    words_of = {own.speaker: own.tier.intervals for own in reversed(sorted(words, key=lambda own: own.rank))}
    if not phones:
        return [Speech(speaker, [], intervals) for speaker, intervals in words_of.items()]
    speech, groups = [], _by_speaker(phones)
    for best, *rest in groups:
        if rest and rest[0].rank == best.rank:
            raise PalatoError(f"more than one tier may hold the phones; choose one with --tier from: {_listing(tiers)}")
        own_words = words_of.get(best.speaker, words_of.get("", []))
        if len(groups) == len(words_of) == 1 and not best.speaker:
            (own_words,) = words_of.values()
        speech.append(Speech(best.speaker, best.tier.intervals, own_words, None, tuple(own.tier.name for own in rest)))
    return speech
