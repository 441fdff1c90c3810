"""The pictures of one recording, whether its palate is estimated or measured."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from palato.analysis.result import Analysis
from palato.analysis.tokens import tokens
from palato.palate.layout import EXPLANATIONS, row_shares
from palato.phones.alphabets import is_pause
from palato.phones.features import in_reading_order
from palato.timebase import nearest_frame, runs
from palato.views import drawing
from palato.views.drawing import BLUE, GREY, INK, PALE, SHADES, caption, palate_sheet, palatograms, printable
from palato.views.scene import Scene, spectrogram

_WIDTH, _LEFT, _RIGHT = 12.0, 1.15, 0.2
_PALATES = 22
_MOST_PALATES, _MOST_GIF_FRAMES = 96, 400

# A panel's height in inches, its name, and what draws it.
Panel = tuple[float, str, Callable[[Axes], None]]


def _notes(scene: Scene, *others: Analysis) -> list[str]:
    shown = [*others, scene.whole]
    notes = [EXPLANATIONS[each.palate] for each in shown if each.palate]
    models = [f"Model: {each.model}." for each in shown if each.model != each.palate]
    key = ["Blank: no speech, or the feature does not apply. Hatched: unlike the training speech."] * bool(models)
    return [
        *notes,
        " ".join([*models, *key, "The front of the palate is at the top."]),
        *(f"Flag: {f}." for f in scene.whole.flags),
    ]


def _stacked(scene: Scene, panels: Sequence[Panel], notes: Sequence[str]) -> Figure:
    """Panels on one time axis, under a map of the whole recording if they show an excerpt."""
    foot = 0.62 + 0.135 * sum(1 + len(note) // 200 for note in notes)
    height = foot + sum(panel[0] + 0.08 for panel in panels) + 0.4 + 0.6 * scene.is_excerpt
    figure, top = Figure((_WIDTH, height)), height - 0.45

    def add(inches: float, name: str) -> Axes:
        axes = figure.add_axes(
            (_LEFT / _WIDTH, (top - inches) / height, 1 - (_LEFT + _RIGHT) / _WIDTH, inches / height)
        )
        axes.set_yticks([])
        figure.text(0.15 / _WIDTH, (top - inches / 2) / height, name, va="center")
        return axes

    if scene.is_excerpt:
        _map(add(0.22, "whole\nrecording"), scene)
        top -= 0.6
    for number, (inches, name, draw) in enumerate(panels, 1):
        draw(axes := add(inches, name))
        axes.set_xlim(scene.start, scene.end)
        if number < len(panels):
            axes.set_xticks([])
        top -= inches + 0.08
    axes.xaxis.set_major_locator(MaxNLocator(14, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.set_xlabel("time (s)")
    part = f"  ({scene.start:.1f} to {scene.end:.1f} s)" * scene.is_excerpt
    caption(figure, printable(scene.title) + part, *notes)
    return figure


def _map(axes: Axes, scene: Scene) -> None:
    whole = scene.whole
    shares = [[part.mean() for part in np.array_split(whole.is_speech, min(len(whole), 1200))]]
    axes.imshow(shares, "Greys", vmin=0, vmax=2.5, aspect="auto", extent=(whole.times[0], whole.end, 0, 1))
    axes.axvspan(scene.start, scene.end, facecolor="none", edgecolor=BLUE, linewidth=2.5, clip_on=False, zorder=5)


def _sound_and_labels(scene: Scene) -> list[Panel]:
    def spectrum(axes: Axes) -> None:
        assert scene.samples is not None
        levels = spectrogram(scene.samples, max(16, len(scene.samples) // 3000 * 2))
        axes.imshow(
            levels.T, "Greys", vmin=0, vmax=255, origin="lower", aspect="auto", extent=(scene.start, scene.end, 0, 8)
        )
        axes.set_yticks([0, 2, 4, 6, 8])

    def tier(intervals: Sequence[tuple[float, float, str]]) -> Callable[[Axes], None]:
        def draw(axes: Axes) -> None:
            axes.vlines([time for interval in intervals for time in interval[:2]], 0, 1, GREY, linewidth=0.5)
            for start, end, label in intervals:
                start, end = max(start, scene.start), min(end, scene.end)
                size = min(9.5, (end - start) / (scene.end - scene.start) * 1200 / max(len(label), 1))
                if size > 4 and not is_pause(label):
                    axes.text((start + end) / 2, 0.45, printable(label, 40), ha="center", va="center", size=size)
            axes.set_ylim(0, 1)

        return draw

    tiers = [(name, scene.visible(each)) for name, each in (("words", scene.words), ("phones", scene.phones))]
    sound: list[Panel] = [] if scene.samples is None else [(1.7, "kHz", spectrum)]
    return [*sound, *((0.26, name, tier(intervals)) for name, intervals in tiers if intervals)]


def _hatch_unfamiliar(axes: Axes, analysis: Analysis) -> None:
    for first, stop in zip(*runs(analysis.is_unfamiliar), strict=True):
        if analysis.is_unfamiliar[first]:
            span = analysis.times[first], analysis.times[stop - 1]
            axes.axvspan(*span, facecolor=(1, 1, 1, 0.55), edgecolor=GREY, hatch="///", linewidth=0)


def _feature_panel(analysis: Analysis) -> Panel:
    names = in_reading_order(analysis.features)

    def draw(axes: Axes) -> None:
        lanes, curves = [], []
        for row, name in enumerate(names):
            values = analysis.applicable(name)
            for first, stop in zip(*runs(np.isnan(values)), strict=True):
                if not np.isnan(values[first]):
                    left, right = (
                        analysis.times[first] - analysis.step / 2,
                        analysis.times[stop - 1] + analysis.step / 2,
                    )
                    lanes.append([(left, row + 0.92), (left, row + 0.08), (right, row + 0.08), (right, row + 0.92)])
                    heights = np.r_[0, values[first], values[first:stop], values[stop - 1], 0]
                    curves.append(
                        np.c_[np.r_[left, left, analysis.times[first:stop], right, right], row + 0.92 - 0.84 * heights]
                    )
        axes.add_collection(PolyCollection(lanes, facecolors=PALE, linewidths=0))
        axes.add_collection(PolyCollection(curves, facecolors=BLUE, linewidths=0))
        axes.set_ylim(len(names), 0)
        axes.set_yticks(np.arange(len(names)) + 0.5, [printable(name, 14) for name in names])
        axes.tick_params(axis="y", length=0)
        _hatch_unfamiliar(axes, analysis)

    return 0.19 * len(names), "", draw


def _kind(analysis: Analysis) -> str:
    return analysis.palate.replace(" from EPG training", "").replace(" ", "\n")


def _strip_panel(scene: Scene, analysis: Analysis) -> Panel:
    slot = (scene.end - scene.start) / _PALATES

    def draw(axes: Axes) -> None:
        times = scene.start + (np.arange(_PALATES) + 0.5) * slot
        frames = nearest_frame(analysis.times, times)
        shown = analysis.is_drawn[frames] & (np.abs(analysis.times[frames] - times) <= analysis.step)
        shades = analysis.contacts[frames] * np.where(analysis.is_unfamiliar[frames], 0.25, 0.75)[:, None]
        palatograms(axes, shades[shown], [(time - 0.4 * slot, 0.05) for time in times[shown]], (0.8 * slot, 0.9))
        axes.vlines(times[shown], -0.12, 0, INK, linewidth=0.6)
        axes.set_ylim(1, -0.12)
        axes.spines[["left", "right", "top"]].set_visible(False)

    return (_WIDTH - _LEFT - _RIGHT) / _PALATES, f"{_kind(analysis)}\npalate", draw


def _rows_panel(analysis: Analysis) -> Panel:
    def draw(axes: Axes) -> None:
        shares = np.where(analysis.is_drawn[:, None], row_shares(analysis.contacts), np.nan)
        span = (analysis.times[0] - analysis.step / 2, analysis.end, 8.5, 0.5)
        axes.imshow(shares.T, SHADES, vmin=0, vmax=1, aspect="auto", interpolation="nearest", extent=span)
        axes.set_yticks([1, 4, 8], ["1", "4", "8"])
        _hatch_unfamiliar(axes, analysis)

    return 0.9, f"{_kind(analysis)}\ncontact\nby row", draw


def _palate_panels(scene: Scene, analysis: Analysis) -> list[Panel]:
    return [_rows_panel(analysis), _strip_panel(scene, analysis)] if analysis.palate and len(analysis) else []


def overview(scene: Scene) -> Figure:
    analysis = scene.analysis
    features = [_feature_panel(analysis)] if analysis.features else []
    return _stacked(scene, [*_sound_and_labels(scene), *features, *_palate_panels(scene, analysis)], _notes(scene))


def rows(scene: Scene) -> Figure:
    _, name, draw = _rows_panel(scene.analysis)
    return _stacked(
        scene, [*_sound_and_labels(scene), (2.0, name, draw)], ["Darker is more of the row touched.", *_notes(scene)]
    )


def beside(scene: Scene, other: Analysis) -> Figure:
    """Measured contact above the estimate."""
    pair = sorted(
        [scene.analysis, other.part(other.frames_in(scene.start, scene.end))],
        key=lambda each: each.model != each.palate,
    )
    panels = [panel for analysis in pair for panel in _palate_panels(scene, analysis)]
    return _stacked(scene, [*_sound_and_labels(scene), *panels], _notes(scene, other))


def sequence(scene: Scene) -> Figure:
    analysis = scene.analysis
    frames = np.flatnonzero(analysis.is_drawn)
    frames = frames[:: max(1, -(-len(frames) // _MOST_PALATES))]
    figure = palate_sheet(0.75 * analysis.contacts[frames], [f"{time:.3f} s" for time in analysis.times[frames]], 12)
    caption(figure, scene.title, EXPLANATIONS[analysis.palate])
    return figure


def phones(scene: Scene) -> Figure:
    """The mean palate of each phone in the whole recording; without phones, of each word."""
    groups = defaultdict(list)
    for token in tokens(scene.whole, scene.phones or scene.words or None):
        groups[token.label or "all"].append(token.contact)
    labels = sorted(sorted(groups, key=lambda label: -len(groups[label]))[:_MOST_PALATES])
    means = np.array([np.mean(groups[label], axis=0) for label in labels])
    figure = palate_sheet(means, [f"{label}  ({len(groups[label])})" for label in labels], 10)
    caption(
        figure,
        scene.title,
        "Mean contact in the middle of each label (tokens in brackets); darker is more often.",
        EXPLANATIONS[scene.whole.palate],
    )
    return figure


def write_animation(path: Path, scene: Scene) -> None:
    """A GIF at a quarter of the real speed. Only the palate is drawn again for each frame."""
    analysis = scene.analysis
    stride = max(round(0.01 / analysis.step), -(-len(analysis) // _MOST_GIF_FRAMES), 1)
    figure = Figure((4, 4.9), dpi=90)
    canvas, axes = FigureCanvasAgg(figure), figure.add_axes((0.12, 0.19, 0.76, 0.66), xlim=(0, 1), ylim=(1, 0))
    axes.axis("off")
    caption(figure, scene.title, EXPLANATIONS[analysis.palate])
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    cells, clock = palatograms(axes, np.zeros(62), [(0, 0)], (1, 1)), figure.text(0.5, 0.87, "", ha="center", size=11)
    cells.set_linewidth(1.2)  # A GIF's few colours would lose a hairline.
    images = []
    for frame in range(0, len(analysis), stride):
        time = analysis.times[frame]
        label = next((phone.label for phone in scene.phones if phone.start <= time < phone.end), "")
        clock.set_text(f"{time:.2f} s   {printable(label, 12)}")
        cells.set_array(
            analysis.contacts[frame] * analysis.is_drawn[frame] * (0.25 if analysis.is_unfamiliar[frame] else 0.75)
        )
        canvas.restore_region(background)
        figure.draw_artist(cells)
        figure.draw_artist(clock)
        images.append(
            Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").quantize(32, Image.Quantize.FASTOCTREE)
        )
    images[0].save(
        path, "GIF", save_all=True, append_images=images[1:], duration=round(4000 * stride * analysis.step), loop=0
    )


def write_figure(path: Path, kind: str, figure: str, scene: Scene, other: Analysis | None = None) -> None:
    with drawing.styled():
        if kind == "gif":
            write_animation(path, scene)
        else:
            draw = {"overview": overview, "sequence": sequence, "phones": phones, "rows": rows}.get(figure)
            drawing.save(draw(scene) if draw else beside(scene, other or scene.whole), path, kind)
