"""A comparison in words: on one printable sheet, and in a few lines for the terminal."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from palato.analysis.tiers import GIVEN, RECOGNISED
from palato.comparison.statistics import CHANCE, FEWEST_TOKENS
from palato.corpus.listing import listed, number_of
from palato.palate.indices import INDICES, variability
from palato.palate.layout import COLUMN, EXPLANATIONS, ROW, TYPICAL
from palato.views.html import render

if TYPE_CHECKING:
    from palato.comparison.contrast import Comparison, Difference, Side

_INDEX_NAMES = {
    "contact": "all contact",
    "alveolar": "front (rows 1–3)",
    "palatal": "middle (rows 4–6)",
    "velar": "back (rows 7–8)",
    "cog": "contact's centre (cog)",
    "dorsopalatal": "dorsopalatal (Qp)",
    "anteriority": "anteriority (CAa)",
    "centrality": "centrality (CC)",
    "constriction_row": "constriction row",
    "constriction_width": "constriction width",
}
# Each measure of the sound, with the decimals that it is shown to.
_SOUND_NAMES = {
    "duration": ("duration (s)", 3),
    "spectral_centroid_hz": ("spectral centroid (Hz)", 0),
    "spectral_sd_hz": ("spectral spread (Hz)", 0),
    "spectral_skewness": ("spectral skewness", 1),
    "spectral_kurtosis": ("spectral kurtosis", 1),
    "intensity_db_mid": ("intensity (dB)", 1),
    "intensity_dip_db": ("intensity dip (dB)", 1),
    "f0_hz_mid": ("f0 (Hz)", 0),
    "f1_hz_mid": ("F1 (Hz)", 0),
    "f2_hz_mid": ("F2 (Hz)", 0),
    "f3_hz_mid": ("F3 (Hz)", 0),
}
_USUAL_DECIMALS, _MOST_DECIMALS = 2, 4
_MOST_NAMED = 3
_WHOLE_STOP = "whole stop"


def some_of(names: Iterable[str]) -> str:
    """The first few names, each once, and how many more there are."""
    return listed(list(dict.fromkeys(names)), _MOST_NAMED)


def contents(side: "Side") -> str:
    """How many tokens a side has, and whose they are."""
    recordings = {token.origin.recording for token in side.tokens}
    words = f"{number_of(len(side.tokens), 'token')} in {number_of(len(recordings), 'recording')}"
    if len(speakers := {token.speaker for token in side.tokens}) > 1:
        words += f" of {len(speakers)} speakers"
    return words


def cautions(side: "Side") -> list[str]:
    """What was left out of a side, and what may be wrong with the rest."""
    left_out, flagged = defaultdict(list), defaultdict(list)
    for token in side.found:
        if token.left_out:
            left_out[token.left_out].append(token.place)
        for flag in token.origin.flags:
            flagged[flag.partition(":")[0]].append(token.origin.recording)
    lines = [f"Left out {number_of(len(own), 'token')} {why} ({some_of(own)})." for why, own in left_out.items()]
    lines += side.notes
    if side.failures:
        lines.append(
            f"Left out {number_of(len(side.failures), 'file')} that could not be read ({some_of(side.failures)})."
        )
    lines += [f"Flag, {flag}: {number_of(len(own), 'token')} ({some_of(own)})." for flag, own in flagged.items()]
    if unfamiliar := sum(token.is_unfamiliar for token in side.tokens):
        lines.append(f"Unlike the speech that the model learned from: {number_of(unfamiliar, 'token')}.")
    if silent := [token.place for token in side.tokens if token.is_silent]:
        count = number_of(len(silent), "stop")
        lines.append(f"Counted, as a closure is silent, though no speech was heard in {count} ({some_of(silent)}).")
    if any(token.origin.labels == RECOGNISED and token.start is not None for token in side.tokens):
        lines.append("palato named these phones by their sound, so they differ from other phones by construction.")
    parts = Counter(token.part or _WHOLE_STOP for token in side.tokens)
    if len(parts) > 1:
        mixed = " and ".join(number_of(count, part) for part, count in parts.items())
        remedy = "" if _WHOLE_STOP in parts else "; --join-stops makes one token of a stop's parts"
        lines.append(f"This mixes {mixed}{remedy}.")
    return lines


def conclusion(comparison: "Comparison") -> str:
    """Whether the sides can be told apart."""
    if not math.isnan(comparison.separability):
        tested = [row for row in comparison.differences if row.is_tested]
        differing = sum(row.differs for row in tested)
        return (
            f"A and B are told apart {comparison.separability:.0%} of the time (cross-validated; chance is "
            f"{CHANCE:.0%}). They differ in {differing} of {number_of(len(tested), 'tested measure')}; about one in "
            "twenty would by chance."
        )
    a, b = len(comparison.a.tokens), len(comparison.b.tokens)
    if min(a, b) < FEWEST_TOKENS:
        return (
            f"With {number_of(a, 'token')} against {b}, palato cannot tell whether A and B differ; "
            f"it takes {FEWEST_TOKENS} on each side."
        )
    return "palato cannot tell whether A and B differ: no measure that it can test applies to enough tokens of both."


def _decimals(row: "Difference") -> int:
    """The usual ones, or more where a difference that was shown would print as nothing."""
    decimals = _SOUND_NAMES[row.measure][1] if row.measure in _SOUND_NAMES else _USUAL_DECIMALS
    while row.differs and decimals < _MOST_DECIMALS and not round(min(abs(row.low), abs(row.high)), decimals):
        decimals += 1
    return decimals


def _groups(rows: Sequence["Difference"]) -> dict[str, list[tuple[str, int, "Difference"]]]:
    """Each row with its name and decimals, under its heading."""
    groups = defaultdict(list)
    for row in rows:
        if row.measure in INDICES:
            heading, name = "Palate", _INDEX_NAMES.get(row.measure, row.measure)
        elif row.measure in _SOUND_NAMES:
            heading, name = "Sound (measured)", _SOUND_NAMES[row.measure][0]
        else:
            heading, name = "Feature (probability)", row.measure
        groups[heading].append((name, _decimals(row), row))
    return groups


def _variability(side: "Side") -> float:
    if len(side.tokens) < 2 or not side.contact.size:
        return math.nan
    return variability(np.array([token.contact > 0.5 for token in side.tokens]))


def sheet(comparison: "Comparison") -> str:
    a, b = comparison.a, comparison.b
    sides = [
        {
            "name": side.name,
            "contents": contents(side),
            "cautions": cautions(side),
            "contact": side.contact.tolist(),
            "variability": _variability(side),
        }
        for side in (a, b)
    ]
    sources = {token.origin.labels for token in (*a.tokens, *b.tokens) if token.start is not None}
    return render(
        "sheet.html",
        comparison=comparison,
        sides=sides,
        difference=(b.contact - a.contact).tolist(),
        cells=list(zip(COLUMN.tolist(), ROW.tolist(), strict=True)),
        explanation=EXPLANATIONS.get(comparison.palate, ""),
        is_typical=comparison.palate == TYPICAL,
        conclusion=conclusion(comparison),
        groups=_groups(comparison.differences),
        sources=sorted(sources - {"", GIVEN}),
    )
