"""One row of `sounds.csv`: a target sound in one saying of a word, or a sound that was added to it."""

import itertools
import math
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from palato.formats.tables import Cell

RIGHT, WRONG, UNSURE = VERDICTS = ("right", "wrong", "unsure")
INITIAL, MEDIAL, FINAL = POSITIONS = ("initial", "medial", "final")
YES, NO = "yes", "no"
# What `heard` holds for a sound that a person marked wrong without saying what it was.
UNNAMED = "?"
NOT_FOUND = "word not found"
PROCESS_SEPARATOR = "; "


@dataclass(frozen=True, kw_only=True)
class Sound:
    """A row of `sounds.csv`.

    Attributes:
        word: The word as it was typed.
        attempt: Which saying of the word in its recording, from 1.
        position: "initial" before the word's first vowel, "final" after its last, otherwise "medial".
        start, end: Seconds. They are equal for a deletion, and NaN for a word that was not found.
        target, heard: IPA. `target` is empty for an added sound, and `heard` for a deletion.
        score: 0 to 1; higher is closer to the target. A correction leaves it as it is.
        verdict: "right", "wrong" or "unsure".
        process: The names of the processes, with "; " between. For an unsure sound they are a suspicion.
        checked: Whether a person confirmed or set the row.
        sound: The target's number in its word, from "1". A sound added after the second is "2+".
        pick: "yes" for the attempt that a person picked as the child's, "no" for one ruled out, otherwise empty.
        note: Why a sound is unsure, or that its word was not found.
    """

    file: str = ""
    speaker: str = ""
    date: str = ""
    word: str
    attempt: int
    position: str
    start: float
    end: float
    target: str
    heard: str
    score: float
    verdict: str
    process: str = ""
    checked: bool = False
    sound: str
    pick: str = ""
    note: str = ""

    @property
    def is_found(self) -> bool:
        """Whether the word was found in the recording."""
        return not math.isnan(self.start)

    @property
    def processes(self) -> list[str]:
        return self.process.split(PROCESS_SEPARATOR) if self.process else []

    def cells(self) -> list[Cell]:
        """The row under `COLUMNS`, with None for a number that is missing."""
        values = (getattr(self, name) for name in COLUMNS)
        return [None if isinstance(value, float) and math.isnan(value) else value for value in values]

    @staticmethod
    def from_cells(row: Mapping[str, Any]) -> "Sound":
        """The record for `cells()` by column name."""
        values: dict[str, Any] = {name: math.nan if row[name] is None else row[name] for name in COLUMNS}
        return Sound(**values)


COLUMNS = tuple(field.name for field in fields(Sound))


def word_key(spelling: str) -> str:
    """One spelling for a word, whatever its case and apostrophes."""
    return unicodedata.normalize("NFC", spelling).casefold().replace("’", "'").strip()


def added_position(before: int, length: int) -> str:
    """The position of a sound that was added after `before` of a word's `length` sounds."""
    if before == 0:
        return INITIAL
    return FINAL if before == length else MEDIAL


def attempts_of(sounds: Iterable[Sound]) -> list[list[Sound]]:
    """Consecutive rows, grouped by the saying that they belong to."""
    groups = itertools.groupby(sounds, lambda sound: (sound.file, sound.speaker, word_key(sound.word), sound.attempt))
    return [list(rows) for _, rows in groups]
