"""The layer through which a network learns, and its losses. Its part for phones goes into the model."""

import logging
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from building.encoder import bfloat16
from building.targets import Units
from palato.frontends import learned
from palato.phones.features import FEATURES
from palato.phones.traits import BOUNDARY

_FEATURE_WEIGHT, _BOUNDARY_WEIGHT = 0.25, 1.5
_JOINT_DROPOUT = 0.1  # A unit sometimes lacks a joint trait, so that plain traits also carry phones that are unheard.
_STEPS_PER_LINE = 300


class Answers(NamedTuple):
    """(examples, frames, ...): log-odds as a network gives them, or the probabilities that are wanted of it."""

    units: torch.Tensor
    features: torch.Tensor
    boundaries: torch.Tensor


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

    def forward(self, rows: torch.Tensor, log_priors: torch.Tensor) -> Answers:
        is_kept = ~self.is_joint | (torch.rand(len(self.is_joint)) > _JOINT_DROPOUT)
        matrix = self.matrix * is_kept[:, None]
        with bfloat16():
            scores = functional.linear(rows, matrix.T @ self.traits.weight, matrix.T @ self.traits.bias)
        return Answers(scores.float() + log_priors, self.features(rows), self.boundary(rows)[..., 0])

    def phones_layer(self) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
        """The targets, weight and bias of a model's head for phones."""
        weight = torch.cat([self.traits.weight, self.boundary.weight]).detach().numpy()
        bias = torch.cat([self.traits.bias, self.boundary.bias]).detach().numpy()
        return (*self.units.traits, BOUNDARY), weight.T, bias + np.append(self.units.trait_offsets(), np.float32(0))


def _binary_loss(log_odds: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Summed over the targets that are not NaN."""
    weights = (~wanted.isnan()).float()
    return functional.binary_cross_entropy_with_logits(log_odds, wanted.nan_to_num(), weights, reduction="sum")


def losses(found: Answers, wanted: Answers) -> torch.Tensor:
    """For the units, the features and the boundary, each weighted and per frame."""
    units = -(wanted.units * found.units.log_softmax(-1)).sum()
    features = _FEATURE_WEIGHT * _binary_loss(found.features, wanted.features)
    boundaries = _BOUNDARY_WEIGHT * _binary_loss(found.boundaries, wanted.boundaries)
    return torch.stack([units, features, boundaries]) / found.boundaries.numel()


def log_losses(name: str, history: list[list[float]]) -> None:
    if len(history) % _STEPS_PER_LINE == 0:
        means = np.mean(history[-_STEPS_PER_LINE:], axis=0).round(3)
        logging.info("%s, step %d; losses of units, features and boundaries: %s", name, len(history), means)
