"""Which files belong together, and what is said of those that do not."""

import numpy as np
import pytest
from conftest import write_epg, write_sound

from palato import PalatoError
from palato.corpus.discovery import Reading, find

LABELS = "0.1\t0.2\ts\n0.2\t0.3\ti\n"


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Files with this text, below the working folder."""
    monkeypatch.chdir(tmp_path)

    def files(names, text=LABELS, encoding="utf-8"):
        for name in names.split():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding=encoding)

    return files


def labels_of(found):
    return {entry.path.as_posix(): [path.as_posix() for path in entry.label_files] for entry in found.entries}


def test_sound_under_any_name_is_found(make, tmp_path):
    make("c/a.MTS c/b.mkv c/code.ts c/data.mat")
    for name in ("c/b.lar", "c/b.mkv.bak", "c/no-ending", "c/take.001"):
        write_sound(tmp_path / name, np.zeros(99), format="WAV")
    write_sound(tmp_path / "c/w.htk", np.zeros(99))
    assert list(labels_of(find(["c"], Reading()))) == ["c/a.MTS", "c/b.mkv", "c/no-ending", "c/take.001", "c/w.htk"]


def test_copies_in_two_formats_have_their_labels_once(make):
    make("c/a.flac c/a.wav c/a.tsv")
    found = find(["c"], Reading())
    assert labels_of(found) == {"c/a.flac": [], "c/a.wav": ["c/a.tsv"]}
    assert found.entries[0].copy_of.name == "a.wav"
    (note,) = found.notes
    assert "(1)" in note and "a.flac" in note
    assert labels_of(find(["c/a.flac"], Reading())) == {"c/a.flac": ["c/a.tsv"]}


def test_misnamed_label_files_are_counted_and_named(make):
    make("c/a.wav c/a_.tsv c/note.TextGrid c/a.srt c/a-labels.txt c/phones.csv c/check-first.csv c/b.frames.csv")
    make("c/diary.txt", "She was tired.\nWe stopped early.")
    (note,) = find(["c"], Reading()).notes
    assert all(part in note for part in ("(4)", "a_.tsv", "note.TextGrid", "a.srt", "a-labels.txt"))


def test_a_label_folder_that_matches_little_or_nothing(make):
    make("c/S1/a.wav c/S1/b.wav l/other/a.tsv l/other/b.tsv")
    (note,) = find(["c"], Reading(labels="l")).notes
    assert "matches no recording" in note and "(2)" in note and "a.tsv" in note
    make("l/S1/a.tsv")
    (note,) = find(["c"], Reading(labels="l")).notes
    assert "that match no recording (2)" in note
    assert not find(["c/S1/a.wav"], Reading(labels="l")).notes


@pytest.mark.parametrize("labels", ["l", "l/all.ctm"])
def test_one_speaker_never_gets_anothers_labels(make, labels):
    make("c/S1/sa1.wav c/S2/sa1.wav c/S2/b.wav l/sa1.tsv l/b.tsv l/all.ctm")
    found = find(["c"], Reading(labels=labels))
    assert (list(labels_of(found)), len(found.refused)) == (["c/S2/b.wav"], 2)
    assert all("S1" in line and "S2" in line for line in found.failures)


def test_a_parallel_tree_keeps_speakers_apart(make):
    make("c/S1/sa1.wav c/S2/sa1.wav l/S1/sa1.tsv l/S2/sa1.tsv")
    wanted = {"c/S1/sa1.wav": ["l/S1/sa1.tsv"], "c/S2/sa1.wav": ["l/S2/sa1.tsv"]}
    for inputs in (["c"], ["c/S1", "c/S2"]):
        assert labels_of(find(inputs, Reading(labels="l"))) == wanted


def test_epg_files_may_have_any_name(make, tmp_path):
    for name in ("note", "tracks", "toe"):
        write_epg(tmp_path / f"{name}.epg", np.ones((5, 62), bool))
    make("notes.csv", "0.01" + ",1" * 62)
    make("phones.csv", "file" + ",x" * 62 + '\n"a.wav","S1","see"' + ",0.5" * 60)
    found = find(["."], Reading(), "epg")
    assert list(labels_of(found)) == ["note.epg", "notes.csv", "toe.epg", "tracks.epg"]


@pytest.mark.parametrize("given", ["c", "c/S2", "c/S2/day/a.wav", "."])
@pytest.mark.parametrize("file", ["S2/day/a.wav", "a", "day/a.wav", "c/S2/day/a.wav", r"C:\data\c\S2\day\A.WAV"])
def test_metadata_is_the_same_from_any_input(make, given, file):
    make("c/S1/b.wav c/S2/day/a.wav")
    make("c/metadata.csv", f"file,speaker,age\n{file},Мария,7\nS1/b.wav,Анна,9\n", "cp1251")
    found = find([given], Reading())
    assert (found.entries[-1].speaker, found.entries[-1].metadata["age"], found.notes) == ("Мария", "7", [])


@pytest.mark.parametrize("column", ["file_name", "Filename", "path", "Audio file", "wav_filename", "recording"])
def test_other_names_for_the_column_of_files(make, column):
    make("c/a.wav")
    make("c/metadata.csv", f"age,{column}\n7,a.wav\n")
    assert find(["c"], Reading()).entries[0].metadata == {"age": "7"}


def test_rows_that_match_nothing_are_named(make):
    make("c/a.wav c/S1/a.wav c/S2/b.wav")
    make("c/metadata.csv", "file,age\nS1/a.wav,7\nS3/b.wav,8\ntypo.wav,9\n")
    found = find(["c"], Reading())
    assert [entry.metadata.get("age") for entry in found.entries] == [None, "7", None]
    assert found.notes[0].endswith("rows that match no recording (2): S3/b.wav, typo.wav")


@pytest.mark.parametrize("text", ["title,year\nx,1999", "", "file,x\na,1\na,2", 'path,x\n"a,1', "<xml/>"])
def test_another_tools_metadata_stops_nothing(make, text):
    make("c/a.wav")
    make("c/metadata.csv", text)
    found = find(["c"], Reading())
    assert found.entries[0].metadata == {}
    assert "metadata.csv" in found.notes[0]


def test_ljspeech_gives_texts_and_a_damaged_own_table_an_error(make):
    make("c/wavs/a.wav")
    make("c/metadata.csv", 'a|"No. 1," she said|"Number one," she said\n')
    assert find(["c"], Reading()).entries[0].metadata == {"text": '"Number one," she said'}
    make("c/metadata.csv", "file,speaker\na.wav,Ann\na.wav,Bo\n")
    with pytest.raises(PalatoError, match="line 3"):
        find(["c"], Reading())


@pytest.mark.parametrize("visit", ["2025-03-14", "14.03.2025/recordings", "20250314 review"])
def test_a_dated_folder_is_no_speaker(make, tmp_path, visit):
    (tmp_path / "clients/anna" / visit).mkdir(parents=True)
    (tmp_path / "clients/anna" / visit / "key.wav").touch()
    for given in ("clients", "clients/anna", f"clients/anna/{visit}", f"clients/anna/{visit}/key.wav"):
        assert find([given], Reading()).entries[0].speaker == "anna"
