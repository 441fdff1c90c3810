"""What other programs read: the phone table, TextGrids, SSFF, spreadsheets and pictures."""

import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import parselmouth
import pytest
from conftest import LIGHT, needs_program, write_labels, write_sound
from parselmouth.praat import call
from PIL import Image

import palato
from palato import acoustics
from palato.corpus.augment import faster
from palato.formats.labels import Interval, Tier, read_labels
from palato.formats.labels.textgrid import write_textgrid
from palato.formats.ssff import parse_ssff
from palato.phones.features import FEATURES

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
    assert table.loc["s", "strident_mid"] == pytest.approx(frames["strident"][287], abs=1e-3)
    assert table.loc["s", ["heard", "labels"]].tolist() == ["s", "given"]
    assert table.loc["t", "vot_mean"] == pytest.approx(frames["vot"][305], abs=1e-3)
    assert table.loc["s", "strident_log_odds_mean"] > 2
    assert np.isnan([table.loc["ɛ", "vot_mean"], table.loc["s", "round_mid"], table.loc["a", "voiced_mean"]]).all()
    assert not np.isnan(table.loc["??", "voiced_mean"])
    tracks = pd.read_csv("out/tracks.csv")
    assert (len(tracks), tracks["time"][:5].tolist()) == (30, [2.78, 2.83, 2.88, 2.93, 2.98])


def test_textgrid_and_ssff(cli, study):
    cli("analyze", "in", *LIGHT, "--format", "textgrid", "--format", "ssff")
    grid = parselmouth.read("out/anna/a.features.TextGrid")
    names = [call(grid, "Get tier name", number + 1) for number in range(call(grid, "Get number of tiers"))]
    strident = names.index("strident") + 1
    assert call(grid, "Get label of interval", strident, call(grid, "Get interval at time", strident, 2.9)) == "+"
    assert call(grid, "Get label of point", 3, 1) == 'say "hi"'
    theirs, ours = read_labels(Path("in/anna/a.TextGrid")), read_labels(Path("out/anna/a.features.TextGrid"))
    assert ours[:3] == theirs
    tiers = {tier.name: tier.intervals for tier in ours[3:]}
    assert set(FEATURES) - set(tiers) == {"nasal"} and "nasal (palato)" in tiers

    def at(name, time):
        return next(label for start, end, label in tiers[name] if start <= time < end)

    assert [at("strident", 2.9), at("voiced", 2.9), at("vot", 3.02), at("voiced", 0.05)] == ["+", "-", "", ""]
    tracks, frames = parse_ssff(Path("out/anna/a.tracks.ssff").read_bytes()), pd.read_csv("out/anna/a.frames.csv")
    assert (tracks.rate, tracks.start, tracks.columns["epg_estimated"].shape) == (200, 0, (1061, 8))
    assert np.allclose(tracks.columns["nasal"][1::2, 0], frames["nasal"], atol=1.1e-3)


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
    assert Path("out/=cmd().html").read_text(encoding="utf-8").count("<script>") == 0


def test_r_reads_the_labels_unchanged(odd):
    needs_program("Rscript")
    code = 'd <- read.csv("out/phones.csv", na.strings = ""); stopifnot(is.numeric(d$nasal_mean)); writeLines(d$phone)'
    assert (
        subprocess.run(["Rscript", "-e", code], capture_output=True, text=True, check=True).stdout.splitlines()[
            : len(odd)
        ]
        == odd
    )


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


def test_stops_have_parts_or_one_row(speech):
    labels = [(3.8, 3.88, "tcl"), (3.88, 3.92, "t"), (3.92, 4.0, "ax")]
    apart, joined = (
        palato.analyze(speech, 16_000, model="light", labels=labels, join_stops=join).phones for join in (False, True)
    )
    assert apart["part"].tolist() == ["closure", "release", ""]
    assert [joined[name].tolist() for name in ("phone", "end", "previous", "part")] == [
        ["t", "ax"],
        [3.92, 4.0],
        ["", "t"],
        ["", ""],
    ]


def test_acoustics_take_one_ceiling_for_a_speaker(cli, speech, no_pictures):
    for name, start in {"a": 0, "b": 16_000, "c": 0}.items():
        write_sound(Path(f"in/{name}.wav"), speech[start:])
        shift = start / 16_000
        write_labels(Path(f"in/{name}.tsv"), [(2.8 - shift, 2.98 - shift, "s"), (2.98 - shift, 3.05 - shift, "ɛ")])
    Path("in/metadata.csv").write_text("file,formant_ceiling\nc,6100\n", encoding="utf-8")
    cli("analyze", "in", *LIGHT, "--acoustics", "--tracks", "3")
    table = pd.read_csv("out/phones.csv")
    assert set(acoustics.COLUMNS) < set(table) and set(acoustics.TRACK_COLUMNS) < set(pd.read_csv("out/tracks.csv"))
    ceilings = table.groupby("file")["formant_ceiling_hz"].first()
    assert ceilings["a.wav"] == ceilings["b.wav"] != ceilings["c.wav"] == 6100


def test_two_speakers_are_each_measured_on_their_own_channel(cli, speech):
    first, second = speech.copy(), speech.copy()
    first[40_000:], second[:40_000] = 0, 0
    write_sound(Path("in/talk.wav"), np.c_[first, second])
    tiers = [Tier("Ann - phones", [Interval(0.52, 0.6, "s")]), Tier("Bo - phones", [Interval(2.8, 2.98, "s")])]
    write_textgrid(Path("in/talk.TextGrid"), tiers, 0, 5.3)
    cli("analyze", "in", *LIGHT)
    table = pd.read_csv("out/phones.csv")
    assert table[["speaker", "channel"]].to_numpy().tolist() == [["Ann", 1], ["Bo", 2]]
    assert (table["strident_mean"] > 0.5).all()
    assert pd.read_csv("out/talk.channel1.frames.csv")["speech"][290] < 0.5
    assert pd.read_csv("out/talk.channel2.frames.csv")["speech"][290] > 0.5


def test_speakers_who_share_a_channel_have_a_ceiling_each(cli, speech, no_pictures):
    child = faster(speech, 1.8)
    write_sound(Path("in/talk.wav"), np.r_[speech, child])
    tiers = [Tier("Man - phones", [Interval(0.3, 5, "a")]), Tier("Child - phones", [Interval(5.4, 8.1, "a")])]
    write_textgrid(Path("in/talk.TextGrid"), tiers, 0, 8.2)
    cli("analyze", "in", *LIGHT, "--acoustics", "--alphabet", "ipa")
    man, child = pd.read_csv("out/phones.csv")["formant_ceiling_hz"]
    assert man < child
