"""A corpus's `metadata.csv`: a row for each recording, with its file and any other columns."""

import functools
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from palato.corpus.folders import Companions, absolute
from palato.corpus.listing import counted
from palato.errors import PalatoError, describe, naming
from palato.formats import audio
from palato.formats.text import Table, find_header, heading, is_number, read_text

METADATA_NAMES = ("metadata.csv", "metadata.tsv", "tokens.csv")
_LEVELS_ABOVE = 4  # How far above an input its corpus's metadata may lie.
_KNOWN = ("speaker", "language", "label", "text", "licence", "license")
# The usual names of the column of files, best first, without spaces or signs.
_FILE_COLUMNS = (
    "file", "filename", "filepath", "path", "audiofile", "audiofilename", "audiofilepath", "audiopath", "wavfile",
    "wavfilename", "wavpath", "soundfile", "audio", "wav", "recording", "files", "filenames", "fileid", "recordingid",
    "utteranceid", "uttid", "stem", "basename", "sound", "clip", "id", "name",
)  # fmt: skip
_ALSO_IN_TITLES = ("id", "name")  # As in a row "Name,Pilot study" above the header.
_ENDINGS = {*audio.SUFFIXES, ".epg", ".ssff", ".csv"}

Row = dict[str, str]


def _key(name: str) -> str:
    """A file's name with forward slashes, and without the ending of sound or EPG."""
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    if path.name.lower().endswith(".epg.csv"):
        path = path.with_suffix("")
    return str(path.with_suffix("") if path.suffix.lower() in _ENDINGS else path)


@dataclass(frozen=True)
class Metadata:
    """`rows` by the file's name as the table gives it. `problem` says why a table is not used."""

    path: Path
    rows: dict[str, Row] = field(default_factory=dict)
    problem: str = ""

    @staticmethod
    def of(path: Path) -> "Metadata":
        status = path.stat()
        return _read(path, (status.st_mtime_ns, status.st_size))

    @functools.cached_property
    def _by_stem(self) -> dict[str, list[tuple[str, str]]]:
        """The key and name of each row, by its stem in lower case."""
        index = defaultdict(list)
        for name in self.rows:
            index[PurePosixPath(_key(name)).name.casefold()].append((_key(name), name))
        return index

    @functools.cached_property
    def _by_key(self) -> dict[str, str]:
        return {_key(name): name for name in self.rows}

    def name_of(self, relative: Path) -> str | None:
        """The row for a file at this path below the table: the one that gives that path, a longer one that leads
        there, as from another computer, or the end of it, down to the file's name alone."""
        key = _key(relative.as_posix())
        if key in self._by_key:
            return self._by_key[key]
        parts = key.casefold().split("/")
        matches = []
        for own, name in self._by_stem.get(parts[-1], []):
            theirs = own.casefold().split("/")
            shared = min(len(parts), len(theirs))
            if theirs[-shared:] == parts[-shared:] and not self._is_of_another(own, len(parts)):
                is_same_case = own.rpartition("/")[2] == key.rpartition("/")[2]
                matches.append(((shared, is_same_case, len(theirs) == len(parts)), name))
        best = [name for rank, name in matches if rank == max(matches)[0]]
        return best[0] if len(best) == 1 else None

    def _is_of_another(self, key: str, depth: int) -> bool:
        """Whether a path of more than `depth` parts names a file in another folder below the table."""
        parts = PurePosixPath(key.lstrip("/")).parts
        folders = [self.path.parent.joinpath(*parts[first:-1]) for first in range(len(parts) - depth)]
        return any(".." not in folder.parts and os.path.isdir(folder) for folder in folders)  # noqa: PTH112 (never raises)


class Tables:
    """The metadata tables in and above recordings' folders, and which of their rows have found a recording."""

    def __init__(self, companions: Companions) -> None:
        self.companions = companions
        self.by_folder: dict[Path, list[Metadata]] = {}
        self.searched: dict[Path, Metadata] = {}  # Those whose recordings were all searched for.
        self.problems: dict[str, None] = {}
        self.matched: set[tuple[Path, str]] = set()

    def _in(self, folder: Path) -> list[Metadata]:
        if folder not in self.by_folder:
            files = [path for path in self.companions.of(folder, "", METADATA_NAMES) if path.is_file()]
            self.by_folder[folder] = [Metadata.of(path) for path in files]
        return self.by_folder[folder]

    def row(self, root: Path, relative: Path, *, is_in_folder: bool) -> Row:
        """From the nearest table that has one, so that it is the same whichever folder or file the user names."""
        path, depth = absolute(root / relative), len(relative.parts)
        rows: list[Row] = []
        for level, folder in enumerate(path.parents[: depth + _LEVELS_ABOVE], 1):
            for table in self._in(folder):
                if is_in_folder and level <= depth:
                    self.searched[table.path] = table
                if table.problem and not rows:
                    self.problems[f"{table.problem}, so it is not used"] = None
                if name := table.name_of(path.relative_to(folder)):
                    self.matched.add((table.path, name))
                    rows.append(table.rows[name])
        return rows[0] if rows else {}

    def notes(self) -> Iterator[str]:
        yield from self.problems
        for table in self.searched.values():
            if names := [name for name in table.rows if (table.path, name) not in self.matched]:
                yield counted(f"{table.path}: rows that match no recording", names)


def _file_column(names: list[str], but: tuple[str, ...] = ()) -> int | None:
    plain = [re.sub(r"[ _.-]", "", heading(name)) for name in names]
    return next((plain.index(name) for name in _FILE_COLUMNS if name in plain and name not in but), None)


@functools.lru_cache(maxsize=8)
def _read(path: Path, _version: tuple[int, int]) -> Metadata:
    """A fault in a table with `file` and `speaker` is an error. Any other may be another tool's: it is passed over."""
    is_ours = False
    try:
        with naming(path):
            text = read_text(path)
            if rows := _ljspeech_rows(text):
                return Metadata(path, rows)
            table = find_header(text, lambda names: _file_column(names, but=_ALSO_IN_TITLES) is not None)
            table = table or find_header(text, lambda names: _file_column(names) is not None)
            has_files = table is not None and table.column("file") is not None
            if path.name.lower() == "tokens.csv" and not has_files:
                return Metadata(path)  # Tables of that name also serve other ends.
            if table is None:
                raise PalatoError("it has no header row with a column `file`")
            is_ours = has_files and table.column("speaker") is not None
            return Metadata(path, _rows(table))
    except PalatoError as error:
        if is_ours:
            raise
        return Metadata(path, problem=describe(error))


def _rows(table: Table) -> dict[str, Row]:
    file_column = _file_column(table.names) or 0
    names = [name.casefold() if name.casefold() in _KNOWN else name for name in table.names]
    rows: dict[str, Row] = {}
    by_key: dict[str, Row] = {}
    for line, cells in table.rows:
        row = {name: cells[column] for column, name in enumerate(names) if name and column != file_column}
        if not (file := cells[file_column]):
            continue
        if _key(file) not in by_key:
            by_key[_key(file)] = rows[file] = row
        elif by_key[_key(file)] != row:
            raise PalatoError(
                f"line {line}: {file!r} has a different row above; name files by their path in the corpus"
            )
    return rows


def _ljspeech_rows(text: str) -> dict[str, Row]:
    """LJ Speech's table has no header: a recording's name, its text and, last, that text spelled out, between bars."""
    rows = [[cell.strip() for cell in line.split("|")] for line in text.split("\n") if line.strip()]
    if not rows or _file_column(rows[0]) is not None or re.search("[,;\t]", rows[0][0]):
        return {}
    if not all(len(row) in (2, 3) and row[0] and not is_number(row[-1]) for row in rows):
        return {}
    return {row[0]: {"text": row[-1] or row[1]} for row in rows}
