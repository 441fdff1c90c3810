"""The inputs of an output folder: those that this run names and those of earlier runs, and their recordings now."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from palato.batch.labelling import Given, Labelling, labelling_of
from palato.batch.report import Report
from palato.corpus.discovery import Entry, Reading, find
from palato.errors import PalatoError, describe, naming
from palato.publishing.ledger import Ledger


@dataclass(frozen=True)
class Input:
    """A file or folder that the user named, with the options that say how to read it.

    `place` is its absolute path, and `inode`, of the folder or of the file's, tells one that was renamed or emptied
    from one that is away.
    """

    path: Path = field(compare=False)
    place: Path
    is_folder: bool
    reading: Reading
    labelling: Labelling
    inode: int = 0

    @classmethod
    def named(cls, path: Path, reading: Reading, labelling: Labelling) -> "Input":
        """Refuses what may be a drive that is not plugged in: a missing path, or an empty folder."""
        with naming(path):
            if not path.exists():
                raise PalatoError("no such file or folder")
            if not path.is_dir():
                return cls(path, _place(path), False, reading, labelling, path.parent.stat().st_ino)
            if _is_empty(path):
                raise PalatoError("holds no recordings")
            return cls(path, path.resolve(), True, reading, labelling, path.stat().st_ino)

    @property
    def folder(self) -> Path:
        return self.place if self.is_folder else self.place.parent

    @property
    def is_reachable(self) -> bool:
        """False on a drive that is not plugged in. Its folder is then missing, or an empty one stands in for it.

        A file is known to be deleted only if the folder that held it is still there.
        """
        try:
            if self.folder.stat().st_ino == self.inode:
                return True
            if self.inode and not self.is_folder:
                return self.place.exists()
            return not _is_empty(self.folder)
        except OSError:
            return False


def _place(path: Path) -> Path:
    return path.parent.resolve() / path.name


def _is_empty(folder: Path) -> bool:
    """But for hidden files, such as those that a file manager leaves."""
    with os.scandir(folder) as listing:
        return all(each.name.startswith(".") for each in listing)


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

    def put_away(self, inputs: Collection[Input]) -> None:
        """Whatever was found in the places of these inputs is not theirs."""
        self.inputs += [each for each in inputs if each not in self.inputs]
        self.away += inputs
        self.sources = [source for source in self.sources if source.home not in inputs]


def recall_inputs(ledger: Ledger, kind: str) -> list[Input]:
    inputs = []
    for path, record in sorted(ledger.recall_all(f"{kind} input ").items(), key=lambda item: item[1]["order"]):
        place, reading = ledger.locate(path), Reading(**_from_json(record["reading"], ledger))
        labelling = labelling_of(record["command"])(**_from_json(record["labelling"], ledger))
        inputs.append(Input(place, place, record["is_folder"], reading, labelling, record["inode"]))
    return inputs


def remember_inputs(ledger: Ledger, kind: str, inputs: Iterable[Input]) -> None:
    records = dict.fromkeys(ledger.recall_all(f"{kind} input "))
    for order, each in enumerate(inputs):
        records[ledger.relative(each.place)] = {
            "order": order,
            "is_folder": each.is_folder,
            "inode": each.inode,
            "reading": _to_json(each.reading, ledger),
            "command": each.labelling.command,
            "labelling": _to_json(each.labelling, ledger),
        }
    for path, record in records.items():
        ledger.remember(f"{kind} input {path}", record)


def _to_json(options: Reading | Labelling, ledger: Ledger) -> dict[str, Any]:
    chosen = _chosen(options).items()
    return {name: {"path": ledger.relative(value)} if isinstance(value, Path) else value for name, value in chosen}


def _from_json(options: Mapping[str, Any], ledger: Ledger) -> dict[str, Any]:
    return {name: ledger.locate(value["path"]) if isinstance(value, dict) else value for name, value in options.items()}


def _chosen(options: Reading | Labelling) -> dict[str, Any]:
    """The fields that are not at their defaults."""
    values = {each.name: (getattr(options, each.name), each.default) for each in fields(options)}
    return {name: value for name, (value, default) in values.items() if value != default}


def merge(earlier: Sequence[Input], named: Sequence[Input], lasting: Collection[Input] = ()) -> list[Input]:
    """An input takes the place of those that it holds. A part of a wider one keeps the options that it does not set.

    The recordings of the `lasting` inputs keep their command under an `analyze` that names no labels.
    """
    by_place = {each.place: _continuing(each, earlier, lasting) for each in named}
    plain = {each.place for each in named if _names_no_labels(each)}
    inputs: dict[Path, Input] = {}
    for each in (*earlier, *by_place.values()):
        latest = next(holders(each.place, by_place), each)
        inputs.setdefault(latest.place, latest)
        if each in lasting and latest.place in plain:
            inputs.setdefault(each.place, each)
    for place in by_place.keys() & inputs.keys():
        if wider := list(holders(place.parent, inputs)):
            inputs[place] = _inheriting(inputs[place], wider[-1])
    return list(inputs.values())


def _names_no_labels(given: Input) -> bool:
    return isinstance(given.labelling, Given) and not given.reading.labels


def _continuing(given: Input, earlier: Sequence[Input], lasting: Collection[Input]) -> Input:
    wider = list(holders(given.place, {each.place: each for each in earlier})) if lasting else []
    if wider and wider[-1] in lasting and _names_no_labels(given):
        return _inheriting(replace(given, labelling=wider[-1].labelling), wider[-1])
    return given


def holders(place: Path, inputs: Mapping[Path, Input]) -> Iterator[Input]:
    """The inputs at or above a place, the widest first."""
    return (inputs[each] for each in (*reversed(place.parents), place) if each in inputs)


def _inheriting(part: Input, whole: Input) -> Input:
    reading, labelling = replace(whole.reading, **_chosen(part.reading)), part.labelling
    if labelling.command == whole.labelling.command:
        labelling = replace(whole.labelling, **_chosen(labelling))
    return replace(part, reading=reading, labelling=labelling)


def survey(inputs: Sequence[Input], named: Sequence[Input], main: str, report: Report) -> Survey:
    """Find every input's recordings. `main` is "audio" or "epg"."""
    named_places = {each.place: each for each in named}

    def is_named(path: Path) -> bool:
        return any(holders(_place(path), named_places)) or path.resolve() in named_places

    result, by_place = Survey([]), {each.place: each for each in inputs}
    searches: dict[object, list[Input]] = defaultdict(list)
    for each in inputs:
        home = next(holders(each.place, by_place))
        if not home.is_reachable:
            result.away.append(each)
        elif each.place.is_symlink() or each.place.exists():
            # One search decides which of its recordings gets a label file, so those that may share one go together.
            shared = each.reading.labels or home.folder
            searches[each.reading, each.labelling, shared].append(each)
        else:
            continue
        result.inputs.append(each)

    found: dict[Path, list[Entry]] = defaultdict(list)
    for group in searches.values():
        try:
            found |= _search(group, main, is_named, report)
        except (PalatoError, OSError) as error:
            if any(each.place in named_places for each in group):
                raise
            report.note(describe(error))
            result.away += group

    sources: dict[Path, Source] = {}
    for each in result.inputs:
        for entry in found[each.place]:
            real, is_own = entry.path.resolve(), each.place in named_places or is_named(entry.path)
            sources[real] = (
                _narrowed(sources[real], entry, each, is_own) if real in sources else Source(entry, each, each, is_own)
            )
    result.sources = list(sources.values())
    return result


def _search(
    group: Sequence[Input], main: str, is_named: Callable[[Path], bool], report: Report
) -> dict[Path, list[Entry]]:
    """The recordings of inputs that have the same options, by each input's place."""
    reading = group[0].reading
    group[0].labelling.check(reading)
    listing = find([each.path for each in group], reading, main)
    for line in listing.failures:
        report.problem(line, is_named=is_named(Path(line.partition(": ")[0])))
    for line in listing.notes:
        report.note(line)
    places, found = {each.path: each.place for each in group}, defaultdict(list)
    for entry in listing.entries:
        found[places.get(entry.root) or places[entry.path]].append(entry)
    return found


def _narrowed(source: Source, entry: Entry, part: Input, is_named: bool) -> Source:
    """A recording that a later input holds too. It keeps its place and metadata, and takes that input's options."""
    whole = source.home.reading
    own = replace(
        source.entry,
        speaker=(source.entry if part.reading.speaker_pattern == whole.speaker_pattern else entry).speaker,
        label_files=(source.entry if part.reading.labels == whole.labels else entry).label_files,
    )
    return Source(own, source.home, part, source.is_named or is_named)
