"""Training both networks on the same examples: the adapted encoder from the labels, the spectral one from it too."""

import logging
from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from building import targets
from building.drawing import LENGTHS, Drawer
from building.encoder import BIAS_RATE, TrainableEncoder, bfloat16, schedule
from building.networks import AdaptedNetwork, spectral_network
from building.pieces import joined
from building.targets import Units
from palato.frontends import learned, whisper
from palato.phones.features import FEATURES
from palato.phones.traits import BOUNDARY

_BATCH_SECONDS = 19.2
_ENCODER_RATE, _NEW_RATE = 2e-4, 1.2e-3
_FEATURE_WEIGHT, _BOUNDARY_WEIGHT = 0.25, 1.5
_TAUGHT_SHARE = 0.6  # Of the spectral network's targets, what comes from the adapted encoder.
_LABEL_SMOOTHING = 0.03
_JOINT_DROPOUT = 0.1  # A unit sometimes lacks a joint trait, so that plain traits also carry phones that are unheard.
_LEVEL_SPREAD_DB = 3.0


@dataclass(frozen=True)
class Batch:
    """Each is (examples, frames, ...), but `log_priors`, which is (examples, 1, units)."""

    features: torch.Tensor
    detail: torch.Tensor
    spectra: torch.Tensor
    units: torch.Tensor
    values: torch.Tensor
    boundaries: torch.Tensor
    log_priors: torch.Tensor


def draw_batch(drawer: Drawer, units: Units, seconds: float) -> Batch:
    examples = []
    for _ in range(round(_BATCH_SECONDS / seconds)):
        pieces, clip, kind = drawer.example(seconds)
        samples = joined(pieces)
        samples -= samples.mean()
        levelled = whisper.levelled(samples) * np.float32(10 ** (drawer.rng.normal(0, _LEVEL_SPREAD_DB) / 20))
        inputs = whisper.input_features(levelled), learned.detail(levelled), learned.relative_spectra(samples)
        prior = units.prior if kind in ("held", "other") else units.priors[clip.group]
        wanted = units.of_frames(pieces), targets.frame_features(pieces), targets.frame_boundaries(pieces)
        examples.append((*inputs, *wanted, np.log(prior, dtype=np.float32)[None]))
    return Batch(*(torch.tensor(np.stack(part)) for part in zip(*examples, strict=True)))


class Outputs(nn.Module):
    """From a network's rows to the units' scores, the features and the boundary.

    A group's prior is added to the scores while learning, so they learn what is in the sound, and not the language.
    """

    def __init__(self, units: Units) -> None:
        super().__init__()
        self.units = units
        self.matrix = torch.tensor(units.matrix)
        self.is_joint = torch.tensor([name.startswith("=") for name in units.traits])
        self.traits = nn.Linear(learned.WIDTH, len(units.traits))
        self.features = nn.Linear(learned.WIDTH, len(FEATURES))
        self.boundary = nn.Linear(learned.WIDTH, 1)
        nn.init.zeros_(self.traits.weight)

    def forward(self, rows: torch.Tensor, batch: Batch) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        is_kept = ~self.is_joint | (torch.rand(len(self.is_joint)) > _JOINT_DROPOUT)
        matrix = self.matrix * is_kept[:, None]
        with bfloat16():
            scores = functional.linear(rows, matrix.T @ self.traits.weight, matrix.T @ self.traits.bias)
        return scores.float() + batch.log_priors, self.features(rows), self.boundary(rows)[..., 0]

    def phones_layer(self) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
        """The targets, weight and bias of a model's head for phones."""
        weight = torch.cat([self.traits.weight, self.boundary.weight]).detach().numpy()
        bias = torch.cat([self.traits.bias, self.boundary.bias]).detach().numpy()
        return (*self.units.traits, BOUNDARY), weight.T, bias + np.append(self.units.trait_offsets(), np.float32(0))


def _binary_loss(log_odds: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Summed over the targets that are not NaN."""
    weights = (~wanted.isnan()).float()
    return functional.binary_cross_entropy_with_logits(log_odds, wanted.nan_to_num(), weights, reduction="sum")


def _losses(found: tuple[torch.Tensor, ...], wanted: tuple[torch.Tensor, ...]) -> torch.Tensor:
    """For the units, the features and the boundary, each weighted and per frame."""
    units = -(wanted[0] * found[0].log_softmax(-1)).sum()
    features, boundaries = _binary_loss(found[1], wanted[1]), _binary_loss(found[2], wanted[2])
    return torch.stack([units, _FEATURE_WEIGHT * features, _BOUNDARY_WEIGHT * boundaries]) / found[2].numel()


def _labelled(batch: Batch) -> tuple[torch.Tensor, ...]:
    is_known = (batch.units != targets.UNKNOWN)[..., None]
    shares = (_LABEL_SMOOTHING * batch.log_priors.exp()).expand(-1, batch.units.shape[1], -1).clone()
    shares.scatter_add_(2, batch.units.clamp(min=0)[..., None], torch.full(is_known.shape, 1 - _LABEL_SMOOTHING))
    return shares * is_known, batch.values, batch.boundaries


def _taught(labelled: tuple[torch.Tensor, ...], teacher: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    heard = teacher[0].detach().softmax(-1), teacher[1].detach().sigmoid(), teacher[2].detach().sigmoid()
    return tuple(torch.lerp(own, other, _TAUGHT_SHARE) for own, other in zip(labelled, heard, strict=True))


class Networks(nn.Module):
    def __init__(self, encoder: TrainableEncoder, units: Units) -> None:
        super().__init__()
        quiet = np.zeros(targets.HOP, np.float32)
        self.adapted = AdaptedNetwork(encoder, learned.detail(quiet).shape[1])
        self.spectral = spectral_network(learned.relative_spectra(quiet).shape[1])
        self.adapted_outputs, self.spectral_outputs = Outputs(units), Outputs(units)

    def forward(self, batch: Batch) -> torch.Tensor:
        """The losses of the adapted encoder, then those of the spectral network."""
        with bfloat16():
            adapted, spectral = self.adapted(batch.features, batch.detail), self.spectral(batch.spectra)
        teacher, labelled = self.adapted_outputs(adapted, batch), _labelled(batch)
        pupil = self.spectral_outputs(spectral, batch)
        return torch.stack([_losses(teacher, labelled), _losses(pupil, _taught(labelled, teacher))])


def trained(encoder: TrainableEncoder, drawer: Drawer, units: Units, steps: int) -> Networks:
    networks = Networks(encoder, units)
    new = [values for name, values in networks.named_parameters() if ".encoder." not in name]
    groups = [
        {"params": encoder.tensors.values(), "lr": _ENCODER_RATE, "weight_decay": 0},
        {"params": [encoder.biases], "lr": BIAS_RATE, "weight_decay": 0},
        {"params": new, "lr": _NEW_RATE, "weight_decay": 0.05},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    rates, sums, report_every = schedule(optimiser, steps), Counter(), 150
    for step in range(steps):
        losses = networks(draw_batch(drawer, units, LENGTHS[step % len(LENGTHS)]))
        losses.sum().backward()
        optimiser.step()
        optimiser.zero_grad()
        rates.step()
        sums.update(dict(enumerate(losses.detach().flatten().tolist())))
        if (step + 1) % report_every == 0:
            means = " ".join(f"{total / report_every:.3f}" for total in sums.values())
            logging.info("Step %d of %d; losses of units, features and boundaries: %s", step + 1, steps, means)
            sums.clear()
    return networks.eval()
