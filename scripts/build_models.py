"""Rebuild the bundled models and their networks from the sets that may train a shipped model.

    PALATO_DATA=../shared/data uv run --group build python scripts/build_models.py

Russian comes from Debian's festvox-ru, or from the folder in FESTVOX_RU. The present `default` aligns the corpora.
Each step's result is kept in --work, so a build that was stopped goes on after its last whole step. Users' models name
the networks, so once these are released, a build needs a new --number.
"""

import argparse
import logging
import pickle
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import safetensors.numpy
import torch
from building import clips, encoder, heads, learning
from building.drawing import Drawer
from building.networks import AdaptedNetwork
from building.outputs import Outputs
from building.pieces import Clip
from building.targets import Units

import palato
from palato.formats.files import atomic
from palato.frontends.learned import NETWORKS, Adapted, Spectral
from palato.model.loading import FOLDER

T = TypeVar("T")
IMITATION_STEPS, TRAINING_STEPS = 900, 6600
_CALIBRATING = 30  # One speaker in this many is kept from training, to calibrate the probabilities.


def kept(path: Path, make: Callable[[], T]) -> T:
    if not path.exists():
        result = make()
        with atomic(path) as draft:
            draft.write_bytes(pickle.dumps(result))
    return pickle.loads(path.read_bytes())


def drawers(found: Sequence[Clip]) -> tuple[Drawer, Drawer]:
    """For training and for calibration, with no speaker in both."""
    weights = {clip.group: clips.weight_of(clip.group) for clip in found}
    is_held = [zlib.crc32(clip.speaker.encode()) % _CALIBRATING == 0 for clip in found]
    training = [clip for clip, held in zip(found, is_held, strict=True) if not held]
    calibration = [clip for clip, held in zip(found, is_held, strict=True) if held]
    return Drawer(training, weights, seed=0), Drawer(calibration, weights, seed=1)


def stored(kind: type[Adapted | Spectral], number: int, network: learning.Trained) -> Adapted | Spectral:
    name = f"{kind.name}-{number}"
    (NETWORKS / f"{name}.safetensors").write_bytes(safetensors.numpy.save(network.tensors))
    return kind(name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("build/models"))
    parser.add_argument("--number", type=int, default=1)
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    options.work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)

    found = kept(options.work / "clips.pickle", lambda: clips.training_clips(palato.load_model("default")))
    training, calibration = drawers(found)
    units = Units(training.clips, training.weights)
    local = kept(
        options.work / "local.pickle",
        lambda: encoder.localised(lambda: learning.draw_batch(training, units, 3.2).features, IMITATION_STEPS),
    )
    adapted, spectral = kept(
        options.work / "networks.pickle",
        lambda: learning.trained(AdaptedNetwork(local), Outputs(units), training, TRAINING_STEPS),
    )
    front_end = stored(Spectral, options.number, spectral)
    light = heads.bundled_model("light", front_end, spectral.phones_layer, training, calibration)
    front_end = stored(Adapted, options.number, adapted)
    default = heads.bundled_model("default", front_end, adapted.phones_layer, training, calibration, light)
    light.save(FOLDER / "light.safetensors")
    default.save(FOLDER / "default.safetensors")


if __name__ == "__main__":
    main()
