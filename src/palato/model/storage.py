"""The model file: safetensors, with everything that is not an array as JSON in its metadata. Loading runs no code."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from palato.errors import PalatoError
from palato.formats.files import atomic
from palato.model.familiarity import Familiarity
from palato.model.head import Head, Mapper
from palato.model.recipe import Recipe
from palato.svm.kernels import KERNELS, Kernel
from palato.svm.machines import Machines
from palato.tasks import task_named

# Version 2 added kinds of head and front end. A file of version 1 reads as it is.
FORMAT_VERSION = 2
_KEY = "palato"
_HIGHEST_DEGREE = 10
_DAMAGE = (safetensors.SafetensorError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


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


def write_heads(heads: Sequence[Head], path: Path) -> None:
    check_destination(path)
    tensors: dict[str, np.ndarray] = {}
    for number, head in enumerate(heads):
        for name, array in _arrays(head).items():
            with np.errstate(over="ignore"):
                is_short = array.dtype == np.float32 and np.array_equal(array.astype(np.float16), array)
            tensors[f"{number}.{name}"] = np.ascontiguousarray(array, np.float16 if is_short else None)
    document = {"format_version": FORMAT_VERSION, "heads": [_description(head) for head in heads]}
    with atomic(path) as draft:
        draft.write_bytes(safetensors.numpy.save(tensors, {_KEY: json.dumps(document)}))


def _mapper_arrays(mapper: Mapper, prefix: str) -> dict[str, np.ndarray]:
    arrays = {f"{prefix}offset": mapper.offset, f"{prefix}scale": mapper.scale}
    for k, (weight, bias) in enumerate(mapper.layers):
        arrays |= {f"{prefix}layer{k}.weight": weight, f"{prefix}layer{k}.bias": bias}
    return arrays


def _arrays(head: Head) -> dict[str, np.ndarray]:
    arrays = {**_mapper_arrays(head.mapper, ""), "slopes": head.slopes, "seen": head.seen}
    for k, borrowed in enumerate(head.mapper.borrowed):
        arrays |= _mapper_arrays(borrowed, f"borrowed{k}.")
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
        "borrowed_layers": [len(mapper.layers) for mapper in head.mapper.borrowed],
        "conditions": dict(head.conditions),
        "kernels": [asdict(machines.kernel) for machines, _ in head.groups],
        "familiar_distance": head.familiarity and head.familiarity.unit,
        "provenance": head.provenance,
    }


def read_heads(path: Path) -> tuple[Head, ...]:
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
            heads = tuple(_head(entry, _reader(file, number)) for number, entry in enumerate(document["heads"]))
            # A phone's traits are no columns of results, so they may share a feature's name.
            columns = [target for head in heads if head.role != "phones" for target in head.targets]
            if not heads or len(set(columns)) != len(columns):
                raise KeyError("targets")
            return heads
    except PalatoError:
        raise
    except _DAMAGE as error:
        raise PalatoError("not a palato model, or one that is truncated or damaged") from error


def _reader(file: Any, head: int) -> Callable[[str], np.ndarray]:
    def array(name: str) -> np.ndarray:
        values = file.get_tensor(f"{head}.{name}")
        values = values.astype(np.float32) if values.dtype == np.float16 else values
        if not np.isfinite(values).all():
            raise ValueError(name)
        return values

    return array


def _mapper(array: Callable[[str], np.ndarray], prefix: str, depth: int) -> Mapper:
    layers = [(array(f"{prefix}layer{k}.weight"), array(f"{prefix}layer{k}.bias")) for k in range(depth)]
    return Mapper(array(f"{prefix}offset"), array(f"{prefix}scale"), layers)


def _head(entry: dict[str, Any], array: Callable[[str], np.ndarray]) -> Head:
    borrowed = [_mapper(array, f"borrowed{k}.", depth) for k, depth in enumerate(entry.get("borrowed_layers", []))]
    groups = []
    for k, kernel in enumerate(entry["kernels"]):
        vectors, weights, intercepts = (array(f"group{k}.{name}") for name in ("vectors", "weights", "intercepts"))
        groups.append((Machines(Kernel(**kernel), vectors, weights, intercepts), array(f"group{k}.places")))
    unit = entry["familiar_distance"]
    head = Head(
        entry["task"],
        tuple(map(str, entry["targets"])),
        Recipe.from_dict(entry["recipe"]),
        replace(_mapper(array, "", entry["layers"]), borrowed=borrowed),
        tuple(groups),
        array("slopes"),
        Familiarity(array("directions"), array("centres"), float(unit)) if unit else None,
        array("seen"),
        dict(entry["provenance"]),
        {str(name): str(rule) for name, rule in entry.get("conditions", {}).items()},
    )
    _try_out(head)
    return head


def _try_out(head: Head) -> None:
    """Raise here, not in the middle of a batch, if the parts do not fit together."""
    task = task_named(head.task)
    if not task.is_open and head.targets != task.targets:
        raise ValueError("targets")
    places = sorted(place for _, group in head.groups for place in group.tolist())
    if head.groups and places != list(range(len(head.targets))):
        raise ValueError("places")
    if not head.groups and head.mapper.width != len(head.targets):
        raise ValueError("outputs")
    for machines, _ in head.groups:
        if machines.kernel.name not in KERNELS or machines.kernel.degree > _HIGHEST_DEGREE:
            raise ValueError("kernel")
    row = np.zeros((1, head.recipe.front_end.width), np.float32)
    if head.log_odds(row).shape != (1, len(head.targets)):
        raise ValueError("outputs")
    if head.familiarity:
        head.familiarity.distance(head.mapper.scaled(row))
