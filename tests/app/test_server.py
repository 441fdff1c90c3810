"""The server as a process: who may reach it, what it refuses, and how it stops."""

import signal
import socket
import stat
import sys

import numpy as np
import psutil
import pytest
from app.driving import DAY, ENDLESS, Refusal, Server, said, until, wav
from conftest import LIGHT
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


def status_of(server, *arguments, **options):
    try:
        server.request(*arguments, **options)
    except Refusal as refusal:
        return refusal.status
    return 200


def test_only_the_link_with_its_secret_reaches_the_work(server, sample):
    assert {each.laddr.ip for each in psutil.Process(server.process.pid).net_connections()} == {"127.0.0.1"}
    assert len(server.secret) >= 32
    for route, body in [("/", None), ("/api/clinic", b"{}"), ("/sound", b"")]:
        assert status_of(server, route, body, path=sample) == 200
        for wrong in ("", server.secret[:-1], "é"):
            assert status_of(server, route, body, path=sample, token=wrong) == 403
        for header in ({"Host": "clinic.invalid"}, {"Origin": "http://clinic.invalid"}, {"Origin": "null"}):
            assert status_of(server, route, body, header, path=sample) == 403
    live = f"ws://127.0.0.1:{server.port}/live?rate=16000"
    for address, origin in [(live, None), (f"{live}&token={server.secret}", "http://clinic.invalid")]:
        with pytest.raises(InvalidStatus, match="403"):
            connect(address, origin=origin, proxy=None)


def test_bad_requests_get_a_plain_refusal(server, client):
    outside = server.folder.parent / "outside.wav"
    outside.write_bytes(wav(said("cold")))
    for path in ("../outside.wav", f"{client}/../../outside.wav", str(outside), ""):
        assert status_of(server, "/sound", b"", path=path) == 400
    for body in (b"", b"[]", b'{"client": 3}', b'{"other": "x"}'):
        assert status_of(server, "/api/recordings", body) == 400
    about = {"name": "a.wav", "client": client, "date": DAY}
    assert status_of(server, "/open/sound", b"", {"Content-Length": str(2**31)}, **about) == 413
    for wrong in ({"client": ".."}, {"date": "../x"}):
        assert status_of(server, "/open/sound", outside.read_bytes(), **about | wrong) == 400
    with pytest.raises(Refusal, match=r"long\.wav: longer than the page's limit of 30 minutes"):
        server.add_sound(client, "long.wav", wav(np.zeros(4000 * 1900), 4000))
    assert not list((server.folder / ".palato/incoming").iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="the browser is a shell script")
def test_the_browser_is_started_without_the_secret_on_its_command_line(page, tmp_path):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n', encoding="utf-8")
    browser.chmod(0o700)
    (opened := tmp_path / "opened").touch()
    with Server(tmp_path / "work", *LIGHT, "--browser", BROWSER=str(browser)) as server:
        address = until(lambda: opened.read_text(encoding="utf-8").strip())
        assert server.secret not in address
        page.goto(address, wait_until="commit")
        expect(page.locator("#add-client")).to_be_visible()


def test_a_folder_is_served_once(server, cli):
    assert "has this folder open" in cli("serve", server.folder, *LIGHT, "--port", "0", "--no-browser", status=1).err


@pytest.mark.skipif(sys.platform != "linux", reason="the default folder is set as on Linux")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGHUP"])
def test_the_default_folder_is_private_and_stopping_leaves_nothing_behind(tmp_path, speech, ending):
    (scratch := tmp_path / "temp").mkdir()
    folder = tmp_path / "data/palato/clients"
    with Server(None, program=ENDLESS, XDG_DATA_HOME=str(tmp_path / "data"), TMPDIR=str(scratch)) as server:
        assert server.call("clinic")["folder"] == str(folder)
        path = server.add_sound("Ana", "endless.wav", wav(np.tile(speech, 20)))
        until(lambda: server.call("take", path=path)["progress"] > 0)
        with socket.create_connection(("127.0.0.1", server.port)) as upload:
            line = f"POST /open/sound?token={server.secret}&name=a.wav&client=Ana&date={DAY} HTTP/1.1"
            upload.sendall(f"{line}\r\nHost: 127.0.0.1\r\nContent-Length: 9999\r\n\r\nRIFF".encode())
            until(lambda: list(folder.glob(".palato/incoming/*.wav")))
            output = server.stop(getattr(signal, ending))
    assert str(folder) in server.greeting and output == ""
    assert server.process.returncode == 0
    assert [each.relative_to(folder).as_posix() for each in folder.rglob("*.wav")] == [path]
    assert not list(scratch.iterdir())
    assert not any(stat.S_IMODE(each.stat().st_mode) & 0o077 for each in (folder, folder / "Ana", folder / path))
