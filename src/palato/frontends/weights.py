"""The speech encoder's weights: from a folder that the user names, the local cache, or once from the model hub.

Wherever they come from, they are checked before use. Only a first use without a named folder touches the network.
"""

import hashlib
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from palato.errors import PalatoError
from palato.formats.files import atomic
from palato.frontends import hub

FOLDER_VARIABLE = "PALATO_WEIGHTS"
# The SHA-256 of whisper-base's encoder up to each layer.
CHECKSUMS = {
    1: "db995279896947ed91e76726831f4ac650fe30beb9e42f76322eb6f0a4dee207",
    2: "e07ab79daea73e79e5dc4468bb03efa0446ad6e8c6a8ba1a2e87aa2778902dbf",
    3: "780d0f61eb1230b9b92af90ba9799bb6ee868fcd53b670285fb3465a1e63cc42",
    4: "2b294cf7c50dfae2dd72a502eb23ab856f14ac01133b136e8d718133cd8c6900",
    5: "5e8e4c5e80acb8caaad7452e42a36e8d11839c1c9dd2435d43aa74631465a4ce",
    6: "e7bfb18b3e35a1892f6afdbbc524354da34934dafe2c9c7c44e148666fe7569b",
}
ALL_LAYERS = max(CHECKSUMS)
_PREFIX = "model.encoder."
_OWN_FILE = "palato-encoder.safetensors"  # In the hub's cache, the part of its file that palato downloaded.
_log = logging.getLogger("palato")

Tensors = dict[str, np.ndarray]


def checked_encoder(layers: int, checksum: str) -> Tensors:
    """The encoder's tensors up to a layer, which have this SHA-256."""
    return _found(layers, checksum)[1]


def weights_file(layers: int = ALL_LAYERS) -> Path:
    """A file that holds the published encoder up to a layer."""
    return _found(layers, CHECKSUMS[layers])[0]


def copy_to(folder: Path) -> Path:
    """Make `folder` one that `--weights` takes. The copy is read back and checked; no file is replaced."""
    path, checksum = folder / hub.FILE, CHECKSUMS[ALL_LAYERS]
    if path.exists():
        if _intact(path, ALL_LAYERS, checksum) is None:
            raise PalatoError(f"{path}: is damaged or is another file; delete it, or choose another folder")
    else:
        _write(checked_encoder(ALL_LAYERS, checksum), ALL_LAYERS, path)
    return path


def read_encoder(path: Path, layers: int) -> tuple[Tensors, str]:
    """The encoder's tensors up to a layer, and their SHA-256."""
    try:
        with safe_open(path, "np") as file:
            names = [name for name in file.keys() if name.startswith(_wanted(layers))]  # noqa: SIM118
            tensors = {name.removeprefix(_PREFIX): file.get_tensor(name) for name in names}
    except (SafetensorError, TypeError) as error:
        raise PalatoError(f"{path}: the encoder's weights are truncated or damaged; fetch them again") from error
    return tensors, _checksum(tensors)


def _wanted(layers: int) -> tuple[str, ...]:
    """How the names of the tensors up to a layer begin."""
    return tuple(_PREFIX + name for name in ("conv", "embed_positions", *(f"layers.{k}." for k in range(layers))))


def _checksum(tensors: Mapping[str, np.ndarray]) -> str:
    checksum = hashlib.sha256()
    for name in sorted(tensors):
        checksum.update(tensors[name].data)
    return checksum.hexdigest()


def _intact(path: Path, layers: int, checksum: str) -> Tensors | None:
    with suppress(PalatoError, OSError):
        tensors, found = read_encoder(path, layers)
        if found == checksum:
            return tensors
    return None


def _found(layers: int, checksum: str) -> tuple[Path, Tensors]:
    if folder := os.environ.get(FOLDER_VARIABLE):
        return _from_folder(Path(folder), layers, checksum)
    snapshots = hub.snapshots()
    own = snapshots / hub.REVISION / _OWN_FILE
    # Other programs may have cached the whole file, under any revision.
    cached = [path for path in (own, *snapshots.glob(f"*/{hub.FILE}")) if path.is_file()]
    for path in cached:
        if tensors := _intact(path, layers, checksum):
            return path, tensors
    if checksum != CHECKSUMS[layers]:
        raise PalatoError(f"the model was not trained on {hub.REPOSITORY}; name its weights' folder with --weights")
    if cached:
        _log.info("The cached speech encoder is damaged, or lacks a layer that is needed now.")
    return own, _download(layers, own)


def _from_folder(folder: Path, layers: int, checksum: str) -> tuple[Path, Tensors]:
    path = folder / hub.FILE
    if not path.is_file():
        raise PalatoError(
            f"{folder}: holds no {hub.FILE}; `palato fetch weights -o FOLDER` writes it, or use --model light"
        )
    tensors, found = read_encoder(path, layers)
    if found != checksum:
        raise PalatoError(f"{path}: these are not the weights that the model was trained on (the checksum differs)")
    return path, tensors


def _download(layers: int, path: Path) -> Tensors:
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path.parents[2] / "palato.lock")
        lock.acquire()
    except OSError as error:
        raise PalatoError(
            f"{path.parent}: the speech encoder's weights cannot be stored here ({error.strerror}); "
            "set HF_HOME to a folder that can be written, use --weights, or use --model light"
        ) from error
    try:
        # Another process may have fetched them while this one waited.
        if tensors := _intact(path, layers, CHECKSUMS[layers]):
            return tensors
        tensors = {name.removeprefix(_PREFIX): each for name, each in hub.download(_wanted(layers)).items()}
        if _checksum(tensors) != CHECKSUMS[layers]:
            raise hub.failure("what arrived is damaged, as its checksum differs")
        _write(tensors, layers, path)
        return tensors
    finally:
        lock.release()


def _write(tensors: Tensors, layers: int, path: Path) -> None:
    with atomic(path) as draft:
        draft.write_bytes(safetensors.numpy.save({_PREFIX + name: each for name, each in tensors.items()}))
        if _intact(draft, layers, CHECKSUMS[layers]) is None:
            raise PalatoError("the disk gave back other bytes than were written")
