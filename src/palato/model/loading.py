"""Models by bundled name or path, alone or laid over one another."""

import functools
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from palato.errors import PalatoError, naming
from palato.formats.files import digest
from palato.model.model import Model
from palato.model.storage import read_heads

FOLDER = Path(__file__).parent / "bundled"
BUNDLED = ("default", "light")

ModelSource = str | PathLike[str] | Model


@functools.lru_cache(maxsize=8)
def _read(path: Path, _version: tuple[int, int]) -> Model:
    with naming(path):
        return Model(read_heads(path), f"{path.stem}@{digest(path)[:8]}")


def load_model(source: ModelSource | Sequence[ModelSource] = "default") -> Model:
    """A bundled model ("default", "light") or a model file. Of several, a later one replaces the heads that it has."""
    if isinstance(source, Model):
        return source
    if not isinstance(source, str | PathLike):
        models = [load_model(each) for each in source or ["default"]]
        heads = Model(tuple(head for model in models for head in model.heads)).heads
        used = [model for model in dict.fromkeys(models) if any(own is head for own in model.heads for head in heads)]
        return used[0] if len(used) == 1 else Model(heads, "+".join(model.name for model in used))
    path = FOLDER / f"{source}.safetensors" if source in BUNDLED else Path(source)
    if not path.is_file():
        raise PalatoError(f"{source}: no such model file; the bundled models are {' and '.join(BUNDLED)}")
    return _read(path, (path.stat().st_mtime_ns, path.stat().st_size))


def light_hearing() -> Model:
    """`light`'s speech and typical palate, which find the speech beside measured EPG and check its timing."""
    return load_model("light").only("speech", "palate")


def with_speech(model: Model) -> Model:
    """The model with `light`'s speech head, if it has none of its own."""
    if model.head("speech"):
        return model
    return Model((*load_model("light").only("speech").heads, *model.heads), model.name)
