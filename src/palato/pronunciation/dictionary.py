"""A user's pronouncing dictionary, and the file of guessed words that can become one."""

import functools
import itertools
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from palato.errors import PalatoError, naming
from palato.formats.files import atomic
from palato.formats.text import cells, find_table, is_number, read_text
from palato.phones import ipa, pinyin
from palato.phones.alphabets import Alphabet, PhoneMap
from palato.phones.recognition import recognise
from palato.pronunciation.english import DIPHTHONGS
from palato.pronunciation.phonetic import split_phones, tidy
from palato.pronunciation.spelling import key
from palato.pronunciation.word import Pronunciation, Word, distinct

_COMMENT = re.compile(r'^\s*"?(;;;|#|```).*|\s#\s.*')
_VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)$")
_BETWEEN_VARIANTS = re.compile(r"(?<=[/\]])[,;]? (?=[/\[])")  # As in "/a/, /b/".
_SEVERAL_WORDS = re.compile(r"[^\[<{(].*(?<!\d) ")  # But no mark in brackets, and no number such as "10 000".
_WORD_HEADINGS = ("word", "words", "spelling", "orthography")
_PHONE_HEADINGS = ("phones", "phonemes", "pronunciation", "transcription", "ipa")
_GUESSED_HEADING = """\
# The pronunciations of these words were guessed. Correct a copy of this file, and pass it as --dictionary.
# A line has a word, a tab, and its phones with spaces between. A word may have several lines.
"""


class _Line(NamedTuple):
    number: int
    word: str
    probability: float
    labels: list[str]


def read_dictionary(path: Path, alphabet: str | None = None) -> dict[str, tuple[Pronunciation, ...]]:
    """Each word's pronunciations in IPA, likeliest first, by `spelling.key`.

    A word that is listed as noise, such as `[laughter] spn`, has none. A line without phones is as good as absent.
    """
    with naming(path):
        text = read_text(path)
    return _entries(text, path, alphabet)


@functools.lru_cache(maxsize=1)  # Each language of a corpus asks for the same dictionary.
def _entries(text: str, path: Path, alphabet: str | None) -> dict[str, tuple[Pronunciation, ...]]:
    with naming(path):
        listed = list(_lines(text, path.suffix.lower()))
        lines = [line for line in listed if line.labels]
        if listed and not lines:
            raise PalatoError("no word has any phones; write a word, then its phones with spaces between")
        known = alphabet_of([line.labels for line in lines], alphabet)
        variants: dict[str, list[Pronunciation]] = defaultdict(list)
        for line in sorted(lines, key=lambda line: -line.probability):
            variants[key(line.word)].append(_pronunciation(line, known))
    if phrases := list(filter(_SEVERAL_WORDS.match, variants)):
        logging.getLogger("palato").warning(
            "%s: entries of several words are not used (%d), such as %r; list each word", path, len(phrases), phrases[0]
        )
    entries = {word: distinct(pronunciations) for word, pronunciations in variants.items()}
    # A transcript's words lose the full stop after them, also an abbreviation's.
    return {word.rstrip("."): own for word, own in entries.items() if word.endswith(".")} | entries


def _pronunciation(line: _Line, alphabet: Alphabet) -> Pronunciation:
    phones: list[str] = []
    for after, label in itertools.pairwise(["", *line.labels]):
        if (own := phones_of(label, alphabet.name, after if alphabet.name == "pinyin" else "")) is None:
            raise PalatoError(
                f"line {line.number}: {label[:40]!r} is not a phone; "
                "write a word, then its phones with spaces between, all in one alphabet"
            )
        phones += own
    return tuple(phones)


def alphabet_of(words: Sequence[Sequence[str]], name: str | None) -> Alphabet:
    """The alphabet of this name, or else the one that fits the words' labels."""
    if name:
        return Alphabet(name.lower())
    successions = Counter(pair for labels in words for pair in itertools.pairwise(labels))
    return recognise(Counter(itertools.chain.from_iterable(words)), PhoneMap(), successions)


@functools.lru_cache(maxsize=2**14)
def phones_of(label: str, alphabet: str, after: str = "") -> Pronunciation | None:
    """A label's IPA: no phones for a pause, and None if it means nothing in the alphabet."""
    if phone := Alphabet(alphabet).phone(label, after):
        as_said = DIPHTHONGS if alphabet == "arpabet" else {}
        return tuple(tidy(as_said.get(piece, piece)) for piece in phone.pieces)
    if alphabet != "ipa":
        return None
    if not label.isascii() and (phones := split_phones(label)):
        return phones
    is_prosody = not tidy(label).strip(".")  # Stress, tone or a syllable's edge, written on its own.
    return () if is_prosody else None


def _rows(text: str, suffix: str) -> Iterator[tuple[int, list[str]]]:
    """A word and what follows it: by a table's header, or else between tabs, commas or semicolons."""
    lines = [_COMMENT.sub("", line) for line in text.split("\n")]
    if table := find_table("\n".join(lines), _WORD_HEADINGS, _PHONE_HEADINGS):
        word, phones = table.column(*_WORD_HEADINGS) or 0, table.column(*_PHONE_HEADINGS) or 0
        return ((number, [row[word], row[phones]]) for number, row in table.rows if row[word] and row[phones])
    first = next((line for line in lines if line.strip(" \t,;")), "")
    # Only what ends the first word counts: a later comma may be a decimal one.
    word_end = re.search(r"[,;]" if suffix == ".csv" else r"[\s,;]", first.strip())
    if word_end and word_end[0] in ",;" and "\t" not in first:
        return cells(lines, word_end[0])
    return cells(lines, "\t")


def _lines(text: str, suffix: str) -> Iterator[_Line]:
    for number, row in _rows(text, suffix):
        word, *rest = row if any(row[1:]) else row[0].split()
        labels = " ".join(rest).split()
        # The Montreal Forced Aligner puts a probability, and three figures on pauses, before the phones.
        figures = []
        while len(labels) > 1 and is_number(labels[0]) and (labels[0] == "1" or not labels[0].isdigit()):
            figures.append(float(labels.pop(0).replace(",", ".")))
        word = _VARIANT_NUMBER.sub("", word.removesuffix(":") or word)
        for variant in _BETWEEN_VARIANTS.split(" ".join(labels)):
            yield _Line(number, word, figures[0] if figures else 1.0, _labels(variant))


def _labels(pronunciation: str) -> list[str]:
    is_enclosed = pronunciation[:1] + pronunciation[-1:] in ("//", "[]")
    labels = (pronunciation[1:-1] if is_enclosed else pronunciation).split()
    if len(labels) == 1 and not _is_one_label(labels[0]):
        return list(split_phones(labels[0])) or labels  # IPA without spaces.
    return labels


def _is_one_label(text: str) -> bool:
    is_syllable_with_tone = text[-1].isdigit() and pinyin.to_ipa(text)
    return bool(is_syllable_with_tone or Alphabet("arpabet").phone(text) or ipa.parse(text))


def write_guessed(path: Path, words: Iterable[Word]) -> int:
    """List the guessed ones among `words` as a dictionary, those without phones first. Returns how many there are."""
    spellings: dict[str, str] = {}
    guessed: dict[str, list[Pronunciation]] = defaultdict(list)
    for word in words:
        if word.is_guessed:
            guessed[spellings.setdefault(key(word.spelling), word.spelling)] += word.pronunciations
    lines = []
    for spelling in sorted(guessed, key=lambda spelling: (bool(guessed[spelling]), key(spelling))):
        lines += [f"{spelling}\t{' '.join(phones)}\n" for phones in distinct(guessed[spelling]) or [()]]
    with atomic(path) as draft:
        draft.write_text(_GUESSED_HEADING + "".join(lines), encoding="utf-8-sig")
    return len(guessed)
