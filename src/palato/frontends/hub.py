"""Some of whisper-base's tensors from the model hub, by byte ranges of its one file at a pinned revision.

It keeps to the variables and the cache that Hugging Face documents. Their client fetches only whole files.
"""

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
_PIECE, _TIMEOUT_SECONDS = 2**16, 30
_log = logging.getLogger("palato")


def snapshots() -> Path:
    """The folder of the hub's cache that holds a folder for each revision."""
    variable = os.environ.get
    home = variable("HF_HOME") or Path(variable("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    cache = variable("HF_HUB_CACHE") or variable("HUGGINGFACE_HUB_CACHE") or Path(home, "hub")
    return Path(os.path.expandvars(cache), f"models--{REPOSITORY.replace('/', '--')}", "snapshots").expanduser()


def failure(cause: str) -> PalatoError:
    return PalatoError(
        f"the speech encoder's weights ({REPOSITORY}) are not on this computer and could not be downloaded: {cause}; "
        "connect once, name a folder that holds them with --weights, or use --model light"
    )


def download(prefixes: tuple[str, ...]) -> dict[str, np.ndarray]:
    """The float32 tensors whose names begin with one of `prefixes`. They lie side by side in the file."""
    from http.client import HTTPException

    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise failure("HF_HUB_OFFLINE forbids it")
    endpoint = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
    url = f"{endpoint.rstrip('/')}/{REPOSITORY}/resolve/{REVISION}/{FILE}"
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
    except (OSError, HTTPException, EOFError, ValueError) as error:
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
    import ssl
    import urllib.request

    import truststore

    # The system's own certificates include those with which a hospital or a university inspects its traffic.
    opener = urllib.request.build_opener(
        urllib.request.HTTPSHandler(context=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    )
    request = urllib.request.Request(url, headers={"Range": f"bytes={start}-{stop - 1}", "User-Agent": "palato"})
    with opener.open(request, timeout=float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or _TIMEOUT_SECONDS)) as response:
        position = start if response.status == HTTPStatus.PARTIAL_CONTENT else 0
        while position < stop:
            if not (piece := response.read1(_PIECE)):
                raise EOFError
            yield piece[max(start - position, 0) : stop - position]
            position += len(piece)


def _cause(error: BaseException, url: str) -> str:
    """Why a download failed, in words that tell a user or their IT department where to look."""
    import ssl
    import urllib.error
    import urllib.request

    scheme, host = urlsplit(url).scheme, urlsplit(url).hostname or url
    has_proxy = scheme in urllib.request.getproxies() and not urllib.request.proxy_bypass(host)
    reason = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(reason, ssl.SSLError):
        detail = getattr(reason, "verify_message", None) or reason
        return f"TLS with {host} failed ({detail}; this computer may lack your network's certificate)"
    if isinstance(error, EOFError | json.JSONDecodeError | UnicodeDecodeError):
        return f"{host} sent something other than the whole file, as a network's sign-in page would"
    if isinstance(error, urllib.error.HTTPError):
        return f"{'the proxy or ' if has_proxy else ''}{host} answered with HTTP status {error.code}"
    if has_proxy:
        return f"the connection through the proxy failed ({reason}; see {scheme.upper()}_PROXY)"
    return f"the connection to {host} failed ({reason})"
