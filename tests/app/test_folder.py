"""The page's folder as a corpus: what the commands and Praat read, the bin, and a change of model."""

import codecs
import functools
import shutil

import parselmouth
import pytest
from app.driving import DAY, Refusal, Server, enter, rows_of, said, until, wav
from conftest import LIGHT
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call
from playwright.sync_api import expect

from palato import load_model
from palato.app import names
from palato.formats.labels.textgrid import read_textgrid


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def word(server, client):
    """A take with one correction."""
    path = server.add_word(client, "selfish", said("selfish"))
    server.correct(path, "1", heard="θ")
    return path


def test_the_commands_read_the_folder_and_agree_with_the_page(server, client, word, cli, tmp_path):
    own = rows_of(server.folder / client / DAY / "sounds.csv")
    assert (own[0]["heard"], own[0]["verdict"]) == ("θ", "wrong")
    shutil.copytree(server.folder / client, tmp_path / "whole" / client)
    shutil.copy(server.folder / "metadata.csv", tmp_path / "whole")
    compared = ("speaker", "date", "word", "attempt", "target", "heard", "verdict", "process", "checked", "start")
    for number, folder in enumerate(["whole", f"whole/{client}"]):
        cli("assess", folder, *LIGHT, "-o", f"out{number}")
        theirs = rows_of(tmp_path / f"out{number}/sounds.csv")
        assert [[row[name] for name in compared] for row in theirs] == [[row[name] for name in compared] for row in own]
    cli("analyze", "whole", *LIGHT)
    assert {(row["speaker"], row["word"]) for row in rows_of(tmp_path / "out/phones.csv")} == {(client, "selfish")}


def test_tokens_are_not_taken_for_a_transcript(server, client, sample, cli):
    server.analysed(sample)
    server.call("add_token", path=sample, start=2.8, end=3, name="sun")
    assert "asked for are not known" in cli("assess", server.folder / client, *LIGHT, status=1).err


def test_praat_reads_the_take_and_its_edits_are_kept(server, client, word):
    for start, name in [(0.2, "s"), (0.3, 'a "long" one')]:
        server.call("add_token", path=word, start=start, end=0.4, name=name)
    assert parselmouth.Sound(str(server.folder / word)).duration == pytest.approx(len(said("selfish")) / 16_000)
    path = (server.folder / word).with_suffix(".TextGrid")
    tiers = {tier.name: tier.labels for tier in read_textgrid(path)}
    assert (tiers["words"], tiers["phones"][0], tiers["palato verdicts"][0]) == (["selfish"], "θ", "s: wrong, checked")
    assert (tiers["palato marks"], tiers["palato marks 2"]) == (["s"], ['a "long" one'])

    grid = parselmouth.read(str(path))
    call(grid, "Replace interval texts", 2, 0, 0, "f", "p", "Literals")
    grid.save(str(path))
    edited = path.read_bytes()
    assert next(row["heard"] for row in server.sayings(word)[0] if row["target"] == "f") == "p"
    server.call("add_token", path=word, start=0.5, end=0.6, name="later")
    assert path.read_bytes() == edited
    assert "Corrected" in server.call("frames", path=word)["key"]


def test_remarks_typed_beside_corrections_stay_when_the_page_adds_more(server, client, word):
    path = server.folder / client / DAY / "corrections.csv"
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    header, row = path.read_text(encoding="utf-8-sig").splitlines()
    path.write_text(f"{header},remark\n{row},tongue showed\n", encoding="utf-8")
    server.correct(word, "4", verdict="right")
    server.correct(word, "1", heard="f")
    assert [(row["sound"], row["verdict"], row["remark"]) for row in rows_of(path)] == [
        ("4", "right", ""),
        ("1", "wrong", "tongue showed"),
    ]


def test_a_take_moves_with_its_corrections_and_the_users_columns(server, client, word):
    table = server.folder / client / "metadata.csv"
    header, row = table.read_text(encoding="utf-8-sig").splitlines()
    table.write_text(f"{header},age\n{row},6\n", encoding="utf-8")
    server.call("edit_take", path=word, name="first go", date="2026-05-06", client=client, language="en-us")
    server.call("edit_client", client=client, name=f"{client} b", language="en-us")
    folder = server.folder / f"{client} b"
    assert server.sayings(f"{client} b/2026-05-06/first go.wav")[0][0]["heard"] == "θ"
    assert [list(row.values()) for row in rows_of(folder / "metadata.csv")] == [
        ["2026-05-06/first go.wav", f"{client} b", "2026-05-06", "en-us", "6"]
    ]
    assert rows_of(folder / "2026-05-06/sounds.csv")[0]["speaker"] == f"{client} b"
    assert not any(row["speaker"] == client for row in rows_of(server.folder / "metadata.csv"))


def test_deleting_is_undone_to_the_byte(server, client, word):
    def visible():
        return {
            path: content for path, content in files_in(server.folder / client).items() if ".palato" not in path.parts
        }

    before = visible()
    for action, values in [("delete_take", {"path": word}), ("delete_client", {"client": client})]:
        item = server.call(action, **values)
        assert not (server.folder / word).exists()
        server.call("restore", id=item["id"])
        assert visible() == before


def test_a_token_goes_back_to_its_own_client_though_others_have_the_same_file(server):
    clients = ["Twin A", "Twin B", "Twin C"]
    paths = [server.add_sound(client, "a.wav", wav(said("cold"))) for client in clients]
    server.call("add_token", path=paths[1], start=0.2, end=0.3, name="k")
    item = server.call("delete_token", path=paths[1], id=server.tokens("Twin B")[0]["id"])
    server.call("edit_take", path=paths[1], name="renamed", date=DAY, client="Twin B", language="")
    server.call("restore", id=item["id"])
    assert [len(server.tokens(client)) for client in clients] == [0, 1, 0]


@pytest.fixture
def idle_server(tmp_path):
    """One that has no other test's analyses still to write."""
    with Server(tmp_path) as running:
        yield running


def test_emptying_the_bin_leaves_no_trace(page, idle_server):
    server = idle_server
    client = server.call("add_client", name="Xanthippe", language="en-us")
    server.correct(path := server.add_word(client, "quokka", said("cold")), "1", verdict="wrong")

    def traces(text):
        return [
            name for name, content in files_in(server.folder).items() if text in str(name) or text.encode() in content
        ]

    enter(page, server, client, "tracks", path=path)
    page.click("#delete-take")
    page.click("#clients-tab")
    page.get_by_role("button", name="Edit Xanthippe").click()
    page.get_by_role("button", name="Delete client").click()
    expect(page.locator("#message")).to_contain_text("the client Xanthippe")
    page.get_by_role("button", name="Bin (2)").click()
    expect(page.locator("#ask")).to_contain_text("the recording quokka")
    assert traces("quokka") and traces("Xanthippe")
    page.get_by_role("button", name="Empty the bin").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.locator("#bin")).to_have_text("Bin")
    assert traces("quokka") == traces("Xanthippe") == []


def test_a_new_model_analyses_old_visits_again_and_keeps_checks_and_sheets(server, client, word, tmp_path):
    old_sheet = server.call("sheet", client=client, date=DAY)["html"]
    shutil.copytree(server.folder / client, tmp_path / "work" / client)
    load_model("light").only("speech", "features").save(tmp_path / "other.safetensors")
    result = tmp_path / "work" / client / DAY / ".palato/takes/selfish/result.json"
    before = result.read_bytes()
    with Server(tmp_path / "work", "--model", tmp_path / "other.safetensors") as later:
        until(lambda: result.read_bytes() != before)  # Without anybody asking.
        assert later.call("frames", path=word)["palate"] == ""
        first = later.sayings(word)[0][0]
        assert (first["heard"], first["checked"]) == ("θ", True)
        assert "other@" in later.call("sheet", client=client, date=DAY)["html"]
        sheets = later.call("progress", client=client)["sheets"]
        assert len(sheets) == 2
        assert later.call("kept_sheet", client=client, **sheets[1])["html"] == old_sheet


def test_a_corpus_of_the_users_own_is_shown_and_left_as_it_is(server, client):
    folder = server.folder / client
    (folder / "a.wav").write_bytes(wav(said("cold")))
    (folder / "a.tsv").write_text("0.15\t0.3\tk\n0.3\t0.5\to\n", encoding="utf-8")
    (folder / "metadata.csv").write_text("file;age\na.wav;6\n", encoding="utf-8")
    before = files_in(folder)
    assert server.analysed(f"{client}/a.wav")["state"] == "ready"
    server.add_word(client, "cold", said("cold"))
    assert server.call("frames", path=f"{client}/a.wav")["tiers"][0]["intervals"][0] == [0.15, 0.3, "k"]
    assert before.items() <= files_in(folder).items()
    assert not (folder / "a.TextGrid").exists()


def test_a_list_that_another_tab_changed_is_not_replaced(server, client):
    save = functools.partial(server.call, "save_list", client=client, name="Velars")
    save(text="key; car\nKey", old_name="", old_words=[])
    save(text="go", old_name="Velars", old_words=["Key", "car"])
    with pytest.raises(Refusal, match="Another tab"):
        save(text="cup", old_name="Velars", old_words=["Key", "car"])
    server.call("restore", id=server.call("delete_list", name="Velars")["id"])
    assert {"name": "Velars", "words": ["go"], "isBundled": False} in server.call("clinic")["lists"]


@given(st.text() | st.sampled_from(["..", "con", "NUL.wav", " . ", "a/../b", "é" * 300, "~$a"]))
def test_any_text_gives_a_name_that_can_be_kept(text):
    name = names.made_safe(text)
    assert names.checked(name) == name
    assert not name.startswith(".") and not set(name) & set('/\\:*?"<>|') and len(name.encode()) < 128
    assert name.partition(".")[0].lower() not in ("con", "nul")
