"""How a model knows the recordings that it was trained on, under any name and in any lossless format."""

import hashlib

import numpy as np


class SoundHash:
    """Of float32 samples at 16 kHz, however they are cut into blocks. Model files hold these, so it never changes."""

    def __init__(self) -> None:
        self._state = hashlib.blake2b(digest_size=8)

    def update(self, samples: np.ndarray) -> None:
        self._state.update(np.ascontiguousarray(samples).data)

    @property
    def value(self) -> int:
        return int.from_bytes(self._state.digest())


def sound_hash(samples: np.ndarray) -> int:
    whole = SoundHash()
    whole.update(samples)
    return whole.value
