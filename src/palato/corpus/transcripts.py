"""What was said in a recording: from a text file, tiers of sentences or words, or the corpus's metadata."""

import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from palato.corpus.annotation import clock_of, offset_of
from palato.corpus.discovery import Entry, Reading
from palato.errors import PalatoError, naming
from palato.formats.audio import open_audio
from palato.formats.labels import WORD_SUFFIXES, Clock, Interval, Tier, read_labels, speaker_of
from palato.formats.labels.choosing import tiers_named
from palato.formats.labels.times import samples_per_second
from palato.formats.text import read_text
from palato.phones.alphabets import is_pause
from palato.phones.ipa import from_trigraphs

# About 100 hours of talk.
MOST_CHARACTERS = 5_000_000
_TEXT_COLUMNS = ("text", "transcript", "transcription", "sentence")
_TEXT_SUFFIXES = (".txt", ".lab")
_TIER_SUFFIXES = (".textgrid", ".eaf")
_SAMPLE_NUMBERS = re.compile(r"\s*(\d{1,12})[ \t]+(\d{4,12})[ \t]+(?=\D)")
_TIMED_LINE = re.compile(r"^[ \t]*[\d.,]+[ \t]+[\d.,]+[ \t]+\S", re.MULTILINE)


def _name_with(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{words})(?![^\W_])", re.IGNORECASE)


_SENTENCES = _name_with("sentences?|utterances?|utt|phrases?|transcripts?|transcriptions?|text|tx|orthography|ort")
_TALK = _name_with("speech|spch|talk|ortho?")
_WORDS = _name_with("words?|wrd")
_PHONES = _name_with("phones?|phonetic|phonemes?|phonemic|segments?|phn|(?<!ort-)mau|kan|syllables?")
_REMARKS = _name_with(
    "translations?|gloss(?:es)?|gls|notes?|comments?|remarks?|morph(?:emes?)?|tones?|segnum|palato"
    "|noises?|events?|gestures?|gaze"
)
# Toolbox's and CHAT's markers, which ELAN files inherit. In capitals they are a speaker's initials.
_MARKERS = re.compile(r"^(ft|ge|mb|ps|pos|ref|nt|mor|gra|com|act)(@|$)")
# Words closer than this are aligned together, so that a roughly placed edge between them can move.
_PAUSE_SECONDS = 0.3
_LONGEST_USUAL_PHONE = 0.25  # Seconds.


@dataclass(frozen=True)
class Utterance:
    """`start` and `end` are in seconds, or None for the whole sound. `speaker` is empty unless there are several."""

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
        if transcript and (reading.tier or not _has_phones(tiers)):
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


def _clock(entry: Entry, reading: Reading) -> Clock:
    return clock_of(open_audio(entry.audio, reading.channel) if entry.audio else None)


def _tiers(path: Path, entry: Entry, reading: Reading) -> list[Tier]:
    """On the sound's time axis: a TextGrid that was cut out with its times preserved starts later than its sound."""
    clock = _clock(entry, reading)
    tiers = read_labels(path, clock, entry.stem)
    offset = offset_of(tiers, path, clock)

    def placed(interval: Interval) -> Interval:
        return Interval(interval.start - offset, interval.end - offset, from_trigraphs(interval.label))

    return [replace(tier, intervals=[placed(interval) for interval in tier.intervals]) for tier in tiers]


def _from_text_file(path: Path, entry: Entry, reading: Reading) -> Transcript | None:
    text = read_text(path).strip()
    if len(text) > MOST_CHARACTERS:
        raise PalatoError(f"longer than the limit of {MOST_CHARACTERS} characters for a transcript")
    numbers = _SAMPLE_NUMBERS.match(text)
    if numbers and len(_TIMED_LINE.findall(text)) == 1 and _span_the_sound(numbers, _clock(entry, reading)):
        text = text[numbers.end() :]
    elif _TIMED_LINE.search(text) and (tiers := _tiers(path, entry, reading)):
        # Labels with times, as Audacity saves them. They are a transcript unless they are phones.
        return _from_tiers([tier for tier in tiers if _holds_text(tier)], path, None)
    return Transcript((Utterance(text),), path) if text else None


def _span_the_sound(numbers: re.Match[str], clock: Clock) -> bool:
    """Whether two numbers are TIMIT's first and last sample, and were not said, as "1990 1995" was."""
    span = Interval(int(numbers[1]), int(numbers[2]), "")
    seconds = (span.end - span.start) / samples_per_second([span], clock)
    return span.start == 0 or seconds > (clock.seconds or 0) / 2


def _holds_text(tier: Tier) -> bool:
    """Words as short as "cat" are told from phones by how long they last."""
    lengths = [end - start for start, end, label in tier.intervals if not is_pause(label)]
    are_long = bool(lengths) and statistics.median(lengths) > _LONGEST_USUAL_PHONE
    return are_long or tier.holds_sentences() or tier.holds_words()


def _has_phones(tiers: Sequence[Tier]) -> bool:
    return any(_PHONES.search(tier.name) and tier.labels and not tier.holds_sentences() for tier in tiers)


def _is_speech(tier: Tier) -> bool:
    if not tier.labels or tier.is_points or _REMARKS.search(tier.name) or _MARKERS.search(tier.name):
        return False
    return not _has_phones([tier])


def _speaker(tier: Tier) -> str:
    named = _TALK.sub("", tier.name).strip(" _:.@-") if _TALK.search(tier.name) else speaker_of(tier)
    return named or tier.speaker


def _speakers_tiers(tiers: Sequence[Tier], wanted: str | None) -> dict[str, Tier]:
    """Each speaker's sentences, or else words. Where no tier has a usual name, each is named after its speaker."""
    chosen: dict[str, Tier] = {}
    if wanted and any(tier.name for tier in tiers):
        for tier in tiers_named(tiers, wanted):
            chosen.setdefault(speaker_of(tier), tier)
        return chosen
    usable = [tier for tier in tiers if _is_speech(tier)]
    for pattern in (_SENTENCES, _TALK, _WORDS):
        for tier in usable:
            if pattern.search(tier.name):
                chosen.setdefault(_speaker(tier), tier)
    if not chosen:
        for tier in usable:
            chosen.setdefault(tier.speaker or tier.name.strip(), tier)
    return chosen


def _from_tiers(tiers: Sequence[Tier], path: Path, wanted: str | None) -> Transcript | None:
    chosen = _speakers_tiers(tiers, wanted)
    utterances = [
        Utterance(text, start, end, speaker if len(chosen) > 1 else "")
        for speaker, tier in chosen.items()
        for start, end, text in _stretches(tier)
    ]
    utterances.sort(key=lambda utterance: utterance.start or 0.0)
    unused = tuple(tier.name for tier in tiers if tier.labels and all(tier is not own for own in chosen.values()))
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
