"""What becomes of a recording's results when it is renamed or deleted. Nothing that cannot be made again is lost."""

import datetime
import zipfile
from collections.abc import Sequence
from pathlib import Path

from palato.batch.names import LABELS, possible, present
from palato.batch.report import Report
from palato.corpus.listing import counted
from palato.formats.files import atomic
from palato.publishing import mark_of
from palato.publishing.ledger import HIDDEN, Claim, Ledger

# Pictures and pages are not set aside, as they show or hold the sound that the user has deleted.
_SET_ASIDE = ("frames", "description", "labels")


def adopt_results(ledger: Ledger, claim: Claim) -> None:
    """Know palato's files again that were renamed with their recording, as those beside it are with its folder."""
    for result in possible(ledger, claim):
        name = result.name(claim.stem)
        if fingerprint := ledger.fingerprint_of_copy(name):
            # Without its first word a file counts as stale, as it may show the old name. A TextGrid shows none.
            ledger.adopt(name, fingerprint if result == LABELS else fingerprint.partition(" ")[2])


def carry_textgrid(ledger: Ledger, old: Claim, heirs: Sequence[str]) -> None:
    """A TextGrid follows its recording to one of these new stems. Only a corrected one replaces another there."""
    name = LABELS.name(old.stem)
    if not ledger.has(name) or not heirs or old.stem in heirs:
        return
    heir = LABELS.name(max(heirs, key=lambda stem: Path(stem).name == Path(old.stem).name))
    if ledger.is_taken(name):
        ledger.remove(heir)
    if not (ledger.folder / heir).exists():
        ledger.move(name, heir)


def remove_results(ledger: Ledger, claim: Claim) -> list[str]:
    """Gives the names of those that stay, as the user edited them."""
    names = [result.name(claim.stem) for result in present(ledger, claim)]
    return [name for name in names if not ledger.remove(name)]


def retire(ledger: Ledger, claims: Sequence[Claim], report: Report) -> None:
    """Remove the results of recordings that have left, and free their names."""
    edited = []
    for claim in claims:
        edited += remove_results(ledger, claim)
        ledger.release(claim)
    if edited:
        report.note(counted("Files that you edited stay, though their recordings are gone", edited))


def set_aside(ledger: Ledger, claims: Sequence[Claim], report: Report) -> None:
    """Keep the frames and labels of recordings that are gone in an archive."""
    names = [
        result.name(claim.stem) for claim in claims for result in present(ledger, claim) if result.kind in _SET_ASIDE
    ]
    if not names:
        return
    path = ledger.folder / HIDDEN / "removed" / f"{datetime.date.today()}-{mark_of(claims)}.zip"
    with atomic(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in names:
            # An archive's names are UTF-8, which a file's on Linux need not be.
            archive.write(ledger.folder / name, name.encode(errors="backslashreplace").decode())
    title = f"Recordings that are gone, whose results were removed and set aside in {path}"
    report.note(counted(title, [claim.stem for claim in claims]))
