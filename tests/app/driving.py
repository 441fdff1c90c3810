"""Running `palato serve`, and working its page."""

import csv
import io
import json
import os
import re
import subprocess
import sys
import time
import unicodedata
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

import numpy as np
import soundfile
from conftest import COMMAND, needs_program

from palato import SAMPLE

PATIENCE = int(os.environ.get("PALATO_PATIENCE", 60))  # Seconds to wait for anything.
DAY = "2026-03-02"
# Where the bundled sample says these words, and the first sound of "selfish".
WORDS = {"selfish": (2.74, 3.66), "cold": (1.28, 1.76)}
S = (2.8, 2.96)
ENDLESS = [sys.executable, Path(__file__).with_name("endless.py")]
PLAYER = "(await import('/assets/app/tracks.js')).player"


def wav(samples, rate=16_000):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format="WAV")
    return file.getvalue()


def said(word):
    """A word of the sample, between pauses."""
    samples, rate = soundfile.read(SAMPLE)
    start, end = (round(time * rate) for time in WORDS[word])
    return np.concatenate([samples[:2400], samples[start:end], samples[:2400]])


def until(condition):
    """What `condition` gives, once that is true."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return result


class Refusal(Exception):
    def __init__(self, status, text):
        super().__init__(f"{status} {text}")
        self.status = status


class Server:
    """The command in a process of its own. Without a folder, it uses its default one."""

    def __init__(self, folder, *options, port=0, program=COMMAND, **environment):
        self.folder = folder
        command = [*program, "serve", *filter(None, [folder]), "--port", str(port), "--no-browser"]
        self.process = subprocess.Popen(
            [*command, *(options or ("--model", "light"))],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | environment,
        )
        first = self.process.stdout.readline()
        match = re.search(r"(http://127\.0\.0\.1:(\d+))/\?token=(\S+)", first)
        assert match, first + self.stop()
        self.greeting = self.process.stdout.readline()
        self.link, self.origin, self.port, self.secret = match[0], match[1], int(match[2]), match[3]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if not self.process.stdout.closed:
            self.stop()

    def stop(self, signal=None):
        """Returns the rest of what it printed."""
        if signal:
            self.process.send_signal(signal)
        else:
            self.process.terminate()
        return self.process.communicate(timeout=PATIENCE)[0]

    def request(self, route, body=None, headers=None, **query):
        address = f"{self.origin}{route}?{urllib.parse.urlencode({'token': self.secret} | query)}"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(urllib.request.Request(address, body, headers or {}), timeout=PATIENCE) as response:
                return response.read()
        except urllib.error.HTTPError as error:
            with error:
                raise Refusal(error.code, error.read().decode()) from None

    def call(self, action, **values):
        return json.loads(self.request(f"/api/{action}", json.dumps(values).encode()))

    def analysed(self, path):
        """The take, once its analysis has ended in one way or another."""

        def ended():
            take = self.call("take", path=path)
            return take["state"] not in ("working", "recording") and take

        return until(ended)

    def add_sound(self, client, name, content, date=DAY):
        return json.loads(self.request("/open/sound", content, name=name, client=client, date=date))["path"]

    def add_word(self, client, word, samples, date=DAY, key=None):
        """As the page records it."""
        about = {"client": client, "date": date, "word": word, "rate": 16_000, "offset": 0, "is_last": "true"}
        piece = np.asarray(samples, "<f4").tobytes()
        return json.loads(self.request("/record", piece, key=key or os.urandom(8).hex(), **about))["path"]

    def sayings(self, path):
        take = self.analysed(path)
        visit = self.call("visit", client=path.split("/")[0], date=take["date"])
        return next(each["sayings"] for each in visit["takes"] if each["path"] == path)

    def correct(self, path, sound, **judgement):
        word = self.sayings(path)[0][0]["word"]
        version = self.analysed(path)["version"]
        self.call("correct", path=path, version=version, word=word, attempt=1, sound=sound, **judgement)

    def tokens(self, client):
        return self.call("recordings", client=client)["tokens"]


def run(page, statements):
    """Statements in either browser, which may await and return."""
    return page.evaluate(f"(async () => {{ {statements} }})()")


def shows(page, selector):
    return page.evaluate(f"Boolean(document.querySelector({selector!r})?.checkVisibility())")


def text_of(page, selector):
    return page.evaluate(f"document.querySelector({selector!r})?.textContent ?? ''")


def enter(page, server, client, view, **place):
    """Open the page at one of a client's views."""
    page.goto(server.link)
    until(lambda: shows(page, "main:not([hidden])"))
    run(
        page, f"await (await import('/assets/app/state.js')).go({json.dumps({'client': client, 'view': view} | place)})"
    )


def settle(page):
    """Wait until the view shows the folder as it is."""
    run(page, "await (await import('/assets/app/state.js')).refresh()")


def enter_tracks(page, server, path):
    server.analysed(path)
    enter(page, server, path.split("/")[0], "tracks", path=path)
    until(lambda: shows(page, "#timeline"))


def player(page, expression):
    return run(page, f"const player = {PLAYER}; return {expression}")


def drag(page, start, end):
    """Select from one time to another with the mouse."""
    box = page.locator("#timeline").bounding_box()
    left, right = (box["x"] + player(page, f"player.timeline.x({time})") for time in (start, end))
    page.mouse.move(left, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(right, box["y"] + 20)
    page.mouse.up()


def touched(page, selector):
    """Which electrodes of a palate are drawn as touched."""
    return page.evaluate(f"[...document.querySelectorAll('{selector} circle')].map((c) => c.classList.contains('on'))")


def is_in_view(page, selector):
    """Whether all of an element can be seen without scrolling."""
    return run(
        page,
        f"""const seen = await new Promise((resolve) =>
              new IntersectionObserver(resolve).observe(document.querySelector({selector!r})));
            return seen[0].intersectionRatio > 0.99""",
    )


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def printed(page, **options):
    """The text of each sheet of paper."""
    needs_program("pdftotext")
    text = subprocess.run(["pdftotext", "-", "-"], input=page.pdf(**options), capture_output=True, check=True).stdout
    return unicodedata.normalize("NFKC", text.decode()).split("\f")[:-1]


def photograph(page, name):
    """Screenshots to look at, where PALATO_SCREENSHOTS names a folder."""
    if folder := os.environ.get("PALATO_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))
