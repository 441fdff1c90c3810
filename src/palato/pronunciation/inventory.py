"""The phones that a transcription may choose from."""

import functools
import re
from pathlib import Path

from palato.errors import PalatoError, naming
from palato.formats.text import find_table, read_text
from palato.pronunciation.dictionary import alphabet_of, phones_of
from palato.pronunciation.languages import Language
from palato.pronunciation.tables import rows

MOST_PHONES = 1000
_HEADINGS = ("ipa", "phone", "phones", "phoneme", "phonemes", "label", "inventory")
_REMARK = re.compile(r"(?<!\S)#.*|^[A-Za-z][a-z ]{3,}:", re.MULTILINE)  # A comment, or a title such as "Vowels:".


@functools.cache
def broad_inventory() -> dict[str, float]:
    """Phones for speech in any language, each with a rough guess at the share of languages that have it."""
    return {phone: float(row["share"]) for row in rows("broad-inventory") for phone in row["phones"].split()}


def language_inventory(language: Language) -> tuple[str, ...]:
    """The phones of the language's pronunciations, commonest first."""
    listed = {row["voice"]: row["phones"].split() for row in rows("inventories")}
    return tuple(dict.fromkeys(phone for voice in language.voices for phone in listed[voice]))


def read_inventory(path: Path, alphabet: str | None = None) -> tuple[str, ...]:
    """A user's phones in any alphabet, as IPA: a list with spaces, commas or line ends between, or a table's column."""
    with naming(path):
        text = _REMARK.sub("", read_text(path))
        if table := find_table(text, _HEADINGS):
            column = table.column(*_HEADINGS) or 0
            text = " ".join(row[column] for _, row in table.rows)
        labels = [label for cell in re.split(r"[\s,;]+", text) if (label := cell.strip('"/[]'))]
        name = alphabet_of([[label] for label in labels], alphabet).name
        listed: list[str] = []
        for label in labels:
            if (own := phones_of(label, name)) is None or len(own) > 1:
                raise PalatoError(f"{label[:40]!r} is not one phone; list phones in one alphabet, with spaces between")
            listed += own
        phones = tuple(dict.fromkeys(listed))
        if not 0 < len(phones) <= MOST_PHONES:
            raise PalatoError(f"lists {len(phones)} phones; an inventory has from 1 to {MOST_PHONES}")
    return phones
