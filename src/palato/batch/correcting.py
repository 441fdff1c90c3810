"""Finding a person's corrections for the recordings of an output folder, and applying them."""

import itertools
import json
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from palato.assessment import corrections
from palato.assessment.corrections import Correction
from palato.assessment.processes import Rules
from palato.assessment.records import Sound
from palato.batch.report import Report
from palato.formats.files import atomic
from palato.publishing.ledger import HIDDEN

_OTHER_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")

ByFile = dict[str, list[Correction]]


def with_corrections(
    sounds: Sequence[Sound], folder: Path, recordings: Mapping[str, Path], rules: Rules, report: Report
) -> Iterator[Sound]:
    """The folder's rows, corrected. `recordings` has the path of each row's `file`."""
    by_file = {file: list(own) for file, own in itertools.groupby(sounds, lambda sound: sound.file)}
    found = _anchored(_corrections_for({file: recordings[file] for file in by_file}, folder, report), by_file, folder)
    for file, own in by_file.items():
        corrected, unused = corrections.apply_corrections(own, found[file], rules)
        for line in unused:
            report.note(f"A correction is not used: {line}")
        yield from corrected


def _anchored(found: ByFile, sounds: Mapping[str, Sequence[Sound]], folder: Path) -> ByFile:
    """Typed corrections with the times that they meant when they were first read, which the folder remembers.

    A new model may find one more saying of a word, and "attempt 2" must not then pass to another.
    """
    path = folder / HIDDEN / "anchors.json"
    anchors = json.loads(path.read_bytes()) if path.is_file() else {}
    kept, result = {}, {}
    for file, own in found.items():
        result[file] = list(own)
        for place, typed in enumerate(own):
            key = json.dumps([file, typed.word, typed.attempt, typed.sound, typed.verdict, typed.heard, typed.pick])
            placed = replace(typed, **anchors[key]) if key in anchors else corrections.anchored(typed, sounds[file])
            if typed.start is None and placed.start is not None:
                kept[key] = {"start": placed.start, "target": placed.target}
                result[file][place] = placed
    # A recording that failed in this run keeps its anchors for the next.
    kept |= {key: anchor for key, anchor in anchors.items() if json.loads(key)[0] not in found}
    if kept != anchors:
        with atomic(path) as draft:
            draft.write_text(json.dumps(kept), encoding="ascii")
    return result


def _corrections_for(recordings: Mapping[str, Path], folder: Path, report: Report) -> ByFile:
    """Each recording's corrections: those in the corpus, and then those in the output folder."""
    # Each folder that may hold a corrections file, with the recordings below it by their paths from there.
    reach: dict[Path, dict[str, str]] = {}
    for file, path in recordings.items():
        for parent in path.parents[: len(PurePosixPath(file).parts)][::-1]:
            reach.setdefault(parent.resolve(), {})[path.relative_to(parent).as_posix()] = file
    reach[folder.resolve()] = reach.pop(folder.resolve(), {}) | {file: file for file in recordings}
    found: ByFile = {file: [] for file in recordings}
    for place, files in reach.items():
        for file, correction in _corrections_in(place, files, report):
            found[file].append(correction)
    return found


def _corrections_in(place: Path, files: Mapping[str, str], report: Report) -> Iterator[tuple[str, Correction]]:
    """Each correction in a folder's file with its recording, named by its path or, if that is clear, its name."""
    path = place / corrections.FILE_NAME
    for other in map(path.with_suffix, _OTHER_SPREADSHEETS):
        if other.exists():
            report.note(f"{other}: is not read; save it as {path.name}, in the format CSV UTF-8")
    exact = {_key(relative): file for relative, file in files.items()}
    loose: dict[str, set[str]] = {}
    for relative, file in files.items():
        own = PurePosixPath(_key(relative))
        for name in (str(own.with_suffix("")), own.name, own.stem):
            loose.setdefault(name, set()).add(file)
    for correction in corrections.read_corrections(path, report.fail):
        key = _key(correction.file)
        matches = {exact[key]} if key in exact else loose.get(key, set())
        if len(matches) == 1:
            yield min(matches), correction
        else:
            cause = (
                "several recordings have that name; give its folder too"
                if matches
                else "no such recording was assessed"
            )
            report.note(f"{path}: a correction is not used: {correction}: {cause}")


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").casefold()
