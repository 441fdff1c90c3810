"""The word list that comes with palato, and a user's own."""

import re
from os import PathLike
from pathlib import Path

from palato.assessment.processes import DATA
from palato.errors import PalatoError, naming
from palato.formats.text import read_text

SCREENING = "screening"
# "1. cat", "2) dog", "- pig", or a spreadsheet's column of numbers. "3 pigs" is a phrase.
_NUMBERING = re.compile(r"^[ \t]*(?:\d+[.)](?!\d)|\d+\t|[-*•]\s)[ \t]*(?=\S)", re.MULTILINE)


def screening_list() -> list[str]:
    """English words that a child can name or repeat, with each consonant in each position where English has it."""
    return read_list(SCREENING).split()


def read_list(name: str | PathLike[str]) -> str:
    """The text of a list's file, or of the bundled list for "screening"."""
    path = DATA / "screening-en.txt" if name == SCREENING else Path(name)
    with naming(path):
        text = read_text(path)
        if "\0" in text:
            raise PalatoError("not plain text; save the words as a .txt file, one on each line")
        if not text.strip():
            raise PalatoError("has no words")
    return text


def unnumbered(text: str) -> str:
    """A list without the numbers or bullets before its lines, which nobody is asked to say."""
    return _NUMBERING.sub("", text)
