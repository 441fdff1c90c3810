import shutil

import numpy as np
import pytest
from conftest import write_epg, write_labels, write_sound

from palato import PalatoError
from palato.corpus.discovery import Reading, find
from palato.corpus.loading import load_corpus
from palato.corpus.splits import fold_numbers
from palato.corpus.targets import frame_targets
from palato.timebase import frame_times


@pytest.mark.parametrize(
    ("name", "recordings", "speakers", "alphabet"),
    [
        ("librispeech", 251, 251, "arpabet"), ("commonvoice-en", 100, 95, "arpabet"),
        ("commonvoice-de", 100, 84, "ipa"),
        ("emodb", 457, 8, "emodb"), ("timit", 100, 10, "timit"), ("voxangeles", 1064, 28, "ipa"),
        ("epg/german-dorsal", 43, 1, "ipa"),
    ],
)  # fmt: skip
def test_corpora_load_as_they_are(data, name, recordings, speakers, alphabet):
    found = load_corpus(data / name, "epg" if "epg" in name else "features").recordings
    assert (len(found), len({r.entry.speaker for r in found}), found[0].alphabet.name) == (
        recordings,
        speakers,
        alphabet,
    )


def targets(folder, task, names, step, silence="all", heard=None):
    (recording,) = load_corpus(folder, task, Reading(alphabet="ipa")).recordings
    return frame_targets(task, names, recording, frame_times(round(1 / step), step), step, silence, lambda: heard)


def test_labels_and_epg_meet_to_the_frame(tmp_path, speech):
    write_sound(tmp_path / "a.wav", speech[:16_000])
    write_labels(
        tmp_path / "a.tsv",
        [(0, 0.1, "sil"), (0.1, 0.305, "m"), (0.305, 0.5, "sil"), (0.6, 0.806, "s"), (0.806, 1.4, "sil")],
    )
    contacts = np.zeros((150, 62), bool)
    contacts[41, 0] = True
    write_epg(tmp_path / "a.epg", contacts, 200, 0)
    nasal = targets(tmp_path, "features", ["nasal"], 0.01)[:, 0]
    assert (np.flatnonzero(nasal == 1).tolist(), np.flatnonzero(nasal == 0).tolist()) == (
        [*range(10, 30)],
        [*range(60, 81)],
    )
    assert np.flatnonzero(np.isnan(targets(tmp_path, "speech", ["speech"], 0.01))).tolist() == [*range(50, 60)]
    inner = targets(tmp_path, "epg", (), 0.005, "edges")[:, 0]
    assert np.flatnonzero(inner == 1).tolist() == [41]
    assert np.flatnonzero(~np.isnan(inner)).tolist() == [*range(20, 150)]  # The EPG is the shorter stream.
    assert np.isnan(targets(tmp_path, "epg", (), 0.005)[61:120]).all()


def test_without_labels_the_speech_head_finds_silence_and_keeps_closures(tmp_path, speech):
    write_sound(tmp_path / "a.wav", speech[:16_000])
    write_epg(tmp_path / "a.epg", np.ones((100, 62), bool))
    heard = np.isin(np.arange(100), [*range(30, 40), *range(55, 70)])
    assert np.flatnonzero(targets(tmp_path, "epg", (), 0.01, heard=heard)[:, 0] == 1).tolist() == [*range(18, 82)]


def test_unknown_labels_are_listed_and_too_many_refused(cli, tmp_path, corpus):
    shutil.copytree(corpus, "own")
    write_labels(tmp_path / "own/talker0/take0.tsv", [(0, 0.4, "zq#"), (0.4, 0.8, "zq#"), (0.8, 0.9, "%")])
    (tmp_path / "own/talker0/orphan.TextGrid").touch()
    output = cli("train", "own", "--task", "features", "--recipe", "toutios2004", "-o", "m", status=1)
    assert "12 recordings of 4 speakers, 0.2 minutes" in output.out
    assert all(
        part in output.err for part in ("'zq#': 2, as in", "take0.tsv", "'%': 1", "--phone-map", "orphan.TextGrid")
    )
    (tmp_path / "map.csv").write_bytes("\ufeffLabel;IPA;Hissy\r\nzq#;ʃ;+\r\n;;\r\ns;;+\r\na;;-\r\n".encode())
    assert (
        "'%': 1"
        in cli("train", "own", "--task", "features", "--recipe", "toutios2004", "-o", "m", "--phone-map", "map.csv").err
    )
    assert "vot, hissy" in cli("info", "m").out


def test_speakers_labels_and_strays(tmp_path):
    for name in (
        "in/anna/x_1.wav",
        "in/anna/._x_1.wav",
        "in/.DS_Store",
        "in/notes.txt",
        "in/ben/y_2.WAV",
        "in/ben/Y_2.tsv",
        "mfa/anna/x_1.TextGrid",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()

    def found(**options):
        return [
            (e.speaker, [path.name for path in e.label_files])
            for e in find([tmp_path / "in"], Reading(**options)).entries
        ]

    assert found() == [("anna", []), ("ben", ["Y_2.tsv"])]
    assert found(labels=tmp_path / "mfa", speaker_pattern="(.)_") == [("x", ["x_1.TextGrid"]), ("y", [])]
    (tmp_path / "in/Metadata.csv").write_bytes("File;Speaker;Age\n\nben\\y_2.wav;Zoë;7\n".encode("cp1252"))
    assert found()[1][0] == "Zoë"
    assert find([tmp_path / "in"], Reading()).entries[1].metadata["Age"] == "7"


def test_folds_keep_speakers_and_copies_together(corpus):
    recordings = load_corpus(corpus, "features").recordings
    sounds = np.arange(12, dtype=np.uint64)
    numbers, column = fold_numbers(recordings, sounds, 5, None)
    assert column == "speaker"
    assert len({(r.entry.speaker, fold) for r, fold in zip(recordings, numbers, strict=True)}) == len(set(numbers)) == 4
    sounds[11] = sounds[0]
    numbers, _ = fold_numbers(recordings, sounds, 12, "file")
    assert numbers[11] == numbers[0]
    with pytest.raises(PalatoError, match="no 'age'"):
        fold_numbers(recordings, sounds, 2, "age")
