"""How alignments and recognised phones are scored against the phoneticians' labels. Times are in seconds."""

import functools

import numpy as np

from palato.phones import ipa

# The 39 classes of Lee and Hon (1989) merge these with the phone that they stand beside.
_FOLDED = {
    "ɔ": "ɑ", "ə": "ʌ", "ə̥": "ʌ", "ɚ": "ɝ", "ɦ": "h", "ɨ": "ɪ", "l̩": "l", "m̩": "m", "n̩": "n", "n̆": "n", "ŋ̩": "ŋ",
    "ʒ": "ʃ", "ʉ": "u", "eɪ": "e", "oʊ": "o",
}  # fmt: skip
_RELEASES = {"t": ("t", "ch"), "d": ("d", "jh")}


def true_phones(recording):
    """(start, end, IPA) without pauses. TIMIT's closure and its release are one stop."""
    found, previous = [], ""
    for start, end, label in recording.annotation.phones:
        phone = recording.alphabet.phone(label)
        if previous.endswith("cl") and label in _RELEASES.get(previous[0], (previous[0],)):
            found[-1] = (found[-1][0], end, phone.ipa)
        elif phone is None:
            found.append((start, end, label))
        elif phone.segments:
            found.append((start, end, phone.ipa))
        previous = label
    return found


def cheapest_edit(first, second):
    """The edit distance of two sequences, and the positions (in first, in second) that the edit leaves unchanged."""
    second_items = np.array(second, object)
    steps = np.arange(len(second) + 1)
    costs = [steps]
    for item in first:
        row = np.r_[costs[-1][0] + 1, np.minimum(costs[-1][1:] + 1, costs[-1][:-1] + (second_items != item))]
        costs.append(np.minimum.accumulate(row - steps) + steps)
    i, j, pairs = len(first), len(second), []
    while i and j:
        is_same = first[i - 1] == second[j - 1]
        if costs[i][j] == costs[i - 1][j - 1] + (not is_same):
            i, j = i - 1, j - 1
            if is_same:
                pairs.append((i, j))
        elif costs[i][j] == costs[i - 1][j] + 1:
            i -= 1
        else:
            j -= 1
    return int(costs[-1][-1]), pairs[::-1]


@functools.cache
def phone_kind(label):
    """All vowels are one kind."""
    return "vowel" if "vowel" in ipa.parse(label)[0] else label


def edge_errors(truth, found, kind=str.casefold):
    """The absolute errors of the starts and ends of the intervals that pair along the cheapest edit."""
    _, pairs = cheapest_edit([kind(interval[2]) for interval in truth], [kind(interval[2]) for interval in found])
    return [abs(truth[i][side] - found[j][side]) for i, j in pairs for side in (0, 1)]


def boundary_errors(truth, found):
    """The absolute error at each phone's start and the last one's end; infinite if the phones were not placed."""
    if len(found) != len(truth):
        return [np.inf] * (len(truth) + 1)
    return [*(abs(a[0] - b[0]) for a, b in zip(truth, found, strict=True)), abs(truth[-1][1] - found[-1][1])]


def folded(phones):
    """English phones in 39 classes, without glottal stops."""
    return [_FOLDED.get(phone[2], phone[2]) for phone in phones if phone[2] != "ʔ"]
