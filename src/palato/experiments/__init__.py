"""The experiments of the two papers."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from palato.errors import PalatoError

if TYPE_CHECKING:
    from palato.experiments.report import Report

_Path = str | PathLike[str]


def reproduce(
    paper: str,
    corpora: _Path | Sequence[_Path] | Mapping[str, _Path],
    output: _Path | None = None,
    *,
    speaker: str | None = None,
    grid: bool = True,
    extended: bool = False,
    scheduler: str | None = None,
    max_frames: int = 20_000,
    **reading: Any,
) -> "Report":
    """Run a paper's whole experiment, as `palato reproduce` does.

    Args:
        paper: "toutios2004" (contact from cepstra) or "macek2006" (features across languages).
        corpora: For the first, one folder of numbered sentences with EPG. For the second, two or more labelled
            folders, as a list or by the names of their languages.
        output: A folder for the report `<paper>.html`, its CSV tables and its figures. Without it, nothing is written.
        speaker: toutios2004: which speaker of several; by default fsew0.
        grid: toutios2004: whether to run the grid search.
        extended: toutios2004: also run what the paper's conclusion could not afford.
        scheduler: toutios2004: the address of a Dask cluster to spread the work over.
        max_frames: macek2006: training frames for each language; 0 takes all.
        **reading: How to read the corpora, as for `train`.

    Returns:
        The report. `tables` has each table's rows as dictionaries, with rates in per cent, and `findings` has its
        main results as sentences.

    Raises:
        PalatoError: For an unknown paper, or corpora that the experiment cannot use.

    Example:
        With two labelled folders, `timit` and `emodb`::

            report = palato.reproduce("macek2006", {"English": "timit", "German": "emodb"}, max_frames=2000)
            for row in report.tables["conclusions"]:
                print(row["conclusion"], row["verdict"])
    """
    from palato.corpus.discovery import Reading
    from palato.experiments import macek2006, toutios2004

    if isinstance(corpora, str | PathLike):
        corpora = [corpora]
    if isinstance(corpora, Mapping):
        folders = {name: Path(folder) for name, folder in corpora.items()}
    else:
        folders = macek2006.named_corpora([str(folder) for folder in corpora])
    if paper == "macek2006":
        report = macek2006.run(folders, Reading(**reading), max_frames)
    elif paper == "toutios2004":
        if len(folders) != 1:
            raise PalatoError("toutios2004 takes one folder")
        [folder] = folders.values()
        options: dict[str, Any] = {"speaker": speaker, "grid": grid, "extended": extended, "scheduler": scheduler}
        report = toutios2004.run(folder, Reading(**reading), **options)
    else:
        raise PalatoError(f"no paper is named {paper!r}; choose toutios2004 or macek2006")
    if output is not None:
        report.publish(Path(output), f"{paper}.html")
    return report
