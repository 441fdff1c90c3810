"""What the 2004 paper's conclusion could not afford.

Each choice is made on the validation set and scored on the test set.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from palato import timebase
from palato.corpus.loading import Corpus, Recording
from palato.errors import PalatoError
from palato.experiments.report import Report, percent
from palato.formats.tables import Cell
from palato.frontends import Cepstra, PraatDescriptors
from palato.machine import threaded
from palato.model.head import Head
from palato.model.recipe import Recipe, load_recipe
from palato.palate.layout import COLUMN, ELECTRODES, ROW
from palato.scores import Counts, mean
from palato.training.examples import collect, sound_of
from palato.training.fitting import fit_frames, predict
from palato.tuning import Tuning
from palato.workers import Workers

# For "validation" and "test": each recording's decision values and targets.
Decisions = dict[str, list[tuple[np.ndarray, np.ndarray]]]

_ADJACENT = np.abs(ROW[:, None] - ROW) + np.abs(COLUMN[:, None] - COLUMN) == 1
_NEIGHBOURS = _ADJACENT / _ADJACENT.sum(axis=0)


def _rates(decisions: Decisions, part: str) -> np.ndarray:
    values, Y = map(np.concatenate, zip(*decisions[part], strict=True))
    return Counts.of(Y, values > 0).scores()["accuracy"]


def _changed(decisions: Decisions, change: Callable[..., np.ndarray], *settings: object) -> Decisions:
    return {part: [(change(values, *settings), Y) for values, Y in pairs] for part, pairs in decisions.items()}


def _recipes(paper: Recipe) -> dict[str, dict[str, Recipe]]:
    def wider(each_side: int, stride: int) -> Recipe:
        front_end = Cepstra(frames_before=each_side, frames_after=each_side, stride=stride)
        return replace(paper, front_end=front_end, gamma=paper.gamma * paper.front_end.width / front_end.width)

    standardised = replace(paper, scaling="standard", gamma_per_input=True)
    return {
        "all frames": {"every frame": replace(paper, every=1)},
        "wider context": {f"{10 * side * stride + 10} ms": wider(side, stride) for side, stride in ((4, 2), (6, 4))},
        "other kernels": {
            "linear": replace(standardised, kernel="poly", degree=1),
            "quadratic": replace(standardised, kernel="poly", degree=2, coef0=1.0),
            "cubic": replace(standardised, kernel="poly", degree=3, coef0=1.0, C=0.3),
            "sigmoid": replace(standardised, kernel="sigmoid", gamma=0.2, coef0=-1.0),
        },
        "other front ends": {
            "Praat descriptors": replace(standardised, front_end=PraatDescriptors(), every=2),
            **{
                f"the {name} recipe": replace(load_recipe(name), silence=paper.silence) for name in ("light", "default")
            },
        },
    }


def add_extensions(
    report: Report, corpus: Corpus, parts: Mapping[str, Sequence[Recording]], paper: Head, tuning: Tuning, pool: Workers
) -> None:
    def decide(head: Head) -> Decisions:
        def one(recording: Recording) -> list[tuple[np.ndarray, np.ndarray]]:
            try:
                return [predict(head, recording, sound_of(recording))[1:]]
            except PalatoError as error:
                corpus.skip(error)
                return []

        return {
            part: [pair for pairs in threaded(one, parts[part]) for pair in pairs] for part in ("validation", "test")
        }

    def tried(recipe: Recipe) -> Decisions:
        examples = collect(corpus.only(parts["training"]), recipe, ["epg"])
        return decide(fit_frames(examples, "epg", recipe, np.arange(len(examples.rows)), pool))

    report.section(
        "Beyond the paper",
        "Each row changes one thing. Of its candidates, the best on the validation set is scored on the test set.",
    )
    base = decide(paper)
    families: dict[str, dict[str, Decisions]] = {"the paper's method": {"as published": base}}
    for family, recipes in _recipes(paper.recipe).items():
        families[family] = {}
        for name, recipe in recipes.items():
            try:
                families[family][name] = tried(recipe)
            except PalatoError as error:  # As when the encoder's weights are out of reach.
                report.finding(f"Left out {name}: {error}")
    own = tried(tuning.recipe(per_target=True))
    is_better = _rates(own, "validation") > _rates(base, "validation")
    mixed = {
        part: [(np.where(is_better, a, b), Y) for (a, Y), (b, _) in zip(own[part], base[part], strict=True)]
        for part in base
    }
    families["C and gamma per electrode"] = {f"{is_better.sum()} electrodes take their own": mixed}
    step_ms = 1000 * paper.recipe.front_end.step
    families["smoothing over time"] = {
        f"{ms} ms": _changed(base, timebase.smooth, ms / step_ms) for ms in (5, 10, 20, 40)
    }
    families["smoothing across electrodes"] = {
        f"{weight} of the neighbours": _changed(base, lambda values, w: values + w * values @ _NEIGHBOURS, weight)
        for weight in (0.05, 0.1, 0.25, 0.5)
    }
    rows: list[list[Cell]] = []
    for family, candidates in families.items():
        validation = {name: percent(mean(_rates(decisions, "validation"))) for name, decisions in candidates.items()}
        chosen = max(validation, key=validation.__getitem__)
        rate = mean(_rates(candidates[chosen], "test"))
        errors = round(len(ELECTRODES) * float(1 - rate), 2)
        others = "; ".join(f"{name} ({score})" for name, score in validation.items() if name != chosen)
        rows.append([family, chosen, validation[chosen], percent(rate), errors, others])
    report.table(
        "extended", ["change", "chosen", "validation_rate", "test_rate", "errors_per_frame", "also_tried"], rows
    )
