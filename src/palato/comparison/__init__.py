"""Two groups of sounds side by side, and whether they differ."""

import logging
import tempfile
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from palato.analysis.options import TableOptions
from palato.comparison.contrast import Comparison, Side
from palato.comparison.gathering import Gatherer
from palato.comparison.tokens import ACOUSTIC_MEASURES
from palato.corpus.discovery import Reading
from palato.errors import PalatoError
from palato.model.loading import ModelSource
from palato.model.model import Model

__all__ = ["Comparison", "Side", "compare"]


class _Choice(NamedTuple):
    """A side's file or folder, and its phone, if it is not all speech."""

    path: Path
    phone: str | None


def compare(
    a: str | PathLike[str],
    b: str | PathLike[str],
    *,
    within: str | PathLike[str] | None = None,
    phone: str | None = None,
    measured: bool = False,
    model: ModelSource | Sequence[ModelSource] = "default",
    acoustics: bool = False,
    join_stops: bool = False,
    **reading: Any,
) -> Comparison:
    """Set two recordings, folders or phones side by side, as `palato compare` does.

    Args:
        a: A recording, an EPG file, a folder of either, or earlier results. "PATH:PHONE" picks one phone of it.
            With `within`, it is a phone: a label, or else its IPA.
        b: The same for the other side.
        within: The recording or folder in which `a` and `b` are two phones.
        phone: Compare only this phone of both sides. Without any phone, each recording's speech is one token.
        measured: Use the EPG in folders that also hold sound or estimates.
        model: What analyses recordings, as for `analyze`. Earlier results keep their own.
        acoustics: Also compare the phones' spectral moments, intensity, f0 and formants.
        join_stops: Make one token of a stop whose labels split closure from release.
        **reading: How to read recordings: `labels`, `tier`, `alphabet`, `phone_map`, `speaker_pattern`, `channel`,
            `epg_rate`, `epg_offset` and `mirror`.

    Returns:
        The comparison. `table` has a row for each measure, with the columns of the command's CSV file. `a.contact`
        and `b.contact` are the mean palates, of shape (62,). `save(folder)` writes the sheet and the table.

    Raises:
        PalatoError: If a side has no tokens, or the sides come from different models.

    Example:
        >>> import palato
        >>> found = palato.compare(palato.SAMPLE, palato.SAMPLE, model="light")
        >>> row = found.table.records()[-1]
        >>> row["a_tokens"], row["b_minus_a"], row["verdict"]
        (1, 0.0, 'cannot tell')
    """
    if within is not None and phone is not None:
        raise PalatoError("with --in, A and B are the phones; leave out --phone")
    choices = [_choice(str(given), within, phone) for given in (a, b)]
    with tempfile.TemporaryDirectory(prefix="palato-") as folder:
        options = TableOptions(acoustics=acoustics, join_stops=join_stops)
        gatherer = Gatherer(_model_files(model, Path(folder)), Reading(**reading), options, measured)
        gathered = {
            path: gatherer.gather(path, [choice.phone for choice in choices if choice.path == path])
            for path in dict.fromkeys(choice.path for choice in choices)
        }
    side_a, side_b = (gathered[path].side(_name_of(path), wanted) for path, wanted in choices)
    if len({each.is_joined for each in gathered.values() if each.phones}) > 1:
        raise PalatoError("only one side has its stops joined; use --join-stops for both")
    is_named_in_full = all(Path(_name_of(path)).is_absolute() for path in gathered)
    subject = "" if is_named_in_full else f"In {Path.cwd()}"
    comparison = Comparison(side_a, side_b, subject, key=repr((gatherer.reading, options)))
    if acoustics and not any(name in token.measures for token in side_a.tokens for name in ACOUSTIC_MEASURES):
        logging.getLogger("palato").warning("--acoustics added nothing: it measures the sound of phones with times.")
    return comparison


def _choice(given: str, within: str | PathLike[str] | None, phone: str | None) -> _Choice:
    """Paths and labels may both hold colons, so the first reading under which the path exists counts."""
    if within is not None:
        if not Path(within).exists():
            raise PalatoError(f"{within}: no such file or folder")
        return _Choice(Path(within), given)
    readings = [(given, phone)]
    readings += [(given[:place], given[place + 1 :]) for place, mark in enumerate(given) if mark == ":"]
    for path, wanted in readings:
        if path and Path(path).exists():
            return _Choice(Path(path), wanted)
    raise PalatoError(f"{given}: no such file or folder; to compare phones, add --in FOLDER")


def _name_of(path: Path) -> str:
    """The whole path from the working folder, so that no two sides have one name."""
    place = path.resolve() if ".." in path.parts else path.absolute()
    if place != Path.cwd() and place.is_relative_to(Path.cwd()):
        place = place.relative_to(Path.cwd())
    return place.as_posix()


def _model_files(model: ModelSource | Sequence[ModelSource], folder: Path) -> list[str | PathLike[str]]:
    """A batch's workers load their models, so one that is only in memory is saved in `folder`."""
    files: list[str | PathLike[str]] = []
    for source in [model] if isinstance(model, str | PathLike | Model) else model:
        if isinstance(source, Model):
            path = folder / f"model{len(files) + 1}.safetensors"
            source.save(path)
            files.append(path)
        else:
            files.append(source)
    return files
