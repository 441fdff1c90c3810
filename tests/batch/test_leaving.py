"""Results whose recordings are renamed, deleted or out of reach."""

import os
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from conftest import LIGHT, write_labels, write_sound

pytestmark = pytest.mark.usefixtures("no_pictures")


@pytest.fixture
def c(cli, speech):
    for number, name in enumerate(["S1/a", "S2/a"]):
        path = write_sound(Path(f"c/{name}.wav"), speech[44_000 + number :][:6400])
        write_labels(path.with_suffix(".tsv"), [(0.05, 0.2, "s")])


def files(folder="o"):
    return sorted(set(pd.read_csv(f"{folder}/phones.csv")["file"]))


def test_a_deleted_recordings_frames_are_set_aside_without_its_sound(cli, c):
    cli("analyze", "c", "-o", "o", *LIGHT, "--format", "html")
    frames = Path("o/S2/a.frames.csv").read_bytes()
    Path("c/S2/a.wav").unlink()
    Path("c/S1").rename("c/Anna")
    notes = cli("analyze", "c", "-o", "o", *LIGHT).err
    (path,) = Path("o/.palato/removed").iterdir()
    with zipfile.ZipFile(path) as archive:
        assert archive.namelist() == ["S2/a.frames.csv", "S2/a.palato.json"]
        assert archive.read("S2/a.frames.csv") == frames
    assert path.name in notes and not Path("o/S2").exists() and files() == ["Anna/a.wav"]


def test_results_beside_the_recordings_are_renamed_with_their_folder(cli, c):
    cli("analyze", "c", "-o", "c", *LIGHT, "--format", "html")
    Path("c/S2").rename("c/Anna")
    Path("c/Anna/a.gif").write_bytes(b"mine")
    cli("analyze", "c", "-o", "c", *LIGHT)
    page = Path("c/Anna/a.html").read_text(encoding="utf-8")
    assert files("c") == ["Anna/a.wav", "S1/a.wav"] and "Anna/a.wav" in page and '"audio"' in page
    assert Path("c/Anna/a.gif").read_bytes() == b"mine"


def test_a_textgrid_follows_its_recording_under_analyze(cli, c):
    for path in Path("c").rglob("*.tsv"):
        path.unlink()
    cli("transcribe", "c/S2", "-o", "o", *LIGHT)
    cli("analyze", "c", "-o", "o", *LIGHT)
    assert Path("o/S2/a.TextGrid").exists() and files() == ["S2/a.wav"]


def test_a_drive_inside_an_input_keeps_its_rows(cli, c, monkeypatch):
    drive, is_mount = Path("c/S2").resolve(), os.path.ismount
    with monkeypatch.context() as patch:
        patch.setattr("os.path.ismount", lambda path: Path(path) == drive or is_mount(path))
        cli("analyze", "c", "-o", "o", *LIGHT)
    drive.rename("away")
    assert "cannot be reached" in cli("analyze", "c", "-o", "o", *LIGHT).err
    assert files() == ["S1/a.wav", "S2/a.wav"]


def test_a_mount_point_with_a_file_managers_leavings_is_still_unplugged(cli, c):
    cli("analyze", "c/S1", "c/S2", "-o", "o", *LIGHT)
    Path("c/S2").rename("away")
    Path("c/S2").mkdir()
    Path("c/S2/.DS_Store").touch()
    cli("analyze", "c/S1", "-o", "o", *LIGHT)
    assert len(files()) == 2


def test_a_link_to_a_drive_that_is_away_keeps_its_rows(cli, c):
    link = Path("c/S1/b.wav")
    Path("c/S2").rename("drive")
    link.symlink_to(Path("drive/a.wav").absolute())
    write_labels(link.with_suffix(".tsv"), [(0.05, 0.2, "s")])
    cli("analyze", "c", "-o", "o", *LIGHT)
    Path("drive").rename("away")
    assert "b.wav" in cli("analyze", "c", "-o", "o", *LIGHT, status=1).err
    assert files() == ["S1/a.wav", "S1/b.wav"]


def test_a_moved_output_folder_does_not_take_a_file_for_deleted(cli, c):
    Path("c/S1/a.wav").rename("a.wav")
    cli("analyze", "a.wav", "-o", "o", *LIGHT)
    Path("o").rename("c/o")
    assert "cannot be reached" in cli("analyze", "c/S2", "-o", "c/o", *LIGHT).err
    assert Path("c/o/a.frames.csv").exists()


def test_results_whose_name_passes_to_another_recording_are_set_aside(cli, c, speech):
    cli("analyze", "c", "-o", "o", *LIGHT)
    Path("c/S2/a.wav").unlink()
    write_sound(Path("c/S2/a.flac"), speech[:6400])
    assert "set aside" in cli("analyze", "c", "-o", "o", *LIGHT).err
