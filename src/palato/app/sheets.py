"""Sheets to print: a visit's, which is kept as it was, and the comparison of two groups of tokens."""

import datetime
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from palato.analysis import build
from palato.app import names, verdicts
from palato.app.clinic import READY, Clinic
from palato.app.folder import Client, Take
from palato.app.listening import open_watched, version_of
from palato.app.records import write_text
from palato.app.worker import Job
from palato.assessment.records import Sound
from palato.comparison.contrast import Comparison, Side
from palato.comparison.tokens import Token, phone_token, whole_token
from palato.errors import PalatoError
from palato.formats.labels import Interval
from palato.views.assessment import assessment_sheet

_PREFIX = "sheet made "


@dataclass(frozen=True)
class Gathered:
    """The rows of some takes, and those of the takes that have none yet or cannot have any."""

    sounds: list[Sound]
    waiting: int
    failed: list[str]
    progress: float

    @staticmethod
    def of(clinic: Clinic, takes: Iterable[Take]) -> "Gathered":
        standings = {take: clinic.standing(take, is_urgent=False) for take in takes if take.notes().is_assessed}
        waiting = [take for take, standing in standings.items() if standing.is_under_way]
        sounds = verdicts.sounds_of(take for take, standing in standings.items() if standing.state == READY)
        counted = {sound.file for sound in sounds} | {take.path for take in waiting}
        failed = [f"{take.name} ({take.date})" for take in standings if take.path not in counted]
        return Gathered(sounds, len(waiting), failed, 1 - len(waiting) / max(len(standings), 1))


def _answer(html: str | None, progress: float = 1, notes: Iterable[str] = ()) -> dict[str, Any]:
    return {"html": html, "progress": progress, "notes": list(notes)}


def kept(client: Client) -> list[Path]:
    """The latest first."""
    return sorted(client.folder.glob(f"*/{_PREFIX}*.html"), key=lambda path: (path.parent, path.stem), reverse=True)


def find_kept(client: Client, date: str, name: str) -> Path:
    for path in kept(client):
        if (path.parent.name, path.stem) == (date, name):
            return path
    raise PalatoError("That sheet is no longer here.")


def sheet(clinic: Clinic, client: str, date: str) -> dict[str, Any]:
    """A visit's sheet, with the progress up to it. A copy is kept, unless the visit has one that is the same."""
    owner, date = clinic.folder.client(client), names.checked_date(date)
    gathered = Gathered.of(clinic, (take for take in owner.takes() if take.date <= date))
    if gathered.waiting:
        return _answer(None, gathered.progress)
    html = assessment_sheet(owner.name, gathered.sounds, model=clinic.model.name)
    earlier = [path for path in kept(owner) if path.parent.name == date]
    if not any(path.read_bytes() == html.encode() for path in earlier):
        name = names.unused(f"{_PREFIX}{datetime.datetime.now():%Y-%m-%d %H.%M}", (path.stem for path in earlier))
        write_text(owner.folder / date / f"{name}.html", html)
    notes = [f"Left out, as they are not analysed: {', '.join(gathered.failed)}."] if gathered.failed else []
    return _answer(html, notes=notes)


def kept_sheet(clinic: Clinic, client: str, date: str, name: str) -> dict[str, Any]:
    return _answer(find_kept(clinic.folder.client(client), date, name).read_text(encoding="utf-8", errors="replace"))


def compare(clinic: Clinic, client: str, a: dict, b: dict) -> dict[str, Any]:
    """Each side has a `name` and `members`: a take's `path` with a token's `id`, or with none for all its speech."""
    takes = {member["path"]: clinic.folder.take(member["path"]) for side in (a, b) for member in side["members"]}
    key = json.dumps([a, b, [version_of(take, clinic.model) for take in takes.values()]])
    job = clinic.worker.job(key, lambda job: _comparison(clinic, client, takes, (a, b), job), is_urgent=True)
    if not job.is_done:
        return _answer(None, job.progress)
    failure = job.failure
    clinic.worker.forget(key)
    if failure:
        raise PalatoError(failure)
    return _answer(job.result)


def _comparison(clinic: Clinic, client: str, takes: Mapping[str, Take], sides: tuple[dict, dict], job: Job) -> str:
    tokens: dict[tuple[str, str], Token] = {}
    for done, (path, take) in enumerate(takes.items()):

        def report(share: float, done: int = done) -> None:
            job.report((done + share) / len(takes))

        analysis, title = build(open_watched(take, report), clinic.model), f"{take.name} ({take.date})"
        tokens[path, ""] = whole_token(analysis, title, client)
        for each in take.notes().tokens:
            tokens[path, each.id] = phone_token(
                analysis, Interval(each.start, each.end, each.name), None, title, client
            )
    try:
        a, b = (Side(side["name"], [tokens[each["path"], each["id"]] for each in side["members"]]) for side in sides)
    except KeyError:
        raise PalatoError("A token is no longer here: another tab may have deleted it.") from None
    first, *later = sorted({take.date for take in takes.values()})
    return Comparison(a, b, subject=f"{client}, {first} to {later[-1]}" if later else f"{client}, {first}").sheet()


SHEETS = (sheet, kept_sheet, compare)
