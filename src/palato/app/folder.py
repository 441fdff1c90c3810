"""The folder that holds the page's work, and its clients and takes.

    metadata.csv                      each recording's speaker, date and language
    Ana/metadata.csv                  the same, for commands that are given one client
    Ana/2027-01-04/cat.wav            the sound, as it was recorded or opened
    Ana/2027-01-04/cat.txt            what was asked for, or said
    Ana/2027-01-04/cat.TextGrid       words, phones, verdicts and tokens
    Ana/2027-01-04/corrections.csv    the therapist's verdicts
    Ana/2027-01-04/sounds.csv         all verdicts
    Ana/2027-01-04/sheet ….html       each sheet that was made

Folders named `.palato` hold what only the page reads. Nothing is kept in memory, so a user may also change the folder
with other programs.
"""

import datetime
import functools
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath

import platformdirs

from palato.app import names
from palato.app.records import HIDDEN, read_record, write_record
from palato.assessment.dates import visit_date
from palato.errors import PalatoError
from palato.formats import audio
from palato.formats.text import read_text


def default_folder() -> Path:
    """In the user's own application data, which no cloud service syncs and no roaming profile carries."""
    return platformdirs.user_data_path("palato", appauthor=False, roaming=False) / "clients"


def is_sound(name: str) -> bool:
    return not name.startswith(".") and name.lower().endswith(audio.SUFFIXES)


def _holds_a_sound(folder: Path) -> bool:
    with os.scandir(folder) as entries:
        return any(is_sound(entry.name) for entry in entries)


def _sounds_below(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if sounds := list(filter(is_sound, files)):
            yield Path(parent), sounds


@dataclass
class Token:
    """A stretch that the user marked, in seconds."""

    id: str
    start: float
    end: float
    name: str


@dataclass
class Notes:
    """What the page knows of a take besides its files.

    `source` tells where it came from: a recording's key, or the digest of what was opened. `language` is empty where
    it is the client's, and `is_assessed` says that the transcript is a list of words that were asked for. By its `id`,
    a token in the bin finds the take again, wherever that has moved; two clients may have takes of one `source`.
    """

    source: str = ""
    id: str = ""
    language: str = ""
    channel: int | None = None
    is_assessed: bool = False
    tokens: list[Token] = field(default_factory=list)


@dataclass
class Settings:
    """A client's language, the word list in use, and the id of the token that is pinned."""

    language: str = ""
    word_list: str = ""
    pinned: str = ""


@dataclass(frozen=True)
class Client:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def settings(self) -> Settings:
        return Settings(**read_record(self.folder / HIDDEN / "client.json"))

    def save(self, settings: Settings) -> None:
        write_record(self.folder / HIDDEN / "client.json", asdict(settings))

    def sounds(self) -> Iterator[tuple[Path, list[str]]]:
        """Each of its folders that has recordings, with their names."""
        return _sounds_below(self.folder)

    def takes(self, date: str | None = None) -> list["Take"]:
        """By date, and in the order in which they were made."""
        takes = [
            Take(self, folder / name)
            for folder, sounds in self.sounds()
            if not date or self.date_of(folder) in (date, "")
            for name in sounds
        ]
        wanted = [take for take in takes if not date or take.date == date]
        return sorted(wanted, key=lambda take: (take.date, take.sound.stat().st_mtime_ns, take.name))

    def dates(self) -> list[str]:
        """Those of its visits. This is asked of every client at each change, so it reads as little as it can."""
        dates = set()
        for path in self.folder.iterdir():
            if path.is_dir() and (date := self.date_of(path)) and _holds_a_sound(path):
                dates.add(date)
            elif is_sound(path.name):
                dates.add(Take(self, path).date)
            elif not path.name.startswith("."):
                dates |= {Take(self, folder / name).date for folder, sounds in _sounds_below(path) for name in sounds}
        return sorted(dates)

    def date_of(self, folder: Path) -> str:
        """The date in the name of one of its folders, if that can be read in only one way."""
        try:
            return visit_date(folder.relative_to(self.folder) / "recording", {})
        except PalatoError:
            return ""

    def new_take(self, date: str, name: str, suffix: str) -> "Take":
        """A take that does not exist yet, under `name` or the next free one."""
        folder = self.folder / names.checked_date(date)
        return Take(self, folder / (names.unused(name, names_in(folder)) + suffix))


def names_in(folder: Path) -> list[str]:
    """The names that a new take cannot have, since it would adopt the files that bear them."""
    files = [path.stem for path in folder.glob("*")]
    return [*files, *(path.name for path in (folder / HIDDEN / "takes").glob("*")), "sounds", "corrections"]


@dataclass(frozen=True)
class Take:
    """One recording, with the files that share its name."""

    client: Client
    sound: Path

    @property
    def name(self) -> str:
        return self.sound.stem

    @property
    def path(self) -> str:
        """From the page's folder, with forward slashes."""
        return self.sound.relative_to(self.client.folder.parent).as_posix()

    @functools.cached_property
    def date(self) -> str:
        """Its folder's or, for a file that the user put elsewhere, the file's own."""
        named = self.client.date_of(self.sound.parent)
        return named or datetime.date.fromtimestamp(self.sound.stat().st_mtime).isoformat()

    @property
    def hidden(self) -> Path:
        """The folder for its notes and its analysis."""
        return self.sound.parent / HIDDEN / "takes" / self.name

    def beside(self, suffix: str) -> Path:
        return self.sound.with_name(self.name + suffix)

    def text(self) -> str:
        return read_text(self.beside(".txt")).strip() if self.beside(".txt").is_file() else ""

    def language(self) -> str:
        return self.notes().language or self.client.settings().language

    def notes(self) -> Notes:
        record = read_record(self.hidden / "notes.json")
        tokens = [Token(**token) for token in record.pop("tokens", [])]
        return Notes(**record, tokens=tokens)

    def save(self, notes: Notes) -> None:
        write_record(self.hidden / "notes.json", asdict(notes))


@dataclass(frozen=True)
class Folder:
    root: Path

    @property
    def hidden(self) -> Path:
        return self.root / HIDDEN

    @property
    def incoming(self) -> Path:
        """Where an upload lies until it is whole."""
        return self.hidden / "incoming"

    def clients(self) -> list[Client]:
        folders = (path for path in self.root.iterdir() if path.is_dir() and not path.name.startswith("."))
        return sorted(map(Client, folders), key=lambda client: names.key(client.name))

    def find_client(self, name: str) -> Client | None:
        alike = [client for client in self.clients() if names.key(client.name) == names.key(name)]
        return next((client for client in alike if client.name == name), alike[0] if alike else None)

    def client(self, name: str) -> Client:
        if client := self.find_client(name):
            return client
        raise PalatoError(f"The client {name} is no longer here: another tab may have renamed or deleted it.")

    def client_or_new(self, name: str) -> Client:
        """For what must be kept even if its client has just gone."""
        return self.find_client(name) or Client(self.root / names.checked(name))

    def take(self, path: str) -> Take:
        client, *below = PurePosixPath(path).parts or [""]
        if below and is_sound(below[-1]) and not any(part.startswith(".") or "\\" in part for part in below):
            owner = self.client(client)
            sound = owner.folder.joinpath(*below)
            if sound.is_relative_to(owner.folder) and sound.is_file():
                return Take(owner, sound)
        raise PalatoError(f"{path} is no longer here: another tab may have renamed or deleted it.")

    def takes(self) -> Iterator[Take]:
        for client in self.clients():
            yield from client.takes()

    def by_source(self) -> dict[str, Take]:
        return {source: take for take in self.takes() if (source := take.notes().source)}
