"""Names that users type, as names of files and folders that every system can hold."""

import datetime
import itertools
import re
import unicodedata
from collections.abc import Iterable

from palato.errors import PalatoError

_MOST_BYTES = 120
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]')
# Windows keeps these for devices, whatever ending follows.
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)


def key(name: str) -> str:
    """Two names with one key are one file on Windows and macOS."""
    return unicodedata.normalize("NFC", name).casefold()


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split()).rstrip(". ")


def made_safe(text: str) -> str:
    """The nearest name to any text, such as a word or an opened file's name."""
    name = _FORBIDDEN.sub("_", _tidy(text)).lstrip(".~ ")
    name = _tidy(name.encode()[:_MOST_BYTES].decode(errors="ignore"))
    return _DEVICES.sub(r"\1_", name, count=1) if _DEVICES.match(name) else name or "Recording"


def checked(typed: str) -> str:
    """A name that the user typed, if it can be kept as it is."""
    name = _tidy(typed)
    if not name:
        raise PalatoError("Type a name.")
    if made_safe(name) != name:
        raise PalatoError(
            'This cannot be the name of a file. Keep it short, leave out < > : " / \\ | ? * and start with a letter.'
        )
    return name


def unused(name: str, taken: Iterable[str]) -> str:
    """`name` or, if that is taken, the first free one of "name 2", "name 3" and so on."""
    keys = set(map(key, taken))
    return numbered(name, keys, first=2) if key(name) in keys else name


def numbered(name: str, taken: Iterable[str], first: int) -> str:
    keys = set(map(key, taken))
    return next(f"{name} {number}" for number in itertools.count(first) if key(f"{name} {number}") not in keys)


def checked_date(text: str) -> str:
    try:
        date = datetime.date.fromisoformat(text)
    except ValueError:
        raise PalatoError("Choose a date.") from None
    if not 1900 <= date.year < 2100:
        raise PalatoError("Choose a date between the years 1900 and 2099.")
    return date.isoformat()
