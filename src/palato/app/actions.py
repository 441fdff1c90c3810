"""What the page asks to change.

Each action changes one small thing in the folder as it is now, and none sends back a tab's whole view of it. So two
tabs cannot undo each other's work. One that replaces a text also names the text that it expects to find.
"""

import math
import uuid
from dataclasses import replace

from palato.app import metadata, moving, names, sheets, verdicts
from palato.app.bin import Bin
from palato.app.clinic import Clinic
from palato.app.folder import Client, Settings, Take, Token
from palato.app.lists import WordLists
from palato.app.records import write_text
from palato.assessment.corrections import Correction
from palato.assessment.records import NO, VERDICTS, YES, Sound
from palato.errors import PalatoError
from palato.formats.audio import open_audio
from palato.pronunciation import find_language

_MOST_TRANSCRIPT_LETTERS = 100_000
_MOST_TOKEN_LETTERS = 60
_QUOTED_LETTERS = 200


def _language(tag: str) -> str:
    return find_language(tag).tag if tag else ""


def _free_client(clinic: Clinic, typed: str, renamed: Client | None = None) -> Client:
    name = names.checked(typed)
    if clinic.folder.find_client(name) not in (None, renamed) or (clinic.folder.root / name).is_file():
        raise PalatoError(f"There is a client called {name} already.")
    return Client(clinic.folder.root / name)


def add_client(clinic: Clinic, name: str, language: str) -> str:
    client = _free_client(clinic, name)
    client.save(Settings(_language(language)))
    return client.name


def edit_client(clinic: Clinic, client: str, name: str, language: str) -> None:
    old = clinic.folder.client(client)
    new = old if name == old.name else _free_client(clinic, name, old)
    old.save(replace(old.settings(), language=_language(language)))
    if new.name == old.name:
        metadata.enter(old.takes())
    else:
        clinic.forget(*old.takes())
        moving.settle_client(new, moving.move_client(old, new))


def delete_client(clinic: Clinic, client: str) -> dict[str, str]:
    owner = clinic.folder.client(client)
    clinic.forget(*owner.takes())
    return Bin(clinic.folder).add_client(owner).described()


def choose_list(clinic: Clinic, client: str, name: str) -> None:
    owner = clinic.folder.client(client)
    owner.save(replace(owner.settings(), word_list=name))


def save_list(clinic: Clinic, client: str, name: str, text: str, old_name: str, old_words: list) -> None:
    """The list is then this client's, and stays that of the others who had it."""
    saved = WordLists(clinic.folder).save(name, text, old_name, old_words)
    for each in clinic.folder.clients():
        if each.name == client or (old_name and each.settings().word_list == old_name):
            choose_list(clinic, each.name, saved)


def delete_list(clinic: Clinic, name: str) -> dict[str, str]:
    return Bin(clinic.folder).add_file(WordLists(clinic.folder).file(name), f"the word list {name}").described()


def delete_sheet(clinic: Clinic, client: str, date: str, name: str) -> dict[str, str]:
    path = sheets.find_kept(clinic.folder.client(client), date, name)
    return Bin(clinic.folder).add_file(path, f"the {name} ({client})").described()


def edit_take(clinic: Clinic, path: str, name: str, date: str, client: str, language: str) -> dict[str, str]:
    """Rename, date or refile a take. Returns where it then is."""
    take, owner, language = clinic.folder.take(path), clinic.folder.client(client), _language(language)
    name = take.name if name == take.name else names.checked(name)
    moved = take
    if (owner, date, name) != (take.client, take.date, take.name):
        moved = owner.new_take(date, name, take.sound.suffix)
        if moved.sound.parent == take.sound.parent and names.key(name) == names.key(take.name):
            moved = Take(owner, take.sound.with_stem(name))
        elif moved.name != name and name != take.name:
            raise PalatoError(f"That visit has a recording called {name} already.")
    # A take follows its client's language, unless it is given another.
    take.save(replace(take.notes(), language="" if language == owner.settings().language else language))
    if moved == take:
        metadata.enter([take])
    else:
        clinic.forget(take)
        moving.arrive(moved, moving.leave(take, moved))
    return {"client": owner.name, "date": moved.date, "path": moved.path}


def delete_take(clinic: Clinic, path: str) -> dict[str, str]:
    take = clinic.folder.take(path)
    clinic.forget(take)
    return Bin(clinic.folder).add_take(take).described()


def set_channel(clinic: Clinic, path: str, channel: int) -> None:
    take = clinic.folder.take(path)
    if not 1 <= channel <= open_audio(take.sound).channels:
        raise PalatoError(f"{take.name} has no channel {channel}.")
    take.save(replace(take.notes(), channel=channel))


def set_transcript(clinic: Clinic, path: str, text: str, old_text: str, is_assessed: bool) -> None:
    take, text = clinic.folder.take(path), text.strip()
    if len(text) > _MOST_TRANSCRIPT_LETTERS:
        raise PalatoError(f"A transcript holds up to {_MOST_TRANSCRIPT_LETTERS} characters.")
    present = take.text()
    if present.split() not in (old_text.split(), text.split()):
        raise PalatoError(
            f"The transcript was changed elsewhere meanwhile, to “{present[:_QUOTED_LETTERS]}”. "
            "Press Enter in the box again to replace that with yours."
        )
    if not text:
        take.beside(".txt").unlink(missing_ok=True)
    elif text != present:
        write_text(take.beside(".txt"), text + "\n")
    take.save(replace(take.notes(), is_assessed=is_assessed and bool(text)))


def cancel(clinic: Clinic, path: str) -> None:
    take = clinic.folder.take(path)
    if clinic.standing(take).is_under_way:
        clinic.job_for(take).is_cancelled = True


def retry(clinic: Clinic, path: str) -> None:
    clinic.forget(clinic.folder.take(path))


def _token_name(typed: str) -> str:
    if not (name := " ".join(typed.split())) or len(name) > _MOST_TOKEN_LETTERS:
        raise PalatoError(f"Type a name of up to {_MOST_TOKEN_LETTERS} letters.")
    return name


def _token(take: Take, token_id: str) -> Token:
    for token in take.notes().tokens:
        if token.id == token_id:
            return token
    raise PalatoError("That token is no longer here: another tab may have deleted it.")


def add_token(clinic: Clinic, path: str, start: float, end: float, name: str) -> None:
    take, name = clinic.folder.take(path), _token_name(name)
    if not 0 <= start < end < math.inf:
        raise PalatoError("Select a stretch of the recording first.")
    notes, start, end = take.notes(), round(start, 6), round(end, 6)
    if not any((token.start, token.end, token.name) == (start, end, name) for token in notes.tokens):
        notes.tokens.append(Token(uuid.uuid4().hex, start, end, name))
        verdicts.save_notes(take, notes)


def rename_token(clinic: Clinic, path: str, id: str, name: str) -> None:
    take = clinic.folder.take(path)
    notes = take.notes()
    notes.tokens[notes.tokens.index(_token(take, id))].name = _token_name(name)
    verdicts.save_notes(take, notes)


def delete_token(clinic: Clinic, path: str, id: str) -> dict[str, str]:
    take = clinic.folder.take(path)
    return Bin(clinic.folder).add_token(take, _token(take, id)).described()


def pin(clinic: Clinic, client: str, id: str) -> None:
    owner = clinic.folder.client(client)
    owner.save(replace(owner.settings(), pinned=id))


def _saying(take: Take, word: str, attempt: int) -> list[Sound]:
    rows = [sound for sound in verdicts.sounds_of([take]) if (sound.word, sound.attempt) == (word, attempt)]
    if not rows:
        raise PalatoError(f"{take.name} no longer has that attempt at {word}.")
    return rows


def correct(
    clinic: Clinic,
    path: str,
    version: str,
    word: str,
    attempt: int,
    sound: str,
    verdict: str = "",
    heard: str | None = None,
) -> None:
    """Set a sound's verdict, or what was heard for it. `version` is that of the analysis which the user saw."""
    take = clinic.folder.take(path)
    row = next((each for each in _saying(take, word, attempt) if each.sound == sound), None)
    if not row or clinic.standing(take).version != version:
        raise PalatoError(f"{take.name} was analysed again meanwhile. Check that sound once more.")
    if verdict not in VERDICTS and (verdict or heard is None):
        raise PalatoError("A verdict is right, wrong or unsure.")
    verdicts.correct(take, Correction.of(row, verdict, heard))


def pick(clinic: Clinic, path: str, word: str, attempt: int, is_childs: bool) -> None:
    take = clinic.folder.take(path)
    verdicts.pick(take.client.takes(take.date), _saying(take, word, attempt)[0], YES if is_childs else NO)


def restore(clinic: Clinic, id: str) -> str:
    return Bin(clinic.folder).restore(id)


def empty_bin(clinic: Clinic, ids: list) -> None:
    Bin(clinic.folder).empty(ids)


CHANGES = (
    add_client, edit_client, delete_client, choose_list, save_list, delete_list, delete_sheet,
    edit_take, delete_take, set_channel, set_transcript, cancel, retry,
    add_token, rename_token, delete_token, pin, correct, pick, restore, empty_bin,
)  # fmt: skip
