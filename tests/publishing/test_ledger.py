"""The ledger redoes only what changed, and replaces or removes only palato's own files."""

import pytest

from palato import PalatoError
from palato.publishing import draft, publish, text
from palato.publishing.ledger import JOURNAL, Claim, Ledger, open_ledger


def write(folder, name, content, fingerprint):
    with open_ledger(folder) as ledger:
        ledger.commit([draft(ledger.drafts, name, fingerprint, text(content))])


def test_a_file_is_needed_when_it_is_absent_or_made_from_something_else(tmp_path):
    write(tmp_path, "a/x.csv", "1", "first")
    ledger = Ledger(tmp_path)
    assert [ledger.is_needed(*each) for each in (("a/x.csv", "first"), ("a/x.csv", "second"), ("y", "first"))] == [
        False,
        True,
        True,
    ]


def test_an_edited_file_stands_only_while_it_is_up_to_date(tmp_path):
    write(tmp_path, "x.csv", "1", "first")
    write(tmp_path, "x.csv", "2", "second")
    (tmp_path / "x.csv").write_bytes(b"mine")
    with open_ledger(tmp_path) as ledger:
        assert not ledger.is_needed("x.csv", "second")
        with pytest.raises(PalatoError, match="was edited"):
            ledger.is_needed("x.csv", "first")
        assert not ledger.remove("x.csv")
    assert (tmp_path / "x.csv").read_bytes() == b"mine"


def test_all_files_are_published_or_none(tmp_path):
    (tmp_path / "b").write_bytes(b"mine")
    with pytest.raises(PalatoError, match="not a file that palato wrote"):
        publish(tmp_path, {"a": text("1"), "b": text("2")})
    assert [path.name for path in tmp_path.iterdir()] == ["b"]


def test_removing_takes_emptied_folders_along(tmp_path):
    write(tmp_path, "a/b/x", "1", "")
    write(tmp_path, "a/y", "1", "")
    with open_ledger(tmp_path) as ledger:
        assert ledger.remove("a/b/x")
    assert [path.name for path in (tmp_path / "a").iterdir()] == ["y"]


def test_the_journal_outlives_half_a_line(tmp_path):
    write(tmp_path, "x", "1", "first")
    with (tmp_path / JOURNAL).open("a", encoding="ascii") as journal:
        journal.write('\n{"name": "x", "dig')
    with open_ledger(tmp_path) as ledger:
        ledger.remember("topic", [1])
    ledger = Ledger(tmp_path)
    assert (ledger.fingerprint("x"), ledger.recall("topic")) == ("first", [1])


def test_stems_that_a_file_system_may_confuse_are_one(tmp_path):
    write(tmp_path, "x", "1", "")
    with open_ledger(tmp_path) as ledger:
        ledger.enter(Claim("\u00c9va", "estimated"))
        ledger.enter(gone := Claim("gone", "estimated"))
        ledger.release(gone)
    ledger = Ledger(tmp_path)
    assert ledger.claims("estimated") == [ledger.claim_of("e\u0301VA")]


def test_sources_move_with_the_folder(tmp_path):
    write(tmp_path / "old/out", "x", "1", "")
    source = Ledger(tmp_path / "old/out").relative(tmp_path / "old/in/a.wav")
    (tmp_path / "old").rename(tmp_path / "new")
    assert Ledger(tmp_path / "new/out").locate(source) == tmp_path.resolve() / "new/in/a.wav"
