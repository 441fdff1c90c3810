"""Recording and practice: a take is never lost, and the microphone is never left on."""

import json
import signal

import numpy as np
import pytest
import soundfile
from app.driving import Server, enter, enter_tracks, photograph, player, run, shows, text_of, touched, until
from playwright.sync_api import expect

# Keeps each microphone that the page opens, and the samples that they give it.
WATCH = """
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
window.microphones = [];
navigator.mediaDevices.getUserMedia = async (wishes) => {
  const stream = await open(wishes);
  microphones.push(stream.getAudioTracks()[0]);
  return stream;
};
window.captured = [];
window.AudioWorkletNode = class extends AudioWorkletNode {
  constructor(...values) {
    super(...values);
    window.capture = this;
    this.port.addEventListener("message", ({ data }) => this.port.onmessage && captured.push(...data));
  }
};
"""


def microphones_on(page):
    return page.evaluate("microphones.filter((track) => track.readyState === 'live').length")


def seconds_on_disk(server, client):
    return [soundfile.info(path).duration for path in sorted((server.folder / client).glob("*/[!.]*.wav"))]


def record_a_second(page):
    page.click("#record")
    until(lambda: text_of(page, "#timer") not in ("", "0:00"))


def test_a_take_is_on_disk_while_it_is_spoken_and_enter_stops_it(either, server, client):
    enter(either, server, client, "tracks")
    run(either, WATCH)
    record_a_second(either)
    until(lambda: sum(seconds_on_disk(server, client)) > 0.5)
    until(lambda: either.evaluate("document.querySelector('#level').value") > -40)
    settings = either.evaluate("microphones[0].getSettings()")
    assert not any(settings.get(name) for name in ("echoCancellation", "noiseSuppression", "autoGainControl"))
    either.keyboard.press("Enter")
    until(lambda: shows(either, "#timeline"))
    assert microphones_on(either) == 0
    assert text_of(either, "#takes").startswith("Attempt 1")
    (path,) = (server.folder / client).glob("*/*.wav")
    samples, rate = soundfile.read(path)
    assert rate == settings.get("sampleRate", rate) >= 44_100
    assert len(samples) >= rate and np.abs(samples).max() > 0.02
    assert player(either, "player.recording.sound.samples.length") == len(samples)


def test_a_take_survives_a_reload_in_its_middle(either, server, client):
    enter(either, server, client, "tracks")
    record_a_second(either)
    either.reload()
    until(lambda: shows(either, "#timeline"))
    assert seconds_on_disk(server, client)[0] > 0.7


def test_a_take_outlives_a_killed_server_and_a_closed_tab(page, tmp_path):
    with Server(tmp_path) as first:
        first.call("add_client", name="Ana", language="en-us")
        enter(page, first, "Ana", "tracks")
        run(page, WATCH)
        record_a_second(page)
        until(lambda: sum(seconds_on_disk(first, "Ana")))
        first.stop(signal.SIGKILL)
    expect(page.locator("#message")).to_contain_text("safe in this browser")
    (before,) = seconds_on_disk(first, "Ana")
    until(lambda: int(text_of(page, "#timer")[2:]) > before + 1)
    page.keyboard.press("Enter")

    page.click("#record")
    expect(page.locator("#message")).to_have_text("palato is not running. Start it again with: palato serve")
    expect(page.locator("#record")).to_have_text("Record")
    assert microphones_on(page) == 0

    captured = json.loads(page.evaluate("JSON.stringify(captured)"))
    later = page.context.new_page()
    page.close()
    with Server(tmp_path, port=first.port) as second:
        assert second.secret != first.secret
        later.goto(second.link)
        expect(later.locator("#message")).to_contain_text("cut off is saved as Ana/")
    (path,) = tmp_path.glob("Ana/*/*.wav")
    samples, rate = soundfile.read(path)
    assert len(samples) / rate > before + 1
    np.testing.assert_allclose(samples, captured, atol=1e-6)


def test_a_server_that_stops_as_the_microphone_opens_leaves_it_off(page, server, client):
    enter(page, server, client, "tracks")
    run(page, WATCH)
    run(
        page,
        """AudioWorklet.prototype.addModule = async () => {
             window.fetch = () => Promise.reject(new TypeError("Failed to fetch"));
             throw new DOMException("Unable to load a worklet's module.", "AbortError");
           }""",
    )
    page.click("#record")
    expect(page.locator("#message")).to_contain_text("palato is not running")
    assert page.evaluate("microphones.length") == 1
    assert microphones_on(page) == 0


def test_the_button_says_to_wait_until_the_microphone_is_on(page, server, client):
    enter(page, server, client, "visit")
    run(
        page,
        """const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
           const allowed = new Promise((resolve) => (window.allow = resolve));
           navigator.mediaDevices.getUserMedia = (wishes) => allowed.then(() => open(wishes))""",
    )
    page.click("#record-word")
    expect(page.locator("#record-word")).to_have_text("Wait…")
    for label in ("Record", "Wait…"):
        page.keyboard.press("Enter")
        expect(page.locator("#record-word")).to_have_text(label)
    run(page, "allow()")
    expect(page.locator("#record-word")).to_have_text("Stop")


def test_a_word_that_is_passed_over_while_recording_leaves_no_take(page, server, client):
    enter(page, server, client, "visit")
    run(page, WATCH)
    page.click("#record-word")
    until(lambda: list(server.folder.glob(f"{client}/*/pig.wav")))
    run(
        page,
        """const next = document.querySelector("#next-word");
           next.click();
           capture.port.dispatchEvent(new MessageEvent("message", { data: new Float32Array(800) }));
           next.click()""",
    )
    until(lambda: list(server.folder.glob(f"{client}/*/teeth.wav")))
    assert not list(server.folder.glob(f"{client}/*/ball.*"))


def test_a_missing_blocked_or_busy_microphone_is_called_so(page, server, client):
    enter(page, server, client, "tracks")
    for error, message in [
        ("NotFoundError", "No microphone was found"),
        ("NotAllowedError", "blocked"),
        ("NotReadableError", "Another program"),
    ]:
        run(page, f"navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', '{error}'))")
        page.click("#record")
        expect(page.locator("#message")).to_contain_text(message)
        expect(page.locator("#record")).to_have_text("Record")


def test_a_muted_microphone_is_noticed_and_an_unplugged_one_keeps_the_take(page, server, client):
    enter(page, server, client, "tracks")
    run(page, WATCH)
    record_a_second(page)
    run(page, "microphones[0].enabled = false")
    expect(page.locator("#level-note")).to_contain_text("muted")
    run(page, "microphones[0].dispatchEvent(new Event('ended'))")
    expect(page.locator("#message")).to_contain_text("unplugged")
    assert microphones_on(page) == 0
    assert seconds_on_disk(server, client)[0] > 2


def test_a_hung_server_is_reported(page, server, client):
    page.clock.install()
    enter(page, server, client, "tracks")
    held = []
    page.route("**/api/ping?*", lambda route: held.append(route))
    page.click("#record")
    until(lambda: page.evaluate("true") and held)
    page.clock.fast_forward(20_000)
    expect(page.locator("#message")).to_contain_text("palato is not answering")
    expect(page.locator("#record")).to_have_text("Record")


def test_recording_and_practice_never_run_at_once(page, server, client):
    enter(page, server, client, "tracks")
    run(page, WATCH)
    record_a_second(page)
    page.click("#practice-tab")
    page.click("#live")
    expect(page.locator("#heard")).not_to_be_empty()
    assert microphones_on(page) == 1
    expect(page.locator("#record")).to_have_text("Record")
    # Even when both are asked for before either has the microphone.
    page.keyboard.press("Enter")
    run(page, "for (const id of ['live', 'record']) document.getElementById(id).click()")
    expect(page.locator("#message")).to_contain_text("in use")
    assert len(until(lambda: seconds_on_disk(server, client))) == 1


def test_practice_names_the_sound_beside_a_target_and_keeps_the_place(page, server, client, sample):
    enter_tracks(page, server, sample)
    player(page, "[player.select({start: 2.8, end: 3}), player.zoomToSelection()]")
    place = player(page, "player.place")
    page.click("#practice-tab")
    expect(page.locator("#goal-title")).to_have_text("Target: a typical s")
    s = touched(page, "#goal-palate")
    page.get_by_role("button", name="k", exact=True).click()
    k = touched(page, "#goal-palate")
    assert any(s[:6]) and not all(s[-8:]) and all(k[-8:]) and not any(k[:6])
    run(page, WATCH)
    run(
        page,
        """window.named = new Set();
           const heard = document.querySelector("#heard");
           new MutationObserver(() => named.add(heard.textContent)).observe(heard, { childList: true })""",
    )
    page.keyboard.press("Enter")
    until(lambda: page.evaluate("named.has('s') && named.has('ʃ')"))
    until(lambda: any(touched(page, "#live-palate")))
    photograph(page, "practice")
    assert page.locator("#live-palate").bounding_box()["height"] > 350
    assert "correct" not in text_of(page, "#practice-view").lower()
    page.locator("#practice-tab").focus()
    page.keyboard.press("Enter")
    expect(page.locator("#live")).to_have_text("Start")
    assert microphones_on(page) == 0
    page.click("#tracks-tab")
    expect(page.locator("#timeline")).to_be_visible()
    assert player(page, "player.place") == place
    assert seconds_on_disk(server, client) == []


def test_a_piece_that_is_sent_twice_is_written_once(server, client):
    samples = np.linspace(-0.5, 0.5, 3000, dtype="<f4")
    about = {"key": client, "client": client, "date": "2026-03-02", "word": "", "rate": 48_000, "is_last": "false"}
    for offset in (0, 0, 1000, 1000, 2000):
        server.request("/record", samples[offset : offset + 1000].tobytes(), offset=offset, **about)
    (path,) = (server.folder / client).glob("*/*.wav")
    assert soundfile.read(path)[0] == pytest.approx(samples, abs=1e-6)
