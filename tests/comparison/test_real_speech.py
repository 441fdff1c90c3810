"""Effects that are not in the sound must not be in the results."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import LIGHT, write_labels, write_sound

import palato
from palato.comparison import Comparison, Side
from palato.palate.indices import INDICES, UNKNOWN_TO_TYPICAL

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from neighbours import CONTEXTS, splices


@pytest.mark.parametrize("model", ["default", "light"])
def test_the_same_s_has_the_same_palate_between_any_vowels(cli, data, encoder, no_pictures, model):
    for number, pair in enumerate(splices(data / "timit", "s", 30)):
        for context, (samples, interval) in zip(CONTEXTS, pair, strict=True):
            write_labels(write_sound(Path(f"in/{context}/{number}.wav"), samples).with_suffix(".tsv"), [interval])
    cli("analyze", "in", "--model", model, "--tracks", "3")
    indices = [name for name in INDICES if name not in UNKNOWN_TO_TYPICAL]
    columns = [f"{name}_{kind}" for name in indices for kind in ("mean", "mid")]
    for table, names in (("phones", columns), ("tracks", indices)):
        means = pd.read_csv(f"out/{table}.csv").groupby("speaker")[names].mean()
        assert (means.loc["iy"] - means.loc["ao"]).abs().max() < 0.02
    compared = palato.compare("out/iy", "out/ao", phone="s").table.to_pandas().set_index("measure")
    assert compared.loc[indices, "a_tokens"].min() == 30
    assert compared.loc[indices, "b_minus_a"].abs().max() < 0.02


def test_the_palate_follows_the_sound_and_not_its_label(cli, speech):
    for name, label in {"right": "s", "wrong": "k"}.items():
        write_labels(write_sound(Path(f"in/{name}.wav"), speech[:20_000]).with_suffix(".tsv"), [(0.51, 0.61, label)])
    cli("analyze", "in", *LIGHT)
    table = pd.read_csv("out/phones.csv")
    assert set(table["heard"]) <= set("szʃʒθ")
    assert table["alveolar_mean"].nunique() == 1 and table["alveolar_mean"][0] > 0.3


def test_random_halves_of_one_phone_differ_about_one_time_in_twenty(data, monkeypatch):
    monkeypatch.setattr("palato.comparison.statistics.separability", lambda *_: 0.5)  # It is slow, and no part of this.
    found = palato.compare("s", "iy", within=data / "timit", model="light")
    rng, verdicts = np.random.default_rng(0), []
    for tokens in (found.a.tokens, found.b.tokens):
        for _ in range(60):
            halves = np.array_split(rng.permutation(len(tokens)), 2)
            rows = Comparison(*(Side("half", [tokens[k] for k in half]) for half in halves)).differences
            verdicts += [row.differs for row in rows if row.is_tested]
    assert len(verdicts) > 1000
    assert 0.02 < np.mean(verdicts) < 0.075
