"""`compare` gives one answer, and says what it rests on."""

import re
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import FIXTURES, LIGHT, write_epg, write_labels, write_sound

import palato
from palato.palate.indices import INDICES
from palato.palate.layout import COLUMN

NUMBERS = ["a_tokens", "a_mean", "a_sd", "b_tokens", "b_mean", "b_sd", "b_minus_a", "low", "high", "separability"]
SIBILANT, VOWEL, PAUSE = (0.51, 0.61), (0.26, 0.34), (0.02, 0.16)  # In the bundled sample.


@pytest.fixture
def compare(cli, no_pictures):
    """Run the command; gives its table, its sheet's words and what it printed."""

    def run(*words, status=0):
        printed = cli("compare", *words, *LIGHT, "-o", "sheets", status=status).out
        sheet, table = (Path(line.strip()) for line in printed.splitlines()[-2:])
        words = re.sub(r"<style>.*</style>|<[^>]+>", " ", sheet.read_text(encoding="utf-8"), flags=re.S)
        return pd.read_csv(table).set_index("measure"), " ".join(words.split()), printed

    return run


@pytest.fixture
def take(speech):
    def write(path, *labelled, gain=1):
        path = write_sound(Path(path), np.clip(gain * speech[:20_000], -1, 1))
        if labelled:
            write_labels(path.with_suffix(".tsv"), sorted((*times, label) for times, label in labelled))

    return write


def assert_same(table, other):
    pd.testing.assert_frame_equal(table[NUMBERS], other[NUMBERS], check_exact=True)


@pytest.mark.parametrize("mirror", [(), ("--mirror",)])
def test_epg_files_and_their_results_agree(cli, compare, data, mirror):
    folder = data / "epg/german-whole"
    direct, _, _ = compare(folder / "JDR10.epg", folder / "JDR11.epg", *mirror)
    cli("measure", folder, "-o", "plain")
    cli("measure", folder, "-o", "asked", *mirror)
    for results in ("plain", "asked"):
        assert_same(direct, compare(f"{results}/JDR10.frames.csv", f"{results}/JDR11.frames.csv", *mirror)[0])
    frames = pd.read_csv("asked/JDR10.frames.csv").query("speech > 0.5")
    assert direct.loc[["contact", "asymmetry"], "a_mean"].tolist() == pytest.approx(
        frames[["contact", "asymmetry"]].mean().tolist(), abs=1e-4
    )


def test_clips_that_tokens_csv_labels_agree_by_every_route(cli, compare):
    Path("clips").mkdir()
    for number in range(12):
        touched = 1 + number % 2 + number // 10
        write_epg(Path(f"clips/{number}.epg"), np.tile(np.isin(COLUMN, range(touched)), (20, 1)))
    rows = "".join(f"{number}.epg,{('ak', 'ik')[number % 2]}\n" for number in range(12))
    Path("clips/tokens.csv").write_text("file,label\n" + rows, encoding="utf-8")
    direct, sheet, _ = compare("ak", "ik", "--in", "clips", "--mirror")
    assert direct.loc["asymmetry", ["a_tokens", "b_tokens", "a_mean"]].tolist() == [6, 6, 1]
    assert direct.loc["contact", ["verdict", "resampled"]].tolist() == ["differ", "recordings"]
    assert "Measured palate" in sheet and "Model" not in sheet
    cli("measure", "clips", "-o", "results")
    assert_same(direct, compare("results:ak", "results:ik", "--mirror")[0])
    in_python = palato.compare("ak", "ik", within="clips", mirror=True).table.to_pandas().set_index("measure")
    assert_same(direct, in_python)


def test_recordings_results_and_the_phone_table_agree(cli, compare, take):
    for number in range(6):
        take(f"in/speaker{number % 3}/{number}.wav", (SIBILANT, "s"), (VOWEL, "ɔ"), gain=0.3 + 0.1 * number)
    direct, sheet, printed = compare("ɔ", "s", "--in", "in", "--acoustics")
    cli("analyze", "in", *LIGHT, "-o", "results", "--acoustics")
    assert_same(direct, compare("ɔ", "s", "--in", "results")[0])
    phones = pd.read_csv("results/phones.csv").query("phone == 's'")
    for measure, column in {
        "dorsopalatal": "dorsopalatal_mean",
        "spectral_centroid_hz": "spectral_centroid_hz",
    }.items():
        assert direct.loc[measure, "b_mean"] == pytest.approx(phones[column].mean(), abs=2e-4)

    for measure in ("sonorant", "spectral_centroid_hz"):
        row = direct.loc[measure]
        assert row[["verdict", "resampled", "separability", "chance"]].tolist() == ["differ", "speakers", 1, 0.5]
        assert row["low"] <= row["b_minus_a"] <= row["high"] and abs(row["effect_size"]) > 2
    typical = direct[direct.index.isin(INDICES)]
    assert len(typical) > 5 and set(typical["verdict"]) == {"not tested"}
    assert typical[["low", "high", "effect_size", "separability"]].isna().all(axis=None)
    assert "told apart 100% of the time" in printed and "chance is 50%" in sheet and "not a diagnosis" in sheet
    assert not re.search(r"[−+-]0\.0+\b", sheet)


def test_different_comparisons_never_share_a_file(cli, compare, take, monkeypatch):
    for child in ("anna", "ben"):
        visits = [f"clients/{child}/2025-{month}-01/recordings" for month in ("03", "04")]
        for visit in visits:
            take(f"{visit}/sun.wav", (SIBILANT, "s"), (VOWEL, "S"))
        assert all(visit in compare(*visits)[1] for visit in visits)
    for options in ((), ("--phone", "s"), ("--phone", "S"), ("--mirror",)):
        compare(*visits, *options)
    assert len({path.name.lower() for path in Path("sheets").glob("*.html")}) == 5
    sheets = Path("sheets").absolute()
    for child in ("anna", "ben"):
        monkeypatch.chdir(sheets.parent / "clients" / child)
        sheet, _ = palato.compare("2025-03-01", "2025-04-01", model="light").save(sheets)
        assert child in sheet.read_text(encoding="utf-8")
    assert len(list(sheets.glob("*.html"))) == 7


def test_what_is_left_out_is_counted_and_named(cli, compare, take):
    take("in/a.wav", (PAUSE, "s"), (VOWEL, "a"), (SIBILANT, "s"), ((1.5, 1.6), "s"))
    take("in/b.wav", (VOWEL, "a"), (SIBILANT, "s"), gain=40)
    take("in/c.wav", ((0.02, 0.08), "f"), ((0.08, 0.16), "t"))
    take("in/unlabelled.wav")
    Path("in/broken.wav").write_bytes(b"RIFF")
    table, sheet, printed = compare("s", "t", "--in", "in", status=1)
    assert table.loc["voiced", ["a_tokens", "a_left_out", "b_tokens", "b_left_out"]].tolist() == [2, 2, 1, 0]
    for told in (sheet, printed):
        assert "1 token heard as non-speech (a.wav at 0.02 s)" in told
        assert "1 token outside the recording (a.wav at 1.50 s)" in told
        assert "without phone labels (unlabelled.wav)" in told
        assert "broken.wav" in told
        assert "no speech was heard in 1 stop" in told
        assert "Flag, clipped: 1 token (b.wav)" in told
    assert "all 1 were heard as non-speech" in cli("compare", "f", "a", "--in", "in", *LIGHT, status=1).err
    assert "its labels are: a f s t" in cli("compare", "x", "a", "--in", "in", *LIGHT, status=1).err


def test_a_letter_is_one_label_however_it_is_composed(compare, take):
    for form in ("NFC", "NFD"):
        take(f"in/{form}.wav", (VOWEL, unicodedata.normalize(form, "ã")), (SIBILANT, "s"))
    for form in ("NFC", "NFD"):
        assert compare(unicodedata.normalize(form, "ã"), "s", "--in", "in")[0].loc["voiced", "a_tokens"] == 2
    assert len(list(Path("sheets").glob("*.csv"))) == 1


def test_each_row_has_its_own_count_and_24_against_2_cannot_tell(compare, take):
    slices = [((0.51 + 0.004 * k, 0.514 + 0.004 * k), "X1") for k in range(22)]
    take("in/a.wav", *slices, ((0.98, 1.0), "X1"), ((1.0, 1.02), "X1"), ((0.8, 0.85), "X2"), ((0.85, 0.9), "X2"))
    table, sheet, printed = compare("X1", "X2", "--in", "in")
    assert table.loc[["voiced", "high"], "a_tokens"].tolist() == [24, 2]
    assert re.search(r"high \S+ ± \S+ \(2\)", sheet) and re.search(r"voiced \S+ ± \S+ \(24\)", sheet)
    assert set(table["verdict"]) == {"cannot tell", "not tested"} and table["low"].isna().all()
    assert "With 24 tokens against 2, palato cannot tell" in printed and "cannot tell" in sheet


def test_models_are_known_by_their_content(cli, take, corpus):
    take("a.wav")
    palato.load_model("light").save("mine.safetensors")
    shutil.copy("mine.safetensors", "renamed.safetensors")
    palato.load_model("light").only("speech", "features").save("other.safetensors")
    for name in ("mine", "other"):
        cli("analyze", "a.wav", "--model", f"{name}.safetensors", "-o", name)
    cli("compare", "mine", "a.wav", "--model", "renamed.safetensors")
    assert "different models" in cli("compare", "mine", "other", status=1).err
    refusal = cli("compare", corpus / "talker0/take0.epg", "mine", status=1).err
    assert "a measurement cannot be compared with an estimate" in refusal
    assert len(palato.compare("mine", "a.wav", model=palato.load_model("mine.safetensors")).b.tokens) == 1


def test_a_folder_with_both_kinds_of_result(cli, compare, corpus):
    for command in ("analyze", "measure"):
        cli(command, corpus / "talker0/take0.wav" if command == "analyze" else corpus / "talker0/take0.epg", *LIGHT)
    table, sheet, _ = compare("s", "m", "--in", "out", "--measured")
    assert table.loc["alveolar", ["a_tokens", "a_mean", "palate"]].tolist() == [1, round(14 / 22, 4), "measured"]
    assert "holds no recording" in sheet


def test_stops_as_one_token(cli, compare, take):
    take("in/a.wav", ((0.61, 0.66), "tcl"), ((0.66, 0.69), "t"), ((0.69, 0.73), "gcl"), ((0.73, 0.75), "g"))
    sheet = compare("t", "ɡ", "--in", "in")[1]
    assert "A: Left out 1 token of the same IPA, labelled tcl" in sheet
    assert "B: This mixes 1 closure and 1 release; --join-stops" in sheet
    assert compare("t", "ɡ", "--in", "in", "--join-stops")[0].loc["duration", ["a_mean", "b_mean"]].tolist() == [
        0.08,
        0.06,
    ]
    cli("analyze", "in", *LIGHT, "-o", "results")
    assert "analyse again with it" in cli("compare", "t", "g", "--in", "results", "--join-stops", status=1).err


def test_recognised_phones_are_no_evidence_of_a_contrast(cli, compare, take):
    take("a.wav")
    cli("transcribe", "a.wav", *LIGHT)
    first, second = pd.read_csv("out/phones.csv")["phone"].unique()[:2]
    assert "by construction" in compare(first, second, "--in", "out")[1]
    assert "by construction" not in compare("out", "out")[1]


def test_acoustics_of_whole_recordings_are_said_to_be_missing(cli, take):
    take("a.wav", (SIBILANT, "s"))
    words = ("compare", "a.wav", "a.wav", "--acoustics", *LIGHT)
    assert "--acoustics added nothing" in cli(*words).err
    assert "--acoustics" not in cli(*words, "--phone", "s").err


def test_results_of_the_first_release(compare):
    shutil.copytree(FIXTURES / "folder-0.1.0/results", "old")
    table, sheet, _ = compare("old/anna:s", "old/ben:ʃ")
    assert table.loc["contact", ["a_tokens", "b_tokens"]].tolist() == [1, 1] and "/ʃ/ in old/ben" in sheet
    assert table.loc["anterior", "b_minus_a"] < -0.3
