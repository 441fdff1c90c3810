"""The model file: safetensors, with everything that is not an array as JSON in its metadata. Loading runs no code."""

import json
from collections.abc import Callable
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from palato.errors import PalatoError, naming
from palato.formats.files import atomic, digest
from palato.model.familiarity import Familiarity
from palato.model.head import Head, Mapper
from palato.model.model import Model
from palato.model.recipe import Recipe
from palato.svm.kernels import KERNELS, Kernel
from palato.svm.machines import Machines

FORMAT_VERSION = 1
_KEY = "palato"
_TASKS = ("speech", "features", "epg", "typical-palate")


def _is_model(path: Path) -> bool:
    try:
        with safetensors.safe_open(path, "np") as file:
            return _KEY in (file.metadata() or {})
    except (safetensors.SafetensorError, OSError):
        return False


def check_destination(path: Path) -> None:
    """Refuse to put a model in the place of anything but a model or an empty file."""
    if path.exists() and (path.is_dir() or (path.stat().st_size and not _is_model(path))):
        raise PalatoError(f"{path}: exists and is not a palato model; choose another name")


def save_model(model: Model, path: str | PathLike[str]) -> None:
    check_destination(Path(path))
    tensors: dict[str, np.ndarray] = {}
    for number, head in enumerate(model.heads):
        for name, array in _arrays(head).items():
            with np.errstate(over="ignore"):
                is_short = array.dtype == np.float32 and np.array_equal(array.astype(np.float16), array)
            tensors[f"{number}.{name}"] = np.ascontiguousarray(array, np.float16 if is_short else None)
    document = {"format_version": FORMAT_VERSION, "heads": [_description(head) for head in model.heads]}
    with atomic(Path(path)) as draft:
        draft.write_bytes(safetensors.numpy.save(tensors, {_KEY: json.dumps(document)}))


def _arrays(head: Head) -> dict[str, np.ndarray]:
    arrays = {"offset": head.mapper.offset, "scale": head.mapper.scale, "slopes": head.slopes, "seen": head.seen}
    for k, (weight, bias) in enumerate(head.mapper.layers):
        arrays |= {f"layer{k}.weight": weight, f"layer{k}.bias": bias}
    for k, (machines, places) in enumerate(head.groups):
        arrays |= {f"group{k}.{name}": getattr(machines, name) for name in ("vectors", "weights", "intercepts")}
        arrays[f"group{k}.places"] = places.astype(np.int32)
    if head.familiarity:
        arrays |= {"directions": head.familiarity.directions, "centres": head.familiarity.centres}
    return arrays


def _description(head: Head) -> dict[str, Any]:
    return {
        "task": head.task,
        "targets": head.targets,
        "recipe": head.recipe.to_dict(),
        "layers": len(head.mapper.layers),
        "kernels": [asdict(machines.kernel) for machines, _ in head.groups],
        "familiar_distance": head.familiarity and head.familiarity.unit,
        "provenance": head.provenance,
    }


def read_model(path: Path) -> Model:
    with naming(path):
        fingerprint = digest(path)
        try:
            with safetensors.safe_open(path, "np") as file:
                if _KEY not in (metadata := file.metadata() or {}):
                    raise PalatoError("a safetensors file, but not a palato model")
                document = json.loads(metadata[_KEY])
                if document["format_version"] > FORMAT_VERSION:
                    raise PalatoError(
                        f"a newer palato wrote this model (format {document['format_version']}; this one reads up to "
                        f"{FORMAT_VERSION}), so upgrade palato"
                    )
                heads = [_head(entry, _reader(file, number)) for number, entry in enumerate(document["heads"])]
                model = Model(tuple(heads), f"{path.stem}@{fingerprint[:8]}")
                if len(set(model.targets)) != len(model.targets) or not model.hop:
                    raise KeyError("targets")
                return model
        except PalatoError:
            raise
        except (
            safetensors.SafetensorError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            RecursionError,
        ) as error:
            raise PalatoError("not a palato model, or one that is truncated or damaged") from error


def _reader(file: Any, head: int) -> Callable[[str], np.ndarray]:
    def array(name: str) -> np.ndarray:
        values = file.get_tensor(f"{head}.{name}")
        values = values.astype(np.float32) if values.dtype == np.float16 else values
        if not np.isfinite(values).all():
            raise ValueError(name)
        return values

    return array


def _head(entry: dict[str, Any], array: Callable[[str], np.ndarray]) -> Head:
    layers = [(array(f"layer{k}.weight"), array(f"layer{k}.bias")) for k in range(entry["layers"])]
    groups = tuple(
        (
            Machines(Kernel(**kernel), *(array(f"group{k}.{n}") for n in ("vectors", "weights", "intercepts"))),
            array(f"group{k}.places"),
        )
        for k, kernel in enumerate(entry["kernels"])
    )
    unit = entry["familiar_distance"]
    head = Head(
        entry["task"],
        tuple(map(str, entry["targets"])),
        Recipe.from_dict(entry["recipe"]),
        Mapper(array("offset"), array("scale"), layers),
        groups,
        array("slopes"),
        Familiarity(array("directions"), array("centres"), float(unit)) if unit else None,
        array("seen"),
        dict(entry["provenance"]),
    )
    _try_out(head)
    return head


def _try_out(head: Head) -> None:
    """Raise here, not in the middle of a batch, if the parts do not fit together."""
    places = sorted(place for _, group in head.groups for place in group.tolist())
    is_known = all(machines.kernel.name in KERNELS and machines.kernel.degree <= 10 for machines, _ in head.groups)
    size = {"speech": 1, "palate": 62}.get(head.role, len(head.targets))
    if head.task not in _TASKS or not is_known or places != list(range(size)) or size != len(head.targets):
        raise ValueError("targets")
    row = np.zeros((1, head.recipe.front_end.width), np.float32)
    head.log_odds(row)
    if head.familiarity:
        head.familiarity.distance(row)
