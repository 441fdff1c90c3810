import csv

import openpyxl
import pytest
from conftest import LIGHT, write_sound

import palato
from palato.assessment.processes import load_rules
from palato.batch.correcting import with_corrections
from palato.batch.report import Report
from palato.formats.labels import read_labels

pytestmark = pytest.mark.usefixtures("no_pictures")

ASSESS = ("assess", "clients", "-o", "out", "--language", "en-us", *LIGHT)
DESIGNED = "file,speaker,date,word,attempt,position,start,end,target,heard,score,verdict,process,checked,"


@pytest.fixture
def clients(tmp_path, speech):
    """Two visits at which the sample's "rather selfish" was asked for."""
    for date in ("2025-01-10", "2025-03-14"):
        path = write_sound(
            tmp_path / "clients" / "mia" / date / "words.wav", speech[int(2.3 * 16_000) : int(3.62 * 16_000)]
        )
        path.with_suffix(".txt").write_text("1) rather\n2) selfish\n", encoding="utf-8")
    return tmp_path / "clients"


def rows(folder, **wanted):
    with (folder.parent / "out" / "sounds.csv").open(encoding="utf-8-sig") as file:
        return [row for row in csv.DictReader(file) if wanted.items() <= row.items()]


def sheet(folder):
    return " ".join((folder.parent / "out" / "sheets" / "mia.html").read_text(encoding="utf-8").split())


def test_a_clients_visits_give_tables_textgrids_and_a_sheet(cli, clients):
    cli(*ASSESS)
    out, word = clients.parent / "out", rows(clients, word="selfish", date="2025-03-14")
    assert ",".join(word[0]).startswith(DESIGNED)
    assert [row["target"] for row in word if row["target"]] == ["s", "ɛ", "l", "f", "ɪ", "ʃ"]
    assert (word[0]["speaker"], word[0]["verdict"], word[0]["checked"]) == ("mia", "right", "False")
    assert openpyxl.load_workbook(out / "sounds.xlsx")["sounds"].max_row == 1 + len(rows(clients))
    tiers = {tier.name: tier.labels for tier in read_labels(out / "mia" / "2025-03-14" / "words.TextGrid")}
    assert list(tiers["words"]) == ["rather", "selfish"]
    assert "Progress" in sheet(clients)


def test_corrections_in_both_places_survive_a_rerun_and_a_change_of_options(cli, clients):
    cli(*ASSESS)
    typed = clients.parent / "out" / "corrections.csv"
    with typed.open("a", encoding="utf-8") as file:
        file.write(
            "mia/2025-03-14/words.wav,selfish,1,1,wrong,t\nwords.wav,selfish,1,1,right\nmia/2025-03-14/words,dog,1,1,right\n"
        )
    (clients / "mia" / "2025-01-10" / "corrections.csv").write_text(
        "file;word;sound;heard\nwords.wav;selfish;ʃ;s\n", encoding="utf-8"
    )
    before = typed.read_bytes()
    for options in ((), ("--language", "en")):
        said = cli(*ASSESS, *options).err
        checked = [(row["date"], row["heard"], row["process"]) for row in rows(clients, checked="True")]
        assert checked == [("2025-01-10", "s", "fronting"), ("2025-03-14", "t", "stopping")]
        assert "several recordings have that name" in said
        assert "was not asked for" in said
    assert "Checked by a person: 1 sound." in sheet(clients)
    assert typed.read_bytes() == before


def test_a_mistyped_correction_is_an_error_that_costs_no_other_row_and_no_sheet(cli, clients):
    (clients / "mia" / "2025-03-14" / "corrections.csv").write_text(
        "file,word,sound,verdict\nwords.wav,rather,1,good\nwords.wav,selfish,1,wrong\n", encoding="utf-8"
    )
    assert "corrections.csv: line 2: the verdict 'good'" in cli(*ASSESS, status=1).err
    assert "Checked by a person: 1 sound." in sheet(clients)


def test_a_textgrid_corrected_in_praat_is_kept_and_followed(cli, clients):
    cli(*ASSESS)
    path = clients.parent / "out" / "mia" / "2025-03-14" / "words.TextGrid"
    edited = path.read_text(encoding="utf-8").replace('"ʃ"', '"t"').replace('"rather"', '""')
    path.write_text(edited, encoding="utf-8")
    cli(*ASSESS)
    [row] = rows(clients, date="2025-03-14", target="ʃ")
    assert (row["heard"], row["process"], row["checked"]) == ("t", "stopping", "True")
    assert {row["note"] for row in rows(clients, date="2025-03-14", word="rather")} == {"word not found"}
    assert path.read_text(encoding="utf-8") == edited


def test_one_list_serves_the_recordings_that_have_none(cli, clients):
    (clients / "mia" / "2025-03-14" / "words.txt").unlink()
    assert "--words" in cli(*ASSESS, status=1).err
    (clients.parent / "list.txt").write_text("1. selfish", encoding="utf-8")
    cli(*ASSESS, "--words", "list.txt")
    assert {row["word"] for row in rows(clients, date="2025-03-14")} == {"selfish"}
    assert {row["word"] for row in rows(clients, date="2025-01-10")} == {"rather", "selfish"}


def test_a_spreadsheet_is_not_taken_for_a_word_list(cli, clients):
    openpyxl.Workbook().save(clients.parent / "list.xlsx")
    assert "list.xlsx: not plain text" in cli(*ASSESS, "--words", "list.xlsx", status=1).err


def test_the_bundled_list_is_printed(cli):
    assert len(cli("assess", "--show-list").out.split()) == 50


def test_the_python_call_hears_a_swapped_target(speech):
    text = "unless to be rather cold hearted and rather /kɛlfɪʃ/ is to be ill disposed"
    sounds = palato.assess(speech, text, rate=16_000, language="en-us", model="light").tiers.tables["sounds"]
    first = next(row for row in sounds if "kɛlfɪʃ" in row["word"] and row["target"])
    assert (first["target"], first["heard"], first["verdict"]) == ("k", "s", "wrong")


def test_a_typed_correction_keeps_to_its_saying_when_attempts_are_counted_anew(tmp_path, saying):
    (tmp_path / "corrections.csv").write_text("file,word,attempt,sound,heard\na.wav,key,1,1,t\n", encoding="utf-8")

    def checked(sounds):
        rows = with_corrections(sounds, tmp_path, {"a.wav": tmp_path / "a.wav"}, load_rules(), Report(""))
        return [(sound.attempt, sound.start) for sound in rows if sound.checked]

    assert checked(saying("key", "k i", start=3.0, file="a.wav")) == [(1, 3.0)]
    anew = saying("key", "k i", start=1.0, file="a.wav") + saying("key", "k i", start=3.0, attempt=2, file="a.wav")
    assert checked(anew) == [(2, 3.0)]
