"""The local page and the self-contained page, in headless Chromium with a WAV file as the microphone."""

import http.client
import os
import re
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest
from conftest import COMMAND, write_labels, write_sound
from playwright.sync_api import expect, sync_playwright
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("server")
    command, environment = (
        [*COMMAND, "serve", "--model", "light", "--port", "0", "--no-browser"],
        os.environ | {"TMPDIR": str(scratch)},
    )
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True, cwd=scratch, env=environment) as process:
        yield re.search(r"http://(\S+)/", process.stdout.readline())[1], process
        process.terminate()
    assert not list(scratch.iterdir()), "the server kept a file"


@pytest.fixture(scope="module")
def sound(tmp_path_factory, speech):
    return write_sound(tmp_path_factory.mktemp("sound") / "voice.wav", speech)


@pytest.fixture(scope="module")
def browser(sound):
    if not (path := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={sound}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*flags, "--disable-quic", "--disable-gpu"])


@pytest.fixture
def page(browser):
    """A page that fails its test on any script error or any request that leaves this computer."""
    with browser.new_context(viewport={"width": 1366, "height": 800}) as context:
        opened, faults = context.new_page(), []
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on(
            "request", lambda r: re.match(r"http://127\.0\.0\.1:|blob:|data:|file:", r.url) or faults.append(r.url)
        )
        yield opened
    assert faults == []


def photograph(page, name):
    """Screenshots to look at, where PALATO_SCREENSHOTS names a folder."""
    for width in (820, 1366) if (folder := os.environ.get("PALATO_SCREENSHOTS")) else ():
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_timeout(150)
        page.screenshot(path=f"{folder}/{name}-{width}.png", full_page=True)


def drop(page, name, content):
    script = """([name, bytes]) => { const data = new DataTransfer();
        data.items.add(new File([Uint8Array.from(bytes)], name));
        document.dispatchEvent(new DragEvent("drop", {dataTransfer: data})); }"""
    page.evaluate(script, [name, list(content)])


def mark(page, start, end, name):
    page.locator("#timeline").scroll_into_view_if_needed()
    box = page.locator("#timeline").bounding_box()
    left, right = (box["x"] + page.evaluate("time => player.x(time)", time) for time in (start, end))
    page.mouse.move(left, box["y"] + 150)
    page.mouse.down()
    page.mouse.move(right, box["y"] + 150)
    page.mouse.up()
    page.fill("#token-name", name)
    page.click("#mark")


def test_drop_play_select_pin_compare_and_reopen(page, server, sound, tmp_path):
    page.goto(f"http://{server[0]}/")
    photograph(page, "welcome")
    drop(page, "notes.wav", b"not sound")
    expect(page.locator("#status")).to_contain_text("notes.wav: not a sound file")
    drop(page, "<img src=x>.wav", sound.read_bytes())
    expect(page.locator("#takes")).to_contain_text("<img src=x>.wav")
    expect(page.locator("#kind")).to_contain_text("not a diagnosis")
    expect(page.locator("#now")).to_have_text("no speech")
    page.click("#play")
    expect(page.locator("#palate circle.on").first).to_be_visible()
    assert page.evaluate("Math.abs(player.time - player.audio.currentTime) < 0.1 && !player.audio.paused")
    mark(page, 2.8, 2.96, "<b>s</b>")
    mark(page, 3.4, 3.6, "sh")
    page.get_by_role("button", name="Pin").first.click()
    expect(page.locator("#target-title")).to_contain_text("<b>s</b>")
    assert page.locator("#target-palate circle.on").count() > 16
    photograph(page, "work")
    page.click("#compare")
    sheet = page.frame_locator("#sheet-frame")
    expect(sheet.locator("figure").first).to_contain_text("<b>s</b>")
    assert sheet.locator("tr", has_text="constriction row").locator("td").last.inner_text().startswith("+")
    photograph(page, "sheet")
    page.click("#close")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "work.json")
    page.reload()
    page.set_input_files("#file", tmp_path / "work.json")
    expect(page.locator(".token")).to_have_count(2)
    expect(page.locator("#target")).to_be_visible()


def test_record_and_live(page, server):
    page.goto(f"http://{server[0]}/")
    page.click("#record")
    expect(page.locator("#record")).to_have_text("Stop")
    settings = page.evaluate("recording.microphone.stream.getAudioTracks()[0].getSettings()")
    assert [settings[name] for name in ("echoCancellation", "noiseSuppression", "autoGainControl")] == [False] * 3
    page.wait_for_timeout(2500)
    page.click("#record")
    expect(page.locator("#takes")).to_contain_text("Attempt 1")
    assert page.evaluate("player.take.data.times.filter((_, k) => player.take.row(k)[0]).length") > 100
    mark(page, 0.5, 0.6, "s")
    page.get_by_role("button", name="Pin").click()
    page.click("#live")
    expect(page.locator("#live-palate circle.on").first).to_be_visible()
    expect(page.locator("#live-view")).to_contain_text("errors")
    expect(page.locator("#stage #target")).to_be_visible()
    photograph(page, "live")
    page.click("#live")
    expect(page.locator("#timeline")).to_be_visible()


@pytest.mark.parametrize("audio", ["--audio", "--no-audio"])
def test_the_self_contained_page_and_its_keys(cli, page, speech, audio):
    write_sound(Path("a.wav"), speech)
    write_labels(
        Path("a.tsv"),
        [(2.78, 2.98, "</script>"), *[(3 + k / 10, 3.1 + k / 10, label) for k, label in enumerate("ɛlɪʃʃ")]],
    )
    cli("analyze", "a.wav", "--model", "light", "--format", "html", audio)
    page.goto(Path("out/a.html").resolve().as_uri())
    expect(page.locator(".holds")).to_contain_text("holds the recording" if audio == "--audio" else "holds no sound")
    page.locator("#scrub").fill("2.885")
    expect(page.locator("#now")).to_have_text("</script>")
    for key in ("ArrowRight", "+", "s"):
        page.keyboard.press(key)
    assert page.evaluate("[player.time, player.to - player.from]") == pytest.approx([2.895, 2.65])
    expect(page.locator("#speed")).to_have_value("0.5")
    photograph(page, "page")
    page.evaluate("window.seen = []; player.onchange = () => seen.push(byId('now').textContent)")
    page.keyboard.press(" ")
    expect(page.locator("#now")).to_have_text("no speech")
    assert "ʃ" in page.evaluate("seen")


def test_a_comparison_prints_on_one_page(cli, page, corpus):
    cli("compare", "s", "a", "--in", corpus, "--model", "light")
    page.goto(next(Path("out").glob("*.html")).resolve().as_uri())
    assert [len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) for paper in ("A4", "Letter")] == [1, 1]


def test_the_server_is_for_its_own_page_only(server):
    address, process = server

    def status(method, path, **headers):
        connection = http.client.HTTPConnection(address, timeout=20)
        connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        return connection.getresponse().status

    assert {each.laddr.ip for each in process.net_connections()} == {"127.0.0.1"}
    assert status("GET", "/") == 200
    assert status("GET", "/", Host="clinic.invalid") == 403
    assert status("POST", "/analyze", Origin="http://clinic.invalid") == 403
    assert status("POST", "/analyze", Origin="null") == 403
    assert status("POST", "/analyze", Content_Length=str(2**31)) == 413
    assert status("POST", "/compare") == 400
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://{address}/live?rate=16000", origin="http://clinic.invalid", proxy=None)
