"""Praat's TextGrids, read by Praat itself."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from palato.errors import PalatoError
from palato.formats.labels.tiers import Interval, Tier


def read_textgrid(path: Path) -> list[Tier]:
    import parselmouth
    from parselmouth.praat import call

    def tier(grid: Any, number: int) -> Tier:
        name = call(grid, "Get tier name", number)
        if not call(grid, "Is interval tier", number):
            places = range(1, call(grid, "Get number of points", number) + 1)
            points = [
                (call(grid, "Get time of point", number, k), call(grid, "Get label of point", number, k))
                for k in places
            ]
            return Tier(name, [Interval(time, time, label) for time, label in points], is_points=True)
        queries = ("Get start time of interval", "Get end time of interval", "Get label of interval")
        places = range(1, call(grid, "Get number of intervals", number) + 1)
        return Tier(name, [Interval(*(call(grid, query, number, k) for query in queries)) for k in places])

    try:
        grid = parselmouth.read(str(path))
        if not isinstance(grid, parselmouth.TextGrid):
            raise PalatoError("not a TextGrid")
        return [tier(grid, number + 1) for number in range(call(grid, "Get number of tiers"))]
    except (parselmouth.PraatError, UnicodeError, TypeError) as error:
        raise PalatoError(f"Praat cannot read this TextGrid: {str(error).partition(chr(10))[0]}") from error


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
                fields = (
                    [f"number = {left}", "mark"] if tier.is_points else [f"xmin = {left}", f"xmax = {right}", "text"]
                )
                file.write(f"        {items} [{place}]:\n            ")
                file.write("\n            ".join(fields) + f" = {_quoted(label)}\n")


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
