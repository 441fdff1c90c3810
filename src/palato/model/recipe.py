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
from palato.svm.kernels import KERNELS, Kernel

_FOLDER = Path(__file__).parent / "recipes"
RECIPES = tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))
_CHOICES = {"scaling": ("standard", "range", "none"), "silence": ("all", "edges", "none"), "kernel": KERNELS}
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

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise PalatoError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
        for own in (vars(self), *self.targets.values()):
            for name, (least, most) in _LIMITS.items():
                if name in own and not least <= own[name] <= most:
                    raise PalatoError(f"{name} must lie between {least:g} and {most:g}, not {own[name]!r}")
        if len(self.projection) > 8 or not all(1 <= width <= 8192 for width in self.projection):
            raise PalatoError("a projection has at most 8 layers of 1 to 8192 units")

    def penalty(self, target: str) -> float:
        return self.targets.get(target, {}).get("C", self.C)

    def kernel_for(self, inputs: int, target: str = "") -> Kernel:
        gamma = self.targets.get(target, {}).get("gamma", self.gamma)
        return Kernel(self.kernel, gamma / inputs if self.gamma_per_input else gamma, self.degree, self.coef0)

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "front_end": settings_of(self.front_end), "projection": list(self.projection)}

    def to_toml(self) -> str:
        def lines(values: Mapping[str, Any]) -> str:
            return "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())

        values = self.to_dict()
        sections = {"front_end": values.pop("front_end")}
        sections |= {f"targets.{json.dumps(name)}": own for name, own in values.pop("targets").items()}
        return lines(values) + "".join(f"\n[{name}]\n{lines(section)}" for name, section in sections.items())

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Recipe":
        """Keys in any letter case. `base` names a bundled recipe to start from."""
        values = {key.lower(): value for key, value in values.items()}
        base = str(values.pop("base", "")).lower()
        if base and base not in RECIPES:
            raise PalatoError(f"base must be one of {', '.join(RECIPES)}")
        start = load_recipe(base) if base else cls()
        section, targets = values.pop("front_end", {}), values.pop("targets", {})
        section = {"name": section} if isinstance(section, str) else section
        if not all(isinstance(table, dict) for table in (section, targets)) or not all(
            isinstance(t, dict) for t in targets.values()
        ):
            raise PalatoError("front_end, targets and each target must be tables")
        section = {key.lower(): value for key, value in section.items()}
        kind = front_end_kind(section.pop("name", start.front_end.name))
        inherited = vars(start.front_end) if isinstance(start.front_end, kind) else {}
        front_end = kind(**{**{k: v for k, v in inherited.items() if k != "checksum"}, **_typed(kind, section)})
        own = {name.lower(): _typed(cls, table) for name, table in targets.items()}
        if any(set(table) - {"C", "gamma"} for table in own.values()):
            raise PalatoError("a target may set only C and gamma")
        return dataclasses.replace(start, **_typed(cls, values), front_end=front_end, targets=own)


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


def load_recipe(source: "str | PathLike[str] | Recipe") -> Recipe:
    """A bundled recipe by its name, or a TOML file."""
    if isinstance(source, Recipe):
        return source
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
