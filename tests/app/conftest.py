"""One server and one browser of each kind serve all tests. Each test has a client of its own."""

import itertools
import os
import re
import shutil

import pytest
from app import firefox as bidi
from app.driving import PATIENCE, Server, said, wav
from conftest import missing, needs_program
from playwright.sync_api import expect, sync_playwright

from palato import SAMPLE

expect.set_options(timeout=1000 * PATIENCE)
_numbers = itertools.count(1)


def _program(variable, *names):
    if not (path := os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)):
        missing(f"{names[0]} is not installed")
    return path


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("clinic")) as running:
        yield running
        assert "error" not in running.stop()


@pytest.fixture
def client(server):
    return server.call("add_client", name=f"Child {next(_numbers)}", language="en-us")


@pytest.fixture
def sample(server, client):
    """The path of the bundled sample, as a recording of this test's client."""
    return server.add_sound(client, "sample.flac", SAMPLE.read_bytes())


@pytest.fixture(scope="package")
def chromium(tmp_path_factory):
    """Its microphone says "selfish" again and again."""
    voice = tmp_path_factory.mktemp("voice") / "voice.wav"
    voice.write_bytes(wav(said("selfish")))
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={voice}",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--disable-gpu",
    ]
    path = _program("CHROMIUM", "chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def new_page(chromium):
    """Makes pages that fail their test on any script error, or any request that leaves this computer."""
    contexts, faults = [], []

    def watch(request):
        if not re.match(r"http://127\.0\.0\.1:|blob:|data:|file:", request.url):
            faults.append(request.url)

    def make(**options):
        context = chromium.new_context(**{"viewport": {"width": 1366, "height": 680}, "locale": "en-US"} | options)
        context.set_default_timeout(1000 * PATIENCE)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", watch)
        contexts.append(context)
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="package")
def firefox(tmp_path_factory):
    program = _program("FIREFOX", "firefox-esr", "firefox")
    needs_program("pulseaudio")
    with bidi.launch(program, tmp_path_factory.mktemp("firefox")) as browser:
        yield browser


@pytest.fixture(params=["chromium", "firefox"])
def either(request):
    """A page in each browser."""
    if request.param == "chromium":
        yield request.getfixturevalue("page")
        return
    browser = request.getfixturevalue("firefox")
    browser.faults.clear()
    yield browser
    browser.goto("about:blank")
    assert browser.faults == []
