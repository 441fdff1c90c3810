"""A recording's words and phones in time, and where they came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Protocol

from palato.analysis.marking import ALIGNED, CORRECTED, GIVEN, RECOGNISED, source_of
from palato.corpus.annotation import Annotation, Talk
from palato.decoding import confidences
from palato.formats.labels import Interval, Tier
from palato.formats.tables import Cell
from palato.phones.alphabets import Alphabet, Phone, is_pause

if TYPE_CHECKING:
    from palato.analysis.result import Analysis

__all__ = ["ALIGNED", "CORRECTED", "GIVEN", "IPA", "RECOGNISED", "ByChannel", "Labels", "Row", "Spoken", "Tiers"]

IPA = Alphabet("ipa")

Row = Mapping[str, Cell]


class Spoken(NamedTuple):
    """A labelled stretch, and what its label means if that is known."""

    interval: Interval
    phone: Phone | None

    @property
    def is_pause(self) -> bool:
        return is_pause(self.interval.label)


@dataclass(frozen=True)
class Tiers(Talk):
    """Words and phones, as intervals `(start, end, label)` in seconds.

    Attributes:
        speech: Each speaker's `phones` and `words`. Its `speaker` is empty unless the labels name one.
        source: "given", "aligned", "recognised" or "corrected"; empty without labels.
        alphabet: What the labels mean, if that is known.
        confidence: From 0 to 1, for each phone that palato placed.
        doubts: A line for each stretch where the transcript and the sound disagree.
        heard: The phone best heard between each phone's times, where the palate is a typical one.
        tables: Rows that the source of labels adds to joint tables of its own, by the table's name.
        original: All tiers of the label file, untouched.
        offset: The time in those at which the sound begins.
    """

    source: str = ""
    alphabet: Alphabet | None = None
    confidence: Mapping[Interval, float] = field(default_factory=dict, repr=False)
    doubts: Sequence[str] = ()
    heard: Mapping[tuple[float, float], str] = field(default_factory=dict, repr=False)
    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict, repr=False)
    original: Sequence[Tier] = ()
    offset: float = 0.0

    @classmethod
    def given(cls, annotation: Annotation, alphabet: Alphabet | None) -> "Tiers":
        """The labels of a file. Those that palato placed keep their source, and are in IPA."""
        source = source_of(annotation.tiers)
        if source != GIVEN:
            alphabet = Alphabet("ipa", alphabet.phone_map) if alphabet else IPA
        return cls(
            annotation.speech,
            source if annotation.speech else "",
            alphabet if annotation.phones else None,
            original=annotation.tiers,
            offset=annotation.offset,
        )

    def meaning(self, label: str) -> Phone | None:
        return self.alphabet.phone(label) if self.alphabet else None

    def meanings(self, phones: Sequence[Interval]) -> Sequence[Phone | None]:
        """Of one speaker's phones in order, since a label's meaning may depend on the one before, as in pinyin."""
        return self.alphabet.phones([phone.label for phone in phones]) if self.alphabet else [None] * len(phones)

    def place(self, analysis: "Analysis") -> "Tiers":
        """As a source of labels, tiers have their times already. Those that came from palato get their confidence."""
        if self.source == GIVEN or self.confidence or not analysis.features:
            return self
        phones = [phone for phone in self.phones if not is_pause(phone.label)]
        return replace(self, confidence=dict(zip(phones, confidences(analysis.evidence, phones), strict=True)))


class Labels(Protocol):
    """A source of words and phones for one recording.

    It goes to worker processes, and its `repr` tells a rerun whether it changed, so make it a frozen dataclass.
    """

    def place(self, analysis: "Analysis") -> Tiers:
        """The tiers for these frames. `PalatoError` is this recording's failure."""
        ...


@dataclass(frozen=True)
class ByChannel:
    """The labels of speakers who have a channel each, by channel from 1. Each channel is analysed on its own."""

    labels: Mapping[int, "Labels | ByChannel"]

    @classmethod
    def of(cls, annotation: Annotation, labels: Callable[[Annotation], "Labels | ByChannel"]) -> "Labels | ByChannel":
        """The `labels` of an annotation: of each of its channels, if it has several."""
        if not annotation.channels:
            return labels(annotation)
        return cls({channel: labels(annotation.on_channel(channel)) for channel in annotation.channels})
