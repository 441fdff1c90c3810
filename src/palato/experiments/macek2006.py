"""Macek, Geumann and Carson-Berndsen (2006): articulatory features within and across languages."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from palato import progress
from palato.corpus.discovery import Reading
from palato.corpus.loading import Corpus, Recording, load_corpus
from palato.errors import PalatoError, naming
from palato.experiments.protocols import split_corpus
from palato.experiments.report import Report, percent
from palato.formats.tables import Cell
from palato.formats.text import read_table
from palato.frontends import PraatDescriptors
from palato.model.recipe import load_recipe
from palato.phones.features import FEATURES
from palato.scores import Counts, mean
from palato.training.examples import Examples, collect
from palato.training.fitting import fit_frames
from palato.views.charts import heat_map

POOLED = "all pooled"
_KERNELS = {1: "linear", 2: "quadratic", 3: "cubic"}
_SETS = {"first": PraatDescriptors(distances=False), "second": PraatDescriptors()}
_PAPERS_BEST = ("consonantal", "vocalic", "voiced", "sonorant")
_TEST_SECONDS = 900

# Scores for each (training set, test set).
Results = dict[tuple[str, str], dict[str, np.ndarray]]


def _thinned(recordings: Sequence[Recording], seconds: float) -> list[Recording]:
    """An even spread of about this length; all for 0."""
    stride = int(sum(recording.seconds for recording in recordings) // seconds) if seconds else 1
    return list(recordings[:: max(stride, 1)])


def _spread(frames: np.ndarray, most: int) -> np.ndarray:
    return frames[np.linspace(0, len(frames) - 1, most).astype(int)] if 0 < most < len(frames) else frames


def _f1(scores: dict[str, np.ndarray]) -> np.ndarray:
    """The mean F1 of the two classes; NaN for a feature of which the test set lacks a class."""
    return np.where(
        (scores["share_plus"] > 0) & (scores["share_plus"] < 1), (scores["f1_plus"] + scores["f1_minus"]) / 2, np.nan
    )


def run(corpora: Sequence[str], reading: Reading, max_frames: int) -> Report:
    """`corpora` are paths, each with an optional "NAME=" before it."""
    paths = {
        Path(c).resolve().name if Path(c).exists() else c.partition("=")[0]: Path(
            c if Path(c).exists() else c.split("=", 1)[-1]
        )
        for c in corpora
    }
    if len(paths) < max(2, len(corpora)) or POOLED in paths:
        raise PalatoError(
            "the experiment needs two or more corpora with different names, such as English=timit German=emodb"
        )
    report, everything, parts, notes = (
        Report("Macek, Geumann and Carson-Berndsen (2006): articulatory features"),
        Corpus([]),
        {},
        {},
    )
    for name, path in paths.items():
        corpus = load_corpus(path, "features", reading)
        with naming(path):
            split = split_corpus(corpus.recordings)
        notes[name] = split.description
        parts[name] = (
            _thinned(split.training, 4 * max_frames / 100),
            _thinned(split.test, _TEST_SECONDS if max_frames else 0),
        )
        everything.recordings += [*parts[name][0], *parts[name][1]]
        everything.skipped += corpus.skipped
    examples = collect(everything, load_recipe("macek2006"), ["features"])
    places = {id(recording): place for place, recording in enumerate(examples.recordings)}

    def frames(recordings: Sequence[Recording]) -> np.ndarray:
        return examples.frames_of("features", np.array([places.get(id(recording), -1) for recording in recordings]))

    training = {name: _spread(frames(part[0]), max_frames) for name, part in parts.items()}
    test = {name: frames(part[1]) for name, part in parts.items()}
    report.section(
        "Data", *(f"{name}: {notes[name]}; {len(training[name])} and {len(test[name])} frames." for name in parts)
    )
    report.parts += [("text", f"Skipped {line}") for line in everything.skipped]
    settings = list(itertools.product(_KERNELS, _SETS))
    results = {
        setting: _scores(examples, *setting, training, test)
        for setting in progress.counted(settings, len(settings), "Kernels")
    }
    pooled = _scores(examples, 3, "second", {POOLED: np.concatenate(list(training.values()))}, test)
    _add_table1(report, results[3, "second"] | pooled)
    _add_kernels(report, results)
    _add_ranking(report, results[3, "second"], list(parts))
    paper = read_table(Path(__file__).with_suffix(".tsv"), "feature")
    report.section(
        "The paper's Table 1", "E is TIMIT (English) and G is PhonDat2 (German); the training language comes first."
    )
    report.table("paper-table1", paper.names, [[row[0], *map(float, row[1:])] for _, row in paper.rows])
    return report


def _scores(
    examples: Examples, degree: int, descriptors: str, training: dict[str, np.ndarray], test: dict[str, np.ndarray]
) -> Results:
    recipe = replace(load_recipe("macek2006"), degree=degree, front_end=_SETS[descriptors])
    examples = replace(examples, rows=examples.rows[:, : recipe.front_end.width])  # The second set extends the first.
    results = {}
    for source, frames in training.items():
        head = fit_frames(examples, "features", recipe, frames)
        for target, held in test.items():
            Y = examples.targets["features"][held, : len(FEATURES)]
            Y[:, np.isnan(examples.targets["features"][frames, : len(FEATURES)]).all(axis=0)] = np.nan  # Never learned.
            results[source, target] = Counts.of(Y, head.decide(examples.rows[held])[:, : len(FEATURES)] > 0).scores()
    return results


def _add_table1(report: Report, results: Results) -> None:
    report.section(
        "Table 1",
        "The cubic kernel on the second set of descriptors. A dash marks a feature that one corpus does not label.",
    )

    def cells(scores: dict[str, np.ndarray], k: int | None) -> list[Cell]:
        accuracy, minus, plus = (
            mean(scores[name]) if k is None else scores[name][k] for name in ("accuracy", "f1_minus", "f1_plus")
        )
        return [percent(accuracy), round(float(minus), 3), round(float(plus), 3)]

    names = ["train", "test", "feature", "accuracy", "f1_minus", "f1_plus"]
    report.table("summary", names, [[*pair, "mean", *cells(scores, None)] for pair, scores in results.items()])
    pairs = [f"{source} → {target}" for source, target in results]
    report.image(
        "heat-map",
        heat_map(np.array([_f1(scores) for scores in results.values()]).T, FEATURES, pairs, "mean F1 of + and −"),
    )
    report.table(
        "table1",
        names,
        [[*pair, name, *cells(scores, k)] for pair, scores in results.items() for k, name in enumerate(FEATURES)],
    )


def _pairs(results: Results, *, across: bool) -> list[dict[str, np.ndarray]]:
    return [scores for (source, target), scores in results.items() if (source != target) == across]


def _add_kernels(report: Report, results: dict[tuple[int, str], Results]) -> None:
    report.section("Kernels and descriptor sets", "Means over features and pairs of languages, in per cent.")
    means = {
        setting: [
            percent(np.mean([mean(score(s)) for s in _pairs(own, across=across)]))
            for across in (False, True)
            for score in (lambda s: s["accuracy"], _f1)
        ]
        for setting, own in results.items()
    }
    names = ["kernel", "descriptors", "accuracy_within", "f1_within", "accuracy_across", "f1_across"]
    report.table("kernels", names, [[_KERNELS[degree], name, *values] for (degree, name), values in means.items()])
    by_order = [means[degree, "second"][1] for degree in _KERNELS]
    verdict = "holds" if by_order == sorted(by_order) else "does not hold at every step"
    report.finding(
        f"That a higher order is better {verdict}: F1 within a language is {', '.join(map(str, by_order))} "
        "for orders 1 to 3."
    )
    gap = max(abs(means[degree, "first"][1] - means[degree, "second"][1]) for degree in _KERNELS)
    report.finding(
        f"That the two descriptor sets hardly differ {'holds' if gap < 1 else 'does not hold'}: "
        f"at most {gap:.2f} points of F1."
    )


def _add_ranking(report: Report, results: Results, languages: Sequence[str]) -> None:
    report.section(
        "Which features cross languages", "Mean F1 of the two classes in per cent, the best across languages first."
    )
    within, across = (mean(np.array([_f1(s) for s in _pairs(results, across=side)]).T) for side in (False, True))
    order = np.argsort(-across)
    rows: list[list[Cell]] = [
        [rank, FEATURES[k], *map(percent, (within[k], across[k], within[k] - across[k]))]
        for rank, k in enumerate(order, 1)
    ]
    report.table("ranking", ["rank", "feature", "f1_within", "f1_across", "loss"], rows)

    def agreement(a: np.ndarray, b: np.ndarray) -> float:
        return float(spearmanr(a, b, nan_policy="omit").statistic)

    alike = np.mean(
        [agreement(_f1(results[a, a]), _f1(results[b, b])) for a, b in itertools.combinations(languages, 2)]
    )
    report.finding(
        f"The features' ranks within each language correlate at {alike:.2f}; "
        "the paper found the same ones strong or weak."
    )
    report.finding(
        f"F1 within a language and the loss across correlate at {agreement(within, within - across):.2f}; "
        "the paper found that weak features get worse."
    )
    ranks = ", ".join(f"{name} {order.tolist().index(FEATURES.index(name)) + 1}" for name in _PAPERS_BEST)
    report.finding(f"The paper's four best across languages rank here: {ranks}.")
