"""Some of whisper-base's tensors from the model hub, by byte ranges of its one file at a pinned revision."""

import json
import logging
import os
from collections.abc import Callable, Iterator
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from palato import progress
from palato.errors import PalatoError

REPOSITORY, FILE = "openai/whisper-base", "model.safetensors"
REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
# A safetensors file starts with the length of its JSON index, in 8 bytes. At this revision the index ends here.
_INDEX_START, _INDEX_STOP = 8, 28_256
_ATTEMPTS = 3  # For a transfer that breaks off. Each goes on where the last one ended.
_log = logging.getLogger("palato")


def snapshots() -> Path:
    """The folder of the hub's cache that holds a folder for each revision."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE) / f"models--{REPOSITORY.replace('/', '--')}" / "snapshots"


def failure(cause: str) -> PalatoError:
    return PalatoError(
        f"the speech encoder's weights ({REPOSITORY}) are not on this computer and could not be downloaded: {cause}; "
        "connect once, name a folder that holds them with --weights, or use --model light"
    )


def download(prefixes: tuple[str, ...]) -> dict[str, np.ndarray]:
    """The float32 tensors whose names begin with one of `prefixes`. They lie side by side in the file."""
    import huggingface_hub

    url = huggingface_hub.hf_hub_url(REPOSITORY, FILE, revision=REVISION)
    try:
        index = json.loads(_bytes(url, _INDEX_START, _INDEX_STOP))
        wanted = {name: entry for name, entry in index.items() if name.startswith(prefixes)}
        first = min(entry["data_offsets"][0] for entry in wanted.values())
        last = max(entry["data_offsets"][1] for entry in wanted.values())
        megabytes, host = (last - first) / 1e6, urlsplit(url).hostname
        _log.info("Downloading the speech encoder once: %.0f MB of %s, from %s.", megabytes, REPOSITORY, host)
        with progress.bar("Downloading") as report:
            content = memoryview(_bytes(url, _INDEX_STOP + first, _INDEX_STOP + last, report))
        tensors = {}
        for name, entry in wanted.items():
            start, stop = entry["data_offsets"]
            tensors[name] = np.frombuffer(content[start - first : stop - first], "<f4").reshape(entry["shape"])
    except Exception as error:  # The hub's client lets the errors of its changing HTTP libraries through.
        raise failure(_cause(error, url)) from error
    return tensors


def _bytes(url: str, start: int, stop: int, report: Callable[[float], None] = lambda share: None) -> bytearray:
    content = bytearray()
    for attempt in range(1, _ATTEMPTS + 1):
        before = len(content)
        try:
            for piece in _pieces(url, start + before, stop):
                content += piece
                report(len(content) / (stop - start))
            break
        except Exception:
            if len(content) == before or attempt == _ATTEMPTS:
                raise
    return content


def _pieces(url: str, start: int, stop: int) -> Iterator[bytes]:
    """A range of the file as it arrives, also from a server that ignores ranges and sends it all."""
    from huggingface_hub import constants, get_session

    headers = {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
    with get_session().stream("GET", url, headers=headers, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT) as response:
        response.raise_for_status()
        position = start if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0
        for piece in response.iter_bytes():
            yield piece[max(start - position, 0) : stop - position]
            position += len(piece)
            if position >= stop:
                return
    raise EOFError


def _cause(error: BaseException, url: str) -> str:
    """Why a download failed, in words that tell a user or their IT department where to look."""
    import ssl
    import urllib.request

    from huggingface_hub.errors import OfflineModeIsEnabled

    chain = [error]
    while earlier := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(earlier)
    scheme, host = urlsplit(url).scheme, urlsplit(url).hostname or ""
    status = getattr(getattr(error, "response", None), "status_code", None)
    has_proxy = bool({scheme, "all"} & set(urllib.request.getproxies())) and not urllib.request.proxy_bypass(host)
    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE forbids it"
    if tls := next((each for each in chain if isinstance(each, ssl.SSLError)), None):
        reason = getattr(tls, "verify_message", None) or tls.reason
        return f"TLS with {host} failed ({reason}; SSL_CERT_FILE can name your network's certificates)"
    if isinstance(error, EOFError | json.JSONDecodeError | UnicodeDecodeError):
        return f"{host} sent something other than the whole file, as a network's sign-in page would"
    if status:
        return f"{'the proxy or ' if has_proxy else ''}{host} answered with HTTP status {status}"
    if has_proxy:
        return f"the connection through the proxy failed ({error}; see {scheme.upper()}_PROXY)"
    return f"the connection to {host} failed ({error})"
