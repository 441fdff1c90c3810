import pytest

from palato import PalatoError
from palato.assessment.context import position_of
from palato.assessment.processes import load_rules, with_processes
from palato.assessment.variants import accepted


@pytest.mark.parametrize(
    ("target", "heard", "processes"),
    [
        ("k i", "t i", ["fronting", ""]),
        ("ʃ u", "s u", ["fronting", ""]),
        ("ç i", "s i", ["fronting", ""]),
        ("k i", "d i", ["fronting; voicing", ""]),
        ("t i", "k i", ["backing", ""]),
        ("s i", "t i", ["stopping", ""]),
        ("tʃ i", "t i", ["stopping", ""]),
        ("tʃ i", "ʃ i", ["deaffrication", ""]),
        ("ɹ ɛ d", "w ɛ t", ["gliding", "", "devoicing"]),
        ("ʁ o", "j u", ["gliding", "vowel change"]),
        ("s p u n", "- p u -", ["cluster reduction", "", "", "final deletion"]),
        ("h æ n d", "h æ n -", ["", "", "", "cluster reduction"]),
        ("h æ n d", "- æ - -", ["initial deletion", "", "final deletion", "final deletion"]),
        ("m i", "l i", ["substitution", ""]),
        ("k i", "t? i?", ["fronting", ""]),
    ],
)
def test_errors_get_their_usual_names(saying, target, heard, processes):
    assert [sound.process for sound in saying("word", target, heard)] == processes


def test_a_clusters_consonants_share_its_position():
    phones = ["s", "p", "aɪ", "d", "ɚ", "z", "d"]
    assert [position_of(phones, index)[0] for index in range(7)] == list("iimmmff")


def test_a_user_adds_a_process_from_a_spreadsheet(tmp_path, saying):
    path = tmp_path / "own.csv"
    path.write_text("Process;Target;Heard;Where\r\nearly stopping;fricative;plosive;initial\r\n", encoding="utf-16")
    rows = with_processes(saying("sis", "s ɪ s", "t ɪ t"), load_rules(path))
    assert [sound.process for sound in rows] == ["stopping; early stopping", "", "stopping"]


def test_a_misspelled_trait_is_named(tmp_path):
    path = tmp_path / "own.csv"
    path.write_text("process,target,heard\nmine,velur,alveolar\n", encoding="utf-8")
    with pytest.raises(PalatoError, match=r"own.csv: line 2: 'velur' is not known"):
        load_rules(path)


@pytest.mark.parametrize(
    ("phones", "index", "heard", "right_in", "wrong_in"),
    [
        ("k ɑ ɹ", 2, "", ["en-gb", "en", "en-AU"], ["en-us", "de", None]),
        ("k æ ɹ ə t", 2, "", [], ["en-gb"]),
        ("w ɔ t ɚ", 2, "ɾ", ["en-us", "en"], ["es"]),
        ("k æ t", 2, "ʔ", ["en-us", "en-gb"], ["fr"]),
        ("t i", 0, "ɾ", [], ["en-us"]),
    ],
)
def test_a_variant_is_right_only_in_its_dialect_and_place(phones, index, heard, right_in, wrong_in):
    languages = [*right_in, *wrong_in]
    assert [tag for tag in languages if heard in accepted(tuple(phones.split()), index, tag)] == right_in
