"""Two sets of tokens side by side with their difference, on one printable sheet."""

import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from palato.analysis.tokens import Token
from palato.errors import PalatoError
from palato.formats.tables import Cell
from palato.palate.indices import INDICES, variability
from palato.palate.layout import COLUMN, EXPLANATIONS, ROW
from palato.phones.features import in_reading_order
from palato.views.html import render

COLUMNS = ("measure", "a_tokens", "a_mean", "a_sd", "b_tokens", "b_mean", "b_sd", "b_minus_a", "model", "palate")
_MEANINGS = {
    "contact": "all contact",
    "alveolar": "front (rows 1–3)",
    "palatal": "middle (rows 4–6)",
    "velar": "back (rows 7–8)",
    "cog": "centre of gravity",
    "dorsopalatal": "dorsopalatal (Qp)",
    "anteriority": "anteriority (CAa)",
    "centrality": "centrality (CC)",
    "constriction_row": "constriction row",
    "constriction_width": "constriction width",
}


@dataclass(frozen=True)
class Side:
    name: str
    tokens: Sequence[Token]

    @property
    def contact(self) -> np.ndarray:
        return np.mean([token.contact for token in self.tokens], axis=0)

    def summary(self, measure: str) -> tuple[int, float, float]:
        """The tokens to which a measure applies, their mean and their standard deviation."""
        values = [value for token in self.tokens if not math.isnan(value := token.measures[measure])]
        return (
            len(values),
            float(np.mean(values)) if values else math.nan,
            float(np.std(values, ddof=1)) if values[1:] else math.nan,
        )


@dataclass(frozen=True)
class Comparison:
    a: Side
    b: Side

    def __post_init__(self) -> None:
        for side in (self.a, self.b):
            if not side.tokens:
                raise PalatoError(f"{side.name}: has no tokens of speech to compare")
        if len(models := sorted({token.model for side in (self.a, self.b) for token in side.tokens})) > 1:
            raise PalatoError(
                f"these results come from different models ({' and '.join(models)}); analyse both with one"
            )

    @property
    def stem(self) -> str:
        """A file name of this pair's own, so that one comparison does not replace another."""
        words = "-".join(re.findall(r"\w+", f"{self.a.name} vs {self.b.name}"))[:60]
        return f"compare-{words}-{zlib.crc32(ascii((self.a.name, self.b.name)).encode()) % 16**4:04x}"

    def rows(self) -> list[list[Cell]]:
        """A row under `COLUMNS` for each measure that applies on either side."""
        first = self.a.tokens[0]
        rows: list[list[Cell]] = []
        for measure in [
            *(m for m in INDICES if m in first.measures),
            *in_reading_order([m for m in first.measures if m not in INDICES]),
        ]:
            a, b = self.a.summary(measure), self.b.summary(measure)
            if a[0] or b[0]:
                rows.append([measure, *(round(value, 4) for value in (*a, *b, b[1] - a[1])), first.model, first.palate])
        return rows

    def sheet(self) -> str:
        first = self.a.tokens[0]
        rows = [dict(zip(COLUMNS, row, strict=True)) for row in self.rows()]
        sides: list[dict[str, Any]] = [
            {
                "name": side.name,
                "count": len(side.tokens),
                "unfamiliar": sum(token.is_unfamiliar for token in side.tokens),
                "contact": side.contact.tolist(),
                "variability": variability(np.array([t.contact > 0.5 for t in side.tokens]))
                if first.palate and side.tokens[1:]
                else None,
            }
            for side in (self.a, self.b)
        ]
        return render(
            "sheet.html", sides=sides, difference=(self.b.contact - self.a.contact).tolist(), model=first.model,
            palate=first.palate, explanation=EXPLANATIONS.get(first.palate, ""), meanings=_MEANINGS,
            cells=list(zip(COLUMN.tolist(), ROW.tolist(), strict=True)),
            indices=[row for row in rows if row["measure"] in INDICES],
            features=[row for row in rows if row["measure"] not in INDICES],
        )  # fmt: skip
