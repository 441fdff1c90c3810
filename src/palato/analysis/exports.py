"""An analysis for other programs: TextGrids for Praat, and SSFF tracks for EMU."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from palato.analysis.marking import mark
from palato.analysis.result import Analysis
from palato.analysis.tiers import ALIGNED
from palato.formats import ssff
from palato.formats.epg import contacts_to_bytes
from palato.formats.labels import Interval, Speech, Tier
from palato.formats.labels.textgrid import write_textgrid
from palato.palate.layout import MEASURED
from palato.timebase import runs


def label_tiers(speeches: Sequence[Speech], source: str, seconds: float) -> list[Tier]:
    """Each speaker's words and phones, named as aligners name them, and then the tier that marks them as palato's."""
    tiers = []
    for speech in speeches:
        prefix = f"{speech.speaker} - " if speech.speaker else ""
        if speech.words or source == ALIGNED:
            tiers.append(Tier(prefix + "words", speech.words))
        tiers.append(Tier(prefix + "phones", speech.phones))
    return [*tiers, mark(tiers, source, seconds)]


def write_labels(path: Path, analysis: Analysis) -> None:
    """The words and phones that palato placed, as a TextGrid."""
    speeches = [speech for each in analysis.by_channel for speech in each.tiers.speech]
    write_textgrid(path, label_tiers(speeches, analysis.tiers.source, analysis.duration), 0, analysis.duration)


def write_features(path: Path, analysis: Analysis) -> None:
    """A TextGrid of the labels, then a tier for speech, for each feature and for the palate's constriction."""
    labels = [Tier(each.name or "labels", each.intervals, each.is_points) for each in analysis.tiers.original]
    if analysis.tiers.speech and not labels:
        labels = label_tiers(analysis.tiers.speech, analysis.tiers.source, analysis.duration)
    offset, taken = analysis.tiers.offset, {tier.name for tier in labels}
    between = (analysis.times[1:] + analysis.times[:-1]) / 2
    edges = (np.r_[0, between, analysis.duration] + offset).round(9).tolist()
    ours = []
    for name, marks in _frame_marks(analysis):
        intervals = [Interval(edges[a], edges[b], str(marks[a])) for a, b in zip(*runs(marks), strict=True)]
        ours.append(Tier(f"{name} (palato)" if name in taken else name, intervals))
    write_textgrid(path, [*labels, *ours], offset, edges[-1])


def _frame_marks(analysis: Analysis) -> Iterator[tuple[str, np.ndarray]]:
    """Each tier's name, and its label in every frame."""
    if analysis.speech:
        yield "speech", np.where(analysis.is_speech, "speech", "")
    for name in analysis.features:
        values = analysis.applicable(name)
        yield name, np.select([values > 0.5, values <= 0.5], ["+", "-"], "")
    if analysis.palate:
        rows = analysis["constriction_row"]
        numbers = np.nan_to_num(rows).astype(np.uint8).astype(str)
        yield f"constriction row ({analysis.palate})", np.where(analysis.is_drawn & ~np.isnan(rows), numbers, "")


def write_tracks(path: Path, analysis: Analysis) -> None:
    """A track for speech, each feature and each index, and the palate in EMU's 8 bytes. Undefined indices are 0."""
    ending = "" if analysis.palate == MEASURED else "_estimated"
    columns = {"_".join(name.split()): analysis[name] for name in (*analysis.speech, *analysis.features)}
    if analysis.palate:
        columns[f"epg{ending}"] = contacts_to_bytes(analysis.contacts & analysis.is_drawn[:, None])
    for name in analysis.index_names:
        if not np.isnan(analysis[name]).all():
            columns[name + ending] = np.nan_to_num(analysis[name])
    rate = (len(analysis) - 1) / (analysis.times[-1] - analysis.times[0]) if len(analysis) > 1 else 1 / analysis.step
    ssff.write_ssff(path, ssff.for_emu(ssff.Tracks(round(rate, 6), round(analysis.times[0], 9), columns)))
