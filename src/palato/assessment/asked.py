"""The words that were asked for, as a source of labels for an analysis."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from palato.analysis.result import Analysis
from palato.analysis.tiers import Tiers
from palato.assessment.corrections import apply_corrections
from palato.assessment.judging import assess_sounds
from palato.assessment.records import COLUMNS, Sound, attempts_of, word_key
from palato.assessment.sayings import MARGIN
from palato.assessment.tiers import corrections_from, tiers_of
from palato.decoding import Passage
from palato.formats.labels import Interval, Speech
from palato.pronunciation import Lexicon, Word

TABLE = "sounds"


@dataclass(frozen=True)
class Asked:
    """Its tiers hold what was heard, and their table "sounds" has the rows of `sounds.csv`.

    With `corrected`, a TextGrid that a person edited, the sayings are its words and what was heard is its phones.
    `relabelled` then has the pronunciations of that TextGrid's words.
    """

    passages: Sequence[Passage]
    language: str | None
    date: str = ""
    corrected: Tiers | None = None
    relabelled: Sequence[Word] = ()

    @classmethod
    def of(
        cls, passages: Sequence[Passage], lexicon: Lexicon, date: str = "", corrected: Tiers | None = None
    ) -> "Asked":
        if not (corrected and corrected.words):
            corrected = None
        known = {word_key(word.spelling) for passage in passages for word in passage.words}
        labels = dict.fromkeys(interval.label for interval in corrected.words) if corrected else {}
        relabelled = [word for label in labels if word_key(label) not in known for word in lexicon.words(label)]
        return cls(passages, lexicon.language.tag if lexicon.language else None, date, corrected, relabelled)

    @property
    def words(self) -> list[Word]:
        return [word for passage in self.passages for word in passage.words]

    def place(self, analysis: Analysis) -> Tiers:
        doubts: list[str] = []
        if self.corrected:
            attempts = self._from_tiers(analysis, self.corrected, doubts)
        else:
            attempts = self._from_passages(analysis)
        sounds = [replace(sound, date=self.date) for sound in _renumbered(attempts)]
        if missing := dict.fromkeys(sound.word for sound in sounds if not sound.is_found):
            doubts.append(f"words not found, and so unsure: {', '.join(missing)}")
        if unsayable := [word.spelling for word in self.words if not word.pronunciations and not word.is_mark]:
            doubts.append(f"words not assessed, since their sounds are not known: {', '.join(unsayable)}")
        rows = [dict(zip(COLUMNS, sound.cells(), strict=True), model=analysis.model) for sound in sounds]
        return replace(self.corrected or tiers_of(sounds), doubts=doubts, tables={TABLE: rows})

    def _from_passages(self, analysis: Analysis) -> list[list[Sound]]:
        attempts = []
        for words, start, end, speaker in self.passages:
            window = None if start is None or end is None else (start, end)
            attempts += attempts_of(_spoken_by(speaker, assess_sounds(analysis, words, self.language, window)))
        return attempts

    def _from_tiers(self, analysis: Analysis, tiers: Tiers, doubts: list[str]) -> list[list[Sound]]:
        words = {word_key(word.spelling): word for word in [*self.relabelled, *self.words] if word.pronunciations}
        attempts = []
        for speech in tiers.speech:
            for number, interval in enumerate(speech.words):
                if not (word := words.get(word_key(interval.label))):
                    doubts.append(f"the TextGrid's {interval.label!r} is not one word, and is not assessed")
                    continue
                sounds = assess_sounds(analysis, [word], self.language, _with_margins(speech.words, number))
                longest = max(attempts_of(sounds), key=lambda rows: rows[-1].end - rows[0].start)
                rows = [replace(sound, attempt=1) for sound in _spoken_by(speech.speaker, longest)]
                rows, unused = apply_corrections(rows, corrections_from(rows, _phones_in(speech, interval, tiers)))
                doubts += unused
                attempts.append(rows)
        said = {word_key(rows[0].word) for rows in attempts}
        unsaid = {word_key(word.spelling): word for word in self.words if word_key(word.spelling) not in said}
        return attempts + attempts_of(assess_sounds(analysis, list(unsaid.values()), self.language, (0, 0)))


def _spoken_by(speaker: str, sounds: Iterable[Sound]) -> list[Sound]:
    return [replace(sound, speaker=speaker) for sound in sounds]


def _renumbered(attempts: Iterable[Sequence[Sound]]) -> list[Sound]:
    """A word's attempts count through the whole recording."""
    counts: Counter[str] = Counter()
    sounds = []
    for rows in attempts:
        counts[key := word_key(rows[0].word)] += 1
        sounds += [replace(sound, attempt=counts[key]) for sound in rows]
    return sounds


def _with_margins(words: Sequence[Interval], number: int) -> tuple[float, float]:
    """A word's times with some of the pause on each side."""
    start, end = words[number].start - MARGIN, words[number].end + MARGIN
    if number > 0:
        start = max(start, words[number - 1].end)
    if number + 1 < len(words):
        end = min(end, words[number + 1].start)
    return start, end


def _phones_in(speech: Speech, word: Interval, tiers: Tiers) -> list[str]:
    labels = (phone.label for phone in speech.phones if word.start <= (phone.start + phone.end) / 2 < word.end)
    return [piece for phone in map(tiers.meaning, labels) if phone for piece in phone.pieces]
