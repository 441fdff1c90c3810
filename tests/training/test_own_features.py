import re
from dataclasses import replace

import numpy as np
import pytest
from conftest import made_up_utterance

import palato
from palato.analysis.parts import Part


@pytest.fixture
def train(corpus, tmp_path):
    def trained(phone_map, **options):
        (tmp_path / "map.csv").write_text(phone_map, encoding="utf-8")
        palato.train(corpus, "features", "light", phone_map=tmp_path / "map.csv", **options).save(tmp_path / "m")
        return palato.load_model(tmp_path / "m")

    return trained


def applicable(model, feature):
    """The feature in the middle of each made-up phone."""
    samples, labels, _ = made_up_utterance(99)
    result = palato.analyze(samples, 16_000, model=model)
    result = replace(result, speech=Part.absent(len(result)))  # A made-up hiss is no speech to `light`.
    return {label: result.applicable(feature)[round(100 * start) + 10] for start, _, label in labels[1:-1]}


def test_a_new_feature_applies_where_it_was_defined(train):
    model = train("label,hiss\ns,+\nm,-\n")
    values = applicable(model, "hiss")
    assert values["s"] > 0.5 > values["m"]
    assert np.isnan(values["a"])
    own = model.heads[0].provenance["scores"]["own_features"]["hiss"]
    assert own["accuracy"] > 0.9 > 0.6 > own["chance"]
    assert f"hiss: accuracy {100 * own['accuracy']:.1f}% (chance" in palato.info(model)


def test_round_can_be_given_to_s(train):
    values = applicable(train("label,round\ns,+\n"), "round")
    assert values["s"] > 0.5 > values["a"]
    assert np.isnan(values["m"])


@pytest.mark.parametrize(("rows", "lacking"), [("s,+", "-"), ("s,-\nm,-", r"\+"), ("s,+\nk,-", "-")])
def test_a_feature_with_one_value_is_refused_by_name(train, rows, lacking):
    with pytest.raises(palato.PalatoError, match=f"'hiss' cannot be learned.* has {lacking} for it"):
        train(f"label,hiss\n{rows}\n")


def test_a_feature_that_the_labels_cannot_teach_is_named_and_replaces_nothing(corpus, speech):
    own = palato.train(corpus, "features", "toutios2004")  # Its labels have no stop and no lateral.
    assert re.search(r"not learned[^.]* lateral,[^.]* vot\.", palato.info(own))
    light, both = (palato.analyze(speech, 16_000, model=model) for model in ("light", ["light", own]))
    for name in ("vot", "lateral"):
        assert np.corrcoef(both[name][::2], light[name])[0, 1] > 0.95
    assert np.allclose(both["nasal"], palato.analyze(speech, 16_000, model=own)["nasal"], atol=1e-3)
    with pytest.raises(palato.PalatoError, match="vot cannot be learned"):
        palato.train(corpus, "features", "toutios2004", only="vot")


def test_one_feature_is_added_and_the_rest_stay(train, speech, corpus, tmp_path, caplog):
    own = train("label,Hiss\ns,+\nm,-\n", only="Hiss")
    light = palato.analyze(speech, 16_000, model="light")
    for model in (["light", own], [own, "light"], own):
        both = palato.analyze(speech, 16_000, model=model)
        assert both.features.names == (*light.features.names, "hiss")
        assert np.allclose(both.features.log_odds[:, :-1], light.features.log_odds, atol=1e-3)
    methods = " ".join(palato.info(["light", own]).partition("methods section")[2].split())
    assert re.search(r"For hiss, it .* in 12 recordings of 4 speakers\.$", methods)
    scores = palato.evaluate(["light", own], corpus, task="features", phone_map=tmp_path / "map.csv")["tasks"]
    assert scores["features: hiss"]["accuracy"] > 0.9
    assert list(palato.evaluate(["light", own], corpus, task="features")["tasks"]) == ["features"]
    assert "No scores for hiss without the --phone-map" in caplog.text
    with pytest.raises(palato.PalatoError, match="no feature is named 'his'"):
        train("label,hiss\ns,+\nm,-\n", only="his")
