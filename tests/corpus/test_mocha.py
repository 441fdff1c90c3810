"""Downloads from a server on this computer."""

import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from palato import PalatoError, fetch
from palato.corpus.mocha import fetch_speaker


@pytest.fixture
def server():
    """Its address and the requests that it got. It has fsew0's archive, and refuses any range."""
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w:gz") as file:
        file.addfile(tarfile.TarInfo("a.wav"), io.BytesIO())
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.headers["Range"])
            if "fsew0" not in self.path or self.headers["Range"]:
                self.send_error(416 if "fsew0" in self.path else 404)
                return
            self.send_response(200)
            self.end_headers()
            self.wfile.write(archive.getvalue())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", requests
        running.shutdown()


def test_a_part_longer_than_the_file_is_fetched_anew(server, tmp_path):
    url, requests = server
    (tmp_path / ".fsew0_v1.1.tar.gz.part").write_bytes(bytes(5000))
    assert (fetch_speaker(url, "fsew0", tmp_path, "terms") / "a.wav").exists()
    assert requests == ["bytes=4999-", None]


def test_a_missing_file_is_not_tried_again(server, tmp_path):
    url, requests = server
    with pytest.raises(PalatoError, match="404") as raised:
        fetch_speaker(url, "msak0", tmp_path, "terms")
    assert "resume" not in str(raised.value)
    assert len(requests) == 1


def test_python_fetches_only_under_the_licence(server, tmp_path, monkeypatch):
    monkeypatch.setattr("palato.corpus.mocha.read_licence", lambda _: "the terms")
    url, requests = server
    with pytest.raises(PalatoError, match="the terms"):
        fetch("mocha", tmp_path, speakers="fsew0", url=url)
    assert not requests
    (folder,) = fetch("mocha", tmp_path, speakers="fsew0", url=url, accept_licence=True)
    assert (folder / "a.wav").exists()
