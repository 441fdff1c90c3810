from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from conftest import FIXTURES

import palato


@pytest.fixture(scope="module")
def model_file(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "own.safetensors"
    palato.train(corpus, "epg", "toutios2004", licence="CC0").save(path)
    return path


def test_a_later_model_replaces_its_heads(model_file, speech):
    light, both = (palato.analyze(speech, 16_000, model=model) for model in ("light", ["light", model_file]))
    assert (light.palate, both.palate, both.step) == ("estimated typical", "estimated from EPG training", 0.005)
    assert np.abs(both["nasal"][::2] - light["nasal"]).mean() < 0.01
    assert np.isnan(light["asymmetry"]).all()
    assert not np.isnan(both["asymmetry"]).all()
    assert palato.analyze(speech, 16_000, model=model_file).targets[:2] == ("speech", "e1")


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
