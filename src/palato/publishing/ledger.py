"""The record of what palato wrote in an output folder, so that it redoes only what changed and replaces only its own.

Files are written in a hidden folder, entered in the ledger, and only then moved into place. Whenever a run dies, each
result is therefore either absent, or whole and known.

The ledger is a journal with a JSON object on each line, in which a later line outranks an earlier one:

- `name`, `digest`, `fingerprint`: a version of a file that palato wrote, and a sum of all that it was made from;
- `stem` and the other fields of a `Claim`, or `released` with the stem that is free again;
- `topic`, `value`: anything else that the folder remembers.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TextIO

from filelock import FileLock

from palato.errors import PalatoError, naming
from palato.formats.files import digest, name_key, replace

HIDDEN = ".palato"
JOURNAL = f"{HIDDEN}/ledger.jsonl"


@dataclass(frozen=True)
class Draft:
    """A finished file that waits at `path` to become `name`, a path below the output folder."""

    name: str
    path: Path
    digest: str
    fingerprint: str


@dataclass(frozen=True)
class Claim:
    """Ties the results whose names begin with `stem` to their `source`, a file whose digest is `content`.

    Attributes:
        input: The file or folder that the user named. Paths are as `Ledger.relative` gives them.
        drive: Where the source's drive is mounted, if that is not the input's own.
        cells: What the joint tables say of the recording: its `file`, `speaker` and metadata.
        channels: The channels that have results of their own.
        made_with: The model and the table options of its rows.
        is_current: Whether the results are those of the source as the last run found it.
    """

    stem: str
    kind: str
    source: str = ""
    content: str = ""
    input: str = ""
    drive: str = ""
    cells: Mapping[str, str] = field(default_factory=dict)
    channels: Sequence[int] = field(default_factory=list)
    made_with: Mapping[str, Any] = field(default_factory=dict)
    is_current: bool = True


class Ledger:
    """What a folder's journal says. Only one that `open_ledger` gave can be changed."""

    def __init__(self, folder: Path, journal: TextIO | None = None) -> None:
        self.folder, self._real, self._journal = folder, folder.resolve(), journal
        self.drafts = self._real / HIDDEN / "drafts"
        self._claims: dict[str, Claim] = {}
        self._versions: dict[str, dict[str, str]] = {}  # For each name, each digest's fingerprint, the latest last.
        self._by_digest: dict[str, str] = {}  # The same fingerprints, whatever the name.
        self._topics: dict[str, Any] = {}
        for line in (folder / JOURNAL).read_text(encoding="ascii", errors="replace").splitlines():
            with suppress(ValueError, LookupError, TypeError):  # A killed run may leave half a line.
                self._learn(json.loads(line))

    def _learn(self, record: dict[str, Any]) -> None:
        if "stem" in record:
            self._claims[name_key(record["stem"])] = Claim(**record)
        elif "released" in record:
            self._claims.pop(name_key(record["released"]), None)
        elif "topic" in record:
            self._topics[record["topic"]] = record["value"]
        else:
            versions = self._versions.setdefault(name_key(record["name"]), {})
            versions.pop(record["digest"], None)
            versions[record["digest"]] = self._by_digest[record["digest"]] = record["fingerprint"]

    def _note(self, **record: Any) -> None:
        assert self._journal is not None
        self._learn(record)
        self._journal.write("\n" + json.dumps(record))

    def relative(self, source: Path) -> str:
        """A source as seen from the output folder, so that the two can move together."""
        with suppress(ValueError):  # Windows has no path from one drive to another.
            return Path(os.path.relpath(source.parent.resolve() / source.name, self._real)).as_posix()
        return source.absolute().as_posix()

    def locate(self, relative: str) -> Path:
        """The absolute path of what `relative` gave."""
        return Path(os.path.normpath(self._real / relative))

    def recall(self, topic: str, default: Any = None) -> Any:
        return self._topics.get(topic, default)

    def recall_all(self, prefix: str) -> dict[str, Any]:
        """The topics that start so, by the rest of their names."""
        topics = self._topics.items()
        return {topic.removeprefix(prefix): value for topic, value in topics if topic.startswith(prefix) and value}

    def remember(self, topic: str, value: Any) -> None:
        """`value` is anything that JSON holds; None forgets the topic."""
        if self._topics.get(topic) != value:
            self._note(topic=topic, value=value)

    def claims(self, *kinds: str) -> list[Claim]:
        return [claim for claim in self._claims.values() if claim.kind in kinds]

    def claim_of(self, stem: str) -> Claim | None:
        return self._claims.get(name_key(stem))

    def enter(self, claim: Claim) -> None:
        if self.claim_of(claim.stem) != claim:
            self._note(**asdict(claim))

    def release(self, claim: Claim) -> None:
        self._note(released=claim.stem)

    def last_fingerprint(self, name: str) -> str | None:
        """What palato last made a file of this name from, whatever has become of it since."""
        return next(reversed(self._versions.get(name_key(name), {}).values()), None)

    def has(self, name: str) -> bool:
        """Whether palato wrote a file of this name that is still there, edited or not."""
        return name_key(name) in self._versions and (self.folder / name).is_file()

    def fingerprint(self, name: str) -> str | None:
        """What the file now at `name` was made from; None if it is absent or not as palato wrote it."""
        return self._versions[name_key(name)].get(digest(self.folder / name)) if self.has(name) else None

    def fingerprint_of_copy(self, name: str) -> str | None:
        """What a file was made from that palato wrote under another name than `name`, where it is now."""
        if not self.is_taken(name) or not (self.folder / name).is_file():
            return None
        return self._by_digest.get(digest(self.folder / name))

    def adopt(self, name: str, fingerprint: str) -> None:
        """Count the file at `name` as written by palato."""
        self._note(name=name, digest=digest(self.folder / name), fingerprint=fingerprint)

    def is_taken(self, name: str) -> bool:
        """Whether the file at `name` is the user's: their own, or one that they edited."""
        return (self.folder / name).exists() and self.fingerprint(name) is None

    def is_needed(self, name: str, fingerprint: str) -> bool:
        """Whether the file must be written. One that the user edited stands while it is up to date."""
        if not (self.folder / name).exists():
            return True
        if (found := self.fingerprint(name)) is not None:
            return found != fingerprint
        if fingerprint == self.last_fingerprint(name):
            return False
        raise self.refusal(name)

    def refusal(self, name: str) -> PalatoError:
        cause = "was edited since palato wrote it" if self.has(name) else "is not a file that palato wrote"
        error = PalatoError(f"{self.folder / name}: {cause}, so it is not replaced; move it or choose another folder")
        error.is_named = True
        return error

    def commit(self, drafts: Iterable[Draft]) -> None:
        """Put drafts in place; none of them if one would replace a file of the user's."""
        drafts = list(drafts)
        for draft in drafts:
            if self.is_taken(draft.name):
                raise self.refusal(draft.name)
        for draft in drafts:
            self._note(name=draft.name, digest=draft.digest, fingerprint=draft.fingerprint)
        assert self._journal is not None
        with naming(self.folder):
            self._journal.flush()
            for draft in drafts:
                (self.folder / draft.name).parent.mkdir(parents=True, exist_ok=True)
                replace(draft.path, self.folder / draft.name)

    def move(self, name: str, new_name: str) -> None:
        """Rename a file that palato wrote, edited or not."""
        for version, fingerprint in list(self._versions[name_key(name)].items()):
            self._note(name=new_name, digest=version, fingerprint=fingerprint)
        with naming(self.folder / name):
            (self.folder / new_name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).rename(self.folder / new_name)

    def remove(self, name: str) -> bool:
        """Delete a file if it is as palato wrote it, and the folders that this empties. Says whether it did."""
        if self.fingerprint(name) is None:
            return False
        with naming(self.folder / name):
            (self.folder / name).unlink()
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (self.folder / parent).rmdir()
        return True


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    """Waits while another run writes to the same folder. A run that wrote nothing leaves nothing."""
    hidden, path, is_new = folder / HIDDEN, folder / JOURNAL, not folder.exists()
    with naming(folder):
        if not is_new and not folder.is_dir():
            raise PalatoError("is a file, and the output must be a folder")
        hidden.mkdir(parents=True, exist_ok=True)
    is_first = not path.exists()
    try:
        with FileLock(hidden / "lock"), path.open("a", encoding="ascii") as journal:
            ledger = Ledger(folder, journal)
            ledger.drafts.mkdir(exist_ok=True)
            try:
                yield ledger
            finally:
                shutil.rmtree(ledger.drafts, ignore_errors=True)
    finally:
        if is_first and path.exists() and b'"digest"' not in path.read_bytes():
            shutil.rmtree(hidden, ignore_errors=True)
            if is_new:
                with suppress(OSError):
                    folder.rmdir()
