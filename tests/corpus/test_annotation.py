import numpy as np
import pandas as pd
import pytest
from conftest import write_labels, write_sound

from palato.corpus.annotation import alphabets_of, annotation_of, label_notes
from palato.corpus.discovery import Reading, find
from palato.formats.labels import Interval, Tier
from palato.formats.labels.textgrid import write_textgrid


def annotated(folder, reading):
    pairs = [(entry, annotation_of(entry, reading)) for entry in find([folder], reading).entries]
    return pairs, "\n".join(label_notes(pairs, alphabets_of(pairs, reading)))


@pytest.fixture
def dialogue(tmp_path, speech):
    """Bo talks first, into the second microphone. Each is 8 dB fainter in the other's."""
    is_bo = np.arange(len(speech)) < 40_000
    write_sound(tmp_path / "a.wav", np.c_[speech * np.where(is_bo, 0.4, 1), speech * np.where(is_bo, 1, 0.4)])
    tiers = [Tier("Bo - phones", [Interval(0.5, 2.4, "s")]), Tier("Ann - phones", [Interval(2.6, 5, "a")])]
    write_textgrid(tmp_path / "a.TextGrid", tiers, 0, 5.3)
    return tmp_path


def test_two_speakers_get_their_own_channels(dialogue):
    ((_, annotation),), notes = annotated(dialogue, Reading())
    assert annotation.channels == (1, 2)
    assert [[one.speaker for one in annotation.on_channel(k).speech] for k in (1, 2)] == [["Ann"], ["Bo"]]
    assert "Bo on channel 2" in notes


def test_a_chosen_channel_leaves_out_the_other_speaker(dialogue):
    ((_, annotation),), notes = annotated(dialogue, Reading(channel=1))
    assert ([one.speaker for one in annotation.speech], annotation.channels) == (["Ann"], ())
    assert "another channel than --channel (1): Bo in" in notes


def test_nothing_is_left_out_silently(tmp_path, speech):
    for name in "abcd":
        write_sound(tmp_path / f"{name}.wav", speech[:16_000])
    write_labels(tmp_path / "a.tsv", [(0, 0.1, "ʃ"), (0.1, 0.2, "a"), (0.2, 0.3, "zq#")])
    write_labels(tmp_path / "a.txt", [(0, 0.1, "s"), (0.1, 0.2, "a")])
    (tmp_path / "a.lab").write_bytes(b"a mere transcript")
    write_textgrid(tmp_path / "b.TextGrid", [Tier("words", [Interval(0, 1, "see")])], 0, 1)
    (tmp_path / "c.txt").write_bytes(b"s from 0.1 to 0.2\ni from 0.2 to 0.3")
    notes = annotated(tmp_path, Reading())[1].replace(f"{tmp_path}/", "")
    for part in (
        "another file has the phones (1): a.txt",
        "only words or sentences; `palato align` places their phones (1): b.TextGrid",
        "finds no phones in them (1): c.txt",
        "without rows in phones.csv (2): c.wav, d.wav",
        "(1): 'zq#': 1, as in a.tsv",
    ):
        assert part in notes


def test_unlabelled_recordings_need_no_note(tmp_path, speech):
    write_sound(tmp_path / "a.wav", speech[:16_000])
    assert annotated(tmp_path, Reading())[1] == ""


def test_labels_that_fit_no_alphabet_get_no_ipa(tmp_path, speech):
    write_sound(tmp_path / "a.wav", speech[:16_000])
    write_labels(tmp_path / "a.tsv", [(k / 10, (k + 1) / 10, label) for k, label in enumerate("KASA")])
    pairs = annotated(tmp_path, Reading())[0]
    assert alphabets_of(pairs, Reading()) == {tmp_path: None}
    assert alphabets_of(pairs, Reading(alphabet="x-sampa"))[tmp_path].phone("S").ipa == "ʃ"


def test_pinyin_through_the_command(cli, tmp_path, speech, no_pictures):
    write_sound(tmp_path / "c/a.wav", speech[16_000:32_000])
    write_labels(tmp_path / "c/a.tsv", [(0.1, 0.2, "zh"), (0.2, 0.4, "ong1"), (0.4, 0.5, "x"), (0.5, 0.7, "iao3")])
    cli("analyze", "c", "--model", "light", "-o", "out")
    assert list(pd.read_csv("out/phones.csv")["ipa"]) == ["ʈʂ", "ʊŋ", "ɕ", "jaʊ"]
