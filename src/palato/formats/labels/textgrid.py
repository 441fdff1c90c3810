"""Praat's TextGrids.

Their text is read here, by the rules in Praat's manual, since Praat itself drops the interval after one of no length.
"""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from palato.errors import PalatoError
from palato.formats.labels.tiers import Interval, Tier
from palato.formats.text import decode, read_bytes

# Only texts in quotation marks, numbers and flags count. Names, numbers in brackets and the rest of a line after "!"
# are for people to read.
_VALUE = re.compile(r"""(?:[^"\d<!\[+.\w-]++|[^\W\d]\w*+|\[[^\]\n]*+\]|!.*+)*+("[^"]*+(?:""[^"]*+)*+"|\S+|\Z)""")
_CHRONOLOGICAL = "Praat chronological TextGrid text file"


class _Values:
    """A TextGrid's values in turn."""

    def __init__(self, text: str) -> None:
        self.source, self.matches = text, _VALUE.finditer(text)
        self.match = next(self.matches)

    @property
    def are_left(self) -> bool:
        return bool(self.match[1])

    def unexpected(self, wanted: str) -> PalatoError:
        if not self.are_left:
            return PalatoError(f"truncated: the TextGrid ends where it needs {wanted}")
        line = 1 + self.source.count("\n", 0, self.match.start(1))
        return PalatoError(f"line {line}: the TextGrid needs {wanted}, not {self.match[1][:40]!r}")

    def take(self) -> str:
        value = self.match[1]
        self.match = next(self.matches, self.match)
        return value

    def text(self) -> str:
        if len(value := self.match[1]) < 2 or not value[0] == value[-1] == '"':
            raise self.unexpected("a text in quotation marks")
        return self.take()[1:-1].replace('""', '"')

    def number(self) -> float:
        try:
            value = float(self.match[1].replace(",", "."))
        except ValueError:
            raise self.unexpected("a number") from None
        self.take()
        return value

    def skip_span(self) -> None:
        """The start and end of the grid or of a tier, which its intervals give too."""
        self.number()
        self.number()

    def count(self) -> int:
        if not re.fullmatch("[0-9]{1,9}", self.match[1]):
            raise self.unexpected("a count")
        return int(self.take())

    def tier(self) -> Tier:
        """A tier's heading, without its intervals."""
        is_points, name = self.text() != "IntervalTier", self.text()
        self.skip_span()
        return Tier(name, [], is_points)

    def add_entry(self, tier: Tier) -> None:
        start = self.number()
        end = start if tier.is_points else self.number()
        if (label := self.text()) or end != start or tier.is_points:
            tier.intervals.append(Interval(start, end, label))


def read_textgrid(path: Path) -> list[Tier]:
    """In the long, short, chronological or binary format."""
    data = read_bytes(path)
    return parse_textgrid(_binary_as_text(path) if data.startswith(b"ooBinaryFile") else decode(data))


def parse_textgrid(text: str) -> list[Tier]:
    values = _Values(text)
    kind = values.take()
    if kind == f'"{_CHRONOLOGICAL}"':
        return _chronological_tiers(values)
    if not (kind.startswith('"ooTextFile') and values.take().startswith('"TextGrid')):
        raise PalatoError("not a TextGrid" if text.strip() else "the TextGrid is empty")
    values.skip_span()
    if values.match[1].startswith("<") and values.take() == "<absent>":
        return []
    tiers = []
    for _ in range(values.count()):
        tiers.append(tier := values.tier())
        for _ in range(values.count()):
            values.add_entry(tier)
    if values.match[1][:1].isdigit() or values.match[1].startswith('"'):
        raise values.unexpected("to end after the tiers and intervals that it counts")
    return tiers


def _chronological_tiers(values: _Values) -> list[Tier]:
    values.skip_span()
    tiers = [values.tier() for _ in range(values.count())]
    while values.are_left:
        if not 1 <= (number := values.count()) <= len(tiers):
            raise PalatoError(f"an interval belongs to tier {number}, but the TextGrid has {len(tiers)}")
        values.add_entry(tiers[number - 1])
    return tiers


def _binary_as_text(path: Path) -> str:
    import parselmouth

    try:
        with tempfile.TemporaryDirectory() as folder:
            parselmouth.read(str(path)).save_as_short_text_file(str(copy := Path(folder, "copy")))
            return decode(copy.read_bytes())
    except (parselmouth.PraatError, UnicodeError, TypeError, AttributeError) as error:
        reason = str(error).partition("\n")[0]
        raise PalatoError(f"Praat cannot read this TextGrid: {reason}") from error


def write_textgrid(path: Path, tiers: Sequence[Tier], start: float, end: float) -> None:
    """Praat's long text format, in UTF-8. Gaps become empty intervals."""
    start = min([start, *(tier.intervals[0].start for tier in tiers if tier.intervals)])
    end = max([end, *(tier.intervals[-1].end for tier in tiers if tier.intervals)])
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = {start}\nxmax = {end}\n')
        file.write(f"tiers? <exists>\nsize = {len(tiers)}\nitem []:\n")
        for number, tier in enumerate(tiers, 1):
            kind, items = ("TextTier", "points") if tier.is_points else ("IntervalTier", "intervals")
            entries = tier.intervals if tier.is_points else list(_gapless(tier.intervals, start, end))
            file.write(f'    item [{number}]:\n        class = "{kind}"\n        name = {_quoted(tier.name)}\n')
            file.write(f"        xmin = {start}\n        xmax = {end}\n        {items}: size = {len(entries)}\n")
            for place, (left, right, label) in enumerate(entries, 1):
                if tier.is_points:
                    fields = [f"number = {left}", f"mark = {_quoted(label)}"]
                else:
                    fields = [f"xmin = {left}", f"xmax = {right}", f"text = {_quoted(label)}"]
                file.write(f"        {items} [{place}]:\n")
                file.writelines(f"            {field}\n" for field in fields)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _gapless(intervals: Sequence[Interval], start: float, end: float) -> Iterator[Interval]:
    for left, right, label in intervals:
        if left > start:
            yield Interval(start, left, "")
            start = left
        if right > start:
            yield Interval(start, right, label)
            start = right
    if end > start:
        yield Interval(start, end, "")
