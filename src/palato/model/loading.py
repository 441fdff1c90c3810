"""Models by bundled name or path, alone or laid over one another."""

import functools
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from palato.errors import PalatoError, naming
from palato.formats.files import digest
from palato.model.model import Model
from palato.model.storage import read_heads
from palato.phones.features import FEATURES

FOLDER = Path(__file__).parent / "bundled"
BUNDLED = ("default", "light")

ModelSource = str | PathLike[str] | Model


@functools.lru_cache(maxsize=8)
def _read(path: Path, _version: tuple[int, int]) -> Model:
    with naming(path):
        return Model(read_heads(path), f"{path.stem}@{digest(path)[:8]}")


def load_model(source: ModelSource | Sequence[ModelSource] = "default") -> Model:
    """Open a model, or lay several over one another.

    Args:
        source: "default", "light", a model file or a `Model`, or a list of these. A later one replaces the speech
            head, the palate and each feature that it has, and leaves the rest.

    Returns:
        The model, which `analyze` and the other calls take as `model`.

    Raises:
        PalatoError: The file is missing, damaged or from a newer release.

    Example:
        >>> import palato
        >>> model = palato.load_model("light")
        >>> model.palate, model.step
        ('estimated typical', 0.01)
    """
    if isinstance(source, Model):
        return source
    if not isinstance(source, str | PathLike):
        return _combined([load_model(each) for each in source or ["default"]])
    path = FOLDER / f"{source}.safetensors" if source in BUNDLED else Path(source)
    if not path.is_file():
        raise PalatoError(f"{source}: no such model file; the bundled models are {' and '.join(BUNDLED)}")
    return _read(path, (path.stat().st_mtime_ns, path.stat().st_size))


def _combined(models: Sequence[Model]) -> Model:
    """It is named after the models of which something is left."""
    heads = Model(tuple(head for model in models for head in model.heads)).heads
    left = {id(head.mapper) for head in heads}
    used = [model for model in dict.fromkeys(models) if any(id(head.mapper) in left for head in model.heads)]
    return used[0] if len(used) == 1 else Model(heads, "+".join(model.name for model in used))


def light_hearing() -> Model:
    """`light`'s speech and typical palate, which find the speech beside measured EPG and check its timing."""
    return load_model("light").only("speech", "palate")


def with_speech(model: Model) -> Model:
    """The model with what it needs of `light`: its speech head, and its features to tell where a user's own apply."""
    missing = []
    if not model.head("speech"):
        missing.append("speech")
    if model.conditions and not set(FEATURES) <= set(model.names["features"]):
        missing.append("features")
    if not missing:
        return model
    light = load_model("light")
    name = f"{light.name}+{model.name}" if "features" in missing else model.name
    return Model((*light.only(*missing).heads, *model.heads), name)
