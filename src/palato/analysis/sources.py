"""Sources of labels that the decoder places: a transcript to align, or an inventory to recognise from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from palato.analysis.result import Analysis
from palato.analysis.tiers import ALIGNED, IPA, RECOGNISED, Tiers
from palato.corpus.listing import listed
from palato.corpus.transcripts import Utterance
from palato.decoding import Alignment, Passage, align_speakers, recognise
from palato.errors import PalatoError
from palato.formats.labels import Interval, Speech
from palato.pronunciation import Lexicon, Word, broad_inventory

_MOST_NAMED = 6


@dataclass(frozen=True)
class Transcript:
    """What was said, with its pronunciations. One that does not fit the sound is refused, not forced."""

    passages: Sequence[Passage]

    @classmethod
    def of(cls, text: str | Iterable[Utterance], lexicon: Lexicon) -> "Transcript":
        utterances = [Utterance(text)] if isinstance(text, str) else text
        passages = [Passage(lexicon.words(each.text), each.start, each.end, each.speaker) for each in utterances]
        transcript = cls([passage for passage in passages if passage.words])
        if not any(word.pronunciations for word in transcript.words):
            raise PalatoError("the transcript has no word that can be pronounced")
        return transcript

    @property
    def words(self) -> list[Word]:
        return [word for passage in self.passages for word in passage.words]

    def place(self, analysis: Analysis) -> Tiers:
        found = align_speakers(analysis.evidence, self.passages)
        fitting = {speaker: alignment for speaker, alignment in found.items() if alignment.fits}
        if not fitting:
            best = max(alignment.fit for alignment in found.values())
            raise PalatoError(
                f"the transcript does not match the sound (fit {best:.2f} of 1); check that it is this recording's, "
                "and its language"
            )
        doubts = [
            f"{speaker}: {doubt}" if speaker else doubt
            for speaker, alignment in found.items()
            for doubt in _doubts(alignment)
        ]
        return decoded_tiers(fitting, ALIGNED, analysis, doubts)


@dataclass(frozen=True)
class Inventory:
    """The phones that may have been said; with None, a broad choice from all languages."""

    phones: Sequence[str] | None = None

    @classmethod
    def of(cls, lexicon: Lexicon) -> "Inventory":
        """The phones of a language. With none, or with `ipa`, the choice is broad."""
        phones = lexicon.inventory()
        return cls(None if set(phones) == set(broad_inventory()) else phones)

    def place(self, analysis: Analysis) -> Tiers:
        return decoded_tiers({"": recognise(analysis.evidence, self.phones)}, RECOGNISED, analysis)


def decoded_tiers(found: Mapping[str, Alignment], source: str, analysis: Analysis, doubts: Sequence[str] = ()) -> Tiers:
    """Each speaker's alignment as tiers, which end with the sound although its last frame may reach beyond."""

    def interval(start: float, end: float, label: str) -> Interval:
        return Interval(start, min(end, round(analysis.duration, 6)), label)

    speech, confidence = [], {}
    for speaker, alignment in found.items():
        phones = {interval(phone.start, phone.end, phone.label): phone.confidence for phone in alignment.phones}
        words = [interval(word.start, word.end, word.label) for word in alignment.words]
        speech.append(Speech(speaker, list(phones), words))
        confidence.update(phones)
    return Tiers(speech, source, IPA, confidence, doubts)


def _doubts(alignment: Alignment) -> Iterator[str]:
    if not alignment.fits:
        yield "the transcript does not match the sound, and is left out"
        return
    if alignment.is_doubtful:
        yield f"the transcript may be another recording's (fit {alignment.fit:.2f} of 1)"
    if alignment.unsaid:
        yield f"words not heard: {listed(alignment.unsaid, _MOST_NAMED)}"
    if alignment.untranscribed:
        stretches = [f"{start:.2f} to {end:.2f} s" for start, end in alignment.untranscribed]
        yield f"speech that the transcript lacks: {listed(stretches, _MOST_NAMED)}"
