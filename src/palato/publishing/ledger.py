"""The record of what palato wrote in an output folder, so that it redoes only what changed and replaces only its own.

Files are written in a hidden folder, entered in the ledger, and only then moved into place. Whenever a run dies, each
result is therefore either absent, or whole and known.
"""

import json
import os
import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from filelock import FileLock

from palato.errors import PalatoError, naming
from palato.formats.files import digest

HIDDEN = ".palato"


@dataclass(frozen=True)
class Draft:
    """A finished file that waits at `path` to become `name`, a path below the output folder."""

    name: str
    path: Path
    digest: str
    fingerprint: str


class Ledger:
    """A *claim* ties the stem of results to their source. A *fingerprint* sums up all that a result depends on."""

    def __init__(self, folder: Path, journal: TextIO, lines: Iterable[str]) -> None:
        self.folder, self.drafts, self._journal = folder, folder.resolve() / HIDDEN / "drafts", journal
        self._real = folder.resolve()
        self.claims: dict[str, dict[str, Any]] = {}
        self._versions: dict[str, dict[str, str]] = defaultdict(dict)  # For each name, each digest's fingerprint.
        self._claimed_now: set[str] = set()
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):  # A killed run may leave half a line.
                self._learn(json.loads(line))

    def _learn(self, record: dict[str, Any]) -> None:
        if "stem" in record:
            self.claims[_key(record["stem"])] = record
        else:
            self._versions[_key(record["name"])][record["digest"]] = record["fingerprint"]

    def _note(self, **record: Any) -> None:
        self._learn(record)
        self._journal.write("\n" + json.dumps(record))

    def relative(self, source: Path) -> str:
        """A source as seen from the output folder, so that the two can move together."""
        with suppress(ValueError):  # Windows has no path from one drive to another.
            return Path(os.path.relpath(source.parent.resolve() / source.name, self._real)).as_posix()
        return source.absolute().as_posix()

    def claim_of(self, stem: str) -> dict[str, Any] | None:
        return self.claims.get(_key(stem))

    def claim(self, stems: Iterable[str], kind: str, source: str, content: str = "") -> str:
        """The first of the stems that is free or this source's own; a source that moved is known by its `content`."""

        def is_own(claim: dict[str, Any]) -> bool:
            has_moved = bool(content) and claim["content"] == content and not (self.folder / claim["source"]).exists()
            return claim["kind"] == kind and (claim["source"] == source or has_moved)

        stems = [stem for stem in stems if _key(stem) not in self._claimed_now]
        own = (stem for stem in stems if _key(stem) in self.claims and is_own(self.claims[_key(stem)]))
        stem = next(own, None) or next(stem for stem in stems if _key(stem) not in self.claims)
        record = {"stem": stem, "kind": kind, "source": source, "content": content}
        if self.claims.get(_key(stem)) != record:
            self._note(**record)
        self._claimed_now.add(_key(stem))
        return stem

    def fingerprint(self, name: str) -> str | None:
        """What the file now at `name` was made from; None if it is absent or not as palato wrote it."""
        path = self.folder / name
        return self._versions[_key(name)].get(digest(path)) if self._versions[_key(name)] and path.is_file() else None

    def is_needed(self, name: str, fingerprint: str) -> bool:
        """Whether the file must be written. One that the user edited stands while it is up to date."""
        if not (self.folder / name).exists():
            return True
        if (found := self.fingerprint(name)) is not None:
            return found != fingerprint
        if fingerprint in self._versions[_key(name)].values():
            return False
        raise self._refusal(name)

    def _refusal(self, name: str) -> PalatoError:
        cause = "was edited since palato wrote it" if self._versions[_key(name)] else "is not a file that palato wrote"
        return PalatoError(f"{self.folder / name}: {cause}, so it is not replaced; move it or choose another folder")

    def commit(self, drafts: Iterable[Draft]) -> None:
        drafts = list(drafts)
        for draft in drafts:
            if (self.folder / draft.name).exists() and self.fingerprint(draft.name) is None:
                raise self._refusal(draft.name)
        for draft in drafts:
            self._note(name=draft.name, digest=draft.digest, fingerprint=draft.fingerprint)
        with naming(self.folder):
            self._journal.flush()
            for draft in drafts:
                (self.folder / draft.name).parent.mkdir(parents=True, exist_ok=True)
                draft.path.replace(self.folder / draft.name)


def _key(name: str) -> str:
    """Names that macOS or Windows would take for one file are one name."""
    return unicodedata.normalize("NFC", name).casefold()


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    """Waits while another run writes to the same folder. A run that wrote nothing leaves nothing."""
    hidden, is_new = folder / HIDDEN, not folder.exists()
    with naming(folder):
        if not is_new and not folder.is_dir():
            raise PalatoError("is a file, and the output must be a folder")
        hidden.mkdir(parents=True, exist_ok=True)
    path, is_first = hidden / "ledger.jsonl", not (hidden / "ledger.jsonl").exists()
    try:
        with FileLock(hidden / "lock"), path.open("a", encoding="ascii") as journal:
            ledger = Ledger(folder, journal, path.read_text(encoding="ascii", errors="replace").splitlines())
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
