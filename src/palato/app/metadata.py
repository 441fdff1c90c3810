"""Keeping `metadata.csv` in step with the takes, so that the commands know each one's speaker, date and language.

There is one table for the whole folder and one for each client. Columns that a user adds stay with their rows. A table
that does not start with the page's columns is the user's own, and is left alone.
"""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from palato.app.folder import Take
from palato.corpus.metadata import METADATA_NAMES
from palato.errors import PalatoError, naming
from palato.formats.files import atomic
from palato.formats.tables import write_csv
from palato.formats.text import Table, read_table

_NAME = "metadata.csv"
_COLUMNS = ["file", "speaker", "date", "language"]

# A take's rows: in the whole folder's table, and in its client's.
Rows = list[dict[str, str]]


def _table(folder: Path) -> Table | None:
    """None for a user's own table."""
    if not (folder / _NAME).is_file():
        return None if any((folder / name).is_file() for name in METADATA_NAMES) else Table(_COLUMNS, iter(()))
    try:
        table = read_table(folder / _NAME, "file")
    except PalatoError:
        return None
    return table if table.names[: len(_COLUMNS)] == _COLUMNS else None


def is_users(folder: Path) -> bool:
    return _table(folder) is None


def _update(folder: Path, changes: Mapping[Take, Mapping[str, str] | None]) -> list[dict[str, str]]:
    """Write each take's row with these further cells or, for None, remove it. Returns the rows as they were."""
    if not (table := _table(folder)):
        return [{} for _ in changes]
    columns = table.names
    with naming(folder / _NAME):
        rows = {cells[0]: dict(zip(columns, cells, strict=True)) for _, cells in table.rows}
    before, earlier = dict(rows), []
    for take, further in changes.items():
        file = take.sound.relative_to(folder).as_posix()
        earlier.append(rows.pop(file, {}))
        if further is not None:
            own = zip(_COLUMNS, (file, take.client.name, take.date, take.language()), strict=True)
            rows[file] = {**earlier[-1], **further, **dict(own)}
    if rows != before:
        with atomic(folder / _NAME) as draft:
            write_csv(draft, columns, ([rows[file].get(name) for name in columns] for file in sorted(rows)))
    return earlier


def _folders(takes: Sequence[Take]) -> list[Path]:
    return [takes[0].client.folder.parent, takes[0].client.folder] if takes else []


def enter(takes: Sequence[Take], earlier: Sequence[Rows] | None = None) -> None:
    """Add or renew the rows of some of one client's takes. `earlier` is what `remove` gave before they moved."""
    for number, folder in enumerate(_folders(takes)):
        _update(folder, {take: earlier[k][number] if earlier else {} for k, take in enumerate(takes)})


def enter_if_possible(takes: Sequence[Take]) -> None:
    """A table that is open in a spreadsheet must not stop a recording. The next start enters what is missing."""
    try:
        enter(takes)
    except PalatoError as error:
        logging.getLogger("palato").warning("%s", error)


def remove(takes: Sequence[Take]) -> list[Rows]:
    """Take out the rows of some of one client's takes, and return them."""
    by_table = [_update(folder, dict.fromkeys(takes)) for folder in _folders(takes)]
    return [list(rows) for rows in zip(*by_table, strict=True)]
