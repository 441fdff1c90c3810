"""The commands as Python calls."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from palato.analysis import Analysis, build
from palato.errors import PalatoError
from palato.formats.audio import from_samples, open_audio
from palato.formats.epg import EpgOptions, read_epg
from palato.model.loading import ModelSource, load_model, with_speech


def analyze(
    source: str | PathLike[str] | ArrayLike,
    rate: float | None = None,
    *,
    model: ModelSource | Sequence[ModelSource] = "default",
    channel: int | None = None,
    mirror: bool = False,
) -> Analysis:
    """Articulatory features and an estimated palate for a sound file, or for samples at `rate` Hz.

    `model` is "default", "light", a model file or a `Model`; of several, a later one replaces the heads that it has.
    `channel` counts from 1, and `mirror` swaps the palate's sides. Bad input raises `PalatoError`.
    """
    if isinstance(source, str | PathLike):
        sound = open_audio(Path(source), channel)
    elif rate is None:
        raise PalatoError("samples need their rate: analyze(samples, rate=16000)")
    else:
        sound = from_samples(source, rate, channel)
    return build(sound, with_speech(load_model(model)), mirror=mirror)


def measure(
    path: str | PathLike[str], *, epg_rate: float | None = None, epg_offset: float = 0.0, mirror: bool = False
) -> Analysis:
    """Contacts and indices of measured EPG (SSFF, MOCHA or CSV), in the file's own frames."""
    return build(None, read_epg(Path(path), EpgOptions(epg_rate, epg_offset, mirror)))
