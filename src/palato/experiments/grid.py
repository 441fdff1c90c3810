"""A grid search as tables and contour plots, beside the 2004 paper's optima where it gives some."""

import numpy as np

from palato.experiments.report import Report, percent
from palato.formats.tables import Cell
from palato.publishing import text
from palato.tuning import Tuning
from palato.views.charts import contours

_Pairs = list[tuple[float, float]]

# (log2 C, log2 gamma) in Toutios and Margaritis's section 5; None is the pair that they chose for all electrodes.
_PAPER: dict[str | None, _Pairs] = {
    None: [(0.5, 0)],
    "e3": [(1, 1), (0.75, 1.25), (1.25, 0.75)],
    "e15": [(-0.5, 0.25)],
    "e37": [(0.75, -0.5)],
    "e48": [(0, 1), (0.75, 0), (1, -0.25)],
}


def tuning_report(tuning: Tuning, task: str) -> Report:
    """What `palato tune` writes: the result, the search, and the recipes."""
    accuracy, log_C, log_gamma = tuning.best()
    best = (
        f"Best on average: C = 2^{log_C:g} = {2**log_C:.3g}, gamma = 2^{log_gamma:g} = {2**log_gamma:.3g}, "
        f"with {accuracy:.2%} right on {tuning.frames} frames."
    )
    report = Report(f"Grid search for {tuning.base.name}, task {task}", findings=[best])
    report.section(
        "Result", f"Corpus {tuning.corpus}.", best, "recipe.toml holds this pair, for palato train --recipe."
    )
    add_search(report, tuning)
    report.files["recipe.toml"] = text(tuning.recipe().to_toml())
    report.files["recipe-per-target.toml"] = text(tuning.recipe(per_target=True).to_toml())
    return report


def add_search(report: Report, tuning: Tuning) -> None:
    paper = _PAPER if "e3" in tuning.targets else {}
    apart = f"folds are kept apart by {tuning.group_by}"
    if tuning.group_by == "frame":
        apart = "folds split utterances, as in the paper"
    report.section("Grid search", f"Cross-validated accuracy on {tuning.frames} frames; {apart}.")
    if paper:
        report.parts.append(("text", "The paper's optima are for its own front end and MOCHA's speaker fsew0."))
    for target in paper or [None, *tuning.targets]:
        _add_contours(report, tuning, target, paper.get(target))
    _add_best_pairs(report, tuning, paper)
    rows: list[list[Cell]] = []
    for name, grid in (("coarse", tuning.coarse), ("fine", tuning.fine)):
        means = grid.of(None)
        for i, j in np.ndindex(means.shape):
            pair = float(grid.log_C[i]), float(grid.log_gamma[j])
            rows.append([name, *pair, percent(means[i, j]), *map(percent, grid.accuracy[i, j])])
    report.table("grid", ["grid", "log2_C", "log2_gamma", "mean", *tuning.targets], rows, is_shown=False)


def _add_contours(report: Report, tuning: Tuning, target: str | None, papers: _Pairs | None) -> None:
    accuracy, log_C, log_gamma = tuning.best(target)
    if np.isnan(accuracy):  # No frame has this target.
        return
    place = None if target is None else tuning.targets.index(target)
    grids = {
        name: (grid.log_C, grid.log_gamma, grid.of(place))
        for name, grid in (("coarse", tuning.coarse), ("fine", tuning.fine))
    }
    marks = {"best here": [(log_C, log_gamma)]}
    if papers:
        marks["the paper's"] = papers
    name = "mean" if target is None else "".join(filter(str.isalnum, target))
    report.image(f"grid-{name}", contours(target or "all targets", grids, marks))


def _add_best_pairs(report: Report, tuning: Tuning, paper: dict[str | None, _Pairs]) -> None:
    names = ["target", "accuracy", "log2_C", "log2_gamma"]
    if paper:
        names.append("paper_log2_C_and_gamma")
    rows: list[list[Cell]] = []
    for target in [None, *tuning.targets]:
        accuracy, log_C, log_gamma = tuning.best(target)
        rows.append([target or "mean", percent(accuracy), log_C, log_gamma])
        if paper:
            rows[-1].append("; ".join(f"{c:g}, {gamma:g}" for c, gamma in paper.get(target, [])))
    report.table("best-pairs", names, rows)
