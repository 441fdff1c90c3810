"""Finding recordings below folders, with the label and EPG files that belong to each."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from palato.corpus.folders import AUDIO_FOLDERS, Companions, absolute, files_below
from palato.corpus.listing import counted
from palato.corpus.metadata import Tables
from palato.corpus.speakers import speaker_from
from palato.errors import PalatoError
from palato.formats import audio, epg
from palato.formats.epg import EpgOptions
from palato.formats.labels import PHONE_SUFFIXES, WORD_SUFFIXES, covers_many, looks_like_labels

# What palato itself writes, which is never input.
RESULT_SUFFIXES = (".frames.csv", ".features.textgrid", ".tracks.ssff", ".palato.json")
_OWN_TABLES = "phones|tracks|sounds|words|tokens|metadata|corrections|processes|check-first"
_NOT_LABELS = re.compile(rf"(readme|licen[cs]e|copying|guessed-words)(\..*)?|({_OWN_TABLES})\.[ct]sv", re.IGNORECASE)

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
    """One recording. `relative` is the path of its main file below `root`, the folder that the user named.

    `copy_of` is a recording of the same name in a better format. That one has the labels, and this one none.
    """

    root: Path
    relative: Path
    speaker: str
    audio: Path | None = None
    epg: Path | None = None
    label_files: tuple[Path, ...] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)
    copy_of: Path | None = None

    @property
    def path(self) -> Path:
        return self.root / self.relative

    @property
    def cells(self) -> dict[str, str]:
        """What tables say of the recording."""
        own = {"file": self.relative.as_posix(), "speaker": self.speaker}
        return own | {name: cell for name, cell in self.metadata.items() if name not in own}

    @property
    def stem(self) -> str:
        if self.relative.name.lower().endswith(".epg.csv"):
            return self.relative.name[: -len(".epg.csv")]
        return self.relative.stem


@dataclass
class Found:
    """`failures` has a line for each input that could not be searched, and for each recording in `refused`, whose
    labels cannot be told from another's. `unpaired` are label and EPG files without a recording. `notes` are lines
    for the user on these, and on all else that was found and is not used."""

    entries: list[Entry] = field(default_factory=list)
    unpaired: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    refused: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def as_list(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _is_epg(path: Path) -> bool:
    name = path.name.lower()
    if not name.endswith(epg.SUFFIXES) or name.endswith(RESULT_SUFFIXES):
        return False
    try:
        return path.is_file() and epg.looks_like_epg(path)
    except OSError:
        return False


def _sounds(files: Sequence[Path]) -> list[Path]:
    """Files with an ending of sound or video, and any others that start as those do. One named after a recording is
    that recording's companion, as MOCHA's laryngograph files and backups are."""
    known = {path for path in files if path.suffix.lower() in audio.SUFFIXES}
    stems = known | {path.with_suffix("") for path in known}

    def is_other_sound(path: Path) -> bool:
        if path.with_suffix("") in stems or path.name.lower().endswith(PHONE_SUFFIXES):
            return False
        return path.is_file() and audio.starts_like_sound(path)

    return [path for path in files if path in known or is_other_sound(path)]


def find(inputs: Sequence[PathLike], reading: Reading, main: str = "audio") -> Found:
    """Recordings among files and folders. With `main="epg"`, an entry is an EPG file, and its sound is optional."""
    found, companions = Found(), Companions()
    tables = Tables(companions)
    labels = Path(reading.labels) if reading.labels else None
    if labels and not labels.exists():
        raise PalatoError(f"{labels}: no such file or folder")
    seen: set[str] = set()
    used: set[Path | None] = set()
    searched: list[Path] = []
    for given in map(Path, inputs):
        if not os.path.exists(given):  # noqa: PTH110 (which would raise for a name that is too long)
            found.failures.append(f"{given}: no such file or folder")
            continue
        root, mains = given.parent, [given]
        if is_folder := given.is_dir():
            root, files = given, list(files_below(given, found.failures))
            mains = _sounds(files) if main == "audio" else list(filter(_is_epg, files))
            searched += files
        if not mains:
            found.failures.append(f"{given}: holds no {'recordings' if main == 'audio' else 'EPG files'}")
        stems = {(path.parent, path.stem) for path in mains}
        for path in mains:
            entry = _with_companions(Entry(root, path.relative_to(root), ""), main, labels, companions, stems)
            used.update([path, entry.epg, *entry.label_files])
            row = tables.row(root, entry.relative, is_in_folder=is_folder)
            if (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                speaker = speaker_from(root, entry.relative, entry.stem, row, reading.speaker_pattern)
                found.entries.append(replace(entry, speaker=speaker, metadata=row))
    _mark_copies(found)
    _refuse_shared_labels(found, labels)
    found.unpaired = _unpaired([path for path in searched if path not in used], found.entries, labels)
    if found.unpaired:
        found.notes.append(counted("Files that look like labels or EPG and are not used", found.unpaired))
    if labels and labels.is_dir() and found.entries:
        found.notes += _on_label_folder(labels, used, is_whole=bool(searched))
    found.notes += tables.notes()
    return found


def _with_companions(
    bare: Entry, main: str, labels: Path | None, companions: Companions, stems: set[tuple[Path, str]]
) -> Entry:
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
        own_folder = absolute(path).parent.name
        folders = [labels / bare.relative.parent, labels / own_folder, labels] if labels else [path.parent]
        if not labels and path.parent.name.lower() in AUDIO_FOLDERS:  # Festival's layout.
            folders.append(path.parent.parent / "lab")
        candidates = (beside(folder, PHONE_SUFFIXES + WORD_SUFFIXES) for folder in folders)
        label_files = [file for file in next(filter(None, candidates), []) if file not in (contacts, path)]
    return replace(bare, audio=sound, epg=contacts, label_files=tuple(label_files))


def _place(entry: Entry) -> Path:
    """A recording's folder, with `wav/` and `flac/` as one."""
    folder = Path(os.path.realpath(entry.path.parent))
    return folder.parent if folder.name.lower() in AUDIO_FOLDERS else folder


def _format_rank(entry: Entry) -> int:
    suffix = entry.path.suffix.lower()
    return audio.SUFFIXES.index(suffix) if suffix in audio.SUFFIXES else len(audio.SUFFIXES)


def _mark_copies(found: Found) -> None:
    """Of one recording in several formats, the best keeps the labels, so that each phone counts once."""
    originals: dict[tuple[Path, str], Entry] = {}
    for entry in sorted(found.entries, key=lambda own: (not own.label_files, _format_rank(own))):
        originals.setdefault((_place(entry), entry.stem), entry)
    copies = []
    for number, entry in enumerate(found.entries):
        original = originals[_place(entry), entry.stem]
        if original is not entry and set(entry.label_files) <= set(original.label_files):
            found.entries[number] = replace(entry, label_files=(), copy_of=original.path)
            if entry.label_files:
                copies.append(f"{entry.path} (beside {original.path.name})")
    if copies:
        found.notes.append(counted("Recordings whose labels count once, with their copy in another format", copies))


def _refuse_shared_labels(found: Found, labels: Path | None) -> None:
    """Recordings that would get the same labels are refused, but for one whose sub-folder is the labels' own."""
    claims: dict[tuple[Path, str], list[Entry]] = defaultdict(list)
    is_of_many = labels is not None and labels.is_file() and covers_many(labels)
    for entry in found.entries:
        if entry.label_files:
            file = entry.label_files[0]
            claims[Path(os.path.realpath(file.parent), file.name), entry.stem if is_of_many else ""].append(entry)
    for rivals in (own for own in claims.values() if len(own) > 1):
        file = rivals[0].label_files[0]
        parallel = [entry for entry in rivals if labels and file.parent == labels / entry.relative.parent != labels]
        for entry in rivals:
            if parallel != [entry]:
                other = rivals[1] if entry is rivals[0] else rivals[0]
                found.refused.append(entry)
                found.failures.append(
                    f"{entry.path}: {file} could as well be the labels of {other.path}; "
                    "give --labels a folder with the same sub-folders as the recordings have"
                )
    refused = {entry.path for entry in found.refused}
    found.entries = [entry for entry in found.entries if entry.path not in refused]


def _is_stray(path: Path) -> bool:
    """Whether a file looks like labels, and is no note or result."""
    if path.name.lower().endswith(RESULT_SUFFIXES) or _NOT_LABELS.fullmatch(path.name):
        return False
    return path.is_file() and looks_like_labels(path)


def _unpaired(unused: Sequence[Path], entries: Sequence[Entry], labels: Path | None) -> list[Path]:
    """Labels beside recordings are not wanted where `--labels` names others, nor are results among the input."""
    results = {path.with_name(path.name.removesuffix(".palato.json")) for path in unused if path.suffix == ".json"}
    strays = [path for path in unused if path.suffix.lower() == ".epg" or (not labels and _is_stray(path))]
    return [path for path in dict.fromkeys(strays) if entries and path.with_suffix("") not in results]


def _on_label_folder(labels: Path, used: set[Path | None], *, is_whole: bool) -> Iterator[str]:
    """Where single recordings were named, the folder's other files are no surprise, unless none was of use."""
    files = list(files_below(labels, []))
    unused = [path for path in files if path not in used and _is_stray(path)]
    if used.isdisjoint(files):
        title = f"--labels {labels} matches no recording, by name and sub-folder"
        yield counted(f"{title}; its label files", unused) if unused else title
    elif unused and is_whole:
        yield counted(f"Files in --labels {labels} that match no recording", unused)
