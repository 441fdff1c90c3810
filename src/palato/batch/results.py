"""Reading an output folder back: the same recordings that its joint tables hold."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from palato.analysis import Analysis
from palato.analysis.stored import FRAMES, read_analysis
from palato.batch.names import ESTIMATED, MEASURED, for_each
from palato.formats.files import name_key
from palato.publishing.ledger import JOURNAL, Ledger


class Recording(NamedTuple):
    """One channel's results. `file`, `speaker` and `metadata` are as in `phones.csv`, or empty where they are lost."""

    file: str
    speaker: str
    metadata: Mapping[str, str]
    analysis: Analysis


def current_frames(path: Path) -> dict[Path, Mapping[str, str]]:
    """The frames tables at or below `path`, each with its recording's `file`, `speaker` and metadata.

    Those that the folder's ledger knows to be out of date are left out, unless `path` names one. Any that were copied
    in from elsewhere count.
    """
    tables = [path] if path.is_file() else sorted(path.rglob(f"[!.]*{FRAMES}"))
    ledgers: dict[Path, tuple[Ledger, dict[str, Mapping[str, str]]]] = {}
    found: dict[Path, Mapping[str, str]] = {}
    for frames in tables:
        place = frames.parent.resolve() / frames.name
        plain = {"file": frames.name.removesuffix(FRAMES)}
        folder = next((parent for parent in place.parents if (parent / JOURNAL).is_file()), None)
        if folder is None:
            found[frames] = plain
            continue
        if folder not in ledgers:
            ledgers[folder] = _current(folder)
        ledger, cells = ledgers[folder]
        name = place.relative_to(folder).as_posix()
        if name_key(name) in cells:
            found[frames] = cells[name_key(name)]
        elif frames == path or not ledger.has(name):
            found[frames] = plain
    return found


def _current(folder: Path) -> tuple[Ledger, dict[str, Mapping[str, str]]]:
    ledger = Ledger(folder)
    return ledger, {
        name_key(result.name(claim.stem)): claim.cells or {"file": claim.stem}
        for claim in ledger.claims(ESTIMATED, MEASURED)
        for result in for_each(claim.channels, "frames")
        if claim.is_current
    }


def read_results(path: Path) -> Iterator[Recording]:
    """The current results in an output folder or one of its sub-folders, or those of one frames table."""
    for frames, cells in current_frames(path).items():
        metadata = {name: cell for name, cell in cells.items() if name not in ("file", "speaker")}
        yield Recording(cells["file"], cells.get("speaker", ""), metadata, read_analysis(frames))
