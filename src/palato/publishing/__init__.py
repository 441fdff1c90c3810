"""Writing results as drafts, and putting a command's few results in place."""

import hashlib
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from palato.errors import naming
from palato.formats.files import digest
from palato.formats.tables import Cell, write_csv
from palato.publishing.ledger import Draft, open_ledger

Writer = Callable[[Path], object]

_MARK_LENGTH = 8


def fingerprint_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def mark_of(*parts: object) -> str:
    """A fingerprint short enough for a file's name."""
    return fingerprint_of(*parts)[:_MARK_LENGTH]


def draft(drafts: Path, name: str, fingerprint: str, write: Writer) -> Draft:
    path = drafts / f"{uuid.uuid4().hex}.draft"
    try:
        write(path)
    except OSError as error:
        path.unlink(missing_ok=True)  # On a full disk, the space is needed.
        with naming(name):
            raise error
    return Draft(name, path, digest(path), fingerprint)


def text(content: str) -> Writer:
    return lambda path: path.write_text(content, encoding="utf-8", newline="\n")


def table(names: Sequence[str], rows: Iterable[Iterable[Cell]]) -> Writer:
    return lambda path: write_csv(path, names, rows)


def publish(folder: Path, writers: Mapping[str, Writer]) -> list[Path]:
    """Write all these files or none. They replace earlier results of the same names, but nothing of the user's."""
    with open_ledger(folder) as ledger:
        ledger.commit([draft(ledger.drafts, name, "", write) for name, write in writers.items()])
    return [folder / name for name in writers]
