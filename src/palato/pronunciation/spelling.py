"""A transcript cut into words and marks, as they were written."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from palato.phones.alphabets import is_pause

_APOSTROPHES = str.maketrans(dict.fromkeys("’‘ʼ`´′", "'") | dict.fromkeys("‐‑", "-"))
_INVISIBLE = re.compile("[\u00ad\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_BRACKETED = re.compile(
    r"(\[[^\[\]\n]{1,80}\]|<[^<>\n]{1,80}>|\{[^{}\n]{1,80}\}|\(\([^()\n]{1,80}\)\)|(?<!\w)\([^\n()]{1,40}\)(?!\w)"
    r"|(?<!\S)\*[^\s*]{1,30}\*|(?<!\S)/[^\s/]{1,60}/(?!\w))"
)
_EVENT = re.compile(
    r"\W*(laugh|cough|noise|breath|sigh|sneez|sniff|pause|silence|music|applau|inaudible|unintell|unclear|crosstalk"
    r"|clears|giggl|chuckl|cries|crying|unk\b|xxx\b)",
    re.IGNORECASE,
)
# What parts two words where no space does. Between digits, a comma or colon is part of a number.
_GAPS = re.compile(
    r"[\s\x00-\x1f\u200b—–―…;!?\"“”„«»()\[\]{}<>|_，。、！？；：「」『』《》（）،؛؟।॥]+|--+|\.\.+|(?<!\d)[,:/]|[,:/](?!\d)"
)
_MOST_WORDS_IN_A_MARK = 3  # In round brackets, as in "(both laugh loudly)".
# A space inside a number. An ordinary one may also part two numbers, unless a zero follows.
_THOUSANDS = re.compile(r"(?<=\d)(?:[\u00a0\u2009\u202f](?=\d{3}\b)| (?=0\d\d\b))")
_SPOKEN_SIGNS = "%&+=@°§"
_HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_UNSPACED = re.compile(f"([{_HAN}\u0e00-\u0eff\u0f40-\u0fbc\u1000-\u109f\u1780-\u17ff\u3040-\u30ff]+)")
_LONGEST_UNSPACED_WORD = 24
_UNINTELLIGIBLE = ("xxx", "yyy")  # As CHAT writes it.

Kind = Literal["word", "mark", "ipa"]


class Token(NamedTuple):
    """`kind` is "ipa" for phones between slashes, such as /ka/. `ends_phrase` where punctuation follows."""

    text: str
    kind: Kind = "word"
    ends_phrase: bool = True


def key(spelling: str) -> str:
    """What a word is looked up by: the same for any letter case, apostrophe, hyphen and Unicode form."""
    plain = _INVISIBLE.sub("", spelling).translate(_APOSTROPHES).replace("İ", "i")
    return unicodedata.normalize("NFKC", plain).lower()


def without_accents(word: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))


def tokens(text: str, is_listed: Callable[[str], bool]) -> Iterator[Token]:
    """The words and marks of ordinary writing. `is_listed` says whether a dictionary has a spelling."""
    for place, stretch in enumerate(_BRACKETED.split(text)):
        if place % 2 and stretch.startswith("/"):
            yield Token(stretch, "ipa")
        elif place % 2 and _is_mark(stretch):
            yield Token(stretch, "mark")
        else:
            yield from _words(stretch, is_listed)


def phonetic_tokens(text: str) -> Iterator[Token]:
    """The words and marks of a transcript in IPA, where square brackets and slashes may also enclose phones."""
    for place, stretch in enumerate(_BRACKETED.split(text)):
        if place % 2 and (stretch[0] in "<{*" or _EVENT.match(stretch)):
            yield Token(stretch, "mark")
        else:
            words = (word.strip(".-") for word in re.split(r"[\s\[\]/(),;!?\"“”|‖…]+", _INVISIBLE.sub("", stretch)))
            yield from (Token(word, "ipa") for word in words if word)


def _is_mark(bracketed: str) -> bool:
    """Round brackets and stars also enclose words that were said."""
    if bracketed.startswith(("[", "<", "{", "((")):
        return True
    words = bracketed.strip("()*").split()
    return is_pause(bracketed) or (len(words) <= _MOST_WORDS_IN_A_MARK and any(map(_EVENT.match, words)))


def _words(text: str, is_listed: Callable[[str], bool]) -> Iterator[Token]:
    start = 0
    for gap in _GAPS.finditer(text + "\n"):
        if _THOUSANDS.match(text, gap.start()):
            continue
        written, start = text[start : gap.start()], gap.end()
        words = []
        for place, run in enumerate(_UNSPACED.split(written)):
            if place % 2:
                words += _unspaced_words(run, is_listed)
            elif word := _trimmed(run, is_listed):
                words.append(word)
        is_break = "\n" in gap[0] or not gap[0].isspace()
        if words:
            yield from (Token(word, ends_phrase=False) for word in words[:-1])
            kind: Kind = "mark" if words[-1] in _UNINTELLIGIBLE else "word"
            yield Token(words[-1], kind, ends_phrase=is_break or not written.endswith(words[-1]))


def _is_said(character: str) -> bool:
    category = unicodedata.category(character)
    return (category[0] in "LMN" and character != "ʼ") or category == "Sc" or character in _SPOKEN_SIGNS


def _trimmed(written: str, is_listed: Callable[[str], bool]) -> str:
    """Without the punctuation around it, but for an apostrophe that belongs to the word, as in 'tis and dogs'."""
    said = [place for place, character in enumerate(written) if _is_said(character)]
    if not said:
        return ""
    start, end = said[0], said[-1] + 1
    opens, closes = key(written[:start]).endswith("'"), key(written[end:]).startswith("'")
    if opens and not closes and is_listed(written[start - 1 : end]):
        start -= 1
    elif closes and not opens and (written[end] == "ʼ" or is_listed(written[start : end + 1])):
        end += 1
    return written[start:end]


def _unspaced_words(run: str, is_listed: Callable[[str], bool]) -> list[str]:
    """The longest listed words from left to right. Of the rest, each Chinese character is a word."""
    words: list[str] = []
    start, follows_unlisted = 0, False
    while start < len(run):
        ends = range(min(len(run), start + _LONGEST_UNSPACED_WORD), start, -1)
        end = next((end for end in ends if is_listed(run[start:end])), None)
        is_unlisted = end is None and not re.match(f"[{_HAN}]", run[start])
        end = end or start + 1
        if is_unlisted and follows_unlisted:
            words[-1] += run[start]
        else:
            words.append(run[start:end])
        start, follows_unlisted = end, is_unlisted
    return words
