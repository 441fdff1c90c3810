"""Installed fonts for the letters that the pictures' own font lacks."""

import functools
import logging
from collections.abc import Iterator

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from palato.corpus.listing import listed

FAMILY = "DejaVu Sans"  # It ships with Matplotlib, and has nearly all of IPA.
_STAND_IN = "lastresort"  # The fonts of this name have a box for every letter.
_MOST_NAMED = 6


@functools.cache
def _own_font() -> FT2Font:
    return font_manager.get_font(font_manager.findfont(FAMILY))


def _installed_fonts() -> Iterator[tuple[str, FT2Font]]:
    """Plain sans-serif ones first. The folders are searched, as Matplotlib's list misses fonts installed since."""
    for path in sorted(font_manager.findSystemFonts(), key=lambda path: ("sans" not in path.lower(), path)):
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        is_plain = not font.style_flags.value
        if font.scalable and is_plain and _STAND_IN not in font.family_name.lower().replace(" ", ""):
            yield path, font


@functools.lru_cache(maxsize=256)
def _families_for(letters: frozenset[str]) -> tuple[list[str], set[str]]:
    """The fewest families, found greedily, that draw these letters; and the letters that none has."""
    offers = {}
    for path, font in _installed_fonts():
        if own := {letter for letter in letters if font.get_char_index(ord(letter))}:
            offers[path, font.family_name] = own
    families, missing = [], set(letters)
    while offers and missing:
        path, family = max(offers, key=lambda offer: len(offers[offer] & missing))
        if not offers[path, family] & missing:
            break
        missing -= offers[path, family]
        font_manager.fontManager.addfont(path)
        families.append(family)
    return families, missing


def _foreign_letters(text: str) -> set[str]:
    return {letter for letter in text if letter.isprintable() and not _own_font().get_char_index(ord(letter))}


def fit_fonts(figure: Figure) -> None:
    """Give a figure's texts the fonts that their letters need. A letter that no font has is named, on it and aloud."""
    texts = [text for text in figure.findobj(Text) if _foreign_letters(text.get_text())]
    if not texts:
        return
    families, missing = _families_for(frozenset(_foreign_letters("".join(text.get_text() for text in texts))))
    for text in texts:
        text.set_fontfamily([FAMILY, *families])
        text.set_fontweight("normal")  # Few of those fonts have a bold.
    if missing:
        named = listed([f"U+{ord(letter):04X}" for letter in sorted(missing)], _MOST_NAMED)
        note = f"No installed font has the letters {named}, so pictures show boxes; install one, such as Noto."
        figure.text(0.995, 0.999, note, ha="right", va="top", size=6.5)
        logging.getLogger("palato").warning("%s", note)
