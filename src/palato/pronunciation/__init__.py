"""From written words to the phones that they may be said with.

A phone is IPA in composed form (NFC) that `phones.ipa.parse` reads. An affricate, a diphthong and a geminate are one
phone each. Stress and tone are left out.
"""

from palato.pronunciation.dictionary import read_dictionary, write_guessed
from palato.pronunciation.inventory import broad_inventory, read_inventory
from palato.pronunciation.languages import Language, find_language, known_languages
from palato.pronunciation.lexicon import Lexicon
from palato.pronunciation.word import Pronunciation, Word

__all__ = [
    "Language",
    "Lexicon",
    "Pronunciation",
    "Word",
    "broad_inventory",
    "find_language",
    "known_languages",
    "read_dictionary",
    "read_inventory",
    "write_guessed",
]
