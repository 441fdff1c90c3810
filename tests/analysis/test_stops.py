import pytest

from palato.analysis.stops import part_of, whole_stops
from palato.formats.labels import Interval
from palato.phones.alphabets import Alphabet


@pytest.mark.parametrize(
    ("alphabet", "labels", "expected"),
    [
        ("timit", "aa tcl t iy", [("aa", 1, ""), ("t", 2, ""), ("iy", 1, "")]),
        ("timit", "kcl tcl t t", [("kcl", 1, "closure"), ("t", 2, ""), ("t", 1, "release")]),
        ("timit", "dcl jh tcl s", [("jh", 2, ""), ("tcl", 1, "closure"), ("s", 1, "")]),
        ("timit", "kcl t", [("kcl", 1, "closure"), ("t", 1, "release")]),
        ("emodb", "_t !t tasp t !t", [("t", 3, ""), ("t", 2, "")]),
        ("arpabet", "t t ???", [("t", 1, ""), ("t", 1, ""), ("???", 1, "")]),
    ],
)
def test_only_the_parts_of_one_stop_are_joined(alphabet, labels, expected):
    intervals = [Interval(k, k + 1, label) for k, label in enumerate(labels.split())]
    joined = whole_stops(intervals, [Alphabet(alphabet).phone(each.label) for each in intervals])
    assert [(each.label, each.end - each.start, part_of(phone)) for each, phone, _ in joined] == expected


def test_a_gap_keeps_parts_apart():
    intervals = [Interval(0, 0.1, "tcl"), Interval(0.5, 0.6, "t")]
    assert len(whole_stops(intervals, [Alphabet("timit").phone(each.label) for each in intervals])) == 2
