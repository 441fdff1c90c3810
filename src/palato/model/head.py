"""A head: everything between a front end's rows and the log-odds of one task's targets."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from palato import timebase
from palato.machine import spans
from palato.model.familiarity import Familiarity
from palato.model.recipe import Recipe
from palato.svm.machines import Machines
from palato.tasks import task_named

Layers = Sequence[tuple[np.ndarray, np.ndarray]]

_FRAMES_AT_ONCE = 4096


def project(layers: Layers, rows: np.ndarray) -> np.ndarray:
    """Through (weight, bias) layers, all but the last rectified."""
    for number, (weight, bias) in enumerate(layers, 1):
        rows = rows @ weight
        rows += bias
        if number < len(layers):
            rows.clip(0, np.inf, out=rows)
    return rows


@dataclass(frozen=True)
class Mapper:
    """Rows to the machines' inputs: `(rows - offset) * scale`, then the learned projection if there is one.

    The outputs of mappers that are `borrowed` from another model are first put after each row. They read its end.
    """

    offset: np.ndarray
    scale: np.ndarray
    layers: Layers = ()
    borrowed: Sequence["Mapper"] = ()

    @property
    def width(self) -> int:
        """Numbers in an output."""
        return len(self.layers[-1][1] if self.layers else self.offset)

    def scaled(self, rows: np.ndarray) -> np.ndarray:
        if self.borrowed:
            rows = np.hstack([rows, *(mapper(rows[:, -len(mapper.offset) :]) for mapper in self.borrowed)])
        scaled = rows - self.offset
        scaled *= self.scale
        return scaled

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return project(self.layers, self.scaled(rows))


@dataclass(frozen=True)
class Head:
    """`groups` pairs machines with the places of their targets; there is one group unless targets differ in gamma.
    A head with no groups gives its projection's outputs as they are.

    `slopes` (2, targets) turn negative and positive decision values into log-odds, so a probability of 0.5 is always
    the machine's own boundary. `seen` holds a hash of each training recording's sound. `conditions` says where
    a user's features apply, as `phones.features.applies` reads it.
    """

    task: str
    targets: tuple[str, ...]
    recipe: Recipe
    mapper: Mapper
    groups: tuple[tuple[Machines, np.ndarray], ...]
    slopes: np.ndarray
    familiarity: Familiarity | None = None
    seen: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    provenance: Mapping[str, Any] = field(default_factory=dict)
    conditions: Mapping[str, str] = field(default_factory=dict)

    @property
    def role(self) -> str:
        """Such as "speech", "features", "palate" or "phones"."""
        return task_named(self.task).role

    @property
    def smoothing(self) -> float:
        """The standard deviation of the smoothing, in frames."""
        return self.recipe.smoothing_ms / 1000 / self.recipe.front_end.step

    def only(self, names: Collection[str]) -> "Head":
        """The same head with just those of its targets that are among `names`."""
        kept = [place for place, name in enumerate(self.targets) if name in names]
        groups = []
        for machines, places in self.groups:
            if (is_kept := np.isin(places, kept)).any():
                is_used = machines.weights[:, is_kept].any(axis=1)
                vectors, weights = machines.vectors[is_used], machines.weights[is_used][:, is_kept]
                own = Machines(machines.kernel, vectors, weights, machines.intercepts[is_kept])
                groups.append((own, np.searchsorted(kept, places[is_kept])))
        return replace(
            self,
            targets=tuple(self.targets[place] for place in kept),
            groups=tuple(groups),
            slopes=self.slopes[:, kept],
            conditions={name: rule for name, rule in self.conditions.items() if name in names},
        )

    def decide(self, rows: np.ndarray) -> np.ndarray:
        """Unsmoothed decision values, float32 (frames, targets)."""
        values = np.empty((len(rows), len(self.targets)), np.float32)
        for frames in spans(len(rows), _FRAMES_AT_ONCE):
            inputs = self.mapper(rows[frames])
            if not self.groups:
                values[frames] = inputs
            for machines, places in self.groups:
                values[frames, places] = machines.decide(inputs)
        return values

    def log_odds(self, rows: np.ndarray) -> np.ndarray:
        """For consecutive frames."""
        values = timebase.smooth(self.decide(rows), self.smoothing)
        negative, positive = self.slopes
        return negative * values.clip(-np.inf, 0) + positive * values.clip(0, np.inf)


def probability(log_odds: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    result = np.multiply(log_odds, 0.5, out=out)
    np.tanh(result, out=result)
    result += 1
    result *= 0.5
    return result
