"""Which alphabet a corpus's labels are in. Wrong IPA is worse than none, so a doubtful case is refused."""

import re
from collections import Counter
from collections.abc import Mapping

from palato.errors import PalatoError
from palato.phones import pinyin
from palato.phones.alphabets import ALPHABETS, SAMPAS, Alphabet, PhoneMap, pause_or_noise

_GENERAL = ("ipa", *SAMPAS, "arpabet")
# A corpus's own alphabet is mostly plain letters, as many sets are, so it needs one of these labels. TIMIT's "t" is a
# release and ARPAbet's the whole stop: only closures tell the two apart.
_SHOWN_BY = {
    "timit": re.compile("[ptkbdg]cl", re.IGNORECASE),
    "emodb": re.compile("[_!][ptkbdg]|[ptkbdg]asp"),
    "mocha": re.compile("i?@+|eir"),
    "festvox-ru": re.compile("ay|ur|sch"),
}
_NUMBERED = re.compile("[A-Za-z]+[1-5]")
# Labels that only one alphabet has: letters beyond ASCII or Praat's trigraphs, and vowels with their stress.
_TELLING = {"ipa": re.compile(r"[\u0250-\u02ff]|[æðŋθœ]|\\"), "arpabet": re.compile("^[AEIOU][A-Z][012]")}
# The share of labels that may contradict an alphabet, and where it is evident or they are all one stray label.
_MOST_AGAINST, _MOST_AGAINST_EVIDENT = 0.15, 0.6
# Rare labels contradict it too, if they are more than a few kinds, this share of all kinds, and of the tokens.
_FEW_KINDS, _MOST_KINDS_AGAINST, _STRAY_SHARE = 4, 0.25, 0.03
_MOST_CAPITALS = 0.9  # Of X-SAMPA's labels.
_LABELS_LISTED = 12


def recognise(
    counts: Mapping[str, int], phone_map: PhoneMap, successions: Mapping[tuple[str, str], int] | None = None
) -> Alphabet:
    """The alphabet that knows the most of these labels.

    Refuses if many labels contradict it, or if another knows as many and reads one differently. `successions` counts
    how often one label follows another.
    """
    counts = {label: count for label, count in counts.items() if not pause_or_noise(label)}
    alphabets = [Alphabet(name, phone_map) for name in _contenders(counts, successions or {})]
    against = [_contradicting(alphabet, counts) for alphabet in alphabets]
    fewest = min(own.total() for own in against)
    fitting = [alphabet for alphabet, own in zip(alphabets, against, strict=True) if own.total() == fewest]
    # One corpus's or language's own alphabet is taken only where labels of its own show it.
    best, *rivals = [alphabet for alphabet in fitting if alphabet.name in _GENERAL] or fitting
    _check_fit(best, counts)
    for rival in rivals:
        for label in counts:
            ours, theirs = best.phone(label), rival.phone(label)
            if ours and theirs and ours.segments != theirs.segments:
                raise PalatoError(
                    f"the labels fit both {best.name} and {rival.name}, which read {label!r} differently; "
                    "choose with --alphabet"
                )
    return best


def _contenders(counts: Mapping[str, int], successions: Mapping[tuple[str, str], int]) -> list[str]:
    """The alphabets, less those that only the labels around them tell from another."""
    # A glottal stop comes before a vowel, and X-SAMPA's "Q", the vowel of "lot", before a consonant.
    before_vowels = sum(count for (one, other), count in successions.items() if one == "Q" and _is_sampa_vowel(other))
    is_q_a_stop = 2 * before_vowels > counts.get("Q", 0)
    left_out = ["x-sampa" if is_q_a_stop else "bas-german"]
    left_out += [name for name, own in _SHOWN_BY.items() if not any(map(own.fullmatch, counts))]
    if not pinyin.is_likely(counts, successions):
        left_out.append("pinyin")
    vowels = [label for label in counts if re.match("[AEIOU][A-Z]", label) and Alphabet("arpabet").phone(label)]
    if any(map(_TELLING["arpabet"].match, vowels)) or (vowels and _are_capitals(counts)):
        left_out += SAMPAS
    return [name for name in ALPHABETS if name not in left_out]


def _are_capitals(counts: Mapping[str, int]) -> bool:
    capitals = sum(count for label, count in counts.items() if re.fullmatch("[A-Z]+[0-9]?", label))
    return len(counts) > 1 and capitals > _MOST_CAPITALS * sum(counts.values())


def _is_sampa_vowel(label: str) -> bool:
    phone = Alphabet("x-sampa").phone(label)
    return bool(phone and phone.segments and "vowel" in phone.segments[0])


def _contradicting(alphabet: Alphabet, counts: Mapping[str, int]) -> Counter[str]:
    """The labels that an alphabet does not know or, in SAMPA, would read as unheard-of diphthongs, such as "i3"."""
    against: Counter[str] = Counter()
    for label, count in counts.items():
        is_numbered = alphabet.name in SAMPAS and _NUMBERED.fullmatch(label) and label not in alphabet.phone_map.rows
        if is_numbered or not alphabet.phone(label):
            against[label] = count
    return against


def _check_fit(alphabet: Alphabet, counts: Mapping[str, int]) -> None:
    """Many sets of labels are made of letters that mean something else in IPA or X-SAMPA."""
    against = _contradicting(alphabet, counts)
    spelled = {
        label: counts[label] for label in counts if label not in against and label not in alphabet.phone_map.rows
    }
    advice = "name the alphabet with --alphabet, or map the labels with --phone-map FILE"
    if alphabet.name in SAMPAS and _are_capitals(spelled):
        listing = ", ".join(map(repr, list(counts)[:_LABELS_LISTED]))
        raise PalatoError(f"the labels are in capitals, unlike X-SAMPA's, and unknown to ARPAbet ({listing}); {advice}")
    telling = _TELLING.get(alphabet.name)
    is_evident = telling is not None and any(telling.search(label) for label in spelled)
    share = against.total() / max(sum(counts.values()), 1)
    is_one_stray = len(against) == 1 and not any(map(alphabet.phone, against))
    if is_evident or is_one_stray:
        most = _MOST_AGAINST_EVIDENT
    elif len(against) > max(_FEW_KINDS, _MOST_KINDS_AGAINST * len(counts)):
        most = _STRAY_SHARE
    else:
        most = _MOST_AGAINST
    if share > most:
        listing = ", ".join(f"{label!r} ({count})" for label, count in against.most_common(_LABELS_LISTED))
        raise PalatoError(
            f"no alphabet fits the labels: {share:.0%} are unknown even to {alphabet.name}, such as {listing}; {advice}"
        )
