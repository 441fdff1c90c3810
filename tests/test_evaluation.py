import json
import shutil
from pathlib import Path

import pytest
from conftest import made_up_utterance, write_labels, write_sound

import palato


@pytest.fixture(scope="module")
def model_file(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "own.safetensors"
    palato.train(corpus, "epg", "toutios2004", licence="CC0").save(path)
    return path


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


def test_the_default_recipe_makes_fewer_errors_than_the_papers(data, encoder):
    paper, default = (
        1 - palato.evaluate(recipe, data / "epg/german-dorsal", folds=5)["tasks"]["epg"]["accuracy"]
        for recipe in ("toutios2004", "default")
    )
    assert default < 0.85 * paper


def test_five_folds_over_measured_epg(data):
    scores = palato.evaluate("toutios2004", data / "epg/german-dorsal", folds=5)["tasks"]["epg"]
    assert scores["group_by"] == "file"
    assert scores["accuracy"] >= 0.93 > scores["mean_palate_per_label"] > scores["chance"] > 0.81
