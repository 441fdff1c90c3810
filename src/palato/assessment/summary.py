"""A speaker's rows, counted as a therapist counts them: each word once a visit."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from palato.assessment.context import context_of, is_consonant, run_of
from palato.assessment.processes import INSERTION, NOTHING, SUBSTITUTION, VOWEL_CHANGE, Rules, load_rules
from palato.assessment.records import NO, PROCESS_SEPARATOR, RIGHT, UNSURE, WRONG, YES, Sound, attempts_of, word_key

DISAGREEMENT = "attempts disagree"
_WORST_FIRST = (WRONG, UNSURE, RIGHT)


@dataclass(frozen=True)
class Tally:
    """Verdicts, counted. For a process, `wrong` is how often it happened and `total` its chances."""

    right: int = 0
    wrong: int = 0
    unsure: int = 0

    @staticmethod
    def of(verdicts: Iterable[str]) -> "Tally":
        counts = Counter(verdicts)
        return Tally(counts[RIGHT], counts[WRONG], counts[UNSURE])

    @property
    def total(self) -> int:
        return self.right + self.wrong + self.unsure

    @property
    def percent(self) -> tuple[float, float]:
        """The percentage that is right if all unsure sounds are wrong, and if all are right. Needs a `total`."""
        return 100 * self.right / self.total, 100 * (self.right + self.unsure) / self.total


@dataclass(frozen=True)
class CountedWord:
    """A word as the sheet counts it: `sounds` sums up `attempts`, the sayings that may be the child's."""

    sounds: tuple[Sound, ...]
    attempts: tuple[tuple[Sound, ...], ...]

    @property
    def spelling(self) -> str:
        return self.sounds[0].word

    @property
    def is_missing(self) -> bool:
        """Whether the word was neither found nor judged by a person."""
        return not any(sound.is_found or sound.checked for sound in self.sounds)

    @property
    def needs_pick(self) -> bool:
        return any(sound.note == DISAGREEMENT for sound in self.sounds)


@dataclass(frozen=True)
class Visit:
    """One speaker on one date. `left_out` names the words whose every attempt a person ruled out."""

    date: str
    words: tuple[CountedWord, ...]
    left_out: tuple[str, ...]
    checked: int
    picked: int
    rules: Rules

    @functools.cached_property
    def sounds(self) -> list[Sound]:
        return [sound for word in self.words for sound in word.sounds]

    @property
    def consonants(self) -> Tally:
        """Its `percent` is the percent consonants correct."""
        return Tally.of(sound.verdict for sound in self.sounds if is_consonant(sound.target))

    @functools.cached_property
    def processes(self) -> dict[str, Tally]:
        """Each process that had a chance: how often it happened, and how often it is suspected."""
        outcomes: dict[str, list[str]] = {rule.process: [] for rule in self.rules}
        for word in self.words:
            if word.is_missing:
                continue
            for name, verdict in _process_outcomes(word.sounds, self.rules):
                outcomes.setdefault(name, []).append(verdict)
        unruled = outcomes.keys() - {rule.process for rule in self.rules}
        tallies = {name: Tally.of(verdicts) for name, verdicts in outcomes.items() if verdicts}
        for name in unruled:
            tally = tallies[name]
            tallies[name] = replace(tally, right=max(self._chances_without_rule(name) - tally.total, 0))
        return tallies

    def _chances_without_rule(self, name: str) -> int:
        if name == INSERTION:
            return len(self.words)
        vowels = sum(1 for sound in self.sounds if sound.target and not is_consonant(sound.target))
        consonants = self.consonants.total
        return {VOWEL_CHANGE: vowels, SUBSTITUTION: consonants}.get(name, vowels + consonants)


def visits_of(sounds: Iterable[Sound], rules: Rules | None = None) -> list[Visit]:
    """One speaker's rows as a visit for each date, the earliest first. Rows without a date come before all."""
    by_date: dict[str, dict[str, list[list[Sound]]]] = {}
    for attempt in attempts_of(sounds):
        by_date.setdefault(attempt[0].date, {}).setdefault(word_key(attempt[0].word), []).append(attempt)
    return [_visit(date, list(words.values()), rules or load_rules()) for date, words in sorted(by_date.items())]


def _visit(date: str, words: list[list[list[Sound]]], rules: Rules) -> Visit:
    counted, left_out = [], []
    for attempts in words:
        if candidates := _candidates(attempts):
            counted.append(CountedWord(_merged(candidates), tuple(map(tuple, candidates))))
        else:
            left_out.append(attempts[0][0].word)
    every = [attempt for attempts in words for attempt in attempts]
    checked = sum(sound.checked for attempt in every for sound in attempt)
    return Visit(date, tuple(counted), tuple(left_out), checked, sum(bool(rows[0].pick) for rows in every), rules)


def _candidates(attempts: list[list[Sound]]) -> list[list[Sound]]:
    """The sayings that may be the child's."""
    if picked := [attempt for attempt in attempts if attempt[0].pick == YES]:
        return picked
    allowed = [attempt for attempt in attempts if attempt[0].pick != NO]
    said = [attempt for attempt in allowed if attempt[0].is_found or any(sound.checked for sound in attempt)]
    return said or allowed[:1]


def _by_identity(attempt: Sequence[Sound]) -> dict[tuple[str, int], Sound]:
    """Rows under names that hold across a word's pronunciations, such as its second t."""
    seen: Counter[str] = Counter()
    rows = {}
    for sound in attempt:
        name = sound.sound if not sound.target else sound.target if is_consonant(sound.target) else "vowel"
        seen[name] += 1
        rows[name, seen[name]] = sound
    return rows


def _merged(attempts: list[list[Sound]]) -> tuple[Sound, ...]:
    """One row for each sound of a word. A checked row outranks the model's rows of other sayings."""
    tables = [_by_identity(attempt) for attempt in attempts]
    main = max(reversed(tables), key=lambda table: sum(sound.checked for sound in table.values()))
    added = {key: sound for table in tables for key, sound in table.items() if not sound.target}
    merged = []
    for key, sound in sorted((added | main).items(), key=lambda item: _order(item[1])):
        rivals = [table[key] for table in tables if key in table]
        if not sound.target and len(rivals) < len(tables):
            rivals.append(replace(sound, verdict=RIGHT, process="", checked=False))  # Another saying added nothing.
        merged.append(_agreed([rival for rival in rivals if rival.checked] or rivals))
    return tuple(merged)


def _order(sound: Sound) -> tuple[int, bool]:
    return int(sound.sound.rstrip("+")), not sound.target


def _agreed(rows: list[Sound]) -> Sound:
    worst = min(reversed(rows), key=lambda sound: _WORST_FIRST.index(sound.verdict))
    if any(sound.verdict != worst.verdict for sound in rows):
        return replace(worst, verdict=UNSURE, note=DISAGREEMENT)
    if worst.verdict == WRONG and any(sound.process != worst.process for sound in rows):
        # Wrong either way, but only a process that every saying shows is certain.
        shared = [name for name in worst.processes if all(name in sound.processes for sound in rows)]
        return replace(worst, process=PROCESS_SEPARATOR.join(shared), note=DISAGREEMENT)
    return worst


def _process_outcomes(sounds: Sequence[Sound], rules: Rules) -> list[tuple[str, str]]:
    """(process, verdict) for each chance in a word. A cluster is one chance to lose a consonant."""
    targets = [sound for sound in sounds if sound.target]
    phones = [sound.target for sound in targets]
    deleting = {rule.process for rule in rules if rule.heard == NOTHING}
    chances: dict[tuple[str, object], list[str]] = {}
    for index, sound in enumerate(targets):
        context = context_of(phones, index)
        possible = [rule.process for rule in rules if rule.could_apply(sound.target, context)]
        for name in dict.fromkeys([*possible, *sound.processes]):
            place = run_of(phones, index) if name in deleting else index
            chances.setdefault((name, place), []).append(sound.verdict if name in sound.processes else RIGHT)
    for sound in sounds:
        if not sound.target:
            for name in sound.processes:
                chances.setdefault((name, None), []).append(sound.verdict)
    return [(name, min(verdicts, key=_WORST_FIRST.index)) for (name, _), verdicts in chances.items()]
