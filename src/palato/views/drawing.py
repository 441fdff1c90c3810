"""What all figures share: their style, palatograms, captions and saving."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from PIL import Image

from palato.palate.layout import COLUMN, ROW
from palato.views.fonts import FAMILY, fit_fonts

# One hue from light to dark reads the same in grey print and to colour-blind eyes.
INK, BLUE, GREY, PALE = "#1c2530", "#0b5394", "#7b8794", "#e9edf2"
SHADES = LinearSegmentedColormap.from_list("contact", ["#ffffff", "#8db8dd", BLUE, "#06294a"])
_STYLE: Any = {
    "font.family": FAMILY,
    "font.size": 8.5,
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": INK,
    "text.hinting": "no_hinting",  # Hinting takes a third of the time of a letter, and barely shows at this size.
    "axes.titley": 1.0,  # Or every label of every panel is measured to place a title.
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "pdf.fonttype": 42,
    "svg.hashsalt": "palato",
}
_JOINERS = "\u200c\u200d"  # Persian and Indian scripts spell with these.
_TITLE_LETTERS_PER_INCH, _NOTE_LETTERS_PER_INCH, _NOTE_LINE_INCHES = 10, 17.5, 0.135
_SCREEN_DPI, _PRINT_DPI = 130, 300
MARGIN = 0.15  # Inches.
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `fit_fonts` names such letters.
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        yield


def save(figure: Figure, path: Path, kind: str) -> None:
    fit_fonts(figure)
    if kind == "png":
        figure.set_dpi(_SCREEN_DPI)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        picture_of(canvas).save(path, "PNG", compress_level=2, dpi=(_SCREEN_DPI, _SCREEN_DPI))
    else:
        figure.savefig(path, format=kind, dpi=_PRINT_DPI, metadata=_UNDATED[kind])


def picture_of(canvas: FigureCanvasAgg) -> Image.Image:
    """What is drawn so far, without the transparency that would only make it slower to compress."""
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def as_png(figure: Figure) -> bytes:
    fit_fonts(figure)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()


def printable(text: str, most: int = 90) -> str:
    """The text without control characters; of a long one, the end."""
    text = "".join(letter if letter.isprintable() or letter in _JOINERS else " " for letter in text)
    return text if len(text) <= most else "…" + text[1 - most :]


def _note_lines(notes: Sequence[str], width: float) -> list[str]:
    return [line for note in notes for line in textwrap.wrap(note, int(_NOTE_LETTERS_PER_INCH * (width - 2 * MARGIN)))]


def notes_height(notes: Sequence[str], width: float) -> float:
    """The inches that `caption` takes at the foot of a figure of this width."""
    return MARGIN + _NOTE_LINE_INCHES * len(_note_lines(notes, width))


def caption(figure: Figure, title: str, *notes: str) -> None:
    """A title at the top left, and notes at the foot."""
    width, height = figure.get_size_inches()
    title = printable(title, int(_TITLE_LETTERS_PER_INCH * width))
    figure.text(MARGIN / width, 1 - 0.12 / height, title, va="top", size=11, weight="bold")
    figure.text(MARGIN / width, 0.1 / height, "\n".join(_note_lines(notes, width)), va="bottom", size=7.5)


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


def palate_sheet(values: np.ndarray, titles: Sequence[str], columns: int, heading: str, *notes: str) -> Figure:
    """Titled palates in rows, with a caption."""
    columns = max(1, min(columns, len(titles)))
    rows = max(1, math.ceil(len(titles) / columns))
    slot_width, slot_height, palate, top = 0.95, 1.2, 0.82, 0.45  # Inches, as are the axes' units.
    width = max(columns * slot_width, 6.5) + 2 * MARGIN
    height = top + rows * slot_height + MARGIN + notes_height(notes, width)
    figure = Figure((width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.axis("off")
    corners = []
    for number, title in enumerate(titles):
        row, column = divmod(number, columns)
        x, y = MARGIN + column * slot_width, top + (row + 1) * slot_height - palate
        axes.text(
            x + palate / 2,
            y - 0.04,
            "\n".join(printable(line, 16) for line in title.split("\n")),
            ha="center",
            va="bottom",
        )
        corners.append((x, y))
    palatograms(axes, values, corners, (palate, palate))
    caption(figure, heading, *notes)
    return figure
