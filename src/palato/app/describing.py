"""What the page asks to see. `views/assets/app/types.d.ts` gives the shape of each answer."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from palato.app import metadata, sheets, verdicts
from palato.app.bin import Bin
from palato.app.clinic import READY, Clinic
from palato.app.folder import Take, is_sound
from palato.app.lists import BUNDLED, WordLists
from palato.app.practice import phones_of, typical_palate
from palato.app.records import read_record
from palato.assessment.records import COLUMNS, UNSURE, WRONG, Sound, attempts_of, word_key
from palato.assessment.summary import Visit, visits_of
from palato.corpus.listing import counted
from palato.pronunciation import known_languages
from palato.timebase import nearest_frame
from palato.views.assessment import percent_range
from palato.views.page import unpacked_frames

Answer = dict[str, Any]

_MOST_PROCESSES = 4
_MOST_FOUND = 200


def ping(_: Clinic) -> None:
    """Answers at once, to show that the server is there."""


def clinic(own: Clinic) -> Answer:
    folder = own.folder
    languages = sorted(((language.tag, language.name) for language in known_languages()), key=lambda pair: pair[1])
    notes = []
    if loose := sorted(path.name for path in folder.root.iterdir() if is_sound(path.name)):
        notes.append(counted("Recordings that are in no client's folder, and so are not shown", loose))
    if metadata.is_users(folder.root):
        notes.append("This folder has a metadata table of your own, so palato adds no rows to it.")
    return {
        "folder": str(folder.root),
        "clients": [
            {"name": client.name, "language": client.settings().language, "dates": client.dates()}
            for client in folder.clients()
        ],
        "lists": [
            {"name": name, "words": words, "isBundled": name == BUNDLED}
            for name, words in WordLists(folder).all().items()
        ],
        "languages": [("", "Not set"), *languages],
        "bin": [item.described() for item in Bin(folder).items()],
        "notes": notes,
    }


def phones(_: Clinic, language: str) -> list[Answer]:
    return [{"ipa": phone, "contacts": typical_palate(phone)} for phone in phones_of(language)]


def _take(own: Take) -> Answer:
    return {
        "path": own.path,
        "name": own.name,
        "date": own.date,
        "text": own.text(),
        "isAssessed": own.notes().is_assessed,
        "language": own.language(),
    }


def take(own: Clinic, path: str) -> Answer:
    found = own.folder.take(path)
    return _take(found) | asdict(own.standing(found))


def frames(own: Clinic, path: str) -> Answer:
    return read_record(own.folder.take(path).hidden / "player.json")


def _tokens(own: Clinic, found: Take) -> list[Answer]:
    tokens = found.notes().tokens
    middles: list[list[int] | None] = [None] * len(tokens)
    if tokens and own.standing(found, is_urgent=False).state == READY:
        data = read_record(found.hidden / "player.json")
        times = np.array([(token.start + token.end) / 2 for token in tokens])
        middles = unpacked_frames(data)[nearest_frame(np.array(data["times"]), times)].tolist()
    return [asdict(token) | {"path": found.path, "frame": frame} for token, frame in zip(tokens, middles, strict=True)]


def recordings(own: Clinic, client: str) -> Answer:
    owner = own.folder.client(client)
    takes = owner.takes()
    return {
        "takes": list(map(_take, takes)),
        "tokens": [token for each in takes for token in _tokens(own, each)],
        "pinned": owner.settings().pinned,
    }


def _summary(counted_visit: Visit) -> Answer:
    consonants = counted_visit.consonants
    low, high = consonants.percent if consonants.total else (0, 0)
    seen = sorted(counted_visit.processes.items(), key=lambda pair: -pair[1].wrong)[:_MOST_PROCESSES]
    return {
        "date": counted_visit.date,
        "words": len(counted_visit.words),
        "percent": percent_range(consonants),
        "low": low,
        "high": high,
        "checked": counted_visit.checked,
        "processes": [f"{name} {tally.wrong} of {tally.total}" for name, tally in seen if tally.wrong],
    }


def _sayings(sounds: Sequence[Sound]) -> list[list[Answer]]:
    return [[dict(zip(COLUMNS, sound.cells(), strict=True)) for sound in rows] for rows in attempts_of(sounds)]


def visit(own: Clinic, client: str, date: str) -> Answer:
    owner = own.folder.client(client)
    standings = {each: own.standing(each) for each in owner.takes(date) if each.notes().is_assessed}
    answers: dict[Take, Answer] = {each: _take(each) | asdict(standings[each]) | {"sayings": []} for each in standings}
    sounds: list[Sound] = []
    for each, rows, unused in verdicts.judged(each for each in standings if standings[each].state == READY):
        answers[each]["sayings"] = _sayings(rows)
        answers[each]["notes"] += [f"a correction is not used ({line})" for line in unused]
        sounds += rows
    counted_visit = visits_of(sounds)[0] if sounds else None
    words = [
        {
            "spelling": word.spelling,
            "needsPick": word.needs_pick,
            **{verdict: sum(sound.verdict == verdict for sound in word.sounds) for verdict in (WRONG, UNSURE)},
        }
        for word in (counted_visit.words if counted_visit else ())
    ]
    return {
        "list": owner.settings().word_list,
        "takes": list(answers.values()),
        "words": words,
        "summary": _summary(counted_visit) if counted_visit else None,
        "palates": {phone: typical_palate(phone) for phone in {sound.target for sound in sounds if sound.target}},
    }


def progress(own: Clinic, client: str) -> Answer:
    owner = own.folder.client(client)
    gathered = sheets.Gathered.of(own, owner.takes())
    return {
        "waiting": gathered.waiting,
        "failed": gathered.failed,
        "visits": list(map(_summary, visits_of(gathered.sounds))),
        "sheets": [{"date": path.parent.name, "name": path.stem} for path in sheets.kept(owner)],
    }


def search(own: Clinic, client: str, word: str) -> Answer:
    """The words that start with what was typed, whole words first."""
    sought, found, waiting = word_key(word), [], 0
    for each in own.folder.client(client).takes() if sought else ():
        standing = own.standing(each, is_urgent=False)
        waiting += standing.is_under_way
        speech = read_record(each.hidden / "labels.json")["speech"] if standing.state == READY else []
        place = {"path": each.path, "name": each.name, "date": each.date}
        for _, _, words in speech:
            matching = (interval for interval in words if word_key(interval[2]).startswith(sought))
            found += [place | {"start": start, "end": end, "word": label} for start, end, label in matching]
    found.sort(key=lambda hit: word_key(hit["word"]) != sought)
    return {"found": found[:_MOST_FOUND], "total": len(found), "waiting": waiting}


QUESTIONS = (ping, clinic, phones, take, frames, recordings, visit, progress, search)
