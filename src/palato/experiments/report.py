"""An experiment's results: one self-contained page, with each table also as CSV and each figure as PNG."""

import base64
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from palato.formats.tables import Cell
from palato.publishing import Writer, publish, table, text
from palato.views.html import render


def percent(share: float | np.ndarray) -> float:
    return round(100 * float(share), 2) + 0.0  # Adding zero turns -0.0 into 0.0.


@dataclass
class Report:
    """`tables` holds each table's rows as dictionaries, by its CSV file's stem. `findings` are the main results."""

    title: str
    tables: dict[str, list[dict[str, Cell]]] = field(default_factory=dict, repr=False)
    findings: list[str] = field(default_factory=list)
    parts: list[tuple[str, Any]] = field(default_factory=list, repr=False)
    files: dict[str, Writer] = field(default_factory=dict, repr=False)

    def section(self, heading: str, *paragraphs: str) -> None:
        self.parts += [("heading", heading), *(("text", paragraph) for paragraph in paragraphs)]

    def finding(self, sentence: str) -> None:
        """A paragraph that is also worth a line on the terminal."""
        self.parts.append(("text", sentence))
        self.announce(sentence)

    def announce(self, sentence: str) -> None:
        self.findings.append(sentence)
        logging.getLogger("palato").info("%s", sentence)

    def table(self, name: str, names: Sequence[str], rows: Sequence[Sequence[Cell]], *, is_shown: bool = True) -> None:
        self.files[f"{name}.csv"] = table(names, rows)
        self.tables[name] = [dict(zip(names, row, strict=True)) for row in rows]
        if is_shown:
            self.parts.append(("table", {"names": names, "rows": rows}))

    def image(self, name: str, png: bytes) -> None:
        self.files[f"{name}.png"] = lambda path: path.write_bytes(png)
        self.parts.append(("image", {"name": name, "data": base64.b64encode(png).decode()}))

    def publish(self, folder: Path, name: str) -> list[Path]:
        return publish(folder, {name: text(render("report.html", title=self.title, parts=self.parts)), **self.files})
