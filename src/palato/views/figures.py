"""The pictures of one recording, whether its palate is estimated or measured."""

import functools
import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from palato.analysis.result import Analysis
from palato.analysis.summary import summarise
from palato.analysis.tiers import ALIGNED, CORRECTED, RECOGNISED
from palato.formats.labels import Interval
from palato.palate.layout import ELECTRODES, EXPLANATIONS, MEASURED, row_shares
from palato.phones.features import in_reading_order
from palato.timebase import nearest_frame, runs
from palato.views import drawing
from palato.views.drawing import BLUE, GREY, INK, MARGIN, PALE, SHADES, caption, palate_sheet, palatograms, printable
from palato.views.fonts import fit_fonts
from palato.views.scene import Scene, ShownTier, extent, spectrogram, spoken_words

# Inches.
_WIDTH, _LEFT, _RIGHT = 12.0, 1.15, 0.2
_TITLE, _GAP, _TIME_AXIS, _MAP, _MAP_WITH_AXIS, _TIER = 0.45, 0.08, 0.42, 0.22, 0.6, 0.28
_TIME_LABEL, _FEATURE_NAME = 0.27, 0.05  # From their panels.
_PALATES = 22
_MOST_PALATES, _MOST_GIF_FRAMES = 96, 400
_GIF_SLOWDOWN = 4
_TOUCHED, _TOUCHED_IF_UNFAMILIAR = 0.75, 0.25  # Places on the scale of `SHADES`.
_SPECTROGRAM_COLUMNS = 1500
# Points. A letter is about two thirds as wide as its size.
_LARGEST_LABEL, _SMALLEST_LABEL, _LETTER_WIDTH = 9.5, 4, 0.65
_SOURCES = {
    ALIGNED: "Words and phones were aligned by palato from a transcript.",
    RECOGNISED: "Phones were recognised by palato from the sound alone, and may be wrong.",
    CORRECTED: "Labels were placed by palato, then corrected by hand.",
}


class Panel(NamedTuple):
    inches: float
    name: str
    draw: Callable[[Axes], None]


def _source_notes(scene: Scene) -> list[str]:
    source = scene.whole.tiers.source
    return [_SOURCES[source]] if source in _SOURCES else []


def _notes(scene: Scene, *others: Analysis) -> list[str]:
    shown = [*others, scene.whole]
    key = [f"Model: {each.model}." for each in shown if each.palate != MEASURED]
    if key:
        key.append("Blank: no speech, or the feature does not apply. Hatched: unlike the training speech.")
    if any(each.palate for each in shown):
        key.append("The front of the palate is at the top.")
    explanations = [EXPLANATIONS[each.palate] for each in shown if each.palate]
    return [*explanations, " ".join([*key, *_source_notes(scene)]), *(f"Flag: {flag}." for flag in scene.whole.flags)]


def _stacked(scene: Scene, panels: Sequence[Panel], notes: Sequence[str]) -> Figure:
    """Panels on one time axis, under a map of the whole recording if they show an excerpt."""
    title = printable(scene.title)
    height = _TITLE + sum(panel.inches + _GAP for panel in panels) + _TIME_AXIS + drawing.notes_height(notes, _WIDTH)
    if scene.is_excerpt:
        title += f"  ({scene.start:.1f} to {scene.end:.1f} s)"
        height += _MAP_WITH_AXIS
    figure, top = Figure((_WIDTH, height)), height - _TITLE

    def add(inches: float, name: str) -> Axes:
        axes = figure.add_axes(
            (_LEFT / _WIDTH, (top - inches) / height, 1 - (_LEFT + _RIGHT) / _WIDTH, inches / height)
        )
        axes.set_yticks([])
        # Left to itself, an axis measures all its ticks to place its name, even if it has none.
        axes.yaxis.set_label_coords(0, 0)
        axes.xaxis.set_label_coords(0.5, -_TIME_LABEL / inches)
        size = 6.8 if "\n" in name and inches <= _TIER else None
        figure.text(MARGIN / _WIDTH, (top - inches / 2) / height, name, va="center", size=size)
        return axes

    if scene.is_excerpt:
        _map(add(_MAP, "whole\nrecording"), scene)
        top -= _MAP_WITH_AXIS
    for number, (inches, name, draw) in enumerate(panels, 1):
        draw(axes := add(inches, name))
        axes.set_xlim(scene.start, scene.end)
        if number < len(panels):
            axes.set_xticks([])
        top -= inches + _GAP
    axes.xaxis.set_major_locator(MaxNLocator(14, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.set_xlabel("time (s)")
    caption(figure, title, *notes)
    return figure


def _map(axes: Axes, scene: Scene) -> None:
    whole = scene.whole
    shares = [[part.mean() for part in np.array_split(whole.is_speech, min(len(whole), 1200))]]
    axes.imshow(shares, "Greys", vmin=0, vmax=2.5, aspect="auto", extent=(whole.times[0], whole.end, 0, 1))
    axes.axvspan(scene.start, scene.end, facecolor="none", edgecolor=BLUE, linewidth=2.5, clip_on=False, zorder=5)
    axes.set_xlim(extent(whole))


def _draw_spectrogram(scene: Scene, axes: Axes) -> None:
    assert scene.samples is not None
    levels = spectrogram(scene.samples, max(16, len(scene.samples) // (2 * _SPECTROGRAM_COLUMNS) * 2))
    span = (scene.start, scene.end, 0, 8)
    axes.imshow(colormaps["Greys"](levels.T, bytes=True), origin="lower", aspect="auto", extent=span)
    axes.set_yticks([0, 2, 4, 6, 8])


def _letter_widths(label: str) -> int:
    """A Chinese character is as wide as two letters, and a mark above or below a letter takes no room."""
    letters = [letter for letter in label if unicodedata.category(letter) != "Mn"]
    return max(1, sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in letters))


def _draw_tier(scene: Scene, intervals: Sequence[Interval], axes: Axes) -> None:
    points_per_second = 72 * (_WIDTH - _LEFT - _RIGHT) / (scene.end - scene.start)
    axes.vlines([time for interval in intervals for time in interval[:2]], 0, 1, GREY, linewidth=0.5)
    for start, end, label in intervals:
        start, end, label = max(start, scene.start), min(end, scene.end), printable(label, 40)
        fitting = (end - start) * points_per_second / (_LETTER_WIDTH * _letter_widths(label))
        if fitting > _SMALLEST_LABEL:
            axes.text((start + end) / 2, 0.45, label, ha="center", va="center", size=min(fitting, _LARGEST_LABEL))
    axes.set_ylim(0, 1)


def _tier_name(tier: ShownTier) -> str:
    kind = f"{tier.source} {tier.kind}".strip()
    if tier.speaker:
        return f"{printable(tier.speaker, 16)}\n{kind}"
    return kind.replace(" ", "\n")


def _sound_and_labels(scene: Scene) -> list[Panel]:
    panels = [
        Panel(_TIER, _tier_name(tier), functools.partial(_draw_tier, scene, tier.intervals)) for tier in scene.tiers
    ]
    if scene.samples is not None:
        panels.insert(0, Panel(1.7, "kHz", functools.partial(_draw_spectrogram, scene)))
    return panels


def _shades(analysis: Analysis, frames: np.ndarray) -> np.ndarray:
    """(frames, 62) for `palatograms`: paler where the sound is unfamiliar, and empty where no palate is shown."""
    shade = np.where(analysis.is_unfamiliar[frames], _TOUCHED_IF_UNFAMILIAR, _TOUCHED)
    return np.where(analysis.contacts[frames] & analysis.is_drawn[frames, None], shade[:, None], 0)


def _hatch_unfamiliar(axes: Axes, analysis: Analysis) -> None:
    for first, stop in zip(*runs(analysis.is_unfamiliar), strict=True):
        if analysis.is_unfamiliar[first]:
            span = analysis.times[first], analysis.times[stop - 1]
            axes.axvspan(*span, facecolor=(1, 1, 1, 0.55), edgecolor=GREY, hatch="///", linewidth=0)


def _feature_panel(analysis: Analysis) -> Panel:
    names = in_reading_order(analysis.features.names)

    def draw(axes: Axes) -> None:
        lanes, curves = [], []
        left_of_panel, by_row = -_FEATURE_NAME / (_WIDTH - _LEFT - _RIGHT), axes.get_yaxis_transform()
        for row, name in enumerate(names):
            values = analysis.applicable(name)
            for first, stop in zip(*runs(np.isnan(values)), strict=True):
                if not np.isnan(values[first]):
                    left = analysis.times[first] - analysis.step / 2
                    right = analysis.times[stop - 1] + analysis.step / 2
                    top, floor = row + 0.08, row + 0.92
                    lanes.append([(left, floor), (left, top), (right, top), (right, floor)])
                    times = np.concatenate([(left, left), analysis.times[first:stop], (right, right)])
                    heights = np.concatenate([(0, values[first]), values[first:stop], (values[stop - 1], 0)])
                    curves.append(np.column_stack([times, floor + (top - floor) * heights]))
            axes.text(left_of_panel, row + 0.5, printable(name, 14), transform=by_row, ha="right", va="center_baseline")
        axes.add_collection(PolyCollection(lanes, facecolors=PALE, linewidths=0), autolim=False)
        axes.add_collection(PolyCollection(curves, facecolors=BLUE, linewidths=0), autolim=False)
        axes.set_ylim(len(names), 0)
        _hatch_unfamiliar(axes, analysis)

    return Panel(0.19 * len(names), "", draw)


def _kind(analysis: Analysis) -> str:
    return analysis.palate.replace(" from EPG training", "").replace(" ", "\n")


def _strip_panel(scene: Scene, analysis: Analysis) -> Panel:
    slot = (scene.end - scene.start) / _PALATES

    def draw(axes: Axes) -> None:
        times = scene.start + (np.arange(_PALATES) + 0.5) * slot
        frames = nearest_frame(analysis.times, times)
        shown = analysis.is_drawn[frames] & (np.abs(analysis.times[frames] - times) <= analysis.step)
        corners = [(time - 0.4 * slot, 0.05) for time in times[shown]]
        palatograms(axes, _shades(analysis, frames[shown]), corners, (0.8 * slot, 0.9))
        axes.vlines(times[shown], -0.12, 0, INK, linewidth=0.6)
        axes.set_ylim(1, -0.12)
        axes.spines[["left", "right", "top"]].set_visible(False)

    return Panel((_WIDTH - _LEFT - _RIGHT) / _PALATES, f"{_kind(analysis)}\npalate", draw)


def _rows_panel(analysis: Analysis) -> Panel:
    def draw(axes: Axes) -> None:
        shares = np.where(analysis.is_drawn[:, None], row_shares(analysis.contacts), np.nan)
        span = (analysis.times[0] - analysis.step / 2, analysis.end, 8.5, 0.5)
        axes.imshow(SHADES(shares.T, bytes=True), aspect="auto", interpolation="nearest", extent=span)
        axes.set_yticks([1, 4, 8], ["1", "4", "8"])
        _hatch_unfamiliar(axes, analysis)

    return Panel(0.9, f"{_kind(analysis)}\ncontact\nby row", draw)


def _palate_panels(scene: Scene, analysis: Analysis) -> list[Panel]:
    return [_rows_panel(analysis), _strip_panel(scene, analysis)] if analysis.palate and len(analysis) else []


def overview(scene: Scene) -> Figure:
    analysis = scene.analysis
    features = [_feature_panel(analysis)] if analysis.features else []
    return _stacked(scene, [*_sound_and_labels(scene), *features, *_palate_panels(scene, analysis)], _notes(scene))


def rows(scene: Scene) -> Figure:
    tall = _rows_panel(scene.analysis)._replace(inches=2.0)
    return _stacked(scene, [*_sound_and_labels(scene), tall], ["Darker is more of the row touched.", *_notes(scene)])


def beside(scene: Scene, other: Analysis) -> Figure:
    """Measured contact above the estimate."""
    pair = sorted(
        [scene.analysis, other.part(other.frames_in(scene.start, scene.end))],
        key=lambda each: each.palate != MEASURED,
    )
    panels = [panel for analysis in pair for panel in _palate_panels(scene, analysis)]
    return _stacked(scene, [*_sound_and_labels(scene), *panels], _notes(scene, other))


def sequence(scene: Scene) -> Figure:
    analysis = scene.analysis
    frames = np.flatnonzero(analysis.is_drawn)
    frames = frames[:: max(1, math.ceil(len(frames) / _MOST_PALATES))]
    titles = [f"{time:.3f} s" for time in analysis.times[frames]]
    return palate_sheet(_shades(analysis, frames), titles, 12, scene.title, EXPLANATIONS[analysis.palate])


def _phone_contacts(analysis: Analysis) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each phone's speaker, label and contact."""
    for speech in analysis.tiers.speech:
        for spoken in analysis.spoken(speech):
            if not spoken.is_pause and (summary := summarise(analysis, spoken.interval, spoken.phone)).is_measurable:
                yield speech.speaker, spoken.interval.label, summary.middle_contact


def _word_contacts(analysis: Analysis) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each word's speaker, label and contact; without words, that of all speech."""
    words = [(speech.speaker, word) for speech in analysis.tiers.speech for word in spoken_words(speech.words)]
    for speaker, (start, end, label) in words or [("", Interval(*extent(analysis), "all"))]:
        frames = analysis.frames_in(start, end)
        if (is_speech := analysis.is_speech[frames]).any():
            yield speaker, label, analysis.contacts[frames].mean(axis=0, where=is_speech[:, None])


def phones(scene: Scene) -> Figure:
    """Each speaker's mean palate for each phone in the whole recording; without phones, for each word."""
    whole, groups = scene.whole, defaultdict(list)
    contacts_of = _phone_contacts if whole.tiers.phones else _word_contacts
    for analysis in (whole, *whole.other_channels):
        for speaker, label, contact in contacts_of(analysis):
            groups[speaker, unicodedata.normalize("NFC", label)].append(contact)
    shown = sorted(sorted(groups, key=lambda key: -len(groups[key]))[:_MOST_PALATES])
    means = np.array([np.mean(groups[key], axis=0) for key in shown])
    titles = [f"{speaker}\n{label}  ({len(groups[speaker, label])})".strip() for speaker, label in shown]
    where = "in the middle of each phone" if whole.tiers.phones else "in speech"
    notes = [f"Mean contact {where} (tokens in brackets); darker is more often.", *_source_notes(scene)]
    if len(shown) < len(groups):
        notes.append(f"The {len(groups) - len(shown)} rarest labels are left out.")
    return palate_sheet(means, titles, 10, scene.title, " ".join(notes), EXPLANATIONS[whole.palate])


def write_animation(path: Path, scene: Scene) -> None:
    """A GIF at a quarter of the real speed. Only the palate and its label are drawn again for each frame."""
    analysis = scene.analysis
    stride = max(round(0.01 / analysis.step), math.ceil(len(analysis) / _MOST_GIF_FRAMES), 1)
    phone_tiers = [tier for tier in scene.tiers if tier.kind == "phones"]
    labels = [phone for tier in phone_tiers for phone in tier.intervals]
    figure = Figure((4, 5.2), dpi=90)
    canvas, axes = FigureCanvasAgg(figure), figure.add_axes((0.12, 0.24, 0.76, 0.62), xlim=(0, 1), ylim=(1, 0))
    axes.axis("off")
    caption(figure, scene.title, *_source_notes(scene), EXPLANATIONS[analysis.palate])
    # It holds every label at first, to be given the fonts for all of them.
    clock = figure.text(0.5, 0.88, "".join({phone.label for phone in labels}), ha="center", size=11)
    fit_fonts(figure)
    clock.set_text("")
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    cells = palatograms(axes, np.zeros(len(ELECTRODES)), [(0, 0)], (1, 1))
    cells.set_linewidth(1.2)  # A GIF's few colours would lose a hairline.
    frames, images = np.arange(0, len(analysis), stride), []
    for time, shades in zip(analysis.times[frames], _shades(analysis, frames), strict=True):
        now = " ".join(phone.label for phone in labels if phone.start <= time < phone.end)
        clock.set_text(f"{time:.2f} s   {printable(now, 12)}")
        cells.set_array(shades)
        canvas.restore_region(background)
        figure.draw_artist(cells)
        figure.draw_artist(clock)
        images.append(drawing.picture_of(canvas).quantize(32, Image.Quantize.FASTOCTREE))
    milliseconds = round(1000 * _GIF_SLOWDOWN * stride * analysis.step)
    images[0].save(path, "GIF", save_all=True, append_images=images[1:], duration=milliseconds, loop=0)


def write_figure(path: Path, kind: str, figure: str, scene: Scene, other: Analysis | None = None) -> None:
    with drawing.styled():
        if kind == "gif":
            write_animation(path, scene)
        else:
            draw = {"overview": overview, "sequence": sequence, "phones": phones, "rows": rows}.get(figure)
            drawing.save(draw(scene) if draw else beside(scene, other or scene.whole), path, kind)
