"""The tables that join all recordings in an output folder, also those of earlier runs."""

import functools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from palato.analysis.exports import DESCRIPTION
from palato.batch.job import table_part
from palato.formats.tables import Cell, write_csv, write_xlsx
from palato.publishing import draft, fingerprint_of
from palato.publishing.ledger import Ledger


def _current_parts(ledger: Ledger, kind: str, table: str, roots: Sequence[Path], failed: set[str]) -> dict[Path, str]:
    """Each recording's rows with their fingerprint, unless these are outdated or the recording has left the corpus."""
    parts, folders = {}, [root.resolve() for root in roots]
    for claim in sorted(ledger.claims.values(), key=lambda claim: claim["stem"]):
        if claim["kind"] != kind or claim["stem"] in failed:
            continue
        fingerprint = ledger.fingerprint(name := table_part(claim["stem"], table))
        source = ledger.folder / claim["source"]
        has_left = not source.exists() and any(map(source.resolve().is_relative_to, folders))
        if fingerprint and not has_left and ledger.fingerprint(claim["stem"] + DESCRIPTION) in (None, fingerprint):
            parts[ledger.folder / name] = fingerprint
    return parts


def _lines(part: Path) -> Iterator[list[Cell]]:
    with part.open(encoding="ascii") as file:
        yield from map(json.loads, file)


def _write(suffix: str, parts: Sequence[Path], path: Path) -> None:
    headers = [tuple(map(str, next(_lines(part)))) for part in parts]
    names: list[str] = []
    for header in dict.fromkeys(headers):  # A new column goes behind the one that it follows in its own header.
        for place, name in enumerate(header):
            if name not in names:
                names.insert(names.index(header[place - 1]) + 1 if place else 0, name)

    def rows() -> Iterator[list[Cell]]:
        for part, header in zip(parts, headers, strict=True):
            next(lines := _lines(part))
            places = [header.index(name) if name in header else None for name in names]
            yield from ([None if place is None else row[place] for place in places] for row in lines)

    (write_csv if suffix == ".csv" else write_xlsx)(path, names, rows())


def write_joint(
    ledger: Ledger, kind: str, table: str, suffixes: Sequence[str], roots: Sequence[Path], failed: set[str]
) -> list[Path]:
    """`phones.csv` or `tracks.csv`.

    If `analyze` and `measure` share a folder, the later one's name has its kind in it.
    """
    if not (parts := _current_parts(ledger, kind, table, roots, failed)):
        return []
    stem = ledger.claim([f"/{table}", f"/{table}.{kind}"], f"{kind} table", "")[1:]
    fingerprint = fingerprint_of([(part.relative_to(ledger.folder).as_posix(), own) for part, own in parts.items()])
    for suffix in suffixes:
        if ledger.is_needed(stem + suffix, fingerprint):
            ledger.commit(
                [draft(ledger.drafts, stem + suffix, fingerprint, functools.partial(_write, suffix, list(parts)))]
            )
    return [ledger.folder / (stem + suffix) for suffix in suffixes]
