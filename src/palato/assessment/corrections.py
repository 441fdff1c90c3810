"""A person's corrections: a small table of their own that outranks what the model heard.

A correction names its recording, word, attempt and sound. One that also has its sound's time and target finds its
place again when another model counts the attempts or the sounds differently.
"""

import math
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from palato.assessment.context import is_consonant, is_same, traits_of
from palato.assessment.processes import NOTHING, Rules, load_rules, with_processes
from palato.assessment.records import (
    NO,
    RIGHT,
    UNNAMED,
    UNSURE,
    VERDICTS,
    WRONG,
    YES,
    Sound,
    added_position,
    attempts_of,
    word_key,
)
from palato.errors import PalatoError, naming
from palato.formats.files import atomic
from palato.formats.tables import csv_line, header_line
from palato.formats.text import number, read_table

FILE_NAME = "corrections.csv"
_NO_SOUND = {NOTHING, "–", "—", "∅", "none"}
_PICKS = {"": "", YES: YES, "y": YES, "x": YES, "true": YES, "1": YES, NO: NO, "n": NO, "false": NO, "0": NO}
# How far from a saying a correction's time may lie: models differ a little on where a word begins and ends.
_SLACK_SECONDS = 0.15
_WORD_SECONDS = 0.8


@dataclass(frozen=True)
class Correction:
    """A row of the corrections file. It sets a sound's verdict, picks an attempt, or both.

    Attributes:
        file: The recording, as `sounds.csv` names it or by its path from the corrections file.
        attempt: May be None if the word was said once.
        sound: The sound's number in the word ("2", or "2+" for one added after it), or its IPA.
        verdict: "right", "wrong" or "unsure". Without one, `heard` decides.
        heard: IPA, "-" for a sound that was left out, or empty to keep the model's.
        pick: "yes" if this attempt is the child's, "no" if it is not.
        target, start: The sound's IPA and time in seconds when it was corrected, if known.
        own_cells: (column, text) for the columns that a person added, such as one for her remarks.
    """

    file: str
    word: str
    attempt: int | None = None
    sound: str = ""
    verdict: str = ""
    heard: str = ""
    pick: str = ""
    target: str = ""
    start: float | None = None
    own_cells: tuple[tuple[str, str], ...] = ()

    @staticmethod
    def of(sound: Sound, verdict: str, heard: str | None = None) -> "Correction":
        """A verdict on a row. `heard` is "" for a deletion; None keeps what was heard, if that fits the verdict."""
        if heard is None:
            heard = _kept_heard(sound, verdict)
        heard = _heard(heard or NOTHING)
        verdict = verdict or _verdict_for(heard, sound.target)
        return Correction(
            sound.file, sound.word, sound.attempt, sound.sound, verdict, heard, target=sound.target, start=_start(sound)
        )

    @staticmethod
    def picking(sound: Sound, pick: str = YES) -> "Correction":
        """Say of the attempt that a row belongs to whether it is the child's."""
        return Correction(sound.file, sound.word, sound.attempt, pick=pick, start=_start(sound))

    def __str__(self) -> str:
        parts = {"attempt": self.attempt, "sound": self.sound}
        return ", ".join([self.file, repr(self.word), *(f"{name} {value}" for name, value in parts.items() if value)])


COLUMNS = tuple(field.name for field in fields(Correction) if field.name != "own_cells")


def _start(sound: Sound) -> float | None:
    return sound.start if sound.is_found else None


def read_corrections(path: Path, on_bad_row: Callable[[str], None] | None = None) -> list[Correction]:
    """The rows of a corrections file as any spreadsheet saves it; none if there is no such file.

    A row that cannot be understood is an error or, given `on_bad_row`, is described to that and left out.
    """
    if not path.is_file() or not path.stat().st_size:
        return []
    corrections = []
    with naming(path):
        for line, row in read_table(path, "file", "word").records():
            try:
                corrections.append(_parsed(row, line))
            except PalatoError as error:
                if not on_bad_row:
                    raise
                on_bad_row(f"{path}: {error}. That row is not used")
    return corrections


def write_corrections(path: Path, corrections: Sequence[Correction]) -> None:
    """Write the whole file. Of two rows on one sound, the later counts."""
    added = list(dict.fromkeys(name for each in corrections for name, _ in each.own_cells))
    # Without the byte-order mark, Excel would show the file in an older encoding, and save it without its IPA.
    with atomic(path) as draft, draft.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        file.write(header_line([*COLUMNS, *added]))
        for each in corrections:
            file.write(csv_line([*(getattr(each, name) for name in COLUMNS), *map(dict(each.own_cells).get, added)]))


def _parsed(row: dict[str, str], line: int) -> Correction:
    cells = {name: row.get(name, "") for name in COLUMNS}
    verdict, pick = cells["verdict"].casefold(), _PICKS.get(cells["pick"].casefold())
    attempt = number(cells["attempt"], line) if cells["attempt"] else None
    start = number(cells["start"], line) if cells["start"] else None
    try:
        if not (cells["file"] and cells["word"]):
            raise PalatoError("needs a file and a word")
        if verdict not in ("", *VERDICTS):
            raise PalatoError(f"the verdict {verdict!r} is not right, wrong or unsure")
        if pick is None:
            raise PalatoError(f"pick is {cells['pick']!r}, not yes or no")
        if attempt is not None and (attempt < 1 or not attempt.is_integer()):
            raise PalatoError("attempts count from 1")
        if not (verdict or cells["heard"] or pick):
            raise PalatoError("needs a verdict, what was heard, or a pick")
        if cells["heard"] and not (cells["sound"] or cells["target"]):
            raise PalatoError("needs the sound, by its number in the word")
        heard = _heard(cells["heard"])
        if heard == UNNAMED and not verdict:
            raise PalatoError(
                f'{UNNAMED} needs a verdict; if you typed IPA there, type it again and save as "CSV UTF-8"'
            )
    except PalatoError as error:
        raise PalatoError(f"line {line}: {error}") from error
    sound = cells["sound"].removesuffix(".0")
    # A spreadsheet that saves in an older encoding turns IPA into question marks; the sound's number still holds.
    target = cells["target"] if traits_of(cells["target"]) else ""
    whole = None if attempt is None else int(attempt)
    own_cells = tuple((name, cell) for name, cell in row.items() if name not in COLUMNS)
    return Correction(cells["file"], cells["word"], whole, sound, verdict, heard, pick, target, start, own_cells)


def _heard(cell: str) -> str:
    phone = unicodedata.normalize("NFC", cell).strip("/[] ")
    if phone.casefold() in _NO_SOUND:
        return NOTHING
    if phone not in ("", UNNAMED) and not traits_of(phone):
        raise PalatoError(
            f"{phone!r} is not one sound in IPA, such as t, ʃ or θ; write {NOTHING} for one that was left out"
        )
    return phone


def _verdict_for(heard: str, target: str) -> str:
    return RIGHT if is_same("" if heard == NOTHING else heard, target) else WRONG


def apply_corrections(
    sounds: Sequence[Sound], corrections: Iterable[Correction], rules: Rules | None = None
) -> tuple[list[Sound], list[str]]:
    """One recording's rows under its corrections, and a line for each correction that found no place.

    The caller chooses the corrections that belong to the recording; their `file` is not looked at.
    """
    attempts = attempts_of(sounds)
    by_word: dict[str, list[list[Sound]]] = {}
    for attempt in attempts:
        by_word.setdefault(word_key(attempt[0].word), []).append(attempt)
    unused = []
    for correction in corrections:
        own = by_word.get(word_key(correction.word), [])
        try:
            if (found := _attempt_for(correction, own)) is None:
                found = _missed_attempt(own, correction.start or 0.0)
                _correct(found, correction)
                attempts.insert(attempts.index(own[-1]) + 1, found)
                own.append(found)
            else:
                _correct(found, correction)
        except PalatoError as error:
            unused.append(f"{correction}: {error}")
    rules = rules or load_rules()
    return [sound for attempt in attempts for sound in with_processes(attempt, rules)], unused


def anchored(correction: Correction, sounds: Sequence[Sound]) -> Correction:
    """A typed correction with the time of the saying, and the target of the sound, that it names in these rows."""
    attempts = attempts_of(sound for sound in sounds if word_key(sound.word) == word_key(correction.word))
    try:
        attempt = _attempt_for(correction, attempts)
    except PalatoError:
        return correction
    if correction.start is not None or not (attempt and attempt[0].is_found):
        return correction
    target = correction.target or next((sound.target for sound in attempt if sound.sound == correction.sound), "")
    return replace(correction, start=round((attempt[0].start + attempt[-1].end) / 2, 3), target=target)


def _attempt_for(correction: Correction, attempts: list[list[Sound]]) -> list[Sound] | None:
    """The saying at a correction's time, or else of its number. None if the model found no saying at that time."""
    if not attempts:
        raise PalatoError("this word was not asked for")
    found = [attempt for attempt in attempts if attempt[0].is_found]
    if (time := correction.start) is not None and found:

        def distance(attempt: list[Sound]) -> tuple[float, bool]:
            gap = max(attempt[0].start - time, time - attempt[-1].end, 0)
            if attempt[0].start == attempt[-1].end:  # A missed saying, of which one moment is known.
                gap = max(gap - _WORD_SECONDS, 0)
            return gap, attempt[0].attempt != correction.attempt

        nearest = min(found, key=distance)
        return nearest if distance(nearest)[0] <= _SLACK_SECONDS else None
    if correction.attempt is None and len(attempts) > 1:
        raise PalatoError(f"the word has {len(attempts)} attempts; say which")
    if found and (correction.attempt or 1) > len(attempts):
        raise PalatoError(f"its last attempt is number {len(attempts)}")
    return attempts[min(correction.attempt or 1, len(attempts)) - 1]


def _missed_attempt(attempts: list[list[Sound]], time: float) -> list[Sound]:
    """Rows for a saying that a person corrected and this model did not find, so that the corrections still count."""
    return [
        replace(
            sound, attempt=len(attempts) + 1, start=time, end=time, heard=sound.target, score=math.nan, verdict=UNSURE,
            checked=False, pick="", note="this saying was not found again",
        )
        for sound in attempts[0]
        if sound.target
    ]  # fmt: skip


def _correct(attempt: list[Sound], correction: Correction) -> None:
    """Change an attempt's rows in place. A verdict that names no sound is for all of them."""
    if correction.verdict or correction.heard:
        if correction.sound or correction.target:
            indices = [_index_for(correction, attempt)]
        else:
            indices = list(range(len(attempt)))
        for index in indices:
            attempt[index] = _corrected(attempt[index], correction)
    if correction.pick:
        attempt[:] = [replace(sound, pick=correction.pick) for sound in attempt]


def _index_for(correction: Correction, attempt: list[Sound]) -> int:
    """Where a correction's sound is. A row is made for an added sound that the model did not hear."""
    numbers = [sound.sound for sound in attempt]
    if correction.sound.endswith("+"):
        return numbers.index(correction.sound) if correction.sound in numbers else _add_row(correction.sound, attempt)
    is_numbered = correction.sound.isdecimal()
    target = correction.target if is_numbered or not correction.sound else correction.sound.strip("/[] ")
    if not target:
        if correction.sound not in numbers:
            raise PalatoError("the word has no sound of that number")
        return numbers.index(correction.sound)
    matches = [index for index, sound in enumerate(attempt) if is_same(sound.target, target)]
    if matches and is_numbered:
        return min(matches, key=lambda index: abs(int(numbers[index]) - int(correction.sound)))
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise PalatoError(f"the word has {target} {len(matches)} times; give the sound's number")
    # Another pronunciation of the word was chosen this time, with another vowel in that place.
    if correction.sound in numbers and not is_consonant(target):
        index = numbers.index(correction.sound)
        if not is_consonant(attempt[index].target):
            return index
    raise PalatoError(f"the word has no {target}")


def _add_row(name: str, attempt: list[Sound]) -> int:
    numbers = ["0", *(sound.sound for sound in attempt)]
    if name[:-1] not in numbers:
        raise PalatoError("the word has no sound of that number")
    index = numbers.index(name[:-1])
    time = attempt[index - 1].end if index else attempt[0].start
    position = added_position(index, len(attempt))
    row = replace(attempt[0], sound=name, position=position, start=time, end=time, target="", heard="", score=math.nan)
    attempt.insert(index, row)
    return index


def _corrected(sound: Sound, correction: Correction) -> Sound:
    verdict = correction.verdict
    if correction.heard:
        heard = "" if correction.heard == NOTHING else correction.heard
        verdict = verdict or _verdict_for(correction.heard, sound.target)
    else:
        heard = _kept_heard(sound, verdict)
    return replace(sound, verdict=verdict, heard=heard, checked=True, note="")


def _kept_heard(sound: Sound, verdict: str) -> str:
    """What was heard, for a verdict that does not say."""
    if verdict == sound.verdict:
        return sound.heard
    if verdict == RIGHT:
        return sound.target
    names_an_error = sound.is_found and sound.verdict != RIGHT and not is_same(sound.heard, sound.target)
    return sound.heard if names_an_error or verdict == UNSURE else UNNAMED
