"""Downloading MOCHA-TIMIT: resumably, and unpacking nothing but plain files."""

import gzip
import http.client
import shutil
import tarfile
import urllib.error
import urllib.request
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import Any

from palato import progress
from palato.errors import PalatoError, naming

URL = "https://data.cstr.ed.ac.uk/mocha/"
SPEAKERS = ("fsew0", "msak0")
_MOST_BYTES, _MOST_MEMBERS = 4 * 2**30, 20_000
_ATTEMPTS = 3
_SERVER_ERRORS = HTTPStatus.INTERNAL_SERVER_ERROR
_TRY_LATER = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class _Refused(PalatoError):
    """The server's answer would be the same on another try."""

    def __init__(self, url: str, error: urllib.error.HTTPError) -> None:
        super().__init__(f"{url}: the server answers {error.code} ({error.reason}); check the address and the speaker")
        self.status = error.code


@contextmanager
def _opened(folder_url: str, name: str, start: int = 0) -> Iterator[Any]:
    url = f"{folder_url.rstrip('/')}/{name}"
    if not url.startswith(("https://", "http://")):
        raise PalatoError(f"{folder_url}: not a web address")
    try:
        request = urllib.request.Request(url, headers={"Range": f"bytes={start}-"} if start else {})
        with urllib.request.urlopen(request, timeout=60) as response:
            yield response
    except (urllib.error.URLError, http.client.HTTPException, ConnectionError, TimeoutError) as error:
        if isinstance(error, urllib.error.HTTPError) and error.code < _SERVER_ERRORS and error.code not in _TRY_LATER:
            raise _Refused(url, error) from error
        raise PalatoError(
            f"{url}: the download failed ({getattr(error, 'reason', error)}); run the command again to resume"
        ) from error


def read_licence(url: str) -> str:
    with _opened(url, "LICENCE.txt") as response:
        return str(response.read(2**17), "latin-1")


def _download(url: str, name: str, partial: Path) -> None:
    # Asking for the last byte again keeps the range valid when the file is already whole.
    start = max(partial.stat().st_size - 1, 0) if partial.exists() else 0
    with _opened(url, name, start) as response, partial.open("ab") as file, progress.bar(name) as report:
        done = file.truncate(start if response.status == HTTPStatus.PARTIAL_CONTENT else 0)
        size = done + int(response.headers.get("Content-Length", 0))
        while done <= _MOST_BYTES and (chunk := response.read(2**18)):
            done += file.write(chunk)
            report(done / max(size, done))
        if done < size:
            raise ConnectionError("the connection closed early")


def _unpack(archive: Path, folder: Path) -> None:
    size = 0
    with tarfile.open(archive, "r:gz") as members:
        for count, member in enumerate(members):
            path, size = PurePosixPath(member.name), size + member.size
            is_plain = (member.isfile() or member.isdir()) and not {"\\", ":"} & set(member.name)
            if not is_plain or path.is_absolute() or ".." in path.parts or size > _MOST_BYTES or count > _MOST_MEMBERS:
                raise tarfile.TarError(f"its member {member.name!r} is unsafe to unpack")
            if source := members.extractfile(member):
                with (folder / path.name).open("wb") as file:
                    shutil.copyfileobj(source, file)
        while members.fileobj.read(2**20):
            pass  # Gzip checks its sum only at the end.


def fetch_speaker(url: str, speaker: str, folder: Path, licence: str) -> Path:
    """`folder/speaker`, which appears only when it is whole. One that exists is left as it is."""
    if not speaker.isalnum():
        raise PalatoError(f"no speaker is named {speaker!r}; choose from {', '.join(SPEAKERS)}")
    name, target = f"{speaker}_v1.1.tar.gz", folder / speaker
    if target.exists():
        return target
    partial, draft = folder / f".{name}.part", folder / f".{speaker}.unpacking"
    folder.mkdir(parents=True, exist_ok=True)
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            _download(url, name, partial)
            break
        except _Refused as refusal:
            if refusal.status != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE or not partial.exists():
                raise
            partial.unlink()  # It is longer than the server's file, so it is part of another.
            _download(url, name, partial)
            break
        except PalatoError:
            if not attempts_left:
                raise
    with naming(name):
        try:
            draft.mkdir(exist_ok=True)
            _unpack(partial, draft)
            (draft / "LICENCE.txt").write_text(licence, encoding="utf-8")
            draft.rename(target)
        except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            partial.unlink()
            raise PalatoError(f"the archive is damaged and was deleted: {error}") from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    partial.unlink()
    return target
