"""Text and tables as people, Windows and spreadsheets save them."""

import codecs
import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import chardetng_py  # type: ignore[import-untyped]

from palato.errors import PalatoError

MOST_MEGABYTES = 512
# The detector's hint is a country's domain. Armenia's favours Windows-1252 and Windows-1251 alike; without a hint, a
# short table with one "æ" or "ï" is taken for Baltic.
_WESTERN_OR_CYRILLIC = b"am"
_DELIMITERS = "\t;,|"
_ROWS_ABOVE_HEADER, _MOST_COLUMNS = 20, 2000
_NUMBER = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?")


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MOST_MEGABYTES * 2**20:
        raise PalatoError(f"larger than the limit of {MOST_MEGABYTES} MB")
    return path.read_bytes()


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 with its byte-order mark, or the older encoding that fits best; lines end in "\\n"."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if is_utf16 else chardetng_py.detect(data, allow_utf8=True, tld=_WESTERN_OR_CYRILLIC)
    return data.decode(encoding, "replace").removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode(read_bytes(path))


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def number(cell: str, line: int) -> float:
    """A finite number with a decimal point or comma."""
    if not is_number(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
        raise PalatoError(f"line {line}: {cell[:40]!r} is not a number")
    return value


def cells(lines: Sequence[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The number and trimmed cells of each row that is not blank."""
    rows: Iterator[tuple[int, list[str]]]
    if delimiter == "\t" or _has_lone_quotes(lines, delimiter):
        rows = ((line, [_unquoted(cell) for cell in text.split(delimiter)]) for line, text in enumerate(lines, 1))
    else:
        rows = _quoted_rows(lines, delimiter)
    for line, row in rows:
        if any(row := [cell.strip() for cell in row]):
            yield line, row


def _has_lone_quotes(lines: Sequence[str], delimiter: str) -> bool:
    """Whether a quotation mark is X-SAMPA's stress and opens nothing, as all lines are whole rows in spite of it."""
    if len({line.count(delimiter) for line in lines if line.strip()}) != 1:
        return False
    quoted = (cell.strip() for line in lines if '"' in line for cell in line.split(delimiter))
    closings = [(cell[0] == '"', cell[-1] == '"') for cell in quoted if len(cell) > 1]
    return (True, False) in closings and (False, True) not in closings


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _quoted_rows(lines: Sequence[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader((line.rstrip(" ") + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    first = 1
    try:
        for row in reader:
            if row and row[-1].endswith("\n") and reader.line_num == len(lines):
                raise PalatoError(f"line {first}: a quotation mark is never closed")
            yield first, row
            first = reader.line_num + 1
    except csv.Error as error:
        raise PalatoError(f"line {first}: {error}") from error


def heading(cell: str) -> str:
    """A column's name without case, or a unit in brackets."""
    return cell.partition("(")[0].partition("[")[0].strip().casefold()


@dataclass(frozen=True)
class Table:
    """`names` are the columns as the user wrote them. `rows` yields (line number, cells), padded to the header."""

    names: list[str]
    rows: Iterator[tuple[int, list[str]]]

    def column(self, *aliases: str) -> int | None:
        headings = [heading(name) for name in self.names]
        return next((headings.index(alias) for alias in aliases if alias in headings), None)

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Rows by lower-case column name."""
        for line, row in self.rows:
            yield line, {name.casefold(): cell for name, cell in zip(self.names, row, strict=True) if name}


def find_header(text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table under the first row whose cells pass `is_header`, whatever separates them."""
    lines = text.split("\n")
    for skipped, candidate in enumerate(lines[:_ROWS_ABOVE_HEADER]):
        for delimiter in sorted(_DELIMITERS, key=candidate.count, reverse=True):
            if is_header([_unquoted(cell) for cell in candidate.split(delimiter, _MOST_COLUMNS)]):
                rows = cells([""] * skipped + lines[skipped:], delimiter)
                if not is_header(names := next(rows)[1]):
                    continue  # Quotation marks join its cells.
                counts = Counter(name.casefold() for name in names if name)
                if twice := [name for name in names if counts[name.casefold()] > 1]:
                    raise PalatoError(f"two columns are named {twice[0]!r}")
                return Table(names, _fitted(rows, names))
    return None


def find_table(text: str, *required: Sequence[str]) -> Table | None:
    """The table under the first row that has each required column under one of its names."""
    return find_header(text, lambda names: all(set(map(heading, names)) & set(aliases) for aliases in required))


def _fitted(rows: Iterator[tuple[int, list[str]]], names: list[str]) -> Iterator[tuple[int, list[str]]]:
    for line, row in rows:
        if row == names or (row[0].startswith("# ") and not any(row[1:])):
            continue
        if any(row[len(names) :]):
            raise PalatoError(f"line {line} has more cells than the header; quote any cell that holds the separator")
        yield line, (row + [""] * len(names))[: len(names)]


def read_table(path: Path, *required: str) -> Table:
    if table := find_table(read_text(path), *([name] for name in required)):
        return table
    raise PalatoError(f"needs a header row with the {'columns' if required[1:] else 'column'} {', '.join(required)}")
