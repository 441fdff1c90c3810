"""Teaching the spectral network from the adapted encoder's answers, on another core while the encoder learns."""

from collections import defaultdict
from multiprocessing import Queue
from typing import NamedTuple

import numpy as np
import torch

from building.encoder import bfloat16, schedule
from building.networks import spectral_network
from building.outputs import Answers, Outputs, log_losses, losses
from building.targets import Units

_STEPS_PER_LESSON, _LESSONS_PER_STEP = 2, 2
_RECENT = 0.6  # Steps draw on this latest share of the lessons, as the teacher improves.
_RATE = 2e-3


class Lesson(NamedTuple):
    """One batch of the teacher's, in 16 bits: the pupil's inputs, then the answers that are wanted."""

    spectra: np.ndarray
    log_priors: np.ndarray
    units: np.ndarray
    features: np.ndarray
    boundaries: np.ndarray


def _mixed(lessons: list[Lesson], rng: np.random.Generator) -> list[torch.Tensor]:
    """A batch of single examples from lessons of one length."""
    size = len(lessons[0].spectra)
    chosen = rng.integers(int((1 - _RECENT) * len(lessons)), len(lessons), _LESSONS_PER_STEP * size)
    examples = [
        [part[row] for part in lessons[at]]
        for at, row in zip(chosen, rng.integers(size, size=len(chosen)), strict=True)
    ]
    return [torch.tensor(np.stack(part)).float() for part in zip(*examples, strict=True)]


def learn(units: Units, count: int, lessons: Queue, results: Queue) -> None:
    """Take `count` lessons, then give the network's tensors and its layer for phones."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng, by_length, history = np.random.default_rng(0), defaultdict(list), []
    network, outputs = spectral_network(), Outputs(units)
    matrices = [values for values in network.parameters() if values.ndim == 2]
    others = [*(values for values in network.parameters() if values.ndim != 2), *outputs.parameters()]
    # Muon learns a small network's matrices in far fewer steps than Adam does.
    optimisers = [
        torch.optim.Muon(matrices, _RATE, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, _RATE, betas=(0.9, 0.98), weight_decay=0.05, fused=True),
    ]
    schedules = [schedule(optimiser, count * _STEPS_PER_LESSON) for optimiser in optimisers]
    for _ in range(count):
        lesson = lessons.get()
        by_length[lesson.spectra.shape].append(lesson)
        for _ in range(_STEPS_PER_LESSON):
            spectra, log_priors, *wanted = _mixed(list(by_length.values())[len(history) % len(by_length)], rng)
            with bfloat16():
                rows = network(spectra)
            loss = losses(outputs(rows, log_priors), Answers(*wanted))
            loss.sum().backward()
            for optimiser, rates in zip(optimisers, schedules, strict=True):
                optimiser.step()
                optimiser.zero_grad()
                rates.step()
            history.append(loss.tolist())
            log_losses("Spectral network", history)
    results.put((network.exported(), outputs.phones_layer()))
