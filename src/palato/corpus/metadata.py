"""A corpus's `metadata.csv`: a row for each recording, with `file` and any other columns."""

import functools
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from palato.errors import PalatoError, naming
from palato.formats import audio
from palato.formats.text import find_table, read_table, read_text

METADATA_NAMES = ("metadata.csv", "metadata.tsv", "tokens.csv")
_KNOWN = ("file", "speaker", "language", "label", "licence", "license")


def _key(name: str) -> str:
    """A file's name with forward slashes, and without the suffix of sound or EPG."""
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    return str(path.with_suffix("") if path.suffix.lower() in {*audio.SUFFIXES, ".epg", ".ssff", ".csv"} else path)


@dataclass(frozen=True)
class Metadata:
    rows: dict[str, dict[str, str]] = field(default_factory=dict)

    @staticmethod
    def of(path: Path | None) -> "Metadata":
        return _read(path, path.stat().st_mtime_ns) if path else Metadata()

    @functools.cached_property
    def _caseless(self) -> dict[str, dict[str, str]]:
        return {key.casefold(): row for key, row in self.rows.items()}

    def row(self, relative: Path) -> dict[str, str]:
        """The columns for a file, which the table may name by its path or by its name alone."""
        keys = [_key(relative.as_posix()), _key(relative.name)]
        rows = [*map(self.rows.get, keys), *(self._caseless.get(key.casefold()) for key in keys)]
        return next((row for row in rows if row is not None), {})


@functools.lru_cache(maxsize=8)
def _read(path: Path, _version: int) -> Metadata:
    rows: dict[str, dict[str, str]] = {}
    with naming(path):
        if path.name.lower() == "tokens.csv" and not find_table(read_text(path), ["file"]):
            return Metadata()  # Tables of that name also serve other ends.
        table = read_table(path, "file")
        names = [name.casefold() if name.casefold() in _KNOWN else name for name in table.names]
        for line, cells in table.rows:
            row = {name: cell for name, cell in zip(names, cells, strict=True) if name}
            name = row.pop("file", "")
            if name and rows.setdefault(_key(name), row) != row:
                raise PalatoError(
                    f"line {line}: {name!r} has a different row above; name files by their path in the corpus"
                )
    return Metadata(rows)
