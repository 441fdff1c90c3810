"""Fine-tuning the adapted encoder on the labels. Each of its batches is also a lesson for the spectral network."""

import multiprocessing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from building import pupil, targets
from building.drawing import LENGTHS, Drawer
from building.encoder import BIAS_RATE, bfloat16, schedule
from building.networks import AdaptedNetwork
from building.outputs import Answers, Outputs, log_losses, losses
from building.pieces import joined
from building.targets import Units
from palato.frontends import learned, whisper

_BATCH_SECONDS = 19.2
_ENCODER_RATE, _NEW_RATE = 2e-4, 1e-3
_TAUGHT_SHARE = 0.7  # Of the spectral network's targets, what comes from the adapted encoder.
_LABEL_SMOOTHING = 0.03
_LEVEL_SPREAD_DB = 3.0
# Late training also learns the labels' errors, and these few speakers. So the weights are taken part of the way back
# to those of an early step, which does better on new speakers and languages than either end.
_EARLY_SHARE, _WAY_BACK = 0.14, 0.4


class Trained(NamedTuple):
    """A network as its file holds it, and the targets, weight and bias of its layer for phones."""

    tensors: dict[str, np.ndarray]
    phones_layer: tuple[tuple[str, ...], np.ndarray, np.ndarray]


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


def _labelled(batch: Batch) -> Answers:
    is_known = (batch.units != targets.UNKNOWN)[..., None]
    shares = (_LABEL_SMOOTHING * batch.log_priors.exp()).expand(-1, batch.units.shape[1], -1).clone()
    shares.scatter_add_(2, batch.units.clamp(min=0)[..., None], torch.full(is_known.shape, 1 - _LABEL_SMOOTHING))
    return Answers(shares * is_known, batch.values, batch.boundaries)


@torch.no_grad()
def _lesson(batch: Batch, labelled: Answers, found: Answers) -> pupil.Lesson:
    heard = found.units.softmax(-1), found.features.sigmoid(), found.boundaries.sigmoid()
    wanted = [torch.lerp(own, other, _TAUGHT_SHARE) for own, other in zip(labelled, heard, strict=True)]
    return pupil.Lesson(*(part.half().numpy() for part in (batch.spectra, batch.log_priors, *wanted)))


def trained(network: AdaptedNetwork, outputs: Outputs, drawer: Drawer, steps: int) -> tuple[Trained, Trained]:
    """The adapted network and its pupil, each trained on a core of its own."""
    torch.set_num_threads(1)
    processes = multiprocessing.get_context("spawn")
    lessons, results = processes.Queue(), processes.Queue()
    processes.Process(target=pupil.learn, args=(outputs.units, steps, lessons, results), daemon=True).start()
    new = [*network.encoded.parameters(), *network.stack.parameters(), *outputs.parameters()]
    groups = [
        {"params": network.encoder.tensors.values(), "lr": _ENCODER_RATE, "weight_decay": 0},
        {"params": [network.encoder.biases], "lr": BIAS_RATE, "weight_decay": 0},
        {"params": new, "lr": _NEW_RATE, "weight_decay": 0.05},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    rates, history = schedule(optimiser, steps), []
    parameters = [*network.parameters(), *outputs.parameters()]
    network.train()
    for step in range(steps):
        if step == int(_EARLY_SHARE * steps):
            early = [values.detach().clone() for values in parameters]
        batch = draw_batch(drawer, outputs.units, LENGTHS[step % len(LENGTHS)])
        with bfloat16():
            rows = network(batch.features, batch.detail)
        labelled, found = _labelled(batch), outputs(rows, batch.log_priors)
        loss = losses(found, labelled)
        loss.sum().backward()
        optimiser.step()
        optimiser.zero_grad()
        rates.step()
        lessons.put(_lesson(batch, labelled, found))
        history.append(loss.tolist())
        log_losses("Adapted encoder", history)
    for values, before in zip(parameters, early, strict=True):
        values.detach().lerp_(before, _WAY_BACK)
    return Trained(network.exported(), outputs.phones_layer()), Trained(*results.get())
