"""A recording as the data of the player, and as one page that holds both."""

import base64
import io
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import soundfile

from palato.analysis.result import Analysis
from palato.model.head import probability
from palato.palate.layout import ELECTRODES, EXPLANATIONS
from palato.phones.alphabets import is_pause
from palato.phones.features import in_reading_order
from palato.timebase import RATE, frame_times
from palato.views.html import render
from palato.views.scene import Scene, spectrogram

MOST_SECONDS = 1800
_BLANK = 255


def _packed(values: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(np.ascontiguousarray(values, np.uint8).data, 1)).decode()


def _bytes(shares: np.ndarray) -> np.ndarray:
    """0 to 250, where more than 125 is more than a half, and 255 for blank."""
    return np.where(np.isnan(shares), _BLANK, np.ceil(shares * 250)).astype(np.uint8)


def frame_bytes(analysis: Analysis) -> np.ndarray:
    """For each frame: whether its palate is drawn, whether it is unfamiliar, its features, and its electrodes."""
    features = [_bytes(analysis.applicable(name)) for name in in_reading_order(analysis.features)]
    electrodes = [_bytes(probability(analysis.log_odds[:, -62:]))] if analysis.palate else []
    return np.column_stack([analysis.is_drawn, analysis.is_unfamiliar, *features, *electrodes]).astype(np.uint8)


def from_frame_bytes(rows: np.ndarray, features: Sequence[str], model: str, palate: str) -> Analysis:
    """As much of an analysis as `frame_bytes` keeps, in frames of 10 ms."""
    shares = np.where(rows == _BLANK, np.nan, rows / 250)
    shares[:, 1] = rows[:, 0] > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        log_odds = (np.log(shares) - np.log1p(-shares))[:, 1:].astype(np.float32)
    targets = ("speech", *features, *(ELECTRODES if palate else ()))
    return Analysis(frame_times(len(rows), 0.01), 0.01, targets, log_odds, model, palate, 2.0 * rows[:, 1])


def describe(analysis: Analysis) -> dict[str, Any]:
    return {
        "model": analysis.model,
        "palate": analysis.palate,
        "explanation": EXPLANATIONS.get(analysis.palate, "This model has no palate; it estimates features only."),
        "features": in_reading_order(analysis.features),
        "flags": analysis.flags,
        "step": analysis.step,
    }


def player_data(scene: Scene, *, with_audio: bool = True) -> dict[str, Any]:
    analysis = scene.analysis
    data = {
        **describe(analysis),
        "title": scene.title,
        "start": scene.start,
        "end": scene.end,
        "times": analysis.times.round(5).tolist(),
        "frames": _packed(frame_bytes(analysis)),
        "tiers": [
            {"name": name, "intervals": [interval for interval in intervals if not is_pause(interval.label)]}
            for name, intervals in (("words", scene.visible(scene.words)), ("phones", scene.visible(scene.phones)))
            if intervals
        ],
    }
    if scene.samples is not None:
        hop = 32 if len(scene.samples) < 60 * RATE else 160
        data |= {"spectrogram": _packed(spectrogram(scene.samples, hop)), "spectrogramStep": hop / RATE}
        if with_audio:
            sound = io.BytesIO()
            soundfile.write(sound, scene.samples / max(1.0, float(np.abs(scene.samples).max())), RATE, format="WAV")
            data["audio"] = base64.b64encode(sound.getvalue()).decode()
    return data


def page(scene: Scene, *, with_audio: bool = True) -> str:
    data = player_data(scene, with_audio=with_audio)
    return render("page.html", data=data, holds_audio="audio" in data)
