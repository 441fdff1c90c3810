"""Downloads, from a stand-in for the hub on this computer."""

import contextlib
import errno
import json
import os
import shutil
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy
from conftest import needs_program, python

from palato import PalatoError
from palato.frontends import hub, weights


@pytest.fixture
def published(monkeypatch, tmp_path):
    """A small file laid out as the hub's is, with a decoder before the encoder, and taken to be the true one."""
    rng = np.random.default_rng(0)
    names = ["conv1.weight", "embed_positions.weight", *(f"layers.{k}.fc1.weight" for k in range(6))]
    tensors = {f"model.encoder.{name}": rng.random((100, 50), np.float32) for name in names}
    path = tmp_path / "published.safetensors"
    safetensors.numpy.save_file(tensors | {"model.decoder.weight": rng.random(200_000, np.float32)}, path)
    for layers in range(1, 7):
        monkeypatch.setitem(weights.CHECKSUMS, layers, weights.read_encoder(path, layers)[1])
    content = path.read_bytes()
    monkeypatch.setattr(hub, "_INDEX_STOP", 8 + int.from_bytes(content[:8], "little"))
    return content


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        state = self.server.state
        body, status = state.content, state.status
        if status == 206:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            body = body[first : last + 1]
        state.paths.append(self.path)
        state.sent += min(len(body), state.breaks_after)
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(body[: state.breaks_after])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(published, monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.state = SimpleNamespace(content=published, status=206, breaks_after=10**9, paths=[], sent=0, http=server)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name == "PALATO_WEIGHTS"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    yield server.state
    server.shutdown()
    server.server_close()


def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]


def flip_last_byte(content):
    return content[:-1] + bytes([content[-1] ^ 1])


def test_only_the_needed_layers_of_the_pinned_revision_are_downloaded_once(server):
    assert weights.weights_file(4) == weights.weights_file(2)
    assert server.paths == 2 * [f"/openai/whisper-base/resolve/{hub.REVISION}/model.safetensors"]
    assert 6 * 20_000 < server.sent < 6 * 20_000 + 1000
    assert len(weights.checked_encoder(6, weights.CHECKSUMS[6])) == 8
    assert not huggingface_hub.scan_cache_dir(hub.snapshots().parents[1]).warnings


@pytest.mark.parametrize("variable", ["HOME", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"])
def test_the_cache_is_where_the_hubs_client_keeps_it(monkeypatch, tmp_path, variable):
    for name in ("XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    theirs = python("from huggingface_hub import constants; print(constants.HF_HUB_CACHE)")
    assert hub.snapshots().parents[1] == Path(theirs.strip())


@pytest.mark.parametrize("habit", [{"status": 200}, {"breaks_after": 70_000}], ids=json.dumps)
def test_a_server_may_ignore_ranges_or_break_off(server, habit):
    vars(server).update(habit)
    assert weights.read_encoder(weights.weights_file(), 6)[1] == weights.CHECKSUMS[6]


def test_a_whole_file_in_the_hubs_cache_is_used(server):
    whole = hub.snapshots() / "another-revision" / "model.safetensors"
    whole.parent.mkdir(parents=True)
    whole.write_bytes(server.content)
    assert weights.weights_file() == whole
    assert not server.paths
    whole.write_bytes(server.content[:-1000])
    assert weights.weights_file() != whole


@pytest.mark.parametrize("damage", [flip_last_byte, lambda content: content[:5000], lambda content: b""])
def test_a_damaged_cache_is_fetched_again(server, damage):
    path = weights.weights_file()
    good = path.read_bytes()
    path.write_bytes(damage(good))
    assert weights.weights_file().read_bytes() == good


def test_fetch_checks_what_it_copies_and_replaces_nothing(server, cli, monkeypatch):
    cached, copy = weights.weights_file(), Path("stick/model.safetensors")
    good = cached.read_bytes()
    cached.write_bytes(flip_last_byte(good))
    for _ in range(2):
        cli("fetch", "weights", "-o", "stick")
        assert copy.read_bytes() == good
    shutil.rmtree(hub.snapshots())
    monkeypatch.setenv("PALATO_WEIGHTS", "stick")
    assert weights.weights_file() == copy
    copy.write_bytes(flip_last_byte(good))
    assert "damaged" in cli("fetch", "weights", "-o", "stick", status=1).err
    assert "checksum differs" in cli("fetch", "weights", "-o", "other", status=1).err
    assert copy.read_bytes() == flip_last_byte(good)


def test_wrong_answers_are_named_and_never_cached(server):
    for habit, cause in (
        ({"content": flip_last_byte(server.content)}, "checksum differs"),
        ({"content": b"<html>Sign in</html>", "status": 200}, "sign-in page"),
        ({"status": 403}, "HTTP status 403"),
    ):
        vars(server).update(habit)
        with pytest.raises(PalatoError, match=cause):
            weights.weights_file()
    assert not list(hub.snapshots().glob("*/*"))


def test_a_dead_proxy_is_told_from_a_dead_network(server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed_port()}")
    with pytest.raises(PalatoError, match=r"connection to 127\.0\.0\.1 failed"):
        weights.weights_file()
    monkeypatch.setenv("HTTP_PROXY", f"http://ann:secret@127.0.0.1:{closed_port()}")
    with pytest.raises(PalatoError, match="through the proxy") as caught:
        weights.weights_file()
    assert "secret" not in str(caught.value)


def test_an_untrusted_certificate_is_named(server, monkeypatch, tmp_path):
    needs_program("openssl")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out certificate.pem"
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    server.http.socket = context.wrap_socket(server.http.socket, server_side=True)
    monkeypatch.setenv("HF_ENDPOINT", f"https://127.0.0.1:{server.http.server_port}")
    with pytest.raises(PalatoError, match=r"TLS with 127\.0\.0\.1 failed \(self.signed certificate"):
        weights.weights_file()


def test_disk_errors_are_named(server, monkeypatch, tmp_path):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "cache").touch()
    with pytest.raises(PalatoError, match="cannot be stored here"):
        weights.weights_file()
    (tmp_path / "cache").unlink()
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(PalatoError, match="no space left on device"):
        weights.weights_file()
