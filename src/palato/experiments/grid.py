"""A grid search as tables and contour plots, beside the 2004 paper's optima where it gives some."""

import numpy as np

from palato.experiments.report import Report, percent
from palato.formats.tables import Cell
from palato.tuning import Tuning
from palato.views.charts import contours

# (log2 C, log2 gamma) in Toutios and Margaritis's section 5; None is the pair that they chose for all electrodes.
_PAPER: dict[str | None, list[tuple[float, float]]] = {
    None: [(0.5, 0)],
    "e3": [(1, 1), (0.75, 1.25), (1.25, 0.75)],
    "e15": [(-0.5, 0.25)],
    "e37": [(0.75, -0.5)],
    "e48": [(0, 1), (0.75, 0), (1, -0.25)],
}


def add_search(report: Report, tuning: Tuning) -> None:
    paper = _PAPER if "e3" in tuning.targets else {}
    apart = (
        "folds split utterances, as in the paper"
        if tuning.group_by == "frame"
        else f"folds are kept apart by {tuning.group_by}"
    )
    report.section("Grid search", f"Cross-validated accuracy on {tuning.frames} frames; {apart}.")
    if paper:
        report.parts.append(("text", "The paper's optima are for its own front end and MOCHA's speaker fsew0."))
    for target in paper or [None, *tuning.targets]:
        place = None if target is None else tuning.targets.index(target)
        grids = {
            name: (grid.log_C, grid.log_gamma, grid.of(place))
            for name, grid in (("coarse", tuning.coarse), ("fine", tuning.fine))
        }
        marks = {"best here": [tuning.best(target)[1:]], **({"the paper's": paper[target]} if paper else {})}
        if not np.isnan(tuning.best(target)[0]):
            name = "mean" if target is None else "".join(filter(str.isalnum, target))
            report.image(f"grid-{name}", contours(target or "all targets", grids, marks))
    best: list[list[Cell]] = [
        [
            target or "mean",
            percent(tuning.best(target)[0]),
            *tuning.best(target)[1:],
            "; ".join(f"{c:g}, {g:g}" for c, g in paper.get(target, [])),
        ]
        for target in [None, *tuning.targets]
    ]
    names = ["target", "accuracy", "log2_C", "log2_gamma"]
    if paper:
        names.append("paper_log2_C_and_gamma")
    report.table("best-pairs", names, [row[: len(names)] for row in best])
    cells: list[list[Cell]] = [
        [
            name,
            float(grid.log_C[i]),
            float(grid.log_gamma[j]),
            percent(grid.of(None)[i, j]),
            *map(percent, grid.accuracy[i, j]),
        ]
        for name, grid in (("coarse", tuning.coarse), ("fine", tuning.fine))
        for i, j in np.ndindex(grid.accuracy.shape[:2])
    ]
    report.table("grid", ["grid", "log2_C", "log2_gamma", "mean", *tuning.targets], cells, is_shown=False)
