from pathlib import Path

import numpy as np

import palato


def test_tune_finds_a_better_pair_and_train_takes_its_recipes(cli, corpus):
    Path("poor.toml").write_text('base = "toutios2004"\nC = 1e-5\n', encoding="utf-8")
    cli("tune", corpus, "--task", "features", "--recipe", "poor.toml", "--every", "12", "-o", "tuned")
    assert len(Path("tuned/grid.csv").read_bytes().splitlines()) == 1 + 110 + 169

    def scores(recipe):
        cli("train", corpus, "--task", "features", "--recipe", recipe, "-o", "m")
        return palato.load_model("m").heads[0].provenance["scores"]

    poor = scores("poor.toml")
    for name in ("recipe", "recipe-per-target"):
        tuned = scores(f"tuned/{name}.toml")
        assert 1 - tuned["accuracy"] < (1 - poor["accuracy"]) / 4
        assert tuned["f1_plus"] > 0.9
    opening = Path("tuned/tuning.html").read_text(encoding="utf-8").partition("<img")[0]
    assert f"{corpus.name}: 12 recordings of 4 speakers" in opening
    assert f"C = 2^{np.log2(palato.load_recipe('tuned/recipe.toml').C):g} " in opening
