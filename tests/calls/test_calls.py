"""The Python calls give what the commands give, and their documented examples run."""

import doctest
import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import LIGHT, write_labels, write_sound

import palato
from palato.cli import app

# A paper's experiment needs corpora, `fetch` the network, and `serve` never ends.
CALLS = [name for name in palato.__all__ if name.islower() and name not in ("reproduce", "fetch", "serve")]
LABELS = [(2.78, 2.98, "s"), (2.98, 3.05, "ɛ")]


@pytest.mark.parametrize("name", ["Analysis", "Stream", *CALLS])
def test_a_docstrings_example(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(getattr(palato, name).__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_every_way_of_giving_labels_has_the_commands_rows(cli, speech, no_pictures):
    path, labels = write_sound(Path("in/a.wav"), speech), write_labels(Path("in/a.tsv"), LABELS)
    cli("analyze", "in", *LIGHT, "--log-odds", "--tracks", "3")
    options = {"model": "light", "log_odds": True, "tracks": 3}
    results = [palato.analyze(path, labels=given, **options) for given in (True, labels, "in", LABELS)]
    results += [palato.analyze(speech, 16_000, labels=labels, **options), *palato.analyze("in", **options)]
    for name in ("phones", "tracks"):
        expected = pd.read_csv(f"out/{name}.csv").drop(columns=["file", "speaker"])
        for result in results:
            table = getattr(result, name).to_pandas().drop(columns=["file", "speaker"], errors="ignore")
            numbers = expected.select_dtypes("number").dropna(axis=1, how="all")
            assert list(table) == list(expected) and table["phone"].tolist() == expected["phone"].tolist()
            assert np.allclose(table[list(numbers)], numbers, equal_nan=True)


def test_many_files_or_arrays(speech, tmp_path, caplog):
    clips = [speech[:16_000], speech[:24_000]]
    paths = [write_sound(tmp_path / f"{number}.wav", clip) for number, clip in enumerate(clips)]
    assert [len(each) for each in palato.analyze(clips, 16_000, model="light")] == [100, 150]
    assert [each.name for each in palato.analyze(paths, model="light")] == list(map(str, paths))
    assert len(palato.analyze(clips[0].tolist(), 16_000, model="light")) == 100
    (tmp_path / "bad.wav").write_bytes(b"junk")
    assert len(palato.analyze(tmp_path, model="light")) == 2
    with pytest.raises(palato.PalatoError, match=r"bad\.wav"):
        palato.analyze([*paths, tmp_path / "bad.wav"], model="light")


@pytest.mark.parametrize("labels", [[(1, 0, "s")], [(200, 300, "s")], [("a", "b")], "no such file.tsv", True])
def test_bad_labels_are_refused(speech, labels):
    with pytest.raises(palato.PalatoError):
        palato.analyze(speech[:8000], 16_000, model="light", labels=labels)


def test_two_listed_files_never_share_labels(speech, tmp_path):
    paths = [write_sound(tmp_path / speaker / "a.wav", speech) for speaker in ("anna", "ben")]
    write_labels(tmp_path / "flat/a.tsv", LABELS)
    with pytest.raises(palato.PalatoError, match="could as well be"):
        palato.analyze(iter(paths), model="light", labels=tmp_path / "flat")


def test_an_unknown_label_is_named(speech, caplog):
    palato.analyze(speech, 16_000, model="light", labels=[*LABELS, (3.1, 3.2, "%%")], alphabet="ipa")
    assert "'%%': 1" in caplog.text


def test_parts_and_columns_are_the_same_numbers(speech):
    result = pickle.loads(pickle.dumps(palato.analyze(speech, 16_000, model="light", labels=LABELS)))
    assert np.array_equal(result.features.probabilities[:, result.features.names.index("nasal")], result["nasal"])
    assert np.allclose(1 / (1 + np.exp(-result["nasal_log_odds"])), result["nasal"], atol=1e-6)
    assert np.array_equal(result.electrodes["e7"] > 0.5, result.contacts[:, 6])
    assert json.dumps(result.palate) == '"estimated typical"'


def test_a_head_of_a_new_kind_is_kept(speech):
    light = palato.load_model("light")
    extra = replace(light.head("speech"), task="breath", targets=("breath",))
    result = palato.analyze(speech, 16_000, model=palato.Model((*light.heads, extra)))
    assert np.array_equal(result["breath"], result["speech"]) and "breath" in result.columns


def test_every_command_has_a_call():
    commands = [each.callback.__name__ for each in app.registered_commands]
    assert {*commands, *(group.name for group in app.registered_groups)} <= set(palato.__all__)


def test_serve_keeps_its_work_in_the_folder(tmp_path, monkeypatch):
    served = []
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: served.append(True))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    palato.serve(tmp_path / "clinic", model="light", port=0, browser=False)
    assert served and any((tmp_path / "clinic").iterdir())


def test_a_folders_tables_are_the_commands(cli, speech, no_pictures, caplog):
    path = write_sound(Path("in/anna/a.wav"), speech)
    palato.analyze(path, model="light", labels=True)
    assert "no label file" in caplog.text
    write_labels(path.with_suffix(".tsv"), LABELS)
    Path("in/metadata.csv").write_text("file,age,word\na,seven,x\n", encoding="utf-8")
    cli("analyze", "in", *LIGHT)
    (result,), expected = palato.analyze("in", model="light"), pd.read_csv("out/phones.csv")
    assert list(result.phones) == list(expected)
    for name in ("file", "speaker", "age", "metadata_word"):
        assert result.phones[name].tolist() == expected[name].tolist()
    assert not palato.analyze("in", model="light", labels=False)[0].tiers.phones


def test_a_folders_formants_are_the_commands(cli, speech, no_pictures):
    for name, rate in {"anna/a": 16_000, "anna/b": 8_000, "ben/a": 16_000}.items():
        write_sound(Path(f"in/{name}.wav"), speech[44_000:], rate)
        write_labels(Path(f"in/{name}.tsv"), [(3700 / rate, 4800 / rate, "ɛ")])
    Path("in/metadata.csv").write_text("file,formant_ceiling\nben/a,3500\n", encoding="utf-8")
    cli("analyze", "in", *LIGHT, "--acoustics")
    expected = pd.read_csv("out/phones.csv").filter(regex="^f[123]|ceiling$")
    ours = pd.concat(each.phones.to_pandas() for each in palato.analyze("in", model="light", acoustics=True))
    assert expected.shape[1] >= 3 and np.allclose(
        ours[list(expected)].replace("", np.nan).astype(float), expected, equal_nan=True
    )


def test_run_draws_the_estimate_beside_a_measurement(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("palato.views.figures.write_figure", lambda path, *_: path.write_bytes(b"picture"))
    palato.run("measure", corpus / "talker0/take0.epg", tmp_path, model="light")
    assert (tmp_path / "take0.beside.png").exists()
    with pytest.raises(palato.PalatoError, match="save the model"):
        palato.run("analyze", palato.SAMPLE, tmp_path, model=palato.load_model("light"))
