"""The sets that may train a shipped model, as clips of labelled pieces.

EmoDB keeps its phoneticians' boundaries, and festvox-ru its own. palato aligns the rest, so those are model-labelled.
"""

import csv
import functools
import itertools
import logging
import operator
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

import palato
from building.pieces import Clip, pieces_of
from palato import decoding
from palato.corpus.annotation import read_phone_map
from palato.corpus.discovery import Reading
from palato.corpus.loading import load_corpus
from palato.formats.audio import open_audio
from palato.formats.labels import Interval
from palato.machine import threaded
from palato.model.hashes import sound_hash
from palato.phones.alphabets import SILENCE, UNTRANSCRIBED, Alphabet, Phone
from palato.pronunciation import Lexicon, Word
from palato.timebase import RATE

DATA = Path(os.environ.get("PALATO_DATA", "../shared/data"))
RUSSIAN = os.environ.get("FESTVOX_RU", "/usr/share/festival/voices/russian/msu_ru_nsh_clunits")
# These have no spelling rules in palato, or rules that give too many wrong phones to learn from.
UNPRONOUNCED = ("ab", "ar", "ga-IE", "kab", "lg", "mn", "mt", "rw", "th")
_READING = Reading(phone_map=Path(__file__).with_name("disputed.tsv"))
_OLDEST_CHILD = 12
_RIGHT = 2.0  # The experts' score for a sound that none of them marked down.
_WORST_SHARE = 0.1  # Of each group's clips, those that fit their text worst are left out.
_REDUCED_SECONDS, _TAP_SECONDS = 0.075, 0.042

# How often each group is drawn. A language has 1, or 2 if it has nasal vowels, ejectives or marked aspiration.
_RARE_SOUNDS = ("fr", "pt", "hi", "ka", "pa-IN", "zh-CN", "vi")
_WEIGHTS = {"english": 26.0, "children": 17.0, "learners": 3.0, "emodb": 6.0, "de": 2.0, "festvox-ru": 1.5}


def weight_of(group: str) -> float:
    return _WEIGHTS.get(group, 2.0 if group in _RARE_SOUNDS else 1.0)


@dataclass(frozen=True)
class Source:
    """A recording with its words. `marked_down` has the (word, phone) numbers of sounds that teach nothing."""

    path: Path
    group: str
    speaker: str
    words: Sequence[Word]
    has_word_edges: bool = True
    marked_down: frozenset[tuple[int, int]] = field(default_factory=frozenset)


@functools.cache
def _phone(symbols: str) -> Phone:
    alphabet = Alphabet("ipa", read_phone_map(_READING))
    phone = alphabet.phone(symbols) or UNTRANSCRIBED
    if symbols in ("eɪ", "oʊ"):  # These have the features of their first vowel, as ARPAbet's ey and ow do.
        return replace(phone, features=alphabet.phone(symbols[0]).features)
    return phone


def _from_arpabet(label: str) -> str:
    symbols = Alphabet("arpabet").phone(label).ipa
    return {"e": "eɪ", "o": "oʊ"}.get(symbols, symbols)


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _world() -> Iterator[Source]:
    lexicon = functools.cache(Lexicon)
    for row in _table(DATA / "commonvoice-world/metadata.csv"):
        if row["language"] not in UNPRONOUNCED:
            words = lexicon(row["language"]).words(row["text"])
            if words and all(word.pronunciations for word in words):
                yield Source(DATA / "commonvoice-world" / row["file"], row["language"], row["speaker"], words)


def _speechocean() -> Iterator[Source]:
    """Without the quarter of its speakers that scores are reported on, and the eighth that calibrates `assess`."""
    rows = _table(DATA / "speechocean/metadata.csv")
    speakers = sorted({row["speaker"] for row in rows})
    kept_apart = {*speakers[3::4], *speakers[1::8]}
    scored = defaultdict(list)
    for word in _table(DATA / "speechocean-scores.csv"):
        scored[word["file"]].append(word)
    for row in rows:
        if row["speaker"] in kept_apart:
            continue
        words, marked_down = [], set()
        for number, word in enumerate(scored[row["file"]]):
            labels = word["phones"].split()
            if sum(label[0] in "AEIOU" for label in labels) == 1:  # The corpus gives most of these no stress.
                labels = [label.replace("ER0", "ER1") for label in labels]
            words.append(Word(word["word"], (tuple(map(_from_arpabet, labels)),)))
            marked_down |= {(number, at) for at, score in enumerate(word["scores"].split()) if float(score) < _RIGHT}
        group = "children" if int(row["age"]) <= _OLDEST_CHILD else "learners"
        yield Source(DATA / "speechocean" / row["file"], group, row["speaker"], words, True, frozenset(marked_down))


def _phone_strings(folder: str, group: str) -> Iterator[Source]:
    """Sets that come with another aligner's phones and no words. Each run between pauses stands as one word."""

    def symbols(alphabet: Alphabet, interval: Interval) -> str:
        if alphabet.name != "arpabet":
            return alphabet.phone(interval.label).ipa
        is_short = interval.end - interval.start < _REDUCED_SECONDS
        if interval.label == "ah" and is_short:  # Without stress marks, ah is also every reduced vowel.
            return "ə"
        return _from_arpabet(interval.label)

    for recording in load_corpus(DATA / folder, "speech").recordings:
        alphabet, words = recording.alphabet, []
        marked = [(bool(alphabet.phone(each.label).segments), each) for each in recording.annotation.phones]
        for is_known, run in itertools.groupby(marked, operator.itemgetter(0)):
            intervals = [interval for _, interval in run]
            if is_known:
                words.append(Word("", (tuple(symbols(alphabet, each) for each in intervals),)))
            elif any(alphabet.phone(each.label) is UNTRANSCRIBED for each in intervals):
                words.append(Word("[unknown]"))
        yield Source(recording.entry.path, group, f"{folder}/{recording.entry.speaker}", words, has_word_edges=False)


def _with_taps(phones: Sequence[decoding.AlignedPhone]) -> list[decoding.AlignedPhone]:
    """American English says a brief t or d between vowels as a tap."""
    result = list(phones)
    for at, (before, phone, after) in enumerate(zip(phones, phones[1:], phones[2:], strict=False), 1):
        is_between = before.label == "ɹ" or "vowel" in _phone(before.label).segments[-1]
        is_between &= "vowel" in _phone(after.label).segments[0]
        if phone.label in ("t", "d") and is_between and phone.end - phone.start < _TAP_SECONDS:
            result[at] = phone._replace(label="ɾ")
    return result


def _clip(
    samples: np.ndarray, labels: Iterable[tuple[float, float, Phone, bool, bool]], group: str, speaker: str
) -> Clip:
    """From (start, end, phone, whether it begins a phone, whether it begins a word). Gaps are pauses."""
    pieces, done = [], 0
    stored = (samples / (samples.std() + 1e-9) * 0.05).astype(np.float16)
    for start, end, phone, begins_phone, begins_word in labels:
        first, stop = max(round(start * RATE), done), min(round(end * RATE), len(samples))
        pieces += pieces_of(stored[done:first], SILENCE, begins_phone=True, begins_word=False)
        pieces += pieces_of(stored[first:stop], phone, begins_phone=begins_phone, begins_word=begins_word)
        done = max(stop, first)
    pieces += pieces_of(stored[done:], SILENCE, begins_phone=True, begins_word=False)
    return Clip(pieces, group, speaker, group == "children", sound_hash(samples))


def _aligned(source: Source, model: palato.Model) -> tuple[Clip, float]:
    """The clip, and how well it fits its text: not at all if a word is missing."""
    samples = open_audio(source.path).samples()
    alignment = decoding.align(palato.analyze(samples, RATE, model=model).evidence, source.words)
    labels = [(start, end, UNTRANSCRIBED, True, False) for start, end in alignment.untranscribed]
    for word in alignment.words:
        if not word.phones:
            labels.append((word.start, word.end, UNTRANSCRIBED, True, False))
        for at, phone in enumerate(_with_taps(word.phones) if source.group == "english" else word.phones):
            meaning = UNTRANSCRIBED if (word.number, at) in source.marked_down else _phone(phone.label)
            labels.append((phone.start, phone.end, meaning, True, source.has_word_edges and at == 0))
    labels.sort(key=lambda label: label[0])
    return _clip(samples, labels, source.group, source.speaker), 0.0 if alignment.unsaid else alignment.fit


def _labelled(folder: Path | str, group: str, every: int = 1) -> Iterator[Clip]:
    for recording in load_corpus(folder, "features", _READING).recordings[::every]:
        labels, before = [], SILENCE
        for start, end, label in recording.annotation.phones:
            phone = recording.alphabet.phone(label) or UNTRANSCRIBED
            if label.startswith("_"):  # EmoDB's closure after silence, which no ear can tell from that silence.
                phone = SILENCE
            is_later_part = any(segment & {"release", "aspiration"} for segment in phone.segments)
            if phone is not SILENCE:
                labels.append((start, end, phone, not (is_later_part and phone.ipa == before.ipa), False))
            before = phone
        yield _clip(open_audio(recording.entry.path).samples(), labels, group, f"{group}/{recording.entry.speaker}")


def sources() -> list[Source]:
    return [
        *_phone_strings("librispeech", "english"),
        *_phone_strings("commonvoice-en", "english"),
        *_phone_strings("commonvoice-de", "de"),
        *_speechocean(),
        *_world(),
    ]


def training_clips(model: palato.Model) -> list[Clip]:
    by_group = defaultdict(list)
    for clip, fit in threaded(functools.partial(_aligned, model=model), sources()):
        by_group[clip.group].append((clip, fit))
    clips = []
    for group, found in by_group.items():
        fits = [fit for _, fit in found]
        least = np.quantile(fits, _WORST_SHARE)
        kept = [clip for clip, fit in found if fit > least]
        logging.info("%s: %d of %d clips kept; median fit %.2f", group, len(kept), len(found), np.median(fits))
        clips += kept
    # A fifth of the one Russian voice keeps it from outweighing the other speakers.
    clips += [*_labelled(DATA / "emodb", "emodb"), *_labelled(RUSSIAN, "festvox-ru", every=5)]
    return [clip for clip in clips if any(piece.phone.segments for piece in clip.pieces)]
