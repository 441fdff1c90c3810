"""Pronunciations by rule from eSpeak NG, rewritten as plain IPA.

The library keeps its state in globals, so one lock guards every call. Its "IPA" holds notation of its own and some
symbols that stand for other sounds; `data/respellings.tsv` puts those right. Each row there is a regular expression
over whole phones with spaces between, and the rows apply from top to bottom.
"""

import ctypes
import functools
import os
import re
import threading

from palato.errors import PalatoError
from palato.phones import ipa
from palato.pronunciation.phonetic import is_vowel, split_phones, tidy
from palato.pronunciation.tables import rows
from palato.pronunciation.word import Pronunciation

# From speak_lib.h.
_NO_PLAYBACK, _DONT_EXIT, _UTF8, _IPA = 2, 0x8000, 1, 2
_SEPARATOR = "|"
_SWITCH = re.compile(r"\(([a-z-]+)\)")
_NOT_PHONES = re.compile(r"[ˈˌ0-9+`]")
# The library's buffers for a word are of fixed size.
_MOST_BYTES = 150

_lock = threading.Lock()


class _Library:
    def __init__(self) -> None:
        import espeakng_loader

        self.calls = ctypes.CDLL(espeakng_loader.get_library_path())
        self.calls.espeak_TextToPhonemes.restype = ctypes.c_char_p
        self.voice = ""
        data = espeakng_loader.get_data_path()
        if self.calls.espeak_Initialize(_NO_PLAYBACK, 0, os.fsencode(data), _DONT_EXIT) <= 0:
            raise PalatoError(f"{data}: eSpeak NG cannot read its data; install palato in a folder with a plainer path")

    def read(self, text: str, voice: str) -> str:
        if voice != self.voice:
            if self.calls.espeak_SetVoiceByName(voice.encode()):
                raise PalatoError(f"eSpeak NG has no voice {voice!r}; install palato again")
            self.voice = voice
        encoded = text.encode(errors="ignore")
        rest, clauses = ctypes.c_char_p(encoded), []
        while rest.value is not None:
            clauses.append(self.calls.espeak_TextToPhonemes(ctypes.byref(rest), _UTF8, ord(_SEPARATOR) << 8 | _IPA))
        said = b" ".join(clauses).decode(errors="replace")
        if _SWITCH.search(said):
            self.voice = ""  # The other language's tables may still be loaded.
        return said


_library = functools.cache(_Library)


@functools.lru_cache(maxsize=2**16)
def pronounce(text: str, voice: str) -> tuple[Pronunciation, ...]:
    """The phones of each word that eSpeak NG makes of a short text (a number is several), or none if it cannot."""
    if any(len(word.encode(errors="ignore")) > _MOST_BYTES for word in text.split()):
        return ()
    with _lock:
        said = _library().read(text, voice)
    if _SWITCH.search(said):
        # It takes a word in plain Latin letters for a loan from English, and reads out the names of foreign letters.
        if voice.startswith("en") or not text.isascii() or " " in text:
            return ()
        return pronounce(text, "en")
    words = [_respelled(word, voice) for word in said.split() if word.strip(_SEPARATOR)]
    return tuple(words) if all(words) else ()


@functools.cache
def _rules(voice: str) -> list[tuple[re.Pattern[str], str]]:
    names = {"*", voice, voice.partition("-")[0]}
    return [
        (re.compile(rf"(?<!\S)(?:{row['from']})(?!\S)"), row["to"])
        for row in rows("respellings")
        if names & set(row["voices"].split())
    ]


@functools.lru_cache(maxsize=2**16)
def _respelled(word: str, voice: str) -> Pronunciation:
    text = " ".join(_NOT_PHONES.sub("", word).replace(_SEPARATOR, " ").split())
    for pattern, replacement in _rules(voice):
        text = pattern.sub(replacement, text)
    phones: list[str] = []
    for symbol in text.split():
        parts = (tidy(symbol),) if ipa.parse(symbol) else split_phones(symbol)
        if not parts:
            return ()
        for phone in parts:
            if phones and not is_vowel(phone) and phones[-1].rstrip("ː") == phone.rstrip("ː"):
                phones[-1] = phone.rstrip("ː") + "ː"
            else:
                phones.append(phone)
    return tuple(phones)


def say(text: str, voice: str) -> Pronunciation:
    """All the phones of a short text in a row."""
    return tuple(phone for word in pronounce(text, voice) for phone in word)


def say_between(before: str, word: str, after: str, voice: str) -> Pronunciation:
    """A word as it is said between two others, with liaison and assimilation; empty if it cannot be told apart."""
    counts = [len(pronounce(text, voice)) for text in (before, word, after)]
    together = pronounce(f"{before} {word} {after}".strip(), voice)
    if len(together) != sum(counts):
        return say_between("", word, after, voice) if before else ()
    return tuple(phone for part in together[counts[0] : counts[0] + counts[1]] for phone in part)
