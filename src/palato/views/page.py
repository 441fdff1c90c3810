"""A recording as the data of the player, and as one page that holds both."""

import base64
import functools
import io
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import soundfile

from palato.analysis.result import Analysis
from palato.formats.audio import Audio
from palato.palate.layout import EXPLANATIONS, MEASURED
from palato.phones.features import in_reading_order
from palato.timebase import RATE
from palato.views.html import ASSETS, render
from palato.views.scene import Scene, excerpt, spectrogram

MOST_SECONDS = 1800
NO_PALATE = "This model has no palate; it estimates features only."
# A probability is a byte up to the first of these. `assets/player/frames.js` reads them.
_CERTAIN, _BLANK = 250, 255
# A page without its sound holds a spectrogram instead: in steps of 2 ms for up to a minute, and of 10 ms beyond.
_FINE_HOP, _COARSE_HOP, _MOST_FINE_SAMPLES = 32, 160, 60 * RATE
_SOURCES = {
    "aligned": "Aligned: palato placed the transcript's words and phones in time.",
    "recognised": "Recognised: palato guessed the phones from the sound alone.",
    "corrected": "Corrected: palato placed the labels, and a person then changed them.",
}


def _packed(values: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(np.ascontiguousarray(values, np.uint8).data, 1)).decode()


def _bytes(probabilities: np.ndarray) -> np.ndarray:
    """Rounded up, so that a probability over a half stays over a half."""
    return np.where(np.isnan(probabilities), _BLANK, np.ceil(probabilities * _CERTAIN)).astype(np.uint8)


def frame_bytes(analysis: Analysis) -> np.ndarray:
    """For each frame: whether its palate is drawn, whether it is unfamiliar, its features, and its electrodes."""
    features = [_bytes(analysis.applicable(name)) for name in in_reading_order(analysis.features.names)]
    electrodes = _bytes(analysis.electrodes.probabilities)
    return np.column_stack([analysis.is_drawn, analysis.is_unfamiliar, *features, electrodes]).astype(np.uint8)


def unpacked_frames(data: Mapping[str, Any]) -> np.ndarray:
    """The `frame_bytes` in some `player_data`."""
    return np.frombuffer(zlib.decompress(base64.b64decode(data["frames"])), np.uint8).reshape(len(data["times"]), -1)


def _key(scene: Scene) -> str:
    lines = [_SOURCES[source] for source in dict.fromkeys(tier.source for tier in scene.tiers) if source in _SOURCES]
    if scene.whole.palate == MEASURED:
        lines.append("The darker a row, the more of its electrodes were touched.")
    else:
        lines.append("Blank: no speech, or the feature does not apply.")
        lines.append("Grey: unlike the speech that the model learned from.")
    return " ".join(lines)


def player_data(scene: Scene) -> dict[str, Any]:
    """What `PlayerData` in `assets/player/frames.js` describes, less the sound."""
    analysis = scene.analysis
    return {
        "start": scene.start,
        "end": scene.end,
        "times": analysis.times.round(5).tolist(),
        "frames": _packed(frame_bytes(analysis)),
        "features": in_reading_order(analysis.features.names),
        "palate": analysis.palate,
        "flags": analysis.flags,
        "tiers": [{"name": tier.name, "intervals": tier.intervals} for tier in scene.tiers],
        "key": _key(scene),
    }


def flac(samples: np.ndarray, rate: int, subtype: str) -> bytes:
    """Samples as a file that browsers decode. They are scaled only if they would clip."""
    peak = max(samples.max(), -samples.min())
    file = io.BytesIO()
    soundfile.write(file, samples / peak if peak > 1 else samples, rate, subtype, format="FLAC")
    return file.getvalue()


@functools.cache
def _modules() -> dict[str, str]:
    """The player's modules as an import map. Within one file they have no folder, and import each other by name."""
    addresses = {}
    for path in sorted((ASSETS / "player").glob("*.js")):
        source = path.read_text(encoding="utf-8").replace(' from "./', ' from "')
        addresses[path.name] = "data:text/javascript;base64," + base64.b64encode(source.encode()).decode()
    return addresses


def page(scene: Scene, sound: Audio | None) -> str:
    """One HTML file that plays a scene. It holds that stretch of `sound` at its own rate or, given none, no sound."""
    data = player_data(scene)
    if sound:
        samples = excerpt(sound.original_blocks(), scene.start, scene.end, sound.rate)
        data["audio"] = {"flac": base64.b64encode(flac(samples, sound.rate, "PCM_16")).decode(), "rate": sound.rate}
    elif scene.samples is not None:
        hop = _FINE_HOP if len(scene.samples) < _MOST_FINE_SAMPLES else _COARSE_HOP
        data["spectrogram"] = {"levels": _packed(spectrogram(scene.samples, hop)), "step": hop / RATE}
    return render(
        "page.html",
        title=scene.title,
        data=data,
        explanation=EXPLANATIONS.get(scene.whole.palate, NO_PALATE),
        model="" if scene.whole.palate == MEASURED else scene.whole.model,
        modules=_modules(),
    )
