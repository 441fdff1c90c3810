"""A recipe: every choice of a training run, as data. `docs/training.md` explains each field."""

import dataclasses
import difflib
import json
import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from palato.errors import PalatoError, naming
from palato.formats.text import read_text
from palato.frontends import Encoder, FrontEnd, front_end_kind, settings_of
from palato.frontends.joined import Joined
from palato.svm.kernels import KERNELS, Kernel

_FOLDER = Path(__file__).parent / "recipes"
RECIPES = tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))
_CHOICES = {
    "scaling": ("standard", "parts", "range", "none"),
    "silence": ("all", "edges", "none"),
    "kernel": KERNELS,
    "start_from": ("", "default", "light"),
}
_MOST_LAYERS, _MOST_UNITS = 8, 8192
_LIMITS = {
    "C": (1e-9, 1e9), "gamma": (1e-12, 1e9), "degree": (1, 10), "coef0": (-1e6, 1e6), "balance": (0, 1),
    "every": (1, 10**6), "max_frames": (0, 10**9), "max_support": (0, 16_384), "smoothing_ms": (0, 100),
    "epochs": (1, 1000), "dropout": (0, 0.9), "copies": (0, 100), "projection_frames": (2, 10**9),
}  # fmt: skip

T = TypeVar("T")


@dataclass(frozen=True)
class Recipe:
    name: str = "custom"
    front_end: FrontEnd = field(default_factory=Encoder)
    scaling: str = "standard"
    silence: str = "all"
    every: int = 1
    max_frames: int = 0
    copies: int = 0
    projection: tuple[int, ...] = ()
    projection_frames: int = 10_000
    epochs: int = 6
    dropout: float = 0.1
    kernel: str = "rbf"
    C: float = 1.0
    gamma: float = 1.0
    gamma_per_input: bool = False
    degree: int = 3
    coef0: float = 0.0
    balance: float = 0.0
    max_support: int = 0
    smoothing_ms: float = 0.0
    targets: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    start_from: str = ""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise PalatoError(f"{name} must be one of {', '.join(map(repr, choices))}, not {getattr(self, name)!r}")
        for own in (vars(self), *self.targets.values()):
            for name, (least, most) in _LIMITS.items():
                if name in own and not least <= own[name] <= most:
                    raise PalatoError(f"{name} must lie between {least:g} and {most:g}, not {own[name]!r}")
        if len(self.projection) > _MOST_LAYERS or not all(1 <= width <= _MOST_UNITS for width in self.projection):
            raise PalatoError(f"a projection has at most {_MOST_LAYERS} layers of 1 to {_MOST_UNITS} units")

    def penalty(self, target: str) -> float:
        return self.targets.get(target, {}).get("C", self.C)

    def kernel_for(self, inputs: int, target: str = "") -> Kernel:
        gamma = self.targets.get(target, {}).get("gamma", self.gamma)
        return Kernel(self.kernel, gamma / inputs if self.gamma_per_input else gamma, self.degree, self.coef0)

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "front_end": _settings(self.front_end), "projection": list(self.projection)}

    def to_toml(self) -> str:
        def lines(values: Mapping[str, Any]) -> str:
            return "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())

        values = self.to_dict()
        front_end, targets = values.pop("front_end"), values.pop("targets")
        members = front_end.pop("members", [])
        sections = [lines(values), f"[front_end]\n{lines(front_end)}"]
        sections += [f"[[front_end.members]]\n{lines(member)}" for member in members]
        sections += [f"[targets.{json.dumps(name)}]\n{lines(own)}" for name, own in targets.items()]
        return "\n".join(sections)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Recipe":
        """Keys in any letter case. `base` names a bundled recipe to start from."""
        values = {key.lower(): value for key, value in values.items()}
        base = str(values.pop("base", "")).lower()
        if base and base not in RECIPES:
            raise PalatoError(f"base must be one of {', '.join(RECIPES)}")
        start = load_recipe(base) if base else cls()
        front_end = _front_end(values.pop("front_end", {}), start.front_end)
        targets = _table(values.pop("targets", {}))
        own = {name: _typed(cls, _table(table)) for name, table in targets.items()}
        if any(set(table) - {"C", "gamma"} for table in own.values()):
            raise PalatoError("a target may set only C and gamma")
        return dataclasses.replace(start, **_typed(cls, values), front_end=front_end, targets=own)


def _table(value: Any) -> dict[str, Any]:
    """With its keys in lower case."""
    if not isinstance(value, dict):
        raise PalatoError("front_end, targets and each target must be tables")
    return {key.lower(): inner for key, inner in value.items()}


def _settings(front_end: FrontEnd) -> dict[str, Any]:
    if isinstance(front_end, Joined):
        return {"name": front_end.name, "members": [_settings(member) for member in front_end.members]}
    return dict(settings_of(front_end))


def _front_end(settings: Any, base: FrontEnd) -> FrontEnd:
    """From a name, or a table of settings. Those that it lacks come from `base`, if that is of the same kind."""
    table = _table({"name": settings} if isinstance(settings, str) else settings)
    name = table.pop("name", base.name)
    if name == Joined.name:
        if list(table) != ["members"] or not isinstance(table["members"], list):
            raise PalatoError("a joined front end has only a list of members")
        return Joined(tuple(_front_end(member, Encoder()) for member in table["members"]))
    kind = front_end_kind(name)
    inherited = dict(vars(base)) if type(base) is kind else {}
    inherited.pop("checksum", None)  # It follows from the other settings.
    return kind(**(inherited | _typed(kind, table)))


def _typed(kind: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """Settings under the names and types of a dataclass's fields."""
    hints = get_type_hints(kind)
    names = {each.name.lower(): each.name for each in dataclasses.fields(kind)}
    typed = {}
    for key, value in values.items():
        if key.lower() not in names:
            close = difflib.get_close_matches(key.lower(), names, 1)
            raise PalatoError(f"no setting is named {key!r}" + (f"; did you mean {names[close[0]]}?" if close else ""))
        name = names[key.lower()]
        wanted = hints[name]
        if wanted == tuple[int, ...] and isinstance(value, list | tuple) and all(type(each) is int for each in value):
            value = tuple(value)
        elif wanted is float and type(value) in (int, float) and abs(value) < 1e300 and math.isfinite(value):
            value = float(value)
        elif wanted is float or type(value) is not wanted:
            kinds = {int: "a whole number", float: "a number", bool: "true or false", str: "text in quotes"}
            raise PalatoError(f"{name} must be {kinds.get(wanted, 'a list of whole numbers')}, not {value!r}")
        typed[name] = value.lower() if name in _CHOICES else value
    return typed


def is_recipe(source: object) -> bool:
    return isinstance(source, Recipe) or str(source) in RECIPES or str(source).lower().endswith(".toml")


def load_recipe(source: "str | PathLike[str] | Recipe", task: str = "") -> Recipe:
    """Read a recipe.

    Args:
        source: A bundled recipe's name, or a TOML file.
        task: With "epg", the names "default" and "light" stand for "default-epg" and "light-epg".

    Returns:
        The recipe, which `dataclasses.replace` can change, and `train`, `evaluate` and `tune` take.

    Example:
        >>> import palato
        >>> palato.load_recipe("macek2006").kernel
        'poly'
    """
    if isinstance(source, Recipe):
        return source
    if f"{source}-{task}" in RECIPES:
        source = f"{source}-{task}"
    path = _FOLDER / f"{source}.toml" if source in RECIPES else Path(source)
    with naming(source):
        if not path.exists():
            raise PalatoError(f"no such file, and none of the recipes {', '.join(RECIPES)}")
        # TOML has no decimal comma, and "C = 0,5" can mean nothing else.
        text = re.sub(r"(?m)^([ \t]*\w+[ \t]*=[ \t]*-?\d+),(?!\d{3}\b)(\d+)", r"\1.\2", read_text(path))
        try:
            values = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise PalatoError(f"not valid TOML: {error}") from error
        return Recipe.from_dict({"name": path.stem, **values})
