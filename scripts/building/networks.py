"""The two learned front ends in PyTorch, and their export to the tensors that `palato.frontends.learned` reads."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from building.encoder import TrainableEncoder
from palato.frontends import whisper
from palato.frontends.learned import CHANGE_STEPS, WIDTH, detail, relative_spectra

Offsets = Sequence[int]
_ENTRY = (-2, -1, 0, 1, 2)
_ADAPTED_BLOCKS = ((-1, 0, 1), (-2, 0, 2))
# Together with the entry these read 70 ms ahead, which is what live use can wait.
_SPECTRAL_BLOCKS = ((-1, 0, 1), (-4, 0, 2), (-12, -6, 0), (-3, 0, 1), (-16, -8, 0), (-1, 0, 1))
_DROPOUT = 0.05
_ONE_FRAME = np.zeros(160, np.float32)


def _standardised(x: torch.Tensor) -> torch.Tensor:
    return functional.layer_norm(x, x.shape[-1:])


class Convolution(nn.Module):
    """With `scales_input`, each input is standardised by what the first batch shows of it."""

    def __init__(self, inputs: int, outputs: int, offsets: Offsets, *, scales_input: bool = False) -> None:
        super().__init__()
        self.offsets = offsets
        self.linear = nn.Linear(inputs * len(offsets), outputs)
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.register_buffer("is_set", torch.tensor(not scales_input))
        self.scales_input = scales_input

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not self.is_set:
            self.mean, self.spread = x.detach().mean((0, 1)), x.detach().std((0, 1)) + 1e-3
            self.is_set.fill_(True)
        if self.scales_input:
            x = (x - self.mean) / self.spread
        x, frames = x.bfloat16(), x.shape[1]
        behind, ahead = -min(self.offsets), max(self.offsets)
        padded = torch.cat([x[:, :1].expand(-1, behind, -1), x, x[:, -1:].expand(-1, ahead, -1)], 1)
        return self.linear(torch.cat([padded[:, behind + k : behind + k + frames] for k in self.offsets], 2))

    def exported(self, name: str) -> dict[str, np.ndarray]:
        """With the scaling folded in. The bias makes up for the rounding of the weights."""
        weight = (self.linear.weight.detach() / self.spread.repeat(len(self.offsets))).half()
        bias = self.linear.bias.detach() - weight.float() @ self.mean.repeat(len(self.offsets))
        return {
            f"{name}.offsets": np.array(self.offsets),
            f"{name}.weight": weight.T.contiguous().numpy(),
            f"{name}.bias": bias.numpy(),
        }


class Stack(nn.Module):
    def __init__(self, inputs: int, blocks: Sequence[Offsets]) -> None:
        super().__init__()
        self.entry = Convolution(inputs, WIDTH, _ENTRY, scales_input=True)
        self.blocks = nn.ModuleList(Convolution(WIDTH, WIDTH, offsets) for offsets in blocks)

    def forward(self, inputs: torch.Tensor, added: torch.Tensor | float = 0.0) -> torch.Tensor:
        rows = self.entry(inputs).float() + added
        for block in self.blocks:
            rows = rows + block(functional.relu(rows))
        return _standardised(rows)

    def exported(self) -> dict[str, np.ndarray]:
        tensors = self.entry.exported("entry")
        for number, block in enumerate(self.blocks):
            tensors |= block.exported(f"block{number}")
        return tensors


def spectral_network() -> Stack:
    return Stack(relative_spectra(_ONE_FRAME).shape[1], _SPECTRAL_BLOCKS)


class AdaptedNetwork(nn.Module):
    def __init__(self, encoder: TrainableEncoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.encoded = Convolution(whisper.WIDTH, 2 * WIDTH, (0,), scales_input=True)
        self.stack = Stack(detail(_ONE_FRAME).shape[1], _ADAPTED_BLOCKS)

    def forward(self, features: torch.Tensor, details: torch.Tensor) -> torch.Tensor:
        encoded = self.encoded(_standardised(self.encoder(features))).reshape(len(features), -1, WIDTH)
        return self.stack(details, functional.dropout(encoded, _DROPOUT, self.training))

    def exported(self) -> dict[str, np.ndarray]:
        """Of Whisper's weights, only what training changed."""
        tensors = self.stack.exported() | self.encoded.exported("encoded")
        published = TrainableEncoder(is_local=False).named_tensors()
        for name, values in self.encoder.named_tensors().items():
            tensors |= _stored_change(name, values - published[name])
        for layer, bias in enumerate(self.encoder.biases.detach().numpy()):
            tensors[f"layers.{layer}.relative_bias"] = bias
        return tensors


def _stored_change(name: str, change: np.ndarray) -> dict[str, np.ndarray]:
    """A matrix in four bits, with a step for each row; a row's first half lies in the bytes' high bits."""
    if change.ndim == 1:
        return {f"change.{name}": change}
    change = change.reshape(len(change), -1)
    step = np.maximum(np.quantile(np.abs(change), 0.997, axis=1, keepdims=True), 1e-9) / CHANGE_STEPS
    steps = (np.rint(change / step).clip(-CHANGE_STEPS, CHANGE_STEPS) + CHANGE_STEPS).astype(np.uint8)
    high, low = np.hsplit(steps, 2)
    return {f"change.{name}": high << 4 | low, f"step.{name}": step.astype(np.float32)}
