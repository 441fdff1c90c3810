"""The first layers of Whisper's encoder (Radford and others, 2022) in NumPy, run on a clip's own length."""

import functools
from collections.abc import Iterator, Mapping

import numpy as np

from palato.frontends.spectra import power_spectra, triangles

WIDTH, _HEADS = 512, 8
_HEAD = WIDTH // _HEADS


@functools.cache
def _filters() -> np.ndarray:
    """80 filters of equal area on Slaney's mel scale, which is linear up to 1 kHz."""
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), 82)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    return (triangles(np.arange(201) * 40.0, edges) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


def log_mel(frames: np.ndarray) -> np.ndarray:
    """Log10 power (frames, 80) of windows of 400 samples."""
    return np.log10(np.maximum(power_spectra(frames) @ _filters(), np.float32(1e-10)))


def _gelu(x: np.ndarray) -> np.ndarray:
    """In place, with erf as the tanh of a fitted odd polynomial: within 3e-5 of the exact function."""
    for rows in range(0, len(x), 32):  # A few rows at a time stay in the cache.
        part = x[rows : rows + 32]
        square = part * part
        square.clip(0, 36, out=square)
        inner = square * np.float32(-3.51516789e-4)
        inner += np.float32(3.70056460e-2)
        inner *= square
        inner += np.float32(0.797507884)
        inner *= part
        np.tanh(inner, out=inner)
        inner += np.float32(1)
        part *= inner
        part *= np.float32(0.5)
    return x


def _standardised(x: np.ndarray) -> np.ndarray:
    centred = x - x.mean(axis=1, keepdims=True)
    centred *= 1 / np.sqrt(np.einsum("ij,ij->i", centred, centred)[:, None] / WIDTH + np.float32(1e-5))
    return centred


def _by_input(weight: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With a row of weights for each input, which BLAS packs faster."""
    return np.ascontiguousarray(weight.T), bias


def _affine(x: np.ndarray, layer: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    result = x @ layer[0]
    result += layer[1]
    return result


class Whisper:
    def __init__(self, tensors: Mapping[str, np.ndarray], depth: int) -> None:
        def linear(name: str, norm: str | None = None, scale: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
            """A layer's weight and bias, with the gain and offset of the norm before it folded in."""
            weight = tensors[f"{name}.weight"]
            bias = tensors.get(f"{name}.bias", np.zeros(len(weight), np.float32))
            if norm is None:
                return weight, bias
            return weight * (tensors[f"{norm}.weight"] * scale), (bias + weight @ tensors[f"{norm}.bias"]) * scale

        self.positions = tensors["embed_positions.weight"]
        self.convolutions = [(w.T.reshape(-1, WIDTH), b) for w, b in map(linear, ("conv1", "conv2"))]
        self.layers = []
        for at in (f"layers.{number}." for number in range(depth)):
            scales = {"q": float(np.log2(np.e)) / _HEAD**0.5, "k": 1.0, "v": 1.0}
            parts = [linear(f"{at}self_attn.{p}_proj", f"{at}self_attn_layer_norm", s) for p, s in scales.items()]
            attend = np.vstack([weight for weight, _ in parts]), np.concatenate([bias for _, bias in parts])
            widen = linear(f"{at}fc1", f"{at}final_layer_norm")
            steps = attend, linear(f"{at}self_attn.out_proj"), widen, linear(f"{at}fc2")
            self.layers.append([_by_input(*step) for step in steps])

    def states(self, features: np.ndarray) -> Iterator[np.ndarray]:
        """Each layer's output (frames / 2, 512) for scaled log-mel `features`. Row j is centred on frame 2 j."""
        x = features
        for stride, layer in enumerate(self.convolutions, 1):
            padded = np.pad(x, ((1, 1), (0, 0)))
            x = _gelu(_affine(np.hstack([padded[k : k + len(x) : stride] for k in range(3)]), layer))
        x += self.positions[: len(x)]
        for attend, merge, widen, narrow in self.layers:
            x = x + _affine(_attention(_affine(_standardised(x), attend)), merge)
            x += _affine(_gelu(_affine(_standardised(x), widen)), narrow)
            yield x


def _attention(projected: np.ndarray) -> np.ndarray:
    result = np.empty((len(projected), WIDTH), np.float32)
    ones = np.ones((len(projected), 1), np.float32)
    for start in range(0, WIDTH, _HEAD):
        queries, keys, values = (projected[:, at + start : at + start + _HEAD] for at in (0, WIDTH, 2 * WIDTH))
        scores = queries @ keys.T
        scores -= scores.max(axis=1, keepdims=True)
        np.exp2(scores.clip(-60, 0, out=scores), out=scores)  # NumPy's clip is three times as fast as its maximum.
        np.divide(scores @ values, scores @ ones, out=result[:, start : start + _HEAD])
    return result
