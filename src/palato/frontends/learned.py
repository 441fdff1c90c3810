"""The bundled models' front ends: networks that `scripts/build_models.py` trained to tell speech sounds apart.

Their weights lie in `networks/`. Users' model files name a network, so a released one is never changed or removed.
"""

import functools
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import safetensors.numpy

from palato.errors import PalatoError
from palato.frontends import weights, whisper
from palato.frontends.base import FrontEnd
from palato.frontends.convolutions import Tensors, convolved, standardised, through_blocks
from palato.frontends.filterbank import RANGE, band_power, span_sums
from palato.frontends.spectra import mel_filters, power_spectra, stacked, windows

NETWORKS = Path(__file__).parent / "networks"
WIDTH = 256
# The adapted encoder's layers, and the one place in Whisper's window that it gives to every frame.
DEPTH, PLACE = 4, 100
# Changes to Whisper's weights are stored in four bits, two to a byte, as this many steps on each side of zero.
CHANGE_STEPS = 7
_PEAK_MEMORY = 100  # Frames over which the loudest sound sets the level.
_REACH_BEHIND, _REACH_AHEAD = 40, 7  # Frames that the spectral network's convolutions read.
_loading = threading.Lock()


def _short_power(samples: np.ndarray) -> np.ndarray:
    """(frames, 24): mel bands of 12 ms windows, which show bursts and edges sharply."""
    return power_spectra(windows(samples, 192, 160), 256) @ mel_filters(256, 24, 60.0, 7600.0)


def detail(levelled: np.ndarray) -> np.ndarray:
    """(frames, 24): what the adapted encoder hears beside Whisper's steps of 20 ms."""
    return np.log10(_short_power(levelled) + np.float32(1e-4))


def relative_spectra(samples: np.ndarray) -> np.ndarray:
    """(frames, 105): the spectral network's input, relative to the loudest sound of the last second.

    A row has a long and a short spectrum, the mean spectrum of that second's louder frames, and the rise of the peak.
    """
    bands = band_power(samples)
    power, frames = bands.mean(axis=1, keepdims=True), slice(0, len(bands))
    peak = stacked(power, np.arange(-_PEAK_MEMORY, 1), frames).max(axis=1, keepdims=True) + np.float32(1e-9)
    shares = np.sqrt(power)
    sums = span_sums(np.hstack([np.log(bands) * shares, shares]), -_PEAK_MEMORY, 0, frames)
    usual = np.exp(sums[:, :-1] / np.maximum(sums[:, -1:], 1e-12))
    spectra = np.hstack([bands, _short_power(samples), usual], dtype=np.float32)
    rise = np.diff(np.log(peak), axis=0, prepend=np.log(peak[:1]))
    return np.hstack([np.log(spectra / peak + np.float32(RANGE / 10)), rise.clip(-5, 5)])


def _file(network: str) -> Path:
    path = NETWORKS / f"{network}.safetensors"
    if path not in NETWORKS.iterdir():
        raise PalatoError(f"this palato has no network named {network!r}; if a newer one wrote the model, upgrade")
    return path


@functools.cache
def _tensors(network: str) -> Tensors:
    stored = safetensors.numpy.load_file(_file(network))
    return {name: each.astype(np.float32) if each.dtype == np.float16 else each for name, each in stored.items()}


def _change(stored: Tensors, name: str) -> np.ndarray:
    """What training added to one of Whisper's tensors, flat."""
    change = stored[f"change.{name}"]
    if change.dtype != np.uint8:
        return change
    steps = np.hstack([change >> 4, change & 15]).astype(np.float32)
    steps -= CHANGE_STEPS
    steps *= stored[f"step.{name}"]
    return steps


@functools.cache
def _adapted_whisper(network: str) -> whisper.Whisper:
    stored, published = _tensors(network), weights.checked_encoder(DEPTH, weights.CHECKSUMS[DEPTH])
    positions = published.pop("embed_positions.weight")
    tensors = {name: values + _change(stored, name).reshape(values.shape) for name, values in published.items()}
    tensors["embed_positions.weight"] = np.broadcast_to(positions[PLACE], positions.shape)
    tensors |= {name: values for name, values in stored.items() if name.endswith(".relative_bias")}
    return whisper.Whisper(tensors, DEPTH)


@dataclass(frozen=True)
class _Learned(FrontEnd):
    network: str

    def __post_init__(self) -> None:
        _file(self.network)
        if self.network.rpartition("-")[0] != self.name:
            raise PalatoError(f"the network {self.network!r} is not one of the front end {self.name}")

    @property
    def width(self) -> int:
        return WIDTH


@dataclass(frozen=True)
class Adapted(_Learned):
    """Four layers of whisper-base, fine-tuned to hear only nearby sound, wherever in a recording it lies."""

    name: ClassVar[str] = "adapted"
    wording: ClassVar[str] = "a fine-tuned Whisper base speech encoder"
    live_step: ClassVar[float] = 0.06
    network: str = "adapted-1"

    @property
    def context(self) -> tuple[float, float]:
        return 0.6, 0.08

    @property
    def file_context(self) -> tuple[float, float]:
        return 0.2, 0.2

    def prepare(self) -> None:
        with _loading:
            _adapted_whisper(self.network)

    def rows(self, samples: np.ndarray, frames: slice) -> np.ndarray:
        self.prepare()
        tensors, encoder, samples = _tensors(self.network), _adapted_whisper(self.network), whisper.levelled(samples)
        *_, state = encoder.states(whisper.input_features(samples))
        state = standardised(state - encoder.positions[0])
        rows = convolved(tensors, "entry", detail(samples))
        # Each of the encoder's rows gives two of these.
        rows += convolved(tensors, "encoded", state).reshape(-1, WIDTH)[: len(rows)]
        return through_blocks(tensors, rows)[frames]


@dataclass(frozen=True)
class Spectral(_Learned):
    """Convolutions on mel spectra, taught by the adapted encoder. They need no download."""

    name: ClassVar[str] = "spectral"
    wording: ClassVar[str] = "a small network on mel spectra"
    network: str = "spectral-1"

    @property
    def context(self) -> tuple[float, float]:
        return (_PEAK_MEMORY + _REACH_BEHIND) / 100 + 0.01, _REACH_AHEAD / 100 + 0.0075

    def rows(self, samples: np.ndarray, frames: slice) -> np.ndarray:
        first, tensors = max(frames.start - _REACH_BEHIND, 0), _tensors(self.network)
        inputs = relative_spectra(samples)[first : frames.stop + _REACH_AHEAD]
        rows = through_blocks(tensors, convolved(tensors, "entry", inputs))
        return rows[frames.start - first : frames.stop - first]
