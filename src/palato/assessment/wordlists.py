"""The word lists that come with palato."""

from palato.assessment.processes import DATA

SCREENING = "screening-en"


def screening_list() -> list[str]:
    """English words that a child can name or repeat, with each consonant in each position where English has it."""
    return (DATA / f"{SCREENING}.txt").read_text(encoding="utf-8").split()
