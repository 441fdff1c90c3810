"""A recording's labels on its own time axis, and their meaning in the corpus's alphabet."""

import itertools
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from palato.corpus.discovery import Entry, Reading
from palato.corpus.listing import counted
from palato.errors import PalatoError, naming
from palato.formats.audio import Audio, open_audio
from palato.formats.channels import speakers_channels
from palato.formats.labels import (
    WORD_SUFFIXES,
    Clock,
    Interval,
    Speech,
    Tier,
    choose_tiers,
    looks_like_labels,
    read_labels,
)
from palato.formats.text import read_table
from palato.phones.alphabets import Alphabet, PhoneMap, is_pause
from palato.phones.ipa import from_trigraphs
from palato.phones.recognition import recognise

_OVERRUN_SECONDS = 1.0
_SAME_SECONDS = 0.005


@dataclass(frozen=True)
class Talk:
    """Each speaker's words and phones."""

    speech: Sequence[Speech] = ()

    @property
    def phones(self) -> list[Interval]:
        """All speakers' phones, in order of time."""
        return sorted(phone for speech in self.speech for phone in speech.phones)

    @property
    def words(self) -> list[Interval]:
        """All speakers' words, in order of time."""
        return sorted(word for speech in self.speech for word in speech.words)


@dataclass(frozen=True)
class Annotation(Talk):
    """`tiers` are the file's own, untouched; `offset` is the time in them at which the sound begins.

    `unused` are the recording's other files that look like labels, and `left_out` the speakers who are on another
    channel than the one that the user chose.
    """

    tiers: Sequence[Tier] = ()
    offset: float = 0.0
    file: Path | None = field(default=None, compare=False)
    unused: tuple[Path, ...] = field(default=(), compare=False)
    left_out: tuple[str, ...] = ()

    @property
    def channels(self) -> tuple[int, ...]:
        """The channels to analyse where speakers have one each, counted from 1; otherwise none."""
        channels = {speech.channel for speech in self.speech if speech.channel}
        return tuple(sorted(channels)) if len(channels) > 1 else ()

    def on_channel(self, channel: int | None) -> "Annotation":
        """Without the speakers who are on other channels."""
        if channel is None:
            return self
        return replace(self, speech=[speech for speech in self.speech if speech.channel in (None, channel)])


def clock_of(sound: Audio | None) -> Clock:
    return Clock(sound.rate, sound.stated_seconds or None, Path(sound.name).name) if sound else Clock()


def read_annotation(entry: Entry, tier: str | None, clock: Clock) -> Annotation:
    """From the first of the entry's label files that has phones or, if none has, words."""
    clock = replace(clock, name=(entry.audio or entry.path).name)
    chosen, used = Annotation(), []
    for path in entry.label_files:
        with naming(path):
            tiers = read_labels(path, clock, entry.stem)
            speech = choose_tiers(tiers, None if path.suffix.lower() in WORD_SUFFIXES else tier)
            if any(one.phones for one in speech):
                used = [path]
                word_file = next((p for p in entry.label_files if p.suffix.lower() in WORD_SUFFIXES), None)
                if word_file and len(speech) == 1 and not speech[0].words:
                    words = [word for word_tier in read_labels(word_file, clock)[:1] for word in word_tier.intervals]
                    speech, tiers = [replace(speech[0], words=words)], [*tiers, Tier("words", words)]
                    used.append(word_file)
                chosen = _placed(speech, tiers, path, clock)
                break
            if not chosen.speech and (speech or path.suffix.lower() == ".textgrid"):
                chosen, used = _placed(speech, tiers, path, clock), [path]
    return replace(chosen, unused=tuple(p for p in entry.label_files if p not in used and looks_like_labels(p)))


def annotation_of(entry: Entry, reading: Reading) -> Annotation:
    """`read_annotation` with the entry's sound, opened only if there are labels, and each speaker's channel."""
    sound = open_audio(entry.audio, reading.channel) if entry.label_files and entry.audio else None
    annotation = read_annotation(entry, reading.tier, clock_of(sound))
    turns = [
        [interval for interval in one.phones or one.words if not is_pause(interval.label)] for one in annotation.speech
    ]
    if not sound or not (channels := channels_of(sound, turns)):
        return annotation
    annotation = replace(
        annotation, speech=[replace(one, channel=own) for one, own in zip(annotation.speech, channels, strict=True)]
    )
    others = tuple(one.speaker for one in annotation.speech if reading.channel not in (None, one.channel))
    return replace(annotation.on_channel(reading.channel), left_out=others)


def channels_of(sound: Audio, turns: Sequence[Sequence[Interval]]) -> list[int] | None:
    """Each speaker's channel, counted from 1, given when each talks; None unless they have channels of their own."""
    talking = [[(start, end) for start, end, _ in own] for own in turns if own]
    if sound.channels < 2 or len(talking) < 2:
        return None
    with naming(sound.name):
        channels = speakers_channels(sound.all_channels(), sound.rate, talking)
    if channels is None:
        return None
    remaining = iter(channels)
    return [1 + (next(remaining) if own else channels[0]) for own in turns]


def offset_of(tiers: Sequence[Tier], path: Path, clock: Clock) -> float:
    """When the sound begins in a file's labels: a TextGrid that was cut out with its times preserved starts late."""
    intervals = [interval for tier in tiers for interval in tier.intervals]
    if not (intervals and clock.seconds and path.suffix.lower() == ".textgrid"):
        return 0.0
    start, end = min(own.start for own in intervals), max(own.end for own in intervals)
    return start if abs(end - start - clock.seconds) < _SAME_SECONDS < abs(start) else 0.0


def _placed(speech: list[Speech], tiers: list[Tier], path: Path, clock: Clock) -> Annotation:
    offset = offset_of(tiers, path, clock)
    moved = []
    for one in speech:
        phones = [Interval(a - offset, b - offset, label.strip()) for a, b, label in one.phones]
        words = [Interval(a - offset, b - offset, from_trigraphs(label.strip())) for a, b, label in one.words]
        moved.append(replace(one, phones=phones, words=words))
    refuse_overrun(moved, clock)
    return Annotation(moved, tiers, offset, path)


def refuse_overrun(speech: Sequence[Speech], clock: Clock) -> None:
    """Labels that go on long after the sound are another recording's, or in other units."""
    starts = (own.start for one in speech for own in (*one.phones, *one.words) if not is_pause(own.label))
    if clock.seconds and (last := max(starts, default=0)) > clock.seconds + _OVERRUN_SECONDS:
        raise PalatoError(f"a label starts at {last:.2f} s, but the recording lasts {clock.seconds:.2f} s")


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
    sequences = [[phone.label for phone in one.phones] for _, annotation in annotated for one in annotation.speech]
    successions = Counter(pair for labels in sequences for pair in itertools.pairwise(labels))
    try:
        return recognise(Counter(itertools.chain(*sequences)), phone_map, successions)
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


def unknown_labels(labelled: Iterable[tuple[Annotation, Alphabet | None]]) -> list[str]:
    """Each label that its alphabet does not know, with its count and a file that has it; the commonest first."""
    counts: Counter[str] = Counter()
    where: dict[str, str] = {}
    for annotation, alphabet in labelled:
        for label, count in Counter(phone.label for one in annotation.speech for phone in one.phones).items():
            if alphabet and not alphabet.phone(label):
                counts[label] += count
                where.setdefault(label, f", as in {annotation.file}" if annotation.file else "")
    return [f"{label[:40]!r}: {count}{where[label]}" for label, count in counts.most_common()]


def label_notes(
    annotated: Sequence[tuple[Entry, Annotation]],
    alphabets: Mapping[Path, Alphabet | None],
    *,
    others_have_phones: bool = False,
) -> list[str]:
    """Lines for the user, which count and name what the recordings' labels lack, and what of them is not used."""
    lists: dict[str, list[object]] = defaultdict(list)
    has_phones = [not all(is_pause(phone.label) for phone in annotation.phones) for _, annotation in annotated]
    is_labelled_corpus = others_have_phones or any(has_phones)
    for (entry, annotation), has in zip(annotated, has_phones, strict=True):
        if annotation.file and not annotation.phones:
            lists["Label files with no phones, only words or sentences; `palato align` places their phones"].append(
                annotation.file
            )
        elif (is_labelled_corpus or annotation.phones) and not (has or entry.copy_of):
            lists["Recordings without phone labels, and so without rows in phones.csv"].append(entry.path)
        title = "as another file has the phones" if has else "as palato finds no phones in them"
        lists[f"Files that look like labels and are not used, {title}"] += annotation.unused
        lists["Tiers with other versions of the phones, which --tier can choose"] += [
            f"{name!r} in {annotation.file}" for one in annotation.speech for name in one.passed_over
        ]
        lists["Speakers left out, as they are on another channel than --channel"] += [
            f"{speaker} in {entry.path}" for speaker in annotation.left_out
        ]
        lists["Speakers measured on their own channels"] += [
            f"{one.speaker} on channel {one.channel} of {entry.path}"
            for one in annotation.speech
            if annotation.channels
        ]
    unknown = unknown_labels((annotation, alphabets.get(entry.root)) for entry, annotation in annotated)
    lists["Unknown labels, kept without their IPA; --phone-map FILE can give it"] += unknown
    return [counted(title, list(dict.fromkeys(names))) for title, names in lists.items() if names]
