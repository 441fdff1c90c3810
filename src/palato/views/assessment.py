"""A speaker's printable sheet: the latest visit in full, and progress over all visits."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from palato.assessment.context import is_consonant, is_same, traits_of
from palato.assessment.processes import Rules
from palato.assessment.records import POSITIONS, RIGHT, UNNAMED, UNSURE, WRONG, Sound
from palato.assessment.summary import Tally, Visit, visits_of
from palato.errors import PalatoError
from palato.palate.layout import COLUMN, ROW
from palato.palate.typical import typical_pattern
from palato.phones import ipa
from palato.views.html import render

# The order of a consonant chart: by manner, then from the lips backwards.
_MANNERS = ("plosive", "nasal", "fricative", "affricate", "trill", "tap", "approximant", "glide")
_PLACES = (
    "bilabial", "labiodental", "dental", "alveolar", "postalveolar", "retroflex", "alveolopalatal", "palatal", "velar",
    "uvular", "pharyngeal", "glottal",
)  # fmt: skip
_MOST_PALATE_PAIRS = 12
_MOST_PROCESS_COLUMNS = 5


@dataclass(frozen=True)
class _Cell:
    """One consonant in one position, and what was heard in its place."""

    tally: Tally
    heard: list[str]


@dataclass(frozen=True)
class _Pair:
    target: str
    heard: str
    tally: Tally
    words: list[str]


def assessment_sheet(speaker: str, sounds: Sequence[Sound], rules: Rules | None = None, *, model: str = "") -> str:
    """A self-contained HTML page for one speaker's rows, after corrections. `model` names the model in its footer."""
    visits = visits_of(sounds, rules)
    if not visits:
        raise PalatoError(f"{speaker}: has no assessed words")
    visit = visits[-1]
    pairs = _pairs(visit)
    return render(
        "assessment.html",
        speaker=speaker,
        model=model,
        visit=visit,
        visits=visits,
        positions=POSITIONS,
        chart=_chart(visit),
        meanings={rule.process: rule.meaning for rule in reversed(visit.rules) if rule.meaning},
        followed=_commonest_processes(visits),
        pairs=pairs[:_MOST_PALATE_PAIRS],
        more_pairs=len(pairs[_MOST_PALATE_PAIRS:]),
        doubts=Counter(sound.note for sound in visit.sounds if sound.verdict == UNSURE and sound.note).most_common(),
        electrodes=_electrodes,
        percent=percent_range,
    )


def percent_range(tally: Tally) -> str:
    """Percent correct in words: "82%", or "76 to 88%" while any sounds are unsure."""
    if not tally.total:
        return "–"
    low, high = tally.percent
    if not tally.unsure:
        return f"{min(round(low), 99) if tally.wrong else 100}%"
    return f"{math.floor(low)} to {math.ceil(high)}%"


def _chart_order(phone: str) -> tuple[int, int, bool, str]:
    traits = traits_of(phone)
    manner, place = (
        next((rank for rank, name in enumerate(names) if name in traits), len(names)) for names in (_MANNERS, _PLACES)
    )
    return manner, place, "voiced" in traits, phone


def _chart(visit: Visit) -> list[tuple[str, list[_Cell]]]:
    """Each consonant with a cell for each position."""
    groups: dict[str, dict[str, list[Sound]]] = {}
    for sound in visit.sounds:
        if is_consonant(sound.target):
            groups.setdefault(sound.target, {position: [] for position in POSITIONS})[sound.position].append(sound)
    return [(phone, [_cell(rows) for rows in groups[phone].values()]) for phone in sorted(groups, key=_chart_order)]


def _cell(sounds: list[Sound]) -> _Cell:
    heard = dict.fromkeys(sound.heard for sound in sounds if sound.verdict == WRONG and sound.heard != UNNAMED)
    return _Cell(Tally.of(sound.verdict for sound in sounds), list(heard))


def _pairs(visit: Visit) -> list[_Pair]:
    """Consonants that were heard as another sound, the commonest first. Mere suspicions get no picture."""
    groups: dict[tuple[str, str], list[Sound]] = {}
    for sound in visit.sounds:
        is_replaced = traits_of(sound.heard) and not is_same(sound.target, sound.heard)
        if sound.verdict != RIGHT and is_consonant(sound.target) and is_replaced:
            groups.setdefault((sound.target, sound.heard), []).append(sound)
    pairs = [
        _Pair(target, heard, Tally.of(row.verdict for row in rows), list(dict.fromkeys(row.word for row in rows)))
        for (target, heard), rows in groups.items()
    ]
    return sorted((pair for pair in pairs if pair.tally.wrong), key=lambda pair: -pair.tally.wrong)


def _commonest_processes(visits: Sequence[Visit]) -> list[str]:
    counts: Counter[str] = Counter()
    for visit in visits:
        counts.update({name: tally.wrong for name, tally in visit.processes.items() if tally.wrong})
    return [name for name, _ in counts.most_common(_MOST_PROCESS_COLUMNS)]


def _electrodes(phone: str) -> list[tuple[int, int, bool]]:
    """The column and row of each electrode, and whether the phone typically touches it."""
    segments = ipa.parse(phone) or (frozenset({"vowel"}),)
    return list(zip(COLUMN.tolist(), ROW.tolist(), typical_pattern(segments[-1]).tolist(), strict=True))
