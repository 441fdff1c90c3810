"""How far a phone's row moves when only its neighbours change.

The same samples of a TIMIT phone are spliced between two of its speaker's /i/ and between two of their /ɔ/. Any
difference between the two rows of `phones.csv` is the model's, as the phone itself is the same. The table has, for each
column, the mean difference for /s/, and the largest mean difference of any phone tried.

    python benchmarks/neighbours.py [--model MODEL] [--pairs 30] [--epg RECIPE]

`--epg` also trains that recipe on the measured EPG of `epg/german-dorsal` and `epg/german-whole`, and tries its palate.
"""

import argparse
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile

import palato
from palato.analysis import build
from palato.analysis.summary import measures_of, summarise
from palato.formats.audio import from_samples
from palato.formats.labels import Interval
from palato.model.loading import with_speech
from palato.model.model import Model
from palato.phones.alphabets import Alphabet
from palato.timebase import RATE

TIMIT = Alphabet("timit")
PHONES = ("s", "sh", "z", "f", "n", "m", "l", "t", "k", "eh")
CONTEXTS = ("iy", "ao")
SHORTEST, QUIET, HOP = 800, 3200, 160  # Samples.
SUMMARIES = {"mean": "mean", "mid": "midpoint"}


def cuts_of(speaker: Path) -> dict[str, list[np.ndarray]]:
    """A speaker's tokens of each label, the longest first. A release comes with its closure."""
    cuts = defaultdict(list)
    for path in sorted(speaker.glob("*.wav")):
        samples = soundfile.read(path, dtype="float32")[0]
        cuts["quiet"].append(np.resize(samples[: QUIET // 4], QUIET))
        last_start, last_label = "", ""
        for start, end, label in map(str.split, path.with_suffix(".phn").read_text(encoding="ascii").splitlines()):
            first = int(last_start if last_label == f"{label}cl" else start)
            if int(end) - first >= SHORTEST:
                cuts[label].append(samples[first : int(end)])
            last_start, last_label = start, label
    return {label: sorted(own, key=len, reverse=True) for label, own in cuts.items()}


def splices(timit: Path, label: str, pairs: int) -> Iterator[list[tuple[np.ndarray, Interval]]]:
    """For each token of a label, its sound and place in each context. Both contexts put it on the same frames."""
    speakers = [cuts_of(folder) for folder in sorted(timit.iterdir()) if folder.is_dir()]
    turns = sorted((turn, number) for number, cuts in enumerate(speakers) for turn in range(len(cuts.get(label, []))))
    for turn, number in turns[:pairs]:
        cuts = speakers[number]
        phone, quiet = cuts[label][turn], cuts["quiet"][0]
        pair = []
        for context in CONTEXTS:
            vowel = cuts[context][0][: len(cuts[context][0]) // HOP * HOP]
            start = (len(quiet) + len(vowel)) / RATE
            pair.append((np.r_[quiet, vowel, phone, vowel, quiet], Interval(start, start + len(phone) / RATE, label)))
        yield pair


def shifts(model: Model, timit: Path, label: str, pairs: int, *, is_labelled: bool = True) -> dict[str, float]:
    """For each column of the phone table, its mean between /i/ less its mean between /ɔ/; NaN if it is empty."""
    differences = defaultdict(list)
    for pair in splices(timit, label, pairs):
        analyses = [build(from_samples(samples, RATE), model) for samples, _ in pair]
        front, back = (
            summarise(analysis, interval, TIMIT.phone(label) if is_labelled else None)
            for analysis, (_, interval) in zip(analyses, pair, strict=True)
        )
        for suffix, summary in SUMMARIES.items():
            moved = getattr(front, summary) - getattr(back, summary)
            for name, difference in zip(measures_of(analyses[0]), moved, strict=True):
                differences[f"{name}_{suffix}"] += [] if np.isnan(difference) else [difference]
    return {column: float(np.mean(own)) if own else np.nan for column, own in differences.items()}


def show(title: str, names: Sequence[str], found: dict[str, dict[str, float]]) -> None:
    print(f"\n| {title} | /s/, mean | /s/, mid | Worst, mean | Worst, mid |\n|---|---|---|---|---|")
    for name in names:
        of_s, worst = [], []
        for suffix in SUMMARIES:
            sizes = {label: abs(own[f"{name}_{suffix}"]) for label, own in found.items()}
            sizes = {label: size for label, size in sizes.items() if not np.isnan(size)}
            label = max(sizes, key=sizes.__getitem__, default="")
            of_s.append(f"{sizes['s']:.3f}" if "s" in sizes else "")
            worst.append(f"{sizes[label]:.3f} ({label})" if label else "")
        if any(worst):
            print("| " + " | ".join([f"`{name}`", *of_s, *worst]) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="default")
    parser.add_argument("--pairs", type=int, default=30)
    parser.add_argument("--epg", metavar="RECIPE")
    options, data = parser.parse_args(), Path(os.environ["PALATO_DATA"])
    models = [palato.load_model(options.model)]
    if options.epg:
        models.append(palato.train([data / "epg/german-dorsal", data / "epg/german-whole"], "epg", options.epg))
    for model in map(with_speech, models):
        found = {label: shifts(model, data / "timit", label, options.pairs) for label in PHONES}
        sample = palato.analyze(palato.SAMPLE, model=model)
        if sample.features:
            show(f"Feature of {model.name}", sample.features.names, found)
        show(f"Index, {model.palate}", sample.index_names, found)


if __name__ == "__main__":
    main()
