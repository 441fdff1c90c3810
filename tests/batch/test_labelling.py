"""`align` and `transcribe`: their TextGrids and tables, and a user's corrections."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
import pytest
from conftest import LIGHT, write_sound
from parselmouth.praat import call

from palato.decoding import align_speakers
from palato.formats.labels import Interval, Tier, read_labels
from palato.formats.labels.textgrid import write_textgrid

TEXT = "Unless to be rather cold-hearted, and rather selfish, is to be ill disposed."
ALIGN = ("align", "in", "--language", "en-us", *LIGHT)
pytestmark = pytest.mark.usefixtures("no_pictures")


def write(name, speech, text=TEXT):
    write_sound(Path(f"in/{name}.wav"), speech)
    Path(f"in/{name}.txt").write_text(text, encoding="utf-8")


@pytest.fixture
def aligned(cli, speech):
    write("anna/a", speech)
    cli(*ALIGN)
    return Path("out/anna/a.TextGrid")


def labels(folder="out"):
    return set(pd.read_csv(f"{folder}/phones.csv")["labels"])


def correct(path):
    """In Praat, call the s of "selfish" a θ."""
    grid = parselmouth.read(str(path))
    call(grid, "Set interval text", 2, call(grid, "Get interval at time", 2, 2.9), "θ")
    grid.save(str(path))
    return path.read_bytes()


def test_praat_reads_the_words_and_phones_of_the_table(cli, aligned):
    grid, table = parselmouth.read(str(aligned)), pd.read_csv("out/phones.csv")
    assert [call(grid, "Get tier name", number) for number in (1, 2)] == ["words", "phones"]
    assert grid.xmax == pytest.approx(5.3, abs=0.005)
    for row in table.itertuples():
        for tier, label in ((1, row.word), (2, row.phone)):
            place = call(grid, "Get interval at time", tier, (row.start + row.end) / 2)
            assert call(grid, "Get label of interval", tier, place) == label
    assert call(grid, "Get label of interval", 2, 1) == ""
    assert {"Unless", "cold-hearted"} < set(table["word"])
    assert table[table["word"] == "selfish"]["start"].min() == pytest.approx(2.78, abs=0.04)
    assert labels() == {"aligned"} and table["confidence"].between(0, 1).all()
    assert "1 already up to date" in cli(*ALIGN).out


def test_a_correction_is_kept_and_followed(cli, aligned, speech):
    corrected = correct(aligned)
    Path("in/anna/a.txt").write_text(TEXT.lower(), encoding="utf-8")
    cli(*ALIGN, "--tracks", "2")
    table = pd.read_csv("out/phones.csv").set_index("phone")
    assert aligned.read_bytes() == corrected and labels() == {"corrected"}
    assert table.loc["θ", "confidence"] < table.loc["ʃ", "confidence"]
    Path("in/anna").rename("in/ben")
    cli(*ALIGN)
    assert Path("out/ben/a.TextGrid").read_bytes() == corrected and labels() == {"corrected"}
    write("ben/a", speech[:80_000])
    assert "has changed since" in cli(*ALIGN, status=1).err
    Path("in/ben/a.wav").unlink()
    write("other", speech[1:])
    assert "ben/a.TextGrid" in cli(*ALIGN).err
    assert Path("out/ben/a.TextGrid").read_bytes() == corrected


def test_analyze_knows_palatos_textgrids_anywhere(cli, aligned):
    cli("analyze", "in", *LIGHT, "--labels", "out", "-o", "again")
    assert pd.read_csv("again/phones.csv").equals(pd.read_csv("out/phones.csv"))
    cli("analyze", "in", *LIGHT)
    assert aligned.exists() and labels() == {"aligned"}
    copy = Path(shutil.copy(aligned, "in/anna"))
    grid = parselmouth.read(str(copy))
    call(grid, "Insert interval tier", 1, "notes")
    grid.save(str(copy))
    cli("analyze", "in", *LIGHT, "-o", "saved")
    correct(Path(shutil.copy(aligned, "in/anna")))
    cli("analyze", "in", *LIGHT, "-o", "edited")
    assert (labels("saved"), labels("edited")) == ({"aligned"}, {"corrected"})


def test_a_wrong_or_missing_transcript_is_named_and_a_doubtful_one_comes_first(cli, speech):
    write("good", speech)
    write("gap", speech, TEXT.replace("rather selfish", "rather magnanimous and exceedingly selfish"))
    write("wrong", speech, "Six quick zebras jumped through my kitchen window on Thursday morning")
    write_sound(Path("in/bare.wav"), speech)
    output = cli(*ALIGN, status=1)
    assert "wrong.wav: the transcript does not match" in output.err and "bare.wav: has no transcript" in output.err
    assert not Path("out/wrong.TextGrid").exists()
    assert "gap.wav: aligned with confidence" in output.out and "magnanimous" in output.out
    assert pd.read_csv("out/check-first.csv")["file"].tolist() == ["gap.wav", "good.wav"]
    assert "without rows in phones.csv (2): in/bare.wav, in/wrong.wav" in cli("analyze", "in", *LIGHT).err


@pytest.mark.parametrize(
    ("slip", "cause"), [("'?x9", "Unknown labels"), (None, "Label files with no phones")], ids=["label", "tier"]
)
def test_a_slip_in_a_corrected_textgrid_is_named(cli, aligned, slip, cause):
    grid = parselmouth.read(str(aligned))
    if slip:
        call(grid, "Set interval text", 2, 3, slip)
    else:
        call(grid, "Remove tier", 2)
    grid.save(str(aligned))
    output = cli(*ALIGN)
    assert cause in output.err and "anna/a.TextGrid" in output.err
    assert "TextGrids that you saved are followed" in output.out


def test_a_short_transcript_that_fits_poorly_is_named(cli, speech, monkeypatch):
    def doubting(*arguments):
        return {name: replace(each, is_doubtful=True) for name, each in align_speakers(*arguments).items()}

    monkeypatch.setattr("palato.analysis.sources.align_speakers", doubting)
    write("a", speech[44_000:58_400], "selfish")
    assert "may be another recording's" in cli(*ALIGN).out


def test_guessed_words_can_be_corrected_in_place(cli, speech):
    write("a", speech, TEXT.replace("selfish", "sellfisch").replace("disposed", "dispozed"))
    assert "guessed: 2" in cli(*ALIGN).out
    guessed = Path("out/guessed-words.txt")
    assert "sellfisch\t" in guessed.read_text(encoding="utf-8")
    guessed.write_text("sellfisch\ts æ l f ɪ ʃ\n", encoding="utf-8")
    assert "--dictionary" in cli(*ALIGN).err
    cli(*ALIGN, "--dictionary", guessed)
    table = pd.read_csv("out/phones.csv")
    assert "".join(table[table["word"] == "sellfisch"]["phone"]) == "sælfɪʃ"
    assert guessed.read_text(encoding="utf-8") == "sellfisch\ts æ l f ɪ ʃ\n"
    assert "dispozed" in Path("out/guessed-words-2.txt").read_text(encoding="utf-8")


def test_the_language_is_given_or_in_the_metadata(cli, speech):
    write("a", speech)
    assert "--language" in cli("align", "in", *LIGHT, status=1).err
    (line,) = cli("align", "in", *LIGHT, "--language", "klingon", status=1).err.splitlines()
    assert "en-us" in line
    Path("in/metadata.csv").write_text("file,language\na,en-GB\n", encoding="utf-8")
    cli("align", "in", *LIGHT)
    assert "ɑː" in set(pd.read_csv("out/phones.csv")["phone"])


def test_each_speakers_tier_is_aligned_and_the_users_textgrid_stays(cli, speech):
    write_sound(Path("in/a.wav"), speech)
    first, second = TEXT.split(", and ")
    tiers = [Tier("Ann", [Interval(0, 2.2, first)]), Tier("Bo", [Interval(2.2, 5.3, "and " + second)])]
    write_textgrid(Path("in/a.TextGrid"), tiers, 0, 5.3)
    cli(*ALIGN)
    names = [tier.name for tier in read_labels(Path("out/a.TextGrid"))]
    assert names[:4] == ["Ann - words", "Ann - phones", "Bo - words", "Bo - phones"]
    assert pd.read_csv("out/phones.csv").groupby("speaker")["word"].first().tolist() == ["Unless", "and"]
    assert "not a file that palato wrote" in cli(*ALIGN, "-o", "in", status=1).err


def test_results_beside_the_recordings_are_not_read_as_transcripts(cli, speech):
    write("a", speech)
    cli(*ALIGN, "-o", "in")
    assert "1 already up to date" in cli(*ALIGN, "-o", "in").out


def test_transcribe_keeps_to_an_inventory(cli, speech):
    write_sound(Path("in/a.wav"), speech)
    cli("transcribe", "in", *LIGHT)
    assert labels() == {"recognised"} and len(set(pd.read_csv("out/phones.csv")["phone"])) > 12
    assert "words" not in [tier.name for tier in read_labels(Path("out/a.TextGrid"))]
    Path("few.txt").write_text("s a t\n", encoding="utf-8")
    cli("transcribe", "in", *LIGHT, "--inventory", "few.txt")
    assert set(pd.read_csv("out/phones.csv")["phone"]) == set("sat")
    cli("analyze", "in", *LIGHT, "--labels", "out", "-o", "again")
    assert labels("again") == {"recognised"}


def test_speakers_on_their_own_channels_are_aligned_there(cli, speech):
    left, right = speech.copy(), speech.copy()
    left[35_200:], right[:35_200] = 0, 0
    write_sound(Path("in/a.wav"), np.c_[right, left])
    first, second = TEXT.split(", and ")
    tiers = [Tier("Ann", [Interval(0, 2.2, first)]), Tier("Bo", [Interval(2.2, 5.3, "and " + second)])]
    write_textgrid(Path("in/a.TextGrid"), tiers, 0, 5.3)
    cli(*ALIGN)
    assert pd.read_csv("out/phones.csv").groupby("speaker")["channel"].first().to_dict() == {"Ann": 2, "Bo": 1}
    correct(Path("out/a.TextGrid"))
    cli(*ALIGN)
    assert labels() == {"corrected"} and set(pd.read_csv("out/phones.csv")["channel"]) == {1, 2}
    assert "Ann in" in cli(*ALIGN, "-o", "one", "--channel", "1").err


@pytest.mark.parametrize(("assessed", "analysed"), [("in", "in/anna/a.wav"), ("in", "in"), ("in/anna", "in")])
def test_a_later_analyze_keeps_the_assessment(cli, speech, assessed, analysed):
    write("anna/a", speech[44_000:58_400], "selfish")
    cli("assess", assessed, *ALIGN[2:])
    before = pd.read_csv("out/sounds.csv").drop(columns="file")
    cli("analyze", analysed, *LIGHT, "--format", "textgrid")
    assert pd.read_csv("out/sounds.csv").drop(columns="file").equals(before)
    assert Path("out/sheets/anna.html").exists() and Path("out/anna/a.features.TextGrid").exists()
    assert "leave out/sounds.csv" in cli(*ALIGN).err


def test_a_correction_that_other_labels_outrank_is_named(cli, aligned):
    correct(aligned)
    Path("in/anna/a.tsv").write_text("2.8\t2.9\ts\n", encoding="utf-8")
    assert "anna/a.TextGrid" in cli("analyze", "in", *LIGHT).err


def test_a_copy_that_gets_no_phones_is_named(cli, speech):
    for name in ("in/a.wav", "in/a.flac"):
        write_sound(Path(name), speech[44_000:52_000])
    assert "a.flac (beside a.wav)" in cli("transcribe", "in", *LIGHT).err


def test_a_corrected_copy_of_the_phones_tier_is_a_correction(cli, aligned):
    grid = parselmouth.read(str(aligned))
    call(grid, "Duplicate tier", 2, 3, "phones_corrected")
    call(grid, "Set interval text", 3, call(grid, "Get interval at time", 3, 2.9), "θ")
    grid.save(str(aligned))
    cli(*ALIGN)
    assert labels() == {"corrected"} and "θ" in set(pd.read_csv("out/phones.csv")["phone"])
