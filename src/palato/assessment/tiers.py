"""An assessment's rows as tiers of words and phones, and the way back from tiers that a person corrected."""

import difflib
import itertools
from collections.abc import Iterator, Sequence

from palato.analysis.tiers import ALIGNED, IPA, Tiers
from palato.assessment.context import is_same
from palato.assessment.corrections import Correction
from palato.assessment.processes import NOTHING
from palato.assessment.records import Sound, attempts_of
from palato.formats.labels import Interval, Speech


def tiers_of(sounds: Sequence[Sound]) -> Tiers:
    """Each saying as a word, and what was heard in it as phones.

    A phone's confidence is its score or, where another sound than the target was heard, 1 less its score.
    """
    speech: dict[str, Speech] = {}
    confidence = {}
    for attempt in sorted((rows for rows in attempts_of(sounds) if rows[0].is_found), key=lambda rows: rows[0].start):
        own = speech.setdefault(attempt[0].speaker, Speech(attempt[0].speaker, [], []))
        for sound in attempt:
            if sound.heard and sound.end > sound.start:
                own.phones.append(phone := Interval(sound.start, sound.end, sound.heard))
                confidence[phone] = sound.score if is_same(sound.target, sound.heard) else round(1 - sound.score, 3)
        if attempt[-1].end > attempt[0].start:
            own.words.append(Interval(attempt[0].start, attempt[-1].end, attempt[0].word))
    return Tiers(list(speech.values()) or [Speech("", [], [])], ALIGNED, IPA, confidence)


def corrections_from(attempt: Sequence[Sound], labels: Sequence[str]) -> Iterator[Correction]:
    """What turns the sounds heard in one saying into a person's own phone labels for it."""
    matcher = difflib.SequenceMatcher(None, [sound.heard for sound in attempt], labels, autojunk=False)
    first = attempt[0]
    for operation, row_from, row_to, label_from, label_to in matcher.get_opcodes():
        if operation == "equal":
            continue
        for sound, label in itertools.zip_longest(attempt[row_from:row_to], labels[label_from:label_to]):
            if sound is None:
                before = sum(bool(row.target) for row in attempt[:row_to])
                yield Correction(first.file, first.word, first.attempt, f"{before}+", heard=label)
            elif label or sound.heard:
                yield Correction(first.file, first.word, first.attempt, sound.sound, heard=label or NOTHING)
