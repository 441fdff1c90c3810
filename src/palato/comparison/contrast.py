"""Two groups of tokens, and how they differ in each measure."""

import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from palato.analysis.rows import Table
from palato.comparison import statistics
from palato.comparison.statistics import CHANCE, Sample, Units
from palato.comparison.tokens import ACOUSTIC_MEASURES, DURATION, Origin, Token
from palato.errors import PalatoError
from palato.formats.tables import Cell
from palato.palate.indices import INDICES
from palato.palate.layout import MEASURED, TYPICAL
from palato.phones.features import in_reading_order
from palato.publishing import fingerprint_of, publish, table, text

DIFFER, NOT_SHOWN, CANNOT_TELL, NOT_TESTED = "differ", "no difference shown", "cannot tell", "not tested"
SOUND_MEASURES = (DURATION, *ACOUSTIC_MEASURES)
COLUMNS = (
    "measure", "a_tokens", "a_mean", "a_sd", "b_tokens", "b_mean", "b_sd", "b_minus_a", "model", "palate",
    "verdict", "low", "high", "resampled", "effect_size", "separability", "separability_all", "chance",
    "a_left_out", "b_left_out", "a", "b",
)  # fmt: skip
_DECIMALS = 4
_CHECKSUM = re.compile(r"@([0-9a-f]{8})(?=\+|$)")
_MOST_NAME_LETTERS, _NAME_DIGITS = 56, 12


@dataclass(frozen=True)
class Side:
    """One group of tokens.

    `found` are all of them, also those left out. `notes` say what else it lacks, such as a file without labels, and
    `failures` name the files that could not be read.
    """

    name: str
    found: Sequence[Token]
    notes: Sequence[str] = ()
    failures: Sequence[str] = ()

    @functools.cached_property
    def tokens(self) -> list[Token]:
        """The tokens that count."""
        return [token for token in self.found if not token.left_out]

    @property
    def contact(self) -> np.ndarray:
        """(62,) how often each electrode is touched."""
        return np.mean([token.contact for token in self.tokens], axis=0)

    @functools.cached_property
    def units(self) -> Units:
        tokens = self.tokens
        recordings = [token.origin.recording for token in tokens]
        return statistics.units_of([token.speaker for token in tokens], recordings, self.name)

    def sample(self, *measures: str) -> Sample:
        """(tokens, measures), with NaN where a token lacks a measure."""
        values = [[token.measures.get(name, math.nan) for name in measures] for token in self.tokens]
        return Sample(np.array(values), self.units.names)

    def defined(self, measure: str) -> Sample:
        """The tokens that have a measure."""
        sample = self.sample(measure)
        return Sample(sample.values[:, 0], sample.units).defined()


class Difference(NamedTuple):
    """One measure on both sides. `low` and `high` are the 95% interval of `b_minus_a`."""

    measure: str
    a_tokens: int
    a_mean: float
    a_sd: float
    b_tokens: int
    b_mean: float
    b_sd: float
    b_minus_a: float
    verdict: str
    low: float = math.nan
    high: float = math.nan
    effect_size: float = math.nan
    separability: float = math.nan

    @property
    def is_tested(self) -> bool:
        return self.verdict in (DIFFER, NOT_SHOWN)

    @property
    def differs(self) -> bool:
        return self.verdict == DIFFER


def _described(sample: Sample) -> tuple[int, float, float]:
    count = len(sample.values)
    mean = float(sample.values.mean()) if count else math.nan
    return count, mean, float(sample.values.std(ddof=1)) if count > 1 else math.nan


def _difference(measure: str, a: Sample, b: Sample, *, is_tested: bool) -> Difference:
    (a_count, a_mean, a_sd), (b_count, b_mean, b_sd) = _described(a), _described(b)
    row = Difference(measure, a_count, a_mean, a_sd, b_count, b_mean, b_sd, b_mean - a_mean, NOT_TESTED)
    if not is_tested:
        return row
    if not (a.is_enough and b.is_enough):
        return row._replace(verdict=CANNOT_TELL)
    # Rounded as they are written, so that the verdict is what a reader of the interval would say.
    low, high = (round(end, _DECIMALS) for end in statistics.interval(a, b))
    return row._replace(
        verdict=DIFFER if low > 0 or high < 0 else NOT_SHOWN,
        low=low,
        high=high,
        effect_size=statistics.effect_size(a, b),
        separability=statistics.separability(a, b),
    )


@dataclass(frozen=True)
class Comparison:
    """Two groups of tokens side by side.

    Attributes:
        a: One side, with its `name`, its `tokens` and its mean `contact` of shape (62,).
        b: The other.
        subject: Whose speech it is, or where it was found, for the sheet.
        key: Whatever else tells this comparison from another with the same names.
    """

    a: Side
    b: Side
    subject: str = ""
    key: str = ""

    def __post_init__(self) -> None:
        for side in (self.a, self.b):
            if not side.tokens:
                reasons = " or ".join(sorted({token.left_out for token in side.found}))
                cause = f": all {len(side.found)} were {reasons}" if side.found else ""
                raise PalatoError(f"{side.name}: has no tokens of speech to compare{cause}")
        _check_one_model([token.origin for token in (*self.a.tokens, *self.b.tokens)])

    def __repr__(self) -> str:
        return f"<palato.Comparison: {self.a.name} ({len(self.a.tokens)}) and {self.b.name} ({len(self.b.tokens)})>"

    @property
    def model(self) -> str:
        return self.a.tokens[0].origin.model

    @property
    def palate(self) -> str:
        return self.a.tokens[0].origin.palate

    @functools.cached_property
    def differences(self) -> list[Difference]:
        """A row for each measure that some token has: the palate's indices, the features, then the sound's."""
        names = {name: None for token in (*self.a.tokens, *self.b.tokens) for name in token.measures}
        features = in_reading_order([name for name in names if name not in (*INDICES, *SOUND_MEASURES)])
        rows = []
        for measure in (*INDICES, *features, *SOUND_MEASURES):
            a, b = self.a.defined(measure), self.b.defined(measure)
            # A typical palate's indices only restate which sound was heard.
            is_tested = not (self.palate == TYPICAL and measure in INDICES)
            if len(a.values) or len(b.values):
                rows.append(_difference(measure, a, b, is_tested=is_tested))
        return rows

    @functools.cached_property
    def separability(self) -> float:
        """How often a token's side is told from all tested measures together; chance is 0.5. NaN if it cannot tell."""
        tested = [row.measure for row in self.differences if row.is_tested]
        return statistics.separability(self.a.sample(*tested), self.b.sample(*tested)) if tested else math.nan

    @property
    def resampled(self) -> str:
        """What the intervals resample and the folds keep apart: "speakers", "recordings" or "tokens"."""
        a, b = self.a.units.kind, self.b.units.kind
        return a if a == b else f"{a} of A and {b} of B"

    @property
    def table(self) -> Table:
        """The CSV table, with a row for each measure."""
        shared: dict[str, Cell] = {
            "model": self.model,
            "palate": self.palate,
            "a_left_out": len(self.a.found) - len(self.a.tokens),
            "b_left_out": len(self.b.found) - len(self.b.tokens),
            "a": self.a.name,
            "b": self.b.name,
        }
        tested: dict[str, Cell] = {"separability_all": self.separability, "chance": CHANCE, "resampled": self.resampled}
        untested: dict[str, Cell] = {"separability_all": math.nan, "chance": math.nan, "resampled": ""}
        rows = []
        for row in self.differences:
            cells = row._asdict() | shared | (tested if row.is_tested else untested)
            rows.append([_rounded(cells[name]) for name in COLUMNS])
        return Table(COLUMNS, rows)

    def sheet(self) -> str:
        """The printable page, as HTML."""
        from palato.comparison.sheet import sheet

        return sheet(self)

    @property
    def stem(self) -> str:
        """A file name of this comparison's own, so that only the same comparison replaces it."""
        a_words, b_words = (re.findall(r"\w+", side.name) for side in (self.a, self.b))
        words = "-".join([*a_words, "vs", *([word for word in b_words if word not in a_words] or b_words)])
        identity = (self.a.name, self.b.name, self.subject, self.key, _checksums(self.model))
        return f"compare-{words[-_MOST_NAME_LETTERS:].strip('-')}-{fingerprint_of(identity)[:_NAME_DIGITS]}"

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the sheet and the table into a folder, and give their paths."""
        rows = self.table
        writers = {f"{self.stem}.html": text(self.sheet()), f"{self.stem}.csv": table(rows.columns, rows.rows)}
        return publish(Path(folder), writers)


def _rounded(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return round(cell, _DECIMALS) + 0.0  # Adding zero turns -0.0 into 0.0.
    return cell


def _checksums(model: str) -> tuple[str, ...]:
    """What stays of a model's name when its file is renamed."""
    return tuple(_CHECKSUM.findall(model) or [model])


def _check_one_model(origins: Sequence[Origin]) -> None:
    if len({origin.palate == MEASURED for origin in origins}) > 1:
        raise PalatoError(
            "a measurement cannot be compared with an estimate, as any difference may be the model's; "
            "use --measured for EPG on both sides, or see them together with `palato measure --figure beside`"
        )
    models = {_checksums(origin.model): origin.model for origin in origins}
    if len(models) > 1:
        names = " and ".join(sorted(models.values()))
        raise PalatoError(f"these results come from different models ({names}); analyse both with one")
