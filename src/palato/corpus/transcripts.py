"""What was said in a recording: from a text file, tiers of sentences or words, or the corpus's metadata."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from palato.corpus.discovery import Entry, Reading
from palato.errors import PalatoError, naming
from palato.formats.audio import open_audio
from palato.formats.labels import WORD_SUFFIXES, Clock, Interval, Tier, read_labels
from palato.formats.text import read_text
from palato.phones.alphabets import is_pause

# About 100 hours of talk.
MOST_CHARACTERS = 5_000_000
_TEXT_COLUMNS = ("text", "transcript", "sentence")
_TEXT_SUFFIXES = (".txt", ".lab")
_TIER_SUFFIXES = (".textgrid", ".eaf")
_SAMPLE_NUMBERS = re.compile(r"\s*(\d{1,12})[ \t]+(\d{4,12})[ \t]+(?=\D)")
_TIMED_LINE = re.compile(r"^[ \t]*[\d.,]+[ \t]+[\d.,]+[ \t]+\S", re.MULTILINE)

_SENTENCES = "sentences?|utterances?|utt|phrases?|transcripts?|transcriptions?|text|tx|orthography|ortho?"
_WORDS = "words?|wrd|ort-mau"
_PHONES = "phones?|phonetic|phonemes?|phonemic|segments?|seg|phn|mau|kan|kan-mau|syllables?"
_REMARKS = "translations?|trans|ft|gloss(?:es)?|ge|gls|notes?|comments?|remarks?|pos|morph(?:emes?)?|mb|tones?|ref|palato"
# Words closer than this are aligned together, so that a roughly placed edge between them can move.
_PAUSE_SECONDS = 0.3
_TOLERANCE_SECONDS = 0.005


@dataclass(frozen=True)
class Utterance:
    """`start` and `end` are seconds in the sound, or None for all of it. `speaker` is empty unless tiers name several."""

    text: str
    start: float | None = None
    end: float | None = None
    speaker: str = ""


@dataclass(frozen=True)
class Transcript:
    """`file` is None for the text in `metadata.csv`. `unused_tiers` names the tiers that were not taken for speech."""

    utterances: tuple[Utterance, ...]
    file: Path | None = field(default=None, compare=False)
    unused_tiers: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join(utterance.text for utterance in self.utterances)


def transcript_of(entry: Entry, reading: Reading) -> Transcript | None:
    """The first that the recording has of: tiers made for transcribing, a text file, the metadata's text, and the
    words that go with earlier phone labels."""
    earlier: Transcript | None = None
    for path in _with_suffix(entry, _TIER_SUFFIXES):
        with naming(path):
            tiers = _tiers(path, entry, reading)
            transcript = _from_tiers(tiers, path, reading.tier)
        if transcript and (reading.tier or not _named(tiers, _PHONES)):
            return transcript
        earlier = earlier or transcript
    for path in _with_suffix(entry, _TEXT_SUFFIXES):
        with naming(path):
            if transcript := _from_text_file(path, entry, reading):
                return transcript
    columns = {name.strip().casefold(): cell for name, cell in entry.metadata.items()}
    if text := next((columns[name] for name in _TEXT_COLUMNS if columns.get(name)), ""):
        return Transcript((Utterance(text),))
    for path in _with_suffix(entry, WORD_SUFFIXES):
        with naming(path):
            earlier = earlier or _from_tiers(_tiers(path, entry, reading), path, None)
    return earlier


def _with_suffix(entry: Entry, suffixes: Sequence[str]) -> list[Path]:
    return [path for suffix in suffixes for path in entry.label_files if path.suffix.lower() == suffix]


def _tiers(path: Path, entry: Entry, reading: Reading) -> list[Tier]:
    """On the sound's time axis: a TextGrid that was cut out with its times preserved starts later than its sound."""
    sound = open_audio(entry.audio, reading.channel) if entry.audio else None
    clock = Clock(sound.rate, sound.stated_seconds or None) if sound else Clock()
    tiers = read_labels(path, clock, entry.stem)
    intervals = [interval for tier in tiers for interval in tier.intervals]
    if path.suffix.lower() != ".textgrid" or not (intervals and clock.seconds):
        return tiers
    first, last = min(interval.start for interval in intervals), max(interval.end for interval in intervals)
    if abs(last - first - clock.seconds) > _TOLERANCE_SECONDS:
        return tiers
    return [
        Tier(tier.name, [Interval(a - first, b - first, label) for a, b, label in tier.intervals], tier.is_points)
        for tier in tiers
    ]


def _from_text_file(path: Path, entry: Entry, reading: Reading) -> Transcript | None:
    text = read_text(path).strip()
    if len(text) > MOST_CHARACTERS:
        raise PalatoError(f"longer than the limit of {MOST_CHARACTERS} characters for a transcript")
    numbers = _SAMPLE_NUMBERS.match(text)
    if numbers and int(numbers[1]) < int(numbers[2]) and len(_TIMED_LINE.findall(text)) == 1:
        text = text[numbers.end() :]
    elif _TIMED_LINE.search(text) and (tiers := _tiers(path, entry, reading)):
        # Labels with times, as Audacity saves them. They are a transcript unless they are phones.
        return _from_tiers([tier for tier in tiers if tier.holds_sentences() or tier.holds_words()], path, None)
    return Transcript((Utterance(text),), path) if text else None


def _named(tiers: Sequence[Tier], names: str) -> dict[int, str]:
    """By tier number, the speaker in each tier name such as "words", "Anna - words" or "tx@Anna"."""
    pattern = re.compile(rf"(?:(.+?)[ _:-]+)??(?:{names})(?:[ _:@-]+(.+))?", re.IGNORECASE)
    matches = {number: pattern.fullmatch(tier.name.strip()[:200]) for number, tier in enumerate(tiers)}
    return {number: (match[1] or match[2] or "").strip() for number, match in matches.items() if match}


def _speakers_tiers(tiers: Sequence[Tier], wanted: str | None) -> dict[str, int]:
    """The number of each speaker's tier. Where no tier has a usual name, each is named after its speaker."""
    if wanted:
        for number, tier in enumerate(tiers):
            if wanted.casefold() in (tier.name.strip().casefold(), str(number + 1)):
                return {"": number}
        listing = ", ".join(f"{number} {tier.name!r}" for number, tier in enumerate(tiers, 1))
        raise PalatoError(f"has no tier named {wanted!r}; give a name or number from: {listing}")
    others = _named(tiers, _PHONES) | _named(tiers, _REMARKS)
    usable = [n for n, tier in enumerate(tiers) if tier.labels and not tier.is_points and n not in others]
    chosen: dict[str, int] = {}
    for names in (_SENTENCES, _WORDS):
        for number, speaker in _named(tiers, names).items():
            if number in usable:
                chosen.setdefault(speaker, number)
    if chosen:
        return chosen
    for number in usable:
        name = tiers[number].name.strip()
        chosen[f"{name} {number + 1}" if name in chosen else name] = number
    return chosen


def _from_tiers(tiers: Sequence[Tier], path: Path, wanted: str | None) -> Transcript | None:
    chosen = _speakers_tiers(tiers, wanted)
    utterances = [
        Utterance(text, start, end, speaker if len(chosen) > 1 else "")
        for speaker, number in chosen.items()
        for start, end, text in _stretches(tiers[number])
    ]
    utterances.sort(key=lambda utterance: utterance.start or 0.0)
    unused = tuple(tier.name for number, tier in enumerate(tiers) if tier.labels and number not in chosen.values())
    return Transcript(tuple(utterances), path, unused) if utterances else None


def _stretches(tier: Tier) -> Iterator[Interval]:
    """A tier's sentences as they are, or its words in runs between pauses."""
    spoken = [Interval(start, end, label.strip()) for start, end, label in tier.intervals if not _is_silence(label)]
    if any(" " in interval.label for interval in spoken):
        yield from spoken
        return
    run: list[Interval] = []
    for word, following in zip(spoken, [*spoken[1:], None], strict=False):
        run.append(word)
        if following is None or following.start - word.end > _PAUSE_SECONDS:
            yield Interval(run[0].start, word.end, " ".join(interval.label for interval in run))
            run = []


def _is_silence(label: str) -> bool:
    """Aligners' labels for a pause, less those that are also words."""
    return is_pause(label) and label.strip().casefold() not in ("silence", "pause", "breath")
