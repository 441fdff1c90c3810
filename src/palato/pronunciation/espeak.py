"""Pronunciations by rule from eSpeak NG, rewritten as plain IPA.

The library keeps its state in globals, so one lock guards every call. Its "IPA" holds notation of its own and some
symbols that stand for other sounds; `data/respellings.tsv` puts those right. Each row there is a regular expression
over whole phones with spaces between, and the rows apply from top to bottom.
"""

import ctypes
import functools
import locale
import re
import shutil
import string
import tempfile
import threading
import unicodedata

from palato.errors import PalatoError
from palato.phones import ipa
from palato.pronunciation.phonetic import is_vowel, split_phones, tidy
from palato.pronunciation.spelling import without_accents
from palato.pronunciation.tables import rows
from palato.pronunciation.word import Pronunciation

# From speak_lib.h.
_NO_PLAYBACK, _DONT_EXIT, _UTF8, _IPA = 2, 0x8000, 1, 2
_SEPARATOR = "|"
_SWITCH = re.compile(r"\(([a-z-]+)\)")
_NOT_PHONES = re.compile(r"[ˈˌ0-9+`]")
# The library's buffers for a word and for the path of its data are of fixed size.
_MOST_LETTERS, _MOST_PATH_BYTES = 48, 140
_IN_ANY_SCRIPT = string.ascii_letters + string.digits + "'.,:/-%&+=@°§$£€·ʻ\u200c\u200d"
# Beyond those of Europe's languages, Vietnamese, and the schwa of Azerbaijani.
_RARE_LATIN = re.compile("(?![ơưșțəẀ-ỹ])[\\u0180-\\u02af\\u1d00-\\u1eff\\u2c60-\\u2c7f\\ua720-\\ua7ff\\uab30-\\uab6f]")
_DRAWN_OUT = re.compile(r"(\w{0,2}?)([^\W\d])\2{2,}|([^\W\d]{3})\3+")
_OPEN_VOWELS = {"LATIN": "a", "CYRILLIC": "а", "GREEK": "α"}

_lock = threading.Lock()


class _Library:
    def __init__(self) -> None:
        import espeakng_loader

        self.calls = ctypes.CDLL(espeakng_loader.get_library_path())
        self.calls.espeak_TextToPhonemes.restype = ctypes.c_char_p
        self.voice = ""
        data = espeakng_loader.get_data_path()
        if len(data.encode()) > _MOST_PATH_BYTES:
            self.nearer = tempfile.TemporaryDirectory(prefix="palato-")
            data = shutil.copytree(data, f"{self.nearer.name}/espeak-ng-data")
        if self.calls.espeak_Initialize(_NO_PLAYBACK, 0, data.encode(locale.getencoding(), "replace"), _DONT_EXIT) <= 0:
            raise PalatoError(f"{data}: eSpeak NG cannot read its data; install palato in a folder with a plainer path")

    def read(self, text: str, voice: str) -> str:
        if voice != self.voice:
            if self.calls.espeak_SetVoiceByName(voice.encode()):
                raise PalatoError(f"eSpeak NG has no voice {voice!r}; install palato again")
            self.voice = voice
        encoded = text.encode()
        rest, clauses = ctypes.c_char_p(encoded), []
        while rest.value is not None:
            clauses.append(self.calls.espeak_TextToPhonemes(ctypes.byref(rest), _UTF8, ord(_SEPARATOR) << 8 | _IPA))
        said = b" ".join(clauses).decode(errors="replace")
        if _SWITCH.search(said):
            self.voice = ""  # The other language's tables may still be loaded.
        return said


_library = functools.cache(_Library)


@functools.cache
def _scripts(voice: str) -> set[str]:
    """As the first word of their letters' Unicode names."""
    own = next(row for row in rows("languages") if voice in (row["voices"] or row["tag"]).split())
    return set(own["scripts"].upper().split())


def _is_safe(word: str, voice: str) -> bool:
    """The library reads out the name of each letter that it does not know, and crashes on a long run of them."""
    scripts = {unicodedata.name(letter, " ").split(" ")[0] for letter in word if letter not in _IN_ANY_SCRIPT}
    if len(word) > _MOST_LETTERS or _RARE_LATIN.search(word):
        return False
    return scripts <= {*_scripts(voice), "COMBINING", "EXTENDED"}


@functools.lru_cache(maxsize=2**16)
def pronounce(text: str, voice: str) -> tuple[Pronunciation, ...]:
    """The phones of each word that eSpeak NG makes of a short text (a number is several), or none if it cannot."""
    if not all(_is_safe(word, voice) for word in text.split()):
        return ()
    with _lock:
        said = _library().read(text, voice)
    if _SWITCH.search(said):
        # It takes some words in Latin letters for loans from English. Otherwise it is naming letters.
        plain = without_accents(text)
        if voice.startswith("en") or not plain.isascii() or " " in text:
            return ()
        return pronounce(plain, "en")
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
            is_doubled = bool(phones) and not is_vowel(phone) and phones[-1].rstrip("ː") == phone.rstrip("ː")
            if is_doubled and not voice.startswith("en"):
                phones[-1] = phone.rstrip("ː") + "ː"
            else:
                phones.append(phone)
    return tuple(phones)


def say(text: str, voice: str) -> Pronunciation:
    """All the phones of a short text in a row."""
    return tuple(phone for word in pronounce(text, voice) for phone in word)


def _say_between(before: str, word: str, after: str, voice: str) -> Pronunciation:
    """A word as it is said between two others, with liaison and assimilation; empty if it cannot be told apart."""
    counts = [len(pronounce(text, voice)) for text in (before, word, after)]
    together = pronounce(f"{before} {word} {after}".strip(), voice)
    if len(together) != sum(counts):
        return _say_between("", word, after, voice) if before else ()
    return tuple(phone for part in together[counts[0] : counts[0] + counts[1]] for phone in part)


def readings(before: str, word: str, after: str, voice: str) -> list[Pronunciation]:
    """Between its neighbours, and alone. Alone, a word of one letter would be read as the letter's name."""
    connected = _say_between(before, word, after, voice)
    if connected and len(word) == 1 and not word.isdigit():
        return [connected]
    return [connected, say(word, voice)]


def held_sound(word: str, voice: str) -> Pronunciation:
    """The one phone of a spelling such as "sss", "aaa" or "schsch"; empty for any other word."""
    if not (drawn_out := _DRAWN_OUT.fullmatch(word)):
        return ()
    letters = "".join(drawn_out.groups(""))
    if not (vowel := _OPEN_VOWELS.get(unicodedata.name(letters[0], " ").split(" ")[0])):
        return ()
    # Before a vowel a consonant keeps its voicing, but German s gains some.
    in_syllable = say(vowel + letters, voice)[1:] if letters == "s" else say(letters + vowel, voice)[:-1]
    alone = say(letters, voice)
    phones = alone if len(letters) == 1 and len(alone) == 1 and is_vowel(alone[0]) else in_syllable
    return phones if len(phones) == 1 else ()
