"""Finding recordings below folders, with the label and EPG files that belong to each, and who speaks."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from palato.corpus.metadata import METADATA_NAMES, Metadata
from palato.errors import PalatoError
from palato.formats import audio, epg
from palato.formats.epg import EpgOptions
from palato.formats.labels import PHONE_SUFFIXES, WORD_SUFFIXES

MOST_FILES = 2_000_000
# What palato itself writes beside recordings, which is never input.
RESULT_SUFFIXES = (".frames.csv", ".features.textgrid", ".tracks.ssff")
_NOTES = re.compile(r"(readme|licen[cs]e|notes?|copying|phones|tracks)\b.*", re.I)
_AUDIO_FOLDERS = ("wav", "wavs", "audio", "flac")

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Reading:
    """How to read a corpus, where its files leave that open. Each field is the command option of the same name."""

    labels: PathLike | None = None
    tier: str | None = None
    alphabet: str | None = None
    phone_map: PathLike | None = None
    speaker_pattern: str | None = None
    channel: int | None = None
    epg_rate: float | None = None
    epg_offset: float = 0.0
    mirror: bool = False

    @property
    def epg(self) -> EpgOptions:
        return EpgOptions(self.epg_rate, self.epg_offset, self.mirror)


@dataclass(frozen=True)
class Entry:
    """One recording. `relative` is the path of its main file below `root`, the folder that the user named."""

    root: Path
    relative: Path
    speaker: str
    audio: Path | None = None
    epg: Path | None = None
    label_files: tuple[Path, ...] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return self.root / self.relative

    @property
    def stem(self) -> str:
        return (
            self.relative.name[: -len(".epg.csv")]
            if self.relative.name.lower().endswith(".epg.csv")
            else self.relative.stem
        )


@dataclass
class Found:
    """`unpaired` are label and EPG files without a recording, and `failures` inputs that could not be searched."""

    entries: list[Entry] = field(default_factory=list)
    unpaired: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _files(folder: Path, failures: list[str]) -> Iterator[Path]:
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


class _Companions:
    """The files of folders by name, each folder listed once."""

    def __init__(self) -> None:
        self.listings: dict[Path, dict[str, list[Path]]] = {}

    def of(self, folder: Path, stem: str, suffixes: Iterable[str]) -> list[Path]:
        if folder not in self.listings:
            self.listings[folder] = defaultdict(list)
            for path in sorted(folder.iterdir()) if folder.is_dir() else []:
                self.listings[folder][_key(path.name)].append(path)
        found = (self.listings[folder].get(_key(stem) + suffix, []) for suffix in suffixes)
        # "E.TextGrid" and "e.TextGrid" may be two words: the letter case counts wherever both exist.
        return [path for paths in found for path in paths if len(paths) == 1 or path.name.startswith(stem)]


def _is_main(path: Path, main: str) -> bool:
    name = path.name.lower()
    if main == "audio":
        return path.suffix.lower() in audio.SUFFIXES
    return name.endswith(epg.SUFFIXES) and not name.endswith(RESULT_SUFFIXES) and _is_epg(path)


def _is_epg(path: Path) -> bool:
    return not _NOTES.fullmatch(path.name) and path.is_file() and epg.looks_like_epg(path)


def find(inputs: Sequence[PathLike], reading: Reading, main: str = "audio") -> Found:
    """Recordings among files and folders. With `main="epg"`, an entry is an EPG file, and its sound is optional."""
    found, companions, seen = Found(), _Companions(), set()
    labels = Path(reading.labels) if reading.labels else None
    if labels and not labels.exists():
        raise PalatoError(f"{labels}: no such file or folder")
    for given in map(Path, inputs):
        if not given.exists():
            found.failures.append(f"{given}: no such file or folder")
            continue
        root, files = (given, list(_files(given, found.failures))) if given.is_dir() else (given.parent, [given])
        mains = [path for path in files if path == given or _is_main(path, main)]
        if not mains:
            found.failures.append(f"{given}: holds no {'recordings' if main == 'audio' else 'EPG files'}")
        metadata = Metadata.of(next(iter(companions.of(root, "", METADATA_NAMES)), None))
        stems = {(path.parent, path.stem) for path in mains}
        used: set[Path | None] = set()
        for path in mains:
            entry = _entry(Entry(root, path.relative_to(root), ""), main, labels, companions, stems)
            used.update([entry.epg, *entry.label_files])
            if (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                found.entries.append(_with_speaker(entry, metadata, reading.speaker_pattern))
        found.unpaired += [
            path
            for path in files
            if path not in used
            and path.name.lower().endswith((".epg", *PHONE_SUFFIXES[:-2]))
            and not path.name.lower().endswith(RESULT_SUFFIXES)
            and not _NOTES.fullmatch(path.name)
        ]
    return found


def _entry(bare: Entry, main: str, labels: Path | None, companions: _Companions, stems: set[tuple[Path, str]]) -> Entry:
    path, stem = bare.path, bare.stem

    def beside(folder: Path, suffixes: Iterable[str]) -> list[Path]:
        """Files of this stem, less those that belong to a recording whose name differs only in case."""
        return [
            p for p in companions.of(folder, stem, suffixes) if p.stem == stem or (path.parent, p.stem) not in stems
        ]

    contacts = path if main == "epg" else next(filter(_is_epg, beside(path.parent, epg.SUFFIXES)), None)
    sound = path if main == "audio" else next(iter(beside(path.parent, audio.SUFFIXES)), None)
    if labels and labels.is_file():
        label_files = [labels]
    else:
        folders = [labels / bare.relative.parent, labels / path.parent.name, labels] if labels else [path.parent]
        if not labels and path.parent.name.lower() in _AUDIO_FOLDERS:  # Festival's layout.
            folders.append(path.parent.parent / "lab")
        candidates = (beside(folder, PHONE_SUFFIXES + WORD_SUFFIXES) for folder in folders)
        label_files = [file for file in next(filter(None, candidates), []) if file not in (contacts, path)]
    return Entry(bare.root, bare.relative, "", sound, contacts, tuple(label_files))


def _with_speaker(entry: Entry, metadata: Metadata, pattern: str | None) -> Entry:
    row = metadata.row(entry.relative)
    folders = [name for name in entry.relative.parts[:-1] if name.lower() not in _AUDIO_FOLDERS]
    speaker = folders[0] if folders else entry.root.resolve().name
    if pattern:
        try:
            match = re.search(pattern, entry.stem)
        except re.error as error:
            raise PalatoError(f"--speaker-pattern {pattern!r} is not a regular expression: {error}") from error
        if not match and not row.get("speaker"):
            raise PalatoError(f"{entry.path}: the name does not match --speaker-pattern {pattern!r}")
        speaker = match[min(1, match.re.groups)] if match else speaker
    return Entry(
        entry.root, entry.relative, row.get("speaker") or speaker, entry.audio, entry.epg, entry.label_files, row
    )
