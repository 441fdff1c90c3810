"""What other programs read: the phone table, TextGrids, SSFF, spreadsheets, pictures and comparisons."""

import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import write_labels, write_sound
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from parselmouth.praat import call
from PIL import Image

from palato.formats.labels import read_labels
from palato.formats.ssff import parse_ssff
from palato.formats.tables import write_numbers
from palato.phones.features import FEATURES

LIGHT = ("--model", "light")
ODD = ["<script>", "=1+1", '"', "NA", "@U", "{", "=\\", "@", "a;=b", "+SUM(A1)", "$x$"]


@pytest.fixture
def study(tmp_path, speech):
    write_sound(tmp_path / "in/anna/a.wav", speech)
    grid = call("Create TextGrid", 0, 5.6, "words phones nasal", "nasal")
    for tier, marks in {
        1: {2.78: "selfish", 3.63: ""},
        2: {2.78: "s", 2.98: "ɛ", 3.05: "t", 3.052: "??", 3.12: "", 3.36: "ʃ", 3.63: "", 5.4: "a"},
    }.items():
        for place, (time, label) in enumerate(marks.items(), 2):
            call(grid, "Insert boundary", tier, time)
            call(grid, "Set interval text", tier, place, label)
    call(grid, "Insert point", 3, 1.0, 'say "hi"')
    grid.save(str(tmp_path / "in/anna/a.TextGrid"))
    (tmp_path / "in/metadata.csv").write_bytes(b"file,age,word\na,7,x\n")


def test_the_phone_table(cli, study):
    cli("analyze", "in", *LIGHT, "--tracks", "5", "--log-odds")
    table, frames = pd.read_csv("out/phones.csv").set_index("phone"), pd.read_csv("out/anna/a.frames.csv")
    assert table.index.tolist() == ["s", "ɛ", "t", "??", "ʃ", "a"]
    wanted = ["anna/a.wav", "anna", 7, "x", "selfish", "s", "t", "estimated typical"]
    assert (
        table.loc["ɛ", ["file", "speaker", "age", "metadata_word", "word", "previous", "next", "palate"]].tolist()
        == wanted
    )
    assert table.loc["s", "strident_mean"] == pytest.approx(frames["strident"][278:298].mean(), abs=1e-3)
    assert table.loc["s", "cog_mid"] == pytest.approx(frames["cog"][287], abs=1e-3)
    assert table.loc["t", "vot_mean"] == pytest.approx(frames["vot"][305], abs=1e-3)
    assert table.loc["s", "strident_log_odds_mean"] > 2
    assert np.isnan([table.loc["ɛ", "vot_mean"], table.loc["s", "round_mid"], table.loc["a", "voiced_mean"]]).all()
    assert not np.isnan(table.loc["??", "voiced_mean"])
    tracks = pd.read_csv("out/tracks.csv")
    assert (len(tracks), tracks["time"][:5].tolist()) == (30, [2.78, 2.83, 2.88, 2.93, 2.98])


def test_textgrid_and_ssff(cli, study):
    cli("analyze", "in", *LIGHT, "--format", "textgrid", "--format", "ssff")
    theirs, ours = read_labels(Path("in/anna/a.TextGrid")), read_labels(Path("out/anna/a.features.TextGrid"))
    assert ours[:3] == theirs
    tiers = {tier.name: tier.intervals for tier in ours[3:]}
    assert set(FEATURES) - set(tiers) == {"nasal"} and "nasal (palato)" in tiers

    def at(name, time):
        return next(label for start, end, label in tiers[name] if start <= time < end)

    assert [at("strident", 2.9), at("voiced", 2.9), at("vot", 3.02), at("voiced", 0.05)] == ["+", "-", "", ""]
    tracks, frames = parse_ssff(Path("out/anna/a.tracks.ssff").read_bytes()), pd.read_csv("out/anna/a.frames.csv")
    assert (tracks.rate, tracks.start, tracks.columns["epg_estimated"].shape) == (100, 0.005, (530, 8))
    assert np.allclose(tracks.columns["nasal"][:, 0], frames["nasal"], atol=1.1e-3)


@pytest.fixture
def odd(cli, speech):
    write_sound(Path("in/=cmd().wav"), speech)
    write_labels(
        Path("in/=cmd().tsv"), [(0.3 + k / 10, 0.4 + k / 10, label) for k, label in enumerate([*ODD, *"aaaaaaaaa"])]
    )
    cli("analyze", "in", *LIGHT, "--format", "xlsx,html,svg")
    return [f"'{label}" if label in ("=1+1", "+SUM(A1)") else label for label in ODD]


def test_users_text_stays_text(odd):
    table = pd.read_csv("out/phones.csv", keep_default_na=False)
    assert (table["phone"].tolist()[: len(odd)], table["file"][0]) == (odd, "'=cmd().wav")
    columns = {cells[0].value: cells[1:] for cells in openpyxl.load_workbook("out/phones.xlsx").active.columns}
    assert [(cell.value, cell.data_type) for cell in columns["phone"][: len(ODD)]] == [(label, "s") for label in ODD]
    assert (columns["file"][0].value, columns["start"][0].value) == ("=cmd().wav", 0.3)
    assert Path("out/=cmd().html").read_text(encoding="utf-8").count("<script>") == 2


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_reads_the_labels_unchanged(odd):
    code = 'd <- read.csv("out/phones.csv", na.strings = ""); stopifnot(is.numeric(d$nasal_mean)); writeLines(d$phone)'
    assert (
        subprocess.run(["Rscript", "-e", code], capture_output=True, text=True, check=True).stdout.splitlines()[
            : len(odd)
        ]
        == odd
    )


@given(arrays(np.float32, (4, 3), elements=st.floats(-90, 90, width=32) | st.just(float("nan"))))
def test_numbers_are_written_to_their_last_decimal(values):
    write_numbers(file := io.BytesIO(), np.array([0, 0.005, 35_999.995, -0.1]), (values, 3), (values, 6))
    read = pd.read_csv(io.BytesIO(file.getvalue()), header=None).to_numpy()
    assert read[:, 0].tolist() == [0, 0.005, 35_999.995, -0.1]
    assert np.allclose(read[:, 1:4], values, atol=5.1e-4, rtol=0, equal_nan=True)
    assert np.allclose(read[:, 4:], values, atol=5.1e-7, rtol=0, equal_nan=True)


def test_every_picture_of_measured_epg(cli, corpus):
    cli(
        "measure",
        corpus / "talker0/take0.epg",
        *LIGHT,
        "--format",
        "pdf,gif,html",
        "--figure",
        "all",
        "--no-audio",
        "--window",
        "0.1",
        "0.7",
    )
    for figure in ("", ".sequence", ".phones", ".rows", ".beside"):
        assert np.asarray(Image.open(f"out/take0{figure}.png").convert("L")).std() > 10
        assert Path(f"out/take0{figure}.pdf").read_bytes().startswith(b"%PDF")
    assert Image.open("out/take0.gif").n_frames > 50
    page = Path("out/take0.html").read_text(encoding="utf-8")
    assert ("Measured palate" in page, '"audio"' in page, "holds no sound" in page) == (True, False, True)
    assert pd.read_csv("out/phones.csv").set_index("phone").loc["m", "velar_mid"] == 0.5


def comparison():
    (path,) = Path("cmp").glob("*.csv")
    table, sheet = pd.read_csv(path).set_index("measure"), path.with_suffix(".html").read_text(encoding="utf-8")
    shutil.rmtree("cmp")
    return table, sheet


def test_compare_phones_from_sound_and_from_results(cli, study):
    cli("compare", "s", "ʃ", "--in", "in", *LIGHT, "-o", "cmp")
    direct, sheet = comparison()
    assert direct.loc["constriction_row", "b_minus_a"] > 0
    assert all(part in sheet for part in ("1 token", "not a diagnosis", "holds no recording"))
    cli("analyze", "in", *LIGHT, "-o", "week1")
    cli("compare", "week1:s", "week1/anna/a.frames.csv:ʃ", "-o", "cmp")
    assert np.allclose(comparison()[0]["b_mean"], direct["b_mean"], atol=2e-3, equal_nan=True)
    assert "its labels are" in cli("compare", "week1", "week1", "--phone", "x", status=1).err


def test_compare_counts_tokens_and_refuses_to_mix_models(cli, corpus):
    cli("compare", corpus / "talker0", corpus / "talker1", "--phone", "s", "--measured", "-o", "cmp")
    table, sheet = comparison()
    assert table.loc["alveolar", ["a_tokens", "b_tokens", "a_mean", "a_sd"]].tolist() == [3, 3, round(14 / 22, 4), 0]
    assert "variability 0.00" in sheet
    assert (
        "different models"
        in cli("compare", corpus / "talker0/take0.epg", corpus / "talker0/take0.wav", *LIGHT, status=1).err
    )


def test_timit_shows_the_known_patterns(cli, data, encoder):
    cli("analyze", data / "timit")
    table = pd.read_csv("out/phones.csv")

    def mean(column, *labels):
        return table[table["phone"].isin(labels)][column].mean()

    assert (
        mean("continuant_mean", "f", "s", "sh", "z") > mean("continuant_mean", "pcl", "tcl", "kcl", "p", "t", "k") + 0.5
    )
    assert mean("constriction_row_mean", "s") < mean("constriction_row_mean", "sh") - 0.5
    assert mean("velar_mean", "k", "kcl") > mean("velar_mean", "t", "tcl") + 0.15
    assert table["word"].notna().mean() > 0.95
