"""A recording's words and phones in time, and where they came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from palato.corpus.annotation import Annotation
from palato.formats.labels import Interval, Speech
from palato.formats.tables import Cell
from palato.phones.alphabets import Alphabet, Phone

if TYPE_CHECKING:
    from palato.analysis.result import Analysis

GIVEN, ALIGNED, RECOGNISED, CORRECTED = "given", "aligned", "recognised", "corrected"
IPA = Alphabet("ipa")

Row = Mapping[str, Cell]


@dataclass(frozen=True)
class Tiers:
    """Words and phones, as intervals `(start, end, label)` in seconds.

    Attributes:
        speech: Each speaker's `phones` and `words`. Its `speaker` is empty unless the labels name one.
        source: "given", "aligned", "recognised" or "corrected"; empty without labels.
        alphabet: What the labels mean, if that is known.
        confidence: From 0 to 1, for each phone that palato placed.
        doubts: A line for each stretch where the transcript and the sound disagree.
        heard: The phone best heard between two times, in a result that was read back from its files.
        tables: Rows that the source of labels adds to joint tables of its own, by the table's name.
    """

    speech: Sequence[Speech] = ()
    source: str = ""
    alphabet: Alphabet | None = None
    confidence: Mapping[Interval, float] = field(default_factory=dict, repr=False)
    doubts: Sequence[str] = ()
    heard: Mapping[tuple[float, float], str] = field(default_factory=dict, repr=False)
    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict, repr=False)

    @classmethod
    def given(cls, annotation: Annotation, alphabet: Alphabet | None) -> "Tiers":
        """A user's labels."""
        if not annotation.speech:
            return cls()
        return cls(annotation.speech, GIVEN, alphabet if annotation.phones else None)

    @property
    def phones(self) -> list[Interval]:
        """All speakers' phones, in order of time."""
        return sorted(phone for speech in self.speech for phone in speech.phones)

    @property
    def words(self) -> list[Interval]:
        return sorted(word for speech in self.speech for word in speech.words)

    def meaning(self, label: str) -> Phone | None:
        return self.alphabet.phone(label) if self.alphabet else None

    def place(self, analysis: "Analysis") -> "Tiers":
        """As a source of labels, tiers have their times already."""
        return self


class Labels(Protocol):
    """A source of words and phones for one recording.

    It goes to worker processes, and its `repr` tells a rerun whether it changed, so make it a frozen dataclass.
    """

    def place(self, analysis: "Analysis") -> Tiers:
        """The tiers for these frames. `PalatoError` is this recording's failure."""
        ...
