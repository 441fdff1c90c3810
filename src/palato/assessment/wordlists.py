"""The word list that comes with palato, and a user's own."""

from os import PathLike
from pathlib import Path

from palato.assessment.processes import DATA
from palato.errors import naming
from palato.formats.text import read_text

SCREENING = "screening"


def screening_list() -> list[str]:
    """English words that a child can name or repeat, with each consonant in each position where English has it."""
    return read_list(SCREENING).split()


def read_list(name: str | PathLike[str]) -> str:
    """The text of a list's file, or of the bundled list for "screening"."""
    path = DATA / "screening-en.txt" if name == SCREENING else Path(name)
    with naming(path):
        return read_text(path)
