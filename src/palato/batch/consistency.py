"""What must hold for a whole output folder: one set of columns, and no sound where none is wanted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from palato.analysis.options import TableOptions
from palato.batch.inputs import Input, Source
from palato.batch.joint import table_stem
from palato.batch.labelling import Labelling
from palato.batch.names import ESTIMATED, MEASURED, for_each, rows_of
from palato.batch.plan import SILENT
from palato.batch.report import Report
from palato.corpus.listing import counted
from palato.publishing.ledger import Claim, Ledger


def lasting_options(ledger: Ledger, kind: str, *, is_whole: bool) -> TableOptions:
    """What a run takes over from the last one.

    That is the tracks, while their table is there; and all columns, unless the run `is_whole` and names every input.
    """
    earlier = TableOptions(**ledger.recall(f"{kind} table options", {}))
    if not ledger.has(table_stem(ledger, kind, "tracks") + ".csv"):
        earlier = replace(earlier, tracks=0)
    return TableOptions(tracks=earlier.tracks) if is_whole else earlier


def report_own_tables(
    ledger: Ledger,
    sources: Mapping[Path, Source],
    claims: Mapping[Path, Claim],
    earlier: Sequence[Input],
    asked: Labelling,
    report: Report,
) -> None:
    """Name the recordings that stay in, or leave, a table of an earlier command's own, such as `sounds.csv`."""
    commands = {name: each.labelling.command for each in earlier for name in each.labelling.tables}
    for name in commands.keys() - set(asked.tables):
        had = [path for path, claim in claims.items() if ledger.has(rows_of(name).name(claim.stem))]
        table, command = ledger.folder / f"{name}.csv", commands[name]
        if left := [path for path in had if name not in sources[path].rule.labelling.tables]:
            report.note(counted(f"Recordings that leave {table} until you {command} them again", left))
        elif kept := [path for path in had if sources[path].is_named]:
            report.inform(counted(f"As {table} is there, these go on with `{command}` and its labels", kept))


def remove_pages_with_sound(ledger: Ledger, report: Report) -> None:
    """After --no-audio, the pages that could not be redone without their sound."""
    removed = []
    for claim in ledger.claims(ESTIMATED, MEASURED):
        for name in (page.name(claim.stem) for page in for_each(claim.channels, "html")):
            if not ledger.has(name) or (ledger.last_fingerprint(name) or "").endswith(SILENT):
                continue
            if ledger.remove(name):
                removed.append(name)
            else:
                report.fail(f"{ledger.folder / name}: may hold the recording, but was edited; delete it yourself")
    if removed:
        report.note(counted("Pages that held sound and could not be redone now are removed", removed))
