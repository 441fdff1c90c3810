"""Writing tables that R, pandas and spreadsheets read as they were meant."""

import functools
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from palato.errors import PalatoError

Cell = str | float | int | None
XLSX_ROWS = 1_048_576
# A formula can call something only through a bracket, a pipe, a sheet's name or a cell's address. X-SAMPA labels
# such as "@U" and "=\" start like formulas but hold none of these.
_FORMULA = re.compile(r"\s*(=(?!\\)|[-+@=].*[(|!\[])", re.S)
_PLAIN_NAME = re.compile(r"[\w.]+")


def _text(cell: Cell) -> Any:
    if isinstance(cell, str):
        return "'" + cell if _FORMULA.match(cell) else cell
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def csv_line(cells: Iterable[Cell]) -> str:
    """Text is always quoted, so that a semicolon in it starts no new cell in any spreadsheet. NaN is left empty."""
    return (
        ",".join(
            ""
            if value is None or value == ""
            else '"' + value.replace('"', '""') + '"'
            if isinstance(value, str)
            else str(value)
            for value in map(_text, cells)
        )
        + "\n"
    )


def header_line(names: Iterable[str]) -> str:
    return ",".join(name if _PLAIN_NAME.fullmatch(name) else csv_line([name])[:-1] for name in names) + "\n"


def write_csv(path: Path, names: Sequence[str], rows: Iterable[Iterable[Cell]]) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write(header_line(names))
        file.writelines(map(csv_line, rows))


def write_xlsx(path: Path, names: Sequence[str], rows: Iterable[Iterable[Cell]]) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "tmpdir": str(path.parent)}
    try:
        with xlsxwriter.Workbook(str(path), options) as book:
            sheet, bold = book.add_worksheet("phones"), book.add_format({"bold": True})
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(names), 14)
            for column, name in enumerate(names):
                sheet.write_string(0, column, name, bold)
            for number, row in enumerate(rows, 1):
                if number >= XLSX_ROWS:
                    raise PalatoError(f"a spreadsheet holds {XLSX_ROWS - 1} rows at most; use the CSV table")
                for column, cell in enumerate(row):
                    if isinstance(cell, str) and cell:
                        sheet.write_string(number, column, cell)
                    elif isinstance(cell, int | float) and not math.isnan(cell):
                        sheet.write_number(number, column, cell)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from error


@functools.cache
def _digits() -> np.ndarray:
    """Four bytes for each piece of a cell, padded with zero bytes, for 0 to 999 and then an empty cell."""
    styles = (",{}", ",-{}", ".{:03}", "{:03}")
    pieces = [[style.format(value)[:4] for value in range(1000)] + [","] for style in styles]
    return np.array(pieces, "S4").view("<u4")


def _cells(values: np.ndarray, decimals: int) -> np.ndarray:
    """(rows, pieces) for values between -100 and 1000, with 3 or 6 decimals. Whole numbers have none; NaN is empty."""
    whole, negative, point, more = _digits()
    is_missing = np.isnan(values)
    scaled = (
        np.abs(np.where(is_missing, 0, values), dtype=float if decimals > 3 else None) * 10**decimals + 0.5
    ).astype(np.int32)
    units = scaled // 10**decimals
    rest = scaled - units * 10**decimals
    pieces = np.empty((*values.shape, 1 + decimals // 3), "<u4")
    pieces[..., 0] = whole.take(np.where(is_missing, 1000, units), mode="clip")
    if (is_negative := (values < 0) & (scaled > 0)).any():
        pieces[is_negative, 0] = negative[np.minimum(units[is_negative], 99)]
    pieces[..., 1] = point.take(rest // 1000 if decimals > 3 else rest, mode="clip") * (rest > 0)
    if decimals > 3:
        pieces[..., 2] = more.take(rest % 1000, mode="clip") * (rest % 1000 > 0)
    return pieces.reshape(len(values), -1)


def write_numbers(file: BinaryIO, times: np.ndarray, *blocks: tuple[np.ndarray, int]) -> None:
    """CSV rows of a time and blocks of (values, decimals), by table look-up, as a long recording has 10**8 numbers."""
    stamps = np.array([f"\n{time}" for time in times.round(6).tolist()], "S16").view("<u4").reshape(-1, 4)
    lines = np.hstack([stamps, *(_cells(values, decimals) for values, decimals in blocks if values.size)])
    file.write(lines.tobytes().translate(None, b"\0")[1:] + b"\n")
