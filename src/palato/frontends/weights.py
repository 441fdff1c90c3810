"""The speech encoder's weights: from a folder that the user names, the local cache, or once from the model hub."""

import functools
import hashlib
import logging
import os
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from palato.errors import PalatoError

REPOSITORY, FILE = "openai/whisper-base", "model.safetensors"
FOLDER_VARIABLE = "PALATO_WEIGHTS"
_PREFIX = "model.encoder."
_log = logging.getLogger("palato")


def weights_file() -> Path:
    """Only a first use without a named folder touches the network."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        if not (path := Path(folder) / FILE).is_file():
            raise PalatoError(
                f"{folder}: holds no {FILE}; `palato fetch weights -o FOLDER` writes it, or use --model light"
            )
        return path
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub

    if isinstance(cached := huggingface_hub.try_to_load_from_cache(REPOSITORY, FILE), str):
        return Path(cached)
    _log.info("Downloading the speech encoder once: %s, 290 MB, from huggingface.co.", REPOSITORY)
    huggingface_hub.logging.set_verbosity_error()
    try:
        return Path(huggingface_hub.hf_hub_download(REPOSITORY, FILE))
    except Exception as error:  # The hub's client lets the errors of its changing HTTP libraries through.
        raise PalatoError(
            f"the speech encoder's weights ({REPOSITORY}) are not on this computer and could not be downloaded; "
            "connect once, name a folder that holds them with --weights, or use --model light"
        ) from error


def read_encoder(path: Path, layers: int) -> tuple[dict[str, np.ndarray], str]:
    """The encoder's tensors up to a layer, and their SHA-256."""
    wanted = tuple(_PREFIX + name for name in ("conv", "embed_positions", *(f"layers.{k}." for k in range(layers))))
    checksum, tensors = hashlib.sha256(), {}
    try:
        with safe_open(path, "np") as file:
            for name in sorted(name for name in file.keys() if name.startswith(wanted)):  # noqa: SIM118
                tensors[name.removeprefix(_PREFIX)] = tensor = file.get_tensor(name)
                checksum.update(tensor.data)
    except (SafetensorError, TypeError) as error:
        raise PalatoError(f"{path}: the encoder's weights are truncated or damaged; fetch them again") from error
    return tensors, checksum.hexdigest()


@functools.cache
def checked_encoder(layers: int, checksum: str) -> dict[str, np.ndarray]:
    tensors, found = read_encoder(path := weights_file(), layers)
    if found != checksum:
        raise PalatoError(f"{path}: these are not the weights that the model was trained on (the checksum differs)")
    return tensors
