"""The command on files and folders: its tables, reruns, and users' own files."""

import errno
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import COMMAND, LIGHT, python, write_epg, write_labels, write_sound
from PIL import Image

import palato
from palato.analysis.stored import write_frames
from palato.batch import job
from palato.palate.indices import INDICES, indices
from palato.palate.layout import ELECTRODES
from palato.phones.features import FEATURES


def results(folder, pattern="*.frames.csv"):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob(pattern))


def test_the_sample_gives_a_table_and_a_picture(cli, speech, encoder):
    assert "Estimated typical palate" in cli("analyze", "-o", "out").out
    table, result = pd.read_csv("out/sample.frames.csv"), palato.analyze(speech, 16_000)
    assert list(table) == ["time", "speech", *FEATURES, *ELECTRODES, *INDICES, "unfamiliar"]
    assert np.allclose(table["time"], np.arange(530) / 100 + 0.005)
    assert np.allclose(table, result.to_pandas(), atol=1.1e-3, equal_nan=True)
    assert table[["speech", *FEATURES, *ELECTRODES]].stack().between(0, 1).all()
    assert np.allclose(table["anteriority"], indices(table[list(ELECTRODES)].to_numpy() >= 0.5)[:, 5], atol=1e-6)
    assert table[["asymmetry", "constriction_width"]].isna().all(axis=None)
    assert json.loads(Path("out/sample.palato.json").read_bytes())["model"].startswith("default@")
    assert Image.open("out/sample.png").width > 1200


def test_every_run_and_any_number_of_cores_give_the_same_bytes(tmp_path, speech):
    write_sound(tmp_path / "long.wav", np.tile(speech, 5))
    for threads in "12":
        environment = os.environ | {
            "PALATO_THREADS": threads,
            "LC_ALL": "C",
            "PYTHONUTF8": "0",
            "PYTHONCOERCECLOCALE": "0",
        }
        subprocess.run(
            [*COMMAND, "analyze", "long.wav", *LIGHT, "-o", threads], cwd=tmp_path, env=environment, check=True
        )
    assert all(
        (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()
        for name in ("long.frames.csv", "long.png")
    )


def test_analysis_opens_no_connection_and_loads_no_training_library(encoder, tmp_path):
    code = """
import sys
events = []
watched = ("socket.connect", "socket.getaddrinfo", "socket.sendto")
sys.addaudithook(lambda name, _: name in watched and events.append(name))
from palato.cli import app
app(["analyze", "-o", "out"], standalone_mode=False)
print(events, [name for name in ("numba", "sklearn", "scipy", "pandas", "torch") if name in sys.modules])
"""
    assert python(code, cwd=tmp_path).endswith("[] []\n")
    assert python("import sys, palato.cli; print('numpy' in sys.modules)") == "False\n"


def test_without_weights_one_message_names_light(tmp_path):
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([*COMMAND, "analyze"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert ["--model light" in line for line in done.stderr.splitlines()] == [True]
    assert not (tmp_path / "out").exists()


def test_weights_can_be_carried_in_and_are_checked(cli, encoder, tmp_path):
    cli("fetch", "weights", "-o", "stick")
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    command = [*COMMAND, "analyze", "--weights", "stick", "-o"]
    subprocess.run([*command, "good"], env=environment, check=True)
    with Path("stick/model.safetensors").open("r+b") as file:
        size = int.from_bytes(file.read(8), "little")
        file.seek(8 + size + json.loads(file.read(size))["model.encoder.conv1.bias"]["data_offsets"][0])
        file.write(b"\0\0\0\0")
    assert (
        "checksum differs" in subprocess.run([*command, "bad"], env=environment, capture_output=True, text=True).stderr
    )
    shutil.rmtree("stick")


def test_names_never_collide(cli, speech):
    for k, name in enumerate(
        ("one/anna/a.wav", "one/ben/a.wav", "one/ben/a.flac", "two/anna/a.wav", "two/anna/A.flac")
    ):
        write_sound(Path(name), speech[: 8000 + 1600 * k])
    write_epg(Path("two/anna/a.epg"), np.ones((33, 62), bool))
    cli("analyze", "one", "two", *LIGHT)
    cli("measure", "two")
    names = results("out")
    assert sorted(len(pd.read_csv(f"out/{name}")) for name in names) == [33, 50, 60, 70, 80, 90]
    assert len({name.casefold() for name in names}) == 6
    assert "5 already up to date" in cli("analyze", "two", "one", *LIGHT).out


def test_a_bad_file_does_not_stop_a_batch_on_all_cores(cli, speech, monkeypatch):
    monkeypatch.setattr("palato.batch.options.MOST_WITH_PICTURES", 5)
    for k in range(12):
        write_sound(Path(f"in/{k}.wav"), speech[4000 * k :][:8000])
    for name in ("bad.wav", "._0.wav", ".DS_Store", "notes.txt"):
        Path("in", name).write_bytes(b"junk")
    errors = [line for line in cli("analyze", "in", *LIGHT, status=1).err.splitlines() if line.startswith("error")]
    assert ["bad.wav" in line for line in errors] == [True]
    assert (len(results("out")), results("out", "*.png")) == (12, [])


def test_a_rerun_does_only_what_is_missing_or_changed(cli, speech):
    for name in "abc":
        write_sound(Path(f"in/{name}.wav"), speech[:16_000])
        write_labels(Path(f"in/{name}.tsv"), [(0.3, 0.4, "n"), (0.5, 0.6, "s")])
    command = ("analyze", "in", *LIGHT, "-o", "in", "--format", "textgrid,ssff")
    cli(*command)
    assert "Recordings: 3 already up to date." in cli(*command).out
    write_sound(Path("in/a.wav"), speech[:20_000])
    write_labels(Path("in/b.tsv"), [(0.3, 0.4, "m")])
    assert "2 done, 1 already" in cli(*command).out
    assert pd.read_csv("in/phones.csv")["phone"].tolist() == ["n", "s", "m", "n", "s"]
    Path("in/c.png").unlink()
    stamp = Path("in/c.frames.csv").stat().st_mtime_ns
    assert "1 done, 2 already" in cli(*command).out
    assert Path("in/c.frames.csv").stat().st_mtime_ns == stamp
    assert "3 done" in cli(*command, "--log-odds").out
    Path("in/a.wav").unlink()
    cli(*command, "--log-odds")
    assert set(pd.read_csv("in/phones.csv")["file"]) == {"b.wav", "c.wav"}


def test_users_files_and_edits_are_never_replaced(cli, speech):
    write_sound(Path("in/a.wav"), speech[:8000])
    cli("analyze", "in", *LIGHT)
    Path("out/a.frames.csv").write_bytes(b"my notes")
    cli("analyze", "in", *LIGHT)
    write_sound(Path("in/a.wav"), speech[:9000])
    write_sound(Path("in/b.wav"), speech[:9000])
    Path("out/b.png").write_bytes(b"my photo")
    errors = cli("analyze", "in", *LIGHT, status=1).err
    assert "a.frames.csv: was edited" in errors
    assert "b.png: is not a file that palato wrote" in errors
    assert (Path("out/a.frames.csv").read_bytes(), Path("out/b.png").read_bytes()) == (b"my notes", b"my photo")


def test_a_full_disk_leaves_no_half_result(cli, monkeypatch):
    def fill(path, *_):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("palato.views.figures.write_figure", fill)
    assert "sample.png: no space left" in cli("analyze", *LIGHT, status=1).err
    assert not Path("out").exists()


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_batch_leaves_whole_results_and_resumes(tmp_path, speech, name):
    count = 16  # Enough for worker processes, and to be still at work when the signal comes.
    for k in range(count):
        write_sound(tmp_path / f"in/{k}.wav", speech[k:])
    command = [*COMMAND, "analyze", "in", *LIGHT]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while not (tmp_path / "out/0.png").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(getattr(signal, name))
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert 0 < len(written := results(tmp_path / "out")) < count
    assert all(len(pd.read_csv(tmp_path / "out" / each)) == 530 for each in written)
    assert b"already up to date" in subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert len(results(tmp_path / "out", "*.png")) == count


def test_an_unforeseen_error_is_one_files_failure(cli, speech, monkeypatch, no_pictures):
    def write(path, analysis):
        if analysis.name.endswith("b.wav"):
            raise ZeroDivisionError("oops")
        write_frames(path, analysis)

    monkeypatch.setitem(job._WRITERS, "frames", write)
    for name in "abc":
        write_sound(Path(f"in/{name}.wav"), speech[8000:16_000])
    (line,) = cli("analyze", "in", *LIGHT, status=1).err.splitlines()
    assert "b.wav: an unforeseen error (ZeroDivisionError: oops)" in line
    assert results("out") == ["a.frames.csv", "c.frames.csv"]


@pytest.mark.parametrize("letter", ["x", "ж"])
def test_the_longest_names_get_shorter_results(cli, speech, letter):
    stem = letter * (246 // len(letter.encode()))
    for name in (stem + "1", stem + "2", "z"):
        write_sound(Path(f"in/{name}.wav"), speech[8000:16_000])
        write_labels(Path(f"in/{name}.tsv"), [(0.1, 0.2, "s")])
    assert "3 done" in cli("analyze", "in", *LIGHT, "--format", "textgrid").out
    assert pd.read_csv("out/phones.csv")["file"].tolist() == sorted([stem + "1.wav", stem + "2.wav", "z.wav"])
    assert "3 already up to date" in cli("analyze", "in", *LIGHT).out


def test_a_bad_file_of_an_earlier_run_does_not_fail_a_later_one(cli, speech, no_pictures):
    for name in ("one/a.wav", "two/b.wav"):
        write_sound(Path(name), speech[8000:16_000])
    Path("one/bad.wav").write_bytes(b"junk")
    cli("analyze", "one", *LIGHT, status=1)
    assert "note: " in cli("analyze", "two", *LIGHT).err


def test_without_labels_the_decoders_evidence_is_not_held(cli, speech, no_pictures, monkeypatch):
    held = []
    monkeypatch.setitem(job._WRITERS, "description", lambda path, analysis: (path.touch(), held.append(analysis)))
    cli("analyze", write_sound(Path("a.wav"), speech), *LIGHT)
    assert held[0].spectra is None and not held[0].other_heads
    assert np.array_equal(held[0].log_odds, palato.analyze("a.wav", model="light").log_odds)


def test_a_part_keeps_options_of_its_own(cli, speech, no_pictures):
    write_sound(Path("in/a.wav"), np.c_[speech[:32_000], speech[40_000:72_000]])
    write_sound(Path("in/b.wav"), speech[:32_000])
    for name in "ab":
        write_labels(Path(f"in/{name}.tsv"), [(0.5, 0.6, "s")])
    assert "--channel" in cli("analyze", "in", *LIGHT, status=1).err
    cli("analyze", "in/a.wav", *LIGHT, "--channel", "2")
    cli("analyze", "in/b.wav", *LIGHT)
    assert pd.read_csv("out/phones.csv")["channel"].fillna(0).tolist() == [2, 0]
