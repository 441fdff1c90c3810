"""From a sound's measures to its score and verdict, by a small network that `scripts/fit_scorer.py` fits."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from palato.assessment.measures import MEASURES
from palato.assessment.processes import DATA

# A scorer for the default model, one for `light`, and one for any model that hears features but not phones.
DEFAULT, LIGHT, FEATURES = KINDS = ("default", "light", "features")


@dataclass(frozen=True, eq=False)
class Scorer:
    """One hidden layer of rectified units, with two outputs.

    The first is the score, which follows experts' graded marks. The second is the log-odds that the sound is right
    rather than wrong, and gives the verdict.

    Attributes:
        hidden, output: Each layer's weights, with its biases as the last row.
        wrong_below, right_above: The log-odds between which a sound is unsure.
        weak_contrasts: (target, heard) for the errors that this model often hears in sounds that are right.
    """

    hidden: np.ndarray
    output: np.ndarray
    wrong_below: float
    right_above: float
    weak_contrasts: frozenset[tuple[str, str]]

    def judge(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The score from 0 to 1 and the log-odds of being right, for each row of `MEASURES`."""
        units = np.maximum(values @ self.hidden[:-1] + self.hidden[-1], 0)
        score, log_odds = (units @ self.output[:-1] + self.output[-1]).T
        return 0.5 + 0.5 * np.tanh(score / 2), log_odds

    def save(self, path: Path) -> None:
        record = {
            "measures": MEASURES,
            "wrong_below": self.wrong_below,
            "right_above": self.right_above,
            "weak_contrasts": sorted(self.weak_contrasts),
            "hidden": self.hidden.astype(float).round(4).tolist(),
            "output": self.output.astype(float).round(4).tolist(),
        }
        path.write_text(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")


def scorer_path(kind: str) -> Path:
    return DATA / f"scorer-{kind}.json"


@functools.cache
def load_scorer(kind: str) -> Scorer:
    record = json.loads(scorer_path(kind).read_text(encoding="utf-8"))
    assert tuple(record["measures"]) == MEASURES, "the measures have changed; run scripts/fit_scorer.py"
    return Scorer(
        np.array(record["hidden"], np.float32),
        np.array(record["output"], np.float32),
        record["wrong_below"],
        record["right_above"],
        frozenset(map(tuple, record["weak_contrasts"])),
    )
