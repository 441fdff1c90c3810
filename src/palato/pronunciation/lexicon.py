"""The one place where a transcript's words get their pronunciations."""

import os
import re
from pathlib import Path

from palato.errors import PalatoError
from palato.phones import ipa
from palato.pronunciation import english, espeak, spelling
from palato.pronunciation.dictionary import read_dictionary
from palato.pronunciation.inventory import broad_inventory, language_inventory
from palato.pronunciation.languages import IPA, find_language
from palato.pronunciation.phonetic import split_phones, tidy
from palato.pronunciation.spelling import Token, key
from palato.pronunciation.word import Pronunciation, Word, distinct, in_sequence

_JOINTS = re.compile(r"(?<!\d)[-.]|[-.](?!\d)|(?<=\d)[-/]")
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN = {"X" * (number // 10) + _ROMAN_UNITS[number % 10]: str(number) for number in range(1, 40)}
_YEAR = re.compile(r"(1[1-9])(\d\d)")
# Where years count in hundreds: what may stand between the century and the rest.
_HUNDRED = {"de": ("hundert",), "nl": ("", "honderd"), "sv": ("hundra",), "da": ("", "hundrede og"), "nb": ("",)}
_WORDS_TO_NAME = 5
_MOST_INITIALS = 5


class Lexicon:
    """Pronounces transcripts by the user's dictionary, else by the language's own, else by its spelling rules.

    Parameters
    ----------
    language
        A tag such as "de" or "en-gb", or "ipa" for phonetic transcripts. Without one, the dictionary must have
        every word.
    dictionary
        A file with a word and its phones on each line.
    alphabet
        The dictionary's alphabet, where its phones leave that open.

    Examples
    --------
    >>> [" ".join(word.pronunciations[0]) for word in Lexicon("en-us").words("She sells!")]
    ['ʃ i', 's ɛ l z']
    """

    def __init__(
        self, language: str | None, dictionary: str | os.PathLike[str] | None = None, alphabet: str | None = None
    ) -> None:
        self.language = find_language(language) if language else None
        self.dictionary = Path(dictionary) if dictionary else None
        self._entries = read_dictionary(self.dictionary, alphabet) if self.dictionary else {}
        self._voices = self.language.voices if self.language else ()
        self._is_english = self.language is not None and self.language.is_english

    def words(self, text: str) -> list[Word]:
        """The words and marks of a transcript, in order."""
        if self.language == IPA:
            return self._phonetic_words(text)
        tokens = list(spelling.tokens(text, self._is_listed))
        words = [self._word(token, *_neighbours(tokens, place)) for place, token in enumerate(tokens)]
        if not self.language:
            self._refuse_unlisted(words)
        return words

    def inventory(self) -> tuple[str, ...]:
        """The phones of the language and the dictionary or, with neither, a broad choice from all languages."""
        phones = list(language_inventory(self.language)) if self.language else []
        phones += [phone for variants in self._entries.values() for variant in variants for phone in variant]
        return tuple(dict.fromkeys(phones or broad_inventory()))

    def _is_listed(self, written: str) -> bool:
        return key(written) in self._entries or bool(self._english(key(written), is_connected=False))

    def _english(self, word: str, *, is_connected: bool) -> tuple[Pronunciation, ...]:
        return english.look_up(word, self._voices, is_connected=is_connected) if self._is_english else ()

    def _word(self, token: Token, before: str, after: str) -> Word:
        if key(token.text) in self._entries:
            return Word(token.text, self._entries[key(token.text)])
        if token.kind == "mark":
            return Word(token.text)
        if token.kind == "ipa":
            return _phonetic_word(token.text, split_phones(token.text.strip("/")))
        if len(token.text) > 1 and token.text in _ROMAN:  # In a transcript all in capitals, it may be a word too.
            readings = self._guesses(_ROMAN[token.text], before, after) + self._guesses(token.text, before, after)
            return Word(token.text, distinct(readings), is_guessed=True)
        if listed := self._english(key(token.text), is_connected=bool(before or after)):
            return Word(token.text, listed)
        if self._voices and (held := espeak.held_sound(key(token.text), self._voices[0])):
            return Word(token.text, (held,), is_guessed=True)
        parts = [part for part in _JOINTS.split(key(token.text)) if part]
        if len(parts) > 1 and (any(map(self._is_listed, parts)) or all(map(str.isdigit, parts))):
            words = [self._word(Token(part), "", "") for part in parts]
            variants = in_sequence([word.pronunciations for word in words])
            return Word(token.text, variants, any(word.is_guessed for word in words))
        return Word(token.text, self._guesses(token.text, before, after), is_guessed=True)

    def _guesses(self, written: str, before: str, after: str) -> tuple[Pronunciation, ...]:
        guesses: list[Pronunciation] = []
        for voice in self._voices:
            word = _for_rules(written, voice)
            if self._is_english and any(map(str.isdigit, word[:2])):
                guesses += english.number_readings(word, voice)
            elif self._is_english:
                guesses.append(espeak.say(word, voice))
            else:
                guesses += _as_year(word, voice)
                guesses += espeak.readings(_for_rules(before, voice), word, _for_rules(after, voice), voice)
            if written.isupper() and written.isalpha() and 1 < len(set(written)) <= len(written) <= _MOST_INITIALS:
                guesses.append(espeak.say("-".join(word), voice))
        return distinct(guesses)

    def _phonetic_words(self, text: str) -> list[Word]:
        tokens = list(spelling.phonetic_tokens(text))
        # Where spaces part the phones, the user has said that "ai" or "mb" is one.
        is_spaced = len(tokens) > 1 and all(ipa.parse(token.text) for token in tokens if token.kind == "ipa")
        words = []
        for token in tokens:
            if is_spaced and token.kind == "ipa" and key(token.text) not in self._entries:
                words.append(_phonetic_word(token.text, (tidy(token.text),)))
            else:
                words.append(self._word(token, "", ""))
        return words

    def _refuse_unlisted(self, words: list[Word]) -> None:
        unlisted = list(dict.fromkeys(word.spelling[:40] for word in words if word.is_guessed))
        if unlisted and not self.dictionary:
            raise PalatoError("the language is not given; use --language, or a language column in metadata.csv")
        if unlisted:
            raise PalatoError(
                f"{self.dictionary} lacks {len(unlisted)} of the words ({', '.join(unlisted[:_WORDS_TO_NAME])}); "
                "add them, or give --language to have them guessed"
            )


def _phonetic_word(written: str, phones: Pronunciation) -> Word:
    return Word(written, distinct([phones]), is_guessed=not phones)


def _neighbours(tokens: list[Token], place: int) -> tuple[str, str]:
    """The words before and after, where they are in the same phrase."""
    before = after = ""
    if place > 0 and not tokens[place - 1].ends_phrase:
        before = tokens[place - 1].text
    if not tokens[place].ends_phrase and place + 1 < len(tokens) and tokens[place + 1].kind == "word":
        after = tokens[place + 1].text
    return before, after


def _as_year(word: str, voice: str) -> list[Pronunciation]:
    if not (year := _YEAR.fullmatch(word)):
        return []
    century, rest = year[1], year[2].lstrip("0")
    return [espeak.say(f"{century} {hundred} {rest}", voice) for hundred in _HUNDRED.get(voice, ())]


def _for_rules(written: str, voice: str) -> str:
    """In lower case, so that a shouted word is not spelled out. Turkish and Azerbaijani I is the capital of ı."""
    return key(written.replace("I", "ı") if voice in ("tr", "az") else written).replace(" ", "")
