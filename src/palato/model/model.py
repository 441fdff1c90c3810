"""A model: heads on shared front ends, giving log-odds for all their targets on one grid of frames."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from palato import timebase
from palato.frontends import FrontEnd
from palato.frontends.blocks import Clip, Cutter, context_of, stream, whole_grains
from palato.model.head import Head
from palato.model.storage import write_heads
from palato.phones.features import FEATURES
from palato.tasks import task_named

# Heads in these roles come first, in this order.
_FIRST_ROLES = ("speech", "features", "palate")


def _without_unlearned(head: Head, earlier: Sequence[Head]) -> Head:
    """A feature of which the corpus lacked a value is a constant, and gives way to an earlier head's."""
    yielded = {name for each in earlier for name in each.targets} & set(head.provenance.get("unlearned", ()))
    return head.only(set(head.targets) - yielded) if yielded else head


def _laid_over(heads: Sequence[Head]) -> tuple[Head, ...]:
    """A later head replaces an earlier one in its role. Features are replaced one by one, so a head can add some."""
    by_role: dict[str, list[Head]] = {role: [] for role in _FIRST_ROLES}
    for head in heads:
        kept = []
        if head.role == "features":
            head = _without_unlearned(head, by_role["features"])
            for earlier in by_role["features"]:
                if rest := set(earlier.targets) - set(head.targets):
                    kept.append(earlier if len(rest) == len(earlier.targets) else earlier.only(rest))
        by_role[head.role] = [*kept, head]
    by_role["features"].sort(key=lambda head: -len(set(head.targets) & set(FEATURES)))
    return tuple(head for own in by_role.values() for head in own)


@dataclass(frozen=True, eq=False)
class Model:
    """`name` says which model this is in results. For one from a file it ends in the start of the file's SHA-256.

    It has one head in each role, but for the features, which several heads may share between them.
    """

    heads: tuple[Head, ...]
    name: str = "unsaved"

    def __post_init__(self) -> None:
        object.__setattr__(self, "heads", _laid_over(self.heads))

    def __repr__(self) -> str:
        return f"<palato.Model {self.name}: {', '.join(head.task for head in self.heads)}>"

    def save(self, path: str | PathLike[str]) -> None:
        """Write one safetensors file. An earlier model at `path` is replaced; any other file is not."""
        write_heads(self.heads, Path(path))

    def head(self, role: str) -> Head | None:
        """The first in this role."""
        return next((head for head in self.heads if head.role == role), None)

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(target for head in self.heads for target in head.targets)

    @functools.cached_property
    def columns(self) -> dict[str, slice]:
        """Where each role's targets lie in the rows that `run` and `compute` give."""
        columns, start = {}, 0
        for role, names in self.names.items():
            columns[role] = slice(start, start + len(names))
            start += len(names)
        return columns

    @functools.cached_property
    def names(self) -> dict[str, tuple[str, ...]]:
        """Each role's targets."""
        names: dict[str, tuple[str, ...]] = {}
        for head in self.heads:
            names[head.role] = names.get(head.role, ()) + head.targets
        return names

    @property
    def conditions(self) -> dict[str, str]:
        """Where the user's own features apply, for `phones.features.applies`."""
        return {name: rule for head in self.heads for name, rule in head.conditions.items()}

    def was_trained_on(self, sound: int) -> bool:
        """By the recording's `hashes.sound_hash`. The speech head alone does not count."""
        return any(np.uint64(sound) in head.seen for head in self.heads if head.role != "speech")

    def only(self, *roles: str) -> "Model":
        """The same model with just the heads in these roles."""
        return Model(tuple(head for head in self.heads if head.role in roles), self.name)

    @property
    def palate(self) -> str:
        """The kind of palate that the model estimates; empty without one."""
        head = self.head("palate")
        return task_named(head.task).palate if head else ""

    @functools.cached_property
    def front_ends(self) -> list[FrontEnd]:
        return list(dict.fromkeys(head.recipe.front_end for head in self.heads))

    @functools.cached_property
    def hop(self) -> int:
        """Samples between output frames: the finest step of the heads, the speech head apart."""
        return min(head.recipe.front_end.hop for head in self.heads if head.role != "speech" or len(self.heads) == 1)

    @property
    def step(self) -> float:
        return self.hop / timebase.RATE

    def _margin(self, front_end: FrontEnd) -> int:
        """Samples around the wanted frames that smoothing and a change of step read."""
        widest = max(head.smoothing for head in self.heads if head.recipe.front_end == front_end)
        frames = timebase.smoothing_reach(widest)
        if front_end.hop != self.hop:
            frames += 1
        return whole_grains(frames * front_end.step)

    def prepare(self) -> None:
        for front_end in self.front_ends:
            front_end.prepare()

    def cutter(self, *, is_live: bool = False) -> Cutter:
        margin = max(map(self._margin, self.front_ends))
        behind, ahead = context_of(self.front_ends)
        return Cutter(behind + margin, ahead + margin, is_live=is_live)

    def compute(self, clip: Clip) -> np.ndarray:
        """(frames, targets + 1) for a clip's wanted part: log-odds, then the distance from the training data."""
        wide = {front_end: clip.widened(self._margin(front_end)) for front_end in self.front_ends}
        rows = {front_end: wide[front_end].rows(front_end) for front_end in self.front_ends}
        wanted = clip.frames(self.hop)

        def on_grid(values: np.ndarray, front_end: FrontEnd) -> np.ndarray:
            first = wide[front_end].frames(front_end.hop).start
            if front_end.hop == self.hop:
                return values[wanted.start - first : wanted.stop - first]
            centres = (np.arange(wanted.start, wanted.stop) + 0.5) * self.hop
            return timebase.interpolate(values, centres / front_end.hop - 0.5 - first)

        columns = [on_grid(head.log_odds(rows[head.recipe.front_end]), head.recipe.front_end) for head in self.heads]
        distance = np.zeros((wanted.stop - wanted.start, 1), np.float32)
        for head in self.heads:
            # An added feature leaves the rest of a result as it was.
            if head.familiarity and head is self.head(head.role):
                own = head.familiarity.distance(head.mapper.scaled(rows[head.recipe.front_end]))
                distance = np.maximum(distance, on_grid(own[:, None], head.recipe.front_end))
        return np.hstack([*columns, distance], dtype=np.float32)

    def run(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """`compute` over a stream of sound at 16 kHz."""
        self.prepare()
        return stream(self.compute, self.cutter(), blocks, self.hop)

    def log_odds(self, samples: np.ndarray) -> np.ndarray:
        """(frames, targets) for a whole recording at 16 kHz."""
        return np.concatenate(list(self.run([samples])))[:, :-1]
