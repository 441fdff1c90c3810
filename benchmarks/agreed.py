"""The agreed score: accuracy and mean F1 over the 16 features whose values feature theories agree on."""

import csv
import functools
import os
from pathlib import Path

import numpy as np

from palato.corpus.targets import frame_labels

DATA = Path(os.environ.get("PALATO_DATA", "../shared/data")).resolve()
# Settings were chosen on these speakers and languages. Scores on the others are reported apart.
TUNING_SPEAKERS = ("dr1-fvmh0", "dr3-madc0", "dr6-mbma1")
TUNING_LANGUAGES = ("ace", "bfd", "bwr", "dag", "eus", "gwx", "idu", "lad", "njm")


def held_out_speakers():
    """The quarter of speechocean's speakers that nothing is trained or tuned on."""
    return sorted(path.name for path in (DATA / "speechocean").iterdir() if path.is_dir())[3::4]


def _table(name):
    with (DATA / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@functools.cache
def agreed_features():
    """The features' names, and each IPA symbol's values: 1, 0 or NaN."""
    rows = _table("agreed-features.tsv")
    names = list(rows[0])[1:]
    return names, {row["ipa"]: [{"+": 1.0, "-": 0.0}.get(row[name], np.nan) for name in names] for row in rows}


@functools.cache
def _symbols():
    return {(row["corpus"], row["label"]): row["ipa"] for row in _table("agreed-labels.tsv")}


def agreed_truth(recording, times):
    """(frames, 16) for a recording; NaN where a frame is not scored."""
    names, values = agreed_features()

    def symbol(label):
        if recording.alphabet.name in ("timit", "emodb"):
            return _symbols().get((recording.alphabet.name, label))
        phone = label and recording.alphabet.phone(label)
        return phone and phone.ipa.replace("ː", "").replace("ʰ", "")

    return np.array([values.get(symbol(label), [np.nan] * len(names)) for label in frame_labels(recording, times)])


def agreed_score(truth, probabilities):
    """Mean accuracy and mean F1 in per cent, and the mean expected calibration error over ten bins."""
    rows = []
    for wanted, p in zip(truth.T, probabilities.T, strict=True):
        wanted, p = wanted[~np.isnan(wanted)] > 0, p[~np.isnan(wanted)]
        said = p > 0.5
        f1 = [2 * np.sum((said == c) & (wanted == c)) / max(np.sum(said == c) + np.sum(wanted == c), 1) for c in (0, 1)]
        error = np.abs(np.bincount(np.minimum(p * 10, 9).astype(int), p - wanted)).sum() / len(p)
        rows.append((100 * np.mean(said == wanted), 100 * np.mean(f1), error))
    return tuple(np.mean(rows, axis=0).tolist())


def without_shared_sentences(recordings):
    """TIMIT's two dialect sentences are read by every speaker."""
    return [recording for recording in recordings if recording.entry.stem.lower() not in ("sa1", "sa2")]
