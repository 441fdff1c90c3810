import numpy as np
import parselmouth
import pytest
from conftest import write_sound
from parselmouth.praat import call

from palato import PalatoError
from palato.corpus.discovery import Reading, find
from palato.corpus.transcripts import Utterance, transcript_of


@pytest.fixture
def transcript(tmp_path):
    """Of a recording of 4 s, once these text files lie beside it."""
    write_sound(tmp_path / "a.wav", np.zeros(64_000))

    def read(files=None, **options):
        for name, text in (files or {}).items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return transcript_of(find([tmp_path], Reading()).entries[0], Reading(**options))

    return read


def write_textgrid(path, tiers, start=0):
    """By Praat itself, with a label for each second."""
    grid = parselmouth.TextGrid(start, start + 4, [f"t{number}" for number in range(len(tiers))], [])
    for number, (name, labels) in enumerate(tiers.items(), 1):
        call(grid, "Set tier name", number, name)
        for second in (1, 2, 3):
            call(grid, "Insert boundary", number, start + second)
        for place, label in enumerate(labels, 1):
            call(grid, "Set interval text", number, place, label)
    grid.save(str(path))


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.txt", "She had it.\n", "She had it."),
        ("a.lab", "SHE HAD IT", "SHE HAD IT"),
        ("a.TXT", "0 63488 She had it.\n", "She had it."),
        ("a.txt", "2400 63488 She had it.\n", "She had it."),
        ("a.txt", "10 2000 people came", "10 2000 people came"),
        ("a.lab", "1 2 three 4", "1 2 three 4"),
        ("a.txt", "1 2 buckle my shoe", "1 2 buckle my shoe"),
        ("a.txt", "1 2 3 go\n4 5 6 stop", "1 2 3 go\n4 5 6 stop"),
        ("a.txt", "cat\ndog\n", "cat\ndog"),
        ("metadata.csv", "file_name,transcription\na.wav,She had.\n", "She had."),
        ("metadata.csv", "name,text\na,She had.\n", "She had."),
        ("metadata.csv", "Name,Pilot study\nfile,text\na.wav,She had.\n", "She had."),
        ("metadata.csv", 'file,Text\na.wav,"Yes, she had."\n', "Yes, she had."),
    ],
)
def test_plain_text(transcript, name, content, text):
    assert transcript({name: content}).utterances == (Utterance(text),)


def test_phone_labels_and_empty_files_are_no_transcript(transcript):
    assert transcript({"a.lab": "0 1.2 sil\n1.2 1.3 s\n1.3 1.5 iy\n", "a.txt": " \n"}) is None


def test_labels_with_times(transcript):
    found = transcript({"a.txt": "0.5\t1.5\tShe had it.\n2.5\t3\tDid she really?\n"})
    assert found.utterances == (Utterance("She had it.", 0.5, 1.5), Utterance("Did she really?", 2.5, 3))
    short_words = transcript({"a.txt": "0.5\t1\tcat\n2.5\t3\tdog\n"})
    assert short_words.utterances == (Utterance("cat", 0.5, 1), Utterance("dog", 2.5, 3))


@pytest.mark.parametrize(
    "names", [("MB", "Ben"), ("MB - utterances", "Ben - utterances"), ("tx@MB", "tx@Ben"), ("MB-Spch", "Ben-Spch")]
)
def test_a_tier_for_each_speaker(transcript, tmp_path, names):
    tiers = {names[0]: ["How are you?", "", "", "I see."], names[1]: ["", "Very well."], "translation": ["Wie geht's?"]}
    write_textgrid(tmp_path / "a.TextGrid", tiers, start=60)
    found = transcript({"a.txt": "untimed"})
    assert found.utterances == (
        Utterance("How are you?", 0, 1, "MB"),
        Utterance("Very well.", 1, 2, "Ben"),
        Utterance("I see.", 3, 4, "MB"),
    )
    assert found.unused_tiers == ("translation",)
    assert transcript(tier="translation").text == "Wie geht's?"
    with pytest.raises(PalatoError, match="no tier named 'x'"):
        transcript(tier="x")


def test_noises_and_morphology_are_no_speakers(transcript, tmp_path):
    write_textgrid(tmp_path / "a.TextGrid", {"CHI": ["a cat"], "mor@CHI": ["det|a n|cat"], "Noise": ["", "door slams"]})
    assert transcript().text == "a cat"


def test_words_of_an_earlier_alignment_come_last(transcript, tmp_path):
    write_textgrid(tmp_path / "a.TextGrid", {"words": ["a", "pause", "sp", "oh"], "phones": ["ə"], "palato": ["x"]})
    assert transcript().utterances == (Utterance("a pause", 0, 2), Utterance("oh", 3, 4))
    assert transcript({"a.txt": "mended"}).text == "mended"


@pytest.mark.parametrize(
    "text", ["1, 2, 3, go!", "1. 2. 3. ready", "3, 4, five\n1, 2, three\nand so on\nand on\nagain"]
)
def test_counting_with_punctuation_is_no_label(transcript, text):
    assert transcript({"a.txt": text}).text == text
