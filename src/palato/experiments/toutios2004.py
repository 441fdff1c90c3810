"""Toutios and Margaritis (2004): estimating one speaker's tongue-palate contact from cepstra."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from palato.corpus.discovery import Reading
from palato.corpus.loading import Corpus, Recording, summary
from palato.errors import PalatoError
from palato.evaluation import tally, total
from palato.experiments.extensions import add_extensions
from palato.experiments.grid import add_search
from palato.experiments.report import Report, percent
from palato.formats.tables import Cell
from palato.model.recipe import load_recipe
from palato.scores import mean
from palato.training.examples import collect
from palato.training.fitting import fit_frames
from palato.training.opening import open_corpus
from palato.tuning import search
from palato.views.charts import error_histogram, rates_on_palates
from palato.workers import workers

_VARIANTS = {"plain": "toutios2004", "weighted": "toutios2004-weighted"}
_PAPER = {"plain": (92.90, 4.4), "weighted": (89.87, None)}
_PAPER_CHANCE = 85.96
_RATES = {"accuracy": "rate", "recall_plus": "rate_on_contacts", "recall_minus": "rate_on_non_contacts"}


def split(recordings: Sequence[Recording], speaker: str | None) -> dict[str, list[Recording]]:
    """One speaker's sentences by their number's last digit: 6 for test, 2 for validation, the others for training."""
    by_speaker: dict[str, list[Recording]] = {}
    for recording in recordings:
        named = re.match(r"[fm][a-z]{3}\d(?=_)", recording.entry.stem.lower())  # MOCHA's archives may share a folder.
        by_speaker.setdefault(named[0] if named else recording.entry.speaker, []).append(recording)
    speaker = speaker or (next(iter(by_speaker)) if len(by_speaker) == 1 else "fsew0")
    if speaker not in by_speaker:
        raise PalatoError(f"the experiment takes one speaker; choose with --speaker from {', '.join(by_speaker)}")
    parts: dict[str, list[Recording]] = {"training": [], "validation": [], "test": []}
    for place, recording in enumerate(by_speaker[speaker], 1):
        digit = (re.findall(r"\d", recording.entry.stem) or str(place))[-1]
        parts[{"6": "test", "2": "validation"}.get(digit, "training")].append(recording)
    if not (parts["training"] and parts["test"]):
        raise PalatoError("the experiment needs sentences whose numbers end in 6, for test, and others for training")
    return parts


def run(
    folder: Path,
    reading: Reading,
    *,
    speaker: str | None = None,
    grid: bool = True,
    extended: bool = False,
    scheduler: str | None = None,
) -> Report:
    corpus, recipe = open_corpus(folder, "epg", reading), load_recipe("toutios2004")
    parts = split(corpus.recordings, speaker)
    if extended and not parts["validation"]:
        raise PalatoError("--extended needs sentences whose numbers end in 2, for validation")
    training: Corpus = corpus.only(parts["training"])
    examples = collect(training, recipe, ["epg"])
    frames = np.arange(len(examples.rows))
    report = Report("Toutios and Margaritis (2004): estimated tongue-palate contact")
    with workers(scheduler) as pool:
        heads = {name: fit_frames(examples, "epg", load_recipe(own), frames, pool) for name, own in _VARIANTS.items()}
        tallies = {name: tally(head, parts["test"], corpus) for name, head in heads.items()}
        scores = {name: total(each).scores() for name, each in tallies.items()}
        errors = {name: np.sum([one.errors_per_frame for one in each], axis=0) for name, each in tallies.items()}
        sizes = [f"{name.capitalize()}: {summary(part)}." for name, part in parts.items()]
        report.section(
            "Data",
            " ".join([f"Corpus {folder.resolve().name}.", *sizes]),
            f"{len(frames)} training frames and {errors['plain'].sum()} test frames; the paper had 39253 and 25514. "
            "Its figures are for MOCHA's speaker fsew0, and compare only with a run on that speaker.",
            *(f"Skipped {line}" for line in corpus.skipped),
        )
        _add_results(report, scores, errors)
        tuning = search(training, "epg", recipe, group_by="frame", pool=pool) if grid else None
        if tuning:
            add_search(report, tuning)
        if extended:
            add_extensions(
                report, corpus, parts, heads["plain"], tuning or search(training, "epg", recipe, pool=pool), pool
            )
    return report


def _add_results(report: Report, scores: dict[str, dict[str, np.ndarray]], errors: dict[str, np.ndarray]) -> None:
    report.section("Results", "Rates are in per cent, from the sign of the decision value.")
    chance, share = percent(mean(scores["plain"]["chance"])), scores["plain"]["share_plus"]
    overall: list[list[Cell]] = []
    for name, own in scores.items():
        rate = percent(mean(own["accuracy"]))
        wrong = round(float(np.average(np.arange(len(errors[name])), weights=errors[name])), 2)
        overall.append([name, rate, _PAPER[name][0], wrong, _PAPER[name][1]])
        report.finding(
            f"The {name} SVM gets {rate}% of electrodes right (the paper: {_PAPER[name][0]}%); chance is {chance}%."
        )
    names = ["machine", "rate", "paper_rate", "errors_per_frame", "paper_errors_per_frame"]
    report.table("summary", names, [*overall, ["chance", chance, _PAPER_CHANCE, None, None]])
    report.section("Errors per frame (the paper's Figure 11)")
    report.image("errors-per-frame", error_histogram(errors))
    counts = [[wrong, *(int(frames[wrong]) for frames in errors.values())] for wrong in range(len(errors["plain"]))]
    report.table("errors-per-frame", ["errors", *(f"{name}_frames" for name in errors)], counts, is_shown=False)
    report.section("Table 1", "On the palate, the front is at the top; a dash marks a class that the test set lacks.")
    drawn = []
    for name, own in scores.items():
        drawn.append(("share of contacts", share))
        drawn += [(f"{name}: {title.replace('_', ' ')}", own[key]) for key, title in _RATES.items()]
    report.image("rates-on-the-palate", rates_on_palates(drawn))
    columns = {"contacts": share, "non_contacts": 1 - share}
    columns |= {f"{name}_{_RATES[key]}": own[key] for name, own in scores.items() for key in _RATES}
    rows: list[list[Cell]] = [[k + 1, *(percent(values[k]) for values in columns.values())] for k in range(len(share))]
    report.table(
        "table1", ["electrode", *columns], [*rows, ["overall", *(percent(mean(values)) for values in columns.values())]]
    )
