"""HTK's and HTS's label files, with their contexts, states and levels, and master label files."""

import re

from palato.errors import PalatoError
from palato.formats.labels.tiers import Interval, Tier
from palato.formats.labels.times import Clock, Row, in_seconds, intervals_in, units_per_second
from palato.formats.text import is_number

_TRIPHONE = re.compile(r"[^-+]+-([^-+]+)\+")  # HTS's full contexts go on from here.
_BIPHONE = re.compile(r"([^-+]*[^-+_])([-+])([^-+]+)")  # After "_", the signs are X-SAMPA's diacritics.
_HTS_STATE = re.compile(r"\[([0-9]{1,6})\]$")
_STATE_NAME = re.compile(r"(.*_)?s\d+")
_LEVELS = 3  # States, phones and words.


def htk_tiers(rows: list[Row], suffix: str, clock: Clock) -> list[Tier]:
    """HTK's lines may go on with scores, and with the names of the larger units that start there."""
    intervals = intervals_in(rows)
    intervals = in_seconds(intervals, units_per_second(intervals, suffix, clock))
    levels: list[list[Interval]] = [[] for _ in range(_LEVELS)]
    previous_state = 0
    for (start, end, label), (_, row) in zip(intervals, rows, strict=True):
        names = [_HTS_STATE.sub("", label), *(cell for cell in row[3:] if cell and not is_number(cell))]
        state = int(match[1]) if (match := _HTS_STATE.search(label)) else 0
        if 0 < previous_state < state:
            names = []
        previous_state = state
        for number, level in enumerate(levels):
            if number < len(names):
                level.append(Interval(start, end, names[number]))
            elif level:
                level[-1] = level[-1]._replace(end=end)
    if levels[1] and all(_STATE_NAME.fullmatch(state.label) for state in levels[0]):
        del levels[0]
    phones, words = _without_contexts(levels[0]), levels[1]
    return [Tier("", phones), Tier("words", words)] if words else [Tier("", phones)]


def _centre_and_context(label: str) -> tuple[str, str]:
    """Of a biphone a-b or b+a, b and a. Any other label has no context to check."""
    if triphone := _TRIPHONE.match(label):
        return triphone[1], ""
    if biphone := _BIPHONE.fullmatch(label):
        left, sign, right = biphone.groups()
        return (right, left) if sign == "-" else (left, right)
    return label, ""


def _without_contexts(phones: list[Interval]) -> list[Interval]:
    """The b of a-b+c, a-b and b+c, if the contexts name phones of the file. TIMIT's phone ax-h stays whole."""
    parts = [_centre_and_context(phone.label) for phone in phones]
    centres, contexts = {centre for centre, _ in parts}, [context for _, context in parts if context]
    has_triphones = any(_TRIPHONE.match(phone.label) for phone in phones)
    are_phones = 2 * sum(context in centres for context in contexts) >= len(contexts) > 0
    if not has_triphones and (not are_phones or set(contexts) == {"ax"}):
        return phones
    return [phone._replace(label=centre) for phone, (centre, _) in zip(phones, parts, strict=True)]


def split_mlf(text: str) -> dict[str, str]:
    """The lines of each recording in a master label file, by the recording's stem."""
    entries: dict[str, list[str]] = {}
    lines: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith('"'):
            stem = re.split(r"[/\\*]", line.strip().strip('"'))[-1].rsplit(".", 1)[0]
            if stem in entries:
                raise PalatoError(f"line {number}: a second recording is named {stem!r}; give each its own label file")
            lines = entries[stem] = []
        elif line.strip() != ".":
            lines.append(line)
    return {stem: "\n".join(entry) for stem, entry in entries.items()}
