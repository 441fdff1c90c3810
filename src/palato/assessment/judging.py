"""From a recording's analysis and the words that were asked for to a row for each sound."""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from palato.assessment.context import is_consonant, position_of, traits_of
from palato.assessment.hearing import Hearing, hear
from palato.assessment.measures import is_error, measure
from palato.assessment.processes import load_rules, with_processes
from palato.assessment.records import NOT_FOUND, RIGHT, UNSURE, WRONG, Sound, added_position, word_key
from palato.assessment.sayings import find_sayings
from palato.assessment.scorer import DEFAULT, FEATURES, LIGHT, Scorer, load_scorer
from palato.decoding import Evidence, Step
from palato.errors import PalatoError
from palato.pronunciation import Pronunciation, Word, broad_inventory

if TYPE_CHECKING:
    from palato.analysis.result import Analysis

# The search takes time in proportion to the words times the seconds.
MOST_WORDS = 1000
WEAK_EVIDENCE, WEAK_CONTRAST, POOR_RECORDING = "weak evidence", "contrast not heard well", "poor recording"
UNLIKE_THE_WORD = "may be another word"
_MANY_ERRORS, _MOST_OF_A_WORD = 3, 0.75
_SCRAP_SECONDS = 0.15
_POOR_FLAGS = ("very noisy", "clipped", "unfamiliar", "no speech")
# Marks of a sound that no model here hears well enough to call it wrong by them alone.
_FINE_TRAITS = frozenset({
    "aspirated", "breathy", "ejective", "implosive", "labialised", "laminal", "long", "nasalised", "palatalised",
    "pharyngealised", "velarised",
})  # fmt: skip
# An added sound is wrong, and not just unsure, if it lasts this long and scores this well in the decoder.
_CLEAR_SECONDS, _CLEAR_SCORE = 0.08, -0.7


def assess_sounds(
    analysis: "Analysis", words: Sequence[Word], language: str | None, window: tuple[float, float] | None = None
) -> list[Sound]:
    """The rows of every saying of the words, in order of time, with a row for each sound of a word that was not found.

    Marks such as [laughs] are passed over. `window` is the seconds of the recording in which to search.
    """
    evidence = analysis.evidence
    if window:
        evidence = evidence.part(evidence.frames_in(*window))
    sounds = judge_words(evidence, words, language, scorer_for(analysis))
    if any(flag.startswith(_POOR_FLAGS) for flag in analysis.flags):
        return [_doubted(sound, POOR_RECORDING) for sound in sounds]
    return sounds


def scorer_for(analysis: "Analysis") -> Scorer:
    if analysis.evidence.traits is None:
        return load_scorer(FEATURES)
    return load_scorer(LIGHT if analysis.model.startswith(LIGHT) else DEFAULT)


def judge_words(evidence: Evidence, words: Sequence[Word], language: str | None, scorer: Scorer) -> list[Sound]:
    """`assess_sounds` for a good recording."""
    sounds: list[Sound] = []
    attempts: Counter[str] = Counter()
    rules = load_rules()
    for word, hearing in hear_words(evidence, words, language):
        attempts[word_key(word.spelling)] += 1
        blanks = _blank_rows(word.spelling, attempts[word_key(word.spelling)], _phones(word, hearing))
        sounds += with_processes(_judged(blanks, hearing, scorer), rules) if hearing else blanks
    return sounds


def hear_words(evidence: Evidence, words: Sequence[Word], language: str | None) -> list[tuple[Word, Hearing | None]]:
    """Each saying in order of time. A word that was not found has None, and follows its neighbour in the list."""
    words = [_as_target(word) for word in words if word.pronunciations]
    if len(words) > MOST_WORDS:
        raise PalatoError(f"has {len(words)} words to assess, and the limit is {MOST_WORDS}; split the recording")
    heard: list[tuple[int, Hearing | None]] = []
    for saying in find_sayings(evidence, words, language):
        if hearing := hear(evidence.part(saying.frames), saying.phones, language):
            heard.append((saying.number, hearing))
    found = {number for number, _ in heard}
    for number in range(len(words)):
        if number not in found:
            neighbours = [place for place, (other, _) in enumerate(heard, 1) if other == number - 1]
            heard.insert(max(neighbours, default=0), (number, None))
    return [(words[number], hearing) for number, hearing in heard]


def _as_target(word: Word) -> Word:
    """A lone "s" in a therapist's list is the sound, not the letter's name."""
    sounds = tuple(phones for phones in word.pronunciations if len(phones) == 1 and is_consonant(phones[0]))
    is_letter = not any(letter in "aeiou'’" for letter in word.spelling.casefold())
    return replace(word, pronunciations=sounds) if sounds and is_letter else word


def _phones(word: Word, hearing: Hearing | None) -> Pronunciation:
    return tuple(slot.target for slot in hearing.slots) if hearing else word.pronunciations[0]


def _blank_rows(spelling: str, attempt: int, phones: Pronunciation) -> list[Sound]:
    return [
        Sound(
            word=spelling,
            attempt=attempt,
            position=position_of(phones, index),
            start=math.nan,
            end=math.nan,
            target=target,
            heard="",
            score=0.0,
            verdict=UNSURE,
            sound=str(index + 1),
            note=NOT_FOUND,
        )
        for index, target in enumerate(phones)
    ]


def _judged(blanks: Sequence[Sound], hearing: Hearing, scorer: Scorer) -> list[Sound]:
    measured = measure(hearing)
    scores, log_odds = scorer.judge(measured.values)
    rows = []
    for index, (slot, step) in enumerate(zip(hearing.slots, hearing.free, strict=True)):
        suspect, score = measured.suspects[index], float(scores[index])
        verdict, note = verdict_of(slot.target, suspect, is_error(slot, step), float(log_odds[index]), scorer)
        if slot.is_optional and not step.phone:
            verdict, note, score = RIGHT, "", 1.0
        # A right sound is given as the variant that was heard, and any other as the error that was, if one was.
        heard = step.phone if is_error(slot, step) == (verdict != RIGHT) else slot.target
        row = replace(blanks[index], heard=heard, score=round(score, 3), verdict=verdict, note=note)
        rows.append(_timed(row, step))
    for before, step in reversed(hearing.added):
        rows.insert(before, _added_row(blanks[0], step, before, len(blanks)))
    return [_doubted(row, UNLIKE_THE_WORD) for row in rows] if _is_unlike_the_word(hearing) else rows


def _is_unlike_the_word(hearing: Hearing) -> bool:
    """Whether so little was as it should be that this may be chat, which stood where the word was expected."""
    errors = sum(map(is_error, hearing.slots, hearing.free))
    if errors > 1 and hearing.free[-1].end - hearing.free[0].start < _SCRAP_SECONDS:
        return True
    return errors >= _MANY_ERRORS and errors > _MOST_OF_A_WORD * len(hearing.slots)


def _doubted(sound: Sound, reason: str) -> Sound:
    return replace(sound, verdict=UNSURE, note=reason) if sound.is_found else sound


def verdict_of(target: str, suspect: str, is_suspect_heard: bool, log_odds: float, scorer: Scorer) -> tuple[str, str]:
    """A verdict and, for an unsure one, its reason. A sound is wrong only if some error fits better than it does."""
    if log_odds >= scorer.right_above:
        return RIGHT, ""
    if log_odds >= scorer.wrong_below or not is_suspect_heard:
        return UNSURE, WEAK_EVIDENCE
    is_fine = bool(suspect) and traits_of(target) ^ traits_of(suspect) <= _FINE_TRAITS
    if is_fine or _is_rare(target) or (target, suspect) in scorer.weak_contrasts:
        return UNSURE, WEAK_CONTRAST
    return WRONG, ""


@functools.cache
def _is_rare(phone: str) -> bool:
    """Whether a consonant is outside the broad inventory, so that the models have heard little or none of it."""
    common = {traits_of(other) - {"long"} for other in broad_inventory()}
    return is_consonant(phone) and traits_of(phone) - {"long"} not in common


def _timed(row: Sound, step: Step) -> Sound:
    return replace(row, start=round(step.start, 3), end=round(step.end, 3))


def _added_row(blank: Sound, step: Step, before: int, length: int) -> Sound:
    """The row for a sound that was inserted after `before` of a word's phones."""
    is_clear = step.end - step.start >= _CLEAR_SECONDS and step.score >= _CLEAR_SCORE
    row = replace(
        blank,
        position=added_position(before, length),
        target="",
        heard=step.phone,
        score=round(1 - math.exp(min(step.score, 0)), 3),
        verdict=WRONG if is_clear else UNSURE,
        sound=f"{before}+",
        note="" if is_clear else WEAK_EVIDENCE,
    )
    return _timed(row, step)
