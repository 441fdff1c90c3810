"""An output folder that release 0.1.0 wrote, with `--tracks 3 --format textgrid`, opens whole."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from conftest import FIXTURES, LIGHT, write_labels, write_sound

from palato.batch.results import read_results

pytestmark = pytest.mark.usefixtures("no_pictures")


@pytest.fixture
def old(cli, speech):
    shutil.copytree(FIXTURES / "folder-0.1.0", ".", dirs_exist_ok=True)
    write_sound(Path("new/c.wav"), speech[44_000:50_000])
    write_labels(Path("new/c.tsv"), [(0.05, 0.2, "s")])
    return pd.read_csv("results/phones.csv")


def test_its_results_are_read(old):
    first, second = read_results(Path("results"))
    assert (first.file, second.file) == ("anna/a", "ben/b")
    table = first.analysis.phones
    assert table["phone"].tolist() == ["s", "ɛ"] and table["labels"].tolist() == ["given", "given"]
    assert table["voiced_mean"] == pytest.approx(old["voiced_mean"][:2].to_numpy(), abs=1e-3)


@pytest.mark.parametrize("inputs", [["corpus", "new"], ["new"], ["corpus/ben", "new"]])
def test_a_run_on_any_input_keeps_all_its_rows_and_files(cli, old, inputs):
    cli("analyze", *inputs, "-o", "results", *LIGHT)
    table, same = pd.read_csv("results/phones.csv"), ["file", "speaker", "age", "phone", "start", "end"]
    assert table[same][:4].to_numpy().tolist() == old[same].to_numpy().tolist()
    assert set(old) < set(table) and len(table) == 5
    assert len(pd.read_csv("results/tracks.csv")) == 15
    assert Path("results/ben/b.features.TextGrid").exists()


def test_rows_whose_options_are_lost_are_not_dropped(cli, old):
    Path("labels/anna").mkdir(parents=True)
    Path("corpus/anna/a.tsv").rename("labels/anna/a.tsv")
    assert "0.1.0" in cli("analyze", "new", "-o", "results", *LIGHT, status=1).err
    assert pd.read_csv("results/phones.csv").equals(old)


def test_rows_of_an_unplugged_drive_stay(cli, old, monkeypatch):
    monkeypatch.setattr("palato.batch.refusals._checksums", lambda _: [])  # As with the release's own model file.
    Path("corpus").rename("away")
    cli("analyze", "new", "-o", "results", *LIGHT)
    assert pd.read_csv("results/phones.csv")[list(old)][:4].equals(old.astype({"age": float}))
