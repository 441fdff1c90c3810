"""What all figures share: their style, palatograms, captions and saving."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from palato.palate.layout import COLUMN, ROW

# One hue from light to dark reads the same in grey print and to colour-blind eyes.
INK, BLUE, GREY, PALE = "#1c2530", "#0b5394", "#7b8794", "#e9edf2"
SHADES = LinearSegmentedColormap.from_list("contact", ["#ffffff", "#8db8dd", BLUE, "#06294a"])
_STYLE: Any = {
    "font.family": "DejaVu Sans",  # It ships with Matplotlib and has all of IPA.
    "font.size": 8.5,
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "pdf.fonttype": 42,
    "svg.hashsalt": "palato",
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # File names come in every script.
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        yield


def save(figure: Figure, path: Path, kind: str) -> None:
    options = {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {"metadata": _UNDATED[kind]}
    figure.savefig(path, format=kind, dpi=130 if kind == "png" else 300, **options)


def as_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()


def printable(text: str, most: int = 90) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= most else "…" + text[1 - most :]


def caption(figure: Figure, title: str, *notes: str) -> None:
    """A title at the top left, and notes at the foot."""
    width, height = figure.get_size_inches()
    figure.text(0.15 / width, 1 - 0.12 / height, printable(title, int(10 * width)), va="top", size=11, weight="bold")
    lines = [line for note in notes for line in textwrap.wrap(note, int(17.5 * (width - 0.3)))]
    figure.text(0.15 / width, 0.1 / height, "\n".join(lines), va="bottom", size=7.5)


def palatograms(
    axes: Axes,
    values: np.ndarray,
    corners: Sequence[tuple[float, float]],
    size: tuple[float, float],
    colours: Any = SHADES,
) -> PolyCollection:
    """`values` (palates, 62) from 0 to 1, each palate `size` large from its front left corner; y runs front to back."""
    square = np.array([[0.06, 0.06], [0.94, 0.06], [0.94, 0.94], [0.06, 0.94]])
    cells = (np.c_[COLUMN, ROW][:, None] + square) * np.array(size) / 8
    shapes = (np.reshape(corners, (-1, 1, 1, 2)) + cells).reshape(-1, 4, 2)
    collection = PolyCollection(
        shapes, array=np.ravel(values).astype(float), cmap=colours, edgecolors="#aab4bf", linewidths=0.25
    )
    collection.set_clim(0, 1)
    axes.add_collection(collection, autolim=False)
    return collection


def palate_sheet(values: np.ndarray, titles: Sequence[str], columns: int, inches: float = 0.95) -> Figure:
    """Titled palates in rows, with room for a caption."""
    columns = max(1, min(columns, len(titles)))
    rows = max(1, -(-len(titles) // columns))
    width, height = max(columns * inches, 6.5) + 0.3, rows * 1.25 * inches + 1.25
    figure = Figure((width, height))
    axes = figure.add_axes((0.15 / width, 0.8 / height, columns * inches / width, rows * 1.25 * inches / height))
    axes.set(xlim=(0, columns), ylim=(rows * 1.25, 0))
    axes.axis("off")
    corners = [(k % columns + 0.07, k // columns * 1.25 + 0.28) for k in range(len(titles))]
    palatograms(axes, values, corners, (0.86, 0.86))
    for (x, y), title in zip(corners, titles, strict=True):
        axes.text(x + 0.43, y - 0.04, printable(title, 18), ha="center", va="bottom")
    return figure
