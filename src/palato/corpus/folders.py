"""The files in and below folders."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from palato.errors import PalatoError
from palato.formats.files import name_key

MOST_FILES = 2_000_000
# Folders that only say what kind of file they hold.
AUDIO_FOLDERS = ("wav", "wavs", "audio", "flac")


def absolute(path: Path) -> Path:
    """Without "..", and with links as they are."""
    return Path(os.path.normpath(path.absolute()))


def files_below(folder: Path, failures: list[str]) -> Iterator[Path]:
    """Every visible file below a folder, through links but never twice."""
    seen, count = set(), 0
    for parent, folders, names in os.walk(
        folder, onerror=lambda e: failures.append(f"{e.filename}: cannot be read"), followlinks=True
    ):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        if (count := count + len(names)) > MOST_FILES:
            raise PalatoError(f"{folder}: holds more than the limit of {MOST_FILES} files")
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))


class Companions:
    """The files of folders by name, each folder listed once."""

    def __init__(self) -> None:
        self.listings: dict[Path, dict[str, list[Path]]] = {}

    def of(self, folder: Path, stem: str, suffixes: Iterable[str]) -> list[Path]:
        if folder not in self.listings:
            self.listings[folder] = defaultdict(list)
            with contextlib.suppress(OSError):  # A folder that is not there, or not ours to read, holds nothing.
                for path in sorted(folder.iterdir()):
                    self.listings[folder][name_key(path.name)].append(path)
        found = (self.listings[folder].get(name_key(stem) + suffix, []) for suffix in suffixes)
        # "E.TextGrid" and "e.TextGrid" may be two words: the letter case counts wherever both exist.
        return [path for paths in found for path in paths if len(paths) == 1 or path.name.startswith(stem)]
