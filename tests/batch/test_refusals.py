"""Runs that would cost an output folder its results are refused, and change nothing."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from conftest import LIGHT, write_labels, write_sound

pytestmark = pytest.mark.usefixtures("no_pictures")


def everything(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def record(path, speech, number):
    write_sound(Path(path), speech[44_000 + number :][:6400])
    write_labels(Path(path).with_suffix(".tsv"), [(0.05, 0.2, "s")])


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ([], "--language"),
        (["--language", "en", "--channel", "3"], "has 2 channels"),
        (["--language", "en", "--alphabet", "runes"], "no alphabet"),
        (["--language", "en", "--phone-map", "lost.csv"], "lost.csv"),
    ],
)
def test_a_mistake_in_the_options_changes_nothing(cli, speech, mistake, cause):
    word = speech[44_000:58_400]
    write_sound(Path("in/a.wav"), np.c_[word, word])
    Path("in/a.txt").write_text("selfish", encoding="utf-8")
    cli("align", "in", *LIGHT, "--language", "en")
    before = everything()
    assert cause in cli("align", "in", *LIGHT, *mistake, status=1).err
    assert everything() == before


def test_new_options_that_suit_some_recordings_are_taken(cli, speech):
    for name in "ab":
        write_sound(Path(f"in/{name}.wav"), speech[44_000:58_400])
    cli("transcribe", "in", *LIGHT)
    Path("in/b.txt").write_text("selfish", encoding="utf-8")
    assert "a.wav: has no transcript" in cli("align", "in", *LIGHT, "--language", "en", status=1).err
    assert set(pd.read_csv("out/phones.csv")["labels"]) == {"aligned"}


@pytest.mark.parametrize("named", ["card", "card/a.wav"])
def test_another_card_in_the_same_place_is_no_deletion(cli, speech, named):
    record("card/a.wav", speech, 0)
    record("card/b.wav", speech, 1)
    cli("analyze", named, *LIGHT)
    before, rows = everything(), len(pd.read_csv("out/phones.csv"))
    Path("card").rename("first")
    record("card/a.wav", speech, 2)
    assert "another card" in cli("analyze", named, *LIGHT, status=1).err
    assert everything() == before
    shutil.copytree("card", "second")
    assert "cannot be reached" in cli("analyze", "second", *LIGHT).err
    assert len(pd.read_csv("out/phones.csv")) == rows + 1
    assert Path("out/a.frames.csv").read_bytes() == before[Path("out/a.frames.csv")]
    shutil.rmtree("card")
    Path("first").rename("card")
    assert f"{rows} already up to date" in cli("analyze", named, *LIGHT).out


@pytest.mark.parametrize(("system", "status"), [("exfat", 1), ("ext4", 0)])
def test_only_a_cards_folder_is_doubted_although_its_inode_is_the_same(cli, speech, monkeypatch, system, status):
    record("card/a.wav", speech, 0)
    cli("analyze", "card", *LIGHT)
    record("card/a.wav", speech, 1)
    mount = SimpleNamespace(mountpoint=str(Path("card").resolve()), fstype=system)
    monkeypatch.setattr("psutil.disk_partitions", lambda: [mount])
    cli("analyze", "card", *LIGHT, status=status)
