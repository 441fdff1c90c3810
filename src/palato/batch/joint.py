"""The tables that join all recordings in an output folder. They are written together, from the same rows."""

import functools
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from palato.analysis.rows import described_columns, described_rows
from palato.analysis.tiers import Row
from palato.batch.checking import CHECK_COLUMNS, CHECK_FIRST, CHECKS, advice, in_order_of_need
from palato.batch.labelling import Labelling
from palato.batch.names import rows_of
from palato.batch.options import Outputs
from palato.batch.report import Report
from palato.errors import PalatoError, describe, failure_of
from palato.formats.files import digest
from palato.formats.tables import Cell, write_csv, write_xlsx
from palato.publishing import Writer, draft, fingerprint_of, table
from palato.publishing.ledger import Claim, Draft, Ledger


@dataclass(frozen=True)
class _Part:
    """One recording's rows of a table, and the cells that say which recording that is."""

    path: Path
    cells: Mapping[str, str]

    def _lines(self) -> Iterator[list[Cell]]:
        with self.path.open(encoding="ascii") as file:
            yield from map(json.loads, file)

    @functools.cached_property
    def _own_columns(self) -> list[str]:
        return [str(name) for name in next(self._lines())]

    @property
    def columns(self) -> tuple[str, ...]:
        return described_columns(self._own_columns, self.cells)

    def rows(self) -> Iterator[Row]:
        return described_rows(self._own_columns, itertools.islice(self._lines(), 1, None), self.cells)


def _columns(parts: Sequence[_Part]) -> list[str]:
    """All parts' columns. A new one goes behind the one that it follows in its own part."""
    names: list[str] = []
    for columns in dict.fromkeys(part.columns for part in parts):
        place = 0
        for name in columns:
            if name not in names:
                names.insert(place, name)
            place = names.index(name) + 1
    return names


def _write(suffix: str, parts: Sequence[_Part], path: Path) -> None:
    names = _columns(parts)
    rows = ([row.get(name) for name in names] for part in parts for row in part.rows())
    (write_csv if suffix == ".csv" else write_xlsx)(path, names, rows)


def table_stem(ledger: Ledger, kind: str, name: str) -> str:
    """If `analyze` and `measure` share a folder, the later one's tables have its kind in their names."""
    first = ledger.claim_of(f"/{name}")
    return name if first is None or first.kind == f"{kind} table" else f"{name}.{kind}"


@dataclass
class Joiner:
    ledger: Ledger
    kind: str
    report: Report

    def __post_init__(self) -> None:
        claims = [claim for claim in self.ledger.claims(self.kind) if claim.is_current]
        self._claims = sorted(claims, key=lambda claim: claim.cells.get("file", claim.stem))
        self._files: dict[str, tuple[str | None, Writer]] = {}  # Without a fingerprint, a file's bytes decide.

    def join(self, outputs: Outputs, labellings: Sequence[type[Labelling]]) -> None:
        """Bring every joint file up to date, and remove those that nothing supports any more."""
        ledger, topic = self.ledger, f"{self.kind} joint files"
        stems = {name: table_stem(ledger, self.kind, name) for name in ("phones", "tracks")}
        usual = [stems["phones"] + ".csv", stems["phones"] + ".xlsx", stems["tracks"] + ".csv"]
        earlier = [name for name in dict.fromkeys([*usual, *ledger.recall(topic, ())]) if ledger.has(name)]
        xlsx = "xlsx" in outputs.formats or ledger.has(stems["phones"] + ".xlsx")
        if not self._add_table("phones", [".csv", ".xlsx"] if xlsx else [".csv"]) and "xlsx" in outputs.formats:
            self.report.note("No phones table: no recording has phone labels.")
        if outputs.table.tracks and not self._add_table("tracks", [".csv"]):
            self.report.note("No tracks table: no recording has phone labels.")
        self._add_checks()
        recordings = {claim.cells["file"]: ledger.locate(claim.source) for claim in self._claims if claim.cells}
        for labelling in labellings:
            try:
                with failure_of(ledger.folder):
                    rows = {name: self._rows(name) for name in labelling.tables}
                    writers = labelling.joint(rows, ledger.folder, recordings, self.report)
                self._files |= {name: (None, write) for name, write in writers.items()}
            except PalatoError as error:
                self.report.fail(describe(error))
        ledger.remember(topic, sorted({*self._files, *earlier}))
        self._publish([name for name in earlier if name not in self._files])

    def _parts(self, name: str) -> list[_Part]:
        parts = (_Part(self.ledger.folder / rows_of(name).name(claim.stem), claim.cells) for claim in self._claims)
        return [part for part in parts if part.path.is_file() and next(part.rows(), None)]

    def _rows(self, name: str) -> list[Row]:
        return [row for part in self._parts(name) for row in part.rows()]

    def _add_table(self, name: str, suffixes: Sequence[str]) -> bool:
        if not (parts := self._parts(name)):
            return False
        stem = table_stem(self.ledger, self.kind, name)
        self.ledger.enter(Claim(f"/{stem}", f"{self.kind} table"))
        fingerprint = fingerprint_of([(digest(part.path), part.cells) for part in parts])
        for suffix in suffixes:
            self._files[stem + suffix] = fingerprint, functools.partial(_write, suffix, parts)
        return True

    def _add_checks(self) -> None:
        if rows := in_order_of_need(self._rows(CHECKS)):
            cells = [[row[name] for name in CHECK_COLUMNS] for row in rows]
            self._files[CHECK_FIRST] = None, table(CHECK_COLUMNS, cells)
            self.report.remarks += advice(rows, self.ledger.folder / CHECK_FIRST)

    def _publish(self, obsolete: list[str]) -> None:
        """All are drafted before any is replaced. One that cannot be renewed is named, and removed if it can be."""
        drafts = []
        for name, (fingerprint, write) in self._files.items():
            try:
                with failure_of(self.ledger.folder / name):
                    drafts += self._draft(name, fingerprint, write)
                self.report.written.append(self.ledger.folder / name)
            except PalatoError as error:
                self.report.fail(describe(error))
                if not self.ledger.is_taken(name):
                    obsolete.append(name)
        for each in drafts:
            try:
                self.ledger.commit([each])
            except PalatoError as error:
                self.report.fail(f"{describe(error)}. Until then it is out of date")
                self.report.written.remove(self.ledger.folder / each.name)
        for name in obsolete:
            if self.ledger.remove(name):
                cause = "it could not be renewed" if name in self._files else "no recording has current rows for it"
                self.report.note(f"{self.ledger.folder / name}: removed, as {cause}")
            elif self.ledger.has(name):
                self.report.fail(f"{self.ledger.folder / name}: is out of date, but was edited; move or delete it")

    def _draft(self, name: str, fingerprint: str | None, write: Writer) -> list[Draft]:
        """The file's draft, if it needs one."""
        if fingerprint is not None:
            is_needed = self.ledger.is_needed(name, fingerprint)
            return [draft(self.ledger.drafts, name, fingerprint, write)] if is_needed else []
        made = draft(self.ledger.drafts, name, "", write)
        return [replace(made, fingerprint=made.digest)] if self.ledger.is_needed(name, made.digest) else []
