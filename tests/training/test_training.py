from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import made_up_utterance

import palato
from palato.formats.audio import open_audio
from palato.model.hashes import SoundHash, sound_hash
from palato.model.recipe import RECIPES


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


def test_a_model_never_replaces_another_kind_of_file(cli, corpus):
    Path("thesis.tex").write_bytes(b"years of work")
    assert "not a palato model" in cli("train", corpus, "--task", "epg", "-o", "thesis.tex", status=1).err
    assert Path("thesis.tex").read_bytes() == b"years of work"


def test_training_repeats_exactly(corpus):
    recipe = replace(palato.load_recipe("light"), projection=(32, 8), projection_frames=100, copies=1)
    first, second = (palato.train(corpus, "features", recipe).heads[0] for _ in range(2))
    assert [weight.shape[1] for weight, _ in first.mapper.layers] == [32, 8]
    assert np.array_equal(first.groups[0][0].weights, second.groups[0][0].weights)
    assert np.array_equal(first.familiarity.centres, second.familiarity.centres)


def test_epg_starts_from_the_typical_palate(corpus, tmp_path):
    palato.train(corpus, "epg", "light").save(tmp_path / "m")
    mapper = palato.load_model(tmp_path / "m").head("palate").mapper
    typical = palato.load_model("light").head("palate").mapper
    rows = np.random.default_rng(0).normal(size=(5, len(typical.offset))).astype(np.float32)
    assert any(np.array_equal(borrowed(rows), typical(rows)) for borrowed in mapper.borrowed)
    assert mapper.width > palato.load_recipe("light").front_end.width


def test_a_model_knows_its_training_recordings(corpus):
    model = palato.train(corpus, "features", "toutios2004")
    samples = open_audio(corpus / "talker0/take0.wav").samples()
    in_blocks = SoundHash()
    for block in np.array_split(samples, 7):
        in_blocks.update(block)
    assert model.was_trained_on(in_blocks.value)
    assert not model.was_trained_on(sound_hash(samples / 2))
