"""The inputs of an output folder: those that this run names and those of earlier runs, and their recordings now."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from palato.batch.labelling import Labelling, labelling_of
from palato.batch.report import Report
from palato.corpus.discovery import Entry, Reading, find
from palato.errors import PalatoError, describe
from palato.publishing.ledger import Ledger


@dataclass(frozen=True)
class Input:
    """A file or folder that the user named, with the options that say how to read it.

    `place` is its absolute path, and `inode` tells a folder that was renamed from one that is away.
    """

    path: Path = field(compare=False)
    place: Path
    is_folder: bool
    reading: Reading
    labelling: Labelling
    inode: int = 0

    @classmethod
    def named(cls, path: Path, reading: Reading, labelling: Labelling) -> "Input":
        if path.is_dir():
            return cls(path, path.resolve(), True, reading, labelling, path.stat().st_ino)
        return cls(path, path.parent.resolve() / path.name, False, reading, labelling)

    def holds(self, place: Path) -> bool:
        return place.is_relative_to(self.place)

    @property
    def is_reachable(self) -> bool:
        """False on a drive that is not plugged in, whose folder is then missing or empty."""
        folder = self.place if self.is_folder else self.place.parent
        try:
            with os.scandir(folder) as listing:
                return any(listing)
        except OSError:
            return False


@dataclass(frozen=True)
class Source:
    """A recording. It lies in the input `home`, and is read as the latest input that holds it, `rule`, says."""

    entry: Entry
    home: Input
    rule: Input
    is_named: bool


@dataclass
class Survey:
    """All inputs in the order in which they came, those that cannot be searched now, and the others' recordings."""

    inputs: list[Input]
    away: list[Input] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)


def recall_inputs(ledger: Ledger, kind: str) -> list[Input]:
    def options(values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: ledger.locate(v["path"]) if isinstance(v, dict) else v for name, v in values.items()}

    inputs = []
    for record in ledger.recall(f"{kind} inputs", ()):
        place, reading = ledger.locate(record["path"]), Reading(**options(record["reading"]))
        labelling = labelling_of(record["command"])(**options(record["labelling"]))
        inputs.append(Input(place, place, record["is_folder"], reading, labelling, record["inode"]))
    return inputs


def remember_inputs(ledger: Ledger, kind: str, inputs: Iterable[Input]) -> None:
    def options(record: Reading | Labelling) -> dict[str, Any]:
        chosen = _chosen(record).items()
        return {name: {"path": ledger.relative(v)} if isinstance(v, Path) else v for name, v in chosen}

    records = [
        {
            "path": ledger.relative(each.place),
            "is_folder": each.is_folder,
            "inode": each.inode,
            "reading": options(each.reading),
            "command": each.labelling.command,
            "labelling": options(each.labelling),
        }
        for each in inputs
    ]
    ledger.remember(f"{kind} inputs", records)


def _chosen(options: Reading | Labelling) -> dict[str, Any]:
    """The fields that are not at their defaults."""
    values = {each.name: (getattr(options, each.name), each.default) for each in fields(options)}
    return {name: value for name, (value, default) in values.items() if value != default}


def merge(earlier: Sequence[Input], named: Sequence[Input]) -> list[Input]:
    """An input takes the place of those that it holds. A part of a wider one keeps the options that it does not set."""
    inputs = list(earlier)
    for new in named:
        places = [number for number, each in enumerate(inputs) if new.holds(each.place)]
        inputs = [each for each in inputs if not new.holds(each.place)]
        if wider := [each for each in inputs if each.holds(new.place)]:
            inputs.append(_inheriting(new, wider[-1]))
        else:
            inputs.insert(places[0] if places else len(inputs), new)
    return inputs


def _inheriting(part: Input, whole: Input) -> Input:
    reading, labelling = replace(whole.reading, **_chosen(part.reading)), part.labelling
    if labelling.command == whole.labelling.command:
        labelling = replace(whole.labelling, **_chosen(labelling))
    return replace(part, reading=reading, labelling=labelling)


def survey(inputs: Sequence[Input], named: Sequence[Input], main: str, report: Report) -> Survey:
    """Find every input's recordings. `main` is "audio" or "epg"."""
    named_places = {each.place for each in named}

    def is_named(path: Path) -> bool:
        place = path.parent.resolve() / path.name
        return not named_places.isdisjoint([place, *place.parents, path.resolve()])

    result = Survey([])
    folders = [each for each in inputs if each.is_folder]
    searches: dict[object, list[Input]] = defaultdict(list)
    for each in inputs:
        home = next((folder for folder in folders if folder.holds(each.place)), each)
        if not home.is_reachable and each.place not in named_places:
            result.away.append(each)
        elif each.place.exists():
            # One search decides which of its recordings gets a label file, so those that may share one go together.
            shared = each.reading.labels or (home.place if home.is_folder else home.place.parent)
            searches[each.reading, each.labelling, shared].append(each)
        else:
            continue
        result.inputs.append(each)

    found: dict[Input, list[Entry]] = defaultdict(list)
    for group in searches.values():
        reading = group[0].reading
        try:
            group[0].labelling.check(reading)
            listing = find([each.path for each in group], reading, main)
        except (PalatoError, OSError) as error:
            if any(is_named(each.place) for each in group):
                raise
            report.note(describe(error))
            result.away += group
            continue
        for line in listing.failures:
            report.problem(line, is_named=is_named(Path(line.partition(": ")[0])))
        for line in listing.notes:
            report.note(line)
        by_path = {each.path: each for each in reversed(group)}
        for entry in listing.entries:
            found[by_path.get(entry.path) or by_path[entry.root]].append(entry)

    sources: dict[Path, Source] = {}
    for each in result.inputs:
        for entry in found[each]:
            real = entry.path.resolve()
            if real in sources:
                sources[real] = _narrowed(sources[real], entry, each, is_named(entry.path))
            else:
                sources[real] = Source(entry, each, each, each.place in named_places or is_named(entry.path))
    result.sources = list(sources.values())
    return result


def _narrowed(source: Source, entry: Entry, part: Input, is_named: bool) -> Source:
    """A recording that a later input holds too. It keeps its place and metadata, and takes that input's options."""
    whole = source.home.reading
    own = replace(
        source.entry,
        speaker=(source.entry if part.reading.speaker_pattern == whole.speaker_pattern else entry).speaker,
        label_files=(source.entry if part.reading.labels == whole.labels else entry).label_files,
    )
    return Source(own, source.home, part, source.is_named or is_named)
