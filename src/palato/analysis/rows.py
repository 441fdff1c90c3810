"""A recording's rows of a table, and the cells that say which recording they are of."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from palato.analysis.tiers import Row
from palato.formats.tables import Cell

# Where a table has one of these columns itself, the recording's cell fills its gaps.
_SHARED = ("file", "speaker")


@dataclass(frozen=True)
class Table:
    """A table whose columns are arrays: `table["phone"]` has shape (rows,). An empty number is NaN.

    `len(table)` counts the rows, `dict(table)` gives the columns, and `records()` the rows.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @classmethod
    def of(cls, records: Sequence[Row]) -> "Table":
        columns = list(dict.fromkeys(column for record in records for column in record))
        return cls(columns, [[record.get(column) for column in columns] for record in records])

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<palato table: {len(self)} rows, {len(self.columns)} columns>"

    def keys(self) -> Sequence[str]:
        return self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.columns:
            raise KeyError(name)
        place = self.columns.index(name)
        return np.array([np.nan if row[place] is None else row[place] for row in self.rows])

    def described(self, cells: Mapping[str, str]) -> "Table":
        """With a recording's `file`, `speaker` and metadata in each row."""
        rows = [list(row.values()) for row in described_rows(self.columns, self.rows, cells)]
        return Table(described_columns(self.columns, cells), rows)

    def records(self) -> list[dict[str, Cell]]:
        """A dictionary for each row."""
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def to_pandas(self) -> Any:
        """The table as a DataFrame, where pandas is installed."""
        import pandas

        return pandas.DataFrame(dict(self))


def described_columns(columns: Sequence[str], cells: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*_front(columns, cells), *columns]))


def described_rows(columns: Sequence[str], rows: Iterable[Sequence[Cell]], cells: Mapping[str, str]) -> Iterator[Row]:
    """Each row behind its recording's `cells`."""
    front = _front(columns, cells)
    for own in rows:
        row: dict[str, Cell] = {**front, **dict(zip(columns, own, strict=True))}
        for name in _SHARED:
            if name in front and row[name] in ("", None):
                row[name] = front[name]
        yield row


def _front(columns: Sequence[str], cells: Mapping[str, str]) -> dict[str, str]:
    """Metadata with the name of one of the table's own columns gets another."""
    clashes = set(columns).difference(_SHARED)
    return {f"metadata_{name}" if name in clashes else name: cell for name, cell in cells.items()}
