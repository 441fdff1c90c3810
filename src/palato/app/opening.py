"""Files that the user opens: sounds, their transcripts and labels, and what release 0.1.0's "Save work" made."""

import base64
import hashlib
import io
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import soundfile

from palato.app import metadata, names, verdicts
from palato.app.folder import Client, Folder, Notes, Take, Token, is_sound
from palato.errors import PalatoError
from palato.formats.audio import open_audio
from palato.formats.files import atomic, digest
from palato.views.page import MOST_SECONDS

_LABEL_SUFFIXES = (".txt", ".lab", ".TextGrid")
_WORK_FORMAT = 1


@dataclass(frozen=True)
class Opened:
    take: Take
    is_new: bool


def check_length(seconds: float) -> None:
    if seconds > MOST_SECONDS + 1:
        raise PalatoError(f"longer than the page's limit of {MOST_SECONDS // 60} minutes; cut it into parts")


def suffix_for(name: str) -> str:
    """A sound is known by its content, but the commands look for it by its ending."""
    return PurePath(name).suffix if is_sound(name) else ".wav"


def _name_for(file_name: str) -> str:
    return names.made_safe(PurePath(file_name).stem if is_sound(file_name) else file_name)


def open_sound(upload: Path, name: str, client: Client, date: str) -> Opened:
    """Move an uploaded sound into a visit, byte for byte, unless the client has it already."""
    try:
        check_length(open_audio(upload).stated_seconds)
    except PalatoError as error:
        raise PalatoError(f"{name}: {str(error).removeprefix(f'{upload}: ')}") from error
    source = digest(upload)
    if known := next((take for take in client.takes() if take.notes().source == source), None):
        return Opened(known, is_new=False)
    take = client.new_take(date, _name_for(name), suffix_for(name))
    take.save(Notes(source))
    upload.rename(take.sound)
    metadata.enter_if_possible([take])
    return Opened(take, is_new=True)


def open_labels(upload: Path, name: str, take: Take) -> None:
    """Put a transcript or TextGrid beside its take, unless the user has one there."""
    suffix = next((each for each in _LABEL_SUFFIXES if name.lower().endswith(each.lower())), None)
    if not suffix:
        raise PalatoError(f"{name}: not a transcript or a TextGrid")
    path = take.beside(suffix)
    is_the_pages = suffix == ".TextGrid" and not verdicts.has_own_grid(take)
    if is_the_pages or not path.exists():
        upload.replace(path)
    elif digest(path) != digest(upload):
        raise PalatoError(f"{name}: not opened, since {take.name} has another such file already")


@dataclass(frozen=True)
class _SavedTake:
    """`source` is the same in every file that holds this take. `pinned` is a token's id, or empty."""

    source: str
    title: str
    written_date: str
    sound: bytes
    tokens: list[Token]
    pinned: str


def _saved_takes(work: Mapping[str, Any]) -> Iterator[_SavedTake]:
    if work["palatoWork"] != _WORK_FORMAT:
        raise ValueError("another format")
    seen: Counter[str] = Counter()

    def identify(*parts: object) -> str:
        """Equal takes or tokens within one file are told apart by their order."""
        name = hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]
        seen[name] += 1
        return f"{name}-{seen[name]}"

    for saved in work["takes"]:
        title, date, sound = (str(saved["data"][name]) for name in ("title", "date", "audio"))
        source = identify(title, date, sound)
        marks = [(float(start), float(end), str(name)) for start, end, name in saved["marks"]]
        if not all(0 <= start <= end < math.inf for start, end, _ in marks):
            raise ValueError("a token has no place in time")
        tokens = [Token(identify(source, *mark), *mark) for mark in marks]
        pinned = tokens[saved["pinned"]].id if saved["pinned"] >= 0 else ""
        wav = base64.b64decode(sound, validate=True)
        soundfile.info(io.BytesIO(wav))
        yield _SavedTake(source, title, date, wav, tokens, pinned)


def open_work(upload: Path, name: str, folder: Folder, client: Client, date: str) -> list[Opened]:
    """Add whatever the folder lacks of a saved-work file: takes, tokens and the pinned target.

    The upload's first line gives the day for each date that the browser could read. Other takes get `date`.
    """
    try:
        with upload.open("rb") as file:
            days = {text: names.checked_date(day) for text, day in json.loads(file.readline()).items()}
            saved_takes = list(_saved_takes(json.load(file)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, soundfile.LibsndfileError) as error:
        raise PalatoError(f"{name}: not work that palato saved, or damaged") from error
    known, opened = folder.by_source(), []
    for saved in saved_takes:
        if not (take := known.get(saved.source)):
            take = client.new_take(days.get(saved.written_date, date), _name_for(saved.title), ".wav")
            take.save(Notes(saved.source))
            with atomic(take.sound) as draft:
                draft.write_bytes(saved.sound)
            metadata.enter_if_possible([take])
        _add_tokens(take, saved)
        opened.append(Opened(take, is_new=saved.source not in known))
    return opened


def _add_tokens(take: Take, saved: _SavedTake) -> None:
    notes = take.notes()
    present = {token.id for token in notes.tokens}
    added = [token for token in saved.tokens if token.id not in present]
    notes.tokens += added
    verdicts.save_notes(take, notes)
    if any(token.id == saved.pinned for token in added):
        settings = take.client.settings()
        settings.pinned = saved.pinned
        take.client.save(settings)
