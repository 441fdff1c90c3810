"""A recording's labels on its own time axis, and their meaning in the corpus's alphabet."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from palato.corpus.discovery import Entry, Reading
from palato.errors import PalatoError, naming
from palato.formats.audio import open_audio
from palato.formats.labels import WORD_SUFFIXES, Clock, Interval, Speech, Tier, choose_tiers, read_labels
from palato.formats.text import read_table
from palato.phones.alphabets import Alphabet, PhoneMap, is_pause, recognise

_OVERRUN_SECONDS = 1.0


@dataclass(frozen=True)
class Annotation:
    """`tiers` are the file's own, untouched; `offset` is the time in them at which the sound begins."""

    speech: Sequence[Speech] = ()
    tiers: Sequence[Tier] = ()
    offset: float = 0.0
    file: Path | None = field(default=None, compare=False)

    @property
    def phones(self) -> list[Interval]:
        return sorted(phone for speech in self.speech for phone in speech.phones)

    @property
    def words(self) -> list[Interval]:
        return sorted(word for speech in self.speech for word in speech.words)


def read_annotation(entry: Entry, tier: str | None, clock: Clock) -> Annotation:
    """From the first of the entry's label files that has phones or, if none has, words."""
    words_only = Annotation()
    for path in entry.label_files:
        with naming(path):
            tiers = read_labels(path, clock, entry.stem)
            speech = choose_tiers(tiers, None if path.suffix.lower() in WORD_SUFFIXES else tier)
            if not any(one.phones for one in speech):
                if not words_only.speech and (speech or path.suffix.lower() == ".textgrid"):
                    words_only = _placed(speech, tiers, path, clock)
                continue
            word_file = next((p for p in entry.label_files if p.suffix.lower() in WORD_SUFFIXES), None)
            if word_file and len(speech) == 1 and not speech[0].words:
                words = [word for word_tier in read_labels(word_file, clock)[:1] for word in word_tier.intervals]
                speech, tiers = [Speech(speech[0].speaker, speech[0].phones, words)], [*tiers, Tier("words", words)]
            return _placed(speech, tiers, path, clock)
    return words_only


def annotation_of(entry: Entry, reading: Reading) -> Annotation:
    """`read_annotation` with the clock of the entry's sound, which is opened only if there are labels."""
    sound = open_audio(entry.audio, reading.channel) if entry.label_files and entry.audio else None
    return read_annotation(entry, reading.tier, Clock(sound.rate, sound.stated_seconds or None) if sound else Clock())


def _placed(speech: list[Speech], tiers: list[Tier], path: Path, clock: Clock) -> Annotation:
    """A TextGrid cut out with its times preserved starts late while its sound starts at zero; move its labels back."""
    intervals = [interval for one in speech for interval in (*one.phones, *one.words)]
    if not (intervals and clock.seconds):
        return Annotation(speech, tiers, 0.0, path)
    start, end = min(i.start for i in intervals), max(i.end for i in intervals)
    is_cut_out = path.suffix.lower() == ".textgrid" and abs(end - start - clock.seconds) < 0.005 < abs(start)
    offset = start if is_cut_out else 0.0
    last = max((i.start - offset for i in intervals if not is_pause(i.label)), default=0)
    if last > clock.seconds + _OVERRUN_SECONDS:
        raise PalatoError(f"a label starts at {last:.2f} s, but the recording lasts {clock.seconds:.2f} s")

    def moved(group: list[Interval]) -> list[Interval]:
        return [Interval(a - offset, b - offset, label.strip()) for a, b, label in group]

    return Annotation([Speech(one.speaker, moved(one.phones), moved(one.words)) for one in speech], tiers, offset, path)


def read_phone_map(reading: Reading) -> PhoneMap:
    if not reading.phone_map:
        return PhoneMap()
    with naming(reading.phone_map):
        return PhoneMap.from_records(read_table(Path(reading.phone_map), "label").records())


def alphabet_of(
    annotated: Iterable[tuple[Entry, Annotation]], reading: Reading, phone_map: PhoneMap, *, is_needed: bool = False
) -> Alphabet | None:
    """The alphabet that the user named, or else the one that the labels are in. If that is unclear, only work that
    needs the labels' meaning is refused."""
    if reading.alphabet:
        return Alphabet(reading.alphabet.lower(), phone_map)
    try:
        return recognise(Counter(phone.label for _, annotation in annotated for phone in annotation.phones), phone_map)
    except PalatoError as error:
        if is_needed:
            raise
        logging.getLogger("palato").warning("Labels are kept without their IPA, as %s", error)
        return None


def alphabets_of(annotated: Sequence[tuple[Entry, Annotation]], reading: Reading) -> dict[Path, Alphabet | None]:
    """The alphabet of each input folder."""
    phone_map, by_root = read_phone_map(reading), defaultdict(list)
    for pair in annotated:
        by_root[pair[0].root].append(pair)
    return {root: alphabet_of(pairs, reading, phone_map) for root, pairs in by_root.items()}
