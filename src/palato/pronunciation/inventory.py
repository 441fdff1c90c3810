"""The phones that a transcription may choose from."""

import functools
import re
from collections import Counter
from pathlib import Path

from palato.errors import PalatoError, naming
from palato.formats.text import read_text
from palato.pronunciation.dictionary import phones_of
from palato.pronunciation.languages import Language
from palato.pronunciation.tables import rows

MOST_PHONES = 1000
_HEADINGS = ("phone", "phones", "phoneme", "phonemes", "ipa", "label", "inventory")


@functools.cache
def broad_inventory() -> dict[str, float]:
    """Phones for speech in any language, each with a rough guess at the share of languages that have it."""
    return {phone: float(row["share"]) for row in rows("broad-inventory") for phone in row["phones"].split()}


def language_inventory(language: Language) -> tuple[str, ...]:
    """The phones of the language's pronunciations, commonest first."""
    listed = {row["voice"]: row["phones"].split() for row in rows("inventories")}
    return tuple(dict.fromkeys(phone for voice in language.voices for phone in listed[voice]))


def read_inventory(path: Path, alphabet: str | None = None) -> tuple[str, ...]:
    """A user's list of phones in any alphabet, with spaces, commas or line ends between, as IPA."""
    with naming(path):
        text = re.sub(r"(?m)(^|\s)#.*", "", read_text(path))
        labels = [label for cell in re.split(r"[\s,;]+", text) if (label := cell.strip('"/[]'))]
        if labels and labels[0].casefold() in _HEADINGS:
            del labels[0]
        meanings = phones_of(Counter(labels), alphabet)
        for label in labels:
            if label not in meanings or len(meanings[label]) > 1:
                raise PalatoError(f"{label[:40]!r} is not one phone; list phones in one alphabet, with spaces between")
        phones = tuple(dict.fromkeys(phone for label in labels for phone in meanings[label]))
        if not 0 < len(phones) <= MOST_PHONES:
            raise PalatoError(f"lists {len(phones)} phones; an inventory has from 1 to {MOST_PHONES}")
    return phones
