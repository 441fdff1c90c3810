"""Whisper's first layers in PyTorch, and their change into an encoder that hears only what is near.

As published, each frame carries the code of its place in the clip and attends to the whole clip. So its output moves
when the sound moves, and it leans on the word that it expects. The *local* encoder gives every frame one and the same
place, and has a bias for each offset within REACH in its stead. It first learns to imitate the published one.
"""

import logging
from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from palato.frontends import weights
from palato.frontends.learned import DEPTH, PLACE

HEADS = 8
REACH = 32  # Frames of 20 ms on each side.
_BIAS_ROUNDS = 5
_IMITATION_RATE, BIAS_RATE = 3e-4, 1e-2


def bfloat16() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16)


def schedule(optimiser: torch.optim.Optimizer, steps: int) -> torch.optim.lr_scheduler.LambdaLR:
    """A short rise, then a straight fall to nothing."""
    rise = max(steps // 40, 15)
    return torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / rise, 1 - step / (steps + 1)))


class TrainableEncoder(nn.Module):
    def __init__(self, *, is_local: bool) -> None:
        super().__init__()
        self.is_local = is_local
        published = dict(weights.read_encoder(weights.weights_file(), DEPTH)[0])
        self.positions = torch.tensor(published.pop("embed_positions.weight"))
        self.tensors = nn.ParameterDict(
            {name.replace(".", "/"): nn.Parameter(torch.tensor(values)) for name, values in published.items()}
        )
        self.biases = nn.Parameter(torch.zeros(DEPTH, HEADS, 2 * REACH + 1))

    def named_tensors(self) -> dict[str, np.ndarray]:
        return {name.replace("/", "."): values.detach().numpy() for name, values in self.tensors.items()}

    def _pair(self, name: str) -> tuple[torch.Tensor, torch.Tensor | None]:
        return self.tensors[f"{name}/weight"], self.tensors.get(f"{name}/bias")

    def _linear(self, x: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(x, *self._pair(name))

    def _norm(self, x: torch.Tensor, name: str) -> torch.Tensor:
        return functional.layer_norm(x, x.shape[-1:], *self._pair(name))

    def forward(self, features: torch.Tensor, attention: list[torch.Tensor] | None = None) -> torch.Tensor:
        """(clips, frames, 80) to (clips, frames / 2, 512). Each layer's attention is added to `attention`."""
        x = functional.gelu(functional.conv1d(features.transpose(1, 2), *self._pair("conv1"), padding=1))
        x = functional.gelu(functional.conv1d(x, *self._pair("conv2"), padding=1, stride=2)).transpose(1, 2)
        clips, frames, _ = x.shape
        positions = self.positions[PLACE] if self.is_local else self.positions[:frames]
        offsets = torch.arange(frames)[None] - torch.arange(frames)[:, None]
        x = x.contiguous() + positions
        for layer in range(DEPTH):
            at = f"layers/{layer}/"
            normed = self._norm(x, at + "self_attn_layer_norm").bfloat16()
            queries, keys, values = (
                self._linear(normed, f"{at}self_attn/{part}_proj").view(clips, frames, HEADS, -1).transpose(1, 2)
                for part in "qkv"
            )
            logits = (queries / queries.shape[-1] ** 0.5) @ keys.transpose(2, 3)
            if self.is_local:
                bias = self.biases[layer][:, offsets.clamp(-REACH, REACH) + REACH]
                logits = logits + bias.masked_fill(offsets.abs() > REACH, -1e4).bfloat16()
            shares = logits.softmax(-1)
            if attention is not None:
                attention.append(shares)
            x = x + self._linear((shares @ values).transpose(1, 2).flatten(2), at + "self_attn/out_proj")
            widened = functional.gelu(self._linear(self._norm(x, at + "final_layer_norm"), at + "fc1"))
            x = x + self._linear(widened, at + "fc2")
        return x - positions


def _attention_by_offset(encoder: TrainableEncoder, features: torch.Tensor, layer: int) -> torch.Tensor:
    """(heads, 2 REACH + 1): the log of each offset's share of the attention within reach."""
    attention: list[torch.Tensor] = []
    with torch.no_grad(), bfloat16():
        encoder(features, attention)
    shares = attention[layer].float()
    means = torch.stack([shares.diagonal(offset, 2, 3).mean((0, 2)) for offset in range(-REACH, REACH + 1)], 1)
    return (means / means.sum(1, keepdim=True)).log()


def localised(batch: Callable[[], torch.Tensor], steps: int) -> TrainableEncoder:
    """A local encoder whose output is near the published one's on the log-mel features that `batch` gives."""
    published, local, first = TrainableEncoder(is_local=False), TrainableEncoder(is_local=True), batch()
    for layer in range(DEPTH):
        wanted = _attention_by_offset(published, first, layer)
        for _ in range(_BIAS_ROUNDS):
            local.biases.data[layer] += wanted - _attention_by_offset(local, first, layer)
    groups = [{"params": local.tensors.values(), "lr": _IMITATION_RATE}, {"params": [local.biases], "lr": BIAS_RATE}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
    rates = schedule(optimiser, steps)
    spread = None
    for step in range(steps):
        features = batch()
        with bfloat16():
            with torch.no_grad():
                wanted = published(features)
            found = local(features)
        if spread is None:
            spread = wanted.std((0, 1))
        loss = functional.smooth_l1_loss(found / spread, wanted / spread)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        rates.step()
        if step % 100 == 0:
            logging.info("Imitating the published encoder, step %d of %d: loss %.3f", step, steps, loss.item())
    return local
