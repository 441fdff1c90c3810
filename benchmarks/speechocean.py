"""speechocean's sentences with the experts' marks, and made-up errors in the words that they marked as right.

`benchmarks/assessment.py` reports on these trials, and `scripts/fit_scorer.py` fits to those of other speakers.
"""

import csv
import functools
from dataclasses import dataclass, replace

import numpy as np
from agreed import DATA

from palato.assessment.context import context_of, is_consonant
from palato.assessment.hearing import Hearing
from palato.assessment.variants import accepted
from palato.formats.audio import open_audio
from palato.phones.alphabets import Alphabet
from palato.pronunciation import Word
from palato.pronunciation.english import DIPHTHONGS
from palato.timebase import RATE

FOLDER = DATA / "speechocean"
LANGUAGE = "en"
OLDEST_CHILD = 12
# The experts' mean mark for a sound that is right, and below which it is wrong.
RIGHT_MARK, WRONG_BELOW = 2.0, 1.0

# What children say, for which targets, and what that is called.
SWAPS = {
    "fronting": {"t": "k", "d": "ɡ", "s": "ʃ"},
    "backing": {"k": "t", "ɡ": "d", "ʃ": "s"},
    "stopping": {"t": "s θ tʃ", "d": "z ð dʒ", "p": "f", "b": "v"},
    "gliding": {"w": "ɹ l", "j": "l"},
    "devoicing": {"p": "b", "t": "d", "k": "ɡ", "f": "v", "s": "z", "tʃ": "dʒ"},
    "voicing": {"b": "p", "d": "t", "ɡ": "k", "v": "f", "z": "s", "dʒ": "tʃ"},
    "deaffrication": {"ʃ": "tʃ"},
}

_FADE = RATE // 200
_ROOM_SAMPLES = RATE // 4


@dataclass(frozen=True)
class Sentence:
    file: str
    speaker: str
    is_child: bool
    words: tuple[Word, ...]
    marks: tuple[tuple[float, ...], ...]

    def samples(self):
        return np.concatenate(list(open_audio(FOLDER / self.file).blocks()))


def _phone(label):
    phone = Alphabet("arpabet").phone(label).ipa
    return DIPHTHONGS.get(phone, phone)


@functools.cache
def sentences():
    """Every sentence, with the corpus's own pronunciations, since the marks are for those phones."""
    with (DATA / "speechocean-scores.csv").open(encoding="utf-8") as file:
        scored = {}
        for row in csv.DictReader(file):
            scored.setdefault(row["file"], []).append(row)
    with (FOLDER / "metadata.csv").open(encoding="utf-8") as file:
        return [
            Sentence(
                row["file"],
                row["speaker"],
                int(row["age"]) <= OLDEST_CHILD,
                tuple(
                    Word(word["word"], (tuple(map(_phone, word["phones"].split())),)) for word in scored[row["file"]]
                ),
                tuple(tuple(map(float, word["scores"].split())) for word in scored[row["file"]]),
            )
            for row in csv.DictReader(file)
        ]


def calibration_speakers():
    """The training speakers that are kept out of the acoustic models."""
    return sorted({sentence.speaker for sentence in sentences()})[1::8]


def swaps_for(said):
    """(target, process) for each error that would turn another target into the sound that was said."""
    return [(target, process) for process, table in SWAPS.items() for target in table.get(said, "").split()]


def with_target(word, index, target):
    """The word with one phone swapped for another, or None if the phone that was said is a variant of that one."""
    said = word.pronunciations[0]
    phones = (*said[:index], target, *said[index + 1 :])
    if said[index] in accepted(phones, index, LANGUAGE) or target in said[max(index - 1, 0) : index + 2]:
        return None
    return replace(word, pronunciations=(phones,))


def cuttable(phones):
    """The consonants whose loss is a final deletion or a cluster reduction in every dialect."""
    if all(map(is_consonant, phones)):
        return []
    return [
        index
        for index, phone in enumerate(phones)
        if is_consonant(phone)
        and (index == len(phones) - 1 or "cluster" in context_of(phones, index))
        and "" not in accepted(phones, index, LANGUAGE)
    ]


def on_its_own(samples, spans, noise):
    """These (start, end) seconds of a sentence joined with short fades, between stretches of its own room's noise."""
    ramp = np.linspace(0, 1, _FADE, dtype=np.float32)
    pieces = []
    for start, end in spans:
        piece = samples[round(start * RATE) : round(end * RATE)].copy()
        if len(piece) > 2 * _FADE:
            piece[:_FADE] *= ramp
            piece[-_FADE:] *= ramp[::-1]
            pieces.append(piece)
    return np.concatenate([room(samples, _ROOM_SAMPLES, noise), *pieces, room(samples, _ROOM_SAMPLES, noise)])


def room(samples, length, noise):
    """Noise with the spectrum and level of a recording's quietest 50 ms."""
    size = RATE // 20
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    quietest = frames[np.square(frames).sum(axis=1).argmin()]
    white = noise.standard_normal(length + size - 1)
    return np.convolve(white, quietest * np.hanning(size) / np.sqrt(np.square(np.hanning(size)).sum()), "valid").astype(
        np.float32
    )


def spans_of(hearing: Hearing, without=None):
    """A word's seconds by its forced fit, as one span or as those on either side of the phone that is cut out."""
    start, end = hearing.forced[0].start, hearing.forced[-1].end
    if without is None:
        return [(start, end)]
    return [(start, hearing.forced[without].start), (hearing.forced[without].end, end)]


def first_hearings(sentence, heard):
    """(word, marks, hearing) for each word of a sentence that was found, from the result of `hear_words`."""
    first = {id(word): hearing for word, hearing in reversed(heard)}
    rows = zip(sentence.words, sentence.marks, strict=True)
    return [(word, marks, first[id(word)]) for word, marks in rows if first.get(id(word))]
