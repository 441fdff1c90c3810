"""A bundled model from a trained network: SVMs for speech, features and the palate, and the layer for phones."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from building import targets
from building.drawing import LENGTHS, Drawer
from building.pieces import Clip, Piece, joined, length
from palato import __version__, timebase
from palato.frontends import FrontEnd
from palato.frontends.blocks import all_rows
from palato.machine import threaded
from palato.model.head import Head, Mapper
from palato.model.model import Model
from palato.model.recipe import Recipe
from palato.palate.typical import typical_contacts
from palato.phones.features import FEATURES
from palato.scores import Counts
from palato.tasks import TASKS
from palato.training.calibration import fit_slopes
from palato.training.familiarity import fit_familiarity
from palato.training.fitting import fit_rows
from palato.training.mapping import sample

_STEP = 0.01
_FITTED_SECONDS, _CALIBRATION_SECONDS = 7200, 900
# Neighbouring frames are much alike, so one in this many is fitted. The number is odd, as the two frames that come
# from one step of the encoder are not alike.
_KEPT_FRAMES = 3
# The network has done most of the work, so small projections, a soft margin and few support vectors suffice.
_COMMON = {"epochs": 3, "dropout": 0.0, "C": 0.3, "gamma": 0.5, "gamma_per_input": True}
_SETTINGS = {
    "speech": {"projection": (32, 8), "max_support": 32, "smoothing_ms": 8.0},
    "features": {"projection": (48,), "max_support": 192, "balance": 0.25, "smoothing_ms": 8.0},
    "typical-palate": {"projection": (96, 32), "max_support": 128, "balance": 0.15, "smoothing_ms": 8.0},
}
_LICENCES = [
    "the model: GPL-3.0-or-later",
    "LibriSpeech: CC BY 4.0, Vassil Panayotov (openslr.org/12)",
    "Mozilla Common Voice 6.1: CC0",
    "speechocean762: CC BY 4.0, Zhang and others (Interspeech 2021, openslr.org/101)",
    "EmoDB: CC0, Burkhardt, Paeschke, Rolfes, Sendlmeier and Weiss (Interspeech 2005)",
    "festvox-ru: BSD-like, copyright 2005 Nickolay V. Shmyrev",
]
_ABOUT = (
    "EmoDB was labelled by its own phoneticians, and festvox-ru comes with its labels; the rest is model-labelled. "
    "Held sounds, words said alone, smaller voices, swapped sounds and noise were made up from these recordings."
)
_LANGUAGE_OF = {"english": "en", "children": "en", "learners": "en", "emodb": "de", "festvox-ru": "ru"}


class Examples(NamedTuple):
    rows: np.ndarray
    targets: dict[str, np.ndarray]


def _targets(pieces: Sequence[Piece]) -> dict[str, np.ndarray]:
    at = targets.frame_pieces(pieces)
    is_known = np.array([bool(piece.phone.segments) for piece in pieces])[at]
    is_pause = np.array([piece.is_pause for piece in pieces])[at]
    edges = np.cumsum([0, *(len(piece.samples) for piece in pieces)]) / timebase.RATE
    segments = [(edges[k], edges[k + 1], piece.traits) for k, piece in enumerate(pieces) if piece.traits]
    contacts = typical_contacts(segments or [(0, 0, frozenset())], timebase.frame_times(len(at), _STEP), _STEP)
    return {
        "speech": np.where(is_known | is_pause, is_known, np.float32("nan"))[:, None],
        "features": targets.frame_features(pieces),
        "typical-palate": np.where(is_known[:, None], contacts, np.float32("nan")),
    }


def _with_releases(features: np.ndarray, pieces: Sequence[Piece], teacher: Model) -> np.ndarray:
    """With `vot` from the teacher in the stops whose labels do not tell closure from release."""
    vot = FEATURES.index("vot")
    is_whole_stop = np.array([piece.is_whole and "plosive" in piece.traits for piece in pieces])
    is_released = teacher.only("features").log_odds(joined(pieces))[:, vot] > 0
    features[:, vot] = np.where(is_whole_stop[targets.frame_pieces(pieces)], is_released, features[:, vot])
    return features


def _examples(front_end: FrontEnd, drawer: Drawer, seconds: float, every: int, teacher: Model | None) -> Examples:
    def rows_and_targets(pieces: Sequence[Piece]) -> Examples:
        wanted = _targets(pieces)
        if teacher:
            wanted["features"] = _with_releases(wanted["features"], pieces, teacher)
        wanted = {task: values[::every] for task, values in wanted.items()}
        return Examples(all_rows(front_end, joined(pieces))[::every], wanted)

    each = seconds / len(LENGTHS)
    drawn = (drawer.example(own)[0] for own in LENGTHS for _ in range(int(each / own)))
    rows, wanted = zip(*threaded(rows_and_targets, drawn), strict=True)
    return Examples(np.concatenate(rows), {task: np.concatenate([part[task] for part in wanted]) for task in _SETTINGS})


def _machine_head(task: str, recipe: Recipe, fitted: Examples, held: Examples) -> Head:
    frames, tried = (np.flatnonzero(~np.isnan(own.targets[task]).all(axis=1)) for own in (fitted, held))
    head = fit_rows(fitted.rows, fitted.targets[task], task, TASKS[task].targets, recipe, frames=frames)
    decisions, wanted = timebase.smooth(head.decide(held.rows), head.smoothing)[tried], held.targets[task][tried]
    familiarity = None
    if task == "features":
        usual, unheard = fitted.rows[sample(frames)], held.rows[sample(tried)]
        familiarity = fit_familiarity(head.mapper.scaled(usual), head.mapper.scaled(unheard))
    scores = Counts.of(wanted, decisions > 0).means()
    logging.info("%s, %s: %s", recipe.name, task, scores)
    provenance = {"frames": len(frames), "scores": scores}
    return replace(head, slopes=fit_slopes(decisions, wanted), familiarity=familiarity, provenance=provenance)


def _phones_head(recipe: Recipe, names: tuple[str, ...], weight: np.ndarray, bias: np.ndarray) -> Head:
    mapper = Mapper(np.zeros(len(weight), np.float32), np.ones(len(weight), np.float32), [(weight, bias)])
    return Head("phones", names, recipe, mapper, (), np.ones((2, len(names)), np.float32), provenance={"scores": None})


def _described(clips: Sequence[Clip]) -> dict[str, Any]:
    return {
        "palato": __version__,
        "recordings": len(clips),
        "speakers": len({clip.speaker for clip in clips}),
        "minutes": round(sum(length(clip.pieces) for clip in clips) / timebase.RATE / 60),
        "languages": sorted({_LANGUAGE_OF.get(clip.group, clip.group) for clip in clips}),
        "licences": _LICENCES,
        "about": _ABOUT,
    }


def bundled_model(
    name: str,
    front_end: FrontEnd,
    phones_layer: tuple[Any, ...],
    training: Drawer,
    calibration: Drawer,
    vot_teacher: Model | None = None,
) -> Model:
    """`calibration` draws from speakers that the network has not heard.

    Only EmoDB marks releases. That is enough for the small network, but the large one learns them for EmoDB alone, so
    it takes the small one as its `vot_teacher`.
    """
    fitted = _examples(front_end, training, _FITTED_SECONDS, _KEPT_FRAMES, vot_teacher)
    held = _examples(front_end, calibration, _CALIBRATION_SECONDS, 1, vot_teacher)
    recipe = Recipe(name, front_end)
    heads = [_machine_head(task, replace(recipe, **_COMMON, **own), fitted, held) for task, own in _SETTINGS.items()]
    for head in heads:
        head.provenance["scores"] |= {"held_out": "speaker", "recordings": len(calibration.clips)}
    heads.append(_phones_head(recipe, *phones_layer))
    seen = np.unique(np.array([clip.sound for clip in training.clips], np.uint64))
    about = _described(training.clips)
    return Model(tuple(replace(head, seen=seen, provenance=about | dict(head.provenance)) for head in heads))
