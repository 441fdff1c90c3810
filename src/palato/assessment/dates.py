"""The date of a recording's visit, from `metadata.csv` or from a dated folder."""

import datetime
import re
from collections.abc import Mapping
from pathlib import PurePath

from palato.errors import PalatoError

_YEAR_FIRST = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./ ]?)(\d\d?)\2(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-_./])(\d\d?)\2((?:19|20)\d\d)(?!\d)")


def visit_date(path: PurePath, metadata: Mapping[str, str]) -> str:
    """YYYY-MM-DD from the `date` column, or else from the nearest dated folder of `path`; empty without either."""
    for name, cell in metadata.items():
        if name.casefold() == "date" and cell:
            if date := _date_in(cell):
                return date
            raise PalatoError(f"its date {cell!r} is not understood; write the year first, as in 2025-03-31")
    return next(filter(None, map(_date_in, reversed(path.parent.parts))), "")


def _date_in(text: str) -> str:
    readings = []
    if (match := _YEAR_FIRST.search(text)) and (match[2] or len(match[0]) == len("YYYYMMDD")):
        readings = [(match[1], match[3], match[4])]
    elif match := _YEAR_LAST.search(text):
        readings = [(match[4], match[3], match[1])]
        if match[2] != ".":  # With dots the day is first everywhere. Otherwise Americans put the month first.
            readings.append((match[4], match[1], match[3]))
    dates = sorted({date for reading in readings if (date := _valid(*map(int, reading)))})
    if len(dates) > 1:
        raise PalatoError(f"its date {text!r} may be {' or '.join(dates)}; write the year first")
    return dates[0] if dates else ""


def _valid(year: int, month: int, day: int) -> str:
    try:
        return datetime.date(year, month, day).isoformat()
    except ValueError:
        return ""
