"""Matching the recordings that a run finds with the results in its folder, which may have been renamed or deleted."""

import functools
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from palato.batch import leaving
from palato.batch.inputs import Input, Source, Survey
from palato.batch.names import has_frames, stems_for
from palato.batch.report import Report
from palato.publishing.ledger import Claim, Ledger


@dataclass
class Matcher:
    """`contents` has the digest of each recording that can be read, by its path."""

    ledger: Ledger
    kind: str
    survey: Survey
    contents: Mapping[Path, str]

    def __post_init__(self) -> None:
        ledger = self.ledger
        self._sources = [source for source in self.survey.sources if source.entry.path in self.contents]
        by_source = {claim.source: claim for claim in ledger.claims(self.kind)}
        self._by_content = {claim.content: claim for claim in by_source.values()}
        self._drive_of = functools.cache(_drive_of)
        self._kept: dict[Path, Claim] = {}
        self._newcomers: dict[str, list[Source]] = defaultdict(list)  # By their content.
        self._found = {ledger.relative(source.entry.path): source for source in self._sources}
        for key, source in self._found.items():
            claim = by_source.get(key)
            if claim and claim.stem in stems_for(source.entry, self.kind, ledger):
                self._kept[source.entry.path] = replace(claim, **self._whereabouts(source))
            else:
                self._newcomers[self.contents[source.entry.path]].append(source)
        stems = {claim.stem for claim in self._kept.values()}
        self._unfound = [claim for claim in ledger.claims(self.kind) if claim.stem not in stems]
        self._away = {ledger.relative(missing.place): missing for missing in self.survey.away}
        self._renamed = _renamed_folders(self.survey.away, self._sources)
        self.inputs = list(self.survey.inputs)
        self._follow_renamed_inputs()
        self.held = [claim for claim in self._unfound if self._is_held(claim)]

    def _follow_renamed_inputs(self) -> None:
        """A renamed input takes its old place among the inputs, and is no longer away."""
        for key, missing in list(self._away.items()):
            if not (missing.is_folder and (successor := self._successor(key, missing))):
                continue
            del self._away[key]
            if missing in self.inputs and self.inputs.index(successor) > self.inputs.index(missing):
                self.inputs.remove(successor)
                self.inputs.insert(self.inputs.index(missing), successor)
            self.inputs = [each for each in self.inputs if not each.place.is_relative_to(missing.place)]

    def _successor(self, key: str, missing: Input) -> Input | None:
        """The input that a missing folder has become: the same folder on disk, or one with half its recordings."""
        if same := [each for each in self.inputs if each.place == self._renamed.get(missing.folder)]:
            return same[0]
        claims = [claim for claim in self._unfound if claim.input == key]
        votes: Counter[Input] = Counter()
        for claim in claims:
            depth = len(Path(_below_input(claim)).parts)
            votes.update({own.home for own in self._moved_to(claim) if len(own.entry.relative.parts) == depth})
        return next((home for home, count in votes.most_common(1) if home.is_folder and 2 * count >= len(claims)), None)

    def _moved_to(self, claim: Claim) -> list[Source]:
        """New recordings with a claim's content and file name."""
        candidates = self._newcomers.get(claim.content, ())
        return [source for source in candidates if source.entry.path.name == Path(claim.source).name]

    def _is_held(self, claim: Claim) -> bool:
        """Whether a recording is merely out of reach. Its results then stay, until the user deletes them."""
        if self._moved_to(claim) or not has_frames(self.ledger, claim):
            return False
        if missing := self._away.get(claim.input):
            if missing.folder not in self._renamed:
                return True
            # In its renamed folder it is deleted, found anew, or in a part that this run does not name.
            path = self._renamed[missing.folder] / _below_input(claim)
            return _may_exist(path) and self.ledger.relative(path) not in self._found
        source, home = Path(os.path.realpath(self.ledger.locate(claim.source))), self.ledger.locate(claim.input)
        is_behind_dead_link = not source.is_relative_to(home) and not _may_exist(source.parent)
        is_unplugged = bool(claim.drive) and not os.path.ismount(self.ledger.locate(claim.drive))
        return is_behind_dead_link or is_unplugged

    def settle(self, report: Report) -> dict[Path, Claim]:
        """Give each recording a claim, by its path, and remove the results of those that have left."""
        ledger, held = self.ledger, {claim.stem for claim in self.held}
        left: dict[str, Claim] = {}
        for claim in self._unfound:
            if claim.stem in held:
                continue
            if (
                claim.source not in self._found
                and _may_exist(ledger.locate(claim.source))
                and not self._moved_to(claim)
            ):
                ledger.enter(replace(claim, is_current=False))
            else:
                left[claim.stem] = claim
        earlier, contents = list(left.values()), set(self.contents.values())
        leaving.set_aside(ledger, [claim for claim in earlier if claim.content not in contents], report)
        claims = dict(self._kept)
        for source in self._sources:
            if source.entry.path not in claims:
                claims[source.entry.path] = self._new_claim(source, left)
        for old in earlier:
            heirs = [claims[source.entry.path].stem for source in self._newcomers.get(old.content, ())]
            leaving.carry_textgrid(ledger, old, heirs)
        leaving.retire(ledger, list(left.values()), report)
        return claims

    def _new_claim(self, source: Source, left: dict[str, Claim]) -> Claim:
        """The first stem that is free, or whose recording has left. Results there serve if their sound is the same."""
        entry, ledger = source.entry, self.ledger
        for stem in stems_for(entry, self.kind, ledger):
            rival = ledger.claim_of(stem)
            if rival is None or rival.stem in left:
                break
        if rival:
            del left[rival.stem]
        if rival and rival.stem != stem:  # The same name in other letters, which only some systems take for one.
            leaving.remove_results(ledger, rival)
            rival = None
        claim = replace(rival or Claim(stem, self.kind, is_current=False), **self._whereabouts(source))
        if not rival and (twin := self._by_content.get(claim.content)):
            claim = replace(claim, channels=twin.channels)
            leaving.adopt_results(ledger, claim)
        ledger.enter(claim)
        return claim

    def _whereabouts(self, source: Source) -> dict[str, Any]:
        """The fields of a claim that say which recording it is for, and where that is."""
        path, home = source.entry.path, source.home.place
        drive = self._drive_of(path.resolve().parent)
        return {
            "source": self.ledger.relative(path),
            "content": self.contents[path],
            "input": self.ledger.relative(home),
            "drive": "" if home.is_relative_to(drive) else self.ledger.relative(drive),
        }


def cells_of(sources: Mapping[Path, Source], held: Sequence[Claim]) -> dict[Path, dict[str, str]]:
    """What the joint tables say of each recording. Its `file` is the shortest path that no earlier one has."""
    taken, cells = {claim.cells.get("file") for claim in held}, {}
    for path, source in sources.items():
        entry = source.entry
        place = entry.root.resolve() / entry.relative
        lengths = range(len(entry.relative.parts), len(place.parts) + 1)
        file = next(name for length in lengths if (name := Path(*place.parts[-length:]).as_posix()) not in taken)
        taken.add(file)
        cells[path] = entry.cells | {"file": file}
    return cells


def _renamed_folders(away: Sequence[Input], sources: Sequence[Source]) -> dict[Path, Path]:
    """By its old path, each missing input's folder that is found above a recording, on the drive where it was."""
    if not away:
        return {}
    parents = {source.entry.path.parent for source in sources}
    above = {folder for parent in map(Path.resolve, parents) for folder in (parent, *parent.parents)}
    # The top folders of different drives have the same inode.
    folders = {(each.stat().st_dev, each.stat().st_ino): each for each in above if not os.path.ismount(each)}
    renamed = {}
    for missing in away:
        remains = next(filter(os.path.exists, (missing.folder, *missing.folder.parents)), None)
        found = folders.get((remains.stat().st_dev, missing.inode)) if remains and missing.inode else None
        if found and found != missing.folder:
            renamed[missing.folder] = found
    return renamed


def _below_input(claim: Claim) -> str:
    return Path(claim.source).name if claim.source == claim.input else claim.source.removeprefix(claim.input + "/")


def _drive_of(folder: Path) -> Path:
    return next((each for each in (folder, *folder.parents) if os.path.ismount(each)), Path(folder.anchor))


def _may_exist(path: Path) -> bool:
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        pass
    return True
