"""Runs that would mix an output folder's results, or lose them by mistake, are refused before anything is changed."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from palato.batch.inputs import Input, Survey, holders
from palato.batch.labelling import Labelling
from palato.batch.names import has_frames, rows_of
from palato.batch.plan import without_own_textgrid
from palato.batch.report import Report
from palato.corpus.discovery import Reading
from palato.corpus.listing import counted
from palato.errors import PalatoError, describe, failure_of
from palato.formats.audio import open_audio
from palato.publishing.ledger import Claim, Ledger

# What Windows, macOS and Linux call the file systems of memory cards. Their folders have no lasting inodes.
_CARD_SYSTEM = re.compile("fat|msdos", re.IGNORECASE)


def swapped_inputs(
    ledger: Ledger, kind: str, earlier: Sequence[Input], named: Sequence[Input], contents: Collection[str]
) -> list[Input]:
    """The earlier inputs in whose place another drive or folder now is. A run that names one is refused.

    Their folder may not be the one that it was, and none of its recordings is among the `contents` that the run found.
    """
    claims = ledger.claims(kind)
    by_key = {ledger.relative(each.place): each for each in earlier}
    recognised = {by_key[claim.input].folder for claim in claims if claim.input in by_key and claim.content in contents}
    keys = {claim.input for claim in claims if has_frames(ledger, claim)}
    at_stake = [each for key, each in by_key.items() if key in keys and each.folder not in recognised]
    swapped = [each for each in at_stake if each.is_reachable and _may_be_another(each, ledger.folder)]
    for each in swapped:
        if any(own.place.is_relative_to(each.place) or each.place.is_relative_to(own.place) for own in named):
            raise PalatoError(
                f"{each.place}: is not what was analysed into {ledger.folder} from there, and may be another card or "
                "drive; copy it to a folder with another name, choose another output folder, or delete the old results"
            )
    return swapped


def _may_be_another(given: Input, output: Path) -> bool:
    import psutil

    if given.inode not in (0, given.folder.stat().st_ino):
        return True
    drives = [Path(each.mountpoint) for each in psutil.disk_partitions() if _CARD_SYSTEM.search(each.fstype)]
    if os.path.ismount(given.folder):
        drives.append(given.folder)
    # An output folder on the same drive would have left with it.
    return any(given.folder.is_relative_to(drive) and not output.resolve().is_relative_to(drive) for drive in drives)


def refuse_mistaken_options(ledger: Ledger, kind: str, earlier: Sequence[Input], found: Survey, report: Report) -> None:
    """New options under which no recording that the run names can be read, as when --language is forgotten."""
    before, now = ({each.place: each for each in inputs} for inputs in (earlier, found.inputs))
    claims = {ledger.locate(claim.source): claim for claim in ledger.claims(kind) if claim.is_current}
    at_stake = [place for place in claims if _options(place, before) != _options(place, now) and place.is_file()]
    if not at_stake:
        return
    failures = []
    for source in (source for source in found.sources if source.is_named):
        claim = claims.get(ledger.locate(ledger.relative(source.entry.path)))
        entry = without_own_textgrid(ledger, source, claim) if claim else source.entry
        try:
            with failure_of(entry.path):
                if entry.audio:
                    open_audio(entry.audio, source.rule.reading.channel)
                source.rule.labelling.try_out(entry, source.rule.reading)
            return
        except PalatoError as error:
            failures.append(describe(error))
    if failures:
        report.fail(failures[0])
    raise PalatoError(counted(f"{ledger.folder}: is left as it was, as these options suit no recording", at_stake))


def _options(place: Path, inputs: Mapping[Path, Input]) -> list[tuple[Reading, Labelling]]:
    """Those of the narrowest input that holds a recording, if any does."""
    return [(each.reading, each.labelling) for each in holders(place, inputs)][-1:]


def refuse_mixing(ledger: Ledger, held: Sequence[Claim], made_with: Mapping[str, Any]) -> None:
    """The rows of recordings that are out of reach cannot be redone, so they must fit those that this run makes."""
    for claim in held:
        has_rows = claim.is_current and ledger.has(rows_of("phones").name(claim.stem))
        if has_rows and (difference := _difference(claim.made_with, dict(made_with))):
            raise PalatoError(
                f"{ledger.locate(claim.input)}: cannot be reached, and its rows in {ledger.folder} {difference}; "
                "plug its drive in, delete its results, or choose another output folder"
            )


def _difference(theirs: Mapping[str, Any], ours: dict[str, Any]) -> str:
    if _checksums(theirs["model"]) != _checksums(ours.pop("model")):
        return f"are from another model, {theirs['model']}"
    if not ours["tracks"]:
        del ours["tracks"]
    options = [f"--{name.replace('_', '-')}" for name, value in ours.items() if theirs[name] != value]
    return f"differ in {' and '.join(options)}" if options else ""


def _checksums(model: str) -> list[str]:
    """What is left of a model's name when its files are renamed."""
    return re.findall(r"@([0-9a-f]{8})(?=\+|$)", model)
