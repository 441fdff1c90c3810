import pytest

from palato import PalatoError
from palato.assessment.corrections import Correction, apply_corrections, read_corrections, write_corrections


def told(sounds):
    return [(sound.heard, sound.verdict, sound.process) for sound in sounds if sound.checked]


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "corrections.csv").write_text(text, encoding=encoding)
    return read_corrections(path)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1;Right;", ("k", "right", "")),
        ("1;wrong;", ("t", "wrong", "fronting")),
        ("/k/;;g", ("g", "wrong", "voicing")),
        ("3;;-", ("", "wrong", "final deletion")),
        ("3;wrong;", ("?", "wrong", "")),
        ("3;wrong;t", ("t", "wrong", "distortion")),
        ("3+;;ə", ("ə", "wrong", "insertion")),
    ],
)
def test_a_typed_row_sets_one_sound(tmp_path, saying, cells, expected):
    corrections = read(tmp_path, f"File;Word;Sound;Verdict;Heard\r\na.wav;CAT;{cells}\r\n", "utf-8-sig")
    sounds, unused = apply_corrections(saying("cat", "k æ t", "t æ t"), corrections)
    assert (told(sounds), unused) == ([expected], [])


def test_written_corrections_come_back_and_the_later_one_counts(tmp_path, saying):
    rows = saying("cat", "k æ t", "t æ -", file="a.wav")
    corrections = [
        Correction.of(rows[0], "right"),
        Correction.of(rows[2], "wrong"),
        Correction.of(rows[0], "wrong", "d"),
    ]
    write_corrections(path := tmp_path / "corrections.csv", [*corrections, Correction.picking(rows[0])])
    assert read_corrections(path)[:3] == corrections
    sounds, _ = apply_corrections(rows, read_corrections(path))
    assert told(sounds) == [("d", "wrong", "fronting; voicing"), ("", "wrong", "final deletion")]
    assert {sound.pick for sound in sounds} == {"yes"}


def test_a_correction_follows_its_saying_when_a_new_model_finds_one_more(saying):
    correction = Correction.of(saying("key", "k i", start=3.0)[0], "wrong", "t")
    sounds, _ = apply_corrections(
        saying("key", "k i", start=1.0) + saying("key", "k i", start=3.05, attempt=2), [correction]
    )
    assert [(sound.attempt, sound.heard) for sound in sounds if sound.checked] == [(2, "t")]


def test_corrections_outlive_a_saying_that_a_new_model_misses(saying):
    corrected = saying("key", "k i", start=3.0, attempt=2)
    corrections = [Correction.of(corrected[0], "wrong", "t"), Correction.of(corrected[1], "right")]
    sounds, unused = apply_corrections(saying("key", "k i", start=1.0), corrections)
    assert [(sound.attempt, sound.heard) for sound in sounds if sound.checked] == [(2, "t"), (2, "i")]
    assert not unused


def test_a_correction_follows_its_target_into_another_pronunciation(saying):
    correction = Correction.of(saying("card", "k ɑ ɹ d")[3], "wrong", "t")
    assert told(apply_corrections(saying("card", "k ɑː d"), [correction])[0]) == [("t", "wrong", "devoicing")]


@pytest.mark.parametrize(
    ("correction", "cause"),
    [
        (Correction("a", "dog", 1, "1", "right"), "not asked for"),
        (Correction("a", "kick", None, "1", "right"), "2 attempts"),
        (Correction("a", "kick", 3, "1", "right"), "last attempt is number 2"),
        (Correction("a", "kick", 1, "k", "right"), "has k 2 times"),
        (Correction("a", "kick", 1, "4", "right"), "no sound of that number"),
    ],
)
def test_a_correction_without_a_place_is_named_and_changes_nothing(saying, correction, cause):
    rows = saying("kick", "k ɪ k") + saying("kick", "k ɪ k", start=1.0, attempt=2)
    sounds, [line] = apply_corrections(rows, [correction])
    assert sounds == rows
    assert cause in line


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("1,1,good,", "verdict 'good'"),
        ("1,1,,sh", "not one sound in IPA"),
        ("0,1,right,", "from 1"),
        ("1,1,,?", "CSV UTF-8"),  # As Excel's plain CSV leaves a ʃ, which may have been the right sound.
    ],
)
def test_a_bad_row_is_refused_by_its_line(tmp_path, cells, cause):
    with pytest.raises(PalatoError, match=rf"corrections.csv: line 2: .*{cause}"):
        read(tmp_path, f"file,word,attempt,sound,verdict,heard\na.wav,cat,{cells}\n")
