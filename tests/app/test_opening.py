"""Opening files, folders and saved work."""

import base64
import datetime
import json
import os
import re

import numpy as np
import pytest
from app.driving import DAY, ENDLESS, Refusal, Server, enter, player, run, said, text_of, until, wav
from conftest import FIXTURES
from playwright.sync_api import expect

from palato import SAMPLE

WORK = FIXTURES / "work-v1.json"


def drop(page, *paths):
    """As the system's file manager does."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})


def test_a_dropped_folder_opens_its_files_with_their_dates(page, server, client, tmp_path):
    (tmp_path / "2025-11-03").mkdir()
    (tmp_path / "2025-11-03/cold.wav").write_bytes(wav(said("cold")))
    (tmp_path / "2025-11-03/cold.txt").write_text("cold", encoding="utf-8")
    (tmp_path / "selfish.wav").write_bytes(content := wav(said("selfish"), 16_001))
    os.utime(tmp_path / "selfish.wav", (0, datetime.datetime(2025, 6, 7, 12).timestamp()))
    (tmp_path / "report.docx").write_bytes(b"...")
    enter(page, server, client, "visit")
    drop(page, tmp_path)
    expect(page.locator("#message")).to_have_text(
        f"Opened 2 recordings for {client}. Not recordings, so not opened: report.docx."
    )
    expect(page.locator("#takes option")).to_have_text(["selfish · Jun 7, 2025", "cold · Nov 3, 2025"])
    assert (server.folder / client / "2025-06-07/selfish.wav").read_bytes() == content
    assert server.call("take", path=f"{client}/2025-11-03/cold.wav")["text"] == "cold"
    (tmp_path / "selfish.txt").write_text("selfish", encoding="utf-8")
    drop(page, tmp_path)
    expect(page.locator("#message")).to_have_text(re.compile("^Already here"))
    assert server.call("take", path=f"{client}/2025-06-07/selfish.wav")["text"] == "selfish"
    (tmp_path / "selfish.txt").write_text("shellfish", encoding="utf-8")
    drop(page, tmp_path)
    expect(page.locator("#message")).to_contain_text("selfish.txt: not opened")


def test_a_file_that_is_dropped_on_the_list_of_clients_is_unfiled(page, server, client):
    enter(page, server, client, "clients")
    drop(page, SAMPLE)
    expect(page.locator("#timeline")).to_be_visible()
    expect(page.locator("#client")).to_have_value("Unfiled")


def test_the_channel_is_asked_for_and_shown(page, server, client, speech):
    path = server.add_sound(client, "two.wav", wav(np.c_[speech[:32_000], speech[40_000:72_000]]))
    enter(page, server, client, "tracks", path=path)
    expect(page.locator("#take-notes")).to_contain_text("Which one holds the speech?")
    assert "--" not in text_of(page, "#take-notes")
    page.get_by_role("button", name="Channel 2").click()
    expect(page.locator("#timeline")).to_be_visible()
    expect(page.locator("#channel option:checked")).to_have_text("Channel 2 of 2")
    assert player(page, "player.recording.sound.samples[5000]") == pytest.approx(speech[45_000], abs=1e-4)


def test_a_channel_that_palato_chose_is_shown_too(page, server, client):
    voice = said("cold")
    enter(page, server, client, "tracks", path=server.add_sound(client, "two.wav", wav(np.c_[0 * voice, voice])))
    expect(page.locator("#channel")).to_be_visible()
    expect(page.locator("#channel")).to_have_value("2")


def test_an_analysis_shows_its_progress_and_can_be_cancelled(page, tmp_path, speech):
    with Server(tmp_path, program=ENDLESS) as server:
        server.call("add_client", name="Ana", language="en-us")
        path = server.add_sound("Ana", "endless.wav", wav(np.tile(speech, 20)))
        enter(page, server, "Ana", "tracks", path=path)
        until(lambda: page.evaluate("document.querySelector('#take-notes progress').value"))
        page.locator("#take-notes button").hover()
        page.mouse.down()
        for _ in range(2):  # A press lasts through the bar's updates.
            page.wait_for_event("response", lambda response: "/api/take" in response.url)
        page.mouse.up()
        expect(page.locator("#take-notes")).to_contain_text("endless is saved, but not analysed: cancelled")
        assert (server.folder / path).is_file()
        assert server.analysed(server.add_word("Ana", "cold", said("cold")))["state"] == "ready"


def test_a_failed_analysis_keeps_the_take(server, client):
    file = bytearray(wav(said("cold")))
    path = server.add_sound(client, "a.wav", bytes(file))
    (server.folder / path).write_bytes(file[:2000])
    take = server.analysed(path)
    assert take["state"] == "failed" and take["error"].startswith("truncated")
    (server.folder / path).write_bytes(file)
    assert server.analysed(path)["state"] == "ready"


def test_saved_work_opens_whole_and_only_once(page, server, client):
    saved = json.loads(WORK.read_bytes())["takes"]
    page.clock.set_fixed_time("2027-06-01")
    enter(page, server, client, "visit")
    page.set_input_files("#file", WORK)
    expect(page.locator("#message")).to_have_text(f"Opened 2 recordings for {client}.")
    expect(page.locator("#target-title")).to_contain_text("“s”")
    before = server.call("recordings", client=client)
    assert [take["path"] for take in before["takes"]] == [
        f"{client}/2027-01-04/{name}.wav" for name in ("delicious", "Attempt 2")
    ]
    for take, old in zip(before["takes"], saved, strict=True):
        assert (server.folder / take["path"]).read_bytes() == base64.b64decode(old["data"]["audio"])
        tokens = [token for token in before["tokens"] if token["path"] == take["path"]]
        assert [[token["start"], token["end"], token["name"]] for token in tokens] == old["marks"]
    assert before["pinned"] == before["tokens"][-1]["id"]

    server.call("edit_take", path=before["takes"][0]["path"], name="new", date=DAY, client=client, language="en-us")
    page.set_input_files("#file", WORK)
    expect(page.locator("#message")).to_contain_text("Already here")
    after = server.call("recordings", client=client)
    assert (len(after["takes"]), len(after["tokens"])) == (2, 3)


def test_saved_dates_are_read_in_the_language_that_wrote_them(page, server, client):
    page.clock.set_fixed_time("2027-06-01")
    enter(page, server, client, "visit")
    written = [
        "3 nov. 2026, 14 h 05", "3 nov. 2026, 14 h 06", "Nov 3, 2026, 2:05\u202fPM", "03.11.2026, 14:05",
        "3.11.2026 klo 14.05", "2026年11月3日 14:05", "2026. 11. 3. 오후 2:05", "3 พ.ย. 2569 14:05",
    ]  # fmt: skip
    days = run(
        page,
        f"""const {{ daysOfSaved }} = await import("/assets/app/dates.js");
            return Object.fromEntries(daysOfSaved({json.dumps(written)}))""",
    )
    assert days == dict.fromkeys(written, "2026-11-03")


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "[]",
        lambda text: text.replace('"palatoWork":1', '"palatoWork":2'),
        lambda text: text.replace('"pinned":0', '"pinned":7'),
        lambda text: text.replace("[[0.2,0.4,", '[["x",0.4,'),
    ],
)
def test_damaged_work_is_refused_and_adds_nothing(server, client, damage):
    body = b"{}\n" + damage(WORK.read_text(encoding="utf-8")).encode()
    with pytest.raises(Refusal, match=r"work\.json: not work that palato saved"):
        server.request("/open/work", body, name="work.json", client=client, date=DAY)
    assert server.call("recordings", client=client)["takes"] == []
