"""Charts of experiments, as PNG."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from palato.views.drawing import BLUE, INK, SHADES, as_png, palatograms, printable, styled

_CHANCE_F1, _DARK_F1 = 0.5, 0.72


@styled()
def contours(
    title: str,
    grids: Mapping[str, tuple[np.ndarray, np.ndarray, np.ndarray]],
    marks: Mapping[str, Sequence[tuple[float, float]]],
) -> bytes:
    """A panel for each (log C, log gamma, accuracy); `marks` are named sets of (log C, log gamma)."""
    figure = Figure((9, 3.4), layout="constrained")
    for axes, (name, (log_C, log_gamma, accuracy)) in zip(figure.subplots(1, len(grids)), grids.items(), strict=True):
        percent = 100 * np.nan_to_num(accuracy.T)
        levels = np.linspace(min(np.percentile(percent, 15), percent.max() - 0.01), percent.max(), 9)
        filled = axes.contourf(log_C, log_gamma, percent, levels, cmap="cividis", extend="min")
        figure.colorbar(filled, label="accuracy (%)", format="%.2f")
        for (label, points), marker in zip(marks.items(), "o^", strict=False):
            axes.scatter(
                *zip(*points, strict=True), marker=marker, c="white", edgecolors=INK, s=45, label=label, zorder=3
            )
        axes.set(
            xlim=log_C[[0, -1]],
            ylim=log_gamma[[0, -1]],
            xlabel="log₂ C",
            ylabel="log₂ γ",
            title=f"{printable(title)}, {name}",
        )
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return as_png(figure)


@styled()
def error_histogram(counts: Mapping[str, np.ndarray]) -> bytes:
    """Frames by their number of wrong electrodes."""
    figure = Figure((9, 3), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(counts)
    for k, ((name, frames), colour) in enumerate(zip(counts.items(), (BLUE, "#b9c2cc"), strict=False)):
        axes.bar(
            np.arange(len(frames)) + (k - 0.5) * width, 100 * frames / frames.sum(), width, color=colour, label=name
        )
    last = max(np.flatnonzero(frames)[-1] for frames in counts.values())
    axes.set(xlim=(-0.7, last + 0.7), xlabel="wrong electrodes in a frame", ylabel="share of test frames (%)")
    axes.locator_params(axis="x", integer=True)
    axes.legend(frameon=False)
    return as_png(figure)


@styled()
def rates_on_palates(rates: Sequence[tuple[str, np.ndarray]]) -> bytes:
    """Titled shares (62,) drawn on the palate, four in a row."""
    rows = math.ceil(len(rates) / 4)
    figure = Figure((10, 2.75 * rows), layout="constrained")
    for number, (name, shares) in enumerate(rates, 1):
        axes = figure.add_subplot(rows, 4, number, xlim=(0, 8), ylim=(8, 0), title=name, aspect="equal")
        axes.axis("off")
        cells = palatograms(axes, np.nan_to_num(shares), [(0, 0)], (8, 8))
        for path, share in zip(cells.get_paths(), shares, strict=True):
            x, y = np.asarray(path.vertices)[:4].mean(axis=0)
            text = "–" if np.isnan(share) else f"{100 * share:.0f}"
            axes.text(x, y, text, ha="center", va="center", size=7, color="white" if share > 0.5 else INK)
    return as_png(figure)


@styled()
def heat_map(values: np.ndarray, rows: Sequence[str], columns: Sequence[str], label: str) -> bytes:
    figure = Figure((2.2 + 0.6 * max(len(columns), 6), 1.8 + 0.27 * len(rows)), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(values, SHADES, vmin=_CHANCE_F1, vmax=1, aspect="auto"), label=label)
    axes.set_xticks(range(len(columns)), map(printable, columns), rotation=40, ha="right")
    axes.set_yticks(range(len(rows)), rows)
    for (y, x), value in np.ndenumerate(values):
        text = "–" if np.isnan(value) else f"{value:.2f}"
        axes.text(x, y, text, ha="center", va="center", size=7.5, color="white" if value > _DARK_F1 else INK)
    return as_png(figure)
