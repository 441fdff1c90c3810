"""Writing tables that R, pandas and spreadsheets read as they were meant."""

import datetime
import functools
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from palato.errors import PalatoError

Cell = str | float | int | None
XLSX_ROWS = 1_048_576
_CREATED = datetime.datetime(2000, 1, 1)
# A formula can call something only through a bracket, a pipe, a sheet's name or a cell's address. X-SAMPA labels
# such as "@U" and "=\" start like formulas but hold none of these.
_FORMULA = re.compile(r"\s*(=(?!\\)|[-+@=].*[(|!\[])", re.S)
_PLAIN_NAME = re.compile(r"[\w.]+")
_LOOKED_UP = (-100, 1000)  # Between these, a comma and a number's whole part fit in four bytes.


def _csv_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        text = "'" + cell if _FORMULA.match(cell) else cell
        return '"' + text.replace('"', '""') + '"' if text else ""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    return str(cell)


def csv_line(cells: Iterable[Cell]) -> str:
    """Text is always quoted, so that a semicolon in it starts no new cell in any spreadsheet. NaN is left empty."""
    return ",".join(map(_csv_cell, cells)) + "\n"


def header_line(names: Iterable[str]) -> str:
    return ",".join(name if _PLAIN_NAME.fullmatch(name) else _csv_cell(name) for name in names) + "\n"


def write_csv(path: Path, names: Sequence[str], rows: Iterable[Iterable[Cell]]) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write(header_line(names))
        file.writelines(map(csv_line, rows))


def write_xlsx(path: Path, names: Sequence[str], rows: Iterable[Iterable[Cell]], *, sheet: str = "phones") -> None:
    """One sheet of that name. Equal rows give equal bytes."""
    import xlsxwriter

    options = {"constant_memory": True, "tmpdir": str(path.parent)}
    try:
        with xlsxwriter.Workbook(str(path), options) as book:
            book.set_properties({"created": _CREATED})
            page, bold = book.add_worksheet(sheet), book.add_format({"bold": True})
            page.freeze_panes(1, 0)
            page.set_column(0, len(names), 14)
            for column, name in enumerate(names):
                page.write_string(0, column, name, bold)
            for number, row in enumerate(rows, 1):
                if number >= XLSX_ROWS:
                    raise PalatoError(f"a spreadsheet holds {XLSX_ROWS - 1} rows at most; use the CSV table")
                for column, cell in enumerate(row):
                    if isinstance(cell, str) and cell:
                        page.write_string(number, column, cell.encode(errors="replace").decode())
                    elif isinstance(cell, bool):
                        page.write_boolean(number, column, cell)
                    elif isinstance(cell, int | float) and math.isfinite(cell):
                        page.write_number(number, column, cell)
                    elif isinstance(cell, float) and math.isinf(cell):
                        page.write_string(number, column, str(cell))
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from error


@functools.cache
def _pieces(style: str, zero: str) -> np.ndarray:
    """`zero`, then 1 to 999 in a style of up to four bytes; each padded with zero bytes and read as one integer."""
    return np.array([zero, *(style.format(value) for value in range(1, 1000))], "S4").view("<u4")


def _looked_up(values: np.ndarray, decimals: int) -> tuple[np.ndarray, np.ndarray]:
    """The text of each row as pieces (rows, pieces), and which rows hold a value that the pieces cannot spell."""
    scale = 10**decimals
    with np.errstate(over="ignore"):
        scaled = np.rint(np.multiply(values, scale, dtype=np.float64))
    fits = (scaled > _LOOKED_UP[0] * scale) & (scaled < _LOOKED_UP[1] * scale)
    if not (all_fit := fits.all()):
        scaled[~fits] = 0
    signed = scaled.astype(np.int32)
    sizes = np.abs(signed)
    units = sizes // scale
    fraction = sizes - units * scale
    pieces = np.empty((*values.shape, 1 + decimals // 3), "<u4")
    pieces[..., 0] = _pieces(",{}", ",0").take(units)
    if (is_negative := signed < 0).any():
        pieces[is_negative, 0] = _pieces(",-{}", ",-0").take(units[is_negative])
    if decimals == 3:
        pieces[..., 1] = _pieces(".{:03}", "").take(fraction)
    else:
        thousandths = fraction // 1000
        pieces[..., 1] = np.where(fraction > 0, _pieces(".{:03}", ".000").take(thousandths), 0)
        pieces[..., 2] = _pieces("{:03}", "").take(fraction - 1000 * thousandths)
    is_beyond = np.zeros(len(values), bool)
    if not all_fit:
        is_missing = np.isnan(values)
        pieces[is_missing, 0] = ord(",")
        is_beyond = ~(fits | is_missing).all(axis=1)
    return pieces.reshape(len(values), -1), is_beyond


def _spelled(values: np.ndarray, decimals: int) -> str:
    return "".join("," if math.isnan(value) else f",{value:.{decimals}f}" for value in values.tolist())


def write_numbers(file: BinaryIO, times: np.ndarray, *blocks: tuple[np.ndarray, int]) -> None:
    """CSV rows of a time and of blocks, each of values (rows, columns) and their decimals, 3 or 6. NaN is left empty.

    A long recording has 10**8 numbers, so their digits are looked up in tables. The few rows with a number beyond the
    tables are spelled by Python.
    """
    if any(decimals not in (3, 6) for _, decimals in blocks):
        raise ValueError("numbers are written with 3 or 6 decimals")
    stamps = list(map(str, times.round(6).tolist()))
    if not stamps:
        return
    found = [_looked_up(values, decimals) for values, decimals in blocks]
    starts = np.array(["\n" + stamp for stamp in stamps], "S").view(np.uint8).reshape(len(stamps), -1)
    padded = np.hstack([starts, *(pieces.view(np.uint8) for pieces, _ in found)])
    text = padded.tobytes().translate(None, b"\0")[1:]
    if len(rows_beyond := np.flatnonzero(np.any([is_beyond for _, is_beyond in found], axis=0))):
        lines = text.split(b"\n")
        for row in rows_beyond:
            lines[row] = "".join([stamps[row], *(_spelled(values[row], places) for values, places in blocks)]).encode()
        text = b"\n".join(lines)
    file.write(text + b"\n")
