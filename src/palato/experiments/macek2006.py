"""Macek, Geumann and Carson-Berndsen (2006): articulatory features within and across languages."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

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
from palato.views.html import decimal

POOLED = "all pooled"
_KERNELS = {1: "linear", 2: "quadratic", 3: "cubic"}
_SETS = {"first": PraatDescriptors(distances=False), "second": PraatDescriptors()}
_PAPERS_BEST = ("consonantal", "vocalic", "voiced", "sonorant")
_TEST_SECONDS = 900
# Training frames are spread over recordings that hold four times as many, at 100 frames a second.
_SECONDS_PER_TRAINING_FRAME = 4 / 100
# When a conclusion counts as holding: points of F1 that are hardly a difference, and a clear rank correlation.
_HARDLY, _CLEAR_CORRELATION = 1.0, 0.5
HELD, PARTLY, NOT_HELD, UNTESTED = "held", "held in part", "did not hold", "could not be tested"

# Scores for each (training set, test set).
Results = dict[tuple[str, str], dict[str, np.ndarray]]


class _Conclusion(NamedTuple):
    """One of the paper's, and how it fared."""

    conclusion: str
    verdict: str
    evidence: str


def _thinned(recordings: Sequence[Recording], seconds: float) -> list[Recording]:
    """An even spread of about this length; all for 0."""
    stride = int(sum(recording.seconds for recording in recordings) // seconds) if seconds else 1
    return list(recordings[:: max(stride, 1)])


def _spread(frames: np.ndarray, most: int) -> np.ndarray:
    return frames[np.linspace(0, len(frames) - 1, most).astype(int)] if 0 < most < len(frames) else frames


def named_corpora(corpora: Sequence[str]) -> dict[str, Path]:
    """From paths, each with an optional "NAME=" before it. Without one, the folder gives the name."""
    paths = {}
    for given in corpora:
        name, _, path = given.partition("=")
        if Path(given).exists() or not path:
            name, path = Path(given).resolve().name, given
        if name in paths:
            raise PalatoError(f"two corpora are named {name}; name them apart, as in English=timit German=emodb")
        paths[name] = Path(path)
    return paths


def run(paths: Mapping[str, Path], reading: Reading, max_frames: int) -> Report:
    """`paths` has a folder for each language's name."""
    if len(paths) < 2 or POOLED in paths:
        raise PalatoError(
            "the experiment needs two or more corpora with different names, such as English=timit German=emodb"
        )
    report = Report("Macek, Geumann and Carson-Berndsen (2006): articulatory features")
    everything, parts, notes = Corpus([]), {}, {}
    for name, path in paths.items():
        corpus = load_corpus(path, "features", reading)
        with naming(path):
            split = split_corpus(corpus.recordings)
        notes[name] = split.description
        parts[name] = (
            _thinned(split.training, max_frames * _SECONDS_PER_TRAINING_FRAME),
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
    conclusions = [*_add_kernels(report, results), *_add_ranking(report, results[3, "second"], list(parts))]
    report.section("The paper's conclusions", "Whether each held on these corpora.")
    report.table("conclusions", _Conclusion._fields, conclusions)
    for each in conclusions:
        report.announce(f"{each.conclusion}: {each.verdict}. {each.evidence}")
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
            said = head.decide(examples.rows[held])[:, : len(FEATURES)] > 0
            results[source, target] = _with_mean_f1(Counts.of(Y, said).scores())
    return results


def _with_mean_f1(scores: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A feature of which the test set lacks a class has no F1, of either class or of their mean."""
    has_both = (scores["share_plus"] > 0) & (scores["share_plus"] < 1)
    minus, plus = (np.where(has_both, scores[name], np.nan) for name in ("f1_minus", "f1_plus"))
    return {**scores, "f1_minus": minus, "f1_plus": plus, "f1_mean": (minus + plus) / 2}


def _add_table1(report: Report, results: Results) -> None:
    report.section(
        "Table 1",
        "The cubic kernel on the second set of descriptors. A dash marks a feature that one corpus does not label, "
        "and the F1 of a feature of which the test set lacks a class.",
    )
    f1_names = ("f1_minus", "f1_plus", "f1_mean")
    summary: list[list[Cell]] = []
    table: list[list[Cell]] = []
    for pair, scores in results.items():
        means = [round(float(mean(scores[name])), 3) for name in f1_names]
        summary.append([*pair, "mean", percent(mean(scores["accuracy"])), *means])
        for k, feature in enumerate(FEATURES):
            f1s = [round(float(scores[name][k]), 3) for name in f1_names]
            table.append([*pair, feature, percent(scores["accuracy"][k]), *f1s])
    names = ["train", "test", "feature", "accuracy", *f1_names]
    report.table("summary", names, summary)
    pairs = [f"{source} → {target}" for source, target in results]
    by_feature = np.array([scores["f1_mean"] for scores in results.values()]).T
    report.image("heat-map", heat_map(by_feature, FEATURES, pairs, "mean F1 of + and −"))
    report.table("table1", names, table)


def _over_pairs(results: Results, score: str, *, across: bool) -> np.ndarray:
    """(pairs, features), for the pairs of two languages or for those of one."""
    return np.array([scores[score] for (source, target), scores in results.items() if (source != target) == across])


def _add_kernels(report: Report, results: dict[tuple[int, str], Results]) -> list[_Conclusion]:
    report.section("Kernels and descriptor sets", "Means over features and pairs of languages, in per cent.")

    def overall(degree: int, descriptors: str, score: str = "f1_mean", *, across: bool = False) -> float:
        return percent(mean(mean(_over_pairs(results[degree, descriptors], score, across=across))))

    rows: list[list[Cell]] = []
    for degree, descriptors in results:
        within = [overall(degree, descriptors, score) for score in ("accuracy", "f1_mean")]
        across = [overall(degree, descriptors, score, across=True) for score in ("accuracy", "f1_mean")]
        rows.append([_KERNELS[degree], descriptors, *within, *across])
    names = ["kernel", "descriptors", "accuracy_within", "f1_within", "accuracy_across", "f1_across"]
    report.table("kernels", names, rows)
    linear, quadratic, cubic = (overall(degree, "second") for degree in _KERNELS)
    gap = max(abs(overall(degree, "first") - overall(degree, "second")) for degree in _KERNELS)
    return [
        _Conclusion(
            "A higher order is better",
            _verdict(cubic, is_held=linear < quadratic < cubic, is_partly=linear < cubic),
            f"F1 within a language is {linear}, {quadratic} and {cubic} for orders 1 to 3.",
        ),
        _Conclusion(
            "The two descriptor sets hardly differ",
            _verdict(gap, is_held=gap < _HARDLY),
            f"They differ by at most {gap:.2f} points of F1.",
        ),
    ]


def _verdict(figure: float, *, is_held: bool, is_partly: bool = False) -> str:
    if np.isnan(figure):
        return UNTESTED
    if is_held:
        return HELD
    return PARTLY if is_partly else NOT_HELD


def _rank_correlation(a: np.ndarray, b: np.ndarray) -> float:
    """Over the features that have both scores; NaN if these do not vary."""
    has_both = ~np.isnan(a + b)
    if len(set(a[has_both])) < 2 or len(set(b[has_both])) < 2:
        return np.nan
    return float(spearmanr(a[has_both], b[has_both]).statistic)


def _by_correlation(conclusion: str, subject: str, correlation: float) -> _Conclusion:
    verdict = _verdict(correlation, is_held=correlation >= _CLEAR_CORRELATION, is_partly=correlation > 0)
    if verdict == UNTESTED:
        return _Conclusion(conclusion, verdict, "The features' scores do not vary.")
    return _Conclusion(conclusion, verdict, f"{subject} correlate at {decimal(correlation)}.")


def _add_ranking(report: Report, results: Results, languages: Sequence[str]) -> list[_Conclusion]:
    report.section(
        "Which features cross languages", "Mean F1 of the two classes in per cent, the best across languages first."
    )
    within = mean(_over_pairs(results, "f1_mean", across=False).T)
    across = mean(_over_pairs(results, "f1_mean", across=True).T)
    loss, order = within - across, np.argsort(-across)
    rows: list[list[Cell]] = [
        [rank, FEATURES[k], *map(percent, (within[k], across[k], loss[k]))] for rank, k in enumerate(order, 1)
    ]
    report.table("ranking", ["rank", "feature", "f1_within", "f1_across", "loss"], rows)
    own_scores = [results[language, language]["f1_mean"] for language in languages]
    alike = float(np.mean([_rank_correlation(a, b) for a, b in itertools.combinations(own_scores, 2)]))
    ranks = {FEATURES[k]: rank for rank, k in enumerate(order, 1) if not np.isnan(across[k])}
    on_top = sum(ranks.get(name, np.inf) <= len(_PAPERS_BEST) for name in _PAPERS_BEST)
    places = ", ".join(f"{name} {ranks.get(name, 'not at all')}" for name in _PAPERS_BEST)
    return [
        _by_correlation("The same features are strong or weak in each language", "Their ranks", alike),
        _by_correlation(
            "Weak features get worse across languages",
            "Weakness within a language and the loss across",
            _rank_correlation(-within, loss),
        ),
        _Conclusion(
            "Consonantal, vocalic, voiced and sonorant cross best",
            _verdict(float(mean(across)), is_held=on_top == len(_PAPERS_BEST), is_partly=on_top >= 2),
            f"Of {len(ranks)} features, they rank: {places}.",
        ),
    ]
