import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from conftest import FIXTURES, made_up_utterance, write_labels, write_sound
from sklearn.metrics import f1_score

import palato
from palato.model.recipe import RECIPES
from palato.scores import Counts
from palato.training.calibration import fit_slopes


@pytest.fixture(scope="module")
def model_file(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "own.safetensors"
    palato.train(corpus, "epg", "toutios2004", licence="CC0").save(path)
    return path


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("task", ["features", "epg"])
def test_every_recipe_learns_either_task(request, corpus, tmp_path, recipe, task):
    if recipe == "default":
        request.getfixturevalue("encoder")
    model = palato.train(corpus, task, recipe)
    model.save(tmp_path / "m")
    samples, labels, _ = made_up_utterance(99)
    result = palato.analyze(samples, 16_000, model=tmp_path / "m")
    assert np.array_equal(result.log_odds, palato.analyze(samples, 16_000, model=model).log_odds)
    assert result.step == (0.005 if "toutios" in recipe else 0.01)
    for start, _, label in labels[1:-1]:
        hiss = 1 - result["voiced"] if task == "features" else result["e1"]
        assert ((hiss[result.frames_in(start + 0.07, start + 0.13)] > 0.5) == (label == "s")).all()


def test_a_projection_is_learned_and_training_repeats_exactly(corpus):
    recipe = replace(palato.load_recipe("light"), projection=(32, 8), projection_frames=100, copies=1, epochs=40)
    first, second = (palato.train(corpus, "features", recipe).heads[0] for _ in range(2))
    assert [weight.shape for weight, _ in first.mapper.layers] == [(520, 32), (32, 8)]
    assert np.array_equal(first.groups[0][0].weights, second.groups[0][0].weights)
    assert first.provenance["scores"]["accuracy"] > 0.95


def test_a_later_model_replaces_its_heads(model_file, speech):
    light, both = (palato.analyze(speech, 16_000, model=model) for model in ("light", ["light", model_file]))
    assert (light.palate, both.palate, both.step) == ("estimated typical", "estimated from EPG training", 0.005)
    assert np.abs(both["nasal"][::2] - light["nasal"]).mean() < 0.01
    assert np.isnan(light["asymmetry"]).all()
    assert not np.isnan(both["asymmetry"]).all()
    assert palato.analyze(speech, 16_000, model=model_file).targets[:2] == ("speech", "e1")


def test_evaluate_knows_its_training_recordings(cli, corpus, model_file, tmp_path):
    assert "trained on all these" in cli("evaluate", model_file, corpus).err
    shutil.copytree(corpus, "mixed")
    Path("mixed/talker0/take0.wav").unlink()
    write_sound(Path("mixed/talker0/take0.flac"), made_up_utterance(0, 0.97)[0] / 2)
    assert "Left out 11" in cli("evaluate", model_file, "mixed", "--json", "scores.json").err
    assert json.loads(Path("scores.json").read_bytes())["tasks"]["epg"]["recordings"] == 1
    write_labels(tmp_path / "mine.json", [(0, 1, "a")])
    assert "choose another name" in cli("evaluate", model_file, "mixed", "--json", "mine.json", status=1).err


def test_cross_validation_with_baselines_and_intervals(corpus):
    scores = palato.evaluate("toutios2004", corpus, folds=4)["tasks"]["epg"]
    assert (scores["group_by"], scores["recordings"], set(scores["phones"])) == ("speaker", 12, {"a", "m", "s"})
    low, high = scores["intervals"]["accuracy"]
    assert scores["chance"] == pytest.approx(1 - 22 / 62 / 3, abs=0.01)
    assert 0.98 < low <= scores["accuracy"] <= high
    assert scores["mean_palate_per_label"] > 0.99


def test_five_folds_over_measured_epg(data):
    scores = palato.evaluate("toutios2004", data / "epg/german-dorsal", folds=5)["tasks"]["epg"]
    assert scores["group_by"] == "file"
    assert scores["accuracy"] >= 0.93 > scores["mean_palate_per_label"] > scores["chance"] > 0.81


def test_scores_match_scikit_learn():
    truth, said = np.random.default_rng(0).random((2, 200, 1)) < 0.3
    scores = Counts.of(truth.astype(float), said).scores()
    assert [scores["f1_minus"][0], scores["f1_plus"][0]] == pytest.approx(f1_score(truth, said, average=None))


def test_calibration_finds_each_sides_slope():
    rng = np.random.default_rng(0)
    decisions = rng.normal(size=(40_000, 1))
    Y = rng.random((40_000, 1)) < 1 / (1 + np.exp(-decisions * np.where(decisions > 0, 1, 4)))
    assert fit_slopes(decisions, Y.astype(float))[:, 0] == pytest.approx([4, 1], rel=0.06)


def test_tune_writes_recipes_that_train_takes(cli, corpus):
    cli("tune", corpus, "--task", "features", "--every", "12", "-o", "tuned")
    assert len(Path("tuned/grid.csv").read_bytes().splitlines()) == 1 + 110 + 169
    for name in ("recipe", "recipe-per-target"):
        assert (
            "accuracy 9" in cli("train", corpus, "--task", "features", "--recipe", f"tuned/{name}.toml", "-o", "m").out
        )


def test_recipes_as_people_type_them(tmp_path):
    (path := tmp_path / "mine.toml").write_bytes(
        'Base = "macek2006"\r\n\r\nc = 0,5\r\nKernel = "RBF"\r\n[targets.nasal]\r\ngamma = 2'.encode("utf-8-sig")
    )
    recipe = palato.load_recipe(path)
    assert (recipe.C, recipe.kernel, recipe.kernel_for(2, "nasal").gamma, recipe.front_end.name) == (
        0.5,
        "rbf",
        1,
        "praat",
    )
    path.write_text(recipe.to_toml(), encoding="utf-8")
    assert palato.load_recipe(path) == recipe
    for text, cause in {
        "gama = 1": "did you mean gamma",
        "C = -1": "between",
        "C = 'x'": "a number",
        "C = ": "TOML",
    }.items():
        path.write_text(text, encoding="utf-8")
        with pytest.raises(palato.PalatoError, match=f"mine.toml.*{cause}"):
            palato.load_recipe(path)


def test_the_model_describes_its_data_without_names(cli, model_file):
    text = cli("info", model_file).out
    assert all(
        part in text for part in ("12 recordings of 4 speakers", "CC0", "held-out", "methods section", "Estimated")
    )
    assert not any(name in model_file.read_bytes() for name in (b"talker", b"take1", b"corpus"))


def test_bad_model_files_get_a_clear_message(model_file, tmp_path):
    content = model_file.read_bytes()
    cases = {
        "truncated": content[:-100],
        "not a palato model": safetensors.numpy.save({"a": np.zeros(2)}),
        "newer palato": content.replace(b'format_version\\": 2', b'format_version\\": 3'),
        "damaged": content.replace(b'coefficients\\": 19', b'coefficients\\": 12'),
        "not a palato": b"\x80\x04cos\nsystem\n.",
    }
    for number, (cause, changed) in enumerate(cases.items()):
        (path := tmp_path / f"bad{number}").write_bytes(changed)
        with pytest.raises(palato.PalatoError, match=f"bad{number}: .*{cause}"):
            palato.load_model(path)


def test_a_model_never_replaces_another_kind_of_file(cli, corpus):
    Path("thesis.tex").write_bytes(b"years of work")
    assert "not a palato model" in cli("train", corpus, "--task", "epg", "-o", "thesis.tex", status=1).err
    assert Path("thesis.tex").read_bytes() == b"years of work"


def test_a_version_1_file_opens_whole(speech):
    """The fixture and its output are frozen: a later release must pass this unchanged."""
    model = palato.load_model(FIXTURES / "model-v1.safetensors")
    assert [(head.task, head.recipe.front_end.name) for head in model.heads] == [
        ("speech", "praat"),
        ("features", "filterbank"),
        ("epg", "cepstra"),
    ]
    assert model.heads[1].provenance["licences"] == ["CC0"]
    result = palato.analyze(speech, 16_000, model=model)
    assert np.allclose(
        np.c_[result.log_odds, result.unfamiliar][::40], np.load(FIXTURES / "model-v1-output.npy"), atol=0.02
    )


def test_a_head_of_a_new_kind_is_kept(tmp_path, speech):
    light = palato.load_model("light")
    head = replace(light.head("speech"), task="laughter", targets=("laughing",))
    palato.Model((head, *light.heads)).save(tmp_path / "m")
    model = palato.load_model(tmp_path / "m")
    log_odds = model.log_odds(speech)
    assert model.targets[model.columns["laughter"]] == ("laughing",)
    assert np.array_equal(log_odds[:, model.columns["laughter"]], log_odds[:, model.columns["speech"]])
