import io
import shutil
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import made_up_utterance, write_sound

from palato import PalatoError
from palato.corpus.loading import load_corpus
from palato.experiments import reproduce
from palato.experiments.protocols import split_corpus
from palato.formats.epg import _grids
from palato.svm.problem import Problem


@pytest.fixture(scope="module")
def mocha(tmp_path_factory):
    """Made-up utterances in MOCHA's formats; the sound of number 8 is corrupt."""
    folder = tmp_path_factory.mktemp("fsew0")
    for number in range(1, 9):
        samples, labels, contacts = made_up_utterance(number)
        path = write_sound(folder / f"fsew0_{number:03}.wav", samples, format="NIST")
        path.with_suffix(".lab").write_text(
            "".join(f"{a:.2f} {b:.2f} {label}\n" for a, b, label in labels), encoding="ascii"
        )
        np.c_[np.packbits(_grids(contacts), axis=2)[:, ::-1, 0], np.zeros((200, 4), np.uint8)][:190].tofile(
            path.with_suffix(".epg")
        )
        path.with_suffix(".ema").write_bytes(b"EST_File Track")
    path.write_bytes(path.read_bytes()[:5000])
    return folder


def test_the_weighted_penalties_are_the_papers():
    a, C = 9 / 3, 2**0.5
    costs = Problem.of(np.array([[1]] * 3 + [[0]] * 9), C).balanced().costs[0]
    assert costs == pytest.approx([(1 + a) * C / (2 * a), (1 + a) * C / 2])


def test_toutios2004_with_its_grid_and_extensions(cli, mocha, encoder):
    assert "fsew0_008.wav: truncated" in cli("reproduce", "toutios2004", mocha, "--extended").err
    table, page = (
        pd.read_csv("out/table1.csv").set_index("electrode"),
        Path("out/toutios2004.html").read_text(encoding="utf-8"),
    )
    assert (len(table), table.loc["1", "contacts"], table.loc["30", "contacts"]) == (63, 33.33, 0)
    assert table.loc["overall", ["plain_rate", "weighted_rate"]].min() > 99
    assert pd.read_csv("out/errors-per-frame.csv")["plain_frames"].sum() == 120
    assert len(extended := pd.read_csv("out/extended.csv")) == 8 and extended["test_rate"].min() > 98
    assert all(part in page for part in ("Training: 5 recordings", "92.9", "89.87", "85.96", "Skipped"))
    assert (page.count("data:image/png"), "http" in page.replace("http-equiv", "").split("base64")[0]) == (7, False)


def test_macek2006(cli, corpus):
    shutil.copytree(corpus, "other")
    output = cli("reproduce", "macek2006", f"Hum={corpus}", "other").out
    table = pd.read_csv("out/table1.csv").set_index(["train", "test", "feature"])
    assert (len(table), len(pd.read_csv("out/kernels.csv")), len(pd.read_csv("out/ranking.csv"))) == (6 * 19, 6, 19)
    assert table.loc[("all pooled", "Hum", "nasal"), "f1_plus"] > 0.9
    assert "higher order" in output and "data:image/png" in Path("out/macek2006.html").read_text(encoding="utf-8")
    conclusions = pd.read_csv("out/conclusions.csv")
    assert len(conclusions) == 5
    assert set(conclusions["verdict"]) <= {"held", "held in part", "did not hold", "could not be tested"}
    assert conclusions.set_index("conclusion").loc["The two descriptor sets hardly differ", "verdict"] == "held"


def test_the_heat_map_and_the_table_agree_where_a_class_is_lacking(corpus, tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr("palato.experiments.macek2006.heat_map", lambda values, *_: drawn.append(values) or b"")
    shutil.copytree(corpus, tmp_path / "oral")
    for labels in (tmp_path / "oral").rglob("*.tsv"):
        labels.write_text(labels.read_text(encoding="utf-8").replace("m", "l"), encoding="utf-8")
    report = reproduce("macek2006", {"Hum": corpus, "Oral": tmp_path / "oral"}, max_frames=200)
    table = pd.DataFrame(report.tables["table1"]).set_index(["train", "test", "feature"])
    of_table = (table["f1_minus"] + table["f1_plus"]) / 2
    assert np.allclose(of_table, drawn[0].T.ravel(), atol=1e-3, equal_nan=True)
    assert np.isnan(of_table["Hum", "Oral", "nasal"]) and of_table["Hum", "Hum", "nasal"] > 0.9


def test_reproduce_in_python(mocha, tmp_path):
    report = reproduce("toutios2004", mocha, tmp_path, grid=False)
    assert report.tables["summary"][0]["rate"] == pd.read_csv(tmp_path / "summary.csv")["rate"][0] > 99
    assert "chance is" in report.findings[0]
    with pytest.raises(PalatoError, match="no paper is named"):
        reproduce("macek", mocha)


def test_the_papers_timit_split(tmp_path, speech):
    for speaker in (
        "TRAIN/DR3/MADC0",
        "TEST/DR3/MBDG0",
        "TEST/DR3/MJMP0",
        "TEST/DR1/FELC0",
        "TEST/DR1/FAKS0",
        "TRAIN/DR2/MARC0",
    ):
        for name in ("SA1", "SX3"):
            write_sound(tmp_path / speaker / f"{name}.WAV", speech[:1600], format="NIST")
            (tmp_path / speaker / f"{name}.PHN").write_bytes(b"0 800 tcl\n800 1600 t\n")
    split = split_corpus(load_corpus(tmp_path, "features").recordings)
    assert sorted(r.entry.path.parent.name for r in split.training) == ["MADC0", "MADC0", "MBDG0", "MBDG0"]
    assert [r.entry.path.parts[-2:] for r in split.test] == [("FELC0", "SX3.WAV"), ("MJMP0", "SX3.WAV")]


def test_the_papers_phondat_split(tmp_path, speech):
    for speaker in range(16):
        for sentence, tier in enumerate(("PHO", "MAU")):
            path = write_sound(tmp_path / f"s{speaker:02}d50{sentence}.wav", speech[:1600])
            path.with_suffix(".par").write_text(
                f"LHD: Partitur\nSAM: 16000\nLBD:\n{tier}: 0 1599 0 aI\n", encoding="ascii"
            )
    split = split_corpus(load_corpus(tmp_path, "features").recordings)
    assert (len(split.training), len(split.test)) == (11, 5)


@pytest.fixture
def site(monkeypatch):
    """A loopback server of `files` that takes ranges, and breaks off every archive's first download."""
    files, ranges = {"LICENCE.txt": b"For research only."}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start, body = int(self.headers.get("Range", "bytes=0-")[6:-1]), files[self.path[1:]]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(body) - start)
            self.end_headers()
            is_archive = self.path.endswith(".gz")
            ranges.extend([start] * is_archive)
            self.wfile.write(body[: len(body) // 2] if is_archive and not start else body[start:])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield ("fetch", "mocha", "--speaker", "fsew0", "--url", f"http://127.0.0.1:{server.server_port}"), files, ranges
        server.shutdown()


def archive(members):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as file:
        for name, body in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.type, member.linkname = (
                (0, tarfile.SYMTYPE, "..") if body is None else (len(body), tarfile.REGTYPE, "")
            )
            file.addfile(member, io.BytesIO(body or b""))
    return content.getvalue()


def test_fetch_shows_the_licence_resumes_and_unpacks(cli, site, mocha, monkeypatch):
    command, files, ranges = site
    files["fsew0_v1.1.tar.gz"] = archive({path.name: path.read_bytes() for path in mocha.iterdir()})
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert "For research only." in cli(*command, status=1).out
    assert ranges == []
    cli(*command, "--accept-licence")
    assert ranges == [0, len(files["fsew0_v1.1.tar.gz"]) // 2 - 1]
    assert [path.name for path in Path("mocha").iterdir()] == ["fsew0"]
    assert [r.entry.speaker for r in load_corpus("mocha", "epg").recordings] == ["fsew0"] * 7


@pytest.mark.parametrize("members", [{"../outside": b"x"}, {"link": None}])
def test_fetch_refuses_an_unsafe_archive(cli, site, tmp_path, members):
    command, files, _ = site
    files["fsew0_v1.1.tar.gz"] = archive({"a.wav": b"x", **members})
    assert "unsafe" in cli(*command, "--yes", status=1).err
    assert [path.name for path in tmp_path.rglob("*")] == ["mocha"]
