"""The first layers of Whisper's encoder (Radford and others, 2022), in 8 bits on ONNX Runtime, at a clip's own length.

The graphs come from `scripts/encoder_graphs.py` and hold no weights. Weights are rounded here, with a scale for each
output; a graph rounds its activations with a scale for each frame, so a frame's rounding depends on no other frame.
"""

import functools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from palato.frontends.spectra import loudness, power_spectra, stacked, triangles, windows

BANDS, WIDTH, HEADS = 80, 512, 8
GRAPHS = Path(__file__).parent / "graphs"
# Weights and activations are rounded to this many steps on each side of zero.
LEVELS = 127
# A few of Whisper's channels are far larger than the rest, and would take all the steps. So before rounding, inputs
# and weights are both mixed by a Hadamard matrix in groups of this many channels, which leaves their product as it is.
MIXED = 16

_SPEECH_DB = -20.0
_FLOOR = -6.0  # Whisper floors its input 80 dB under the clip's peak, which a click would move.
_BLOCK = 32  # Rows that share one window of keys, where attention is banded.
_MASKED = np.float32(-1e9)

Tensors = Mapping[str, np.ndarray]


def levelled(samples: np.ndarray) -> np.ndarray:
    """The clip with its speech at a fixed level, which neither silence nor a click changes."""
    levels = loudness(samples)
    nearby = stacked(levels[:, None], np.arange(-4, 5), slice(0, len(levels)))
    medians = np.partition(nearby, 4, axis=1)[:, 4]
    power = 10 ** (medians.astype(np.float64) / 10)
    level = 20 * np.log10(power.sum() / np.sqrt(power).sum())  # A mean amplitude in which loud frames count most.
    return samples * np.float32(10 ** ((_SPEECH_DB - max(level, -100)) / 20))


@functools.cache
def _filters() -> np.ndarray:
    """80 filters of equal area on Slaney's mel scale, which is linear up to 1 kHz."""
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    return (triangles(np.arange(201) * 40.0, edges) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


def log_mel(frames: np.ndarray) -> np.ndarray:
    """Log10 power (frames, 80) of windows of 400 samples."""
    return np.log10(np.maximum(power_spectra(frames) @ _filters(), np.float32(1e-10)))


def input_features(samples: np.ndarray) -> np.ndarray:
    """The encoder's input (frames, 80) for a levelled clip: its log-mel power, floored and on Whisper's scale."""
    return (np.maximum(log_mel(windows(samples, 400, 160)), np.float32(_FLOOR)) + 4) / 4


class Whisper:
    """`depth` layers from float32 `tensors`, named as `weights.read_encoder` gives them. Threads may share one.

    Without `embed_positions.weight`, no code of position is added. A layer with `layers.K.relative_bias`, of shape
    (8, 2 R + 1), hears only the keys within R rows of a query, and adds column `key - query + R` to their logits.
    """

    def __init__(self, tensors: Tensors, depth: int) -> None:
        self.positions = tensors.get("embed_positions.weight", np.zeros((1, WIDTH), np.float32))
        self._stem = _session("stem", _stem_weights(tensors))
        self._layers = [
            (_session("layer", _layer_weights(tensors, name)), _band(tensors.get(f"{name}.relative_bias")))
            for name in (f"layers.{number}" for number in range(depth))
        ]

    def states(self, features: np.ndarray) -> Iterator[np.ndarray]:
        """Each layer's output (frames / 2, 512) for scaled log-mel `features`. Row j is centred on frame 2 j."""
        (x,) = self._stem.run(None, {"x": np.ascontiguousarray(features, np.float32)})
        x += self.positions[: len(x)]
        for session, band in self._layers:
            attention = _whole_attention(len(x)) if band is None else _banded_attention(len(x), band)
            (x,) = session.run(None, {"x": x, **attention})
            yield x


def _whole_attention(count: int) -> Tensors:
    """The layer graph's inputs for one block in which every row hears every row."""
    rows = np.arange(count, dtype=np.int64)[None]
    return {"queries": rows, "keys": rows, "bias": np.zeros((1, 1, 1, 1), np.float32)}


def _band(relative_bias: np.ndarray | None) -> np.ndarray | None:
    """The bias (heads, queries, keys) of a block, whose keys reach R rows beyond its queries on each side."""
    if relative_bias is None:
        return None
    span = relative_bias.shape[1]
    band = np.full((HEADS, _BLOCK, _BLOCK + span - 1), _MASKED)
    for query in range(_BLOCK):
        band[:, query, query : query + span] = relative_bias
    return band


def _banded_attention(count: int, band: np.ndarray) -> Tensors:
    """The layer graph's inputs for blocks of rows that hear only their neighbours."""
    window = band.shape[2]
    starts = np.arange(0, count, _BLOCK, dtype=np.int64)[:, None]
    keys = starts + np.arange(window) - (window - _BLOCK) // 2
    beyond_clip = np.where((keys < 0) | (keys >= count), _MASKED, np.float32(0))
    return {
        "queries": np.minimum(starts + np.arange(_BLOCK), count - 1),
        "keys": keys.clip(0, count - 1),
        "bias": band[:, None] + beyond_clip[:, None, :],
    }


def _stem_weights(tensors: Tensors) -> Tensors:
    first, second = (tensors[f"{name}.weight"].transpose(0, 2, 1).reshape(WIDTH, -1) for name in ("conv1", "conv2"))
    return {
        "conv1.weight": first.T,
        "conv1.bias": tensors["conv1.bias"],
        **_rounded("conv2", second, tensors["conv2.bias"]),
    }


def _layer_weights(tensors: Tensors, layer: str) -> Tensors:
    def pair(name: str) -> tuple[np.ndarray, np.ndarray]:
        weight = tensors[f"{layer}.{name}.weight"]
        return weight, tensors.get(f"{layer}.{name}.bias", np.zeros(len(weight), np.float32))

    logit_scale = np.float32((WIDTH / HEADS) ** -0.5)
    queries = [tensor * logit_scale for tensor in pair("self_attn.q_proj")]
    weight, bias = map(np.concatenate, zip(queries, pair("self_attn.k_proj"), pair("self_attn.v_proj"), strict=True))
    return {
        **_rounded_after_norm("attend", weight, bias, *pair("self_attn_layer_norm")),
        **_rounded("merge", *pair("self_attn.out_proj")),
        **_rounded_after_norm("widen", *pair("fc1"), *pair("final_layer_norm")),
        **_rounded("narrow", *pair("fc2")),
    }


def _rounded_after_norm(
    name: str, weight: np.ndarray, bias: np.ndarray, gain: np.ndarray, offset: np.ndarray
) -> Tensors:
    """With the norm's offset folded in, and each channel's size shared evenly between its input and its weights."""
    sizes = np.abs(gain) * np.sqrt(np.einsum("oi,oi->i", weight, weight))
    input_gain = np.sqrt(np.maximum(sizes, np.float32(1e-12)))
    return {f"{name}.gain": input_gain, **_rounded(name, weight * (gain / input_gain), bias + weight @ offset)}


def _rounded(name: str, weight: np.ndarray, bias: np.ndarray) -> Tensors:
    """A graph's tensors for a layer with `weight` (outputs, inputs)."""
    mixed = (weight.reshape(-1, MIXED) @ (hadamard() / MIXED)).reshape(weight.shape)
    # Without VNNI, a processor adds the products of two neighbouring inputs (up to 255) in 16 bits. That cannot
    # saturate if the sum of their weights keeps within the levels too, so every processor gets the same integers.
    pairs = mixed[:, ::2] + mixed[:, 1::2]
    peaks = np.maximum(np.abs(mixed).max(axis=1), np.abs(pairs).max(axis=1))
    scale = np.maximum(peaks, np.float32(1e-12)) / LEVELS
    mixed /= scale[:, None]
    whole = np.rint(mixed, out=mixed).astype(np.int8)
    return {f"{name}.weight": whole.T, f"{name}.scale": scale, f"{name}.bias": bias}


def hadamard() -> np.ndarray:
    """Sylvester's symmetric matrix of 1 and -1, whose square is `MIXED` times the identity."""
    numbers = np.arange(MIXED)
    return np.where(np.bitwise_count(numbers[:, None] & numbers) % 2, np.float32(-1), np.float32(1))


def _session(graph: str, weights: Tensors) -> Any:
    # Unless this is set before its import, the runtime sends usage reports to its maker.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # For older builds on Windows, which ignore the variable.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Clips already run side by side.
    options.log_severity_level = 3  # Errors only.
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(np.ascontiguousarray(each)) for each in weights.values()]
    options.add_external_initializers(list(weights), values)
    return onnxruntime.InferenceSession((GRAPHS / f"{graph}.onnx").read_bytes(), options, ["CPUExecutionProvider"])
