"""Firefox over WebDriver BiDi, with the few calls of a Playwright page that the shared tests make."""

import base64
import itertools
import json
import os
import re
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from app.driving import until
from websockets.sync.client import connect

PREFERENCES = {
    # The microphone is a tone of 1000 Hz.
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
    # No name is looked up, so nothing leaves this computer.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "dom.ipc.processPrelaunch.enabled": False,
}
KEYS = {"Enter": "\ue006", "ArrowDown": "\ue015", "Escape": "\ue00c"}


def _start(stack, command, folder, environment, ready):
    """Run a program until the stack closes. Returns the match of `ready` in its log."""
    log = folder / f"{Path(command[0]).name}.log"
    file = stack.enter_context(log.open("wb"))
    process = stack.enter_context(subprocess.Popen(command, stdout=file, stderr=file, env=environment))
    stack.callback(process.terminate)
    return until(lambda: re.search(ready, log.read_text(encoding="utf-8", errors="replace")))


@contextmanager
def launch(program, folder):
    """Firefox's clock of sound runs only with a sound device, so it gets a silent one of its own."""
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (folder / "user.js").write_text("".join(lines), encoding="utf-8")
    device = folder / "sound"
    environment = os.environ | {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder), "PULSE_SERVER": f"unix:{device}"}
    modules = ["-L", "module-null-sink norewinds=1", "-L", f"module-native-protocol-unix socket={device}"]
    with ExitStack() as stack:
        _start(stack, ["pulseaudio", "-nv", "--exit-idle-time=-1", *modules], folder, environment, "startup complete")
        options = ["--headless", "--no-remote", "--profile", folder, "--remote-debugging-port", "0"]
        address = _start(stack, [program, *options], folder, environment, r"(ws://\S+)\s")[1]
        yield Firefox(stack.enter_context(connect(f"{address}/session", proxy=None, max_size=None)))


class Firefox:
    def __init__(self, socket):
        self.socket, self.numbers, self.faults = socket, itertools.count(1), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.getTree")["contexts"][0]["context"]
        self.send("browsingContext.setViewport", context=self.context, viewport={"width": 1366, "height": 680})
        self.keyboard = self

    def send(self, method, **parameters):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv(120))).get("id") != number:
            if message["params"].get("type") == "javascript" and message["params"]["level"] == "error":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def goto(self, address):
        self.send("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def reload(self):
        self.send("browsingContext.reload", context=self.context, wait="complete")

    def evaluate(self, expression):
        script = f"(async () => JSON.stringify((await ({expression})) ?? null))()"
        answer = self.send("script.evaluate", expression=script, target={"context": self.context}, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def _perform(self, kind, *actions):
        self.send(
            "input.performActions", context=self.context, actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def click(self, selector):
        box = self.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect()")
        move = {"type": "pointerMove", "x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self._perform("pointer", move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def press(self, key):
        self._perform("key", *({"type": way, "value": KEYS.get(key, key)} for way in ("keyDown", "keyUp")))

    def pdf(self):
        return base64.b64decode(self.send("browsingContext.print", context=self.context)["data"])

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("browsingContext.captureScreenshot", context=self.context)["data"]))
